import sys
from contextlib import nullcontext
from pathlib import Path

import pytest
from langgraph.graph import START, StateGraph
from textual.widgets import Input, TextArea

import recflect
from tests.server import Raw, Server, careless, knows_the_exam, last, node, streamed

WIDE = (200, 50)


@pytest.fixture
def parent(server):
    server.examinee = knows_the_exam
    recflect.compare(**server.settings, agents="reflective", users=3, perturbations="noise", concurrency=1)
    server.requests.clear()
    server.script = lambda request: "Shouted: " * ("SHOUT" in last(request)) + careless(request)
    return recflect.show(next(case["trace"] for case in recflect.cases() if case["outcome"] == "fixed"))


async def open_parent(ui, parent, step):
    await ui.press("f", "enter", *["right"] * step)
    assert f"trace {parent['trace']} " in ui.text


def forked():
    return recflect.show(recflect.cases(2)[-1]["trace"])


async def test_an_edited_template_is_run_saved_and_tried_on_the_list(server, parent, browse):
    async with browse(WIDE) as ui:
        await open_parent(ui, parent, 2)
        await ui.press("f", "enter")
        area = ui.app.screen.query_one(TextArea)
        area.text = area.text.replace("Critique: {{ notes", "SHOUT Critique: {{ notes")
        await ui.press("ctrl+s")
        await ui.until("first word in")
        assert "{+Shouted:+}" in ui.text
        assert {node(request) for request in server.requests} == {"refine", "critique"}
        assert server.requests[0]["stream"]
        assert [step["text"] for step in forked()["steps"][:2]] == [step["text"] for step in parent["steps"][:2]]
        assert recflect.show(parent["trace"]) == parent
        assert recflect.report()["run"] == 1

        await ui.press("s", "enter")
        [saved] = Path().glob("fork-*/refine.txt")
        assert "SHOUT" in saved.read_text()
        await ui.press("s", *"mine", "enter")
        assert Path("mine/refine.txt").read_text() == saved.read_text()

        await ui.press("r")
        await ui.until("Run 1 → run 3")
        await ui.until("+SHOUT")
        while recflect.runs()[0]["status"] != "complete":
            await ui.pilot.pause(0.2)
    mended = {(c["user"], c["perturbation"]) for c in recflect.cases(1) if c["outcome"] == "fixed"}
    tried = recflect.cases(3)
    assert mended <= {(c["user"], c["perturbation"]) for c in tried}
    assert {c["text"].startswith("Shouted") for c in tried if c["calls"] == 4} == {True}


async def test_a_template_edit_is_scored_against_a_clean_text_with_the_same_edit(server, browse):
    recflect.compare(**server.settings, agents="single-pass", users=1, perturbations="noise")
    server.script = lambda request: "Quite another frame of words. " + careless(request)
    async with browse(WIDE) as ui:
        await ui.press("w", "enter", "f", "enter", "x", "ctrl+s")
        await ui.until("Parent ")
    assert forked()["clean_text"].startswith("Quite another")


async def test_a_broken_template_stays_in_the_editor_and_costs_nothing(server, parent, browse):
    async with browse() as ui:
        await open_parent(ui, parent, 0)
        await ui.press("f", "enter", *"{{nope}}", "ctrl+s")
        assert "'nope' is undefined" in ui.text
        assert "{{nope}}" in await ui.press("escape", "f", "enter")
    assert (server.requests, len(recflect.runs())) == ([], 1)


async def test_the_users_critique_goes_to_refine(server, parent, browse):
    async with browse(WIDE) as ui:
        await open_parent(ui, parent, 1)
        await ui.press("f", "down", "enter", *"SHOUT", "ctrl+s")
        await ui.until("Parent ")
        await ui.press("r")
    assert [run["job"] for run in recflect.runs()] == ["fork", "compare"]
    assert [node(request) for request in server.requests] == ["refine", "critique"]
    assert forked()["text"].startswith("Shouted")


async def test_a_row_is_edited_and_a_bad_rating_is_refused(server, parent, browse):
    async with browse(WIDE) as ui:
        await open_parent(ui, parent, 0)
        await ui.press("f", "down", "enter", "enter")
        title, _, rating = ui.app.screen.query(Input)
        title.value, rating.value = "[b]Odd Thing", "9"
        assert "Bad rating '9'" in await ui.press("enter")
        list(ui.app.screen.query(Input))[2].value = "5"
        await ui.press("enter")
        await ui.until("Parent ")
    assert '"[b]Odd Thing"' in last(server.requests[0])
    assert forked()["history"][0]["rating"] == 5
    assert forked()["scores"] is not None


async def test_another_server_does_not_get_the_runs_key(server, browse, monkeypatch):
    monkeypatch.setenv("MY_KEY", "secret-of-the-first")
    recflect.compare(**server.settings, api_key_env="MY_KEY", agents="single-pass", users=1, perturbations="noise")
    with Server() as other:
        async with browse(WIDE) as ui:
            await ui.press("w", "enter", "f", "down", "down", "enter")
            model, url = ui.app.screen.query(Input)
            model.value, url.value = "second", other.url
            await ui.press("enter")
            await ui.until("Parent ")
            await ui.press("escape", "escape", "escape")
            await ui.until("✓ fork")
            assert "Parent " in await ui.press("k", "enter")
    assert {request["model"] for request in other.requests} == {"second"}
    assert not any("authorization" in headers for headers in other.headers)


@pytest.mark.usefixtures("quick_retries")
async def test_a_stream_that_breaks_off_is_no_answer(server, parent, browse):
    server.play(streamed("Half a", finish=None), Raw({"error": "no such key"}, 401))
    async with browse(WIDE) as ui:
        await open_parent(ui, parent, 0)
        await ui.press("f", "enter", "x", "ctrl+s")
        await ui.until("status 401")
    assert len(recflect.runs()) == 1


async def test_the_editor_variable_is_used(parent, browse, monkeypatch):
    monkeypatch.setenv("VISUAL", f"{sys.executable} -c \"import sys; open(sys.argv[1], 'a').write('From outside')\"")
    async with browse(WIDE) as ui:
        monkeypatch.setattr(ui.app, "suspend", nullcontext)  # a test has no terminal to hand over
        await open_parent(ui, parent, 0)
        await ui.press("f", "enter", "ctrl+g")
        assert ui.app.screen.query_one(TextArea).text.endswith("From outside")
        monkeypatch.setenv("VISUAL", "no-such-editor")
        assert "Set $EDITOR" in await ui.press("ctrl+g")


async def test_the_users_graph_shows_its_nodes_and_is_forked_from_one(browse):
    graph = StateGraph(dict)
    graph.add_node("choose", lambda state: {"mood": "calm"})
    graph.add_node("write", lambda state: {"text": f"A {state['mood']} choice."})
    graph.add_edge(START, "choose").add_edge("choose", "write")
    recflect.compare(agents=[graph.compile()], users=1, perturbations="noise")
    async with browse(WIDE) as ui:
        assert "[choose] → write → reason" in await ui.press("w", "enter")
        await ui.press("f", "enter")
        area = ui.app.screen.query_one(TextArea)
        area.text = area.text.replace("calm", "bold")
        await ui.press("ctrl+s")
        await ui.until("Parent ")
    assert forked()["text"] == "A bold choice."
