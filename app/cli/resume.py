"""`recflect resume`."""

from typing import Any

import click

from recflect.cli import options
from recflect.cli.running import show_report


@click.command()
@options.run
@options.value("--max-tokens", "N", "A larger limit. The answers that were cut off are asked for again.")
@options.pace
@options.ray
@options.gates
@options.stored
def resume(run: str, **flags: Any) -> None:
    """Finish a run, and try its failed calls again."""
    under, over = flags["fail_under"] or (), flags["fail_over"] or ()
    show_report(flags, lambda bench, given: bench.resume(run, given, under, over))
