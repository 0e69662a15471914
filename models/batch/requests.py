"""Writing the requests that the cache lacks, in place of sending them."""

import json
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO, Protocol

from recflect.core.calls import SYSTEM_ROLE, Call, Reply
from recflect.core.codec import dump
from recflect.core.errors import BatchWaiting, InputError
from recflect.core.options.models import ModelOptions
from recflect.core.paths import user_path
from recflect.core.seeds import digest
from recflect.models.endpoint import Endpoint
from recflect.models.refusals import REFUSABLE
from recflect.models.request import Model, Request, without_system_role

MOST_REQUESTS, MOST_BYTES = 50_000, 200_000_000  # in one file
_ASKED_BETWEEN_COMMITS = 1000
_LINE_START = b'{"custom_id": '


class Ledger(Protocol):
    """The reply cache, which also keeps what is known of batches, under the keys that the functions below make."""

    def get(self, key: str) -> Reply | None: ...

    def put(self, key: str, reply: Reply) -> None: ...

    def put_all(self, replies: list[tuple[str, str]]) -> None: ...


def asked_key(custom_id: str) -> str:
    """Holds the `parameters` of a request that was written, what was `refused`, and the model's identity as `text`."""
    return digest("asked in a batch", custom_id)


def broken_key(key: str) -> str:
    """Holds an answer that is no text. Only batches use it again, as they would otherwise ask for it without end."""
    return digest("broken in a batch", key)


def refused_key(model: str, part: str) -> str:
    """Is present once this model has refused this part of a request."""
    return digest("refused in a batch", model, part)


@dataclass
class _File:
    path: Path
    stream: BinaryIO
    requests: int = 0


class BatchFiles:
    """One pass's requests. A file takes one model and has limits, so `x.jsonl` may go on in `x.2.jsonl`.

    `reserve` is asked whether the budget has room for a model's answer to a prompt of so many characters.
    """

    def __init__(self, path: str, ledger: Ledger, reserve: Callable[[str, int], bool]) -> None:
        self._path, self.ledger, self._reserve = user_path(path), ledger, reserve
        self.files: list[tuple[_File, str]] = []
        self._open: dict[str, _File] = {}
        self._seen, self._asked, self._streams = set[str](), list[tuple[str, str]](), ExitStack()
        # The last pass's requests go, or they could be paid for twice.
        for number in count(1):
            if not (file := self._numbered(number)).exists():
                break
            with file.open("rb") as stream:
                line = stream.readline(400)
            if line and not (line.startswith(_LINE_START) and b'"method": "POST"' in line):
                raise InputError(f"{file} holds something other than requests. Give --batch-file another name.")
            file.unlink()
        self._path.touch()

    def add(self, custom_id: str, body: Mapping[str, Any], asked: Reply) -> None:
        characters = sum(len(each["content"]) for each in body["messages"])
        if custom_id in self._seen or not self._reserve(body["model"], characters):
            return
        self._seen.add(custom_id)
        request = {"custom_id": custom_id, "method": "POST", "url": "/v1/chat/completions", "body": body}
        line, file = f"{json.dumps(request)}\n".encode(), self._open.get(model := body["model"])
        if not file or file.requests >= MOST_REQUESTS or file.stream.tell() + len(line) > MOST_BYTES:
            path = self._numbered(len(self.files) + 1)
            file = self._open[model] = _File(path, self._streams.enter_context(path.open("xb" if self.files else "wb")))
            self.files.append((file, model))
        file.stream.write(line)
        file.requests += 1
        self._asked.append((asked_key(custom_id), dump(asked)))
        if len(self._asked) >= _ASKED_BETWEEN_COMMITS:
            self._commit()

    def close(self) -> None:
        self._commit()
        self._streams.close()

    def _commit(self) -> None:
        self.ledger.put_all(self._asked)
        self._asked = []

    def _numbered(self, number: int) -> Path:
        return self._path if number == 1 else self._path.with_suffix(f".{number}{self._path.suffix}")


class BatchModel(Model):
    def __init__(
        self, endpoint: Endpoint, settings: ModelOptions, files: BatchFiles, charge: Callable[[Call], None]
    ) -> None:
        super().__init__(endpoint, settings, charge)
        self._files = files
        self._refused |= {part for part in REFUSABLE if files.ledger.get(refused_key(self.identity, part))}

    def places(self, key: str) -> tuple[str, ...]:
        return key, broken_key(key)

    async def complete(self, request: Request) -> Reply:
        messages = request.messages
        parameters = self._parameters(request, self._refused)
        turns = without_system_role(messages) if SYSTEM_ROLE in self._refused else messages
        body = {"model": self.name, "messages": [{"role": each.role, "content": each.content} for each in turns]}
        refused = tuple(sorted(self._refused - {"max_tokens"}))
        # Asked for again without a refused part, it is another request for the same reply.
        custom_id = request.key + (f"-{digest(sorted(self._refused))[:8]}" if self._refused else "")
        self._files.add(
            custom_id, body | parameters, Reply("error", self.identity, parameters=parameters, refused=refused)
        )
        raise BatchWaiting
