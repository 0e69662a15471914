"""Keeping, refreshing and rewriting a text when its history has changed, with truth by the labels of labels.py.

    python benchmarks/refreshing.py STORE FIGURE.svg RUN...

The runs have the agents single-pass, reflective, refresh and stale.
"""

import math
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from labels import Text, by_user, key, read_labels, texts_of

from recflect.core.records import NEXT, STRANGER, Case, clean_kind
from recflect.core.runs import Result
from recflect.evaluation.report.paper.charts import rendered
from recflect.evaluation.report.paper.sheets import Sheet
from recflect.evaluation.report.wording import interval
from recflect.evaluation.statistics.estimate import Estimate
from recflect.evaluation.statistics.intervals import mean_interval, rate_interval
from recflect.evaluation.statistics.paired import paired_test
from recflect.store.store import Store

LABELS = read_labels()
CALLS = "Calls a text"


def is_false(case: Case, result: Result) -> bool:
    return not LABELS[key(case, result.text)]


def row(name: str, agents: dict[str, list[Text]], value: Callable[[Case, Result], float]) -> dict[str, Estimate]:
    """Print each agent's mean, and the difference of refresh from the others."""
    users, is_rate = {agent: by_user(texts, value) for agent, texts in agents.items()}, value is is_false
    most = math.inf if "calls" in name else 1
    found = {
        agent: rate_interval([*each.values()], len(agents[agent]))
        if is_rate
        else mean_interval([*each.values()], 0, most)
        for agent, each in users.items()
    }
    print(name, *(f"{agent} {interval(each)}" for agent, each in found.items()), sep="\n  ")
    for other, theirs in users.items():
        gaps = [mine - theirs[user] for user, mine in users["refresh"].items() if user in theirs]
        if other != "refresh":
            print(f"  refresh minus {other} {interval(paired_test(gaps, is_rate, most)[0], signed=True)}")
    return found


def report(texts: list[Text]) -> bytes:
    changed, at = defaultdict(list), {(r.run, c.user, c.kind, c.severity, r.agent): (c, r) for c, r in texts}
    for case, result in texts:
        if result.perturbed and result.scores:
            changed[result.agent].append((case, result))
    panels = {
        "Robustness": row("robustness", changed, lambda _, result: result.scores.robustness),
        "False, by the labels": row("false", changed, is_false),
        CALLS: row("calls", changed, lambda _, result: result.cost.calls),
    }
    real = {agent: [each for each in own if each[0].kind == NEXT] for agent, own in changed.items()}
    row("calls under next", real, lambda _, result: result.cost.calls)

    def before(case: Case, result: Result) -> Text:
        return at[result.run, case.user, clean_kind(case.kind), 0, result.agent]

    broken = [(c, r) for c, r in changed["stale"] if is_false(c, r) and not is_false(*before(c, r))]
    after = [at.get((r.run, c.user, c.kind, c.severity, "refresh")) for c, r in broken]
    print(f"made false by the change: {len(broken)}, mended: {sum(bool(e) and not is_false(*e) for e in after)}")
    strangers = [(r, before(c, r)[1]) for c, r in texts if (c.kind, r.agent) == (STRANGER, "refresh")]
    differ = [new.text != old.text for new, old in strangers if old.audit.rows]
    print(f"texts that cite a row, given a stranger's history: {len(differ)}, changed: {sum(differ)}")
    rows = {(agent,): [each[agent] for each in panels.values()] for agent in changed}
    sheet = Sheet("refreshing", "", "panels", ["agent"], "measure", list(panels), rows, own_scale=frozenset({CALLS}))
    return rendered(sheet, "svg")["svg"]


if __name__ == "__main__":
    if len(sys.argv) < 4:
        raise SystemExit(__doc__)
    with Store(sys.argv[1]) as store:
        Path(sys.argv[2]).write_bytes(report([each for case in texts_of(store, sys.argv[3:]) for each in case]))
