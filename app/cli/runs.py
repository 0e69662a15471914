"""`recflect runs`."""

import click

from recflect.cli import options
from recflect.cli.running import workbench


@click.command()
@options.stored
def runs(db: str | None, as_json: bool) -> None:
    """List the stored runs."""
    from recflect import api
    from recflect.cli import output

    bench = workbench(db)
    if as_json:
        output.print_json(api.runs(db=bench.db))
    elif not (found := bench.runs()):
        click.echo("No runs yet. Make one with: recflect compare", err=True)
    else:
        rows = [
            [
                str(run.id),
                run.created[:16].replace("T", " "),
                f"{'running' if run.running else run.status} {run.done}/{run.planned}",
                run.job,
                run.data,
                ", ".join(run.settings.models_called) or "–",
                ", ".join(run.settings.agents),
            ]
            for run in found
        ]
        output.print_table("Runs", ["run", "created (UTC)", "status", "job", "data", "model", "agents"], rows)
