"""The one-key ways from a run to the cases that matter."""

from textual.binding import Binding

from recflect.store.query import LESS_ROBUST, Query

WORST = Binding("w", "preset('perturbed')", "Worst", tooltip="Least robust cases")
BELOW_BASELINE = Binding(
    "W", f"preset('{LESS_ROBUST}')", "Less robust", tooltip="Cases where an agent is less robust than the baseline"
)
PROMPTS = Binding("P", "prompts", "Prompts", tooltip="Edit and compare versions of the prompts")
BY_STATE = [
    Binding("F", "preset('faulty')", "Faulty", tooltip="Texts with a false statement"),
    Binding("U", "preset('unsure')", "Unsure", tooltip="Texts that the auditor could not settle"),
    Binding("f", "preset('fixed')", "Fixed", tooltip="Cases where reflection fixed the draft"),
    Binding("b", "preset('broke')", "Cases where reflection broke the draft", show=False),
    Binding("x", "preset('failed')", "Cases that failed", show=False),
    Binding("M", "preset('marked')", "Cases that you marked or wrote a note on", show=False),
]


def preset(run: int, state: str) -> Query:
    return Query(run, state=state or None, order={"perturbed": "score", LESS_ROBUST: "gap"}.get(state, "case"))
