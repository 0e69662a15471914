"""One timed job, in a process of its own. Prints what it counted, its seconds and its peak memory as JSON.

python benchmarks/clients.py JOB CASES '{"url": ...}'

The job first runs on a few cases, untimed, so that imports are not counted. The setting `warm_up` changes the
others for that run.
"""

import asyncio
import json
import os
import random
import resource
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import TypedDict

# As long as Recflect's first prompt.
PROMPT = "".join(f'"Some Title {number}" (Sports, Northwind) 4/5\n' for number in range(50))
CASES_A_USER = 29  # the full grid: 25 perturbed, and the clean case with its three controls
WARM_UP = 2 * CASES_A_USER
GENRES = "Action Adventure Animation Comedy Crime Documentary Drama Fantasy Horror Musical Mystery Romance War Western"

Job = Callable[[], dict[str, float]]
LOOP = asyncio.Runner()  # ChatOpenAI's client lasts as long as the process, and works in one loop only


def compare(
    cases: int, url: str, calls: int, concurrency: int, data: str = "synthetic", reader: str = "patterns"
) -> Job:
    """Plans the cases, checks, scores and stores every trace, and works out the report."""
    import recflect

    agent = "single-pass" if calls == 1 else "reflective"
    settings = {"base_url": url, "model": "m", "agents": agent, "full": True, "users": -(-cases // CASES_A_USER)}
    settings |= {"data": data, "concurrency": concurrency, "reader": reader}
    return lambda: {"calls": recflect.compare(**settings)["agents"][agent]["sent"]}


def command(cases: int, url: str, calls: int, concurrency: int) -> Job:
    """The same on the command line, which owns its process and so has the garbage collector run less often."""
    from recflect.cli import main

    agent, users = "single-pass" if calls == 1 else "reflective", -(-cases // CASES_A_USER)
    flags = f"--base-url {url} --model m --agents {agent} --full --users {users} --concurrency {concurrency} --json"

    def run() -> dict[str, float]:
        sys.argv[1:] = "compare", *flags.split()
        with Path("report.json").open("w") as file, redirect_stdout(file), suppress(SystemExit):
            main()
        return {"calls": json.loads(Path("report.json").read_text())["agents"][agent]["sent"]}

    return run


def langgraph(cases: int, url: str, calls: int, concurrency: int) -> Job:
    """A chain of nodes that each call ChatOpenAI. It stores and scores nothing."""
    from langchain_openai import ChatOpenAI
    from langgraph.graph import StateGraph

    class State(TypedDict):
        text: str

    async def run() -> dict[str, float]:
        chat, work = ChatOpenAI(model="m", base_url=url, api_key="none", use_responses_api=False), iter(range(cases))

        async def node(state: State) -> State:
            return {"text": (await chat.ainvoke(PROMPT + state["text"])).text}

        graph = StateGraph(State).add_sequence([(str(n), node) for n in range(calls)]).set_entry_point("0").compile()

        async def worker() -> None:
            for case in work:
                await graph.ainvoke({"text": str(case)})

        await asyncio.gather(*(worker() for _ in range(concurrency)))
        return {"calls": cases * calls}

    return lambda: LOOP.run(run())


def inspect(cases: int, url: str, calls: int, concurrency: int) -> Job:
    """Its usual log, no display, and its cheapest scorer."""
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.scorer import includes
    from inspect_ai.solver import generate, user_message

    os.environ.update(LOCAL_BASE_URL=url, LOCAL_API_KEY="none")

    def run() -> dict[str, float]:
        steps = [generate(), *(step for _ in range(calls - 1) for step in (user_message("Again."), generate()))]
        samples = [Sample(PROMPT + str(case), target="fit") for case in range(cases)]
        task = inspect_ai.Task(samples, solver=steps, scorer=includes())
        [log] = inspect_ai.eval(task, model="openai-api/local/m", max_connections=concurrency, display="none")
        assert log.status == "success", log.error
        return {"calls": cases * calls}

    return run


def audit(cases: int) -> Job:
    """The exam's texts, from reading the file to the report. Four drawn rows make each history unlike the others."""
    import recflect

    exam = (Path(__file__).parents[1] / "checks" / "exam.jsonl").read_bytes()
    rows, draw = [json.loads(line) for line in exam.splitlines()], random.Random(cases)
    items = [{"title": f"Night Ferry {n}", "categories": draw.sample(GENRES.split(), 2)} for n in range(10_000)]
    with Path("texts.jsonl").open("w") as file:
        for number in range(cases):
            row = rows[number % len(rows)]
            older = [{**item, "rating": draw.randint(1, 5)} for item in draw.sample(items, 4)]
            given = {name: row[name] for name in ("scale", "item", "text")}
            print(json.dumps({"id": number, "history": older + row["history"], **given}), file=file)
    return lambda: {"texts": len(recflect.audit("texts.jsonl")["rows"])}


def read(cases: int, reader: str, step: int) -> Job:
    """`audit` on distinct English texts, filled up to 50 words. A `step` of -1 takes the file's last."""
    import recflect

    lines = (Path(__file__).parents[1] / "reader" / "calibration.jsonl").read_bytes().splitlines()
    rows = [row for row in map(json.loads, lines) if row["language"] == "en"][::step][:cases]
    filler = 5 * " It was made with unusual care, and rewards patience from beginning to end."
    filled = (row | {"text": " ".join((row["text"] + filler).split()[:50])} for row in rows)
    Path("texts.jsonl").write_text("\n".join(map(json.dumps, filled)))
    return lambda: {"texts": len(recflect.audit("texts.jsonl", reader=reader)["rows"])}


def generate(cases: int, url: str, concurrency: int, data: str, items: int) -> Job:
    """One recommendation for each user, with the default agent and the reply cache."""
    import recflect

    Path("recs.csv").write_text("\n".join(["user,item", *(f"{user},{user % items}" for user in range(cases))]))

    def run() -> dict[str, float]:
        settings = {"base_url": url, "model": "m", "data": data, "concurrency": concurrency}
        rows = recflect.generate(out="out.jsonl", db="cache.db", recommendations="recs.csv", **settings)["rows"]
        return {"rows": rows, "output": Path("out.jsonl").stat().st_size, "cache": Path("cache.db").stat().st_size}

    return run


def timed(job: Callable[..., Job], cases: int, settings: dict[str, object]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        run = job(cases, **settings)
        began, cpu = time.perf_counter(), time.process_time()
        return run() | {"seconds": time.perf_counter() - began, "cpu": time.process_time() - cpu}


if __name__ == "__main__":
    chosen, count, given = globals()[sys.argv[1]], int(sys.argv[2]), json.loads(sys.argv[3])
    warnings.simplefilter("ignore")  # of what a made-up log repeats
    changes = given.pop("warm_up", {})
    timed(chosen, WARM_UP, given | changes)
    figures = timed(chosen, count, given)
    print(json.dumps(figures | {"megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}))
