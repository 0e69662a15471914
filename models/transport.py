"""ChatOpenAI, set up so that it sends nothing unasked and drops nothing that came."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import httpx2
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from recflect.core.trace import Message
from recflect.models.endpoint import Endpoint

_PLAIN_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-length", "content-type", "user-agent"}
_SDK_HEADER = "x-stainless-raw-response"  # the SDK reads this back from its own request


class Answer(NamedTuple):
    text: str
    reasoning: str
    finish_reason: str | None
    prompt_tokens: object
    output_tokens: object


class _Chat(ChatOpenAI):
    def _create_chat_result(self, response: Any, generation_info: dict[str, Any] | None = None) -> ChatResult:
        result = super()._create_chat_result(response, generation_info)
        message = response.choices[0].message
        reasoning = getattr(message, "reasoning_content", None) or getattr(message, "reasoning", None)
        result.generations[0].message.additional_kwargs["reasoning"] = reasoning if isinstance(reasoning, str) else ""
        return result

    def _convert_chunk_to_generation_chunk(self, chunk: dict[str, Any], *rest: Any) -> ChatGenerationChunk | None:
        converted = super()._convert_chunk_to_generation_chunk(chunk, *rest)
        delta = (chunk.get("choices") or [{}])[0].get("delta") or {}
        if converted and isinstance(reasoning := delta.get("reasoning_content") or delta.get("reasoning"), str):
            converted.message.additional_kwargs["reasoning"] = reasoning
        return converted


async def ask(chat: ChatOpenAI, messages: Sequence[Message], parameters: dict[str, Any]) -> Answer:
    answer = await chat.ainvoke([(each.role, each.content) for each in messages], extra_body=parameters)
    usage = answer.response_metadata.get("token_usage") or {}
    counts = usage.get("prompt_tokens"), usage.get("completion_tokens")
    return Answer(
        answer.text, answer.additional_kwargs["reasoning"], answer.response_metadata.get("finish_reason"), *counts
    )


async def stream(
    chat: ChatOpenAI, messages: Sequence[Message], parameters: dict[str, Any], on_text: Callable[[str], None]
) -> Answer:
    text, reasoning, finish_reason, usage = "", "", None, None
    turns = [(each.role, each.content) for each in messages]
    streaming = chat.model_copy(update={"disable_streaming": False})
    async for chunk in streaming.astream(turns, extra_body=parameters, stream_usage=True):
        reasoning += chunk.additional_kwargs.get("reasoning", "")
        finish_reason, usage = (
            chunk.response_metadata.get("finish_reason", finish_reason),
            chunk.usage_metadata or usage,
        )
        if chunk.text:
            on_text(text := text + chunk.text)
    if finish_reason is None:
        raise ValueError("the stream broke off")
    return Answer(text, reasoning, finish_reason, usage and usage["input_tokens"], usage and usage["output_tokens"])


def http_client(endpoint: Endpoint, concurrency: int) -> httpx2.AsyncClient:
    async def keep_account_private(request: httpx2.Request) -> None:
        """The SDK adds the organisation, project and custom headers of the environment, whatever the host."""
        if not endpoint.own_account:
            for name in set(request.headers) - _PLAIN_HEADERS - {_SDK_HEADER}:
                del request.headers[name]
        if endpoint.key:
            request.headers["authorization"] = f"Bearer {endpoint.key}"
        else:
            request.headers.pop("authorization", None)

    return httpx2.AsyncClient(
        event_hooks={"request": [keep_account_private]},
        limits=httpx2.Limits(max_connections=concurrency, max_keepalive_connections=concurrency),
        trust_env=not endpoint.is_loopback,
    )


def chat_model(endpoint: Endpoint, client: httpx2.AsyncClient, timeout: float) -> ChatOpenAI:
    return _Chat(
        model=endpoint.model,
        base_url=endpoint.url,
        api_key=SecretStr("set by the request hook"),
        http_async_client=client,
        openai_proxy=None,
        timeout=timeout,
        max_retries=0,
        use_responses_api=False,
        disable_streaming=True,
    )
