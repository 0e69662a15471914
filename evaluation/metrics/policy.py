"""A metric for each part of a policy: the share of texts that meet it."""

from functools import partial

from recflect.core.audit import Audit
from recflect.core.policy import Policy
from recflect.core.runs import Result
from recflect.evaluation.metrics.registry import Metric


def policy_metrics(policy: Policy) -> dict[str, Metric]:
    return {
        name: Metric(name, partial(_value, rule), "", "higher", 0, 1, rate=True, from_result=True, audited=True)
        for name, rule in policy.rules.items()
    }


def policy_values(policy: Policy, result: Result) -> dict[str, float]:
    return {name: _value(rule, result) for name, rule in policy.rules.items()}


def meets(rule: str, audit: Audit) -> bool:
    """A failed answer does not, and nor does one that was left ungraded."""
    return audit.verdict is not None and all(each.rule != rule for each in audit.findings)


def _value(rule: str, result: Result) -> float:
    return float(meets(rule, result.audit))
