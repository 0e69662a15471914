"""`recflect tui`."""

import os

import click

from recflect.cli import options
from recflect.cli.running import workbench
from recflect.core.errors import InputError


@click.command()
@click.argument("run", required=False)
@options.switch("--sample", "Open a recording of a real model's runs. It needs no model and no data.")
@options.db
def tui(run: str | None, sample: bool | None, db: str | None) -> None:
    """Step through runs and traces in the terminal."""
    from recflect.tui.app import browse
    from recflect.tui.sample import sample_store

    if sample and db:
        raise InputError("--sample opens a store of its own. Leave out --db.")
    if not (os.isatty(0) and os.isatty(2)):  # Textual reads the one and draws on the other
        raise InputError("tui needs a terminal. To print runs and traces, use recflect report, cases or show.")
    if sample:
        with sample_store() as copy:
            browse(copy, run, is_recording=True)
    else:
        browse(workbench(db).db, run)
