"""Registries of jobs, metrics, perturbations, rules, recommenders and agents, and loading the user's own."""

import importlib
import importlib.util
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib.metadata import entry_points
from itertools import count
from operator import attrgetter
from pathlib import Path
from types import MethodType, ModuleType
from typing import Any, Generic, TypeVar

from recflect.core.errors import InputError
from recflect.core.failures import describe_failure
from recflect.core.paths import user_path
from recflect.core.printing import users_code
from recflect.core.seeds import digest
from recflect.core.text import require_known

T = TypeVar("T")
F = TypeVar("F")

_IN_MEMORY = "<python"
_objects: dict[str, object] = {}
_references: dict[tuple[object, str], str] = {}
_numbers = count(1)


class Registry(Mapping[str, T], Generic[T]):
    """A mapping of the registered entries. `resolve` also finds the user's own, and is all that imports code.

    `adapt` makes an entry from a name, an object and the keywords that it was registered with.
    """

    def __init__(self, kind: str, adapt: Callable[..., T]) -> None:
        self.kind, self._adapt = kind, adapt
        self._entries: dict[str, T] = {}

    def register(self, name: str | None = None, **details: Any) -> Callable[[F], F]:
        def decorate(given: F) -> F:
            key = name or _name_of(given)
            self._entries[key] = self._adapt(key, given, **details)
            return given

        return decorate

    def resolve(self, reference: str) -> T:
        """From a registered name, an entry point's, `module:name`, `file.py:name`, or what `refer_to` returned."""
        if reference in self._entries:
            return self._entries[reference]
        if ":" in reference:
            return self._adapt(short_name(reference), load_object(reference, self.kind))
        offered = installed(self.kind)
        require_known(self.kind, reference, [*self._entries, *sorted(offered)])
        return self._adapt(reference, load_object(offered[reference], self.kind))

    def trusted(self, reference: str) -> T | None:
        """As `resolve`, but None where that would import a module or file that only a stored run names."""
        known = reference in self._entries or reference in _objects or reference in installed(self.kind)
        return self.resolve(reference) if known else None

    def __getitem__(self, name: str) -> T:
        return self._entries[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)


def installed(kind: str) -> Mapping[str, str]:
    """The names that installed packages offer under the entry point group `recflect.KINDs`, with their references."""
    return _entry_points(kind, tuple(sys.path))


@cache
def _entry_points(kind: str, path: tuple[str, ...]) -> Mapping[str, str]:
    return {each.name: f"{each.module}:{each.attr}" for each in entry_points(group=f"recflect.{kind}s")}


def refer_to(given: object, name: str | None = None) -> str:
    """A string that settings can hold for an object. It resolves in this process only."""
    if isinstance(given, str):
        return given
    # A bound method is a new object each time that it is named.
    identity = (id(given.__self__), id(given.__func__)) if isinstance(given, MethodType) else id(given)
    reference = _references.setdefault((identity, name or _name_of(given)), _new_reference(given, name))
    _objects[reference] = given
    return reference


def references(given: Any, refer: Callable[[object, str | None], str] = refer_to) -> Any:
    """Put a string in the place of each Python object. The keys of a dict name its objects."""
    if isinstance(given, Mapping):
        return [refer(each, str(name)) for name, each in given.items()]
    if callable(given) or hasattr(given, "ainvoke") or hasattr(given, "compile"):
        return [refer(given, None)]
    return [refer(each, None) for each in given] if isinstance(given, list | tuple) else given


@contextmanager
def lent(given: Any) -> Iterator[Any]:
    """`references` that end with the block, for work that no run outlives. The others keep their objects for good."""
    made = []

    def lend(each: object, name: str | None) -> str:
        if isinstance(each, str):
            return each
        made.append(reference := _new_reference(each, name))
        _objects[reference] = each
        return reference

    try:
        yield references(given, lend)
    finally:
        for reference in made:
            del _objects[reference]


def _new_reference(given: object, name: str | None) -> str:
    return f"{_IN_MEMORY} {next(_numbers)}>:{re.sub('[:,]', '-', name or _name_of(given))}"


def is_in_memory(reference: str) -> bool:
    return _IN_MEMORY in reference


def short_name(reference: str) -> str:
    """What reports call a plug-in: `mine:brevity` is `brevity`."""
    return reference.rpartition(":")[2]


def provide(reference: str, given: object) -> None:
    """Have a reference that was made in another process resolve to this object."""
    _objects[reference] = given


def module_of(reference: str) -> str:
    """The name under which the module or file of a loaded `module:name` or `file.py:name` is imported."""
    return _module(reference.rpartition(":")[0]).__name__


def load_object(reference: str, kind: str) -> Any:
    if reference in _objects:
        return _objects[reference]
    if is_in_memory(reference):
        raise InputError(
            f"The {kind} {short_name(reference)} was a Python object in another process. "
            "Give the same call again in Python: replies that were cached are reused."
        )
    source, _, name = reference.rpartition(":")
    try:
        with users_code():
            return attrgetter(name)(_module(source))
    except (Exception, SystemExit) as error:  # importing runs the user's code
        raise InputError(
            f"Can't load the {kind} {reference}: {describe_failure(error)}. Write module:name or path/to/file.py:name."
        ) from None


def _module(source: str) -> ModuleType:
    """A file in the current folder wins over an installed module of its name, such as Python's own `test`."""
    path = user_path(source if source.endswith(".py") else f"{source}.py").resolve()
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    return _from_file(path) if source.endswith(".py") or path.is_file() else importlib.import_module(source)


@cache
def _from_file(path: Path) -> ModuleType:
    found = importlib.util.find_spec(path.stem) if path.stem.isidentifier() else None
    if found and found.origin == str(path):
        return importlib.import_module(path.stem)
    name = f"recflect_plugin_{digest(str(path))[:8]}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _name_of(given: object) -> str:
    return str(getattr(given, "__name__", None) or getattr(given, "name", None) or type(given).__name__).strip("<>")
