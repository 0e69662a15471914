"""The Python API. Each function returns what its command prints with `--json`, and takes its flags as keywords."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

from recflect import studies
from recflect.calling import Warner, awaited, blocking
from recflect.core.codec import plain
from recflect.core.options.data import Frame
from recflect.core.registry import refer_to
from recflect.core.settings import make_settings
from recflect.evaluation.export.json_shapes import result_json, run_json, trace_json
from recflect.evaluation.report.study import Study
from recflect.store.query import Query
from recflect.store.store import DEFAULT_DB, Store

Json = dict[str, Any]


def compare(*, db: str | Path = DEFAULT_DB, dry_run: bool = False, **settings: Any) -> Json:
    """Run agents over perturbed histories, store every step, and return the report."""
    return blocking(lambda: _compare(db, dry_run, settings))


async def acompare(*, db: str | Path = DEFAULT_DB, dry_run: bool = False, **settings: Any) -> Json:
    """`compare`, awaited. Async agents run in the caller's event loop. Cancelling it stops the run resumably."""
    return await awaited(lambda: _compare(db, dry_run, settings))


def _compare(db: str | Path, dry_run: bool, settings: Json) -> Json:
    from recflect.evaluation import jobs
    from recflect.evaluation.running.forecast import forecast

    chosen = make_settings(settings)
    return _json(forecast(chosen, Warner()) if dry_run else jobs.compare(str(db), chosen, Warner()))


def audit(file: str | Path | Any, *, db: str | Path = DEFAULT_DB, repair: bool = False, **settings: Any) -> Json:
    """Check existing texts in a file or frame, store the run, and return each text's verdict with the report."""
    from recflect.evaluation.auditing.job import audit_file

    texts = Frame.of(file) or str(file)
    return blocking(lambda: audit_file(str(db), texts, make_settings(settings), repair, Warner())).json()


def stress(
    *,
    user: str | int | Sequence[str | int] = (),
    out: str | Path | None = None,
    db: str | Path = DEFAULT_DB,
    **settings: Any,
) -> Json:
    """Find the smallest edit of each user's history that breaks their text. `out` saves those as a suite."""
    from recflect.evaluation.stress import job

    users = [str(each) for each in ([user] if isinstance(user, str | int) else user)]
    return blocking(lambda: job.stress(str(db), make_settings(settings), users, str(out or ""), Warner())).json()


def with_reflection(agent: object, loop: str = "reflective", *, name: str | None = None) -> str:
    """An agent whose first draft is your own agent's, and which then reflects and revises as `loop` does."""
    return f"{loop}+{refer_to(agent, name)}"


def generate(*, out: str | Path, db: str | Path = DEFAULT_DB, **settings: Any) -> Json:
    """Explain every row of `recommendations`, write the texts to the file `out`, and return the counts."""
    from recflect.evaluation.generating import job

    if "agent" in settings:
        settings["agents"] = [settings.pop("agent")]
    return blocking(lambda: job.generate(str(db), make_settings(settings), str(out), Warner())).json()


def explain(
    *, user: str | int | None = None, item: str | int | None = None, db: str | Path = DEFAULT_DB, **settings: Any
) -> Json:
    """Explain one recommendation, and return its trace. The agent is `reflective` unless `agent` names another."""
    from recflect.evaluation import jobs

    agent = settings.pop("agent", "reflective")
    chosen = make_settings({**settings, "agents": [agent]})
    who, what = (None if name is None else str(name) for name in (user, item))
    return trace_json(blocking(lambda: jobs.explain(str(db), chosen, who, what, Warner())))


def resume(
    run: int | str = "latest",
    *,
    db: str | Path = DEFAULT_DB,
    concurrency: int | None = None,
    timeout: float | None = None,
    retries: int | None = None,
    budget: float | None = None,
    max_tokens: int | None = None,
    ray: str | None = None,
) -> Json:
    """Finish a run, try its failed calls again (with `max_tokens`, the cut-off ones too), and return the report."""
    from recflect.evaluation import jobs

    pace = {
        "concurrency": concurrency,
        "timeout": timeout,
        "retries": retries,
        "budget": budget,
        "max_tokens": max_tokens,
        "ray": ray,
    }
    return _json(blocking(lambda: jobs.resume(str(db), run, Warner(), **pace)))


