"""`recflect show`."""

import click

from recflect.cli import options
from recflect.cli.running import workbench


@click.command()
@click.argument("trace")
@click.option("--messages", is_flag=True, help="Add each step's exact messages and raw reply.")
@click.option(
    "--format", "form", type=click.Choice(["text", "markdown"]), default="text", help="Markdown is for sharing."
)
@options.stored
def show(trace: str, messages: bool, form: str, db: str | None, as_json: bool) -> None:
    """Print one trace, step by step. TRACE is a number from `recflect cases`."""
    from recflect.cli import output

    if as_json and form != "text":
        raise click.UsageError("Give --json or --format, not both.")
    if form == "text":
        output.print_trace(workbench(db).trace(trace), messages, as_json)
    else:
        click.echo(workbench(db).shared_trace(trace, messages).encode())
