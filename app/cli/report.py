"""`recflect report`."""

from typing import Any

import click

from recflect.cli import options
from recflect.cli.running import gates_of, workbench


@click.command()
@options.run
@click.option(
    "--format", "form", type=click.Choice(["text", "markdown", "html"]), default="text", help="Default: text."
)
@options.gates
@options.stored
def report(run: str, form: str, db: str | None, as_json: bool, **gates: Any) -> None:
    """Print all the tables of a run. RUN is a number, or latest."""
    from recflect.cli import output

    if as_json and form != "text":
        raise click.UsageError("Give --json or --format, not both.")
    bench = workbench(db)
    built = bench.report(run, *gates_of(gates))
    if form == "text":
        output.print_report(built, bench.db, as_json, details=True)
    else:
        click.echo(bench.render(built, form).encode())
    output.exit_if_any(built.misses)
