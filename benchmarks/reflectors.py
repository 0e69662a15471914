"""What each kind of reflector does to true and to false first drafts, by the labels of labels.py.

    python benchmarks/reflectors.py STORE RUN...

Each run has one text a user, by single-pass and by an agent that reflects on the same draft.
"""

import sys
from collections import defaultdict

from labels import key, read_labels, texts_of

from recflect.core.trace import Step
from recflect.evaluation.report.wording import interval
from recflect.evaluation.statistics.intervals import share_interval
from recflect.evaluation.statistics.paired import paired_test
from recflect.store.store import Store


def condemns(review: Step) -> bool:
    """A prompted critique has only its verdict."""
    return review.model_verdict == "reject" or any(each.kind == "fault" for each in review.findings)


def report(store: Store, run: str) -> None:
    labels, found = read_labels(), defaultdict(list)
    for case, result in (text for texts in texts_of(store, [run]) for text in texts):
        draft, *later = store.traces.trace(result.id).steps
        if later and draft.status == "ok":
            was_true, is_true = (labels[key(case, text)] for text in (draft.text, result.text))
            found["false minus the draft's"].append(was_true - is_true)
            found["calls"].append(result.cost.calls)
            found["true drafts called no fault" if was_true else "false drafts caught"].append(
                condemns(later[0]) != was_true
            )
            found["true drafts made false" if was_true else "false drafts made true"].append(is_true != was_true)
    calls, (gap, p) = found.pop("calls"), paired_test(found.pop("false minus the draft's"), rate=True)
    print(f"Run {run}, {len(calls)} texts, {sum(calls) / len(calls):.2f} calls a text")
    for name, each in sorted(found.items()):
        print(f"  {name}: {sum(each)} of {len(each)}, {interval(share_interval(sum(each), len(each)))}")
    print(f"  false texts, minus the drafts': {interval(gap, signed=True)}, p = {1 if p is None else p:.3f}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        raise SystemExit(__doc__)
    with Store(sys.argv[1]) as opened:
        for name in sys.argv[2:]:
            report(opened, name)
