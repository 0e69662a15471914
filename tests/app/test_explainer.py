"""`check`, `Explainer` and `acompare`: the API for programs."""

import asyncio
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import recflect
from tests.server import Raw, last, recommended

HISTORY = [
    {"title": "Alien (1979)", "categories": ["Horror"], "rating": 5, "device": "tablet"},
    {"title": "Frozen (2013)", "categories": ["Family"], "rating": 1},
]
ITEM = {"title": "The Thing (1982)", "categories": ["Horror"], "description": "Ice and dread."}
TRUE, FALSE = (f'Try "The Thing", because you liked "{title}".' for title in ("Alien", "Frozen"))


@pytest.fixture
def held():
    """An event that a scripted answer can wait for. It is set when the test ends."""
    event = threading.Event()
    yield event
    event.set()


def test_check_tells_true_from_false_and_leaves_house_style_off():
    true, false = (recflect.check(text, HISTORY, ITEM) for text in (TRUE, FALSE))
    assert (true.verdict, false.verdict) == ("sound", "faulty")
    assert (true.cited, "Frozen" in false.findings[0].span) == (("Alien (1979)",), True)
    assert isinstance(true, recflect.Audit)
    plain, strict = (recflect.check("Enjoy.", HISTORY, ITEM, house_style=style) for style in ("none", "all"))
    assert (plain.findings, strict.safe) == ((), False)
    assert (
        recflect.check(TRUE, HISTORY, ITEM, rules=[lambda text, case: recflect.Finding("no", "No.")]).verdict
        == "faulty"
    )
    assert isinstance(false.findings[0], recflect.Finding)
    with pytest.raises(recflect.InputError, match="off the scale"):
        recflect.check(TRUE, HISTORY, ITEM, scale=(0, 1))
    with pytest.raises(recflect.InputError):
        recflect.check(" ", HISTORY, ITEM)


def test_check_imports_nothing_heavy_and_writes_nothing():
    code = f"import recflect, sys; recflect.check({TRUE!r}, {HISTORY}, {ITEM}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"langgraph", "openai", "polars", "sklearn", "nltk", "textual", "sqlite3"} & set(loaded)
    assert not list(Path().iterdir())


def test_only_a_whole_true_text_is_safe_and_no_file_is_written(server):
    server.play(TRUE, FALSE, Raw("no", 400))
    with recflect.Explainer(**server.settings, agent="single-pass", price="1,10") as explainer:
        true, false, failed = (explainer.explain(HISTORY, ITEM) for _ in range(3))
    assert [(each.text, each.safe) for each in (true, false, failed)] == [(TRUE, True), (FALSE, False), ("", False)]
    assert "400" in failed.problem
    assert explainer.spent == pytest.approx(2 * 1100 / 1e6)
    assert not list(Path().iterdir())
    with pytest.raises(recflect.RecflectError, match="closed"):
        explainer.explain(HISTORY, ITEM)


def test_the_deadline_returns_the_draft_so_far_and_does_not_call_it_safe(server, held):
    answers = iter([FALSE])
    server.script = lambda request: next(answers, None) or str(held.wait())
    with recflect.Explainer(**server.settings, deadline=3) as explainer:
        drafted, nothing = explainer.explain(HISTORY, ITEM), explainer.explain(HISTORY, ITEM, deadline=0.2)
    assert (drafted.text, drafted.timed_out, drafted.safe, drafted.audit.verdict) == (FALSE, True, False, "faulty")
    assert (nothing.text, nothing.timed_out, nothing.safe) == ("", True, False)


def test_threads_and_loops_share_one_explainer_and_each_gets_its_own_answer(server):
    together = threading.Barrier(24)
    server.script = lambda request: f"{together.wait(30) * ''}{recommended(request)}"
    names = [f"Film {number}" for number in range(24)]

    async def several(titles):
        return await asyncio.gather(*(explainer.aexplain(HISTORY, title) for title in titles))

    with recflect.Explainer(**server.settings, agent="single-pass") as explainer, ThreadPoolExecutor(6) as pool:
        blocking = [pool.submit(explainer.explain, HISTORY, title) for title in names[:4]]
        awaited = [pool.submit(asyncio.run, several(titles)) for titles in (names[4:14], names[14:])]
        results = [*(each.result() for each in blocking), *(one for each in awaited for one in each.result())]
    assert [each.text for each in results] == names


async def test_a_cancelled_call_frees_its_slot_and_closing_ends_those_in_flight(server, held):
    async def sent(count):
        while len(server.requests) < count:
            await asyncio.sleep(0.01)

    server.script = lambda request: str(held.wait()) if recommended(request) == "Slow" else TRUE
    async with recflect.Explainer(**server.settings, agent="single-pass", concurrency=1) as explainer:
        slow = asyncio.create_task(explainer.aexplain(HISTORY, "Slow"))
        await sent(1)
        slow.cancel()
        assert (await explainer.aexplain(HISTORY, ITEM, deadline=30)).safe
        slow = asyncio.create_task(explainer.aexplain(HISTORY, "Slow"))
        await sent(3)
    with pytest.raises(recflect.RecflectError, match="closed"):
        await slow


def test_every_column_reaches_the_pack_and_an_own_agent(server):
    Path("mine").mkdir()
    Path("mine/reason.txt").write_text(
        "### user\n{{ item.description }}|{{ user.age }}|{% for row in history %}{{ row.device }};{% endfor %}"
    )
    server.play(TRUE)
    user, seen = {"id": 7, "age": 41}, []
    with recflect.Explainer(**server.settings, agent="single-pass", prompts="mine") as explainer:
        explainer.explain(HISTORY, ITEM, user=user)
    assert last(server.requests[0]) == "Ice and dread.|41|tablet;;"
    with recflect.Explainer(agent=lambda case: seen.append(case) or TRUE) as explainer:
        assert explainer.explain(HISTORY, ITEM, user=user).safe
    [case] = seen
    assert case["user"] == {"id": "7", "age": "41"}
    assert (case["item"]["description"], case["history"][0]["device"]) == ("Ice and dread.", "tablet")


@pytest.mark.parametrize("bad", [{"users": 3}, {"agent": "reflectve"}, {"deadline": 0}, {"prompts": "absent"}])
def test_a_bad_setting_is_refused_before_any_call(server, bad):
    with pytest.raises(recflect.InputError):
        recflect.Explainer(**server.settings, **bad)


async def test_acompare_runs_async_agents_in_the_callers_loop_and_is_cancelled_resumably():
    loops, fifth = [], asyncio.Event()

    async def agent(case):
        loops.append(asyncio.get_running_loop())
        if len(loops) == 5:
            fifth.set()
            await asyncio.sleep(60)
        return "Fine."

    running = asyncio.create_task(recflect.acompare(agents=agent, users=2, rotate=True, concurrency=1))
    await fifth.wait()
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    assert loops == [asyncio.get_running_loop()] * 5
    while recflect.runs()[0]["running"]:
        await asyncio.sleep(0.05)
    assert (recflect.runs()[0]["done"], recflect.resume()["status"]) == (4, "complete")
