"""Which column is which."""

import re
from collections.abc import Mapping, Sequence

from recflect.core.errors import InputError
from recflect.core.text import one_line, require_known

HEADER_SEARCH = 30

_THINGS = (
    "item",
    "movie",
    "product",
    "book",
    "film",
    "track",
    "song",
    "game",
    "article",
    "business",
    "artist",
    "video",
)
_PEOPLE = ("user", "customer", "reviewer", "member", "client", "visitor", "account", "profile")

# Best first. Counts, such as plays and quantities, are not ratings.
USUAL_NAMES = {
    "user": (*(f"{each}id" for each in _PEOPLE), "uid", *_PEOPLE, "username"),
    "item": ("parentasin", *(f"{each}id" for each in _THINGS), "iid", "asin", "sku", "isbn", "stockcode", "const"),
    "title": (*(f"{each}{end}" for each in _THINGS for end in ("title", "name")), "title", *_THINGS, "name"),
    "rating": (
        "myrating",
        "yourrating",
        "userrating",
        "rating",
        "overall",
        "stars",
        "starrating",
        "score",
        "bookrating",
    ),
    "time": (
        *("timestamp", "unixreviewtime", "datetime", "ratedat", "daterated", "watcheddate", "dateread", "eventtime"),
        *("createdat", "orderdate", "purchasedate", "invoicedate", "date", "time", "ts"),
    ),
    "categories": (
        "categories",
        "genres",
        "category",
        "genre",
        "class",
        "productcategory",
        "itemcategory",
        "maincategory",
    ),
    "brand": ("brand", "store", "author"),
    "description": ("description",),
    "review": ("reviewtext", "reviewbody", "myreview", "review", "text", "comment"),
    "rank": ("rank", "position"),
}


def key(name: str) -> str:
    """ "User ID", "userId" and RecBole's "user_id:token" are one name."""
    return re.sub(r"[\W_]+", "", re.sub(r":(?:token|float)(?:_seq)?$", "", name.strip())).casefold()


def parse_mapping(pairs: Sequence[str] | None) -> dict[str, str]:
    mapping = {}
    for pair in pairs or ():
        role, equals, name = (part.strip() for part in pair.partition("="))
        if not equals:
            raise InputError(f"Bad value {pair!r} for --columns. Write ROLE=NAME, as in user=shopper,rating=vote")
        require_known("role in --columns:", role, USUAL_NAMES)
        mapping[role] = name
    return mapping


def expected_names(mapping: Mapping[str, str]) -> set[str]:
    return {
        "id",
        *(name for names in USUAL_NAMES.values() for name in names),
        *map(key, filter(None, mapping.values())),
    }


def header_score(cells: Sequence[str], names: set[str]) -> int:
    return len({key(cell) for cell in cells} & names)


def find_header(rows: Sequence[Sequence[str]], names: set[str]) -> int:
    """The first row with the most known names. Title rows above it are passed over."""
    return max(range(len(rows)), key=lambda at: (header_score(rows[at], names), any(rows[at])))


def unique(header: Sequence[str]) -> list[str]:
    names: list[str] = []
    for number, cell in enumerate(header or [""], 1):
        name = cell.strip() or f"(column {number})"
        while name in names:
            name += " "
        names.append(name)
    return names


def assign(file: object, columns: Sequence[str], mapping: Mapping[str, str], of_items: bool = False) -> dict[str, str]:
    """The column for each role that has one. `ROLE=` in the mapping leaves a role empty."""
    claimed = {key(name) for name in mapping.values()}
    found = {}
    for role, usual in USUAL_NAMES.items():
        if mapping.get(role) == "":
            continue
        wanted = [key(mapping[role])] if role in mapping else []
        wanted += [name for name in (*usual, *(("id",) if of_items and role == "item" else ())) if name not in claimed]
        for name in wanted:
            matches = [column for column in columns if key(column) == name]
            if len(matches) > 1:
                raise InputError(
                    f"{file} has {len(matches)} columns named {matches[0]!r}. Rename or remove all but one."
                )
            if matches:
                found[role] = matches[0]
                break
    # A bare "item" or "product" is the id, unless another column is.
    if "item" not in found and mapping.get("item") != "":
        bare = [column for column in columns if key(column) in _THINGS and key(column) not in claimed]
        titles = [column for column in columns if key(column) in USUAL_NAMES["title"] and column not in bare[:1]]
        if bare:
            found["item"] = bare[0]
            if found.get("title") == bare[0]:
                found |= {"title": titles[0]} if titles else {}
    return found


def listed(columns: Sequence[str]) -> str:
    return one_line(", ".join(columns), 300)
