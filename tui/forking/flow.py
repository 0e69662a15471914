"""From "fork this step" to a fork that is ready to be written."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress

from recflect.core.errors import RecflectError
from recflect.core.runs import TraceRecord
from recflect.core.text import one_line, printable
from recflect.evaluation.jobs.fork.plan import Fork
from recflect.tui.forking.live import LiveScreen
from recflect.tui.render.steps import step_name
from recflect.tui.screens.dialogs import ChoiceDialog, FormDialog
from recflect.tui.screens.editor import EditorDialog
from recflect.tui.services import Services

READING = "read-ahead"


class ForkFlow:
    """`listed` are the traces now filtered, on which the edit can be tried afterwards."""

    def __init__(self, app: Services, record: TraceRecord, step: int, listed: Sequence[int]) -> None:
        self._app, self._listed = app, listed
        self._fork = Fork.at(app.store, record, step)
        self._place = f"trace {record.result.id} step {len(self._fork.earlier)}"

    def ask(self) -> None:
        fork, choices = self._fork, dict[str, Callable[[], None]]()
        if fork.template:
            source = fork.pack.templates[fork.template]
            choices[f"Edit the {fork.template} template"] = lambda: self._edit(
                f"{fork.template}.txt", source, fork.with_template
            )
        if fork.takes_critique:
            choices["Write the critique yourself"] = lambda: self._edit("Critique", fork.step.text, fork.with_critique)
        if fork.takes_update:
            choices["Edit what this node returned"] = lambda: self._edit("Update", fork.step.text, fork.with_update)
        if fork.case.inputs.history:
            choices["Edit a row of the history"] = self._choose_row
        if fork.template:
            choices["Change the model"] = self._change_model
        self._read_ahead(fork)
        dialog = ChoiceDialog(f"Fork at step {len(fork.earlier) + 1}, {step_name(fork.step)}", list(choices))
        self._app.push_screen(dialog, lambda choice: None if choice is None else list(choices.values())[choice]())

    def _edit(self, title: str, text: str, make: Callable[[str], Fork]) -> None:
        def submit(edited: str) -> None:
            fork = make(edited)
            self._app.pop_screen()
            self._start(fork)

        def paused(edited: str) -> None:
            with suppress(RecflectError):
                self._read_ahead(make(edited))

        self._app.push_screen(EditorDialog(title, f"{self._place} {title}", text, submit, paused))

    def _choose_row(self) -> None:
        inputs = self._fork.case.inputs

        def edit(index: int | None) -> None:
            if index is not None:
                row = inputs.history[index]
                fields = [
                    ("Title", row.item.title, ""),
                    ("Categories, divided by |", "|".join(row.item.categories), "none"),
                    ("Rating", "" if row.rating is None else f"{row.rating:g}", "none"),
                    *([("Review", row.review, "none")] if row.review else []),
                ]
                self._form("Edit the row", fields, lambda *values: self._fork.with_row(index, *values))

        rows = [f"{inputs.scale.show(row.rating):>6} {one_line(row.item.name, 60)}" for row in inputs.history]
        self._app.push_screen(ChoiceDialog("Which row?", rows), edit)

    def _change_model(self) -> None:
        fork = self._fork
        fields = [("Model", fork.model, "as for --model"), ("Server", fork.server or "", "none; or a base URL")]
        self._form("The reflector" if fork.by_reflector else "The actor", fields, fork.with_model)

    def _form(self, title: str, fields: list[tuple[str, str, str]], make: Callable[..., Fork]) -> None:
        def submit(values: list[str] | None) -> None:
            try:
                if values is not None:
                    self._start(make(*values))
            except RecflectError as error:
                self._app.notify(printable(str(error)), severity="error", markup=False)
                typed = [(label, value, hint) for (label, _, hint), value in zip(fields, values or (), strict=True)]
                self._form(title, typed, make)

        self._app.push_screen(FormDialog(title, "runs", [(a, printable(b), c) for a, b, c in fields]), submit)

    def _start(self, fork: Fork) -> None:
        self._app.workers.cancel_group(self._app, READING)
        self._app.push_screen(LiveScreen(fork, self._listed))

    def _read_ahead(self, fork: Fork) -> None:
        catalogue = self._app.store.runs.catalogue(fork.parent.result.run)

        async def read() -> None:
            # The fork itself reports whatever goes wrong here.
            with suppress(RecflectError):
                servers = await asyncio.to_thread(self._app.loaded_models.ready, fork.settings, catalogue)
                from recflect.evaluation.jobs.fork.write import read_ahead

                await read_ahead(fork, catalogue, servers)

        self._app.run_worker(read, group=READING, exclusive=True)  # type: ignore[arg-type]
