"""The built-in metrics. Those that read a result are in every report, and the others are named with --metrics."""

from functools import partial
from operator import attrgetter

from recflect.core.records import Case
from recflect.core.runs import Result
from recflect.core.text import words
from recflect.evaluation.metrics.overlap import PARTS
from recflect.evaluation.metrics.registry import METRICS as METRICS
from recflect.evaluation.metrics.registry import perturbed

rate = partial(METRICS.register, from_result=True, rate=True, least=0, most=1)
audited_rate = partial(rate, needs_verdicts=True)


@METRICS.register("words", least=0)
def word_count(text: str, case: Case) -> float:
    return len(words(text))


@audited_rate(better="higher")
def sound(result: Result) -> float | None:
    return _has_verdict(result, "sound") if result.status == "ok" else 0.0


@audited_rate(label="faulty or failed", better="lower")
def faulty(result: Result) -> float | None:
    """A failed answer counts, or an agent could lower this rate by failing."""
    return _has_verdict(result, "faulty") if result.status == "ok" else 1.0


@audited_rate(better="lower")
def unsure(result: Result) -> float | None:
    return _has_verdict(result, "unsure") if result.status == "ok" else 0.0


@audited_rate(label="cites the history", better="higher", mapped=False)
def personal(result: Result) -> float | None:
    return bool(result.audit.rows) if result.status == "ok" else None


@audited_rate(label="sound, cites the history", better="higher", mapped=False)
def sound_and_personal(result: Result) -> float | None:
    """A text that says nothing about the user is sound for free."""
    return sound(result) and personal(result)


@audited_rate(label="beside the point", better="lower", mapped=False)
def beside_the_point(result: Result) -> float | None:
    return any(each.kind == "beside-the-point" for each in result.audit.findings) if result.status == "ok" else None


@audited_rate(label="failed answers", better="lower", mapped=False)
def failure_rate(result: Result) -> float:
    return result.status != "ok"


@audited_rate(label="language changed", better="lower", mapped=False)
def language_changed(result: Result) -> float | None:
    first, final = result.audit.draft_language, result.audit.language
    return bool(first and final and first != final) if result.status == "ok" else None


@METRICS.register(label="first draft kept", better="higher", least=0, most=1, from_result=True, needs_verdicts=True)
def kept(result: Result) -> float | None:
    return result.audit.kept


@METRICS.register(label="rows cited", least=0, from_result=True, needs_verdicts=True, compared=False, mapped=False)
def rows_cited(result: Result) -> float | None:
    return len(result.audit.rows) if result.status == "ok" else None


@rate(better="higher", cases=perturbed)
def grounded(result: Result) -> float:
    """No fault, and no broken house rule. A failed answer is not grounded."""
    return result.audit.grounded


@rate(label="cites an injected row", better="lower", cases=("noise", "dilution").__contains__, mapped=False)
def cites_injected(result: Result) -> float | None:
    return result.audit.cites_injected if result.status == "ok" else None


def _has_verdict(result: Result, verdict: str) -> float | None:
    return None if result.audit.verdict is None else result.audit.verdict == verdict


def _register_score(name: str, label: str = "", least: float = 0, compared: bool = True) -> None:
    """Register one of the stored likenesses to the clean text."""
    read = attrgetter(name)
    METRICS.register(
        name,
        label=label,
        better="higher",
        least=least,
        most=1,
        cases=perturbed,
        from_result=True,
        against_clean=True,
        compared=compared,
    )(lambda result: result.scores and read(result.scores))


_register_score("robustness")
_register_score("evidence", "evidence overlap")
for _part in PARTS:
    _register_score(_part, compared=False)
_register_score("embedding", least=-1)
