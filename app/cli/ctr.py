"""`recflect ctr`."""

from typing import Any

import click

from recflect.cli import options
from recflect.cli.help import SectionedCommand
from recflect.cli.running import run_job


@click.command(cls=SectionedCommand)
@options.subset("all")
@options.value("--subjects", "user,item", "Whose knowledge to write or read. Default: both.")
@options.value("--texts", "FILE", "Test the knowledge in this table, or in a file of --export, and call no model.")
@options.switch("--controls", "Add planted and shuffled knowledge, to show what the run can detect.")
@click.option("--user-id/--no-user-id", default=None, help="Give the backbones the user's id. The paper does not.")
@options.value(
    "--backbones", "A,B", "Any of logistic, dien, gru4rec, autoint, fignn, dcn, deepfm. Default: all installed."
)
@options.value("--folds", "N", "The covered items are held out as new in this many groups. Default: 3.")
@options.value("--seeds", "N", "How often each model is fitted in each fold. Default: 3.")
@options.value("--jobs", "N", "How many models are fitted at once. Default: 1.")
@options.switch("--filter", "Reflect as a filter over --drafts, not as a loop.")
@options.value("--export", "FILE", "Also write the knowledge and its vectors to this Parquet file.")
@options.histories
@options.effort
@options.models
@options.policy
@options.stored
def ctr(**flags: Any) -> None:
    """Measure whether written knowledge helps to predict likes.

    It sets no knowledge, raw titles, first drafts and reflected texts side by side in each backbone, on all
    users' latest ratings and where ids can't help: new items, rare items and short histories.
    """
    run_job("ctr", flags)
