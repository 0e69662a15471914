"""How many of an agent's texts could be shown, why the rest could not, and what a shown text costs."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from recflect.core.runs import Cost, Result, total
from recflect.core.text import counted
from recflect.evaluation.report.model import AgentReport, Shown
from recflect.evaluation.report.wording import percent

CAUSES_NAMED = 4
_GRAVEST_FIRST = ("fault", "style", "ungraded", "unsure")


def why_withheld(result: Result) -> str:
    """The gravest cause: failed, false, the rule or criterion that it breaks, ungraded or unsure. Empty if safe."""
    if result.status != "ok":
        return "failed"
    unsafe = [each for each in result.audit.findings if each.is_unsafe]
    if not unsafe:
        return "" if result.audit.safe else "unsure"
    gravest = min(unsafe, key=lambda each: _GRAVEST_FIRST.index(each.kind))
    return {"fault": "false", "style": gravest.rule}.get(gravest.kind, gravest.kind)


def shown_of(causes: Counter[str], costs: Sequence[Cost]) -> Shown:
    safe, calls = causes[""], sum(cost.calls + cost.reading_calls for cost in costs)
    money = total([part for cost in costs for part in (cost.money, cost.reading_money)])
    withheld = {cause: count for cause, count in sorted(causes.items(), key=lambda each: (-each[1], each[0])) if cause}
    return Shown(safe, withheld, 1000 * calls / safe if safe else None, 1000 * money / safe if safe and money else None)


def shown_lines(agents: Mapping[str, AgentReport]) -> Iterator[str]:
    for name, agent in agents.items():
        if not (agent.shown and agent.traces):
            continue
        shown, causes = agent.shown, list(agent.shown.withheld.items())
        said = (
            f"Could be shown: {percent(shown.texts / agent.traces)} of the {counted(agent.traces, 'text')} of {name}."
        )
        named = [f"{count:,} {cause}" for cause, count in causes[:CAUSES_NAMED]]
        if others := sum(count for _, count in causes[CAUSES_NAMED:]):
            named.append(f"{others:,} for other causes")
        if named:
            said += f" Withheld: {', '.join(named)}."
        if shown.calls_a_thousand:
            money = f" and {shown.cost_a_thousand:,.2f} in money" if shown.cost_a_thousand else ""
            said += f" A thousand shown take {shown.calls_a_thousand:,.0f} calls{money}."
        yield said
