import pytest

from recflect.store.store import Store
from recflect.tui.render.findings import marked
from tests.tui.audited import FALSE, FAULTY, SOUND, UNSURE, store_audit


@pytest.fixture(autouse=True)
def _audit(_isolated):
    store_audit()


def styled(ui, attribute):
    """The text on the screen that is underlined, or in italics."""
    segments = (segment for strip in ui.app.screen._compositor.render_strips() for segment in strip)
    return "".join(segment.text for segment in segments if getattr(segment.style, attribute, False))


def test_a_span_is_marked_in_its_place_after_a_control_character():
    shown = marked(FAULTY, [FALSE])
    assert [shown.plain[span.start : span.end] for span in shown.spans] == [FALSE.span]


async def test_a_faulty_text_is_one_key_away_and_joined_to_the_row_that_refutes_it(browse):
    async with browse((120, 30)) as ui:
        screen = await ui.press("F")
        assert ui.listed == [2]
        assert ["as-given", "t-faulty", "✗", "faulty"] in [line.split()[-4:] for line in screen.splitlines()]
        screen = await ui.press("enter")
        assert "loved Grim Tide" in styled(ui, "underline")
        assert "You loved" not in styled(ui, "underline")
        for part in ("↳ 1/5 Grim Tide", "✗  1/5 Grim Tide", "►  5/5 Harbour Lights"):
            assert part in screen


async def test_an_unsure_text_shows_what_another_checker_and_its_judge_said(browse):
    async with browse((120, 30), run=1) as ui:
        assert "By judge 1: ✗ faulty" in await ui.press("U", "enter")
        assert "your rainy Sundays" in styled(ui, "italic")
        screen = await ui.press("v")
        assert "rules 2 ? unsure" in screen
        assert "bear this out" not in screen
        assert "bear this out" in await ui.press("m")


async def test_a_repair_shows_the_critics_calls_and_the_cut(browse):
    async with browse((120, 30)) as ui:
        screen = await ui.press("f", "enter", "right")
        assert "2 calls: judge" in screen
        assert "✗  1/5 Grim Tide" in screen
        assert "Call 1 of 2" in await ui.press("m")
        screen = await ui.press("right")
        assert "[cut]" in screen
        assert "Grim Tide too.-]" in screen
        assert "✗  1/5" not in screen


def test_show_prints_the_same(cli):
    repair = cli("show", 4, "--messages").stdout
    for part in ("3. cut", "↳ 1/5 Grim Tide", "Call 2 of 2", "kept 0.60"):
        assert part in repair
    assert "\x1b" not in repair
    assert "bear this out" in cli("show", 3, "--messages").stdout


def labels():
    with Store("recflect.db") as store:
        return {(result.text, result.label) for result in store.traces.results(1) if result.label is not None}


async def test_labelling_is_blind_can_be_undone_and_goes_on_where_it_stopped(browse):
    def on_screen(screen):
        return FAULTY if "loved" in screen else UNSURE if "rainy" in screen else SOUND

    async with browse((160, 30)) as ui:
        await ui.press("L")
        await ui.until("0 of 3 texts")
        first = on_screen(ui.text)
        second = on_screen(await ui.press("f"))
        assert labels() == {(first, False)}
        assert on_screen(await ui.press("u")) == first
        assert labels() == set()
        await ui.press("s", "escape", "L")
        await ui.until("1 of 3 texts")
        assert on_screen(ui.text) == second != first
        for _ in range(2):
            assert "1/5 Grim Tide" in ui.text
            assert "Ana Ruiz" in ui.text
            assert not any(sign in ui.text for sign in ("as-given", "reflective", "✗", "►", "unsure", "disliked"))
            assert not styled(ui, "underline") + styled(ui, "italic")
            await ui.press("f")
        assert "3 of 3 texts" in await ui.press("s")
    assert labels() == {(text, text == first) for text in (SOUND, FAULTY, UNSURE)}
    with Store("recflect.db") as store:
        assert all(result.label is not None for result in store.traces.results(1))
