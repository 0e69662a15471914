"""The models that one run uses, opened together and closed together."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Literal

from recflect.core.calls import Call
from recflect.core.errors import InputError
from recflect.core.options.models import ModelOptions
from recflect.core.options.servers import is_on_this_machine
from recflect.core.progress import Progress
from recflect.models.batch.requests import BatchFiles, BatchModel, Ledger
from recflect.models.embedded.engine import Tuning, serve
from recflect.models.embedded.weights import fingerprint, gguf_file
from recflect.models.endpoint import Endpoint, remote_endpoint
from recflect.models.request import DEFAULT_TOKENS, Model
from recflect.models.served import as_served
from recflect.models.throttle import Throttle

EMBEDDED_SLOTS = 1
REMOTE_CONCURRENCY = 8


@dataclass(frozen=True)
class Models:
    """With no `reflector`, each actor reflects on its own drafts."""

    actors: dict[str, Model]
    reflector: Model | None
    concurrency: int
    judge: Model | None = None


@dataclass(frozen=True)
class Servers:
    actors: dict[str, Endpoint]
    reflector: Endpoint | None
    judge: Endpoint | None = None

    @property
    def endpoints(self) -> set[Endpoint]:
        return {*self.actors.values(), *filter(None, [self.reflector, self.judge])}

    async def as_served(self, ledger: Ledger, overwriting: Ledger) -> "Servers":
        """With identities that change when a server's list of models shows other weights."""
        known = {each: await as_served(each, ledger, overwriting) for each in self.endpoints}
        reflector, judge = (each and known[each] for each in (self.reflector, self.judge))
        return Servers({name: known[each] for name, each in self.actors.items()}, reflector, judge)


@contextmanager
def start_servers(settings: ModelOptions, progress: Progress) -> Iterator[Servers]:
    """Find each model's server, starting an engine where none is named. Not async, so Ctrl-C can stop a download."""
    if settings.needs_model and settings.base_url and "model" not in settings.model_fields_set:
        raise InputError("--base-url needs --model: the name by which that server knows its model.")
    writing = settings.needs_model
    remote = {name: _writers_endpoint(name, settings) for name in settings.model if writing}
    reflector = _second_endpoint("reflector", settings) if writing else None
    judge = _second_endpoint("judge", settings)
    with ExitStack() as stack:

        @cache
        def embedded(name: str) -> Endpoint:
            path = gguf_file(name, progress)
            tuning = Tuning(speculate=not settings.exact)
            url, key = stack.enter_context(serve(path, _slots(settings, embedded=True), tuning, progress))
            return Endpoint(name, url, f"embedded {fingerprint(path)} {settings.exact}", key, embedded=True)

        actors = {name: endpoint or embedded(name) for name, endpoint in remote.items()}
        if writing and settings.reflector_model:
            reflector = reflector or embedded(settings.reflector_model)
        yield Servers(actors, reflector, judge or embedded(settings.judge_model) if settings.judge_model else None)


def embedded_models(settings: ModelOptions) -> list[str]:
    """The models for which `start_servers` would start an engine."""
    found = [(settings.judge_model, _second_endpoint("judge", settings))]
    if settings.needs_model:
        found += [(name, _writers_endpoint(name, settings)) for name in settings.model]
        found += [(settings.reflector_model, _second_endpoint("reflector", settings))]
    return [name for name, endpoint in found if name and not endpoint]


def most_tokens(settings: ModelOptions) -> int:
    """The longest answer that any of the models is allowed."""
    is_embedded = set(settings.model) <= set(embedded_models(settings))
    return settings.max_tokens or DEFAULT_TOKENS[is_embedded]


@asynccontextmanager
async def connect(
    servers: Servers,
    settings: ModelOptions,
    progress: Progress,
    on_answer: Callable[[Call], None] = lambda call: None,
    throttle_for: Callable[[Endpoint, int], Throttle] = lambda endpoint, slots: Throttle(slots),
    batch: BatchFiles | None = None,
) -> AsyncIterator[Models]:
    """Open a client for each server, in the running event loop. `on_answer` gets every call that must be paid for."""
    async with AsyncExitStack() as stack:
        models: dict[Endpoint, Model] = {}
        for endpoint in servers.endpoints:
            if batch:
                models[endpoint] = BatchModel(endpoint, settings, batch, on_answer)
                continue
            from recflect.models.client import ChatModel
            from recflect.models.network import http_client
            from recflect.models.transport import chat_model

            slots = _slots(settings, endpoint.embedded)
            client = await stack.enter_async_context(http_client(endpoint, slots))
            chat, throttle = chat_model(endpoint, client), throttle_for(endpoint, slots)
            models[endpoint] = ChatModel(endpoint, chat, settings, throttle, progress, on_answer)
        yield Models(
            {name: models[endpoint] for name, endpoint in servers.actors.items()},
            models[servers.reflector] if servers.reflector else None,
            _slots(settings, any(endpoint.embedded for endpoint in models)),
            models[servers.judge] if servers.judge else None,
        )


def _slots(settings: ModelOptions, embedded: bool) -> int:
    if embedded and settings.exact:
        return 1
    return settings.concurrency or (EMBEDDED_SLOTS if embedded else REMOTE_CONCURRENCY)


def _writers_endpoint(name: str, settings: ModelOptions) -> Endpoint | None:
    return remote_endpoint(name, *settings.server_of(name), bool(settings.batch_file))


def _second_endpoint(role: Literal["reflector", "judge"], settings: ModelOptions) -> Endpoint | None:
    """The server of a model beside the one that writes. Unless it has its own, it is looked for where that one is."""
    name, base_url, own_key = (getattr(settings, f"{role}_{each}") for each in ("model", "base_url", "api_key_env"))
    if not name:
        if base_url:
            raise InputError(f"--{role}-base-url needs --{role}-model: the name by which that server knows its model.")
        return None
    if not base_url and name not in settings.model and is_on_this_machine(name) and not settings.batch_file:
        return None
    if not (base_url or (name.startswith("openai:") and own_key)):
        base_url, key = settings.server_of(name)
        own_key = own_key or key
    return remote_endpoint(name, base_url, own_key, bool(settings.batch_file))
