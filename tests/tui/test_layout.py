"""Snapshots. After a change that is meant, look at the report and run pytest with --snapshot-update."""

import sqlite3
from contextlib import closing

import pytest

from recflect.store.store import Store
from recflect.tui.app import Browser
from tests.tui.audited import store_audit

VIEWS = {
    "heat-map": ((80, 24), ["enter", "2"]),
    "cases": ((80, 24), ["w"]),
    "trace": ((80, 24), ["f", "enter", "right"]),
    "traces-side-by-side": ((200, 50), ["f", "p", "p", "enter", "right", "right", "a"]),
}


@pytest.mark.parametrize("view", VIEWS)
def test_layout(stored_run, snap_compare, view):
    with closing(sqlite3.connect(stored_run)) as db, db:
        for step in range(3):
            db.execute("UPDATE steps SET body = json_replace(body, ?, 1.0)", [f"$.steps[{step}].call.reply.seconds"])
    size, keys = VIEWS[view]
    with Store(stored_run) as store:
        assert snap_compare(Browser(store), press=keys, terminal_size=size)


@pytest.mark.parametrize("keys", [["F", "enter"], ["U", "enter", "v"]], ids=["false-span", "audits"])
def test_layout_of_an_audit(snap_compare, keys):
    store_audit()
    with Store("recflect.db") as store:
        assert snap_compare(Browser(store), press=keys, terminal_size=(80, 24))
