"""Commands that write reviews, tune models, and predict clicks: reviews, train, teach, ctr."""

from typing import Any

import click

from recflect.cli import options


def run_study(job: str, db: str, as_json: bool, flags: dict[str, Any]) -> None:
    from recflect import studies
    from recflect.cli import output
    from recflect.cli.progress import Bar

    start = getattr(studies, job)
    given, own = studies.split_flags(start, flags)
    settings = options.settings_from(given)
    with Bar() as progress:
        study = start(db, settings, progress, **own)
    output.print_study(study, db, as_json)
    output.exit_on_failures(study, db)


@click.command()
@options.value("--users", "N", "The most cases in each set. Default: 20.")
@options.switch("--full", "The paper's 200 cases in each set.")
@options.value("--pool", "all|tune|test", "Default: test, the users whom `train` never sees.")
@options.value("--agents", "A,B", "Of single-pass, reflective (the default two), informed-pass, check-only and more.")
@options.switch("--bertscore", "Add token-level BERTScore. It needs the train extra.")
@options.data
@options.agent
@options.models
@options.stored
def reviews(db: str, as_json: bool, **flags: Any) -> None:
    """Write users' reviews, and score them against the true ones.

    For the ablations, run it again with --no-ratings or another --window, then `recflect diff` the runs.
    """
    run_study("reviews", db, as_json, flags)


@click.command()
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
@options.value("--rank", "N", "Of the adapter. Default: 8.")
@options.value("--learning-rate", "X", "Default: 0.0005.")
@options.value("--prompts", "DIR", "The pack that the model will be used with.", True)
@options.data
@options.stored
def train(db: str, as_json: bool, **flags: Any) -> None:
    """Tune a model with LoRA, on true reviews or on stored runs.

    If it is interrupted, the same command goes on from the last checkpoint.
    """
    run_study("train", db, as_json, flags)


@click.command()
@options.value("--teacher", "AGENT", "Teach explanations instead: this agent writes one for each of 300 --users.")
@options.subset("tune")
@options.data
@options.models
@options.stored
def teach(db: str, as_json: bool, **flags: Any) -> None:
    """Make training sets for an actor and a reflector.

    --model writes knowledge and predicts likes, and the true labels decide which of its traces are kept.
    """
    run_study("teach", db, as_json, flags)


@click.command()
@options.subset("all")
@options.value("--subjects", "user,item", "Whose knowledge to write or read. Default: both.")
@options.value("--texts", "FILE", "Test the knowledge in this table, or in a file of --export, and call no model.")
@options.switch("--controls", "Add planted and shuffled knowledge, to show what the run can detect.")
@click.option("--user-id/--no-user-id", default=None, help="Give the backbones the user's id. The paper does not.")
@options.value("--backbones", "A,B", "Of logistic, dien, gru4rec, autoint, fignn, dcn, deepfm. Default: all installed.")
@options.value("--folds", "N", "The covered items are held out as new in this many groups. Default: 3.")
@options.value("--seeds", "N", "How often each model is fitted in each fold. Default: 3.")
@options.value("--jobs", "N", "How many models are fitted at once. Default: 1.")
@options.switch("--filter", "Reflect as a filter over --drafts, not as a loop.")
@options.value("--export", "FILE", "Also write the knowledge and its vectors to this Parquet file.")
@options.data
@options.effort
@options.models
@options.stored
def ctr(db: str, as_json: bool, **flags: Any) -> None:
    """Measure whether written knowledge helps to predict likes.

    It sets no knowledge, raw titles, first drafts and reflected texts side by side in each backbone, on all
    users' latest ratings and where ids can't help: new items, rare items and short histories.
    """
    run_study("ctr", db, as_json, flags)


COMMANDS = (reviews, train, teach, ctr)
