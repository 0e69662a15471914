"""ChatOpenAI, set up so that it sends nothing unasked and drops nothing that came."""

from typing import Any

import httpx2
from langchain_core.outputs import ChatResult
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from recflect.models.endpoint import Endpoint

_PLAIN_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-length", "content-type", "user-agent"}
_SDK_HEADER = "x-stainless-raw-response"  # the SDK reads this back from its own request


class _Chat(ChatOpenAI):
    def _create_chat_result(self, response: Any, generation_info: dict[str, Any] | None = None) -> ChatResult:
        result = super()._create_chat_result(response, generation_info)
        message = response.choices[0].message
        reasoning = getattr(message, "reasoning_content", None) or getattr(message, "reasoning", None)
        result.generations[0].message.additional_kwargs["reasoning"] = reasoning if isinstance(reasoning, str) else ""
        return result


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
