"""Running an own agent on one case. Whatever it does, the result is a trace."""

import asyncio
import contextvars
import inspect
import json
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from operator import itemgetter
from typing import Any

from langchain_core.runnables import Runnable
from langsmith import tracing_context
from rapidfuzz import fuzz

from recflect.agents.own import graphs, observer
from recflect.agents.own.payload import payload, read_returned
from recflect.agents.task import Task
from recflect.core.calls import Call, Message, Reply
from recflect.core.failures import describe_failure
from recflect.core.options.writing import WritingOptions
from recflect.core.records import Inputs
from recflect.core.text import words
from recflect.core.threads import in_thread, loop_for_users_code
from recflect.core.trace import Step, Trace

SAME_WORDS = 90  # least likeness, of 100


async def run_own_agent(
    name: str,
    agent: Any,
    inputs: Inputs,
    task: Task,
    seed: int,
    options: WritingOptions,
    charge: Callable[[Sequence[Call]], None],
    on_step: Callable[[Step], None],
    kept: Sequence[Step] = (),
) -> Trace:
    """Return a step for each node that ran, and then the answer as a `reason` step. A fork gives the nodes `kept`.

    `charge` gets the calls so far after each one, and none at the end if the agent answered with none seen.
    Nothing is cached between runs, since the agent's code may have changed.
    """
    loop, events, given = asyncio.get_running_loop(), asyncio.Queue[Step | Call | None](), payload(inputs, seed)

    def tell(event: Step | Call | None) -> None:
        with suppress(RuntimeError):  # an agent that timed out may outlive this loop
            loop.call_soon_threadsafe(events.put_nowait, event)

    watching, ended, calls = observer.Observer(name, given, tell), 0, []
    # The agent gets a copy of the inputs, which it is free to change.
    work = _ask(graphs.replaying(agent, kept) if kept else agent, payload(inputs, seed), watching, options.langsmith)
    # A fresh context keeps a graph that called Recflect from taking this one for its subgraph.
    future = contextvars.Context().run(asyncio.run_coroutine_threadsafe, work, loop_for_users_code())
    future.add_done_callback(lambda _: tell(None))
    try:
        async with asyncio.timeout(options.timeout):
            while (event := await events.get()) is not None:
                if isinstance(event, Call):
                    calls.append(event)
                    charge(calls)
                elif (ended := ended + 1) > len(kept):
                    on_step(event)
        reply = Reply("error", error="the agent was cancelled") if future.cancelled() else future.result()
    except TimeoutError:
        reply = Reply("error", error=f"no answer within {options.timeout:g} s (see --timeout)")
    finally:
        future.cancel()
    if reply.status == "ok" and not (calls or kept):
        charge(calls)
    steps = (*kept, *watching.steps()[len(kept) :])
    call = Call(name, (Message("user", json.dumps(given, ensure_ascii=False)),), reply)
    await task.read_aside(reply.text, inputs)
    answer = Step("reason", reply.text, _own_call(call, steps), cited=task.check(reply.text, inputs).rows)
    for step in (*steps[max(ended, len(kept)) :], answer):
        on_step(step)
    return Trace((*steps, answer), "call-failed" if reply.status == "error" else "single-call", len(steps))


async def _ask(agent: Any, case: dict[str, Any], watching: observer.Observer, traced: bool) -> Reply:
    observer.current.set(watching)
    started = time.perf_counter()
    try:
        with tracing_context(enabled=traced):
            if isinstance(agent, Runnable):
                answer = await graphs.invoke(agent, case)
            elif hasattr(agent, "ainvoke"):
                answer = await agent.ainvoke(case)
            else:
                answer = await asyncio.wrap_future(in_thread(_called, agent, case))
            reply = read_returned(await answer if inspect.isawaitable(answer) else answer)
    except BaseException as error:  # even sys.exit() is one failed case
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        return Reply("error", error=describe_failure(error.args[0] if isinstance(error, _Raised) else error))
    return replace(reply, seconds=time.perf_counter() - started, at_limit=False)


class _Raised(Exception):
    """Carries an exception out of a thread. A future would mangle some, such as StopIteration and TimeoutError."""


def _called(function: Callable[[dict[str, Any]], Any], case: dict[str, Any]) -> Any:
    try:
        return function(case)
    except BaseException as error:
        raise _Raised(error) from None


def _own_call(call: Call, steps: Sequence[Step]) -> Call | None:
    """An agent whose model calls can't be seen counts as one call. Otherwise they count, and this marks a failure."""
    seen, reply = [each.reply for step in steps for each in step.calls], call.reply
    if not seen:
        return call
    # The agent may have trimmed or tidied a broken answer, or put words around it.
    said = " ".join(words(reply.text))
    heard = [(each, " ".join(words(each.text))) for each in seen]
    alike = [(fuzz.ratio(text, said), each) for each, text in heard if fuzz.partial_ratio(text, said) >= SAME_WORDS]
    source = max(reversed(alike), key=itemgetter(0))[1] if alike else None if reply.text else seen[-1]
    if source and source.status in ("cut-off", "filtered") and reply.status != "error":
        reply = replace(reply, status=source.status)
    failed = replace(call, reply=replace(reply, prompt_tokens=0, output_tokens=0, seconds=0))
    return None if reply.status == "ok" else failed
