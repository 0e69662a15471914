"""Seeing an own agent's nodes and model calls, through LangChain's callbacks."""

import json
import threading
import time
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langchain_core.outputs import LLMResult
from langchain_core.tracers.context import register_configure_hook
from langgraph.errors import GraphBubbleUp

from recflect.agents.own.payload import read_message
from recflect.agents.own.updates import readable, saved
from recflect.core.calls import Call, Message, Reply, Role
from recflect.core.failures import describe_failure
from recflect.core.text import whole_characters
from recflect.core.trace import Step

# Only these of a model's settings are stored. Others may hold a key.
_PARAMETERS = ("temperature", "seed", "top_p", "max_tokens", "max_completion_tokens")
_ROLES: dict[str, Role] = {"system": "system", "ai": "assistant"}

current: ContextVar["Observer | None"] = ContextVar("recflect_observer", default=None)
register_configure_hook(current, inheritable=True)


@dataclass
class _Node:
    name: str
    text: str = ""
    saved: str = ""
    calls: list[Call] = field(default_factory=list)

    @property
    def step(self) -> Step:
        first, others = next(iter(self.calls), None), tuple(self.calls[1:])
        text = self.text or "\n".join(call.reply.raw for call in self.calls)
        return Step("own", text, first, other_calls=others, name=self.name, saved=self.saved)


class Observer(BaseCallbackHandler):
    """Collects a step for each node of the outermost graph, and one named `name` for calls made outside any node.

    `given` is the agent's input. `tell` hears of each answered call and each ended node, in whichever thread it ran.
    """

    run_inline = True

    def __init__(self, name: str, given: Mapping[str, Any], tell: Callable[[Step | Call], None]) -> None:
        self._given, self._tell, self._lock = given, tell, threading.Lock()
        self._outside = _Node(name)
        self._nodes: dict[UUID, _Node] = {}
        self._node_of: dict[UUID | None, _Node] = {}
        self._asked: dict[UUID, tuple[_Node, Call, float]] = {}

    def steps(self) -> tuple[Step, ...]:
        """In the order in which they started."""
        with self._lock:
            outside = [self._outside] if self._outside.calls else []
            return tuple(node.step for node in (*self._nodes.values(), *outside))

    def on_chain_start(
        self, serialized: Any, inputs: Any, *, run_id: UUID, parent_run_id: UUID | None = None, **about: Any
    ) -> None:
        tags = about.get("tags") or ()
        is_node = any(tag.startswith("graph:step:") for tag in tags) and "langsmith:hidden" not in tags
        with self._lock:
            if parent_run_id in self._node_of:
                self._node_of[run_id] = self._node_of[parent_run_id]
            elif is_node and about.get("name") != "__start__":
                self._node_of[run_id] = self._nodes[run_id] = _Node(str(about.get("name")))

    def on_tool_start(
        self, serialized: Any, input_str: str, *, run_id: UUID, parent_run_id: UUID | None = None, **about: Any
    ) -> None:
        self.on_chain_start(serialized, input_str, run_id=run_id, parent_run_id=parent_run_id)

    def on_retriever_start(
        self, serialized: Any, query: str, *, run_id: UUID, parent_run_id: UUID | None = None, **about: Any
    ) -> None:
        self.on_chain_start(serialized, query, run_id=run_id, parent_run_id=parent_run_id)

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **about: Any) -> None:
        if node := self._nodes.get(run_id):
            if isinstance(outputs, dict):
                # A node that returns the whole state would otherwise undo a fork's edit of the history.
                outputs = {key: value for key, value in outputs.items() if not self._is_input(key, value)}
            node.text, node.saved = readable(outputs), saved(outputs)
            self._tell(node.step)

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **about: Any) -> None:
        if (node := self._nodes.get(run_id)) and not isinstance(error, GraphBubbleUp):
            node.text = describe_failure(error)
            self._tell(node.step)

    def on_chat_model_start(
        self,
        serialized: Any,
        messages: list[list[BaseMessage]],
        *,
        run_id: UUID,
        parent_run_id: UUID | None = None,
        **about: Any,
    ) -> None:
        settings, metadata = about.get("invocation_params") or {}, about.get("metadata") or {}
        model = str(metadata.get("ls_model_name") or settings.get("model") or settings.get("_type"))
        parameters = {"model": model} | {name: settings[name] for name in _PARAMETERS if settings.get(name) is not None}
        sent = tuple(Message(_ROLES.get(each.type, "user"), _content(each)) for each in messages[0])
        node = self._node_of.get(parent_run_id, self._outside)
        self._asked[run_id] = node, Call(model, sent, Reply("error", parameters=parameters)), time.perf_counter()

    def on_llm_start(self, serialized: Any, prompts: list[str], **about: Any) -> None:
        self.on_chat_model_start(serialized, [[HumanMessage(prompts[0])]], **about)

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **about: Any) -> None:
        first = response.generations[0][0]
        message = getattr(first, "message", None) or AIMessage(first.text)
        usage, read = getattr(message, "usage_metadata", None) or {}, read_message(message, first.generation_info)
        self._answered(
            run_id,
            # A call of a tool has no text, and is whole.
            status="ok" if read.status == "empty" else read.status,
            text=read.text,
            raw=_content(message),
            reasoning=read.reasoning,
            error=read.error,
            prompt_tokens=usage.get("input_tokens"),
            output_tokens=usage.get("output_tokens"),
        )

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **about: Any) -> None:
        self._answered(run_id, error=describe_failure(error))

    def _answered(self, run_id: UUID, **fields: Any) -> None:
        node, call, started = self._asked.pop(run_id)
        reply = replace(call.reply, seconds=round(time.perf_counter() - started, 3), **fields)
        with self._lock:
            node.calls.append(call := replace(call, reply=reply))
        if reply.status != "error" or reply.prompt_tokens:
            self._tell(call)

    def _is_input(self, key: str, value: object) -> bool:
        return (
            key != "messages"
            and key in self._given
            and type(value) is type(self._given[key])
            and value == self._given[key]
        )


def _content(message: BaseMessage) -> str:
    """A message's text, and a line for each tool that it calls."""
    tools = (
        f"{each['name']}({json.dumps(each['args'], ensure_ascii=False, default=repr)})"
        for each in getattr(message, "tool_calls", ())
    )
    return whole_characters("\n".join(filter(None, (message.text, *tools))))
