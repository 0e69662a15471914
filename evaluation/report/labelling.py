"""Blind labelling: the order in which a run's texts are labelled, and what the labels say of its agents."""

from collections import defaultdict

from recflect.core.codec import dump
from recflect.core.runs import Result, Run
from recflect.core.seeds import digest
from recflect.evaluation.statistics.correction import Judged
from recflect.store.store import Store

# For the correction a verdict is only a guess at the label, so unsure may stand halfway.
_PREDICTED = {"sound": 1.0, "unsure": 0.5}


def deal(store: Store, run: Run) -> list[list[int]]:
    """The run's texts in a seeded random order, each as the ids of the traces that share that text and history.

    Histories are shuffled, and then the texts of each. So every trace has the same chance to be among the first
    labelled, and all agents' texts for a case are labelled together. Failed answers are left out.
    """
    seed = run.settings.seed
    histories = {case: digest(seed, dump(store.runs.case(case).inputs, False)) for case in store.runs.case_ids(run.id)}
    traces = defaultdict(list)
    for result in store.traces.results(run.id):
        if result.status == "ok":
            history = histories[result.case_id]
            traces[history, digest(history, result.text)].append(result.id)
    return [sorted(traces[key]) for key in sorted(traces)]


def judged(result: Result) -> Judged:
    """A result as `corrected_rate` takes it. A failed answer is certainly not sound."""
    if result.status != "ok":
        return Judged(result.user, 0.0, 0.0, certain=True)
    predicted = _PREDICTED.get(result.audit.verdict or "", 0.0)
    return Judged(result.user, predicted, None if result.label is None else float(result.label))


def minus(first: Judged, second: Judged, same_text: bool) -> Judged:
    """One agent's text minus another's for the same case, as `corrected_difference` takes it."""
    if same_text and first.certain == second.certain:
        return Judged(first.user, 0.0, 0.0, certain=True)
    label = None if first.label is None or second.label is None else first.label - second.label
    return Judged(first.user, first.predicted - second.predicted, label, first.certain and second.certain)
