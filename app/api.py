"""The Python API. Each function returns what its command prints with `--json`, and takes its flags as keywords."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from recflect.core.codec import plain
from recflect.core.progress import Progress
from recflect.core.settings import make_settings
from recflect.evaluation.views import result_json, run_json, trace_json
from recflect.store.query import Query
from recflect.store.store import DEFAULT_DB, Store

Json = dict[str, Any]
T = TypeVar("T")


def compare(*, db: str | Path = DEFAULT_DB, **settings: Any) -> Json:
    """Run agents over perturbed histories, store every step, and return the report."""
    from recflect.evaluation import jobs

    return plain(_blocking(lambda: jobs.compare(str(db), make_settings(settings), Progress())))


def explain(
    *, user: str | int | None = None, item: str | int | None = None, db: str | Path = DEFAULT_DB, **settings: Any
) -> Json:
    """Explain one recommendation, and return its trace. The agent is `reflective` unless `agent` names another."""
    from recflect.evaluation import jobs

    agent = settings.pop("agent", "reflective")
    chosen = make_settings({**settings, "agents": [agent]})
    who, what = (None if name is None else str(name) for name in (user, item))
    return trace_json(_blocking(lambda: jobs.explain(str(db), chosen, who, what, Progress())))


def resume(run: int | str = "latest", *, db: str | Path = DEFAULT_DB, concurrency: int | None = None) -> Json:
    """Finish a run, try its failed calls again, and return the report."""
    from recflect.evaluation import jobs

    return plain(_blocking(lambda: jobs.resume(str(db), run, Progress(), concurrency=concurrency)))


def rescore(
    run: int | str = "latest",
    *,
    db: str | Path = DEFAULT_DB,
    scorer: str | None = None,
    weights: Sequence[float] | None = None,
    embeddings: bool | None = None,
) -> Json:
    """Score a run's texts another way, as a new run, and return its report."""
    from recflect.evaluation import jobs

    return plain(jobs.rescore(str(db), run, scorer=scorer, weights=weights, embeddings=embeddings))


def report(run: int | str = "latest", *, db: str | Path = DEFAULT_DB) -> Json:
    """The report of a stored run."""
    from recflect.evaluation.report.build import build_report

    with Store(db) as store:
        return plain(build_report(store, store.runs.get(run)))


def runs(*, db: str | Path = DEFAULT_DB) -> list[Json]:
    """The stored runs, newest first."""
    if not Path(db).expanduser().exists():
        return []
    with Store(db) as store:
        return [run_json(run) for run in store.runs.all()]


def cases(run: int | str = "latest", *, db: str | Path = DEFAULT_DB) -> list[Json]:
    """The final text and scores of every trace in a run."""
    with Store(db) as store:
        return [result_json(store.traces.result(trace)) for trace in store.traces.find(Query(store.runs.get(run).id))]


def show(trace: int | str, *, db: str | Path = DEFAULT_DB) -> Json:
    """One trace, with its history and every step."""
    with Store(db) as store:
        return trace_json(store.traces.record(trace))


def score(
    pairs: Iterable[tuple[str, str]], *, scorer: str | None = None, weights: Sequence[float] | None = None
) -> list[dict[str, float]]:
    """The four metrics and robustness of each (original, perturbed) pair."""
    from recflect.evaluation.metrics.scorers import score_pair

    settings = make_settings({"scorer": scorer, "weights": weights})
    return [score_pair(original, perturbed, settings.scorer, settings.weights) for original, perturbed in pairs]


def inspect_data(data: str | Path, **settings: Any) -> Json:
    """How a data set is read."""
    from recflect.data.inspection import inspect
    from recflect.data.load import load_dataset

    return plain(inspect(load_dataset(make_settings({**settings, "data": data}))))


def _blocking(job: Callable[[], T]) -> T:
    """A notebook already runs an event loop, so there the job gets a thread of its own."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(job).result()
    return job()
