"""`recflect diff`."""

import click

from recflect.cli import options
from recflect.cli.running import workbench


@click.command()
@click.argument("before", metavar="RUN")
@click.argument("after", metavar="RUN")
@click.option(
    "--fail-on-regression",
    "gates",
    metavar="METRIC",
    multiple=True,
    help="Exit 1 if the second run is clearly or much worse in this, such as safe, faulty or margin, or fails more. "
    "For your own metric, METRIC=lower says that less is better. Repeatable.",
)
@options.stored
def diff(before: str, after: str, gates: tuple[str, ...], db: str | None, as_json: bool) -> None:
    """Show what changed from one run to another."""
    from recflect.cli import output

    found = workbench(db).diff(before, after)
    misses = list(dict.fromkeys(miss for gate in gates for miss in found.regressions(gate)))
    output.print_diff(found, as_json)
    output.exit_if_any(misses)
