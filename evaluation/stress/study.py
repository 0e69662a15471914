"""The report of a run of searches, and of the difference between two such runs."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from recflect.core.codec import plain
from recflect.core.errors import InputError
from recflect.core.runs import Run
from recflect.core.stress import BREAK_WORDS, Search, in_words
from recflect.core.text import counted
from recflect.evaluation.report.contrasts import pairs
from recflect.evaluation.report.diff import paired_arms
from recflect.evaluation.report.study import Study
from recflect.evaluation.report.tables import LISTED, Table, interval
from recflect.evaluation.statistics.estimate import FEWEST_USERS, Estimate
from recflect.evaluation.statistics.intervals import mean_interval, share_interval
from recflect.evaluation.statistics.paired import paired_tests
from recflect.store.store import Store

ByAgent = Mapping[str, Sequence[Search]]


@dataclass(frozen=True)
class Figure:
    """A user whose search ended in none of the `outcomes` has no value."""

    label: str
    outcomes: tuple[str, ...]
    read: Callable[[Search], float]
    rate: bool = True

    def by_user(self, searches: Sequence[Search]) -> dict[str, float]:
        return {each.user: float(self.read(each)) for each in searches if each.outcome in self.outcomes}

    def estimate(self, searches: Sequence[Search]) -> Estimate:
        values = list(self.by_user(searches).values())
        return share_interval(int(sum(values)), len(values)) if self.rate else mean_interval(values, 1, math.inf)


_SEARCHED = ("broken", "unbroken")
_JUDGED = (*_SEARCHED, "already-false")
FIGURES = {
    "already_false": Figure("false before any edit", _JUDGED, lambda each: each.outcome == "already-false"),
    "broken": Figure("broken, of the rest", _SEARCHED, lambda each: each.broken),
    "false_or_broken": Figure("false or broken", _JUDGED, lambda each: each.outcome != "unbroken"),
    "edits": Figure("edits needed", ("broken",), lambda each: len(each.edits), rate=False),
    "calls_to_find": Figure("calls to find them", ("broken",), lambda each: each.calls_to_find or 0, rate=False),
}


def stress_study(store: Store, run: Run) -> Study:
    searches, settings = store.searches.of(run.id), run.settings
    by_agent = {arm.label: [each for each in searches if each.agent == arm.label] for arm in run.arms}
    gaps = _differences(by_agent, pairs(run.arms))
    users = len({user for _, user, _ in store.runs.case_keys(run.id)})
    description = (
        f"Stress: {counted(users, 'user')}, {settings.calls} calls each, {settings.strategy} edits · {run.data} · "
        f"{settings.model_names if settings.needs_model else 'your own agents'} · temperature {settings.temperature:g}"
    )
    tables = [_agents_table(by_agent), _gaps_table(gaps), *_counterexamples(searches)]
    verdict = [*(_sentence(label, each) for label, each in by_agent.items() if each), *_contrasts(gaps)]
    figures = {
        "agents": {label: _figures(each) for label, each in by_agent.items()},
        "differences": gaps,
        "results": [_result(each) for each in searches],
    }
    warnings = list(_warnings(run, by_agent))
    return Study(run.id, run.status, description, [each for each in tables if each.rows], verdict, warnings, figures)


def diff_searches(store: Store, old: Run, new: Run) -> Study:
    if old.job != new.job:
        raise InputError(f"Run {old.id} is one of {old.job}, and run {new.id} one of {new.job}. Give two of a kind.")
    by_agent: dict[str, list[Search]] = {}
    for run in (old, new):
        for search in store.searches.of(run.id):
            by_agent.setdefault(f"{search.agent} (run {run.id})", []).append(search)
    labels = [(f"{now} (run {new.id})", f"{was} (run {old.id})") for was, now in paired_arms(old, new)]
    gaps = _differences(by_agent, labels if old.data == new.data else [])
    warnings = [] if gaps else ["The runs share no user, or no agent."]
    if (old.settings.calls, old.settings.breaks) != (new.settings.calls, new.settings.breaks):
        warnings.append("The runs differ in --calls or --breaks, which alone changes how many users are broken.")
    description = f"Stress: run {new.id} minus run {old.id}, on the users that both finished"
    tables = [_agents_table(by_agent), _gaps_table(gaps)] if gaps else []
    return Study(new.id, new.status, description, tables, list(_contrasts(gaps)), warnings, {"differences": gaps})


def _result(search: Search) -> dict[str, Any]:
    edits = [{"op": edit.op, "title": edit.title, "detail": edit.detail} for edit in search.edits]
    return {"user": search.user, "agent": search.agent, "broken": search.broken, **plain(search), "edits": edits}


def _figures(searches: Sequence[Search]) -> dict[str, Any]:
    return {
        **{name: plain(figure.estimate(searches)) for name, figure in FIGURES.items()},
        "outcomes": dict(Counter(each.outcome for each in searches)),
        "breaks": dict(Counter(kind for each in searches if each.broken for kind in each.breaks)),
        "calls": sum(each.calls for each in searches),
    }


def _differences(by_agent: ByAgent, contrasts: Sequence[tuple[str, str]]) -> list[dict[str, Any]]:
    """Holm's correction runs over all the pairs, for each figure."""
    found = []
    for name, figure in FIGURES.items():
        gaps = {}
        for pair in contrasts:
            first, second = (figure.by_user(by_agent.get(label, ())) for label in pair)
            if shared := [value - second[user] for user, value in first.items() if user in second]:
                gaps[pair] = shared
        tests = paired_tests(list(gaps.values()), figure.rate, 1 if figure.rate else math.inf)
        found += [
            {"agent": a, "baseline": b, "metric": name, **plain(t)} for (a, b), t in zip(gaps, tests, strict=True)
        ]
    return sorted(found, key=lambda each: contrasts.index((each["agent"], each["baseline"])))


