"""Noticing that a server has put other weights behind a model's name, so that the old replies are not used for them."""

import asyncio
import time
from contextlib import suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from typing import Any

from recflect.core.calls import Reply
from recflect.core.seeds import digest
from recflect.models.batch.requests import Ledger
from recflect.models.endpoint import Endpoint

SECONDS = 5
# Fields of a listed model that change while its weights do not.
_PASSING = (
    *("permission", "status", "state", "loaded", "active", "expires_at", "expiration_date", "description", "pricing"),
    *("top_provider", "providers", "per_request_limits", "supported_parameters", "default_parameters"),
)


async def as_served(endpoint: Endpoint, ledger: Ledger, overwriting: Ledger) -> Endpoint:
    """The weights that were first seen keep the plain identity. With no list, they are those that were last seen."""
    if endpoint.embedded:
        return endpoint
    first_key, last_key = (digest(each, endpoint.identity) for each in ("first served", "last served"))
    first, last = ledger.get(first_key), ledger.get(last_key)
    if (listed := await _listed(endpoint)) and not (last and last.text == listed):
        overwriting.put(last_key, last := Reply("ok", listed))
        ledger.put(first_key, first := first or last)
    return endpoint if not last or first == last else replace(endpoint, identity=f"{endpoint.identity} {last.text}")


async def _listed(endpoint: Endpoint) -> str:
    """A hash of what the server's list of models says of this one. A server of one model takes any name for it."""
    from recflect.models.network import http_client

    client = http_client(endpoint, 1)
    with suppress(Exception):  # whatever is wrong with the server, the first call reports it
        async with client, asyncio.timeout(SECONDS):
            response = await client.get(f"{endpoint.url}/models")
        models, date = response.json()["data"], response.headers.get("date")
        named = [each for each in models if endpoint.model in (each["id"], _plain(each["id"]))]
        [model] = named or models
        return digest(_lasting(model, parsedate_to_datetime(date).timestamp() if date else time.time()))[:12]
    return ""


def _plain(name: str) -> str:
    return name.removeprefix("models/").removesuffix(":latest")


def _lasting(model: dict[str, Any], now: float) -> list[tuple[str, Any]]:
    """vLLM and llama-server give the time of the request as `created`."""
    is_now = isinstance(created := model.get("created"), int | float) and abs(created - now) < SECONDS
    passing = (*_PASSING, "created") if is_now else _PASSING
    return sorted((name, value) for name, value in model.items() if name not in passing)
