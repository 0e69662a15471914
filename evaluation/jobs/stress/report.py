"""The values and the report of a run of searches."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from recflect.core.codec import plain
from recflect.core.records import CLEAN
from recflect.core.runs import Run
from recflect.core.stress import BREAK_WORDS, Search, in_words
from recflect.core.text import counted
from recflect.evaluation.jobs.stress.job import StressSettings
from recflect.evaluation.metrics.registry import Metric
from recflect.evaluation.report.measures import Key, Measure, own_measures
from recflect.evaluation.report.model import Report, Table
from recflect.evaluation.report.tables import LISTED, difference_tables, estimates_table
from recflect.evaluation.report.tally import RunValues
from recflect.evaluation.report.verdict import setting
from recflect.evaluation.report.warnings import about_agents, about_metrics
from recflect.evaluation.report.wording import interval
from recflect.evaluation.statistics.estimate import FEWEST_USERS
from recflect.store.store import Store


class _Figure(NamedTuple):
    """A user whose search ended in none of the `outcomes` has no value."""

    label: str
    outcomes: tuple[str, ...]
    read: Callable[[Search], float]
    rate: bool = True


_SEARCHED = ("broken", "unbroken")
_JUDGED = (*_SEARCHED, "already-false")
_UNSETTLED = "unsettled"
_FIGURES = {
    "already_false": _Figure("false before any edit", _JUDGED, lambda each: each.outcome == "already-false"),
    "broken": _Figure("broken, of the rest", _SEARCHED, lambda each: each.broken),
    "false_or_broken": _Figure("false or broken", _JUDGED, lambda each: each.outcome != "unbroken"),
    "edits": _Figure("edits needed", ("broken",), lambda each: len(each.edits), rate=False),
    "calls_to_find": _Figure("calls to find them", ("broken",), lambda each: each.calls_to_find or 0, rate=False),
}


def measures(settings: StressSettings) -> dict[str, Measure]:
    """A search's values stand with its user's clean case. The user's metrics cover all of its texts."""
    found = {}
    for name, figure in _FIGURES.items():
        metric = Metric(name, None, figure.label, least=1, cases=CLEAN.__eq__)
        found[name] = Measure(replace(metric, better="lower", least=0, most=1, rate=True) if figure.rate else metric)
    found |= {name: replace(found[name], doubt=_UNSETTLED) for name in ("already_false", "broken", "false_or_broken")}
    unsettled = Metric(_UNSETTLED, None, "unbroken, with an unsure text", "lower", 0, 1, rate=True, cases=CLEAN.__eq__)
    return found | {_UNSETTLED: Measure(unsettled)} | own_measures(settings)


def fingerprints(store: Store, run: Run) -> dict[Key, str]:
    """Each search makes other edits, so runs are paired by user alone."""
    return {(user, CLEAN, 0): run.data for _, user, _ in store.runs.case_keys(run.id)}


def add_searches(values: RunValues) -> None:
    unsure = {
        (label, key[0])
        for label, tally in values.tallies.items()
        for key, answer in tally.answers.items()
        if answer.verdict == "unsure"
    }
    for search in values.store.searches.of(values.run.id):
        if search.outcome in _SEARCHED:
            in_doubt = not search.broken and (search.agent, search.user) in unsure
            values.tallies[search.agent].put(_UNSETTLED, (search.user, CLEAN, 0), in_doubt)
        for name, figure in _FIGURES.items():
            if search.outcome in figure.outcomes or search.outcome not in _JUDGED:
                value = figure.read(search) if search.outcome in _JUDGED else None
                values.tallies[search.agent].put(name, (search.user, CLEAN, 0), value)


def page(report: Report, values: RunValues) -> Report:
    run, settings = values.run, values.run.settings.part(StressSettings)
    searches = values.store.searches.of(run.id)
    by_agent = {label: [each for each in searches if each.agent == label] for label in report.agents}
    users, names = counted(len(fingerprints(values.store, run)), "user"), list(report.measures)
    note = "Shares of users, and means over those broken, with 95% intervals. Unbroken means only: within this budget."
    agents = estimates_table(report, "Agents", names, note)
    warnings = [] if run.status == "complete" else [f"This run is not finished. Go on with: recflect resume {run.id}"]
    return replace(
        report,
        description=f"Stress: {users}, {settings.calls} calls each, {settings.strategy} edits · {setting(values)}",
        tables=[
            replace(agents, rows=[*agents.rows, *_counts(list(by_agent.values()))]),
            *difference_tables(report, names),
            *_counterexamples(searches),
        ],
        details=[],
        verdict=[*(_sentence(label, each) for label, each in by_agent.items() if each), *_contrasts(report)],
        warnings=[*warnings, *_warnings(report, by_agent)],
        figures={
            "agents": {label: _figures(report, label, each) for label, each in by_agent.items()},
            "results": [_result(each) for each in searches],
        },
    )


