"""Taking the user's agents, rules and metrics to workers, which may have neither their files nor their objects."""

import importlib
import pickle
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from operator import attrgetter
from pathlib import Path
from types import CodeType
from typing import Self

from ray import cloudpickle

from recflect.core.agent_names import split_agent
from recflect.core.errors import InputError
from recflect.core.failures import describe_failure
from recflect.core.registry import installed, is_in_memory, load_object, module_of, provide, short_name
from recflect.core.settings import Settings

Sources = Mapping[str, tuple[str, bytes]]  # by a module's name: its file, and the file's content


@dataclass(frozen=True)
class PlugIns:
    """By reference, each plug-in's pickle, or else its module and name; and the user's modules that were imported.

    A file travels as its source, since the clients and graphs that it makes as it is imported may not pickle.
    """

    found: Mapping[str, bytes | tuple[str, str]]
    sources: Sources
    path: tuple[str, ...] = ()

    @classmethod
    def of(cls, settings: Settings, recommender: str = "") -> Self:
        found = {reference: _packed(reference, kind) for kind, reference in _references(settings, recommender)}
        path = tuple(each for each in sys.path if not _is_installed(Path(each)))
        return cls(found, dict(_users_modules()), path) if found else cls({}, {})

    def install(self) -> None:
        """Make each reference resolve in this process. The path serves late imports, where the files are shared."""
        sys.meta_path.insert(0, _Finder(self.sources))
        sys.path += [each for each in self.path if each not in sys.path]
        for reference, packed in self.found.items():
            try:
                provide(reference, _unpacked(packed))
            except (Exception, SystemExit) as error:  # importing runs the user's code
                raise InputError(
                    f"A Ray worker can't load {short_name(reference)}: {describe_failure(error)}. "
                    "Every node needs the packages, files and environment variables that it uses."
                ) from None


def _references(settings: Settings, recommender: str) -> Iterator[tuple[str, str]]:
    """The kind and reference of each plug-in that a worker calls. Perturbations stay here."""
    agents = [split_agent(agent)[1] for agent in settings.agents]
    named = {"agent": agents, "rule": settings.rules, "metric": settings.metrics, "recommender": [recommender]}
    named["reader"] = [settings.reader]
    for kind, names in named.items():
        references = (installed(kind).get(name, name) for name in names or ())
        yield from ((kind, reference) for reference in references if ":" in reference)


def _packed(reference: str, kind: str) -> bytes | tuple[str, str]:
    given = load_object(reference, kind)
    if not is_in_memory(reference):
        return module_of(reference), short_name(reference)
    try:
        return bytes(cloudpickle.dumps(given))
    except Exception as error:  # an object's own __reduce__ may raise anything
        raise InputError(
            f"Can't send the {kind} {short_name(reference)} to Ray's workers: {describe_failure(error)}. "
            "Make its clients inside the function, or put it in a file and give file.py:name."
        ) from None


def _unpacked(packed: bytes | tuple[str, str]) -> object:
    if isinstance(packed, bytes):
        return pickle.loads(packed)
    module, name = packed
    return attrgetter(name)(importlib.import_module(module))


def _users_modules() -> Iterator[tuple[str, tuple[str, bytes]]]:
    for name, module in list(sys.modules.items()):
        spec = getattr(module, "__dict__", {}).get("__spec__")
        if not isinstance(spec, ModuleSpec) or spec.name != name or name.partition(".")[0] == "recflect":
            continue
        file, folders = Path(spec.origin or ""), [Path(each) for each in spec.submodule_search_locations or ()]
        if file.suffix == ".py" and not _is_installed(file) and file.is_file():
            yield name, (str(file), file.read_bytes())
        elif not spec.origin and folders and not any(map(_is_installed, folders)):  # a package with no __init__.py
            yield name, (str(folders[0] / "__init__.py"), b"")


def _is_installed(path: Path) -> bool:
    return path.is_relative_to(sysconfig.get_path("stdlib")) or bool({"site-packages", "dist-packages"} & {*path.parts})


class _Finder:
    """Imports the driver's modules from memory. Each keeps its `__file__`, and so finds the files beside it."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name in self._sources:
            file, source = self._sources[name]
            return spec_from_file_location(name, file, loader=_Loader(name, file, source))
        return None


class _Loader(SourceFileLoader):
    def __init__(self, name: str, file: str, source: bytes) -> None:
        super().__init__(name, file)
        self._source = source

    def get_code(self, fullname: str) -> CodeType:
        return compile(self._source, self.path, "exec", dont_inherit=True)
