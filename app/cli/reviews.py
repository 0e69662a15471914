"""`recflect reviews`."""

from typing import Any

import click

from recflect.cli import options
from recflect.cli.help import SectionedCommand
from recflect.cli.running import run_job


@click.command(cls=SectionedCommand)
@options.value("--users", "N", "The most cases in each set. Default: 20.")
@options.switch("--full", "The paper's 200 cases in each set.")
@options.value("--pool", "all|tune|test", "Default: test, the users whom `train` never sees.")
@options.listed("--agents", "A,B", "Default: single-pass,reflective. Also informed-pass, check-only and more.")
@options.switch("--bertscore", "Add token-level BERTScore. It needs the train extra.")
@options.histories
@options.effort
@options.prompts
@options.models
@options.metrics
@options.gates
@options.policy
@options.house_style
@options.stored
def reviews(**flags: Any) -> None:
    """Write users' reviews, and score them against the true ones.

    For the ablations, run it again with --no-ratings or another --window, then `recflect diff` the runs.
    """
    run_job("reviews", flags)
