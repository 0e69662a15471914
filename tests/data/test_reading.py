import gzip
import json
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pytest

import recflect
from recflect.core.errors import InputError
from recflect.core.records import Item, Scale
from tests.data.samples import ROWS, load, text, write_log


def content(path, **settings):
    data = load(path, **settings)
    return [
        (name, row.item.id, row.item.title, *row.item.categories, row.rating, row.time)
        for user, name in enumerate(data.users)
        for row in data.history(user, 20)
    ]


EXPECTED = [tuple(row.values()) for row in ROWS]


def plain_csv():
    return Path(write_log("plain.csv")).read_text("utf-8")


def dated(form):
    return write_log(
        "log.csv", [row | {"timestamp": f"{datetime.fromtimestamp(row['timestamp'], UTC):{form}}"} for row in ROWS]
    )


def two_files():
    Path("both").mkdir()
    write_log("both/events.csv", [{key: row[key] for key in ("user", "item", "rating", "timestamp")} for row in ROWS])
    write_log(
        "both/products.csv", [{"id": row["item"], "name": row["title"], "category": row["genres"]} for row in ROWS]
    )
    return "both"


def shards():
    Path("parts").mkdir()
    write_log("parts/a.csv", ROWS[:50])
    write_log("parts/b.csv", ROWS[50:])
    return "parts"


