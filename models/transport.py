"""ChatOpenAI, set up so that it sends nothing unasked and drops nothing that came."""

import json
import math
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, cast

import httpx2
from langchain_core.messages import BaseMessage, convert_to_messages
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from recflect.core.calls import Message
from recflect.core.text import whole_characters
from recflect.models.endpoint import Endpoint

_PLAIN_HEADERS = set(b"host accept accept-encoding connection content-length content-type user-agent".split())


class Answer(NamedTuple):
    text: str
    reasoning: str
    finish_reason: str | None
    prompt_tokens: object
    output_tokens: object
    first_tokens: tuple[tuple[str, float], ...] = ()


class _Chat(ChatOpenAI):
    @cached_property
    def _route(self) -> tuple[httpx2.URL, httpx2.Headers]:
        headers = {name: text for name, text in self.root_async_client.default_headers.items() if isinstance(text, str)}
        return httpx2.URL(f"{self.openai_api_base}/chat/completions"), httpx2.Headers(headers)

    async def _agenerate(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        """ChatOpenAI writes the request and reads the reply. The SDK's slow layer between the two is left out."""
        body = json.dumps(self._get_request_payload(messages, stop=stop) | kwargs["extra_body"]).encode()
        url, headers = self._route
        client = cast(httpx2.AsyncClient, self.http_async_client)
        response = await client.send(httpx2.Request("POST", url, content=body, headers=headers))
        if not response.is_success:
            raise self.root_async_client._make_status_error_from_response(response)
        reply = response.json()
        result = self._create_chat_result(reply)
        result.generations[0].message.additional_kwargs["reasoning"] = _reasoning(reply["choices"][0]["message"])
        return result

    def _convert_chunk_to_generation_chunk(self, chunk: dict[str, Any], *rest: Any) -> ChatGenerationChunk | None:
        converted = super()._convert_chunk_to_generation_chunk(chunk, *rest)
        delta = (chunk.get("choices") or [{}])[0].get("delta") or {}
        if converted:
            converted.message.additional_kwargs["reasoning"] = _reasoning(delta)
        return converted


def _reasoning(message: dict[str, Any]) -> str:
    found = message.get("reasoning_content") or message.get("reasoning")
    return found if isinstance(found, str) else ""


async def ask(chat: ChatOpenAI, messages: Sequence[Message], parameters: dict[str, Any], traced: bool) -> Answer:
    """LangChain's callbacks cost as much as the request itself, and serve only LangSmith."""
    turns = list(map(_turn, messages))
    if traced:
        whole = await chat.agenerate([turns], extra_body=parameters)
        first, about = cast(ChatGeneration, whole.generations[0][0]), whole.llm_output
    else:
        result = await chat._agenerate(turns, extra_body=parameters)
        first, about = result.generations[0], result.llm_output
    usage, finish_reason = (about or {}).get("token_usage") or {}, (first.generation_info or {}).get("finish_reason")
    counts = usage.get("prompt_tokens"), usage.get("completion_tokens")
    return Answer(first.text, first.message.additional_kwargs["reasoning"], finish_reason, *counts, _likeliest(first))


def _likeliest(generation: ChatGeneration) -> tuple[tuple[str, float], ...]:
    """The probabilities of the first token, if the server gave any."""
    tokens = ((generation.generation_info or {}).get("logprobs") or {}).get("content") or [{}]
    choices = tokens[0].get("top_logprobs") or []
    return tuple((whole_characters(each["token"]), round(math.exp(min(each["logprob"], 0)), 4)) for each in choices)


@lru_cache(maxsize=256)
def _turn(message: Message) -> BaseMessage:
    """Most messages are a template's instruction and examples, the same in every call."""
    return convert_to_messages([(message.role, message.content)])[0]


async def stream(
    chat: ChatOpenAI, messages: Sequence[Message], parameters: dict[str, Any], on_text: Callable[[str], None]
) -> Answer:
    text, reasoning, finish_reason, usage = "", "", None, None
    turns = list(map(_turn, messages))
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
            request.headers = httpx2.Headers(
                [each for each in request.headers.raw if each[0].lower() in _PLAIN_HEADERS]
            )
        if endpoint.key:
            request.headers["authorization"] = f"Bearer {endpoint.key}"
        else:
            request.headers.pop("authorization", None)

    return httpx2.AsyncClient(
        event_hooks={"request": [keep_account_private]},
        limits=httpx2.Limits(max_connections=concurrency, max_keepalive_connections=concurrency),
        timeout=None,  # the caller times the whole request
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
