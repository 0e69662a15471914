"""What the screens may ask of the application. They know this module, and not the application that opens them."""

import asyncio
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from textual.app import App
from textual.css.query import NoMatches
from textual.message import Message
from textual.worker import WorkerFailed

from recflect.core.errors import InputError, RecflectError, StoreError
from recflect.core.runs import Run, TraceRecord
from recflect.core.text import printable
from recflect.store.store import Store
from recflect.tui.launcher import Launcher
from recflect.tui.loaded_models import LoadedModels
from recflect.tui.reports import Reports
from recflect.tui.sample import NO_MODEL

T = TypeVar("T")


class Services(App[None]):
    """`drafts` are the edits that were typed and are no version yet, by place. `suite` is the file last named.

    `crash` is the error that ended the application, if any. With a store that `is_recording`, no model is called.
    """

    def __init__(self, store: Store, is_recording: bool) -> None:
        super().__init__()
        self.store, self.is_recording = store, is_recording
        self.reports = Reports(store)
        self.launcher = Launcher(store.path)
        self.loaded_models = LoadedModels()
        self.drafts, self._typed, self.suite = store.prompts.drafts(), set[str](), ""
        self._unsaved = set[str]()  # the places whose draft in the store is behind
        self.crash: BaseException | None = None
        self._runs_seen = store.runs.ids()
        self._writer, self._waiting_writes = ThreadPoolExecutor(1), 0

    def on_unmount(self) -> None:
        self.reports.close()
        self.loaded_models.close()
        self._writer.shutdown()
        with suppress(StoreError), self.store.impatient():
            for place in self._unsaved:
                self.store.prompts.set_draft(place, self.drafts.get(place))
            if not self.crash:
                self._typed.clear()

    def typed(self, place: str, text: str) -> None:
        self.drafts[place] = text
        self._typed.add(place)
        self._unsaved.add(place)

    def keep_draft(self, place: str, text: str | None) -> None:
        """In the store too, unless that is busy or read-only; it is tried again at the end. None drops the draft."""
        self.typed(place, text or "")
        if text is None:
            del self.drafts[place]
        with suppress(StoreError), self.store.impatient():
            self.store.prompts.set_draft(place, text)
            self._unsaved.remove(place)

    def require_model(self) -> None:
        if self.is_recording:
            raise InputError(NO_MODEL)

    def complain(self, message: str) -> None:
        self.notify(printable(message), severity="error", timeout=12, markup=False)

    def write(self, change: Callable[[Store], T], then: Callable[[T], object] = lambda _: None) -> None:
        """Change the store now or, if another program holds it, in turn and in the background."""
        if not self._waiting_writes:
            with suppress(StoreError):
                with self.store.impatient():
                    made = change(self.store)
                then(made)
                return
            self.notify("Waiting to save that, as another program is writing to the store.")

        def patiently() -> T:
            with Store(self.store.path) as store:
                return change(store)

        async def later() -> None:
            try:
                made = await asyncio.shield(asyncio.wrap_future(self._writer.submit(patiently)))
                with suppress(NoMatches):  # the screen that asked has been closed meanwhile
                    then(made)
            except RecflectError as error:
                self.complain(str(error))
            finally:
                self._waiting_writes -= 1

        self._waiting_writes += 1
        self.run_worker(later())

    def recover(self, error: BaseException) -> bool:
        """Go on, if the error is the store's or may come of a deleted run. Any read of such a run can fail."""
        error = error.error if isinstance(error, WorkerFailed) else error
        gone: set[int] = set()
        with suppress(RecflectError):
            gone = self._runs_seen - self.store.runs.ids()
        if gone and (len(self.screen_stack) > 1 or not isinstance(error, RecflectError)):
            self.complain(" ".join([f"Run {max(gone)} has been deleted.", *self.save_drafts()]))
            while len(self.screen_stack) > 1:
                self.pop_screen()
        elif isinstance(error, RecflectError):
            self.complain(str(error))
        return bool(gone) or isinstance(error, RecflectError)

    def save_drafts(self) -> Iterator[str]:
        """Put each that was typed since the start in a file, and say where."""
        for place in sorted(self._typed & self.drafts.keys()):
            with tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="recflect-edit-", delete=False) as file:
                file.write(self.drafts[place])
            self._typed.remove(place)
            yield f"What you typed is in {file.name}"

    def note_runs(self) -> None:
        """At the list of runs, one that is gone is forgotten."""
        self._runs_seen = self.store.runs.ids() | (self._runs_seen if len(self.screen_stack) > 1 else set())

    # Textual has no public hook for an error in a handler, and would end the application.

    async def _dispatch_message(self, message: Message) -> None:
        try:
            await super()._dispatch_message(message)
        except Exception as error:
            if not self.recover(error):
                raise

    def _handle_exception(self, error: Exception) -> None:
        if not self.recover(error):
            self.crash = self.crash or error
            super()._handle_exception(error)
            self._exit_renderables.clear()  # its report shows local variables, which may hold a key


@dataclass
class OpenRun(Message):
    run: Run


@dataclass
class OpenPrompts(Message):
    run: Run


@dataclass
class StartSearch(Message):
    record: TraceRecord


@dataclass
class ForkStep(Message):
    """`listed` are the traces now filtered, on which the edit can be tried afterwards."""

    record: TraceRecord
    step: int
    listed: Sequence[int]
