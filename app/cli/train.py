"""`recflect train`."""

from typing import Any

import click

from recflect.cli import options
from recflect.cli.help import SectionedCommand
from recflect.cli.running import run_job


@click.command(cls=SectionedCommand)
@options.value("--out", "DIR", "Where the adapter goes; give it to --model afterwards. Default: tuned.")
@options.value("--model", "NAME", "The SmolLM2 model to tune. Default: HuggingFaceTB/SmolLM2-360M-Instruct.", True)
@options.value("--run", "RUN", "Learn from this stored run, not from the reviews in --data. Repeatable.", True)
@options.value("--role", "actor|reflector", "Which to tune from the runs of `teach`. Default: actor.")
@options.value("--pupil", "single-pass|informed-pass", "The agent whose prompt is learned. Default: single-pass.")
@click.option("--balance/--no-balance", default=None, help="Make every other review a negative one. Default: on.")
@options.value("--export", "FILE", "Write the examples as chat JSON Lines, and train nothing.")
@options.value("--pool", "all|tune|test", "Whose examples to use. Default: tune.")
@options.value("--examples", "N", "The most examples. Default: 1000.")
@options.value("--epochs", "N", "Default: 1.")
@options.value("--steps", "N", "Train for this many steps instead.")
@options.value("--batch", "N", "Examples a step. Default: 4.")
@options.value("--rank", "N", "The adapter's rank. Default: 8.")
@options.value("--learning-rate", "X", "Default: 0.0005.")
@options.value("--prompts", "DIR", "The pack that the model will be used with.", True)
@options.histories
@options.policy
@options.stored
def train(**flags: Any) -> None:
    """Tune a model with LoRA, on true reviews or on stored runs.

    If it is interrupted, the same command goes on from the last checkpoint.
    """
    run_job("train", flags)
