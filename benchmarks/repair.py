"""Set a repair against simply cutting the false sentence, on a run of `recflect audit --repair` with labelled rows.

    python benchmarks/repair.py STORE RUN

Whether a repaired text is sound comes from the blind labels of labels.py.
"""

import sys

from labels import Text, by_user, key, read_labels, texts_of

from recflect.agents.explanation.task import Explanation
from recflect.checks.sentences import sentence_spans
from recflect.core.options.checking import CheckOptions
from recflect.core.records import Case, Catalogue
from recflect.evaluation.auditing.audit import kept
from recflect.evaluation.report.wording import interval
from recflect.evaluation.statistics.intervals import mean_interval
from recflect.evaluation.statistics.paired import paired_test
from recflect.store.store import Store

TASK = Explanation(Catalogue(), CheckOptions())


def cut(case: Case) -> str:
    """The text without the sentences that hold its labelled span."""
    start = case.given.index(case.labels.span)
    text, end = case.given, start + len(case.labels.span)
    for first, last in reversed(sentence_spans(text)):
        if first < end and start < last:
            text = text[:first] + text[last:].lstrip(" ")
    return text.strip()


def true_citations(case: Case, text: str) -> float:
    """Of the rows that the original cites outside its false span, the share that the text still cites."""
    true = set(TASK.check(case.given.replace(case.labels.span, " "), case.inputs).rows)
    return len(true & set(TASK.check(text, case.inputs).rows)) / len(true) if true else 1.0


def report(texts: list[Text]) -> None:
    labels = read_labels()
    faulty, sound = ([each for each in texts if each[0].labels.sound is wanted] for wanted in (False, True))
    print(f"sound texts unchanged: {sum(result.text == case.given for case, result in sound)} of {len(sound)}")
    mended = sum(result.text != case.given and labels[key(case, result.text)] for case, result in faulty)
    print(f"faulty texts that end sound: {mended} of {len(faulty)}")
    changed = [(case, result.text) for case, result in texts if result.text != case.given]
    false = [(case, text) for case, text in changed if not labels[key(case, text)]]
    anew = sum(case.labels.sound or case.labels.span not in text for case, text in false)
    print(f"changed: {len(changed)}, of which false: {len(false)}, of which without the labelled span: {anew}")
    faulty = [(case, result) for case, result in faulty if result.text != case.given]
    print(
        f"language kept: {sum(each.audit.language == each.audit.draft_language for _, each in texts)} of {len(texts)}"
    )
    for name, measure in (("kept", lambda case, text: kept(case.given, text)), ("true citations kept", true_citations)):
        repaired = by_user(faulty, lambda case, result, measure=measure: measure(case, result.text))
        shortened = by_user(faulty, lambda case, _, measure=measure: measure(case, cut(case)))
        gap = paired_test([repaired[user] - shortened[user] for user in repaired])[0]
        means = (interval(mean_interval(list(each.values()))) for each in (repaired, shortened))
        print("{}: repaired {}, cut {}, difference {}".format(name, *means, interval(gap, signed=True)))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        raise SystemExit(__doc__)
    with Store(sys.argv[1]) as store:
        report([texts[-1] for texts in texts_of(store, sys.argv[2:])])
