"""The first page's three pairs of texts. They are chosen by rule, and a setback is shown if there is one."""

from collections.abc import Iterator, Mapping, Sequence

from recflect.core.records import UNPERTURBED, case_label
from recflect.core.runs import Result
from recflect.core.seeds import digest
from recflect.evaluation.report.measures import Key, clean_key
from recflect.evaluation.report.model import Example, ExampleText
from recflect.evaluation.report.tally import FAILED, Answer, Pair, Tally
from recflect.store.store import Store

SHOWN = 3
BETTER, WORSE, STILL_WRONG, REWORDED, SAME = "Better", "Worse", "Not mended", "Reworded", "Unchanged"
_UNDER_NOISE = {BETTER: "Sound only with noise", WORSE: "Worse with noise", STILL_WRONG: "Wrong both times"}
_RANKS = {"sound": 2, "unsure": 1}

# A case, and the titles of its two texts.
Place = tuple[Key, tuple[str, str]]
Pairs = Mapping[Place, tuple[Answer, Answer]]


def examples(store: Store, tallies: Mapping[str, Tally], compared: Sequence[Pair]) -> list[Example]:
    """A baseline's text and its agent's, from any of these pairs."""
    pairs = {
        (key, (baseline, agent)): (before, after)
        for agent, baseline in compared
        for key, before in tallies[baseline].answers.items()
        if (after := tallies[agent].answers.get(key))
    }
    return list(_examples(store, pairs, {}))


def examples_under_noise(store: Store, tally: Tally) -> list[Example]:
    """One agent's texts for the clean and for a noisy history."""
    answers, titles = tally.answers, ("clean history", "noisy history")
    noisy = (key for key in answers if key[1] not in UNPERTURBED and clean_key(key) in answers)
    pairs = {(key, titles): (answers[clean_key(key)], answers[key]) for key in noisy}
    return list(_examples(store, pairs, _UNDER_NOISE))


def _examples(store: Store, pairs: Pairs, captions: Mapping[str, str]) -> Iterator[Example]:
    for (key, titles), caption in _chosen(pairs, captions):
        first, second = (store.traces.result(answer.trace) for answer in pairs[key, titles])
        item = store.runs.case(second.case_id).item.name
        yield Example(caption, key[0], case_label(*key[1:]), item, *map(_text, (first, second), titles))


def _chosen(pairs: Pairs, captions: Mapping[str, str]) -> Iterator[tuple[Place, str]]:
    """Choose a pair of each kind in turn: of a user not yet shown, and otherwise in a fixed random order."""
    groups: dict[str, list[Place]] = {caption: [] for caption in (BETTER, WORSE, STILL_WRONG, REWORDED, SAME)}
    for key, pair in pairs.items():
        groups[_caption(*pair)].append(key)
    counts = {caption: len(keys) for caption, keys in groups.items()}
    shown: list[str] = []
    for caption in [*(BETTER, WORSE, STILL_WRONG, REWORDED) * SHOWN, *(SAME,) * SHOWN]:
        if groups[caption] and len(shown) < SHOWN:
            place = min(groups[caption], key=lambda each: (each[0][0] in shown, digest(*each[0]), digest(*each)))
            groups[caption].remove(place)
            shown.append(place[0][0])
            yield place, f"{captions.get(caption, caption)}, like {counts[caption]:,} of the {len(pairs):,} cases"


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
