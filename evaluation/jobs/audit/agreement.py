"""How well an auditor agrees with the labels that texts came with."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from recflect.core.audit import Audit
from recflect.core.codec import plain
from recflect.core.records import Labels
from recflect.core.runs import Result
from recflect.evaluation.auditing.exam import marks
from recflect.evaluation.report.model import Table
from recflect.evaluation.report.wording import interval, number
from recflect.evaluation.statistics.estimate import Estimate
from recflect.evaluation.statistics.intervals import share_interval

_SHARES = {
    "false_alarms": "false alarms: sound texts called faulty",
    "recall": "recall: faulty texts called faulty",
    "sound_precision": "texts called sound that are",
    "cited_recall": "cited rows found",
    "cited_recall_english": "cited rows found, in English",
}


def agreement(texts: Iterable[tuple[Labels, Result]]) -> dict[str, Any] | None:
    """None if no text has a label. An unsure text is neither an alarm nor caught."""
    labelled = [
        (replace(labels, sound=result.label) if labels.sound is None else labels, result.audit)
        for labels, result in texts
        if labels.sound is not None or result.label is not None
    ]
    if not labelled:
        return None
    exam = marks("", ((bool(labels.sound), audit.verdict) for labels, audit in labelled))
    called_sound = sum(audit.verdict == "sound" for _, audit in labelled)
    shares = {
        "false_alarms": share_interval(exam.false_alarms, exam.sound),
        "recall": share_interval(exam.caught, exam.faulty),
        "sound_precision": share_interval(called_sound - exam.missed, called_sound),
        "cited_recall": _cited(labelled),
        "cited_recall_english": _cited([pair for pair in labelled if pair[1].language == "en"]),
    }
    kinds = Counter(labels.fault for labels, _ in labelled if labels.fault and not labels.sound)
    caught = Counter(labels.fault for labels, audit in labelled if not labels.sound and audit.verdict == "faulty")
    both = exam.sound and exam.faulty
    return {
        "texts": len(labelled),
        "balanced_accuracy": (exam.caught / exam.faulty + 1 - exam.false_alarms / exam.sound) / 2 if both else None,
        **{name: plain(share) for name, share in shares.items()},
        "by_fault": {kind: {"texts": kinds[kind], "caught": caught[kind]} for kind in sorted(kinds)},
    }


def _cited(labelled: Sequence[tuple[Labels, Audit]]) -> Estimate:
    found = [title in audit.cited for labels, audit in labelled for title in labels.cited or ()]
    return share_interval(sum(found), len(found))


def agreement_tables(figures: dict[str, Any]) -> list[Table]:
    rows = [["balanced accuracy", number(figures["balanced_accuracy"])]]
    rows += [
        [text, interval(Estimate(**figures[name]))]
        for name, text in _SHARES.items()
        if figures[name]["mean"] is not None
    ]
    kinds = [[kind, f"{each['caught']} of {each['texts']}"] for kind, each in figures["by_fault"].items()]
    return [
        Table(
            f"Agreement with {figures['texts']:,} labels", ["", ""], rows, "These intervals take texts as independent."
        ),
        Table("Recall by labelled kind of fault", ["kind", "caught"], kinds),
    ]
