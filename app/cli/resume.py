"""`recflect resume`."""

from typing import Any

import click

from recflect.cli import options
from recflect.cli.help import SectionedCommand
from recflect.cli.running import gates_of, show_report


@click.command(cls=SectionedCommand)
@options.run
@options.value("--max-tokens", "N", "A larger limit. The answers that were cut off are asked for again.")
@options.pace
@options.ray
@options.batch_file
@options.gates
@options.stored
def resume(run: str, **flags: Any) -> None:
    """Finish a run, and try its failed calls again."""
    show_report(flags, lambda bench, given: bench.resume(run, given, *gates_of(flags)))
