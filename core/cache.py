"""Where model replies are kept between runs."""

from typing import Protocol

from recflect.core.calls import Reply


class ReplyCache(Protocol):
    def get(self, key: str) -> Reply | None: ...

    def put(self, key: str, reply: Reply) -> None: ...
