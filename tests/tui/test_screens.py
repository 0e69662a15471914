import threading
from pathlib import Path

import pytest

import recflect
from tests.data.samples import ROWS, write_log
from tests.server import Raw, careless, completion, knows_the_exam, node

WIDE = (200, 50)


async def test_the_worst_cases_critique_is_four_keys_from_launch(stored_run, browse):
    worst = min(
        (case for case in recflect.cases() if case["perturbation"] in ("noise", "drift")),
        key=lambda c: c["scores"]["robustness"],
    )
    async with browse() as ui:
        assert "✓ complete" in ui.text
        assert f"trace {worst['trace']}" in await ui.press("w", "enter")
        assert "Critique" in await ui.press("a", "right")


async def test_the_comparison_shows_the_reports_figures(stored_run, browse):
    report = recflect.report()
    async with browse(WIDE, run=1) as ui:
        first = report["examples"][0]
        for part in (report["summary"][0][:40], first["caption"], first["after"]["text"][:30], "sev 5", "--- repeat"):
            assert part in ui.text
        screen = await ui.press("e")
        assert all(f"trace {first[side]['trace']} " in screen for side in ("before", "after"))
        assert f"{report['agents']['reflective']['robustness']['mean']:.2f} [" in await ui.press("escape", "pagedown")
        assert "margin (m) of reflective − single-pass" in await ui.press("m", "m", "enter", "a", "end", "enter")
        assert "Word overlap" in await ui.press("4")


def matching(**wanted):
    return {case["trace"] for case in recflect.cases() if wanted.items() <= case.items()}


async def test_a_heat_map_cell_opens_its_cases(stored_run, browse):
    async with browse(run=1) as ui:
        await ui.press("2", "j", "l", "enter")
        assert set(ui.listed) == matching(agent="single-pass", perturbation="drift", severity=5) != set()


async def test_cases_are_filtered_sorted_and_searched(stored_run, browse):
    cases = {case["trace"]: case for case in recflect.cases()}
    low = {trace for trace, case in cases.items() if case["scores"] and case["scores"]["robustness"] <= 0.7}
    cited = {trace for trace in cases if any("Copper" in step["text"] for step in recflect.show(trace)["steps"])}
    async with browse(WIDE) as ui:
        await ui.press("c")
        assert ui.listed == list(cases)
        for keys, expected in (
            (["f"], matching(outcome="fixed")),
            (["c", "a", "p", "v"], matching(agent="single-pass", perturbation="noise", severity=1)),
            (["c", "u"], matching(user=cases[1]["user"])),
            (["c", "slash", *"score<0.7"], low),
            (["enter", "c", "slash", *"copp"], cited),
        ):
            await ui.press(*keys)
            assert set() < set(ui.listed) == expected < set(cases)
        await ui.press("[", *"zz")
        assert ui.listed == []
        await ui.press("enter", "c", "o", "O")
        assert [cases[trace]["agent"] for trace in ui.listed] == ["single-pass"] * 64 + ["reflective"] * 64


@pytest.mark.parametrize(("run", "subject"), [(1, "user"), (2, "item")])
async def test_a_list_of_knowledge_says_whether_it_is_of_users_or_items(server, browse, run, subject):
    server.script = lambda request: "They like it."
    recflect.compare(**server.settings, knowledge=True, users=1, rotate=True)
    async with browse(WIDE, run) as ui:
        assert ["agent", subject, "case"] in [line.split()[1:4] for line in (await ui.press("enter")).splitlines()]


async def test_the_mouse_sorts_selects_and_opens(stored_run, browse):
    async with browse() as ui:
        header = (await ui.press("c")).splitlines()[3]
        await ui.pilot.click("CaseList", offset=(header.index("agent"), 0))
        assert "agent↑" in await ui.press()
        for _ in range(2):
            await ui.pilot.click("CaseList", offset=(5, 3))
        assert "3/128" in await ui.press()


async def test_a_trace_is_stepped_through(stored_run, browse):
    async with browse(WIDE) as ui:
        screen = await ui.press("f", "p", "p", "enter")
        for part in ("[reason]", "+ inserted", "− removed", "►", "Clean → drift"):
            assert part in screen
        assert "You explain a recommendation" not in screen
        assert "You explain a recommendation" in await ui.press("m")
        assert "[reflect]" in await ui.press("m", "l")
        screen = await ui.press("right")
        assert "Draft → revision" in screen
        assert "{+" in screen
        assert "[reflect]" in await ui.press("h")
        assert "single-pass · trace" in await ui.press("a")
        assert "single-pass · trace" not in await ui.press("a")


async def test_next_case_and_severity(stored_run, browse):
    async with browse() as ui:
        assert "noise 1" in await ui.press("c", "a", "p", "enter")
        assert "noise 5" in await ui.press("]")
        assert "noise 5" in await ui.press("]")
        assert "noise 1" in await ui.press("[")
        assert "3/16" in await ui.press("n", "n")


async def test_notes_and_marks_are_kept_and_found_and_texts_copied(stored_run, browse):
    async with browse(WIDE) as ui:
        assert "Your note: bad [b]odd" in await ui.press("c", "enter", "minus", "e", *"[b]odd", "enter")
        await ui.press("y", "j", "enter")
        assert ui.app.clipboard == recflect.show(1)["text"]
        await ui.press("escape", "slash", *"odd")
        assert ui.listed == [1]
    assert (recflect.show(1)["mark"], recflect.show(1)["note"]) == ("bad", "[b]odd")


