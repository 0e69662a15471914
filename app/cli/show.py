"""`recflect show`."""

import click

from recflect.cli import options
from recflect.cli.running import workbench


@click.command()
@click.argument("trace")
@click.option("--messages", is_flag=True, help="Add each step's exact messages and raw reply.")
@options.stored
def show(trace: str, messages: bool, db: str | None, as_json: bool) -> None:
    """Print one trace, step by step. TRACE is a number from `recflect cases`."""
    from recflect.cli import output

    output.print_trace(workbench(db).trace(trace), messages, as_json)
