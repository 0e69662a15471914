"""The Python API. Each function returns what its command prints with `--json`, and takes its flags as keywords."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

from recflect.calling import awaited, blocking
from recflect.core.codec import plain
from recflect.core.options.data import Frame
from recflect.core.options.metrics import MetricOptions
from recflect.core.registry import refer_to
from recflect.evaluation.export.json_shapes import result_json, run_json, trace_json
from recflect.evaluation.report.model import Report
from recflect.store.store import DEFAULT_DB
from recflect.workbench import Workbench

Json = dict[str, Any]
Db = str | Path


def run(job: object, /, *, db: Db = DEFAULT_DB, **settings: Any) -> Json:
    """Run any job, by its name or as a plug-in, and return its report."""
    return blocking(lambda: Workbench(db).run(refer_to(job, getattr(job, "command", None)), settings)).json()


def compare(*, db: Db = DEFAULT_DB, dry_run: bool = False, **settings: Any) -> Json:
    """Run agents over perturbed histories, store every step, and return the report."""
    return blocking(lambda: _compare(db, dry_run, settings)).json()


async def acompare(*, db: Db = DEFAULT_DB, dry_run: bool = False, **settings: Any) -> Json:
    """`compare`, awaited. Async agents run in the caller's event loop. Cancelling it stops the run resumably."""
    return (await awaited(lambda: _compare(db, dry_run, settings))).json()


def _compare(db: Db, dry_run: bool, settings: Json) -> Report:
    return Workbench(db).dry_run("compare", settings) if dry_run else Workbench(db).run("compare", settings)


def audit(file: str | Path | Any, *, db: Db = DEFAULT_DB, repair: bool = False, **settings: Any) -> Json:
    """Check existing texts in a file or frame, store the run, and return each text's verdict with the report."""
    return run("audit", db=db, file=file, repair=repair, **settings)


def stress(
    *, user: str | int | Sequence[str | int] = (), out: str | Path | None = None, db: Db = DEFAULT_DB, **settings: Any
) -> Json:
    """Find the smallest edit of each user's history that breaks their text. `out` saves those as a suite."""
    return run("stress", db=db, user=user, out=out, **settings)


def with_reflection(agent: object, loop: str = "reflective", *, name: str | None = None) -> str:
    """An agent whose first draft is your own agent's, and which then reflects and revises as `loop` does."""
    return f"{loop}+{refer_to(agent, name)}"


def generate(*, out: str | Path, db: Db = DEFAULT_DB, **settings: Any) -> Json:
    """Explain every row of `recommendations`, write the texts to the file `out`, and return the counts."""
    return run("generate", db=db, out=out, **settings)


def explain(
    *, user: str | int | None = None, item: str | int | None = None, db: Db = DEFAULT_DB, **settings: Any
) -> Json:
    """Explain one recommendation, and return its trace. The agent is `reflective` unless `agent` names another."""
    return trace_json(blocking(lambda: Workbench(db).explain({**settings, "user": user, "item": item})))


def resume(run: int | str = "latest", *, db: Db = DEFAULT_DB, **settings: Any) -> Json:
    """Finish a run, try its failed calls again (with `max_tokens`, the cut-off ones too), and return the report."""
    return blocking(lambda: Workbench(db).resume(run, settings)).json()


def rescore(run: int | str = "latest", *, db: Db = DEFAULT_DB, **settings: Any) -> Json:
    """Audit and score a run's texts again, as a new run, and return its report."""
    return blocking(lambda: Workbench(db).rescore(run, settings)).json()


def load_batch(*results: str | Path, db: Db = DEFAULT_DB) -> Json:
    """Put the answers to a `batch_file` into the cache, and return the counts of their lines."""
    return plain(Workbench(db).load_batch(results))


def report(run: int | str = "latest", *, out: str | Path | None = None, db: Db = DEFAULT_DB) -> Json:
    """The report of a stored run. `out` is a folder for its tables and figures."""
    built = (bench := Workbench(db)).report(run)
    if out is not None:
        bench.write_paper(built, out)
    return built.json()


def diff(before: int | str, after: int | str, *, db: Db = DEFAULT_DB) -> Json:
    """What changed from one run to another."""
    return plain(Workbench(db).diff(before, after))


def runs(*, db: Db = DEFAULT_DB) -> list[Json]:
    """The stored runs, newest first."""
    return list(map(run_json, Workbench(db).runs()))


def cases(run: int | str = "latest", *, search: str = "", db: Db = DEFAULT_DB) -> list[Json]:
    """The final text and scores of every trace in a run, or of those that `search` finds."""
    return list(map(result_json, Workbench(db).cases(run, search)))


def cases_frame(
    run: int | str = "latest", *, db: Db = DEFAULT_DB, library: Literal["polars", "pandas"] = "polars"
) -> Any:
    """A run's cases as a data frame: a row for each trace, and a column for each score and metric."""
    return Workbench(db).frame(run, library)


def show(trace: int | str, *, db: Db = DEFAULT_DB) -> Json:
    """One trace, with its history and every step."""
    return trace_json(Workbench(db).trace(trace))


def score(
    pairs: Iterable[tuple[str, str]] | Any, *, scorer: str | None = None, weights: Sequence[float] | None = None
) -> list[dict[str, float]]:
    """The four metrics and robustness of each (original, perturbed) pair, or of each row of a frame."""
    from recflect.data.reading.pairs import read_pairs
    from recflect.evaluation.metrics.scorers import score_pair

    options = MetricOptions.of({"scorer": scorer, "weights": weights})
    if frame := Frame.of(pairs) or Frame.of(pairs := list(pairs)):
        pairs = read_pairs(frame)
    return [score_pair(original, perturbed, options.scorer, options.weights) for original, perturbed in pairs]


def inspect_data(data: str | Path, **settings: Any) -> Json:
    """How a data set is read."""
    from recflect.data.inspection import inspect

    return plain(inspect(Workbench().dataset({**settings, "data": data}, "inspect_data")))


def reviews(*, db: Db = DEFAULT_DB, **flags: Any) -> Json:
    """Write users' reviews, and score them against the true ones."""
    return run("reviews", db=db, **flags)


def optimize(*, db: Db = DEFAULT_DB, **flags: Any) -> Json:
    """Search for a better single-pass prompt, and test it on other users."""
    return run("optimize", db=db, **flags)


def train(*, db: Db = DEFAULT_DB, **flags: Any) -> Json:
    """Tune a model with LoRA, or export its examples."""
    return run("train", db=db, **flags)


def teach(*, db: Db = DEFAULT_DB, **flags: Any) -> Json:
    """Have a teacher model write the traces that an actor and a reflector learn from."""
    return run("teach", db=db, **flags)


def ctr(*, db: Db = DEFAULT_DB, **flags: Any) -> Json:
    """Measure whether written knowledge helps to predict likes."""
    return run("ctr", db=db, **flags)
