"""The terminal UI on a run of 1,000,000 traces against one of 100,000.

    python benchmarks/tui.py FOLDER [--traces 100000 1000000] [--rounds 5]

The stores are made in FOLDER unless they are there already, and take about 10 kB a trace. Each repeats the traces of a
scripted run under new user ids, and has that run's report as its saved one. The UI runs in a real pseudo-terminal of
200 by 50, on each store in turn. A time runs from the key's being sent to the expected text's arrival.
"""

import argparse
import fcntl
import os
import pty
import re
import select
import signal
import statistics
import struct
import sys
import termios
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import recflect
from tests.server import Server
from tests.store.large import add_copies, lend_report

ESCAPES = re.compile(rb"\x1b\[[0-9;?<>$]*[A-Za-z]")
LISTED = r"\d traces|No trace matches"


def prepare(path: Path, traces: int) -> None:
    if not path.exists():
        print(f"Filling {path}", file=sys.stderr)
        unfinished = path.with_suffix(".part")
        unfinished.unlink(missing_ok=True)
        with Server() as server:
            report = recflect.compare(**server.settings, db=unfinished, users=4, window=10, severities="1,2,3,4,5")
        add_copies(unfinished, -(-traces // report["done"]))
        unfinished.rename(path)
    recflect.report(1, db=path)
    lend_report(path)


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
            if not select.select([self._fd], [], [], 60)[0]:
                raise SystemExit(f"{expected!r} never appeared after {keys!r}")
            seen += os.read(self._fd, 1 << 20)
        elapsed = time.perf_counter() - began
        while select.select([self._fd], [], [], 0.2)[0]:
            os.read(self._fd, 1 << 20)
        return elapsed * 1000

    def peak_memory(self) -> float:
        """In MB."""
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())[1]) / 1024

    def quit(self) -> None:
        os.kill(self.pid, signal.SIGKILL)  # under nohup, closing its terminal would not end it
        os.close(self._fd)
        os.waitpid(self.pid, 0)


def visit(path: Path) -> Iterator[tuple[str, float]]:
    """Launch the UI once and go through its screens, yielding each measurement."""
    ui = Terminal(sys.executable, "-m", "recflect", "tui", "--db", str(path))
    yield "launch, ms", ui.time("", "How sure")
    yield "open the report, ms", ui.time("\r", "Heat map")
    yield "open the worst cases, ms", ui.time("w", LISTED)
    yield "go to the list's end, ms", ui.time("G", "›")
    for key in "capvcoO":
        yield "filter or sort, ms", ui.time(key, "status")
    ui.time("f", "fixed")
    yield "open a trace, ms", ui.time("\r", r"\[reason\]")
    for key, node in [("l", "reflect"), ("l", "refine"), ("h", "reflect"), ("h", "reason")] * 2:
        yield "next step, ms", ui.time(key, rf"\[{node}\]")
    for place in range(2, 8):
        yield "next case, ms", ui.time("n", f"› {place}/")
    yield "peak memory until then, MB", ui.peak_memory()
    ui.time("\x7f", LISTED)
    ui.time("c/", LISTED)
    yield "search, in the background, ms", ui.time("\x1b[200~high ratings\x1b[201~", LISTED)
    ui.quit()


def main(folder: Path, sizes: list[int], rounds: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    paths = {size: folder / f"traces-{size}.db" for size in sizes}
    for size, path in paths.items():
        prepare(path, size)
    found = defaultdict(lambda: defaultdict(list))
    for _ in range(rounds):
        for size, path in paths.items():
            for name, value in visit(path):
                found[name][size].append(value)
    print(f"{'medians':<30}{sizes[0]:>12,}{sizes[1]:>12,}{'ratio':>8}")
    for name, values in found.items():
        small, large = (statistics.median(values[size]) for size in sizes)
        print(f"{name:<30}{small:>12,.0f}{large:>12,.0f}{large / small:>8.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--traces", type=int, nargs=2, default=[100_000, 1_000_000], metavar=("SMALL", "LARGE"))
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    main(arguments.folder, arguments.traces, arguments.rounds)
