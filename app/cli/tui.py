"""`recflect tui`."""

import click

from recflect.cli import options
from recflect.cli.running import workbench


@click.command()
@click.argument("run", required=False)
@options.db
def tui(run: str | None, db: str | None) -> None:
    """Step through runs and traces in the terminal."""
    from recflect.tui.app import browse

    browse(workbench(db).db, run)
