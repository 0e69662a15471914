"""The first page's three pairs of texts. They are chosen by rule, and a setback is shown if there is one."""

from collections.abc import Iterator, Mapping

from recflect.core.records import UNPERTURBED, case_label
from recflect.core.runs import Result
from recflect.core.seeds import digest
from recflect.evaluation.report.measures import Key, clean_key
from recflect.evaluation.report.model import Example, ExampleText
from recflect.evaluation.report.tally import FAILED, Answer, Tally
from recflect.store.store import Store

SHOWN = 3
BETTER, WORSE, STILL_WRONG, REWORDED, SAME = "Better", "Worse", "Not mended", "Reworded", "Unchanged"
_UNDER_NOISE = {BETTER: "Sound only with noise", WORSE: "Worse with noise", STILL_WRONG: "Wrong both times"}
_RANKS = {"sound": 2, "unsure": 1}

Pairs = Mapping[Key, tuple[Answer, Answer]]


def examples(store: Store, tallies: Mapping[str, Tally], agent: str, other: str | None) -> list[Example]:
    """The other agent's text and the agent's; or, with no other, the agent's on the clean and on a noisy history."""
    after = tallies[agent].answers
    if other is None:
        noisy = (key for key in after if key[1] not in UNPERTURBED and clean_key(key) in after)
        pairs = {key: (after[clean_key(key)], after[key]) for key in noisy}
    else:
        pairs = {key: (before, after[key]) for key, before in tallies[other].answers.items() if key in after}
    found = []
    for key, caption in _chosen(pairs, {} if other else _UNDER_NOISE):
        first, second = (store.traces.result(answer.trace) for answer in pairs[key])
        titles = (other, agent) if other else ("clean history", "noisy history")
        item = store.runs.case(second.case_id).item.name
        found.append(Example(caption, key[0], case_label(*key[1:]), item, *map(_text, (first, second), titles)))
    return found


def _chosen(pairs: Pairs, captions: Mapping[str, str]) -> Iterator[tuple[Key, str]]:
    """Choose a pair of each kind in turn: of a user not yet shown, and otherwise in a fixed random order."""
    groups: dict[str, list[Key]] = {caption: [] for caption in (BETTER, WORSE, STILL_WRONG, REWORDED, SAME)}
    for key, pair in pairs.items():
        groups[_caption(*pair)].append(key)
    counts = {caption: len(keys) for caption, keys in groups.items()}
    shown: list[str] = []
    for caption in [*(BETTER, WORSE, STILL_WRONG, REWORDED) * SHOWN, *(SAME,) * SHOWN]:
        if groups[caption] and len(shown) < SHOWN:
            key = min(groups[caption], key=lambda key: (key[0] in shown, digest(*key)))
            groups[caption].remove(key)
            shown.append(key[0])
            yield key, f"{captions.get(caption, caption)}, like {counts[caption]:,} of the {len(pairs):,} cases"


def _caption(before: Answer, after: Answer) -> str:
    was, now = (_RANKS.get(answer.verdict or "", 0) for answer in (before, after))
    # A false text that becomes unreadable is not known to be mended.
    if now > was and after.verdict == "sound":
        return BETTER
    if now < was or (before.safe and not after.safe):
        return WORSE
    if after.safe and not before.safe:
        return BETTER
    if not was or (after.verdict == "sound" and not after.safe):
        return STILL_WRONG
    return SAME if before.text == after.text else REWORDED


def _text(result: Result, title: str) -> ExampleText:
    breaches = (each for each in result.audit.findings if each.kind in ("style", "ungraded"))
    message, span = next(((each.message, each.span) for each in (*result.audit.faults, *breaches)), ("", ""))
    verdict = (result.settled.verdict or "") if result.status == "ok" else FAILED
    return ExampleText(result.id, title, result.text, verdict, message, span)
