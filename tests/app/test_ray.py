"""`--ray`, on two real nodes on loopback. Each job starts its own workers, which is slow, so a test checks much."""

import json
import os
import pickle
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path

import pytest

import recflect
from recflect.evaluation.jobs.compare.job import CompareSettings
from recflect.evaluation.running.distributed.cluster import NO_ACCELERATORS, kept_private
from tests.server import Raw, careless

ray = pytest.importorskip("ray")
psutil = pytest.importorskip("psutil")

KEY = "sk-only-the-server-may-see-this"
PRICE, A_CALL = "1,10", 0.0011
PLUG_INS = {
    "elsewhere/helpers/words.py": "def length(text):\n    return len(text)\n",
    "on_ray_rules.py": "import threading\nlock = threading.Lock()  # which no pickle holds\n"
    "def short(text, case):\n    with lock:\n        return 'Too long.' if len(text) > 110 else None\n",
    "elsewhere/measures.py": "from helpers.words import length\ndef size(text, case):\n    return length(text)\n",
}
KILLER = """
import os, pathlib
def once(text, case):
    if (trigger := pathlib.Path("kill")).exists():
        trigger.unlink()
        os.kill(os.getpid(), 9)
"""


@pytest.fixture(scope="module")
def ray_folder():
    """A short path, since Ray keeps sockets in it; and a token, so that Ray writes none to the home folder."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_TMPDIR", folder)
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
        yield Path(folder)


@pytest.fixture(scope="module")
def cluster(ray_folder):
    from ray.cluster_utils import Cluster

    with ExitStack() as stack:
        nodes = Cluster()
        stack.callback(nodes.shutdown)
        with kept_private():
            for _ in range(2):
                nodes.add_node(num_cpus=1, no_monitor=True, **NO_ACCELERATORS)
        yield nodes.address


def meeting(script, after):
    """After so many requests, hold one until another is in flight: at one a node, both nodes are then at work."""
    numbers, both = count(), threading.Barrier(2, timeout=120)

    def answer(request):
        if next(numbers) - after in (0, 1):
            both.wait()
        return script(request)

    answer.met = lambda: not both.broken and next(numbers) > after + 1
    return answer


def timeless(value):
    """Without what depends on the clock, or on the order in which cases finished."""
    if isinstance(value, dict):
        varying = ("run", "id", "trace", "created", "summary")
        return {key: timeless(each) for key, each in value.items() if key not in varying and "seconds" not in key}
    if isinstance(value, list):
        return list(map(timeless, value))
    return pytest.approx(value) if isinstance(value, float) else value


def stored_cases(db):
    return sorted(
        recflect.cases(db=db), key=lambda each: [each[key] for key in ("user", "perturbation", "severity", "agent")]
    )


def test_a_run_with_plug_ins_equals_that_of_one_process_and_shows_no_key(cluster, ray_folder, server, monkeypatch):
    for name, source in PLUG_INS.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(source)
    Path("mine").mkdir()
    Path("mine/refine.txt").write_text("### user\nRecommended: {{ item }}\nMend it.\n{{ history[1] }}")
    monkeypatch.setenv("SERVER_KEY", KEY)  # after the nodes have started, so they can't inherit it
    opening = "Try"
    settings = server.settings | {
        "users": 3,
        "rotate": True,
        "agents": ["single-pass", "reflective", lambda case: f'{opening} "{case["item"]["title"]}".'],
        "rules": ["on_ray_rules:short"],
        "metrics": ["elsewhere/measures.py:size"],
        "prompts": "mine",
        "api_key_env": "SERVER_KEY",
        "price": PRICE,
        "concurrency": 1,
    }
    alone = recflect.compare(db="alone.db", **settings)
    sent = sorted(map(json.dumps, server.requests))
    server.requests.clear()
    server.script = meeting(careless, after=3)
    with kept_private():
        ray.init(cluster)
    try:
        shared = recflect.compare(db="ray.db", ray=cluster, **settings)
        records = [ray._private.state.jobs(), ray._private.state.actors(), ray.nodes()]
    finally:
        ray.shutdown()
    assert server.script.met()
    assert sorted(map(json.dumps, server.requests)) == sent
    assert shared["agents"]["reflective"]["size"]["mean"] > 0
    assert timeless(shared) == timeless(alone)
    assert timeless(stored_cases("ray.db")) == timeless(stored_cases("alone.db"))

    assert {headers["authorization"] for headers in server.headers} == {f"Bearer {KEY}"}
    files = [path for folder in (ray_folder, Path()) for path in folder.rglob("*") if path.is_file()]
    assert any("worker" in path.name for path in files) and "WorkerActor" in repr(records)
    assert [path for path in files if KEY.encode() in path.read_bytes()] == []
    assert KEY not in repr(records)

    recflect.compare(db="ray.db", **settings)
    assert len(server.requests) == len(sent)


def test_a_run_stops_at_its_budget_and_resumes_with_or_without_ray(cluster, server, cli):
    grid = "compare", "--users", 6, "--rotate", *server.flags, "--price", PRICE, "--concurrency", 1
    whole = json.loads(cli(*grid, "--db", "whole.db", "--json").stdout)
    calls = server.paid
    server.requests, server.exams = [], []
    cli(*grid, "--budget", 4 * A_CALL, status=1)
    cli("resume", "--ray", cluster, "--budget", 40 * A_CALL, status=1)
    assert 40 <= server.paid < 40 + 2 * 3  # each of two workers finishes a case of up to three calls
    assert recflect.runs()[0]["spent"] == pytest.approx(server.paid * A_CALL)
    resumed = json.loads(cli("resume", "--budget", 1, "--json").stdout)
    assert server.paid == calls
    assert timeless(resumed["agents"]) == timeless(whole["agents"])
    assert not ray.is_initialized()


def test_generate_shares_a_pause_and_the_cache_and_survives_a_killed_worker(cluster, server, cli):
    log = [f"u{user},Film {user + day},{1 + day},{1700000000 + day}" for user in range(12) for day in range(5)]
    Path("log.csv").write_text("\n".join(["user,title,rating,timestamp", *log]))
    pairs = [f"u{user},Film {user + ahead}" for user in range(12) for ahead in (5, 6, 7)]
    Path("recs.csv").write_text("\n".join(["user,title", *pairs]))
    Path("few.csv").write_text("\n".join(["user,title", *pairs[-3:]]))
    Path("killer.py").write_text(KILLER)
    job = "generate", "--data", "log.csv", *server.flags, "--agents", "single-pass", "--rules", "killer.py:once"
    job += "--concurrency", 1
    cli(*job, "--recommendations", "recs.csv", "--out", "alone.jsonl", "--no-cache")
    cli(*job, "--recommendations", "few.csv", "--out", "few.jsonl")
    cached, arrivals = server.requests[-3:], []
    server.requests.clear()

    def answer(request):
        arrivals.append(time.monotonic())
        if (number := len(arrivals)) == 6:
            return Raw({"error": "Slow down."}, 429, {"retry-after": 3})
        if number == 15:
            Path("kill").touch()
        time.sleep(1 if 6 < number < 9 else 0)
        return careless(request)

    server.script = meeting(answer, after=1)
    cli(*job, "--recommendations", "recs.csv", "--out", "ray.jsonl", "--ray", cluster)
    assert server.script.met() and not Path("kill").exists()
    # The other worker may have had one request under way.
    assert len([time for time in arrivals if arrivals[5] < time < arrivals[5] + 3]) <= 1
    assert not [request for request in server.requests if request in cached]
    assert sorted(Path("ray.jsonl").read_text().splitlines()) == sorted(Path("alone.jsonl").read_text().splitlines())
    Path("log.csv").write_text("\n".join(["user,title,rating,timestamp", *log, "u0,Film 9,5,1800000000"]))
    night = cli(*job, "--recommendations", "recs.csv", "--out", "ray.jsonl", "--ray", cluster, "--refresh", "--json")
    assert [json.loads(night.stdout)[name] for name in ("rows", "unread")] == [36, 33]


def test_a_local_cluster_keeps_to_loopback_and_ends_with_ctrl_c(ray_folder, server):
    facts = {"history": [{"title": "Alien", "rating": 5}], "item": {"title": "Heat"}, "scale": [1, 5]}
    rows = [{"id": n, "text": f'You gave "Alien" {n} stars.', **facts} for n in (1, 2, 3, 4)]
    Path("texts.jsonl").write_text("\n".join(map(json.dumps, rows)))
    asked, released = threading.Event(), threading.Event()

    def answer(request):
        if len(server.requests) >= 3:
            asked.set()
            released.wait(120)
        return 'You gave "Alien" 5 stars.'

    server.script = answer
    command = [sys.executable, "-m", "recflect", "audit", "texts.jsonl", "--repair", "--concurrency", "1"]
    with subprocess.Popen(
        [*command, *server.flags, "--ray", "local"], stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as job:
        try:
            while not asked.wait(0.1):
                assert job.poll() is None
            started = psutil.Process(job.pid).children(recursive=True)
            commands = " ".join(word for process in started for word in process.cmdline())
            sockets = [each for process in (psutil.Process(job.pid), *started) for each in process.net_connections()]
            switches = {each.environ()["RAY_USAGE_STATS_ENABLED"] for each in started if each.name() == "raylet"}
        finally:
            with suppress(ProcessLookupError):
                os.killpg(job.pid, signal.SIGINT)
            said = job.communicate(timeout=120)[1]
            released.set()
    assert {end.ip.removeprefix("::ffff:") for each in sockets for end in (each.laddr, each.raddr) if end} <= {
        "127.0.0.1",
        "::1",
    }
    assert switches == {"0"} and "gcs_server" in commands and "dashboard.py" not in commands
    assert (job.returncode, "Traceback" in said, "raylet" in said) == (130, False, False)
    assert [each for each in psutil.wait_procs(started, timeout=20)[1] if each.status() != psutil.STATUS_ZOMBIE] == []
    assert recflect.runs()[0]["done"] == 4
    assert [row["repaired_verdict"] for row in recflect.resume()["rows"]] == ["sound"] * 4
    assert len(server.requests) == 5


def test_plug_ins_load_where_their_files_are_not():
    from recflect.evaluation.running.distributed.plug_ins import PlugIns

    Path("gone/unshared").mkdir(parents=True)
    Path("gone/unshared/twice.py").write_text("def twice(text):\n    return 2 * len(text)\n")
    Path("gone/own.py").write_text("from unshared.twice import twice\nsize = lambda text, case: twice(text)\n")
    packed = pickle.dumps(PlugIns.of(CompareSettings.of({"metrics": "gone/own.py:size"})))
    shutil.rmtree("gone")
    program = (
        "import pickle, sys; from recflect.core.registry import load_object; pickle.load(sys.stdin.buffer).install(); "
        "sys.exit(load_object('gone/own.py:size', 'metric')('abcd', None))"
    )
    assert subprocess.run([sys.executable, "-c", program], input=packed).returncode == 8


def test_an_object_that_cannot_travel_is_named(cluster, server):
    lock = threading.Lock()
    with pytest.raises(recflect.InputError, match=r"locked.*file\.py:name"):
        recflect.compare(users=1, agents={"locked": lambda case: str(lock)}, ray=cluster)


def test_what_cannot_work_is_refused_before_anything_is_read_or_stored(cli, server, monkeypatch):
    absent = "compare", "--data", "absent.csv"
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        assert address in cli(*absent, *server.flags, "--ray", address, status=2).stderr
    no_ray = server.origin.removeprefix("http://")
    assert no_ray in cli(*absent, *server.flags, "--ray", no_ray, status=2).stderr
    for address in ("ray://127.0.0.1:10001", "127.0.0.1", "127.0.0.1:port", "127.0.0.1:99999"):
        assert "HOST:PORT" in cli(*absent, *server.flags, "--ray", address, status=2).stderr
    assert "--base-url" in cli(*absent, "--ray", "local", status=2).stderr
    assert "--base-url" in cli("audit", "absent.csv", "--judge-model", "small", "--ray", "local", status=2).stderr
    monkeypatch.setitem(sys.modules, "ray", None)
    assert ".[ray]" in cli(*absent, *server.flags, "--ray", "local", status=2).stderr
    assert list(Path().iterdir()) == []


def test_ray_in_the_settings_file_is_for_the_commands_that_take_it(cli, server):
    Path("recflect.toml").write_text('ray = "nowhere"')
    cli("explain", *server.flags)
    assert "nowhere" in cli("compare", *server.flags, status=2).stderr
