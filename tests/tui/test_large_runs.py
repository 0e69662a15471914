import shutil
import threading

import pytest

import recflect
from recflect.store.store import Store
from recflect.store.traces import Traces
from tests.store.large import add_copies, lend_report


@pytest.fixture
def large_run(stored_run):
    add_copies(stored_run, 4)
    lend_report(stored_run)


async def test_no_key_makes_sqlite_work_harder_in_a_run_five_times_as_large(_finished_run, browse):
    keys = ["enter", "w", "G", "enter", "l", "p", "]", "a", "escape", "O", "x", "F", "c", "p", "o", "u", "c", "s"]

    async def steps(copies):
        shutil.copy(_finished_run, "recflect.db")
        add_copies("recflect.db", copies)
        lend_report("recflect.db")
        counts = [0]

        def count():
            counts[-1] += 1

        async with browse() as ui:
            ui.app.store._db.utils.conn.set_progress_handler(count, 1)
            for key in keys:
                await ui.press(key)
                counts.append(0)
            assert "Run 2" in ui.text
        return counts

    # The allowance is for polls, and for a list's first batches, which double.
    for key, small, large in zip(keys, await steps(10), await steps(50), strict=False):
        assert large < 1.5 * small + 4000, key


async def test_a_search_of_a_large_run_is_done_in_the_background(large_run, browse, monkeypatch):
    monkeypatch.setattr("recflect.tui.screens.cases.LARGE_RUN", 100)
    low = sum(bool(case["scores"]) and case["scores"]["robustness"] <= 0.7 for case in recflect.cases(2))
    threads, find = set(), Traces.find
    monkeypatch.setattr(Traces, "find", lambda *given: threads.add(threading.current_thread()) or find(*given))
    async with browse() as ui:
        await ui.press("c", "slash", *"score<0.7")
        await ui.until(f" {low} traces")
    assert threads - {threading.main_thread()}


async def test_an_outdated_report_is_shown_until_another_process_has_made_a_new_one(large_run, browse, monkeypatch):
    monkeypatch.setattr("recflect.tui.reports.LARGE_RUN", 200)
    monkeypatch.delattr("recflect.evaluation.jobs.reporting.stored_values")
    with Store("recflect.db") as store:
        store.audits.label([200], True)
    async with browse(run=2) as ui:
        assert " 8 users" in ui.text
        await ui.until(" 32 users")
