"""What is kept: model replies between runs, and what was worked out for a case while it is under way."""

from collections.abc import Awaitable, Callable
from functools import lru_cache
from typing import Any, Protocol, TypeVar, cast

from recflect.core.calls import Reply

REMEMBERED = 512
F = TypeVar("F", bound=Callable[..., Any])


class ReplyCache(Protocol):
    def get(self, key: str) -> Reply | Awaitable[Reply | None] | None:
        """A cache in another process answers later."""

    def put(self, key: str, reply: Reply) -> None: ...


def remembered(function: F) -> F:
    """Cache by the very object that is the last argument. Hashing a history takes longer than many a step on it."""

    @lru_cache(maxsize=REMEMBERED)
    def place(*key: object) -> list[tuple[object, object]]:
        return []

    def recalled(*arguments: object) -> object:
        if not (kept := place(*arguments[:-1], id(arguments[-1]))):
            kept.append((function(*arguments), arguments))  # while it is held here, no other object gets its id
        return kept[0][0]

    return cast(F, recalled)
