"""A hash of a plug-in's code, by which to tell that it was edited."""

import inspect
import re
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType

from recflect.core.registry import installed, is_in_memory, load_object, module_of, short_name
from recflect.core.seeds import digest

_CONSTANTS = (str, bytes, int, float, re.Pattern)


def code_hash(reference: str, kind: str) -> str:
    """Of the file that a reference names. A Python object's file is often the whole program, so it is hashed alone."""
    reference = installed(kind).get(reference, reference)
    if ":" not in reference:
        return reference
    given = load_object(reference, kind)
    if is_in_memory(reference):
        return digest(short_name(reference), list(_described(given, set())))
    file = Path(inspect.getfile(sys.modules[module_of(reference)]))
    return digest(short_name(reference), file.read_bytes().replace(b"\r\n", b"\n").hex())


def _described(value: object, seen: set[int]) -> Iterator[str]:
    """A function's instructions, with the constants and the functions of its own module that it uses."""
    if isinstance(value, _CONSTANTS):
        yield repr(value)
    elif isinstance(value, tuple):
        yield from (part for each in value for part in _described(each, seen))
    elif isinstance(value, frozenset):
        yield from sorted(_described(tuple(value), seen))
    elif isinstance(value, CodeType):
        yield from _described((value.co_code, value.co_names, value.co_consts), seen)
    elif isinstance(value, partial):
        yield from _described((value.func, value.args, tuple(value.keywords.items())), seen)
    elif isinstance(value, FunctionType) and id(value) not in seen:
        seen.add(id(value))
        outer = inspect.getclosurevars(value)
        used = [each for each in (*outer.nonlocals.values(), *outer.globals.values()) if _is_beside(each, value)]
        yield from _described((value.__code__, value.__defaults__, *used), seen)
    elif not isinstance(value, FunctionType) and callable(value):
        method = getattr(value, "__func__", None) or type(value).__call__
        yield from _described(method, seen) if isinstance(method, FunctionType) else ()


def _is_beside(value: object, function: FunctionType) -> bool:
    return not callable(value) or getattr(value, "__module__", None) == function.__module__
