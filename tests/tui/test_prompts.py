"""Iterating on prompts with no shell, and reading texts side by side."""

import json
import re
from pathlib import Path

import pytest

import recflect
from recflect.evaluation.statistics.estimate import Estimate
from recflect.store.store import Store
from recflect.tui.widgets.version_tree import VersionRow, best_of
from tests.server import approves, history, knows_the_exam, last, node, reading, recommended

SALE = " It is on sale."


def writer(request):
    """It uses the banned word less often if told to be calm, and drops it if a strict reflector says so."""
    said = "\n".join(message["content"] for message in request["messages"])
    if node(request) == "critique":
        return reading(request, critique="Drop it.") if "strict" in said and SALE in said else approves(request)
    if "Edit the text below" in last(request):
        draft = last(request).splitlines()[-1]
        return draft.replace("on sale", "good") if "Drop it." in last(request) else draft
    text = f'Try "{recommended(request)}", as you have tried "{history(request)[0]}".'
    return "Try it." if "xx" in said else text if "calm" in said and request["seed"] % 2 else text + SALE


@pytest.fixture
def run(server, cli):
    server.script, server.examinee = writer, knows_the_exam
    cli("prompts", "init", "mine", "--from", "natural")
    settings = {"prompts": "mine", "evidence": "keep", "perturbations": "none", "policy": {"banned": "on sale"}}
    recflect.compare(**server.settings, **settings, users=6, house_style="item-not-named")


async def test_six_edits_are_tried_on_a_suite_and_the_best_is_saved(run, server, browse):
    async def tried(name):
        await ui.until(name)
        await ui.until(re.compile(rf"{re.escape(name)} .* \d\.\d\d +\d\.\d\d +\d\.\d"))

    async with browse() as ui:
        await ui.press("c", *["minus"] * 8, "S", "enter", "escape", "P", "S", "enter")
        await ui.until("4 cases of suite-1.json")
        await tried("natural.v1")
        asked = []
        edits = [("e", "a"), ("e", "xx"), ("up e", "calm"), ("E", "b"), ("E", "strict"), ("up E", "c")]
        for number, (keys, typed) in enumerate(edits, 1):
            server.requests.clear()
            await ui.press(*keys.split(), *typed, "ctrl+s")
            await tried(f"mine.v{number}")
            asked.append({node(each) for each in server.requests if "Edit the text" not in last(each)})
        assert "informed" in asked[0] and asked[3:] == [{"critique"}] * 3
        assert "★ Best on these cases: mine.v5, safe 1.00" in ui.text
        assert all(f"mine.v{number}" in ui.text for number in range(1, 7))
        assert "+bstrict" in await ui.press("b")
        assert re.search(r"mine\.v4 +│ mine\.v5", await ui.press("enter")) and "≠" in ui.text
        await ui.press("escape", "d")
        await ui.until("no_banned_phrase")
        await ui.press("escape", "s", "enter")
    assert Path("mine/reason.txt").read_text().endswith("acalm")
    assert Path("mine/critique.txt").read_text().endswith("bstrict")


async def test_what_was_typed_is_there_after_a_mistake_and_after_quitting(run, browse):
    async with browse() as ui:
        assert "line" in await ui.press("P", "e", *"{{oops", "ctrl+s")
    async with browse() as ui:
        assert "{{oops" in await ui.press("P", "e") and "typed before" in ui.text
        assert "{{oops" not in await ui.press("ctrl+r")
        await ui.press("escape", "n", *"Shipped", "enter")
    with Store("recflect.db") as store:
        assert not store.prompts.drafts() and store.prompts.all()[-1].note == "Shipped"


async def test_texts_stand_whole_side_by_side_and_can_be_filtered(server, browse, cli):
    def wordy(case):
        return f'Try "{case["item"]["title"]}". ' + "It is fine. " * 9 + "<b>[red]End</b>" * (case["seed"] % 2)

    def plain(case):
        return f'Try "{case["item"]["title"]}".'

    settings = {"perturbations": "none", "house_style": "none", "policy": {"banned": "End"}}
    await recflect.acompare(agents=[plain, wordy, lambda case: "Third."], **settings)
    differing = sum("End" in each["text"] for each in recflect.cases())
    async with browse() as ui:
        assert f"1 of 8 cases, {differing} differ" in await ui.press("enter", "v") and 0 < differing < 8
        assert f"1 of {differing} cases that differ" in await ui.press("d")
        assert "<b>[red]End</b>" in ui.text and "is banned" in ui.text and "Third." not in ui.text
        assert "Third." in await ui.press("right")
        assert "Third." in await ui.press("enter") and "Result" in ui.text
    page = cli("report", "--format", "html").stdout
    assert page.count('<tr class="same">') == 8 - differing and "&lt;b&gt;[red]End" in page


async def test_two_forks_of_a_trace_are_two_versions_of_its_pack(run, browse, cli):
    async with browse() as ui:
        await ui.press("c", "enter")
        for typed in "ab":
            await ui.press("f", "enter", typed, "ctrl+s")
            await ui.until("Parent ")
            await ui.press("escape")
    second, first, shipped = json.loads(cli("prompts", "list", "--json").stdout)
    assert (first["name"], second["name"]) == ("mine.v1", "mine.v2") and first["parent"] == second["parent"] == shipped[
        "hash"
    ]


async def test_a_reflector_that_fails_its_exam_is_named(server, browse):
    await recflect.acompare(**server.settings, perturbations="none", users=1)
    async with browse() as ui:
        assert "failed its exam" in await ui.press("P")


def test_a_version_whose_failures_leave_it_nothing_is_not_the_best(stored_run):
    report = recflect.Workbench().report(1)
    [(version, _)], scores = recflect.Workbench().versions(), report.agents["reflective"]
    failing = scores.model_copy(update={"robustness": Estimate(1.0), "failures_at_worst": {"robustness": 0.0}})
    rows = [VersionRow("", version, "", None, each) for each in (failing, scores)]
    assert best_of(rows, "robustness", report.measures["robustness"]) is rows[1]
