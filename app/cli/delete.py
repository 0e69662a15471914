"""`recflect delete`."""

import click

from recflect.cli import options
from recflect.cli.running import workbench


@click.command()
@click.argument("run")
@click.option("--yes", is_flag=True, help="Don't ask.")
@options.stored
def delete(run: str, yes: bool, db: str | None, as_json: bool) -> None:
    """Delete a run, with its traces, its notes, and the cached replies that no other run has."""
    from recflect.cli import output

    bench = workbench(db)
    chosen = bench.get(run)
    if not yes:
        click.confirm(f"Delete run {chosen.id} and its {chosen.done:,} traces?", abort=True, err=True)
    bench.delete(chosen.id)
    output.print_either(as_json, {"deleted": chosen.id}, f"Deleted run {chosen.id}.")