FORMS = {
    "csv": lambda: write_log("log.csv"),
    "tsv": lambda: write_log("log.tsv", delimiter="\t"),
    "utf-16": lambda: write_log("log.txt", delimiter="\t", encoding="utf-16"),
    "bom": lambda: write_log("log.csv", encoding="utf-8-sig"),
    "decimal commas": lambda: text("log.csv", plain_csv().replace(",", ";").replace("4.5", "4,5")),
    "title and blank rows": lambda: text(
        "log.csv", "Ratings export\n\n" + plain_csv().replace("\nu3", "\n\n,,,,,\nu3")
    ),
    "header spellings": lambda: text(
        "log.csv", "User ID,ITEM_ID,Title,Genre,Stars,Created At\n" + plain_csv().partition("\n")[2]
    ),
    "gzip": lambda: text("log.csv.gz", gzip.compress(plain_csv().encode())),
    "json": lambda: text("log.json", json.dumps({"data": ROWS}, indent=1)),
    "json lines": lambda: text("log.jsonl", "\n".join(json.dumps(row | {"genres": [row["genres"]]}) for row in ROWS)),
    "parquet": lambda: (
        pl.DataFrame(ROWS).with_columns(pl.from_epoch("timestamp")).write_parquet("log.parquet") or "log.parquet"
    ),
    "xlsx": lambda: pl.DataFrame(ROWS).with_columns(pl.from_epoch("timestamp")).write_excel("log.xlsx") and "log.xlsx",
    "milliseconds": lambda: write_log("log.csv", [row | {"timestamp": row["timestamp"] * 1000} for row in ROWS]),
    "iso": lambda: dated("%Y-%m-%dT%H:%M:%SZ"),
    "offset": lambda: dated("%Y-%m-%dT%H:%M:%S+00:00"),
    "day first": lambda: dated("%d.%m.%Y %H:%M:%S"),
    "month first": lambda: dated("%m/%d/%Y %I:%M:%S %p"),
    "month names": lambda: dated("%b %d, %Y %H:%M:%S"),
    "item file": two_files,
    "shards": shards,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_alike(form):
    assert content(FORMS[form]()) == EXPECTED


@pytest.mark.parametrize(
    ("body", "problem", "cure"),
    [
        ("user,item,date\na,x,01/02/2024\n", r"line 2.*--dates", {"dates": "dmy"}),
        ("user,title\na,Café\n".encode("cp1252"), r"line 2.*--encoding", {"encoding": "cp1252"}),
        ("user,item,rating\na,x,85\n", "--scale", {"scale": "0-100"}),
        ("who,what\na,x\n", "--columns", {"columns": "user=who,item=what"}),
        ("user,item,rating\na,x,4\na,y,good\n", "line 3: 'good'", {"columns": "rating="}),
        ("user,item,date\na,x,Tuesday\n", "line 2: 'Tuesday'", {"columns": "time="}),
    ],
)
def test_what_is_ambiguous_is_refused_with_the_flag_that_settles_it(body, problem, cure):
    with pytest.raises(InputError, match=problem):
        load(text("log.csv", body))
    assert load("log.csv", **cure).users == ["a"]


@pytest.mark.parametrize(
    ("name", "body", "problem"),
    [
        ("log.csv", "", "is empty"),
        ("log.csv", "user,item\n", "no rows"),
        ("log.csv", "user,title,rating\na,Salt, Stone,4\n", "line 2: 4 fields"),
        ("log.csv", "user,title,rating\na,Salt,4\nb,Sto", "line 3: 2 fields"),
        ("log.csv", 'user,title\na,"Salt\nb,Stone\n', "line 2.*must be closed"),
        ("log.csv", "user,item,rating,Rating\na,x,1,5\n", "2 columns named"),
        ("log.csv", "user,item,date\na,x,13/01/2024\na,y,01/13/2024\n", "line 3.*other way round"),
        ("log.csv", "user,title\na," + "x" * 1_000_001, "line 2.*within 1,000,000"),
        ("log.jsonl", '{"item": 1}\n{"item": \n', "line 2"),
        ("log.jsonl", '{"item": 1}\n{"item": ' + "[" * 60 + "]" * 60 + "}", "line 2.*nested"),
        ("log.json", "[" * 100_000, "nested"),
        ("log.csv.gz", gzip.compress(b"user,item\n" * 999)[:30], "damaged"),
        ("log.xlsx", b"PK\x03\x04junk", "not an Excel workbook"),
        ("log.parquet", b"PAR1junk", "damaged Parquet"),
    ],
    ids=range(14),
)
def test_a_broken_file_is_refused_by_line(name, body, problem):
    with pytest.raises(InputError, match=problem):
        load(text(name, body))


def test_counts_are_not_ratings_and_every_dropped_row_is_named():
    found = recflect.inspect_data(text("log.csv", "user,track,plays\na,Salt,3\n,Stone,1\na,Salt,3\n"))
    assert (found["interactions"], found["sample"][0]["rating"]) == (2, None)
    warnings = "\n".join(found["warnings"])
    assert "log.csv, line 3" in warnings
    assert "1 duplicate" in warnings
    assert "No rating column" in warnings


def test_a_category_is_one_however_it_is_typed():
    assert list(load(text("log.csv", "title,genre\nA,Jazz\nB,JAZZ\nC,jazz.\nD,Ｊａｚｚ\n")).in_category) == ["Jazz"]


def test_ties_in_time_keep_file_order():
    rows = [{"user": "a", "title": title, "timestamp": time} for title, time in zip("DCBA", (9, 5, 5, 5), strict=True)]
    assert [row.item.title for row in load(write_log("log.csv", rows)).history(0, 3)] == ["B", "A", "D"]


def test_movielens_1m_and_movietweetings_share_names_but_not_scale_or_encoding():
    text("1m/ratings.dat", "1::7::4::978300760\n")
    text("1m/movies.dat", "7::Été &amp; Hiver, L' (1995)::Drama|War\n", "latin-1")
    text("tweets/ratings.dat", "1::0000007::4::1365029107\n")
    text("tweets/movies.dat", "0000007::Été (1995)::\n")
    million, tweets = load("1m"), load("tweets")
    assert (million.scale, million.items[0].name, million.items[0].categories) == (
        Scale(1, 5),
        "L'Été & Hiver",
        ("Drama", "War"),
    )
    assert (tweets.scale, tweets.items) == (Scale(0, 10), [Item("0000007", "Été (1995)")])


def test_movielens_100k():
    text("ml/u.data", "5\t1\t3\t881250949\n5\t2\t4\t881250950\n")
    text("ml/u.genre", "unknown|0\nAction|1\nDrama|2\n\n")
    text("ml/u.item", "1|Été (1995)|01-Jan-1995||http://x|0|1|1\n2|unknown||||1|0|0\n", "latin-1")
    assert load("ml").items == [Item("1", "Été (1995)", ("Action", "Drama")), Item("2", "unknown")]


def test_recbole():
    text("rb/x.inter", "user_id:token\titem_id:token\trating:float\ttimestamp:float\n1\t9\t3\t881250949\n")
    text("rb/x.item", 'item_id:token\tmovie_title:token_seq\tclass:token_seq\n9\t"Salt" Road\tAction Drama\n')
    assert load("rb").items == [Item("9", '"Salt" Road', ("Action", "Drama"))]


def test_own_recommendations_are_taken_by_rank_and_never_a_seen_item(server):
    text("recs.csv", "user,item,title,rank\nu0,020,,3\nu0,new,Brand New,2\nu0,000,,1\n")
    trace = recflect.explain(**server.settings, data=write_log("log.csv"), recommendations="recs.csv")
    assert (trace["user"], trace["item"]["title"]) == ("u0", "Brand New")


def test_one_persons_export_runs_and_skips_what_cannot_apply(server):
    write_log("mine.csv", [{"Name": row["title"]} for row in ROWS[:8]])
    report = recflect.compare(
        **server.settings,
        data="mine.csv",
        recommendations=text("recs.csv", "title\nBrand New\n"),
        perturbations="dropout,drift",
    )
    assert {each["perturbation"] for each in report["skipped"]} == {"drift", "stranger"}
    agent = report["agents"]["reflective"]
    assert (agent["scored"], agent["margin"]["mean"]) == (1, None)
    assert not any(words in str(server.requests[0]) for words in ("high ratings", "/5"))
    assert "Tried: " in server.requests[-1]["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("folder", "counts", "scale"),
    [
        ("ml-latest-small", (610, 9724, 100836), [0.5, 5]),
        ("movietweetings-100k", (16554, 10506, 100000), [0, 10]),
        ("amazon-2018-magazines", (348, 157, 2375), [1, 5]),
        ("amazon-2018-giftcards", (458, 148, 2972), [1, 5]),
        ("amazon-2014-sample", (96, 8, 100), [1, 5]),
        ("amazon-2023-sample", (8, 6, 10), [1, 5]),
    ],
)
def test_public_data_sets(shared_data, folder, counts, scale):
    found = recflect.inspect_data(shared_data / folder)
    assert (found["users"], found["items"], found["interactions"]) == counts
    assert list(found["scale"].values()) == scale
    assert not any("<" in row["title"] for row in found["sample"])
