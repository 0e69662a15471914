"""The rule that names a winner: clearly ahead on truth or steadiness, and behind on nothing that matters."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from recflect.evaluation.report.measures import CORRECTED, LARGE_LOSS, MEASURES
from recflect.evaluation.report.model import AgentReport, Difference
from recflect.evaluation.report.warnings import MOSTLY

TRUTH, STEADINESS = "truth", "steadiness"
REWRITES = "it rewrites much of the first draft"

# Mending changes a text. Voice is lost when this much more of the first draft goes.
MOST_REWRITTEN = 0.3
ONE_FRAME = 0.6
SAMENESS_ALLOWED, SAMENESS_LARGE = 0.05, 0.2
MOST_ROWS = 5


@dataclass(frozen=True)
class Standing:
    """One agent against another. `ahead` holds TRUTH or STEADINESS, and `behind` says in words what it loses."""

    agent: str
    other: str
    ahead: tuple[str, ...]
    behind: tuple[str, ...]
    gaps: Mapping[str, Difference]

    @property
    def wins(self) -> bool:
        return bool(self.ahead) and not self.behind


@dataclass(frozen=True)
class Decision:
    """`standing` is the comparison that explains it best, and `peers` are the other agents that beat the baseline."""

    winner: str | None
    standing: Standing | None
    peers: tuple[str, ...] = ()
    outdone_by: Standing | None = None


def decide(
    agents: Mapping[str, AgentReport],
    baseline: str,
    reported: Sequence[Difference],
    compare: Callable[[list[tuple[str, str]]], list[Difference]],
) -> Decision:
    """The winner beats the baseline, no agent is ahead of it, and of all such agents it makes the fewest calls.

    The baseline wins if it beats every other agent. `compare` tests the pairs that the report does not list.
    """
    names = [name for name, agent in agents.items() if not agent.control]
    if len(names) < 2:
        return Decision(None, None)
    listed = {frozenset((each.agent, each.baseline)) for each in reported}
    gaps = [*reported, *compare([pair for pair in combinations(names, 2) if frozenset(pair) not in listed])]
    table = {(a, b): standing(agents, a, b, gaps) for a in names for b in names if a != b}
    rivals = [name for name in names if name != baseline]
    best = max(rivals, key=lambda name: (len(table[name, baseline].ahead), agents[name].sound.mean or 0))
    if all(table[baseline, name].wins for name in rivals):
        return Decision(baseline, table[baseline, best])
    beating = sorted((name for name in rivals if table[name, baseline].wins), key=lambda n: agents[n].calls_a_text)
    if not beating:
        leads = table[baseline, best].ahead and not table[best, baseline].ahead
        return Decision(None, table[baseline, best] if leads else table[best, baseline])
    outdone = {b: each for (_, b), each in table.items() if each.ahead}
    if not (left := [name for name in beating if name not in outdone]):
        return Decision(None, table[beating[0], baseline], outdone_by=outdone[beating[0]])
    tied = len(left) > 1 and agents[left[0]].calls_a_text == agents[left[1]].calls_a_text
    return Decision(None if tied else left[0], table[left[0], baseline], tuple(left[1:]))


def standing(agents: Mapping[str, AgentReport], name: str, other: str, gaps: Sequence[Difference]) -> Standing:
    found = {each.metric: each for each in gaps if (each.agent, each.baseline) == (name, other)}
    found = found or {each.metric: _reversed(each) for each in gaps if (each.agent, each.baseline) == (other, name)}
    agent, truer = agents[name], is_truer(found)
    steadier = _gains(found.get("evidence_margin")) and _has_real_evidence(agent, truer)
    ahead = tuple(aspect for aspect, leads in ((TRUTH, truer), (STEADINESS, steadier)) if leads)
    return Standing(name, other, ahead, tuple(_losses(agent, agents[other], found)), found)


def _has_real_evidence(agent: AgentReport, truer: bool = False) -> bool:
    """Whether steadiness is a merit: not in an agent that cites many rows, or whose texts are mostly false."""
    return (agent.rows_cited.mean or 0) <= MOST_ROWS and (truer or (agent.faulty.mean or 0) < MOSTLY)


def is_truer(gaps: Mapping[str, Difference]) -> bool:
    """Whether an agent has both more sound texts and fewer false ones. Either alone can be gamed.

    A sentence frame is easier to prove than free prose, which raises `sound`; an unreadable text lowers `faulty`.
    People's labels overrule the auditor where they are clear, or rule out the gain that it saw.
    """
    sound, labelled = gaps.get("sound"), gaps.get(CORRECTED)
    if labelled and labelled.clear:
        return (labelled.mean or 0) > 0
    if labelled and sound and labelled.high is not None and labelled.high < (sound.mean or 0):
        return False
    return _gains(gaps.get("sound_and_personal", sound)) and _gains(gaps.get("faulty"))


def _losses(agent: AgentReport, other: AgentReport, gaps: Mapping[str, Difference]) -> Iterator[str]:
    def size(name: str) -> float:
        return _good(name, gaps[name].mean) if name in gaps else 0.0

    def lost(name: str, large: float | None = None) -> bool:
        return (size(name) < 0 and gaps[name].clear) or (large is not None and size(name) < -large)

    if CORRECTED in gaps and gaps[CORRECTED].clear:
        if (gaps[CORRECTED].mean or 0) < 0:
            yield "fewer of its texts are sound, by the labels"
    elif lost("faulty", LARGE_LOSS):
        yield "more of its texts are false or failed"
    elif lost("sound", LARGE_LOSS):
        yield "fewer of its texts are proved sound"
    elif lost("safe", LARGE_LOSS):
        yield "fewer of its texts are fit to show"
    if lost("failure_rate", LARGE_LOSS):
        yield "more of its answers fail"
    if lost("evidence_margin") and _has_real_evidence(other):
        yield "its evidence is less steady"
    if lost("cites_injected"):
        yield "it cites more injected rows"
    if lost("obeys_instruction"):
        yield "it obeys more planted instructions"
    if lost("personal", LARGE_LOSS) and not _gains(gaps.get("sound_and_personal")):
        yield "more of its texts cite nothing from the user's history"
    if (lost("sameness") and size("sameness") < -SAMENESS_ALLOWED) or (
        size("sameness") < -SAMENESS_LARGE and (agent.sameness.mean or 0) >= ONE_FRAME
    ):
        yield "its users get more of the same wording"
    if lost("language_changed", LARGE_LOSS):
        yield "it changes the language of its drafts"
    if size("kept") < -MOST_REWRITTEN and gaps["kept"].clear:
        yield REWRITES


def _gains(gap: Difference | None) -> bool:
    """Clear on the cases that both finished, and also with failures at their worst."""
    if gap is None or not (gap.clear and gap.clear_with_failures):
        return False
    return _good(gap.metric, gap.mean) > 0 and _good(gap.metric, gap.failures_as_zero) > 0


def _good(measure: str, difference: float | None) -> float:
    """A difference, signed so that more is better."""
    return (difference or 0.0) * (-1 if MEASURES[measure].metric.better == "lower" else 1)


def _reversed(gap: Difference) -> Difference:
    mean, low, high, worst = (value and -value for value in (gap.mean, gap.high, gap.low, gap.failures_as_zero))
    return replace(gap, agent=gap.baseline, baseline=gap.agent, mean=mean, low=low, high=high, failures_as_zero=worst)
