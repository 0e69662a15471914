import csv
import json
from datetime import date

import polars as pl
import pytest

import recflect
from recflect.core.errors import InputError
from recflect.core.options.data import DataOptions
from recflect.core.records import Item, Row, Scale
from recflect.data.load import load_dataset
from recflect.data.plain import inputs_from
from recflect.data.reading.texts import read_texts

HISTORY = [
    {"title": 'Nine 12" Kites', "categories": ["Folk", "Pop"], "rating": 9},
    {"title": "Été, L'", "categories": [], "rating": None},
]
ITEM = {"title": "Tin Orchard", "categories": ["Folk"]}
ROW = {"id": "a", "scale": [0, 10], "history": HISTORY, "item": ITEM, "text": 'One, "two"\nthree', "sound": False}
ROWS = [ROW | {"cited": ['Nine 12" Kites']}, ROW | {"id": "b", "text": "", "sound": True, "cited": []}]


def write(path, rows):
    if path.suffix == ".parquet":
        pl.DataFrame(rows).write_parquet(path)
    elif path.suffix == ".json":
        path.write_text(json.dumps(rows, indent=1))
    elif path.suffix == ".jsonl":
        path.write_text("\n".join(map(json.dumps, rows)))
    else:
        cell = repr if path.stem == "pandas" else json.dumps
        with path.open("w", newline="", encoding="utf-8") as file:
            body = [[each if isinstance(each, str) else cell(each) for each in row.values()] for row in rows]
            csv.writer(file).writerows([list(rows[0]), *body])
    return str(path)


@pytest.mark.parametrize("name", ["t.jsonl", "t.json", "t.csv", "pandas.csv", "t.parquet"])
@pytest.mark.parametrize("count", [1, 2])
def test_every_format_gives_the_same_rows(tmp_path, name, count):
    rows = read_texts(write(tmp_path / name, ROWS[:count])).rows
    assert [(row.id, row.text, row.sound, list(row.cited)) for row in rows] == [
        (row["id"], row["text"], row["sound"], row["cited"]) for row in ROWS[:count]
    ]
    assert {row.inputs for row in rows} == {inputs_from(HISTORY, ITEM, (0, 10))}
    assert len({row.user for row in rows}) == 1


def test_ids_are_looked_up_in_the_log(tmp_path):
    log = tmp_path / "log.csv"
    log.write_text("user,item,title\n" + "".join(f"7,{n},Book {n}\n" for n in range(5)) + "8,9,Other\n")
    options, row = DataOptions(data=str(log)), {"id": 1, "user": 7, "item": 9, "text": "Hi"}
    (given,) = read_texts(write(tmp_path / "t.jsonl", [row]), None, load_dataset(options), window=2).rows
    assert [each.item.title for each in given.inputs.history] == ["Book 3", "Book 4"]
    assert (given.inputs.item.title, given.sound, given.cited) == ("Other", None, None)
    with pytest.raises(InputError, match=r"line 2.*no user '70'"):
        read_texts(write(tmp_path / "t.jsonl", [row, row | {"user": 70}]), None, load_dataset(options))
    with pytest.raises(InputError, match="--data"):
        read_texts(str(tmp_path / "t.jsonl"))


def test_plain_rows_keep_their_other_keys_and_are_ordered_by_time():
    history = [
        {"title": "B", "time": date(1970, 1, 3), "shelf": "loft"},
        {"title": "A", "time": 5, "rating": float("nan")},
    ]
    inputs = inputs_from(history, {"id": 3, "title": "C", "categories": "x|y", "price": 2.5}, None)
    assert inputs.history == (Row(Item("A", "A"), None, 5), Row(Item("B", "B"), None, 172800, "", (("shelf", "loft"),)))
    assert inputs.item == Item("3", "C", ("x", "y"), (), (("price", "2.5"),))
    assert inputs_from(["A"], "C", [0, 10]).scale == Scale(0, 10)


@pytest.mark.parametrize(
    ("history", "scale", "named"),
    [
        ("Alien", None, "list of rows"),
        ([{"name": "A"}], None, 'Row 1.*"title"'),
        ([{"title": "A", "rating": 4}], None, "no scale"),
        ([{"title": "A", "rating": 9}], (1, 5), "off the scale"),
        ([{"title": "A", "rating": "good"}], (1, 5), "'good'"),
        ([{"title": "A", "time": "May"}], None, "'May'"),
        (["A"], (5, 1), "lowest and highest"),
    ],
)
def test_bad_plain_rows_are_named(history, scale, named):
    with pytest.raises(InputError, match=named):
        inputs_from(history, "C", scale)


def test_audit_takes_rows_from_memory():
    row = {"history": [{"title": "Alien", "rating": 1}], "item": "Heat", "scale": [1, 5]}
    found = recflect.audit([{**row, "text": "You loved Alien."}, {**row, "text": "You disliked Alien."}])
    assert [each["verdict"] for each in found["rows"]] == ["faulty", "sound"]
