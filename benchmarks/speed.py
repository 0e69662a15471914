"""Every figure of docs/performance.md but the TUI's. Run it with nothing else running.

python benchmarks/speed.py [calls] [latency] [engine] [log] [scale] [--inspect-python PYTHON]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import server

HERE = Path(__file__).resolve().parent
CONCURRENCY = 16
CALLS = 1305
REPEATS = 3  # of the two close rivals; Inspect AI runs once


def client(name: str, url: str, *numbers: object, python: str = sys.executable) -> dict[str, float]:
    command = [python, str(HERE / "clients.py"), name, url, *map(str, numbers)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()[-1])


def calls(options: argparse.Namespace) -> None:
    pythons = {"recflect": sys.executable, "langgraph": sys.executable, "inspect": options.inspect_python}
    with server.running() as url:
        for each in (3, 1):
            rates: dict[str, list[float]] = {name: [] for name, python in pythons.items() if python}
            for name in [*rates, *("recflect", "langgraph") * (REPEATS - 1)]:
                timed = client(name, url, CALLS // each, each, CONCURRENCY, python=pythons[name])
                rates[name].append(timed["calls"] / timed["seconds"])
            for name, found in rates.items():
                ratio = median(rates["recflect"]) / median(found)
                print(f"{each} calls a case, {name}: {median(found):.0f} calls/s; Recflect is {ratio:.2f} times that")


def latency(options: argparse.Namespace) -> None:
    with server.running(0.5) as url:
        timed = client("recflect", url, 2900, 3, 64)
    rate = timed["calls"] / timed["seconds"]
    print(f"500 ms, 64 at once: {timed['calls']} calls, {rate:.1f} calls/s, {rate / 128:.1%} of the ideal")


def engine(options: argparse.Namespace) -> None:
    import httpx2

    import recflect
    from recflect.core.progress import Progress
    from recflect.models.embedded.engine import serve
    from recflect.models.embedded.weights import gguf_file

    weights, db = gguf_file(options.model, Progress()), Path(options.folder) / "engine.db"
    began = time.perf_counter()
    recflect.compare(model=options.model, users=1, db=db)
    grid = time.perf_counter() - began
    steps = (step for case in recflect.cases(db=db) for step in recflect.show(case["trace"], db=db)["steps"])
    requests = [step["call"] for step in steps if step["call"]]
    seconds = dict.fromkeys((False, True), 0.0)
    with (
        serve(weights, 1) as (url, key),
        httpx2.Client(headers={"authorization": f"Bearer {key}"}, timeout=600) as http,
    ):
        for call in requests:
            body = {"messages": call["messages"], **call["reply"]["parameters"], "cache_prompt": False}
            began = time.perf_counter()
            http.post(f"{url}/chat/completions", json=body).raise_for_status()
            seconds[call["cached"]] += time.perf_counter() - began
    whole, distinct = sum(seconds.values()), seconds[False]
    print(
        f"The grid, start-up included: {grid:.0f} s. Its {len(requests)} requests one by one: {whole:.0f} s, ", end=""
    )
    print(f"{whole / grid:.2f} times as long; the distinct ones alone: {distinct:.0f} s, {distinct / grid:.2f} times")


def log(options: argparse.Namespace) -> None:
    path = made_up_log(options.folder, 10_000_000, 200_000, 30_000)
    with server.running() as url:
        began = time.perf_counter()
        timed = client("recflect", url, 580, 1, CONCURRENCY, path)
    seconds = time.perf_counter() - began
    print(f"10 million rows, to the report of a 20-user grid: {seconds:.0f} s, {timed['megabytes']:,.0f} MB")


def scale(options: argparse.Namespace) -> None:
    path = made_up_log(options.folder, 120_000, 4000, 500)
    with server.running() as url:
        for cases in (10_000, 100_000):
            timed = client("recflect", url, cases, 1, CONCURRENCY, path)
            each = 1000 * timed["seconds"] / timed["calls"]
            print(
                f"{timed['calls']:,} cases: {timed['seconds']:.0f} s, {each:.2f} ms each, {timed['megabytes']:.0f} MB"
            )


def made_up_log(folder: str, rows: int, users: int, items: int) -> Path:
    """Made in another process, since a child's peak memory starts from its parent's."""
    path = Path(folder) / f"log-{rows}"
    subprocess.run([sys.executable, str(HERE / "made_up_log.py"), *map(str, (path, rows, users, items))], check=True)
    return path


if __name__ == "__main__":
    parts = {each.__name__: each for each in (calls, latency, engine, log, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"Of {', '.join(parts)}. Default: all.")
    parser.add_argument("--inspect-python", help="The Python of an environment with inspect-ai and openai.")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    chosen = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory() as chosen.folder:
        for part in chosen.parts or parts:
            parts[part](chosen)
