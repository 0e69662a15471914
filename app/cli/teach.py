"""`recflect teach`."""

from typing import Any

import click

from recflect.cli import options
from recflect.cli.help import SectionedCommand
from recflect.cli.running import run_job


@click.command(cls=SectionedCommand)
@options.value("--teacher", "AGENT", "Teach explanations instead: this agent writes one for each of 300 --users.")
@options.subset("tune")
@options.data
@options.models
@options.batch_file
@options.policy
@options.reader
@options.stored
def teach(**flags: Any) -> None:
    """Make training sets for an actor and a reflector.

    --model writes knowledge and predicts likes, and the true labels decide which of its traces are kept.
    """
    run_job("teach", flags)
