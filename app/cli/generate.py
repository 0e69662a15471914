"""`recflect generate`."""

from typing import Any

import click

from recflect.cli import options
from recflect.cli.help import SectionedCommand
from recflect.cli.running import run_job


@click.command(cls=SectionedCommand)
@click.option("--out", required=True, metavar="FILE", help="Where the rows go: .jsonl, .csv or .parquet.")
@click.option(
    "--refresh",
    is_flag=True,
    default=None,
    help="Bring the texts in --out up to date with today's data: keep, mend, add and remove rows.",
)
@options.listed("--agents", "NAME", "One agent. Default: reflective.")
@options.data
@options.agent
@options.models
@options.ray
@options.batch_file
@options.checking
@options.stored
def generate(**flags: Any) -> None:
    """Explain every row of --recommendations, and write each text with its verdict to a file.

    Rows are written as they finish. The same command resumes, and tries failed rows again.
    """
    run_job("generate", flags)
