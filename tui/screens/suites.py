"""Saving a run's marked cases, or its counterexamples, as a suite."""

from textual.binding import Binding

from recflect.core.errors import RecflectError
from recflect.core.text import counted, printable
from recflect.store.query import Query
from recflect.store.store import Store
from recflect.tui.screens.base import Page
from recflect.tui.screens.dialogs import ChoiceDialog, FormDialog

SAVE_SUITE = Binding("S", "save_suite", "Suite", tooltip="Save the marked cases, or the counterexamples, as a suite")
_NOTE = "A suite holds real rows of your data. Replay it with `recflect compare --suite FILE`."


def counterexamples(store: Store, run: int) -> list[int]:
    """The traces that an edit broke, fewest edits first, and then those that were false before any edit."""
    found = sorted(store.searches.of(run), key=lambda each: (not each.broken, len(each.edits)))
    return [each.trace or each.clean_trace for each in found if each.breaks]


def ask_to_save_suite(page: Page, run: int) -> None:
    store = page.store
    found = {
        "marked trace": store.traces.find(Query(run, state="marked")),
        "counterexample": counterexamples(store, run),
    }
    choices = [(counted(len(traces), name), traces) for name, traces in found.items() if traces]
    if not choices:
        page.say("Mark the cases to save first, with + or - in a trace or a list of cases.")
    elif len(choices) == 1:
        _ask_for_file(page, run, *choices[0])
    else:
        dialog = ChoiceDialog("Save as a suite", [name for name, _ in choices])
        page.app.push_screen(dialog, lambda at: None if at is None else _ask_for_file(page, run, *choices[at]))


def _ask_for_file(page: Page, run: int, what: str, traces: list[int], typed: str = "") -> None:
    suggested = page.services.suite or f"suite-{run}.json"

    def save(values: list[str] | None) -> None:
        from recflect.evaluation.jobs.suite.saving import save_suite

        if values is None:
            return
        try:
            said = save_suite(page.store, traces, values[0] or suggested)
        except (RecflectError, OSError) as error:
            page.say(str(error), error=True)
            _ask_for_file(page, run, what, traces, values[0])
        else:
            page.services.suite = values[0] or suggested
            page.notify(printable(said), timeout=12, markup=False)

    form = FormDialog(
        f"Save {what} as a suite", "saves", [("A new file, or a suite to add to", typed, suggested)], _NOTE
    )
    page.app.push_screen(form, save)
