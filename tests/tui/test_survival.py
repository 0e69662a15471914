"""The terminal UI does not die, freeze or lose an edit, whatever is typed and whatever happens to the store."""

import os
import random
import re
import sqlite3
import sys
import threading
from contextlib import closing, nullcontext
from pathlib import Path

import pytest
from textual import events
from textual.geometry import Offset
from textual.selection import Selection
from textual.widgets import Static, TextArea

import recflect
from recflect.core.errors import RecflectError
from recflect.store.store import Store
from recflect.tui import app as tui_app
from recflect.tui.screens.runs import RunsScreen
from tests.checks.test_judge import FALSE, SOUND, write
from tests.server import knows_the_exam
from tests.tui.driver import Driver

FORTY_LINES = "\n".join(f"line {number} 森 [/b]" for number in range(40))
WALK = 150
TO_THE_EDITOR = "enter", "c", "enter", "f", "enter"


def compare(server):
    return recflect.compare(**server.settings, users=2, perturbations="noise", window=6)


@pytest.fixture
def run(server):
    server.examinee = knows_the_exam
    compare(server)


async def paste(ui, text):
    ui.app.post_message(events.Paste(text))
    await ui.pilot.pause()


async def test_a_long_paste_can_be_undone_and_done_again(run, browse):
    async with browse((80, 24)) as ui:
        await ui.press(*TO_THE_EDITOR)
        area = ui.app.screen.query_one(TextArea)
        area.text = "Short."
        await paste(ui, FORTY_LINES)
        await ui.press("ctrl+z")
        assert area.text == "Short."
        await ui.press("ctrl+y")
        assert "line 39" in area.text


async def test_a_selection_from_past_the_last_line_copies_the_rest(run, browse):
    async with browse() as ui:
        await ui.press("enter", "c", "enter")
        first, second = (ui.app.screen.query_one(name, Static) for name in ("#recommended", "#crumbs"))
        first.update("Ends in a newline.\n")
        ui.app.screen.selections = {first: Selection(Offset(0, 1), None), second: Selection(None, None)}
        await ui.press("ctrl+c")
        assert "Recflect › Run 1" in ui.app.clipboard


@pytest.mark.parametrize("key", ["escape", "n", "a", "f", "plus"])
async def test_a_run_that_is_deleted_under_a_trace_leads_to_the_list_of_runs(run, browse, cli, key):
    async with browse() as ui:
        await ui.press("enter", "c", "enter")
        cli("delete", 1, "--yes")
        await ui.press(key)
        await ui.until("Run 1 has been deleted")
        assert isinstance(ui.app.screen, RunsScreen)


def test_a_crash_is_an_error_that_names_the_file_with_the_edit(run, monkeypatch):
    async def crash(pilot):
        await pilot.pause()
        await Driver(pilot).press(*TO_THE_EDITOR, *"MINE")
        pilot.app.call_later(lambda: 1 / 0)

    started = tui_app.Browser.run
    monkeypatch.setattr(tui_app.Browser, "run", lambda app: started(app, headless=True, auto_pilot=crash))
    monkeypatch.setattr("tempfile.tempdir", ".")
    with pytest.raises(RecflectError, match="ZeroDivisionError") as raised:
        tui_app.browse("recflect.db", None)
    assert "MINE" in Path(raised.value.__notes__[0].rpartition(" in ")[2]).read_text()


async def edited_outside(ui, monkeypatch, program):
    Path("edit.py").write_text(f"import os, signal, sys, pathlib\nfile = pathlib.Path(sys.argv[1])\n{program}")
    monkeypatch.setenv("VISUAL", f'"{sys.executable}" edit.py')
    monkeypatch.setattr("tempfile.tempdir", ".")
    monkeypatch.setattr(ui.app, "suspend", nullcontext)
    await ui.press(*TO_THE_EDITOR, "ctrl+g")
    return ui.app.screen.query_one(TextArea).text


