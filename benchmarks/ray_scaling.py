"""`generate` on Ray nodes on loopback, against a scripted server: two nodes against one, a killed worker, memory and
the cost of a row. python benchmarks/ray_scaling.py [SCALE]

SCALE multiplies the number of rows.
"""

import json
import os
import secrets
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil
from ray.cluster_utils import Cluster
from server import running

from recflect.evaluation.running.distributed.cluster import NO_ACCELERATORS, kept_private

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
USERS, ITEMS, A_USER = 1_000, 2_000, 10
LATENCY, IN_FLIGHT = 0.5, 8
SLOW_ROWS, FEW_ROWS, MANY_ROWS = (int(rows * SCALE) for rows in (6_000, 800, 4_000))


@dataclass
class Usage:
    """One command's. `seconds` of processor time since the first row, and `peak` megabytes, are by process id."""

    driver: int
    wall: float = 0.0
    writing: float = 0.0  # from the first row to the last
    seconds: dict[int, float] = field(default_factory=dict)
    peak: Counter[int] = field(default_factory=Counter)
    killed: bool = False
    rows: list[str] = field(default_factory=list)

    def of(self, figures: dict[int, float], driver: bool) -> list[float]:
        return [figure for pid, figure in figures.items() if (pid == self.driver) == driver]


def workers() -> list[psutil.Process]:
    """Those of this process's own nodes."""
    found = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            found += [process] * "".join(process.cmdline()).startswith("ray::WorkerActor")
    return found


def generate(url: str, rows: int, address: str | None, kill: bool = False) -> Usage:
    """Run the whole command, with an empty reply cache. With `kill`, one worker is killed once half is written."""
    pairs = (f"{row // A_USER % USERS},{(row * 7 + row // (A_USER * USERS)) % ITEMS}" for row in range(rows))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "recs.csv").write_text("\n".join(["user,item", *pairs]))
        flags = f"--recommendations recs.csv --out out.jsonl --agents single-pass --model m --concurrency {IN_FLIGHT}"
        command = [sys.executable, "-m", "recflect", "generate", "--data", str(LOG), "--base-url", url, *flags.split()]
        out, started, sizes = Path(folder, "out.jsonl"), time.monotonic(), {}
        job = psutil.Popen([*command, *["--ray", address] * bool(address)], cwd=folder, stdout=subprocess.DEVNULL)
        usage, watched, before = Usage(job.pid), [], {}
        while job.poll() is None:
            if size := out.exists() and out.stat().st_size:
                sizes.setdefault(size, time.monotonic())
            watched = watched if len(watched) == 2 or not address else workers()
            for process in (job, *watched):
                with suppress(psutil.Error):
                    if size:
                        used = sum(process.cpu_times()[:2])
                        usage.seconds[process.pid] = used - before.setdefault(process.pid, used)
                    usage.peak[process.pid] = max(usage.peak[process.pid], process.memory_info().rss >> 20)
            if kill and not usage.killed and size and out.read_bytes().count(b"\n") >= rows // 2:
                watched[0].kill()
                usage.killed = True
            time.sleep(0.1)
        assert job.returncode == 0
        usage.wall, usage.writing = time.monotonic() - started, max(sizes.values()) - min(sizes.values())
        usage.rows = sorted(out.read_text().splitlines())
    return usage


def costs(few: Usage, many: Usage, driver: bool) -> dict[str, object]:
    """The start is left out: its processor time varies by more than the driver spends on all the rows."""
    seconds = sum(many.of(many.seconds, driver))
    peaks = {len(each.rows): max(each.of(each.peak, driver)) for each in (few, many)}
    return {"ms a row": round(1000 * seconds / MANY_ROWS, 2), "peak MB by rows": peaks}


def show(name: str, figures: object) -> None:
    print(f"{name}: {json.dumps(figures)}", flush=True)


with ExitStack() as stack:
    home = stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp"))
    os.environ |= {"RAY_TMPDIR": home, "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    LOG, sizes = Path(home, "log"), map(str, (30 * USERS, USERS, ITEMS))
    subprocess.run([sys.executable, Path(__file__).with_name("made_up_log.py"), LOG, *sizes], check=True)
    slow, instant = stack.enter_context(running(LATENCY)), stack.enter_context(running())
    cluster = Cluster()
    stack.callback(cluster.shutdown)

    by_nodes = []
    for nodes in (1, 2):
        with kept_private():
            cluster.add_node(num_cpus=1, no_monitor=True, **NO_ACCELERATORS)
        by_nodes.append(usage := generate(slow, SLOW_ROWS, cluster.address))
        show(
            f"nodes: {nodes}", {"rows": len(usage.rows), "s": round(usage.wall, 1), "writing": round(usage.writing, 1)}
        )
    one, two = by_nodes
    ratios = {"whole command": one.wall / two.wall, "first row to last": one.writing / two.writing}
    show("two nodes against one", {name: round(ratio, 2) for name, ratio in ratios.items()})

    alone, shared = ([generate(instant, rows, at) for rows in (FEW_ROWS, MANY_ROWS)] for at in (None, cluster.address))
    show("one process", costs(*alone, driver=True))
    show("the driver", costs(*shared, driver=True))
    show("the workers", costs(*shared, driver=False))
    show("rows equal to one process's", alone[1].rows == shared[1].rows)

    hurt = generate(instant, FEW_ROWS, cluster.address, kill=True)
    expected, written = Counter(alone[0].rows), Counter(hurt.rows)
    lost, extra = (expected - written).total(), (written - expected).total()
    show("a worker killed midway", {"killed": hurt.killed, "lost": lost, "doubled": extra, "rows": len(hurt.rows)})
