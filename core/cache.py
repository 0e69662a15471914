"""Where model replies are kept between runs."""

from collections.abc import Awaitable
from typing import Protocol

from recflect.core.calls import Reply


class ReplyCache(Protocol):
    def get(self, key: str) -> Reply | Awaitable[Reply | None] | None:
        """A cache in another process answers later."""

    def put(self, key: str, reply: Reply) -> None: ...
