"""The models that one run uses, opened together and closed together."""

import os
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from functools import cache

from recflect.core.errors import InputError
from recflect.core.progress import Progress
from recflect.core.settings import Settings
from recflect.models.embedded.engine import serve
from recflect.models.embedded.weights import fingerprint, gguf_file
from recflect.models.endpoint import Endpoint, remote_endpoint
from recflect.models.request import Model

EMBEDDED_SLOTS = 1
REMOTE_CONCURRENCY = 8


@dataclass(frozen=True)
class Models:
    """With no `reflector`, each actor reflects on its own drafts."""

    actors: dict[str, Model]
    reflector: Model | None
    concurrency: int


@dataclass(frozen=True)
class Servers:
    actors: dict[str, Endpoint]
    reflector: Endpoint | None


@contextmanager
def start_servers(settings: Settings, progress: Progress) -> Iterator[Servers]:
    """Find each model's server, starting an engine where none is named. Not async, so Ctrl-C can stop a download."""
    if not settings.needs_model:
        yield Servers({}, None)
        return
    if settings.base_url and "model" not in settings.model_fields_set:
        raise InputError("--base-url needs --model: the name by which that server knows its model.")
    if settings.reflector_base_url and not settings.reflector_model:
        raise InputError("--reflector-base-url needs --reflector-model: the name by which that server knows its model.")
    remote = {name: remote_endpoint(name, settings.base_url, settings.api_key_env) for name in settings.model}
    reflector = _reflector_endpoint(settings.reflector_model, settings) if settings.reflector_model else None
    with ExitStack() as stack:

        @cache
        def embedded(name: str) -> Endpoint:
            path = gguf_file(name, progress)
            url, key = stack.enter_context(serve(path, _slots(settings, embedded=True)))
            return Endpoint(name, url, f"embedded {fingerprint(path)} {settings.exact}", key, embedded=True)

        actors = {name: endpoint or embedded(name) for name, endpoint in remote.items()}
        yield Servers(actors, reflector or embedded(settings.reflector_model) if settings.reflector_model else None)


@asynccontextmanager
async def connect(servers: Servers, settings: Settings, progress: Progress) -> AsyncIterator[Models]:
    """The clients belong to the running event loop, and end with it."""
    from recflect.models.client import ChatModel
    from recflect.models.transport import chat_model, http_client

    _set_tracing(settings.langsmith)
    async with AsyncExitStack() as stack:
        models: dict[Endpoint, Model] = {}
        for endpoint in {*servers.actors.values(), *filter(None, [servers.reflector])}:
            slots = _slots(settings, endpoint.embedded)
            client = await stack.enter_async_context(http_client(endpoint, slots))
            models[endpoint] = ChatModel(
                endpoint, chat_model(endpoint, client, settings.timeout), settings, slots, progress
            )
        yield Models(
            {name: models[endpoint] for name, endpoint in servers.actors.items()},
            models[servers.reflector] if servers.reflector else None,
            _slots(settings, any(endpoint.embedded for endpoint in models)),
        )


def _slots(settings: Settings, embedded: bool) -> int:
    if embedded and settings.exact:
        return 1
    return settings.concurrency or (EMBEDDED_SLOTS if embedded else REMOTE_CONCURRENCY)


def _reflector_endpoint(name: str, settings: Settings) -> Endpoint | None:
    own_key = settings.reflector_api_key_env
    if settings.reflector_base_url:
        return remote_endpoint(name, settings.reflector_base_url, own_key)
    if name.startswith("openai:") and own_key:
        return remote_endpoint(name, None, own_key)
    return remote_endpoint(name, settings.base_url, own_key or settings.api_key_env)


def _set_tracing(wanted: bool) -> None:
    """LangSmith's variables alone would upload every prompt, and its oldest ones make each call raise."""
    import langsmith

    for leftover in ("LANGCHAIN_TRACING", "LANGCHAIN_HANDLER"):
        os.environ.pop(leftover, None)
    langsmith.configure(enabled=wanted)
