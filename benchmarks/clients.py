"""One timed client. Prints its calls, seconds and peak memory as JSON. Imports are not timed.

python benchmarks/clients.py recflect|langgraph|inspect URL CASES CALLS_A_CASE CONCURRENCY [DATA]
"""

import asyncio
import json
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypedDict

# As long as Recflect's first prompt.
PROMPT = "".join(f'"Some Title {number}" (Sports, Northwind) 4/5\n' for number in range(50))
CASES_A_USER = 29  # the full grid: 25 perturbed, and the clean case with its three controls


def recflect(url: str, cases: int, calls: int, concurrency: int, data: str = "synthetic") -> Callable[[], int]:
    """Reads the data, plans the cases, stores and scores every trace, and works out the report."""
    import recflect
    import recflect.evaluation.jobs
    import recflect.evaluation.running.runner
    import recflect.models.client

    agent = "single-pass" if calls == 1 else "reflective"
    settings = {"base_url": url, "model": "m", "agents": agent, "full": True, "users": -(-cases // CASES_A_USER)}
    return lambda: recflect.compare(**settings, data=data, concurrency=concurrency)["agents"][agent]["sent"]


def langgraph(url: str, cases: int, calls: int, concurrency: int) -> Callable[[], int]:
    """A chain of nodes that each call ChatOpenAI. It stores and scores nothing."""
    from langchain_openai import ChatOpenAI
    from langgraph.graph import StateGraph

    class State(TypedDict):
        text: str

    async def run() -> int:
        chat, work = ChatOpenAI(model="m", base_url=url, api_key="none", use_responses_api=False), iter(range(cases))

        async def node(state: State) -> State:
            return {"text": (await chat.ainvoke(PROMPT + state["text"])).text}

        graph = StateGraph(State).add_sequence([(str(n), node) for n in range(calls)]).set_entry_point("0").compile()

        async def worker() -> None:
            for case in work:
                await graph.ainvoke({"text": str(case)})

        await asyncio.gather(*(worker() for _ in range(concurrency)))
        return cases * calls

    return lambda: asyncio.run(run())


def inspect(url: str, cases: int, calls: int, concurrency: int) -> Callable[[], int]:
    """Its usual log, no display, and its cheapest scorer."""
    import inspect_ai
    import openai  # noqa: F401  (or its import would be timed)
    from inspect_ai.dataset import Sample
    from inspect_ai.scorer import includes
    from inspect_ai.solver import generate, user_message

    os.environ.update(LOCAL_BASE_URL=url, LOCAL_API_KEY="none")

    def run() -> int:
        steps = [generate(), *(step for _ in range(calls - 1) for step in (user_message("Again."), generate()))]
        samples = [Sample(PROMPT + str(case), target="fit") for case in range(cases)]
        task = inspect_ai.Task(samples, solver=steps, scorer=includes())
        [log] = inspect_ai.eval(task, model="openai-api/local/m", max_connections=concurrency, display="none")
        assert log.status == "success", log.error
        return cases * calls

    return run


if __name__ == "__main__":
    name, url, cases, calls, concurrency, *data = sys.argv[1:]
    job = globals()[name](url, int(cases), int(calls), int(concurrency), *(str(Path(each).resolve()) for each in data))
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        began, cpu = time.perf_counter(), time.process_time()
        made = job()
        seconds, cpu = time.perf_counter() - began, time.process_time() - cpu
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps({"calls": made, "seconds": seconds, "cpu": cpu, "megabytes": megabytes}))
