"""The one-key ways from a run to the cases that matter."""

from textual.binding import Binding

from recflect.store.query import Query

SHORTCUTS = [
    Binding("w", "preset('perturbed')", "Worst", tooltip="Least robust cases"),
    Binding("f", "preset('fixed')", "Fixed", tooltip="Cases where reflection fixed the draft"),
    Binding("b", "preset('broke')", "Broke", tooltip="Cases where reflection broke the draft"),
    Binding("x", "preset('failed')", "Failed", tooltip="Cases that failed"),
]


def preset(run: int, state: str) -> Query:
    return Query(run, state=state or None, order="score" if state == "perturbed" else "case")