async def test_an_editor_that_returns_at_once_keeps_its_file(run, browse, monkeypatch):
    async with browse((200, 50)) as ui:
        text = await edited_outside(ui, monkeypatch, "")
        assert "--wait" in ui.text
    assert [each.read_text() for each in Path().glob("recflect-*/template.txt")] == [text]


async def test_ctrl_c_in_the_editor_loses_nothing(run, browse, monkeypatch):
    program = f"file.write_text('Saved.')\nos.kill({os.getpid()}, signal.SIGINT)\nsys.exit(130)"
    async with browse() as ui:
        assert await edited_outside(ui, monkeypatch, program) == "Saved."


async def test_a_mark_waits_for_another_programs_lock_and_the_screen_does_not(run, browse):
    async with browse() as ui:
        await ui.press("enter", "c", "enter")
        trace = int(re.search(r"trace (\d+)", ui.text)[1])
        with closing(sqlite3.connect("recflect.db")) as other:
            other.execute("BEGIN IMMEDIATE")
            assert "2/" in await ui.press("e", "x", "enter", "plus", "n")
    assert (recflect.show(trace)["mark"], recflect.show(trace)["note"]) == ("good", "x")


def test_a_word_is_found_inside_a_chinese_text(cli):
    recflect.compare(
        agents={"mine": lambda case: "因为你喜欢悬疑电影，所以推荐 this one"}, users=1, perturbations="noise"
    )
    found = [
        cli("cases", "--search", words, "--json").stdout.count('"trace"') for words in ("悬疑", "悬疑 this", "喜剧")
    ]
    assert found == [5, 5, 0]


# Not the keys that quit, or that start another program.
KEYS = [*"acdeEfgGhHjklLmnoOpPsStTuUFvwxy1234[]/?+-", *["enter"] * 9, *["escape"] * 4, *["down", "right", "tab"] * 2]
KEYS += ["up", "left", "end", "home", "pagedown", "backspace", "ctrl+z", "ctrl+y", "ctrl+c", "ctrl+s", "ctrl+a"]


@pytest.mark.parametrize("seed", range(4))
async def test_a_random_walk_beside_runs_that_come_and_go(run, server, browse, monkeypatch, seed):
    rng, seen, writers = random.Random(seed), set(), []
    recflect.audit(write(SOUND, FALSE))
    recflect.stress(**server.settings, users=1, window=5, calls=20)
    monkeypatch.setattr("recflect.tui.launcher.Launcher.start", lambda *_: None)

    def delete_one():
        with Store("recflect.db") as store:
            if idle := [each.id for each in store.runs.all() if not each.running]:
                store.runs.delete(rng.choice(idle))

    def somewhere():
        return rng.randrange(ui.app.size.width), rng.randrange(ui.app.size.height)

    async with browse((100, 30)) as ui:
        for step in range(WALK):
            chance = rng.random()
            if step % 50 == 49:
                delete_one()
                writers.append(threading.Thread(target=compare, args=[server]))
                writers[-1].start()
            elif chance < 0.04:
                await paste(ui, rng.choice([FORTY_LINES, "[/b] \x1b[2J", ""]))
            elif chance < 0.08:
                await ui.pilot.resize_terminal(rng.choice([20, 80, 170]), rng.choice([6, 24, 50]))
            elif chance < 0.16:
                await ui.pilot.mouse_down(offset=somewhere())
                await ui.pilot.hover(offset=(end := somewhere()))
                await ui.pilot.mouse_up(offset=end)
                await ui.pilot.press("ctrl+c")
            elif chance < 0.2:
                await ui.pilot.click(offset=(somewhere()[0], rng.randrange(max(1, ui.app.size.height - 1))))
            else:
                await ui.pilot.press(rng.choice(KEYS))
            seen.add(type(ui.app.screen))
        for writer in writers:
            writer.join()
        assert ui.app.is_running and len(seen) > 3