async def test_help_palette_and_theme(stored_run, browse):
    async with browse() as ui:
        keys = [key.tooltip or key.description for key in ui.app.screen.KEYS]
        screen = await ui.press("question_mark")
        assert [key for key in keys if key not in screen] == []
        await ui.press("escape", "t")
        assert not ui.app.current_theme.dark
        await ui.press("ctrl+p", *"least robust")
        await ui.until("Key: w")
        await ui.press("enter")
        await ui.until("64 traces")


async def test_an_empty_store_starts_a_run_that_is_watched_stopped_and_resumed(server, browse):
    Path("recflect.toml").write_text(f'base_url = "{server.url}"\nmodel = "scripted"\nconcurrency = 1')
    release = threading.Event()
    server.script = lambda request: (len(server.requests) < 20 or release.wait(90)) and careless(request)
    async with browse() as ui:
        assert "with the settings in recflect.toml" in ui.text
        await ui.press("enter")
        await ui.until("▶ running")
        await ui.press("s")
        await ui.until("■ stopped")
        release.set()
        await ui.press("r")
        await ui.until("✓ complete")
        await ui.until(recflect.report()["summary"][0][:40])
        await ui.press("D", "j", "enter")
        await ui.until("recflect.toml")
    assert recflect.runs() == []


async def test_a_run_that_cannot_start_says_why(browse):
    async with browse() as ui:
        await ui.press("n", *"[/b].csv", "enter")
        await ui.until("no file or folder [/b].csv")
        while ui.app.launcher.busy:
            await ui.pilot.pause(0.1)
        ui.app.clear_notifications()
        assert "no file or folder [/b].csv" in await ui.press("j")
        await ui.press("n")
        assert ui.app.focused.value == "[/b].csv"


@pytest.mark.parametrize("size", [(80, 24), WIDE])
async def test_hostile_failed_and_half_finished_traces_show_as_plain_text(server, browse, size):
    nasty = "[/b] [Blu-ray] \x1b[2J 森 🎬"

    def script(request):
        if node(request) == "reason":
            return completion(f"{nasty} {'y' * 50_000}", "length" if len(server.requests) > 6 else "stop")
        return Raw({"error": nasty}, 500) if len(server.requests) > 3 else nasty

    server.script, server.examinee = script, knows_the_exam
    log = write_log(
        "[b].csv", [row | {"title": f"{nasty} {row['title']}", "user": f"[/]{row['user']}"} for row in ROWS]
    )
    recflect.compare(**server.settings, data=log, users=1, perturbations="noise", retries=0, concurrency=1)
    async with browse(size) as ui:
        screens = [
            ui.text,
            *[await ui.press(key) for key in ("enter", "2", "3", "4", "c", "j", "enter", "m", "l", "l", "a", "y")],
        ]
        assert "[/b] [Blu-ray] \\x1b[2J 森" in screens[7]
        assert not any("\x1b" in screen for screen in screens)
        assert "The call failed" in await ui.press("escape", "escape", "x", "a", "a", "enter", "l", "l")
        assert "cut off" in await ui.press("escape", "G", "enter")


async def test_two_runs_are_diffed_and_a_worse_case_opens_beside_its_past(stored_run, server, browse):
    server.play("Buy it.")
    recflect.compare(**server.settings, perturbations="noise,drift", severities="1,5")
    async with browse(WIDE) as ui:
        await ui.press("d", "enter")
        await ui.until("got worse")
        screen = await ui.press("w")
        assert "Buy it." in screen
        assert "of run 1" in screen


async def test_labelling_shows_no_mark_of_a_perturbation(stored_run, browse):
    async with browse(WIDE) as ui:
        await ui.press("L")
        await ui.until("texts labelled")
        texts = {case["text"][:30] for case in recflect.cases()}
        for _ in range(8):
            assert any(text in ui.text for text in texts)
            assert not any(sign in ui.text for sign in ("+ ", "− ", "►", "noise", "drift", "single-pass", "reflective"))
            await ui.press("s")


async def test_the_form_for_a_new_run_shows_the_settings_file(browse):
    Path("recflect.toml").write_text('model = "mine"\nagents = ["check-only", "template"]\ntemperature = 0.5')
    async with browse() as ui:
        screen = await ui.press("n")
        for part in ("mine", "check-only,template", "temperature 0.5", "synthetic"):
            assert part in screen
        assert "SmolLM2" not in screen
        Path("recflect.toml").write_text("model = ")
        assert "Can't read recflect.toml" in await ui.press("escape", "n")
        assert not ui.app.screen.is_modal


@pytest.mark.parametrize("size", [(80, 24), WIDE])
async def test_the_list_of_runs_has_every_agent_beside_its_figure(server, browse, size):
    agents = "single-pass,informed-pass,check-only,reflective,template"
    report = recflect.compare(**server.settings, agents=agents, users=2, rotate=True)
    async with browse(size) as ui:
        table = "\n".join(ui.text.splitlines()[:6])
        for name in agents.split(","):
            assert f"{name} {report['agents'][name]['sound']['mean']:.2f}" in table


async def test_the_users_metric_is_in_the_tables_the_heat_map_and_the_trace(server, browse):
    def shouting(text, case):
        return 41.5

    recflect.compare(**server.settings, users=2, rotate=True, metrics=[shouting])
    async with browse((120, 120), run=1) as ui:
        assert any("shouting" in line and "41.50" in line for line in ui.text.splitlines())
        assert "shouting (m)" in await ui.press("m", "end", "enter")
        assert "41.50" in ui.text
        assert "shouting 41.50" in await ui.press("enter", "enter")
