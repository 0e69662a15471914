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
@click.option("--all", "whole", is_flag=True, help="Add the other tables, and a verdict on each pair of agents.")
@click.option("--out", metavar="DIR", help="Write tables (CSV, LaTeX) and figures (PDF, PNG) into this folder.")
@options.gates
@options.stored
def report(run: str, form: str, whole: bool, out: str | None, db: str | None, as_json: bool, **gates: Any) -> None:
    """Print the report of a run. RUN is a number, or latest."""
    from recflect.cli import output

    if as_json and form != "text":
        raise click.UsageError("Give --json or --format, not both.")
    bench = workbench(db)
    built = bench.report(run, *gates_of(gates))
    written = [] if out is None else bench.write_paper(built, out)
    if form != "text":
        click.echo(bench.render(built, form, whole).encode())
    elif out is None or as_json or whole:
        output.print_report(built, bench.db, as_json, whole)
    else:
        output.print_either(False, None, "\n".join(map(str, written)))
    output.exit_if_any(built.misses)
