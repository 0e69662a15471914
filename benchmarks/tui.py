"""How the terminal UI behaves on a large store.

    python benchmarks/tui.py STORE [--traces 100000]

A missing STORE is filled first, by repeating the traces of a scripted run under new user ids. The UI runs in a real
pseudo-terminal of 200 by 50; each time runs from the key's being sent to the expected text's arrival.
"""

import argparse
import fcntl
import os
import pty
import re
import select
import statistics
import struct
import sys
import termios
import time
from dataclasses import replace
from pathlib import Path

ESCAPES = re.compile(rb"\x1b\[[0-9;?<>$]*[A-Za-z]")


def fill(path: Path, traces: int) -> None:
    sys.path.insert(0, str(Path(__file__).parents[1]))
    import recflect
    from recflect.evaluation.report.build import build_report
    from recflect.store.store import Store
    from tests.server import Server

    with Server() as server:
        recflect.compare(**server.settings, db=path, users=4, severities="1,2,3,4,5")
    with Store(path) as store:
        run = store.runs.get(1)
        ids = store.runs.case_ids(1)
        models = [(store.runs.case(i), [(r, store.traces.trace(r.id)) for r in store.traces.of_case(i)]) for i in ids]
        copies = [
            (replace(case, user=f"{case.user}-{copy}"), results)
            for copy in range(-(-traces // run.done))
            for case, results in models
        ]
        packs = {arm.pack: store.runs.templates(arm.pack) for arm in run.arms}
        cases = (case for case, _ in copies)
        large = store.runs.create(run.settings, run.data, run.arms, packs, store.runs.catalogue(1), cases)
        for case_id, (case, results) in zip(store.runs.case_ids(large), copies, strict=True):
            for result, trace in results:
                store.traces.save(large, case_id, case, result.agent, trace, result.audit, result.cost, result.scores)
        build_report(store, store.runs.get(large))


class Terminal:
    def __init__(self, *command: str) -> None:
        self.pid, self._fd = pty.fork()
        if not self.pid:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 200, 0, 0))
            os.execve(command[0], command, {**os.environ, "TERM": "xterm-256color"})

    def time(self, keys: str, expected: str) -> float:
        """Milliseconds until the text has been drawn."""
        began, seen = time.perf_counter(), b""
        os.write(self._fd, keys.encode())
        while not re.search(expected.encode(), ESCAPES.sub(b"", seen)):
            if not select.select([self._fd], [], [], 20)[0]:
                raise SystemExit(f"{expected!r} never appeared after {keys!r}")
            seen += os.read(self._fd, 1 << 20)
        elapsed = time.perf_counter() - began
        while select.select([self._fd], [], [], 0.2)[0]:
            os.read(self._fd, 1 << 20)
        return elapsed * 1000

    def quit(self) -> float:
        """Peak memory, in MB."""
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())
        os.write(self._fd, b"q")
        os.close(self._fd)
        os.waitpid(self.pid, 0)
        return int(peak[1]) / 1024


def measure(path: Path) -> None:
    def show(name: str, times: list[float]) -> None:
        print(f"{name:<14} median {statistics.median(times):5.0f} ms, slowest {max(times):5.0f} ms, of {len(times)}")

    launches = []
    for launch in range(3):
        ui = Terminal(sys.executable, "-m", "recflect", "tui", "--db", str(path))
        launches.append(ui.time("", "against single-pass"))
        if launch < 2:
            ui.quit()
    show("first screen", launches)
    show("open a list", [ui.time("w", r"\d traces")])
    show("filter or sort", [ui.time(key, "status") for key in "capvcfcwooooO"])
    ui.time("c/", "status")
    show("search", [ui.time(key, r"\d traces") for key in "high ratings"])
    ui.time("\r", "")
    ui.time("f", "fixed")
    ui.time("\r", r"\[reason\]")
    walk = [("l", "reflect"), ("l", "refine"), ("h", "reflect"), ("h", "reason")] * 10
    show("step", [ui.time(key, rf"\[{node}\]") for key, node in walk])
    print(f"peak memory    {ui.quit():.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("store", type=Path)
    parser.add_argument("--traces", type=int, default=100_000)
    arguments = parser.parse_args()
    if arguments.store.exists():
        measure(arguments.store)
    else:
        fill(arguments.store, arguments.traces)
        print(f"Filled {arguments.store}. Run this again to measure.")
