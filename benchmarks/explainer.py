"""What `Explainer` adds to a model call, and how it holds many callers at once. It prints JSON.

python benchmarks/explainer.py [CALLS]

Every call has another history, so that no cached reading of a text helps. The bare call posts a prompt of the same
length with the HTTP client alone.
"""

import asyncio
import json
import statistics
import sys
import time
from collections.abc import Awaitable, Callable
from itertools import count
from typing import Any

import httpx2
from server import running

import recflect

CALLERS, LATENCY, WARM_UP = 200, 0.5, 20
_numbers = count()


def case() -> tuple[list[dict[str, Any]], dict[str, Any]]:
    number = next(_numbers)
    rows = [
        {"title": f"Harbour Lights {number + row}", "categories": ["Drama"], "rating": 1 + (number + row) % 5}
        for row in range(20)
    ]
    return rows, {"title": f"Night Ferry {number}", "categories": ["Drama"]}


async def milliseconds(call: Callable[[], Awaitable[object]], times: int) -> list[float]:
    taken = []
    for _ in range(times):
        began = time.perf_counter()
        await call()
        taken.append(1000 * (time.perf_counter() - began))
    return taken


async def overhead(url: str, agent: str, times: int) -> dict[str, float]:
    """The median time of an explanation, minus that of as many bare calls as it makes."""
    async with (
        recflect.Explainer(model="m", base_url=url, agent=agent) as explainer,
        httpx2.AsyncClient(trust_env=False) as client,
    ):
        results = []

        async def explain() -> None:
            results.append(await explainer.aexplain(*case()))

        ours = statistics.median((await milliseconds(explain, WARM_UP + times))[WARM_UP:])
        assert all(result.text for result in results)
        calls = statistics.median(sum(len(step.calls) for step in result.steps) for result in results)
        messages = [{"role": each.role, "content": each.content} for each in results[0].steps[0].calls[0].messages]
        body = {"model": "m", "messages": messages}
        bare = await milliseconds(lambda: client.post(f"{url}/chat/completions", json=body), WARM_UP + times)
    added = ours - calls * statistics.median(bare[WARM_UP:])
    return {"calls": calls, "median_ms": ours, "added_ms": added, "added_ms_a_call": added / calls}


async def crowd(url: str, turns: int) -> dict[str, float]:
    """Each caller asks again as soon as it is answered."""
    async with recflect.Explainer(model="m", base_url=url, agent="single-pass") as explainer:
        failed = 0

        async def explain() -> None:
            nonlocal failed
            result = await explainer.aexplain(*case())
            failed += not result.text

        await explain()
        began = time.perf_counter()
        by_caller = await asyncio.gather(*(milliseconds(explain, turns) for _ in range(CALLERS)))
        seconds = time.perf_counter() - began
    taken = [each for caller in by_caller for each in caller]
    return {
        "callers": CALLERS,
        "server_ms": 1000 * LATENCY,
        "failed": failed,
        "median_ms": statistics.median(taken),
        "p99_ms": statistics.quantiles(taken, n=100)[98],
        "a_second": len(taken) / seconds,
    }


if __name__ == "__main__":
    times = int(sys.argv[1]) if sys.argv[1:] else 1000
    with running() as instant:
        figures = {agent: asyncio.run(overhead(instant, agent, times)) for agent in ("single-pass", "reflective")}
    with running(LATENCY) as slow:
        figures["crowd"] = asyncio.run(crowd(slow, max(1, times // CALLERS)))
    print(json.dumps(figures, indent=2))
