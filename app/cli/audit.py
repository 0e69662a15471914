"""`recflect audit`."""

from typing import Any

import click

from recflect.cli import options
from recflect.cli.help import SectionedCommand
from recflect.cli.running import run_job


@click.command(cls=SectionedCommand)
@click.argument("file")
@options.value("--data", "PATH", "The log, for rows that give the ids user and item and no history.")
@options.reading
@options.value("--window", "N", "Rows in a history taken from the log. Default: the latest 20.")
@options.checking
@options.switch("--repair", "Have a model mend the faulty texts.")
@options.switch("--given-spans", "With --repair, also mend each row's own span, whether or not the checker finds it.")
@options.value("--prompts", "DIR", "The pack whose instructions a repair follows. Default: natural.", True)
@options.value("--rounds", "N", "The most revisions of a text. Default: 2.")
@options.models
@options.ray
@options.batch_file
@options.metrics
@options.gates
@options.stored
def audit(**flags: Any) -> None:
    """Tell true explanations from false ones.

    A row of FILE has id and text, and either history, item and scale or, with --data, the ids user and item. Where it
    has sound, that is its label, and the report gives the auditor's agreement.
    """
    run_job("audit", flags)
