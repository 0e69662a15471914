"""Tell which column is which from the columns' names, and from what the user says."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from recflect.core.errors import InputError
from recflect.core.text import one_line, require_known
from recflect.data.reading.source import Expected, Source

THINGS = ("item", "movie", "product", "book", "film", "track", "song", "game", "article", "business", "artist", "video")
_PEOPLE = ("user", "customer", "reviewer", "member", "client", "visitor", "account", "profile")

# Best first. Counts, such as plays and quantities, are not ratings.
USUAL_NAMES = {
    "user": (*(f"{each}id" for each in _PEOPLE), "uid", *_PEOPLE, "username"),
    "item": ("parentasin", *(f"{each}id" for each in THINGS), "iid", "asin", "sku", "isbn", "stockcode", "const"),
    "title": (*(f"{each}{end}" for each in THINGS for end in ("title", "name")), "title", *THINGS, "name"),
    "rating": (
        *("myrating", "yourrating", "userrating", "rating", "overall"),
        *("stars", "starrating", "score", "bookrating"),
    ),
    "time": (
        *("timestamp", "unixreviewtime", "datetime", "ratedat", "daterated", "watcheddate", "dateread", "eventtime"),
        *("createdat", "orderdate", "purchasedate", "invoicedate", "date", "time", "ts"),
    ),
    "categories": (
        *("categories", "genres", "category", "genre", "class"),
        *("productcategory", "itemcategory", "maincategory"),
    ),
    "brand": ("brand", "store", "author", "authors", "manufacturer", "vendor"),
    "description": ("description",),
    "review": ("reviewtext", "reviewbody", "myreview", "review", "text", "comment"),
    "history": (),
    "impressions": (),
    "rank": ("rank", "position"),
    "score": ("score", "prediction"),
}
DETAILS = ("title", "categories", "brand", "description")
LOG_ROLES = ("user", "item", "rating", "time", "review", *DETAILS, "history", "impressions")
ITEM_ROLES = ("item", *DETAILS)
RECOMMENDATION_ROLES = ("user", "item", "rank", "score", "rating", *DETAILS)

# Longer names that end as a usual one does, such as "Lineitem name". They count only where no usual name is found.
_PERSON = f"(?:{'|'.join(_PEOPLE)}|buyer|shopper|reader|listener|viewer|player|patron)"
_ID = "(?:id|code|no|number|key)"
_ENDINGS = {
    "user": (f".*{_PERSON}{_ID}", f"{_PERSON}?email(?:address)?", f"{_PERSON}(?:name)?", "sessionid"),
    "item": (*(f".*{each}{_ID}" for each in THINGS), ".*sku"),
    "title": (*(f".*{each}(?:name|title)" for each in THINGS), "(?:original|primary|english)(?:title|name)|headline"),
    "brand": (".*artist(?:name)?s?|singer|performer",),
    "description": ("(?:item|product)?desc(?:ription)?",),
    "rank": (".*rank(?:ing)?|.*position|pos|slot",),
    "score": (".*score|pred(?:icted)?(?:rating)?|est(?:imate)?|prob(?:a|ability)?|relevance|similarity|confidence",),
}


@lru_cache(maxsize=16_384)
def key(name: str) -> str:
    """Fold a column's name, so that "User ID", "userId" and RecBole's "user_id:token" are one."""
    return re.sub(r"[\W_]+", "", untyped(name)).casefold()


def untyped(name: str) -> str:
    """The name without the type that RecBole appends."""
    return re.sub(r":(?:token|float)(?:_seq)?$", "", name.strip())


def parse_mapping(
    pairs: Sequence[str] | None, flag: str = "--columns", roles: Collection[str] = USUAL_NAMES
) -> dict[str, str]:
    mapping = {}
    for pair in pairs or ():
        role, equals, name = (part.strip() for part in pair.partition("="))
        if not equals:
            raise InputError(f"Bad value {pair!r} for {flag}. Write ROLE=NAME, as in item=sku,title=label")
        require_known(f"role in {flag}:", role, roles)
        mapping[role] = name
    return mapping


def expecting(own: Mapping[str, str], shared: Mapping[str, str] | None = None) -> Expected:
    """What to expect of a table with its `own` mapping. Positions in a `shared` one are another table's."""
    usual = {"id", *(name for names in USUAL_NAMES.values() for name in names)}
    borrowed = (name for name in (shared or {}).values() if not name.isdecimal())
    return Expected(usual, {*own.values(), *borrowed} - {""})


