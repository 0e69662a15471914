"""`recflect tui --sample`."""

from pathlib import Path

import pytest

from recflect.store.store import Store
from recflect.tui.app import Browser
from recflect.tui.sample import sample_store
from tests.tui.driver import Driver


@pytest.fixture
def store():
    with sample_store() as copy, Store(copy) as opened:
        yield opened
    assert not Path(copy).parent.exists() and not list(Path().iterdir())


def test_the_tour_has_a_mended_lie_a_changed_reason_and_a_refreshed_text(store):
    tour = {result.note: store.traces.record(result.id) for result in store.traces.results(2) if result.note}
    lie, reason, refreshed = (tour[f"A {each}."] for each in ("mended lie", "changed reason", "refreshed text"))
    assert (lie.result.audit.draft_verdict, lie.result.audit.verdict) == ("faulty", "sound")
    assert reason.result.audit.draft_safe and reason.trace.steps[0].cited != reason.result.audit.rows
    assert refreshed.trace.change == "mended"


async def test_it_is_marked_as_a_recording_has_two_prompts_and_calls_no_model(store):
    async with Browser(store, is_recording=True).run_test(size=(80, 24), notifications=True) as pilot:
        screen = Driver(pilot)
        await screen.until("A recording of")
        assert "mine.v2" in (prompts := await screen.press("P")) and "mine.v1" in prompts
        await screen.press("escape", "M")
        assert len(screen.listed) == 3 and "A mended lie." in screen.text
        for keys in (("enter", "f"), ("b",), ("escape", "escape", "n"), ("P", "e"), ("r",)):
            pilot.app.clear_notifications()
            assert (await screen.press(*keys)).lstrip().startswith("Recording")
            assert ["no model is called" in each.message for each in pilot.app._notifications] == [True]
    assert store.runs.ids() == {1, 2}


async def test_every_main_screen_has_room_for_its_footer(store):
    async with Browser(store).run_test(size=(80, 24)) as pilot:
        screen = Driver(pilot)
        for keys in (("home",), ("enter",), ("v",), ("escape", "P"), ("escape", "c"), ("enter",)):
            assert "? Keys" in (await screen.press(*keys)).splitlines()[-1], keys
