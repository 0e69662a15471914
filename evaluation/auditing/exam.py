"""The exam that every auditor sits: made-up, model-labelled texts that no rule or prompt was fitted to."""

import asyncio
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from importlib.resources import files

from recflect.checks.checker import Checker
from recflect.checks.judging.settle import settle
from recflect.core.audit import Audit, Exam
from recflect.core.options.checking import CheckOptions
from recflect.core.progress import Progress
from recflect.core.records import Catalogue, Inputs
from recflect.core.runs import Run
from recflect.data.plain import inputs_from
from recflect.evaluation.auditing.audit import judge_of
from recflect.models.session import Models
from recflect.store.store import Store


async def examine(store: Store, run: Run, models: Models, progress: Progress) -> None:
    """Have the run's auditor sit the exam. A judge's answers are cached whatever --cache says, so it sits it once."""
    if store.audits.exam(run.id):
        return
    checker, texts = _paper()
    judge, audits = judge_of(models, store.replies, run.settings), dict[int, Audit]()

    async def answer(questions: Iterator[tuple[int, tuple[str, Inputs, bool]]]) -> None:
        for number, (text, inputs, _) in questions:
            if run.settings.budget and store.runs.spent(run.id) >= run.settings.budget:
                return
            audits[number] = await settle(checker, judge, text, inputs) if judge else checker.check(text, inputs)

    if judge:
        progress.note(f"The judge sits an exam of {len(texts)} texts. Its answers are kept for later runs.")
    async with asyncio.TaskGroup() as group:
        questions = enumerate(texts)
        for _ in range(models.concurrency):
            group.create_task(answer(questions))
    if len(audits) < len(texts):
        return  # the budget is spent
    marked = [(sound, audits[number]) for number, (_, _, sound) in enumerate(texts)]
    of_judge = marks(judge.name, (pair for pair in marked if pair[1].calls)) if judge else None
    store.audits.save_exam(run.id, replace(marks(audits[0].checker, marked), of_judge=of_judge))


def marks(checker: str, marked: Iterable[tuple[bool, Audit]]) -> Exam:
    """Count a checker's agreement with labels. Each pair is whether a text is sound, and its audit."""
    counts = Counter((sound, audit.verdict) for sound, audit in marked)
    sound, faulty = (sum(count for (label, _), count in counts.items() if label == each) for each in (True, False))
    unsure = counts[True, "unsure"] + counts[False, "unsure"]
    return Exam(checker, sound, faulty, counts[True, "faulty"], counts[False, "faulty"], unsure, counts[False, "sound"])


@cache
def _paper() -> tuple[Checker, list[tuple[str, Inputs, bool]]]:
    rows = map(json.loads, files("recflect.checks").joinpath("exam.jsonl").read_text(encoding="utf-8").splitlines())
    texts = [(row["text"], inputs_from(row["history"], row["item"], row["scale"]), row["sound"]) for row in rows]
    return Checker(Catalogue(), CheckOptions(house_style=("none",))), texts
