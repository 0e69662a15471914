"""Records to JSON and back."""

from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

T = TypeVar("T")


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def dump(record: object, defaults: bool = True) -> str:
    """Without its `defaults`, a record keeps the same text when its class gains a field."""
    adapter = _adapter(type(record))  # type: ignore[arg-type]
    return adapter.dump_json(record, exclude_defaults=not defaults, by_alias=True).decode()


def plain(record: object) -> dict[str, Any]:
    """The record as the lists, dicts and scalars of its JSON."""
    return dict(_adapter(type(record)).dump_python(record, mode="json"))  # type: ignore[arg-type]


def load(kind: type[T], text: str) -> T:
    record: T = _adapter(kind).validate_json(text)  # type: ignore[arg-type]
    return record
