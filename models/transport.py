"""ChatOpenAI, set up so that it sends nothing unasked and drops nothing that came.

Its public methods lose a reply's reasoning and read a body of any size, so four private ones are used.
tests/models/test_transport.py holds the library to what is assumed of each.
"""

import json
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import Any, cast

import httpx2
import openai
from langchain_core.messages import BaseMessage, convert_to_messages
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from recflect.core.calls import Message
from recflect.models.answers import Answer, Usage, beside_content, with_message
from recflect.models.endpoint import Endpoint

MOST_REPLY_BYTES = 8_000_000


class OversizedReplyError(Exception):
    """The server sent more than MOST_REPLY_BYTES, and the rest was not read."""


class StatusError(Exception):
    """The server answered with a status other than success."""

    def __init__(self, response: httpx2.Response, body: str) -> None:
        self.status, self.retry_after, self.body = response.status_code, response.headers.get("retry-after"), body


class _Chat(ChatOpenAI):
    @cached_property
    def _route(self) -> tuple[httpx2.URL, httpx2.Headers]:
        headers = {name: text for name, text in self.root_async_client.default_headers.items() if isinstance(text, str)}
        return httpx2.URL(f"{self.openai_api_base}/chat/completions"), httpx2.Headers(headers)

    async def _agenerate(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        """Have ChatOpenAI write the request and read the reply, without the SDK's slow layer between the two."""
        body = json.dumps(self._get_request_payload(messages, stop=stop) | kwargs["extra_body"]).encode()
        url, headers = self._route
        client = cast(httpx2.AsyncClient, self.http_async_client)
        response = await client.send(httpx2.Request("POST", url, content=body, headers=headers), stream=True)
        content = bytearray()
        try:
            async for chunk in response.aiter_bytes():
                content += chunk
                if len(content) > MOST_REPLY_BYTES:
                    raise OversizedReplyError
        finally:
            await response.aclose()
        text = content.decode("utf-8-sig", "replace")
        if not response.is_success:
            raise StatusError(response, text)
        reply = json.loads(text)
        result = self._create_chat_result(with_message(reply) if reply and reply.get("choices") else reply)
        result.generations[0].message.additional_kwargs |= beside_content(reply["choices"][0]["message"])
        return result

    def _convert_chunk_to_generation_chunk(self, chunk: dict[str, Any], *rest: Any) -> ChatGenerationChunk | None:
        converted = super()._convert_chunk_to_generation_chunk(chunk, *rest)
        if converted:
            converted.message.additional_kwargs |= beside_content((chunk.get("choices") or [{}])[0].get("delta") or {})
        return converted


async def ask(chat: ChatOpenAI, messages: Sequence[Message], parameters: dict[str, Any], traced: bool) -> Answer:
    """Make one call. LangChain's callbacks cost as much as the request, so they run only if it is `traced`."""
    turns = list(map(_turn, messages))
    if traced:
        whole = await chat.agenerate([turns], extra_body=parameters)
        first, about = cast(ChatGeneration, whole.generations[0][0]), whole.llm_output
    else:
        result = await chat._agenerate(turns, extra_body=parameters)
        first, about = result.generations[0], result.llm_output
    finish_reason, counts = (first.generation_info or {}).get("finish_reason"), (about or {}).get("token_usage")
    return Answer.of(first.text, first.message.additional_kwargs, finish_reason, counts or {})


@lru_cache(maxsize=256)
def _turn(message: Message) -> BaseMessage:
    """The message in LangChain's form. Most are a template's instruction and examples, the same in every call."""
    return convert_to_messages([(message.role, message.content)])[0]


async def stream(
    chat: ChatOpenAI, messages: Sequence[Message], parameters: dict[str, Any], on_text: Callable[[str], None]
) -> Answer:
    """Make one call, and hand `on_text` the text so far each time that it grows."""
    text, reasoning, finish_reason, usage = "", "", None, Usage()
    turns = list(map(_turn, messages))
    streaming = chat.model_copy(update={"disable_streaming": False})
    try:
        async for chunk in streaming.astream(turns, extra_body=parameters, stream_usage=True):
            reasoning += chunk.additional_kwargs.get("reasoning", "")
            finish_reason = chunk.response_metadata.get("finish_reason", finish_reason)
            if counts := chunk.usage_metadata:
                thought = counts.get("output_token_details", {}).get("reasoning")
                usage = Usage.of(counts["input_tokens"], counts["output_tokens"], counts["total_tokens"], thought)
            if len(text) + len(chunk.text) + len(reasoning) > MOST_REPLY_BYTES:
                raise OversizedReplyError
            if chunk.text:
                on_text(text := text + chunk.text)
    except openai.APIStatusError as error:
        raise StatusError(error.response, error.response.text) from None
    if finish_reason is None:
        raise ValueError("the stream broke off")
    return Answer(text, reasoning, finish_reason, usage)


def chat_model(endpoint: Endpoint, client: httpx2.AsyncClient) -> ChatOpenAI:
    return _Chat(
        model=endpoint.model,
        base_url=endpoint.url,
        api_key=SecretStr("set by the request hook"),
        http_async_client=client,
        # Left to itself, ChatOpenAI builds a second client from the proxy variables, and warns about them.
        http_client=httpx2.Client(transport=httpx2.BaseTransport(), trust_env=False),
        http_socket_options=(),
        openai_proxy=None,
        timeout=None,
        max_retries=0,
        use_responses_api=False,
        disable_streaming=True,
    )
