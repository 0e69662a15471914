"""The sections of benchmarks/speed.py that time the embedded engine, with real models."""

import json
import os
import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from importlib.resources import files
from pathlib import Path
from statistics import mean, median
from unittest.mock import patch

import httpx2
import server

import recflect
from recflect.core.progress import Progress
from recflect.models.embedded import convert
from recflect.models.embedded.engine import Tuning, serve
from recflect.models.embedded.weights import gguf_file, model_folder

SMALLEST, DEFAULT = (f"HuggingFaceTB/SmolLM2-{size}-Instruct" for size in ("135M", "360M"))
ROUNDS = 3
REQUESTS = 2  # of each kind of work, in `settings`
EXAM = [json.loads(line) for line in (files("recflect.checks") / "exam.jsonl").read_bytes().splitlines()]


def busy(options: Namespace) -> None:
    """One request on two cores: idle, idle with threads that never sleep, and beside a process that never waits."""
    model, cores = options.model or DEFAULT, os.sched_getaffinity(0)
    request = {**draft(EXAM[0], EXAM[0]), "max_tokens": 60, "ignore_eos": True}
    conditions = {
        "idle": nullcontext,
        "spinning": partial(patch.dict, os.environ, OMP_WAIT_POLICY="active"),
        "busy": busy_process,
    }
    seconds: dict[str, list[float]] = {name: [] for name in conditions}
    os.sched_setaffinity(0, sorted(cores)[:2])
    for _ in range(ROUNDS):
        for name, condition in conditions.items():
            with condition(), engine(model, 1, Tuning(threads=2)) as http:
                seconds[name].append(timed(http, [request]))
    os.sched_setaffinity(0, cores)
    idle, spinning, beside = map(median, seconds.values())
    print(f"{model}, one request. Idle: {idle:.2f} s, {idle / spinning - 1:+.0%} against threads that spin.")
    print(f"Beside one busy process: {beside:.2f} s, {beside / idle:.2f} times its idle time.")


def grid(options: Namespace) -> None:
    """One user's grid with both default agents, against the same requests with no cache of any kind."""
    model, db = options.model or SMALLEST, Path(options.folder) / "grid.db"
    with server.running() as url:  # so that imports are not timed
        recflect.compare(model="m", base_url=url, users=1, db=db.with_name("warm-up.db"))
    gguf_file(model, Progress())
    began = time.perf_counter()
    recflect.compare(model=model, users=1, db=db)
    whole = time.perf_counter() - began
    steps = (step for case in recflect.cases(db=db) for step in recflect.show(case["trace"], db=db)["steps"])
    calls = [step["call"] for step in steps if step["call"]]
    seconds = dict.fromkeys((False, True), 0.0)
    with engine(model, 1, Tuning()) as http:
        for call in calls:
            request = {"messages": call["messages"], **call["reply"]["parameters"], "cache_prompt": False}
            seconds[call["cached"]] += timed(http, [request])
    alone, distinct = sum(seconds.values()), seconds[False]
    read, written = (mean(call["reply"][f"{kind}_tokens"] for call in calls) for kind in ("prompt", "output"))
    print(f"{model}, one user's grid, with the engine's start: {whole:.0f} s.")
    print(f"Its {len(calls)} requests one by one: {alone:.0f} s, {alone / whole:.2f} times as long.")
    print(f"Without the drafts that agents share: {distinct:.0f} s, {distinct / whole:.2f} times.")
    print(f"A request has {read:.0f} tokens, and its answer {written:.0f}, on average.")


def settings(options: Namespace) -> None:
    """Seconds for two kinds of work, with one setting changed at a time."""
    model, rows = options.model or DEFAULT, list({row["history"][0]["title"]: row for row in EXAM}.values())[:REQUESTS]
    work = {
        "drafts for one history": [draft(rows[0], row) for row in rows],
        "revisions": [revision(row) for row in rows],
    }
    other, bits = requantised(model, Path(options.folder))
    changes = {
        "as shipped": (model, 1, Tuning()),
        "no speculation": (model, 1, Tuning(speculate=False)),
        "one thread": (model, 1, Tuning(threads=1)),
        "micro-batches of 512": (model, 1, Tuning(micro_batch=512)),
        "no flash attention": (model, 1, Tuning(flash_attention=False)),
        f"{REQUESTS} slots": (model, REQUESTS, Tuning()),
        bits: (str(other), 1, Tuning()),
    }
    print(f"{model}, seconds for {len(rows)} requests | {' | '.join(work)}")
    for name, (weights, slots, tuning) in changes.items():
        with engine(weights, slots, tuning) as http:
            timed(http, [{**asking("Hello."), "max_tokens": 1}])  # reads the weights from the disk
            print(f"{name} | {' | '.join(f'{timed(http, requests, slots):.1f}' for requests in work.values())}")


def requantised(model: str, folder: Path) -> tuple[Path, str]:
    """The model in 4 bits if it is shipped in 8, and the other way round, with the name of that format."""
    source, target = model_folder(model, Progress()), folder / "requantised.gguf"
    family = convert.family_of(model, *(convert.read_json(source / f"{name}.json") for name in ("config", "tokenizer")))
    other = replace(family, quantisation=convert.Q4 if family.quantisation == convert.Q8 else convert.Q8)
    with patch.object(convert, "family_of", return_value=other):
        convert.convert(source, target)
    return target, other.quantisation.name


def draft(user: dict, offer: dict) -> dict:
    rows = "\n".join(f'"{row["title"]}" ({", ".join(row["categories"])}) {row["rating"]}' for row in user["history"])
    return asking(f'My ratings:\n{rows}\n\nIn two short sentences, say why "{offer["item"]["title"]}" may suit me.')


def revision(row: dict) -> dict:
    return asking(f"Correct any misspelling, and keep all the other words. Answer with the text only.\n\n{row['text']}")


def asking(prompt: str) -> dict:
    return {"messages": [{"role": "user", "content": prompt}], "temperature": 0, "max_tokens": 50}


@contextmanager
def engine(model: str, slots: int, tuning: Tuning) -> Iterator[httpx2.Client]:
    with (
        serve(gguf_file(model, Progress()), slots, tuning) as (url, key),
        httpx2.Client(base_url=url, headers={"authorization": f"Bearer {key}"}, timeout=None, trust_env=False) as http,
    ):
        yield http


def timed(http: httpx2.Client, requests: list[dict], at_once: int = 1) -> float:
    began = time.perf_counter()
    with ThreadPoolExecutor(at_once) as pool:
        list(pool.map(lambda body: http.post("chat/completions", json=body).raise_for_status(), requests))
    return time.perf_counter() - began


@contextmanager
def busy_process() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()
