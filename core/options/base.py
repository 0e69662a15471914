"""Options: the kinds of value that they take, and reading them from what a user gave."""

import difflib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from recflect.core.errors import InputError
from recflect.core.registry import references

SETTINGS_FILE = "recflect.toml"
T = TypeVar("T")
Part = TypeVar("Part", bound="Options")

_PLUG_INS = ("agents", "perturbations", "metrics", "rules")


def split_commas(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return [value] if isinstance(value, int) else value


def _listed(value: Any) -> Any:
    return [str(value)] if isinstance(value, str | int | Path) else value


def _distinct(values: tuple[T, ...]) -> tuple[T, ...]:
    if not values:
        raise ValueError("name at least one")
    return tuple(dict.fromkeys(values))


Text = Annotated[
    str, BeforeValidator(lambda value: str(value) if isinstance(value, Path) else value), Field(min_length=1)
]
Id = Annotated[Text, BeforeValidator(str)]
Ids = Annotated[tuple[Id, ...], BeforeValidator(_listed)]
Commas = Annotated[tuple[T, ...], BeforeValidator(split_commas), AfterValidator(_distinct)]
Repeated = Annotated[tuple[Text, ...], BeforeValidator(_listed), AfterValidator(_distinct)]


class Options(BaseModel):
    """None stands for a default that depends on other options; a property resolves it."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def of(cls, given: Mapping[str, Any], in_file: Mapping[str, Any] | None = None, taker: str = "This") -> Self:
        """Read the values given, where None means not given, and refuse any that `taker` would ignore.

        The settings file serves every command, so of those `in_file` only the ones that apply are taken.
        """
        given = _given(given, cls.model_fields, taker)
        shared = {
            name: value for name, value in cls.from_file(in_file or {}, given).items() if name in cls.model_fields
        }
        unused = (read := cls._read(given, shared)).unused()
        read.refuse_unused(given, taker)
        return cls._read(given, {name: value for name, value in shared.items() if name not in unused})

    @classmethod
    def from_file(cls, in_file: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
        """The file's settings that still hold beside those `given`."""
        return dict(in_file)

    @classmethod
    def changes(cls, given: Mapping[str, Any], allowed: Collection[str], taker: str) -> dict[str, Any]:
        """Read new values for a stored run's settings, of which `taker` takes only those `allowed`."""
        given = _given(given, allowed, taker)
        read = cls._read(given, {})
        return {name: getattr(read, name) for name in given}

    @classmethod
    def _read(cls, given: Mapping[str, Any], in_file: Mapping[str, Any]) -> Self:
        try:
            return cls(**{**in_file, **given}).resolved()
        except ValidationError as error:
            problem = error.errors()[0]
            name = str(problem["loc"][0])
            if problem["type"] == "missing":
                raise InputError(f"{flag(name)} is missing. Give it.") from None
            where = flag(name) if name in given else f"{name} in {SETTINGS_FILE}"
            cure = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
            raise InputError(f"Bad value {problem['input']!r} for {where}: {cure}.") from None

    def resolved(self) -> Self:
        """With the values that follow from the others."""
        return self

    def unused(self) -> Mapping[str, str]:
        """The options that would have no effect, each with the circumstance, as in "without --repair", or with ""."""
        return {}

    def refuse_unused(self, given: Collection[str], taker: str) -> None:
        for name, circumstance in self.unused().items():
            if name in given:
                raise InputError(f"{taker} has no use for {f'{flag(name)} {circumstance}'.strip()}. Leave it out.")

    def changed(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def part(self, kind: type[Part]) -> Part:
        """Those of these options that `kind` has, with its defaults for the rest."""
        return kind(**{name: value for name, value in self if name in kind.model_fields})


def _given(values: Mapping[str, Any], known: Collection[str], taker: str) -> dict[str, Any]:
    given = {name: value for name, value in values.items() if value is not None}
    for name in given:
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1)
            cure = f"Did you mean {flag(close[0])}?" if close else "Leave it out."
            raise InputError(f"{taker} has no use for {flag(name)} ({name}= in Python). {cure}")
    return given | {name: references(given[name]) for name in _PLUG_INS if name in given}


def never(*names: str) -> dict[str, str]:
    """For `unused`: options that have no effect whatever the others are."""
    return dict.fromkeys(names, "")


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
