"""Writing the knowledge, and turning it into vectors."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from recflect.agents.entries import entries
from recflect.checks.sentences import sentence_spans
from recflect.core.errors import InputError
from recflect.core.options.cases import TaskName
from recflect.core.progress import Progress
from recflect.core.records import Case
from recflect.core.runs import Run
from recflect.core.settings import Settings
from recflect.core.text import counted
from recflect.core.titles import year
from recflect.data.dataset import Dataset
from recflect.evaluation.running.packs import load_packs_for
from recflect.evaluation.running.runner import Runner
from recflect.evaluation.running.stored import Cases, run_stage
from recflect.learning.clicks.features import Vectors
from recflect.learning.clicks.split import Split, most_popular
from recflect.store.store import Store

NONE, TITLES = "none", "titles"
WRITTEN = ("reasoning", "reflection")  # by the run's first agent, and by its second if it has one
SUBJECTS = ("user", "item")
MOST_TITLES = 20_000
WIDTH = 384  # of an embedding


@dataclass(frozen=True)
class Piece:
    """One kind of knowledge of one user or item. A subject whose answer failed has no text and no vector.

    `authors` are the users who wrote an item's texts.
    """

    subject: str
    id: str
    knowledge: str
    texts: tuple[str, ...]
    vector: np.ndarray | None = None
    authors: tuple[str, ...] = ()


def write_knowledge(
    runner: Runner, settings: Settings, dataset: Dataset, cases: Mapping[TaskName, Sequence[Case]]
) -> None:
    """Each task is a stage."""
    if len(settings.model) > 1:
        raise InputError(f"{runner.job} takes one --model. Run it once for each.")
    packs = load_packs_for(runner.db, settings, dataset, list(cases))
    for task, subjects in cases.items():
        own = settings.for_task(task).changed(users=len(subjects))
        run_stage(runner, runner.job, Cases.of(runner.db, own, dataset, subjects, [packs[task]]))


def written_pieces(store: Store, runs: Sequence[Run]) -> Iterator[Piece]:
    """Yield the texts in the order of the cases. A filter gives all its accepted drafts."""
    for run in runs:
        subject = run.settings.task.removesuffix("-knowledge")
        kinds = dict(zip((arm.label for arm in run.arms), WRITTEN, strict=False))
        for case_id in store.runs.case_ids(run.id):
            results = {result.agent: result for result in store.traces.of_case(case_id)}
            for agent, kind in kinds.items():
                yield Piece(subject, results[agent].user, kind, store.traces.trace(results[agent].id).answers)


def title_pieces(split: Split) -> Iterator[Piece]:
    """Yield the baseline that needs no language model. It costs little, so it covers the uncovered items too."""
    data, coverage = split.dataset, split.coverage
    for user in coverage.users:
        lines = "\n".join(map(str, entries(split.history(user), data.scale)))
        yield Piece("user", data.users[user], TITLES, (lines,) if lines else ())
    for index in dict.fromkeys((*coverage.items, *most_popular(data, MOST_TITLES))) if coverage.items else ():
        item = data.items[index]
        when = (released := year(item.title)) and f"From {released}, in the {released[:3]}0s"
        lines = "\n".join(filter(None, (item.name, when, ", ".join(item.categories + item.attributes))))
        yield Piece("item", item.id, TITLES, (lines,))


def embedded(pieces: Sequence[Piece], progress: Progress) -> list[Piece]:
    """Give each piece that lacks a vector the mean of its sentences' embeddings.

    In one embedding of a whole text the topic drowns a short verdict, and a long text would be cut off.
    """
    found = list(pieces)
    lacking = [place for place, each in enumerate(found) if each.vector is None and each.texts]
    if lacking:
        from recflect.models.embeddings import Embedder

        embed = Embedder().embed
        for done, place in enumerate(lacking, 1):
            if vectors := [embed(text[a:b]) for text in found[place].texts for a, b in sentence_spans(text)]:
                found[place] = replace(found[place], vector=np.mean(vectors, axis=0))
            progress.counting("Embeddings", done, len(lacking))
    return found


def vectors_of(pieces: Sequence[Piece], knowledge: str, dataset: Dataset) -> Vectors:
    def matrix(subject: str, index: Mapping[str, int]) -> np.ndarray:
        own = (each for each in pieces if (each.subject, each.knowledge) == (subject, knowledge))
        vectors = {index[each.id] + 1: each.vector for each in own if each.vector is not None}
        rows = np.zeros((len(index) + 1, max(map(len, vectors.values()), default=0)), dtype=np.float32)
        for number, vector in vectors.items():
            rows[number] = vector
        return rows

    return Vectors(matrix("user", dataset.user_index), matrix("item", dataset.index_of))


def warnings(pieces: Sequence[Piece]) -> list[str]:
    lacking = Counter((each.subject, each.knowledge) for each in pieces if each.vector is None)
    return [
        f"The {kind} text failed for {counted(count, subject)}, so the average vector stands in."
        for (subject, kind), count in lacking.items()
    ]
