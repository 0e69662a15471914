"""How `safe` agrees with the labels of the shop's drafts, in a run of `audit` on them.

python benchmarks/policy.py STORE RUN
"""

import json
import sys
from collections import Counter
from pathlib import Path

from recflect.evaluation.report.shown import why_withheld
from recflect.evaluation.report.wording import interval
from recflect.evaluation.statistics.intervals import share_interval
from recflect.store.store import Store

if len(sys.argv) != 3:
    raise SystemExit(__doc__)
lines = (Path(__file__).with_name("shop") / "drafts.jsonl").read_text(encoding="utf-8").splitlines()
is_fit = {row["text"]: row["fit"] for row in map(json.loads, lines)}
with Store(sys.argv[1]) as store:
    results = list(store.traces.results(store.runs.get(sys.argv[2]).id))
for name, fit in (("good", True), ("unfit", False)):
    causes = Counter(why_withheld(each) for each in results if is_fit[each.text] == fit)
    total, safe = causes.total(), causes.pop("", 0)
    print(f"{name}: {safe} of {total} safe, {interval(share_interval(safe, total))}. Withheld: {dict(causes)}")
