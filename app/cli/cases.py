"""`recflect cases`."""

from typing import Any

import click

from recflect.cli import options
from recflect.cli.running import workbench


@click.command()
@options.run
@click.option("--agent", metavar="NAME")
@click.option("--perturbation", "kind", metavar="NAME", help="Or a control: clean, repeat, stranger.")
@click.option("--severity", type=click.IntRange(1, 5))
@click.option("--user", metavar="ID")
@options.value("--state", "NAME", "Of sound, faulty, unsure, safe, unsafe, perturbed, fixed, broke, failed, marked.")
@click.option("--search", metavar="WORDS", default="", help="In texts, critiques, findings and notes.")
@click.option("--limit", type=click.IntRange(0), default=20, help="0 lists all. Default: 20.")
@options.stored
def cases(run: str, limit: int, db: str | None, as_json: bool, **filters: Any) -> None:
    """List the traces of a run, least robust first."""
    from recflect.cli import output

    bench = workbench(db)
    chosen = bench.get(run)
    output.print_cases(chosen, *bench.cases(chosen.id, limit or None, order="score", **filters), as_json)