def rescore(
    run: int | str = "latest",
    *,
    db: str | Path = DEFAULT_DB,
    scorer: str | None = None,
    weights: Sequence[float] | None = None,
    embeddings: bool | None = None,
    **settings: Any,
) -> Json:
    """Audit and score a run's texts again, as a new run, and return its report."""
    from recflect.evaluation import jobs

    changes = {"scorer": scorer, "weights": weights, "embeddings": embeddings, **settings}
    return _json(blocking(lambda: jobs.rescore(str(db), run, Warner(), **changes)))


def report(run: int | str = "latest", *, db: str | Path = DEFAULT_DB) -> Json:
    """The report of a stored run."""
    from recflect.evaluation.report.build import result_of

    with Store(db) as store:
        return _json(result_of(store, store.runs.get(run)))


def diff(before: int | str, after: int | str, *, db: str | Path = DEFAULT_DB) -> Json:
    """What changed from one run to another."""
    from recflect.evaluation import jobs

    with Store(db) as store:
        return _json(jobs.diff(store, store.runs.get(before), store.runs.get(after)))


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


def cases_frame(
    run: int | str = "latest", *, db: str | Path = DEFAULT_DB, library: Literal["polars", "pandas"] = "polars"
) -> Any:
    """A run's cases as a data frame: a row for each trace, and a column for each score and metric."""
    from recflect.evaluation.export.frames import frame_of

    with Store(db) as store:
        return frame_of(store, store.runs.get(run), library)


def show(trace: int | str, *, db: str | Path = DEFAULT_DB) -> Json:
    """One trace, with its history and every step."""
    with Store(db) as store:
        return trace_json(store.traces.record(trace))


def score(
    pairs: Iterable[tuple[str, str]] | Any, *, scorer: str | None = None, weights: Sequence[float] | None = None
) -> list[dict[str, float]]:
    """The four metrics and robustness of each (original, perturbed) pair, or of each row of a frame."""
    from recflect.data.reading.pairs import read_pairs
    from recflect.evaluation.metrics.scorers import score_pair

    settings = make_settings({"scorer": scorer, "weights": weights})
    if frame := Frame.of(pairs) or Frame.of(pairs := list(pairs)):
        pairs = read_pairs(frame)
    return [score_pair(original, perturbed, settings.scorer, settings.weights) for original, perturbed in pairs]


def inspect_data(data: str | Path, **settings: Any) -> Json:
    """How a data set is read."""
    from recflect.data.inspection import inspect
    from recflect.data.load import load_dataset

    return plain(inspect(load_dataset(make_settings({**settings, "data": data}))))


def reviews(*, db: str | Path = DEFAULT_DB, **flags: Any) -> Json:
    """Write users' reviews, and score them against the true ones."""
    return _study(studies.reviews, db, flags)


def optimize(*, db: str | Path = DEFAULT_DB, **flags: Any) -> Json:
    """Search for a better single-pass prompt, and test it on other users."""
    return _study(studies.optimize, db, flags)


def train(*, db: str | Path = DEFAULT_DB, **flags: Any) -> Json:
    """Tune a model with LoRA, or export its examples."""
    return _study(studies.train, db, flags)


def teach(*, db: str | Path = DEFAULT_DB, **flags: Any) -> Json:
    """Have a teacher model write the traces that an actor and a reflector learn from."""
    return _study(studies.teach, db, flags)


def ctr(*, db: str | Path = DEFAULT_DB, **flags: Any) -> Json:
    """Measure whether written knowledge helps to predict likes."""
    return _study(studies.ctr, db, flags)


def _study(job: Callable[..., Study], db: str | Path, flags: Json) -> Json:
    settings, own = studies.split_flags(job, flags)
    return blocking(lambda: job(str(db), make_settings(settings), Warner(), **own)).json()


def _json(result: object) -> Json:
    return result.json() if isinstance(result, Study) else plain(result)
