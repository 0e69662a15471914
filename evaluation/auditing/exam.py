"""The exam of every checker: made-up, model-labelled texts that no rule or prompt was fitted to, and its marking."""

import json
import math
import tomllib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

from recflect.checks.checker import Checker
from recflect.checks.judge import Judge
from recflect.checks.judgement import Judgement
from recflect.core.audit import Exam, Finding, Trust, Verdict
from recflect.core.options.checking import CheckOptions
from recflect.core.records import Catalogue, Inputs
from recflect.core.seeds import digest
from recflect.data.plain import inputs_from

# A model goes on to the next part only while its result is in doubt. True and false texts take turns.
PARTS = (24, 48, 80, 128)
# Wald's sequential test, of a model that errs this seldom against one that errs this often, at odds of 9 to 1.
GOOD, BAD, ODDS = 0.04, 0.22, 9
NO_STYLE = CheckOptions(house_style=("none",))
# A checker's answers are a text with a letter for each question that it was asked.
VERDICTS: dict[str, Verdict] = {"s": "sound", "f": "faulty", "u": "unsure"}
CALL_FAILED = "-"

_FOLDER = files("recflect.checks")


class Question(NamedTuple):
    text: str
    inputs: Inputs
    sound: bool


@cache
def questions() -> list[Question]:
    rows = map(json.loads, _FOLDER.joinpath("exam.jsonl").read_text(encoding="utf-8").splitlines())
    return [
        Question(row["text"], inputs_from(row["history"], row["item"], row.get("scale")), row["sound"]) for row in rows
    ]


@lru_cache(maxsize=64)
def sitting(model: str, role: str, prompt: str) -> str:
    """The name under which answers are kept. It changes with the prompt and with the exam."""
    return f"{model} as {role} {digest(_FOLDER.joinpath('exam.jsonl').read_text(encoding='utf-8'), prompt)[:8]}"


def shipped(model: str, role: str, prompt: str) -> str | None:
    return shipped_answers().get(sitting(model, role, prompt))


@cache
def shipped_answers() -> dict[str, str]:
    """Those of the readers, and of the embedded models that the manual names. benchmarks/exam.py makes them."""
    return tomllib.loads(_FOLDER.joinpath("exam-answers.toml").read_text(encoding="utf-8"))


@cache
def exam_checker(reader: str) -> Checker:
    return Checker(Catalogue(), NO_STYLE.changed(reader=reader))


def sit(checker: Checker) -> str:
    return "".join(str(checker.check(text, inputs).verdict)[0] for text, inputs, _ in questions())


@cache
def readers_answers(reader: str) -> tuple[str, str]:
    """Its name and its answers. A reader of the user's own sits the exam here, which takes a few seconds."""
    checker = exam_checker(reader)
    return checker.reader.name, shipped_answers().get(checker.reader.name) or sit(checker)


def log_odds(answers: str, sound: bool) -> float:
    """That the model is a good one, on the true texts or on the false. To be unsure is to err."""
    right = [verdict == ("sound" if sound else "faulty") for label, verdict in _pairs(answers) if label == sound]
    return sum(math.log((1 - GOOD) / (1 - BAD) if each else GOOD / BAD) for each in right)


def is_decided(answers: str, needs_both: bool) -> bool:
    """A model that `needs_both` halves has failed as soon as it has failed one."""
    odds, bound = [log_odds(answers, sound) for sound in (True, False)], math.log(ODDS)
    return all(abs(each) >= bound for each in odds) or (needs_both and min(odds) <= -bound)


@lru_cache(maxsize=64)
def models_exam(name: str, answers: str, reader: str) -> Exam:
    exam = marks(name, _pairs(answers))
    of_reader = marks("", _pairs(readers_answers(reader)[1][: len(answers)]))
    condemns, clears = (log_odds(answers, sound) > 0 for sound in (True, False))
    return replace(exam, trust=Trust(clears, condemns, clears and condemns and _errors(exam) < _errors(of_reader)))


def auditors_exam(reader: str, judge: Judge | None = None, answers: str = "") -> Exam:
    """How the check does, with its judge as far as that is trusted, on the texts that the judge answered."""
    if judge is None:
        name, own = readers_answers(reader)
        return marks(name, _pairs(own))
    checker, settled = exam_checker(reader), []
    for (text, inputs, sound), letter in zip(questions(), answers, strict=False):
        audit, said = checker.check(text, inputs), VERDICTS.get(letter, "unsure")
        if judge.reads(audit):
            judgement = Judgement(said, (Finding("exam", ""),) if said == "faulty" else ())
            audit = judgement.applied(audit, judge.trust, checker, text, inputs)
        settled.append((sound, audit.verdict))
    return marks(checker.reader.name, settled)


def marks(checker: str, marked: Iterable[tuple[bool, Verdict | None]]) -> Exam:
    """Count a checker's agreement with labels. Each pair is whether a text is sound, and the checker's verdict."""
    counts = Counter(marked)
    sound, faulty = (sum(count for (label, _), count in counts.items() if label == each) for each in (True, False))
    unsure = counts[True, "unsure"] + counts[False, "unsure"]
    return Exam(checker, sound, faulty, counts[True, "faulty"], counts[False, "faulty"], unsure, counts[False, "sound"])


def _pairs(answers: str) -> Sequence[tuple[bool, Verdict]]:
    answered = zip(questions(), answers, strict=False)
    return [(question.sound, VERDICTS[letter]) for question, letter in answered if letter != CALL_FAILED]


def _errors(exam: Exam) -> int:
    return exam.false_alarms + exam.missed + exam.unsure
