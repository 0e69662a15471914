"""What the screens may ask of the application. They know this module, and not the application that opens them."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual.app import App
from textual.message import Message

from recflect.core.runs import Run, TraceRecord
from recflect.store.store import Store
from recflect.tui.launcher import Launcher
from recflect.tui.loaded_models import LoadedModels
from recflect.tui.reports import Reports


class Services(App[None]):
    """`drafts` are the edits typed for a fork, by trace, step and title."""

    def __init__(self, store: Store) -> None:
        super().__init__()
        self.store = store
        self.reports = Reports(store)
        self.launcher = Launcher(store.path)
        self.loaded_models = LoadedModels()
        self.drafts: dict[tuple[int, int, str], str] = {}

    def on_unmount(self) -> None:
        self.reports.close()
        self.loaded_models.close()


@dataclass
class OpenRun(Message):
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
