"""The exam that every auditor sits: made-up, model-labelled texts that no rule or prompt was fitted to."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from recflect.checks.checker import Checker
from recflect.checks.judge import Judge, settle
from recflect.core.audit import Audit, Exam
from recflect.core.options.checking import CheckOptions
from recflect.core.records import Catalogue, Inputs
from recflect.data.plain import inputs_from


class Question(NamedTuple):
    text: str
    inputs: Inputs
    sound: bool


@cache
def questions() -> list[Question]:
    rows = map(json.loads, files("recflect.checks").joinpath("exam.jsonl").read_text(encoding="utf-8").splitlines())
    return [Question(row["text"], inputs_from(row["history"], row["item"], row["scale"]), row["sound"]) for row in rows]


async def answer(question: Question, judge: Judge | None) -> Audit:
    text, inputs, _ = question
    return await settle(exam_checker(), judge, text, inputs) if judge else exam_checker().check(text, inputs)


@cache
def exam_checker() -> Checker:
    return Checker(Catalogue(), CheckOptions(house_style=("none",)))


def marked_exam(answers: Sequence[tuple[Question, Audit]], judge: Judge | None) -> Exam:
    marked = [(question.sound, audit) for question, audit in answers]
    of_judge = marks(judge.name, (pair for pair in marked if pair[1].calls)) if judge else None
    return replace(marks(marked[0][1].checker, marked), of_judge=of_judge)


def marks(checker: str, marked: Iterable[tuple[bool, Audit]]) -> Exam:
    """Count a checker's agreement with labels. Each pair is whether a text is sound, and its audit."""
    counts = Counter((sound, audit.verdict) for sound, audit in marked)
    sound, faulty = (sum(count for (label, _), count in counts.items() if label == each) for each in (True, False))
    unsure = counts[True, "unsure"] + counts[False, "unsure"]
    return Exam(checker, sound, faulty, counts[True, "faulty"], counts[False, "faulty"], unsure, counts[False, "sound"])