def _agents_table(by_agent: ByAgent) -> Table:
    columns = by_agent.values()
    rows = [[figure.label, *(interval(figure.estimate(each)) for each in columns)] for figure in FIGURES.values()]
    for kind, words in BREAK_WORDS.items():
        rows.append(
            [f"then {words}", *(str(sum(one.broken and kind in one.breaks for one in each)) for each in columns)]
        )
    rows.append(["users / calls", *(f"{len(each)} / {sum(one.calls for one in each):,}" for each in columns)])
    note = "Shares of users, and means over those broken, with 95% intervals. Unbroken means only: within this budget."
    return Table("Agents", ["", *by_agent], rows, note, by_agent=True)


def _gaps_table(gaps: list[dict[str, Any]]) -> Table:
    rows = [
        [
            f"{each['agent']} − {each['baseline']}",
            FIGURES[each["metric"]].label,
            _gap(each) + " *" * each["clear"],
            str(each["users"]),
        ]
        for each in gaps
    ]
    return Table("Differences", ["", "", "paired by user", "users"], rows, "* is clear after Holm's correction.")


def _gap(gap: dict[str, Any]) -> str:
    return interval(Estimate(gap["mean"], gap["low"], gap["high"]), True)


def _counterexamples(searches: Sequence[Search]) -> Iterator[Table]:
    """List the smallest, lies first, and show each agent's first in full."""
    broken = [each for each in searches if each.broken]
    broken.sort(key=lambda each: (len(each.edits), "false" not in each.breaks))
    rows = [[str(each.trace), each.user, each.agent, each.edit, in_words(each.breaks)] for each in broken[:LISTED]]
    note = f"The smallest {LISTED} of {len(broken):,}; --json has all." * (len(broken) > LISTED)
    yield Table("Counterexamples", ["trace", "user", "agent", "edit", "the text"], rows, note)
    for agent in dict.fromkeys(each.agent for each in broken):
        first = next(each for each in broken if each.agent == agent)
        rows = [["before", first.before], ["edit", first.edit], ["after", first.after or ""]]
        yield Table(f"Trace {first.trace}", ["", f"{agent}, user {first.user}: it {in_words(first.breaks)}"], rows)


def _sentence(label: str, searches: Sequence[Search]) -> str:
    counts = Counter(each.outcome for each in searches)
    searched = counts["broken"] + counts["unbroken"]
    parts = [f"false before any edit for {counted(counts['already-false'], 'user')}"] * bool(counts["already-false"])
    parts += [f"an edit broke {counts['broken']} of the {counted(searched, 'user')} searched"] * bool(searched)
    return f"{label}: {'; '.join(parts) or 'no user could be searched'}."


def _contrasts(gaps: list[dict[str, Any]]) -> Iterator[str]:
    for each in gaps:
        if each["metric"] == "false_or_broken" and each["users"] >= FEWEST_USERS:
            way = "no clear difference in" if not each["clear"] else "more" if each["mean"] > 0 else "fewer"
            yield f"{each['agent']} against {each['baseline']}: {way} users false or broken, {_gap(each)}."


_WARNINGS: dict[str, Callable[[Search], object]] = {
    "too many answers failed to say anything": lambda each: each.outcome == "failed",
    "some answers failed, which is not counted as a break": lambda each: each.failed and each.outcome != "failed",
    "a text takes too many calls for a search. Raise --calls": lambda each: each.outcome == "too-few-calls",
    "the text also broke with no edit, so that kind of break was put down to sampling": lambda each: each.noise,
    "the calls ran out before the edits were shown to be the fewest": lambda each: each.minimal is False,
}


def _warnings(run: Run, by_agent: ByAgent) -> Iterator[str]:
    if run.status == "partial":
        yield f"This run is not finished. Go on with: recflect resume {run.id}"
    for label, searches in by_agent.items():
        for problem, applies in _WARNINGS.items():
            if count := sum(bool(applies(each)) for each in searches):
                yield f"{label}: for {counted(count, 'user')}, {problem}."
