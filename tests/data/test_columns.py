"""Frames, and the columns that have no role."""

import json

import polars as pl
import pytest

import recflect
from recflect.core.errors import InputError
from recflect.data.load import load_dataset
from recflect.data.reading.texts import read_texts
from recflect.evaluation.cases.maker import CaseMaker
from recflect.evaluation.jobs.compare.job import CompareSettings
from tests.data.samples import ROWS, load, text, write_log

LOG = [row | {"country": f"Land {row['user']}", "paid": str(10 + int(row["item"]))} for row in ROWS]
USERS = [{"id": f"u{n}", "age": 20 + n, "likes": ["tea", "rain"]} for n in range(11)]


def pandas_frame(rows):
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(rows)
    if "timestamp" in frame:
        frame["timestamp"] = pd.to_datetime(frame["timestamp"], unit="s", utc=True).dt.tz_convert("Asia/Tokyo")
        frame = frame.astype({"genres": "category", "rating": "Float64"}).set_index("user")
    return frame


def histories(data):
    return [data.history(user, 20) for user in range(len(data.users))]


@pytest.mark.parametrize("frame", [pandas_frame, pl.DataFrame, pl.LazyFrame, list])
def test_a_frame_goes_in_wherever_a_path_does(frame):
    offers = frame([{"user": "u0", "item": 20.0, "rank": 2}, {"user": "u0", "item": 21.0, "rank": 1}])
    assert histories(load_dataset(CompareSettings.of({"data": frame(LOG)}))) == histories(
        load(write_log("log.csv", LOG))
    )
    items = frame(
        [{"item": "000", "title": "Renamed", "tags": ["a", "b"]}, {"item": "001", "title": None, "tags": None}]
    )
    data = load("log.csv", items=items, recommendations=offers, user_file=frame(USERS))
    assert (data.items[0].title, data.items[0].columns) == ("Renamed", (("tags", "a, b"),))
    assert data.recommendations == {"u0": ["021", "020"]}
    assert (data.profile(1), data.profile(11)) == ((("age", "21"), ("likes", "tea, rain")), ())
    texts = frame([{"text": "Hi", "history": [{"title": "A", "rating": 4}], "item": {"title": "B"}, "scale": [1, 5]}])
    assert read_texts(texts).rows[0].inputs.history[0].rating == 4


def test_a_frame_is_named_and_not_stored(server):
    recflect.compare(**server.settings, data=pl.DataFrame(LOG), users=2, agents="single-pass", perturbations="noise")
    stored = recflect.runs()[0]["settings"]["data"]
    assert "96 rows" in stored
    assert "Amber" not in json.dumps(recflect.runs())
    with pytest.raises(InputError, match="not stored"):
        recflect.inspect_data(stored)


def test_other_columns_reach_every_case_and_an_inserted_row_does_not_stand_out():
    items = text("items.csv", "item,description,pages\n" + "".join(f"{n:03},<b>No.</b> {n},{n}\n" for n in range(24)))
    given = {"data": write_log("log.csv", LOG), "items": items, "user_file": USERS}
    settings = CompareSettings.of({**given, "users": 3, "perturbations": "noise,dilution,drift", "severities": 5})
    cases = [case for case in CaseMaker(load_dataset(settings), settings).cases() if not case.skipped]
    assert not any(case.item.title.startswith("No.") for case in cases)
    assert any("inserted" in case.changes.marks for case in cases)
    for case in cases:
        number = int(case.item.id)
        assert case.item.columns == (("description", f"No. {number}"), ("pages", str(number)))
        owner = dict(case.history[0].columns)["country"].removeprefix("Land u")
        assert (f"u{owner}" == case.user) == (case.kind != "stranger")
        assert dict(case.inputs.profile).get("age") == (str(20 + int(owner)) if owner != "11" else None)
        for row in case.history:
            assert row.columns == (("country", f"Land u{owner}"), ("paid", str(10 + int(row.item.id))))


def test_a_file_of_other_users_is_refused():
    with pytest.raises(InputError, match="'u0'"):
        load(write_log("log.csv"), user_file=text("people.csv", "who,age\nann,30\n"))
    with pytest.raises(InputError, match=r"line 2.*header"):
        load("log.csv", user_file=text("people.csv", "user,About,\n,age,city\nu0,30,Oslo\n"))


def test_a_row_of_group_names_is_not_the_header():
    users = text("people.csv", "Details,Values,\nuser,age,city\nu0,30,Oslo\n")
    assert load(write_log("log.csv"), user_file=users).profile(0) == (("age", "30"), ("city", "Oslo"))


def test_compare_shows_how_the_file_was_read(cli, server):
    flags = (part for name, value in server.settings.items() for part in (f"--{name.replace('_', '-')}", value))
    result = cli("compare", "--data", write_log("log.csv"), "--dry-run", *flags)
    assert all(fact in result.stderr for fact in ("96 rows", "12 users", "'timestamp'"))
    assert not server.requests
