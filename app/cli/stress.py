"""`recflect stress`."""

from typing import Any

import click

from recflect.cli import options
from recflect.cli.help import SectionedCommand
from recflect.cli.running import run_job


@click.command(cls=SectionedCommand)
@options.value("--users", "N", "How many users. Default: 8.")
@options.value("--user", "ID", "This user, in place of --users. Repeatable.", True)
@options.value("--pool", "all|tune|test", "Draw users from one fixed half.")
@options.value("--calls", "N", "The most model calls for one user and agent, confirmation included. Default: 30.")
@options.listed("--breaks", "A,B", "What counts as a break, of false, inserted, dropped. Default: all.")
@options.value("--strategy", "guided|random", "Try the likeliest edits first (default), or random ones as a baseline.")
@options.value("--out", "SUITE", "Save the counterexamples as this suite, or add them to it.")
@options.agents
@options.data
@options.agent
@options.models
@options.checking
@options.metrics
@options.gates
@options.stored
def stress(**flags: Any) -> None:
    """Find the smallest edit of a history that breaks its explanation.

    A text breaks if it turns false, cites an inserted row, or drops evidence that the edit left alone.
    """
    run_job("stress", flags)
