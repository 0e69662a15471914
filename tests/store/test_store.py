import json
import multiprocessing
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

import recflect
from recflect.cli import cli as recflect_cli
from recflect.core.calls import Reply
from recflect.core.errors import StoreError
from recflect.store.query import Query
from recflect.store.store import Store
from tests.data.samples import write_log
from tests.server import Raw, careless, completion


def sql(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def scores(report):
    unstable = ("sent", "seconds")
    return {name: {k: v for k, v in agent.items() if k not in unstable} for name, agent in report["agents"].items()}


def start(*arguments):
    command = [sys.executable, "-m", "recflect", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def command_line(*arguments):
    recflect_cli(list(map(str, arguments)))


def wait_for_requests(server, count, alive):
    while len(server.requests) < count and alive():
        time.sleep(0.005)


def test_a_run_is_read_and_finished_with_its_data_gone(server):
    Path("data").mkdir()
    write_log("data/log.csv")
    server.script = lambda request: careless(request) if len(server.requests) < 30 else Raw({}, 401)
    with pytest.raises(recflect.ModelError):
        recflect.compare(**server.settings, data="data")
    shutil.rmtree("data")
    assert recflect.report()["status"] == "partial"
    assert len(recflect.show(1)["history"]) == 8
    server.script = careless
    assert recflect.resume()["status"] == "complete"
    assert sql("recflect.db", "PRAGMA journal_mode") == [("wal",)]


def test_resume_retries_a_failed_clean_case_and_scores_those_that_waited_for_it(server):
    unbroken = recflect.compare(**server.settings, db="unbroken.db")
    server.requests.clear()
    server.script = lambda request: Raw({}, 500) if len(server.requests) == 1 else careless(request)
    assert recflect.compare(**server.settings, retries=0)["agents"]["reflective"]["failed"] == 1
    assert scores(recflect.resume()) == scores(unbroken)


def test_ten_kills_against_a_failing_server_end_with_the_clean_runs_scores(server):
    flags = ["--users", 8, "--concurrency", 4, "--retries", 12]
    unbroken = recflect.compare(**server.settings, users=8, db="unbroken.db")
    rng = random.Random(0)
    failures = [
        Raw({"error": {"message": "overloaded"}}),
        Raw({"choices": []}),
        Raw(None),
        Raw("<html>"),
        Raw({}, 503),
        Raw("", 0),
        Raw({}, 429, {"retry-after": "0"}),
    ]
    server.script = lambda r: (
        rng.choice(failures) if rng.random() < 0.2 else completion(f"<think>Hm.</think>{careless(r)}")
    )
    forks = multiprocessing.get_context("forkserver")  # so that the imports are paid for once
    forks.set_forkserver_preload(
        ["recflect.evaluation.running.worker", "recflect.models.client", "recflect.evaluation.metrics.scorers"]
    )
    for kill in range(10):
        process = forks.Process(target=command_line, args=["resume"] if kill else ["compare", *server.flags, *flags])
        process.start()
        wait_for_requests(server, len(server.requests) + rng.randint(3, 20), process.is_alive)
        time.sleep(rng.random() / 50)
        process.kill()
        process.join()
        assert process.exitcode == -signal.SIGKILL
    assert recflect.runs()[0]["status"] == "partial"
    assert scores(recflect.resume()) == scores(unbroken)


def test_a_run_under_way_cannot_be_resumed_twice_and_ctrl_c_says_how_to_go_on(server, cli):
    release = threading.Event()
    server.script = lambda request: (len(server.requests) < 10 or release.wait(60)) and careless(request)
    with start("compare", *server.flags, "--concurrency", 1) as process:
        wait_for_requests(server, 10, lambda: process.poll() is None)
        assert recflect.runs()[0]["running"]
        assert "under way in another process" in cli("resume", status=2).stderr
        process.send_signal(signal.SIGINT)
        message = process.communicate()[1]
    release.set()
    assert process.returncode == 130
    assert "recflect resume 1" in message
    assert "Traceback" not in message
    assert recflect.runs()[0]["done"] >= 6


def test_many_can_create_and_write_one_store_at_once():
    def write(number):
        with Store("shared.db", create=True) as store:
            store.replies.put(str(number), Reply("ok", "text"))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(8)))
    assert sql("shared.db", "SELECT count(*) FROM replies") == [(8,)]


def test_a_full_disk_is_named_and_loses_nothing():
    with Store("full.db", create=True) as store:
        store.replies.put("kept", Reply("ok", "text"))
        store._db.utils.execute("PRAGMA max_page_count = 1")
        with pytest.raises(StoreError, match="Free some disk space"):
            store.replies.put("lost", Reply("ok", "x" * 100_000))
        assert (store.replies.get("kept").text, store.replies.get("lost")) == ("text", None)


def newer(path):
    Store(path, create=True).close()
    sql(path, "INSERT INTO _sqlite_migrations (migration_set, name, applied_at) VALUES ('recflect', 'm999', '')")


@pytest.mark.parametrize(
    ("make", "problem"),
    [
        (lambda path: path.write_text("user,item\n" * 99), "not a database"),
        (lambda path: sql(path, "CREATE TABLE runs (distance)"), "another program's"),
        (newer, "newer Recflect"),
    ],
)
def test_a_corrupt_foreign_or_newer_database_is_refused_untouched(server, cli, make, problem):
    path = Path("theirs.db")
    make(path)
    before = path.read_bytes()
    assert problem in cli("compare", *server.flags, "--db", path, status=2).stderr
    assert path.read_bytes() == before


def test_deleting_a_run_leaves_the_others_and_the_cache(server, cli):
    recflect.compare(**server.settings)
    kept = recflect.compare(**server.settings)
    cli("delete", 1, "--yes")
    assert [run["run"] for run in recflect.runs()] == [2]
    assert recflect.report(2) == kept
    assert [sql("recflect.db", f"SELECT count(*) FROM {table}") for table in ("steps", "search")] == [[(64,)]] * 2


@pytest.mark.parametrize("typed", ["[", '"', "AND", "a:b*", "'; DROP TABLE runs; --", "NEAR(", "\x00", "森"])
def test_nothing_typed_is_query_syntax(server, typed):
    server.play("Plain words.")
    recflect.explain(agent="single-pass", **server.settings)
    with Store("recflect.db") as store:
        assert store.traces.find(Query(1, words=f"{typed} zebra", user=typed)) == []
        assert store.traces.find(Query(1, words="plain OR zebra")) == []
        assert store.traces.find(Query(1, words="pla")) == [1]


@pytest.mark.parametrize("again", [False, True])
def test_ctrl_c_is_heard_in_a_job_that_never_waits_for_a_model(again):
    texts = [{"text": f"Try Dune, number {number}.", "history": ["Emma"], "item": "Dune"} for number in range(300)]
    Path("texts.json").write_text(json.dumps(texts))
    seen, interrupting = [], not again

    def interrupts(text, case):
        seen.append(text)
        if interrupting and len(seen) == 20:
            signal.raise_signal(signal.SIGINT)

    job = partial(recflect.audit, "texts.json", rules=[interrupts])
    if again:
        job()
        job, seen[:], interrupting = recflect.rescore, [], True
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            job()
    finally:
        signal.signal(signal.SIGINT, before)
    assert 20 <= len(seen) < 100
    assert [run["done"] for run in recflect.runs()] == [len(seen), *[300] * again]
