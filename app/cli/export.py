"""`recflect export`."""

import io
import sys
from typing import cast

import click

from recflect.cli import options
from recflect.cli.running import workbench


@click.command()
@options.run
@click.option(
    "--format",
    "form",
    type=click.Choice(["jsonl", "csv", "otlp", "otlp-proto"]),
    default="jsonl",
    help="Default: jsonl.",
)
@options.db
def export(run: str, form: str, db: str | None) -> None:
    """Write a run's traces to standard output.

    otlp is OTLP's JSON, and otlp-proto its binary form.
    """
    cast(io.TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8", newline="")
    workbench(db).export(run, form, sys.stdout)
