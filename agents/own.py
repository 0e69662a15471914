"""The user's own agent, named as `module:name`: a function, or a compiled LangGraph graph."""

import asyncio
import importlib
import inspect
import json
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from recflect.agents.task import Task
from recflect.core.calls import Call, Message, Reply
from recflect.core.errors import InputError
from recflect.core.records import Inputs, Item
from recflect.core.text import one_line, whole_characters
from recflect.core.trace import Step, Trace


def load_agent(name: str) -> Any:
    module, _, attribute = name.partition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        agent = getattr(importlib.import_module(module), attribute)
    except Exception as error:  # importing runs the user's code
        raise InputError(
            f"Can't load the agent {name}: {_describe(error)}. Write module:name, for a module in this folder."
        ) from None
    if not callable(agent) and not hasattr(agent, "ainvoke"):
        raise InputError(f"The agent {name} is neither a function nor a compiled graph. For a graph, call .compile().")
    return agent


async def run_own_agent(name: str, inputs: Inputs, task: Task, seed: int, timeout: float) -> Trace:
    """What the agent does inside can't be seen, so it is one step and one call. It is never cached: code changes."""
    agent, started = load_agent(name), time.perf_counter()
    case = {
        "history": [
            {**_item(row.item), "rating": row.rating, "time": row.time, "review": row.review} for row in inputs.history
        ],
        "item": {**_item(inputs.item), "rating": inputs.rating},
        "scale": [inputs.scale.low, inputs.scale.high],
        "seed": seed,
    }
    given = (Message("user", json.dumps(case, ensure_ascii=False)),)
    try:
        async with asyncio.timeout(timeout):
            raw = await _ask(agent, case)
        reply = Reply("ok" if raw.strip() else "empty", raw.strip(), raw, seconds=time.perf_counter() - started)
    except Exception as error:  # the user's code may raise anything, and that is one failed case
        reply = Reply("error", error=_describe(error))
    step = Step("reason", reply.text, Call(name, given, reply), cited=task.check(reply.text, inputs).rows)
    return Trace((step,), "call-failed" if reply.status == "error" else "single-call")


async def _ask(agent: Any, case: dict[str, Any]) -> str:
    answer = agent.ainvoke(case) if hasattr(agent, "ainvoke") else await asyncio.to_thread(agent, case)
    answer = await answer if inspect.isawaitable(answer) else answer
    text = answer.get("text") if isinstance(answer, Mapping) else answer
    if not isinstance(text, str):
        raise TypeError('the agent must return a string, or a dict with one under "text"')
    return whole_characters(text)


def _item(item: Item) -> dict[str, object]:
    return {"id": item.id, "title": item.name, "categories": list(item.categories), "attributes": list(item.attributes)}


def _describe(error: Exception) -> str:
    return one_line(f"{type(error).__name__}: {error}").rstrip(".: ")
