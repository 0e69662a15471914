"""Writing the knowledge, and turning it into vectors."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from recflect.agents.entries import Entry, entries
from recflect.core.errors import InputError
from recflect.core.options.cases import TaskName
from recflect.core.progress import Progress
from recflect.core.records import Case
from recflect.core.runs import Job, Run
from recflect.core.settings import Settings
from recflect.core.text import counted
from recflect.data.dataset import Dataset
from recflect.evaluation.running.start import new_run, require_finished
from recflect.evaluation.writing.packs import load_packs_for
from recflect.models.session import start_servers
from recflect.store.store import Store

WRITTEN = ("reasoning", "reflection")  # by the run's first agent, and by its second


@dataclass(frozen=True)
class Piece:
    """One kind of knowledge of one user or item. A subject whose answer failed has no text and no vector."""

    subject: str
    id: str
    knowledge: str
    texts: tuple[str, ...]
    vector: np.ndarray | None = None


def write_knowledge(
    db: str,
    settings: Settings,
    dataset: Dataset,
    cases: Mapping[TaskName, Sequence[Case]],
    job: Job,
    progress: Progress,
) -> list[Run]:
    """One run for each task."""
    if len(settings.model) > 1:
        raise InputError(f"{job} takes one --model. Run it once for each.")
    packs, runs = load_packs_for(settings, dataset, list(cases)), []
    with start_servers(settings, progress) as servers:
        for task, subjects in cases.items():
            own = settings.for_task(task).model_copy(update={"users": len(subjects), "knowledge": False})
            with new_run(db, own, dataset, subjects, progress, job, [packs[task]], servers) as (_, run):
                require_finished(run)
                runs.append(run)
    return runs


def pieces(store: Store, runs: Sequence[Run]) -> list[Piece]:
    """In the order of the cases. A filter's accepted drafts are averaged."""
    from recflect.models.embeddings import Embedder

    found = []
    for run in runs:
        subject = run.settings.task.removesuffix("-knowledge")
        kinds = dict(zip((arm.label for arm in run.arms), WRITTEN, strict=True))
        for case_id in store.runs.case_ids(run.id):
            case = store.runs.case(case_id)
            raw = entries(case.inputs.history, case.inputs.scale) if subject == "user" else [Entry.of(case.inputs.item)]
            found.append(Piece(subject, case.user, "titles", ("\n".join(map(str, raw)),)))
            for result in store.traces.of_case(case_id):
                found.append(Piece(subject, case.user, kinds[result.agent], store.traces.trace(result.id).answers))
    embed = Embedder().embed
    return [replace(each, vector=np.mean([*map(embed, each.texts)], axis=0)) if each.texts else each for each in found]


def matrix(found: Sequence[Piece], subject: str, knowledge: str) -> np.ndarray:
    """A row for each subject, centred and at a mean square of 1. One with no vector gets the centre."""
    vectors = [each.vector for each in found if (each.subject, each.knowledge) == (subject, knowledge)]
    present = [vector for vector in vectors if vector is not None]
    centre = np.mean(present, axis=0) if present else np.zeros(1)
    rows = np.array([(centre if vector is None else vector) - centre for vector in vectors], dtype=np.float32)
    return np.asarray(rows / max(float(rows.std()), 1e-4))


def warnings(found: Sequence[Piece]) -> list[str]:
    lacking = Counter((each.subject, each.knowledge) for each in found if each.vector is None)
    return [
        f"The {kind} text failed for {counted(count, subject)}, so the average vector stands in."
        for (subject, kind), count in lacking.items()
    ]


def export(found: Sequence[Piece], file: str) -> None:
    frame = pl.DataFrame(
        {
            "subject": [each.subject for each in found],
            "id": [each.id for each in found],
            "knowledge": [each.knowledge for each in found],
            "generated": [each.knowledge in WRITTEN for each in found],
            "text": ["\n".join(each.texts) for each in found],
            "vector": pl.Series(
                [None if e.vector is None else e.vector.tolist() for e in found], dtype=pl.List(pl.Float32)
            ),
        }
    )
    try:
        with Path(file).open("xb") as out:
            frame.write_parquet(out)
    except OSError as error:
        raise InputError(f"Can't write {file}: {error.strerror}. Name a new file.") from None
