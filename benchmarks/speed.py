"""The figures of docs/performance.md. Run it on Linux, with nothing else running.

python benchmarks/speed.py [SECTION ...] [--inspect-python PYTHON] [--other-release DIR] [--model NAME] [--scale N]

With no section it runs calls, latency, audit, row, busy and grid. The others are readers, log, cases and settings.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path
from statistics import median

import engine
import server

HERE = Path(__file__).resolve().parent
CONCURRENCY = 16
CALLS = 1305
REPEATS = 5  # the rivals take turns, since the pace of a shared machine drifts
LATENCY = 0.5
MANY_USERS, NIGHT_HOURS = 10_000_000, 8


def calls(options: argparse.Namespace) -> None:
    """Calls a second against a server that answers at once."""
    pythons = {**dict.fromkeys(("compare", "command", "langgraph"), sys.executable), "inspect": options.inspect_python}
    with server.running() as url:
        for each in (3, 1):
            rates: dict[str, list[float]] = {name: [] for name, python in pythons.items() if python}
            for name in [*rates] * REPEATS:
                timed = job(name, CALLS // each * options.scale, pythons[name], url=url, calls=each)
                rates[name].append(timed["calls"] / timed["seconds"])
            for name, found in rates.items():
                print(f"{each} a case. {name}: {median(found):.0f} a second, {min(found):.0f} to {max(found):.0f}.")


def latency(options: argparse.Namespace) -> None:
    """The share of a slow server's limit that is reached, over the whole job and while its cases are under way."""
    for at_once, name in product((16, 64), ("compare", "langgraph")):
        with server.running(LATENCY) as url, server.running() as instant:
            size = 45 * at_once * options.scale
            timed = job(name, size, url=url, calls=3, concurrency=at_once, warm_up={"url": instant})
            times = server.arrival_times(url)
        middle, ideal = times[len(times) // 10 : -len(times) // 10], at_once / LATENCY
        whole, midway = timed["calls"] / timed["seconds"], (len(middle) - 1) / (middle[-1] - middle[0])
        print(f"{name}, {at_once} at a time: {whole / ideal:.1%} of the ideal {ideal:.0f} calls a second; ", end="")
        print(f"{midway / ideal:.1%} in the middle four fifths.")


def audit(options: argparse.Namespace) -> None:
    """Texts a second with no model, on one core."""
    cores, releases = os.sched_getaffinity(0), ["", *filter(None, [options.other_release])]
    os.sched_setaffinity(0, [min(cores)])
    for texts, repeats in ((5_000, REPEATS), (100_000, 1)):
        runs = [job("audit", texts * options.scale, release=each) for each in releases * repeats]
        for place, release in enumerate(releases):
            rate = median(timed["texts"] / timed["seconds"] for timed in runs[place :: len(releases)])
            print(f"{release or 'This release'}, {texts:,} texts: {rate:.0f} a second, {memory(runs[place])}.")
    os.sched_setaffinity(0, cores)


def readers(options: argparse.Namespace) -> None:
    """What each reader costs: a text of `audit` on one core, and calls a second on all."""
    cores = os.sched_getaffinity(0)
    for reader in ("patterns", "trained"):
        os.sched_setaffinity(0, [min(cores)])
        timed = job("read", 300, reader=reader, step=1, warm_up={"step": -1})
        os.sched_setaffinity(0, cores)
        print(f"{reader}: {1000 * timed['seconds'] / timed['texts']:.0f} ms for a text of 50 words, {memory(timed)}.")
        with server.running() as url:
            timed = job("compare", CALLS // 3, url=url, calls=3, reader=reader)
        print(f"{reader}: {timed['calls'] / timed['seconds']:.0f} calls a second with `reflective`.")


def row(options: argparse.Namespace) -> None:
    """What `generate` spends on a row, and what follows for ten million."""
    users, items = 1500, 500
    data, runs = made_up_log(options.folder, 30 * users, users, items), []
    # The difference of two runs leaves out what is spent once, on the log and its models.
    for rows in (users // 15, users):
        with server.running() as url, server.running() as other:
            timed = job("generate", rows * options.scale, url=url, data=data, items=items, warm_up={"url": other})
            runs.append(timed | {"calls": len(server.arrival_times(url))})
    more = {name: runs[1][name] - runs[0][name] for name in runs[0]}
    sent, cpu, output, cache = (more[name] / more["rows"] for name in ("calls", "cpu", "output", "cache"))
    print(f"A row: {sent:.1f} calls, {1000 * cpu:.1f} ms of processor, {output:,.0f} B of output, {cache:,.0f} cached.")
    hours, rate = MANY_USERS * cpu / 3600, MANY_USERS * sent / NIGHT_HOURS / 3600
    print(f"{MANY_USERS:,} rows: {hours:.0f} core-hours, {MANY_USERS * output / 1e9:.1f} GB of output, ", end="")
    print(f"{MANY_USERS * cache / 1e9:.1f} GB cached.")
    print(f"In {NIGHT_HOURS} hours: {hours / NIGHT_HOURS:.1f} cores, and {rate:,.0f} calls a second, ", end="")
    print(f"which is {rate * LATENCY:,.0f} at a time if each takes {LATENCY} s.")


def log(options: argparse.Namespace) -> None:
    """A large log, from reading it to the report of a 20-user grid."""
    rows = int(10_000_000 * options.scale)
    data = made_up_log(options.folder, rows, rows // 50, 30_000)
    with server.running() as url:
        timed = job("compare", 580, url=url, calls=1, data=data, warm_up={"data": "synthetic"})
    print(f"{rows:,} rows: {timed['seconds']:.0f} s, {memory(timed)}.")


def cases(options: argparse.Namespace) -> None:
    """Whether a comparison's time grows in step with its cases."""
    data = made_up_log(options.folder, 120_000, 4000, 500)
    with server.running() as url:
        for count in (10_000, 100_000):
            timed = job("compare", count * options.scale, url=url, calls=1, data=data)
            each = 1000 * timed["seconds"] / timed["calls"]
            print(f"{timed['calls']:,} cases: {timed['seconds']:.0f} s, {each:.2f} ms each, {memory(timed)}.")


def job(
    name: str, size: float, python: str = sys.executable, release: str = "", **settings: object
) -> dict[str, float]:
    settings = {"concurrency": CONCURRENCY, **settings} if "url" in settings else settings
    command = [python, str(HERE / "clients.py"), name, str(round(size)), json.dumps(settings)]
    ended = subprocess.run(command, check=True, stdout=subprocess.PIPE, env=os.environ | {"PYTHONPATH": release})
    return json.loads(ended.stdout.splitlines()[-1])


def memory(timed: dict[str, float]) -> str:
    return f"{timed['megabytes']:,.0f} MB at the peak"


def made_up_log(folder: str, rows: int, users: int, items: int) -> str:
    """Made in another process, since a child's peak memory starts from its parent's."""
    path = Path(folder) / f"log-{rows}"
    subprocess.run([sys.executable, str(HERE / "made_up_log.py"), *map(str, (path, rows, users, items))], check=True)
    return str(path)


if __name__ == "__main__":
    usual = (calls, latency, audit, row, engine.busy, engine.grid)
    sections = {each.__name__: each for each in (*usual, readers, log, cases, engine.settings)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sections", nargs="*", metavar="SECTION")
    parser.add_argument("--inspect-python", help="The Python of an environment with inspect-ai and openai.")
    parser.add_argument("--other-release", help="For audit: a folder filled by `pip install --no-deps --target`.")
    parser.add_argument("--model", help="For the engine's sections. Default: the 135M for grid, or else the 360M.")
    parser.add_argument("--scale", type=float, default=1.0, help="Multiplies the size of the jobs with no model.")
    chosen = parser.parse_args()
    if unknown := set(chosen.sections) - set(sections):
        parser.error(f"there is no section {min(unknown)!r}. Choose from: {', '.join(sections)}.")
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as chosen.folder:
        for section in [sections[name] for name in chosen.sections] or usual:
            print(f"== {section.__name__}: {section.__doc__}")
            began = time.perf_counter()
            section(chosen)
            print(f"({time.perf_counter() - began:.0f} s)\n")
