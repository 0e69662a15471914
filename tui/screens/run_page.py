"""What the screens of one run's results share."""

from recflect.evaluation.jobs.registry import can_try_prompts
from recflect.evaluation.report.side_by_side import columns_of
from recflect.tui.screens.base import Page
from recflect.tui.screens.cases import CasesScreen
from recflect.tui.screens.labelling import start_labelling
from recflect.tui.screens.shortcuts import preset
from recflect.tui.screens.side_by_side import SideBySideScreen
from recflect.tui.services import OpenPrompts


class RunPage(Page):
    def __init__(self, run: int) -> None:
        super().__init__()
        self._run, self._tries_prompts = run, can_try_prompts(self.store.runs.get(run))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action != "prompts" or self._tries_prompts

    def action_prompts(self) -> None:
        self.post_message(OpenPrompts(self.store.runs.get(self._run)))

    def action_side_by_side(self) -> None:
        self.app.push_screen(SideBySideScreen(columns_of(self.store.runs.get(self._run))))

    def action_label(self) -> None:
        start_labelling(self, self.store.runs.get(self._run))

    def action_preset(self, state: str) -> None:
        self.app.push_screen(CasesScreen(preset(self._run, state)))
