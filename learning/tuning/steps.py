"""`recflect train`: gather examples, set some users aside, and tune or export."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from recflect.core.agent_names import BASELINE, TEACHER
from recflect.core.errors import InputError
from recflect.core.extras import require_extra
from recflect.core.seeds import derive_seed
from recflect.core.text import counted
from recflect.evaluation.report.model import Report, Table
from recflect.evaluation.running.packs import load_packs
from recflect.evaluation.running.policy import require_public
from recflect.evaluation.running.runner import Runner
from recflect.learning.jobs import LoraOptions, TrainSettings
from recflect.learning.tuning.distilling import from_accepted
from recflect.learning.tuning.examples import Example, write_chat
from recflect.learning.tuning.reviews import from_reviews
from recflect.learning.tuning.teaching import from_teaching
from recflect.models.embedded.weights import CHECKPOINT
from recflect.prompts.files import require_empty
from recflect.store.store import Store

VALIDATION_SHARE = 0.1
MOST_VALIDATING = 16


def train(runner: Runner, settings: TrainSettings) -> Report:
    out, export = settings.out, settings.export
    if not export:
        require_extra("train", "Training")
        if len(settings.model) > 1 or settings.base_url or settings.model[0].startswith("openai:"):
            raise InputError("train tunes one model on this machine. For a server's model, use --export FILE.")
        if not (Path(out) / CHECKPOINT).exists():
            require_empty(out)
    examples = list(islice(_examples(runner, settings), settings.examples))
    users = sorted({example.user for example in examples}, key=lambda user: derive_seed(settings.seed, "check", user))
    if len(users) < (1 if export else 2):
        raise InputError(
            f"That gives {counted(len(examples), 'example')} from {counted(len(users), 'user')}, which is too few. "
            f"Only users of the {settings.pool} pool count (see --pool), and only a run's accepted texts."
        )
    repeats = len(examples) - len(set(examples))
    description = f"{counted(len(examples), 'example')} from {counted(len(users), 'user')}"
    if repeats:
        description += f" ({repeats:,} of them second or third uses)"
    figures = {"examples": len(examples), "users": len(users), "generated": examples[0].generated}
    if export:
        write_chat(examples, export)
        whose = "A model wrote the answers." if examples[0].generated else "The answers are users' own reviews."
        return Report(None, "complete", description, [], [f"Wrote {export}. {whose}"], [], {**figures, "file": export})
    from recflect.learning.tuning.lora import tune

    aside = set(users[: min(max(1, round(VALIDATION_SHARE * len(users))), MOST_VALIDATING // 2)])
    training = [example for example in examples if example.user not in aside]
    validation = [example for example in dict.fromkeys(examples) if example.user in aside][:MOST_VALIDATING]
    device, losses = tune(
        settings.model[0], training, validation, settings.part(LoraOptions), settings.seed, Path(out), runner.progress
    )
    rows = [
        [str(each["step"]), *("" if each[n] is None else f"{each[n]:.3f}" for n in ("training", "validation"))]
        for each in losses
    ]
    note = f"On the answers alone. The {counted(len(validation), 'validation example')} are of users not trained on."
    flags = f"--reflector-model {out}" if settings.role == "reflector" else f"--model {out}"
    flags += f" --agents {settings.pupil}" * (settings.pupil != BASELINE)
    flags += f" --prompts {settings.prompts[0]}" if settings.prompts else ""
    rose = (losses[-1]["validation"] or 0) >= (losses[0]["validation"] or 0)
    return Report(
        None,
        "complete",
        f"{settings.model[0]} tuned on {description}, on the {device}",
        [Table("Loss", ["step", "training", "validation"], rows, note)],
        [f"The adapter is in {out}. Use it with: {flags}"],
        ["The validation loss did not fall. Try a lower --learning-rate, or more examples."] if rose else [],
        {**figures, "model": out, "device": device, "losses": losses},
    )


def _examples(runner: Runner, settings: TrainSettings) -> Iterator[Example]:
    if not settings.run:
        if settings.role == "reflector":
            raise InputError("A reflector learns from the runs of `recflect teach`. Name them with --run.")
        dataset = runner.dataset(settings)
        yield from from_reviews(dataset, settings, load_packs(runner.db, settings, dataset)[0])
        return
    with Store(runner.db) as store:
        sources = []
        for run in map(store.runs.get, settings.run):
            require_public(store, run, settings.policy)
            if run.settings.agents == (TEACHER,):
                sources.append(from_teaching(store, run, settings.role, settings.pool))
            elif settings.role == "actor":
                own = settings.changed(task=run.settings.task)
                pack = load_packs(runner.db, own, None)[0] if settings.prompts else None
                sources.append(from_accepted(store, run, settings.pupil, settings.pool, pack))
            else:
                raise InputError(
                    f"A reflector learns from the knowledge of `recflect teach`, and run {run.id} holds none."
                )
        found = list(chain.from_iterable(sources))
    yield from sorted(found, key=lambda example: derive_seed(settings.seed, example.user))
