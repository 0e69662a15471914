import json
import threading
from pathlib import Path

from textual.widgets import TextArea

import recflect
from tests.data.samples import write_log
from tests.server import history, last, recommended

FLAGS = {"agents": "single-pass", "window": 8, "concurrency": 1}


def cites_the_last_row(request):
    reason = "" if "CITE NOTHING" in last(request) else f', since you have tried "{history(request)[-1]}"'
    return f'Try "{recommended(request)}"{reason}.'


def shown(ui, widget):
    return ui.app.screen.query_one(f"{widget} Static").content.plain


async def test_one_key_searches_live_and_the_counterexample_opens_one_key_from_a_fork(server, browse):
    server.script = cites_the_last_row
    recflect.compare(**server.settings, **FLAGS, users=1, perturbations="noise")
    release, asked = threading.Event(), len(server.requests)
    server.script = lambda request: (
        (len(server.requests) <= asked + 1 or release.wait(90)) and cites_the_last_row(request)
    )
    async with browse() as ui:
        await ui.press("c", "enter", "b")
        await ui.until("3 of 30 calls")
        assert "+ insert" in ui.text
        release.set()
        await ui.until("Counterexample")
        [found] = recflect.report(2)["results"]
        [edit] = found["edits"]
        assert f"trace {found['trace']} " in ui.text
        assert edit["title"] in shown(ui, "#edits")
        assert edit["title"].split()[-1] in shown(ui, "#effect").partition("{+")[2]

        await ui.press("f", "enter")
        area = ui.app.screen.query_one(TextArea)
        area.text += "\nCITE NOTHING"
        await ui.press("ctrl+s")
        await ui.until("Fork ✓ holds")
        assert "Parent ✗" in ui.text


async def test_a_search_that_has_lost_its_data_says_so_and_can_be_resumed(server, browse):
    log = Path(write_log("log.csv"))
    server.script = lambda request: f'Try "{recommended(request)}".'
    recflect.compare(**server.settings, **FLAGS, data=str(log), users=1, perturbations="noise")
    log.rename("away.csv")
    async with browse() as ui:
        await ui.press("c", "enter", "b")
        await ui.until("r Resume")
        assert "log.csv" in ui.app.screen.query_one("#ending").content.plain
        Path("away.csv").rename(log)
        await ui.press("r")
        await ui.until("No break")
    assert [found["outcome"] for found in recflect.report(2)["results"]] == ["unbroken"]


async def test_a_stress_run_opens_on_its_counterexamples_which_are_saved_as_a_suite_and_tried_with_a_fork(
    server, browse
):
    server.script = cites_the_last_row
    study = recflect.stress(**server.settings, **FLAGS, users=2)
    async with browse() as ui:
        await ui.press("enter")
        await ui.until(study["verdict"][0][:50])
        for key, found in zip(("enter", "n"), study["results"], strict=True):
            await ui.press(key)
            assert found["edits"][0]["title"] in shown(ui, "#edits")
        await ui.press("escape", "S", "enter")

        await ui.press("enter", "f", "enter")
        ui.app.screen.query_one(TextArea).text += "\nCITE NOTHING"
        await ui.press("ctrl+s")
        await ui.until("Parent ")
        await ui.press("r")
        await ui.until("on 4 texts")
        assert [each["broken"] for each in recflect.report(3)["suite"]] == [False] * 4
    saved = json.loads(Path("suite-1.json").read_text())
    assert [user["cases"][0]["text"] for user in saved["users"]] == [found["after"] for found in study["results"]]


async def test_marked_cases_are_saved_as_a_suite_and_no_file_is_overwritten(stored_run, server, browse):
    Path("taken").write_text("mine")
    async with browse() as ui:
        await ui.press("w", "S")
        assert not ui.app.screen.is_modal
        first, _, third = ui.listed[:3]
        await ui.press("minus", "j", "enter", "plus", "escape", "M")
        assert set(ui.listed) == {first, third}
        await ui.press("S", *"taken", "enter", *".json", "enter")
    assert Path("taken").read_text() == "mine"
    await recflect.acompare(**server.settings, suite="taken.json", agents="single-pass")
    replayed = {(case["user"], case["perturbation"], case["severity"]) for case in recflect.cases(2)}
    marked = {(case["user"], case["perturbation"], case["severity"]) for case in map(recflect.show, (first, third))}
    assert {case for case in replayed if case[1] in ("noise", "drift")} == marked