def _result(search: Search) -> dict[str, Any]:
    edits = [{"op": edit.op, "title": edit.title, "detail": edit.detail} for edit in search.edits]
    return {"user": search.user, "agent": search.agent, "broken": search.broken, **plain(search), "edits": edits}


def _figures(report: Report, label: str, searches: Sequence[Search]) -> dict[str, Any]:
    return {
        **{name: plain(report.agents[label][name]) for name in report.measures},
        "outcomes": dict(Counter(each.outcome for each in searches)),
        "breaks": dict(Counter(kind for each in searches if each.broken for kind in each.breaks)),
        "calls": sum(each.calls for each in searches),
    }


def _counts(columns: Sequence[Sequence[Search]]) -> Iterator[list[str]]:
    for kind, words in BREAK_WORDS.items():
        yield [f"then {words}", *(str(sum(one.broken and kind in one.breaks for one in each)) for each in columns)]
    yield ["users / calls", *(f"{len(each)} / {sum(one.calls for one in each):,}" for each in columns)]


def _counterexamples(searches: Sequence[Search]) -> Iterator[Table]:
    """List the smallest, lies first, and show each agent's first in full."""
    broken = [each for each in searches if each.broken]
    broken.sort(key=lambda each: (len(each.edits), "false" not in each.breaks))
    rows = [[str(each.trace), each.user, each.agent, each.edit, in_words(each.breaks)] for each in broken[:LISTED]]
    note = f"The smallest {LISTED} of {len(broken):,}; --json has all." if len(broken) > LISTED else ""
    yield Table("Counterexamples", ["trace", "user", "agent", "edit", "the text"], rows, note)
    for agent in dict.fromkeys(each.agent for each in broken):
        first = next(each for each in broken if each.agent == agent)
        rows = [["before", first.before], ["edit", first.edit], ["after", first.after or ""]]
        yield Table(f"Trace {first.trace}", ["", f"{agent}, user {first.user}: it {in_words(first.breaks)}"], rows)


def _sentence(label: str, searches: Sequence[Search]) -> str:
    counts, parts = Counter(each.outcome for each in searches), []
    if counts["already-false"]:
        parts.append(f"false before any edit for {counted(counts['already-false'], 'user')}")
    if searched := counts["broken"] + counts["unbroken"]:
        parts.append(f"an edit broke {counts['broken']} of the {counted(searched, 'user')} searched")
    return f"{label}: {'; '.join(parts) or 'no user could be searched'}."


def _contrasts(report: Report) -> Iterator[str]:
    for gap in report.differences:
        if gap.metric == "false_or_broken" and gap.users >= FEWEST_USERS:
            way = "no clear difference in" if not gap.clear else "more" if (gap.mean or 0) > 0 else "fewer"
            yield f"{gap.agent} against {gap.baseline}: {way} users false or broken, {interval(gap.estimate, True)}."


_WARNINGS: dict[str, Callable[[Search], object]] = {
    "too many answers failed to say anything": lambda each: each.outcome == "failed",
    "some answers failed, which is not counted as a break": lambda each: each.failed and each.outcome != "failed",
    "a text takes too many calls for a search. Raise --calls": lambda each: each.outcome == "too-few-calls",
    "the text also broke with no edit, so that kind of break was put down to sampling": lambda each: each.noise,
    "the calls ran out before the edits were shown to be the fewest": lambda each: each.minimal is False,
}


def _warnings(report: Report, by_agent: dict[str, list[Search]]) -> Iterator[str]:
    for label, searches in by_agent.items():
        for problem, applies in _WARNINGS.items():
            if count := sum(bool(applies(each)) for each in searches):
                yield f"{label}: for {counted(count, 'user')}, {problem}."
    yield from about_agents(report, about_metrics)
