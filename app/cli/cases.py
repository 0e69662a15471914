"""`recflect cases`."""

from typing import Any

import click

from recflect.cli import options
from recflect.cli.running import workbench


@click.command()
@options.run
@click.option("--agent", metavar="NAME", help="Only this agent, or one arm, as in reflective@big.")
@click.option("--model", metavar="NAME", help="Only this model. Any part of its name will do.")
@click.option("--prompts", metavar="NAME", help="Only this pack.")
@click.option("--perturbation", "kind", metavar="NAME", help="Only this one, or a control: clean, repeat, stranger.")
@click.option("--severity", type=click.IntRange(1, 5), metavar="N", help="Only this severity.")
@click.option("--user", metavar="ID", help="Only this user.")
@options.value(
    "--state",
    "NAME",
    "One of sound, faulty, unsure, safe, unsafe, perturbed, fixed, broke, failed, marked, less-robust.",
)
@click.option(
    "--search",
    metavar="QUERY",
    default="",
    help="Words in texts, critiques, findings and notes; and comparisons such as keyword<0.2 or model:big.",
)
@click.option("--limit", type=click.IntRange(0), default=20, metavar="N", help="How many; 0 lists all. Default: 20.")
@options.stored
def cases(run: str, limit: int, db: str | None, as_json: bool, **filters: Any) -> None:
    """List the traces of a run, least robust first and the controls last."""
    from recflect.cli import output

    bench = workbench(db)
    chosen = bench.get(run)
    output.print_cases(chosen, *bench.least_robust(chosen.id, limit or None, **filters), as_json)
