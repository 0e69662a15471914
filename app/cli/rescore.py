"""`recflect rescore`."""

from typing import Any

import click

from recflect.cli import options
from recflect.cli.help import SectionedCommand
from recflect.cli.running import show_report


@click.command(cls=SectionedCommand)
@options.run
@options.checking
@options.scoring
@options.pace
@options.value("--price", "[MODEL=]IN,OUT", "The price of a million of the judge's tokens.", multiple=True)
@options.extra_body
@options.stored
def rescore(run: str, **flags: Any) -> None:
    """Audit and score a run's texts again, as a new run. No text is generated."""
    show_report(flags, lambda bench, given: bench.rescore(run, given))
