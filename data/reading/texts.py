"""Read explanations that exist already, each with the history and item that it was written for."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from recflect.core.errors import InputError
from recflect.core.options.data import Frame
from recflect.core.records import Inputs
from recflect.core.seeds import digest
from recflect.core.text import counted, one_line
from recflect.data.dataset import Dataset
from recflect.data.plain import MOST_ROWS, inputs_from
from recflect.data.reading.columns import key, listed
from recflect.data.reading.documents import parse_cell
from recflect.data.reading.files import read_table
from recflect.data.reading.source import LINE, Expected, Source

_NAMES = {
    "id": ("id",),
    "text": ("text", "explanation"),
    "user": ("user", "userid"),
    "item": ("item", "itemid"),
    **{name: (name,) for name in ("history", "scale", "sound", "fault", "span", "cited", "status")},
    "context": ("context",),
    "language": ("language", "userlanguage"),
}
_NESTED = ("history", "item", "scale", "cited")
_LABELS = dict.fromkeys(("true", "yes", "1", "1.0", "sound"), True) | dict.fromkeys(
    ("false", "no", "0", "0.0", "faulty"), False
)
_SHAPE = 'A row has "id" and "text", and either "history", "item" and "scale" or, with --data, "user" and "item".'


@dataclass(frozen=True)
class GivenText:
    """One text to audit. `sound`, `fault`, `span` and `cited` are its labels, where the file has them."""

    id: str
    text: str
    user: str
    inputs: Inputs
    sound: bool | None = None
    fault: str = ""
    span: str = ""
    cited: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Texts:
    rows: list[GivenText]
    warnings: tuple[str, ...] = ()


def read_texts(path: Any, encoding: str | None = None, dataset: Dataset | None = None, window: int = 20) -> Texts:
    """Read every row of a file or a frame. One without a history gets its user's latest `window` rows in the log."""
    expected = Expected({name for names in _NAMES.values() for name in names}, nested=_NESTED, prose=_NAMES["text"])
    source = read_table(Frame.of(path) or path, encoding, expected)
    columns = _columns(source)
    if "history" not in columns and (dataset is None or "user" not in columns):
        raise InputError(f'{source.path} has no "history" among: {listed(source.columns)}. {_SHAPE}')
    rows, unwritten = [], 0
    for number, cells in enumerate(source.frame.iter_rows(named=True), 1):
        if not any(cells[column] for column in columns.values()):
            continue
        if not cells[columns["text"]] and cells.get(columns.get("status", "")) in ("skipped", "failed"):
            unwritten += 1  # by `generate`
            continue
        try:
            rows.append(_given({role: cells[column] for role, column in columns.items()}, number, dataset, window))
        except InputError as error:
            raise InputError(f"{source.path}, {source.unit} {cells[LINE]}: {error}") from None
    if not rows:
        raise InputError(f"{source.path} has no rows. {_SHAPE}")
    warnings = []
    if unwritten:
        warnings.append(f"Left out {counted(unwritten, 'row')} with no text, as skipped or failed.")
    if shared := [name for name, count in Counter(row.id for row in rows).items() if count > 1]:
        warnings.append(f"{counted(len(shared), 'id')} on several rows, such as {one_line(shared[0], 40)}.")
    return Texts(rows, tuple(warnings))


def _columns(source: Source) -> dict[str, str]:
    columns = {}
    for role, names in _NAMES.items():
        found = [column for name in names for column in source.columns if key(column) == name]
        if len(found) > 1 and key(found[0]) == key(found[1]):
            raise InputError(f"{source.path} has several columns named {found[0]!r}. Remove all but one.")
        if found:
            columns[role] = found[0]
        elif role in ("text", "item"):
            raise InputError(f'{source.path} has no "{role}" among: {listed(source.columns)}. {_SHAPE}')
    return columns


def _given(cells: dict[str, Any], number: int, dataset: Dataset | None, window: int) -> GivenText:
    history, item, scale, cited = (parse_cell(cells.get(role)) for role in _NESTED)
    user = cells.get("user")
    if item is None:
        raise InputError(f'there is no "item". {_SHAPE}')
    if history is not None:
        inputs = inputs_from(history, item, scale)
        user = user or digest([(row.item.id, row.rating) for row in inputs.history])[:8]
    elif dataset and user:
        user = _as_in_log(user, dataset.user_index)
        inputs = _from_log(dataset, user, item).within(window)
    else:
        raise InputError(f'there is no "{"user" if dataset else "history"}". {_SHAPE}')
    of_user = {name: cells[name] for name in ("context", "language") if cells.get(name)}
    inputs = replace(inputs, profile=tuple((dict(inputs.profile) | of_user).items()))
    label = cells.get("sound")
    if label is not None and label.lower() not in _LABELS:
        raise InputError(f'"sound" is {one_line(label, 40)!r}. Write true or false, or leave it empty.')
    titles = None if cited is None else tuple(map(str, cited if isinstance(cited, list) else [cited]))
    text, fault, span = (cells.get(role) or "" for role in ("text", "fault", "span"))
    sound = None if label is None else _LABELS[label.lower()]
    return GivenText(cells.get("id") or str(number), text, user, inputs, sound, fault, span, titles)


def _as_in_log(name: str, known: Mapping[str, int]) -> str:
    """pandas writes 18 as 18.0 in a column that has a gap, and `generate` writes =bob as '=bob in a CSV file."""
    return name if name in known else name.removesuffix(".0").removeprefix("'")


def _from_log(dataset: Dataset, user: str, item: Any) -> Inputs:
    """The item is an id of the log, or a dict that describes one that the log lacks."""
    if user not in dataset.user_index:
        raise InputError(f"{dataset.name} has no user {one_line(user, 40)!r}. Its users are like {dataset.users[0]!r}.")
    history = dataset.history(place := dataset.user_index[user], MOST_ROWS)
    profile, private = dataset.profile(place), dataset.private_titles(place)
    if isinstance(item, dict):
        return replace(inputs_from(history, item, dataset.scale), profile=profile, private=private)
    if (item := _as_in_log(str(item), dataset.index_of)) not in dataset.index_of:
        raise InputError(
            f"{dataset.name} has no item {one_line(item, 40)!r}. Its items are like {dataset.items[0].id!r}."
        )
    return Inputs(history, dataset.items[dataset.index_of[item]], dataset.scale, profile=profile, private=private)
