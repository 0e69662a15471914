"""`recflect ctr`: write the knowledge, then fit every backbone with each kind of it."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from recflect.agents.specs import BASELINE
from recflect.core.errors import InputError
from recflect.core.extras import has_extra, require_extra
from recflect.core.progress import Progress
from recflect.core.settings import Settings
from recflect.core.text import require_known
from recflect.evaluation.report.study import Study
from recflect.evaluation.running.start import checked_data
from recflect.learning.clicks import knowledge, linear
from recflect.learning.clicks.features import Clicks, Vectors
from recflect.learning.clicks.split import Split
from recflect.learning.clicks.study import KINDS, click_study
from recflect.store.store import Store

LINEAR = "logistic"
BACKBONES = (LINEAR, "dien", "gru4rec", "autoint", "fignn", "dcn", "deepfm")
FEWEST_OF_A_LABEL = 10


def ctr(
    db: str,
    settings: Settings,
    item_count: int,
    backbones: Sequence[str],
    seeds: int,
    filtering: bool,
    export: str | None,
    progress: Progress,
) -> Study:
    backbones = _checked(backbones, progress)
    if export and (Path(export).exists() or not Path(export).parent.is_dir()):
        raise InputError(f"Can't write {export}. Give --export a new file in a folder that exists.")
    settings = settings.model_copy(update={"agents": (BASELINE, "filter" if filtering else "reflective")})
    split = Split.of(checked_data(settings, progress, recommends=False), settings, item_count)
    clicks = Clicks.of(split)
    if any(np.bincount(rows[:, 2], minlength=2).min() < FEWEST_OF_A_LABEL for rows in (clicks.training, clicks.test)):
        raise InputError(f"The training and test rows each need {FEWEST_OF_A_LABEL} likes and dislikes. Raise --users.")
    runs = knowledge.write_knowledge(db, settings, split.dataset, split.subjects(), "ctr", progress)
    with Store(db) as store:
        pieces = knowledge.pieces(store, runs)
        vectors = {
            kind: Vectors(*(knowledge.matrix(pieces, each, kind) for each in ("user", "item"))) for kind in KINDS[1:]
        }
        chances = {}
        for done, (backbone, kind) in enumerate(product(backbones, KINDS), 1):
            fits = [predict(backbone, clicks, vectors.get(kind), settings.seed + seed) for seed in range(seeds)]
            chances[backbone, kind] = np.array(fits, dtype=float)
            progress.counting("Click models", done, len(backbones) * len(KINDS))
        study = click_study(store, runs, clicks, chances, knowledge.warnings(pieces)).saved(store, runs[1].id)
    # Last, or after an interruption the same command would find its own file in the way.
    if export:
        knowledge.export(pieces, export)
    return study


def predict(backbone: str, clicks: Clicks, vectors: Vectors | None, seed: int) -> np.ndarray:
    """The chance of a like in each test row."""
    fit: Callable[[Clicks, Vectors | None, int], np.ndarray] = linear.predict
    if backbone != LINEAR:
        from recflect.learning.clicks import neural

        fit = partial(neural.predict, backbone)
    # These models are too small to gain from threads, which crawl if anything else is running.
    with threadpool_limits(1):
        return fit(clicks, vectors, seed)


def _checked(backbones: Sequence[str], progress: Progress) -> Sequence[str]:
    if not backbones and not has_extra("ctr"):
        progress.note('Only the logistic backbone runs. For the other six: pip install -c constraints.txt ".[ctr]"')
        return [LINEAR]
    chosen = list(dict.fromkeys(name.strip().lower() for name in backbones or BACKBONES))
    for name in chosen:
        require_known("backbone", name, BACKBONES)
        if name != LINEAR:
            require_extra("ctr", f"The {name} backbone")
    return chosen