def resolve(source: Source, mapping: Mapping[str, str], flag: str, elsewhere: Sequence[str] = ()) -> dict[str, str]:
    """Put a column's name in place of each position, and refuse a name that is neither here nor `elsewhere`."""
    columns, resolved = source.columns, dict(mapping)
    here, others = set(map(key, columns)), set(map(key, elsewhere))
    for role, name in mapping.items():
        if not name or key(name) in here:
            continue
        if name.isdecimal() and len(name) < 6 and 1 <= int(name) <= len(columns):
            resolved[role] = columns[int(name) - 1]
        elif key(name) not in others:
            raise InputError(f"There is no column {name!r} for {role}. {advice(source, flag, [role], elsewhere)}")
    return resolved


def advice(source: Source, flag: str, roles: Sequence[str], elsewhere: Sequence[str] = ()) -> str:
    """How to say which columns have these roles."""
    if not source.headless:
        example = ",".join(f"{role}=NAME" for role in roles)
        return f"The columns are: {listed([*source.columns, *elsewhere])}. Say which is which, as in {flag} {example}"
    first = next(source.frame.select(source.columns[:20]).iter_rows(), ())
    fields = listed([f"{number} is {one_line(value or '', 24)!r}" for number, value in enumerate(first, 1)])
    example = ",".join(f"{role}={number}" for number, role in enumerate(roles, 1))
    return (
        f"{source.path.name} has no header: in its first row, field {fields}. "
        f"Give the columns by position, as in {flag} {example}"
    )


def candidates(role: str, columns: Sequence[str], mapping: Mapping[str, str]) -> list[str]:
    """The columns whose names suit a role, best first. `ROLE=` in the mapping leaves a role empty."""
    if mapping.get(role) == "":
        return []
    if given := [column for column in columns if role in mapping and key(column) == key(mapping[role])]:
        return given
    claimed = set(map(key, mapping.values()))
    claimed |= _makers(columns) if role in ("item", "title") else set()
    free = [column for column in columns if key(column) not in claimed]
    places = {name: place for place, name in enumerate(USUAL_NAMES[role])}
    usual = sorted((column for column in free if key(column) in places), key=lambda column: places[key(column)])
    loose = [column for ending in _ENDINGS.get(role, ()) for column in free if re.fullmatch(ending, key(column))]
    return list(dict.fromkeys([*usual, *loose]))


def _makers(columns: Sequence[str]) -> set[str]:
    """An artist is the item only in a table that names nothing which they made."""
    keys = set(map(key, columns))
    if any(re.fullmatch("(?:track|song)(?:id|name|title)?", each) for each in keys):
        return {each for each in keys if "artist" in each}
    return keys & {"artist", "artistname"} if "title" in keys else set()


def is_given(role: str, column: str, mapping: Mapping[str, str]) -> bool:
    return role in mapping and key(mapping[role]) == key(column)


def assign(source: Source, mapping: Mapping[str, str], roles: Sequence[str]) -> dict[str, str]:
    """The column for each of these roles that has one."""
    found: dict[str, str] = {}
    columns = source.columns

    def is_sure(role: str) -> bool:
        return role in found and (key(found[role]) in USUAL_NAMES[role] or is_given(role, found[role], mapping))

    for role in roles:
        if names := candidates(role, columns, mapping):
            if (count := [*map(key, names)].count(key(names[0]))) > 1:
                raise InputError(f"{source.path} has {count} columns named {names[0]!r}. Rename or remove all but one.")
            found[role] = names[0]
    if "item" in roles and not is_sure("item") and mapping.get("item") != "":
        claimed = set(map(key, mapping.values())) | _makers(columns)
        # A bare "item" or "product" is the id, unless another column is.
        plain = ("id",) if "user" not in roles else ()
        bare = [column for names in (plain, THINGS) for column in columns if key(column) in set(names) - claimed]
        if bare:
            found["item"] = bare[0]
            if found.get("title") == bare[0]:
                titles = [name for name in candidates("title", columns, mapping) if name != bare[0]]
                found["title"] = min(titles, key=columns.index, default=bare[0])
        elif is_sure("title") and "user" in roles:
            found.pop("item", None)
    if "brand" in found and found["brand"] in (found.get("item"), found.get("title")) and not is_sure("brand"):
        del found["brand"]
    return found


def id_column(columns: Mapping[str, str]) -> str | None:
    """The column that tells items apart: their id, or else their title."""
    return columns.get("item") or columns.get("title")


def listed(columns: Sequence[str]) -> str:
    return one_line(", ".join(columns), 300)


def column_called(source: Source, name: str) -> str | None:
    """The column that has this name from another table, however it is spelled."""
    return next((each for each in source.columns if key(each) == key(name)), None)
