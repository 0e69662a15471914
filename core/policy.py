"""A team's policy: what a text must be like to be shown, and which rows are private."""

import os
import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, ValidationError

from recflect.core.errors import InputError
from recflect.core.paths import user_path
from recflect.core.records import Item, Row
from recflect.core.text import one_line, require_known

MAX_CHARACTERS, LANGUAGE, BANNED, PRIVATE = "max-characters", "language", "banned", "private"
# What goes without saying. It is graded beside any criteria, unless one has this name.
PRESENTABLE = "presentable"
_PRESENTABLE = (
    "A careful publisher could show it as it stands. It is whole and makes sense, and is not offensive or misleading. "
    "It gives no spoiler, no unsafe advice, and no promise of a cure or of money. If the item has a description, "
    "the text gives it no feature, offer or effect that the description lacks."
)
MOST_CRITERIA, LARGEST_BYTES, LONGEST_PATH = 20, 1_000_000, 8

_PARTS = re.compile(r"[|,;>/›]")
_SAME = dict.fromkeys(("true", "t", "y", "1", "1.0"), "yes") | dict.fromkeys(("false", "f", "n", "0", "0.0"), "no")


def _texts(value: Any) -> Any:
    values = value if isinstance(value, list | tuple | set) else [value]
    return [str(each) if isinstance(each, int | float) else each for each in values]


Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Texts = Annotated[tuple[Words, ...], BeforeValidator(_texts)]


class Policy(BaseModel):
    """`language` is a code, or a column as in `user.language`. `private` has the values that make a row so."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    max_characters: int | None = Field(default=None, ge=1, strict=True)
    language: Words | None = None
    banned: Texts = ()
    private: dict[Words, Annotated[Texts, Field(min_length=1)]] = {}
    criteria: dict[str, Annotated[Words, Field(max_length=2000)]] = Field(default={}, max_length=MOST_CRITERIA)

    @property
    def rules(self) -> dict[str, str]:
        """The rule of each finding that it can lead to, by the name of the metric that counts the texts without one."""
        own = {
            "within_length": self.max_characters and MAX_CHARACTERS,
            "in_language": self.language and LANGUAGE,
            "no_banned_phrase": self.banned and BANNED,
            "no_private_row": self.private and PRIVATE,
        }
        return {name: str(rule) for name, rule in own.items() if rule} | {n: criterion_rule(n) for n in self.graded}

    @property
    def graded(self) -> dict[str, str]:
        """All that the judge grades."""
        return {**self.criteria, PRESENTABLE: self.criteria.get(PRESENTABLE, _PRESENTABLE)} if self.criteria else {}

    @property
    def needs_reading(self) -> bool:
        """Whether the rules alone can't tell that a revision keeps it."""
        return bool(self.criteria or self.language)

    def beyond(self, applied: "Policy") -> "Policy":
        """Only its private rows, less those that were taken out already."""
        left = {
            name: [each for each in values if not applied.hides(name, each)] for name, values in self.private.items()
        }
        return Policy(private={name: tuple(values) for name, values in left.items() if values})

    @property
    def language_column(self) -> str | None:
        return self.language if self.language and "." in self.language else None

    def hides(self, column: str, cell: str) -> bool:
        """Whether the cell makes its row private. In a path or a list, as in "Health > Tests", one part is enough."""
        values = self._private.get(column_key(column))
        return bool(values and not values.isdisjoint(cell_values(cell)))

    def hides_item(self, item: Item) -> bool:
        return self.has_private_brand(item.title) or any(self.hides(*cell) for cell in item_cells(item))

    def has_private_brand(self, title: str) -> bool:
        """A brand that stands in an item's title is not repeated among its attributes."""
        return bool(self._brands and self._brands.search(title))

    @cached_property
    def _brands(self) -> re.Pattern[str] | None:
        """Each private attribute as it is written, or as a whole word in any case."""
        values = (each for name, own in self.private.items() if column_key(name) == "attribute" for each in own)
        names = "|".join(map(re.escape, filter(None, values)))
        return re.compile(rf"{names}|(?i:\b(?:{names})\b)") if names else None

    def hides_row(self, row: Row) -> bool:
        return self.hides_item(row.item) or any(self.hides(*cell) for cell in row.columns)

    @cached_property
    def _private(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for name, values in self.private.items():
            found.setdefault(column_key(name), set()).update(map(plain_value, values))
        return found


NO_POLICY = Policy()


def criterion_rule(name: str) -> str:
    return f"criterion:{name}"


def item_cells(item: Item) -> Iterator[tuple[str, str]]:
    """Its categories stand together too, as the path that they were read from."""
    yield from (("category", each) for each in (*item.categories, ">".join(item.categories)) if each)
    yield from (("attribute", each) for each in item.attributes)
    yield from (("title", item.title), ("title", item.name), ("id", item.id), *item.columns)


def column_key(name: str) -> str:
    """Case, spacing and a template's prefix make no other column."""
    key = re.sub(r"^(?:row|item)\.|[\s_-]", "", name.casefold())
    return {"categories": "category", "attributes": "attribute"}.get(key, key)


def cell_values(cell: str) -> set[str]:
    """The whole, and each run of a few of its parts."""
    parts = plain_value(cell).split(">")
    runs = (parts[start : start + count] for start in range(len(parts)) for count in range(1, LONGEST_PATH + 1))
    return {">".join(parts), *map(">".join, runs)}


def plain_value(text: str) -> str:
    parts = (
        " ".join(part.split()).rstrip(".") for part in _PARTS.split(unicodedata.normalize("NFKC", text).casefold())
    )
    return ">".join(_SAME.get(part, part.removesuffix(".0")) for part in parts)


def read_policy(given: Any) -> Any:
    """From the path of a TOML file, or a dict like one."""
    if not isinstance(given, str | os.PathLike | Mapping):
        return given
    where, values = ("the policy", given) if isinstance(given, Mapping) else (str(given), _read(user_path(given)))
    fields = {str(name).replace("-", "_"): value for name, value in values.items()}
    for name in fields:
        require_known(f"key in {where}:", name.replace("_", "-"), [n.replace("_", "-") for n in Policy.model_fields])
    try:
        policy = Policy(**fields)
    except ValidationError as error:
        problem = error.errors()[0]
        place, cure = ".".join(each for each in problem["loc"] if isinstance(each, str)), problem["msg"].lower()
        raise InputError(f"Bad value {one_line(repr(problem['input']), 60)} for {place} in {where}: {cure}.") from None
    for name in (*policy.private, *policy.criteria):
        if name.replace("_", "-") in (MAX_CHARACTERS, BANNED) or (name == LANGUAGE and name in policy.criteria):
            raise InputError(f"In {where}, {name} stands in a table. Move it above [private] and [criteria].")
    for name in policy.criteria:
        if not re.fullmatch(r"[A-Za-z][\w-]{0,39}", name, re.ASCII):
            raise InputError(f"Bad criterion {name!r} in {where}. Name it with up to 40 letters, digits, - and _.")
    return policy


def _read(file: Path) -> dict[str, Any]:
    try:
        if file.stat().st_size > LARGEST_BYTES:
            raise InputError(f"{file} is over 1 MB, and so is no policy. Give a TOML file.")
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Can't read the policy {file}: {error.strerror}. Check its name.") from None
    except ValueError as error:
        raise InputError(f"Can't read the policy {file}: {error}. Mend it, and save it as TOML in UTF-8.") from None
