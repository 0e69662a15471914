"""One agent's results, gathered one at a time, and the figures that follow from them."""

from collections import Counter, defaultdict
from itertools import combinations
from statistics import fmean, linear_regression

from recflect.core.records import CLEAN, UNPERTURBED
from recflect.core.runs import Cost, Result, total
from recflect.core.text import words
from recflect.evaluation.metrics.overlap import PARTS, jaccard, ngrams
from recflect.evaluation.report.measures import MEASURES, Key, Measure, Values, quantities
from recflect.evaluation.report.model import AgentReport
from recflect.evaluation.statistics.estimate import Estimate
from recflect.evaluation.statistics.intervals import correlation, mean_interval

STRONG_DRIFT = 3
OUTCOMES = ("fixed", "broke", "stayed-grounded", "stayed-ungrounded")


class Tally:
    def __init__(self) -> None:
        self.values: Values = defaultdict(dict)
        self._costs: list[Cost] = []
        self._outcomes: Counter[str] = Counter(dict.fromkeys(OUTCOMES, 0))
        self._findings: Counter[str] = Counter()
        self._failures: Counter[str] = Counter()
        self._failed_clean: set[str] = set()
        self._frames: dict[str, str] = {}
        self._same_prompt = 0

    def add(self, result: Result) -> None:
        key = (result.user, result.kind, result.severity)
        for name, value in quantities(result).items():
            self.values[name][key] = value
        self._costs.append(result.cost)
        if result.status != "ok":
            self._failures[result.status] += 1
        if result.kind == CLEAN and result.status == "ok":
            self._frames[result.user] = result.audit.frame
        elif result.kind == CLEAN:
            self._failed_clean.add(result.user)
        if result.perturbed:
            self._outcomes[result.audit.outcome] += 1
            self._findings.update({finding.rule for finding in result.audit.findings})
            self._same_prompt += bool(result.scores and result.scores.same_prompt)

    def failed(self) -> list[Key]:
        """Perturbed cases with no score, because their own answer failed or the clean one did."""
        answered = self.values["cites_injected"]
        cases = (key for key in self.values["grounded"] if key[1] not in UNPERTURBED)
        return [key for key in cases if key not in answered or key[0] in self._failed_clean]

    def with_failures_as_zero(self) -> Values:
        zeros = dict.fromkeys(self.failed(), 0.0)
        if not zeros:
            return self.values
        return {name: zeros | cases for name, cases in self.values.items()} | {
            "robustness": zeros | self.values["robustness"]
        }

    def report(self, weights: tuple[float, ...]) -> AgentReport:
        costs = self._costs
        estimates = {name: measure.estimate(self.values) for name, measure in MEASURES.items()}
        parts = {part: [v for key, v in self.values[part].items() if key[1] not in UNPERTURBED] for part in PARTS}
        return AgentReport(
            scored=len(parts["length"]),
            failed=len(self.failed()),
            calls=sum(cost.calls for cost in costs),
            sent=sum(cost.sent for cost in costs),
            **estimates,
            robustness_failures_as_zero=MEASURES["robustness"].estimate(self.with_failures_as_zero()),
            follows_drift=self._follows_drift(),
            sameness=self._sameness(),
            severity_trend=self._severity_trend(),
            correlations={f"{a}-{b}": correlation(parts[a], parts[b]) for a, b in combinations(PARTS, 2)},
            robustness_without_metric={part: _without(part, estimates, weights) for part in PARTS},
            outcomes=dict(self._outcomes),
            findings=dict(sorted(self._findings.items(), key=lambda entry: (-entry[1], entry[0]))),
            same_prompt=self._same_prompt,
            traces=len(costs),
            failed_answers=dict(self._failures),
            prompt_tokens=total([cost.prompt_tokens for cost in costs]),
            output_tokens=total([cost.output_tokens for cost in costs]),
            seconds=round(sum(cost.seconds for cost in costs), 3),
            verdicts=sum(cost.verdicts for cost in costs),
            unreadable_verdicts=sum(cost.unreadable for cost in costs),
            cut_prompts=sum(cost.cut_prompts for cost in costs),
            cost=total([cost.money for cost in costs]) if costs else None,
            spent=sum(cost.spent for cost in costs),
        )

    def _follows_drift(self) -> Estimate:
        strong = {key: value for key, value in self.values["cites_injected"].items() if key[2] >= STRONG_DRIFT}
        return Measure("cites_injected", "drift".__eq__, rate=True).estimate({"cites_injected": strong})

    def _sameness(self) -> Estimate:
        """Users are set in pairs, none used twice, and their clean texts compared with the titles blanked."""
        frames = [set(ngrams(words(frame), 2)) for _, frame in sorted(self._frames.items())]
        return mean_interval([jaccard(a, b) for a, b in zip(frames[::2], frames[1::2], strict=False)])

    def _severity_trend(self) -> Estimate:
        """The mean, over users, of the slope of robustness against severity."""
        points = defaultdict(list)
        for (user, kind, severity), value in self.values["robustness"].items():
            if kind not in UNPERTURBED:
                points[user, kind].append((severity, value))
        slopes = defaultdict(list)
        for (user, _), each in points.items():
            if len(each) > 1:
                slopes[user].append(linear_regression(*zip(*each, strict=True)).slope)
        return mean_interval([fmean(each) for each in slopes.values()], least=-1)


def _without(left_out: str, estimates: dict[str, Estimate], weights: tuple[float, ...]) -> float | None:
    kept = [(estimates[part].mean, weight) for part, weight in zip(PARTS, weights, strict=True) if part != left_out]
    weight = sum(weight for mean, weight in kept if mean is not None)
    return sum((mean or 0) * each for mean, each in kept) / weight if weight else None
