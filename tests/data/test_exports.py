"""Files in the shapes of real exports, and other files of the same kinds under other names."""

import json
import shutil
from pathlib import Path

import pytest

from recflect.core.errors import InputError
from recflect.core.records import Scale
from recflect.data.inspection import inspect
from tests.data.samples import load, text


@pytest.fixture(autouse=True)
def _exports(_isolated):
    shutil.copytree(Path(__file__).with_name("exports"), ".", dirs_exist_ok=True)


def titles(data, user=0):
    return [row.item.title for row in data.history(user, 20)]


def said(data, *words):
    return any(all(word in warning for word in words) for warning in data.warnings)


def edited(name, *changes):
    body = Path(name).read_text()
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in body
        body = body.replace(old, new)
    return text(f"edited/{Path(name).name}", body)


def shop(header, last):
    """Three users with six of eight items each. `last` gives the rest of a row from its user, step and item."""
    rows = (f"u{u},i{u + s},{last(u, s, u + s)}" for u in range(3) for s in range(6))
    return text("shop.csv", "\n".join([f"user,item_id,{header}", *rows]))


def test_returns_are_left_out_and_a_short_description_is_the_title():
    data = load("retail.csv")
    assert (len(data.ratings), titles(data)[0]) == (18, "SPECKLED EGG TIMER")
    assert said(data, "3 rows", "Quantity", "--drop none")
    assert said(data, "2 rows", "no user")
    assert len(load("retail.csv", drop="none").ratings) == 21
    assert len(load("retail.csv", drop="none,InvoiceNo=C*").ratings) == 18


@pytest.mark.parametrize(
    ("column", "usual", "odd"),
    [
        ("state", "Shipped", "Refunded"),
        ("Exclusive Shelf", "read", "to-read"),
        ("list", "Completed", "Plan to Watch"),
        ("is_returned", "0", "1"),
        ("Cancelled at", "", "2022-03-14 10:00:00"),
        ("net_qty", "2", "(1)"),
        ("Amount", "9.50", "-9.50"),
    ],
)
def test_other_rows_that_are_no_sign_of_taste(column, usual, odd):
    data = load(shop(column, lambda user, step, item: odd if step == 2 else usual))
    assert len(data.ratings) == 15
    assert said(data, "3 rows", column)


@pytest.mark.parametrize(
    ("column", "cell", "rule", "left"),
    [
        ("loan", lambda user, step, item: "returned" if step else "out", "loan=returned", 3),
        ("Anzahl", lambda user, step, item: 2 if step else -1, "Anzahl<0", 15),
    ],
)
def test_doubtful_rows_are_kept_and_named(column, cell, rule, left):
    data = load(shop(column, cell))
    assert len(data.ratings) == 18
    assert said(data, rule, "--drop")
    assert len(load("shop.csv", drop=rule).ratings) == left


def test_a_refund_on_an_orders_first_line_covers_the_order():
    assert (
        len(load(edited("shopify.csv", "#2002,buyer1@example.com,paid", "#2002,buyer1@example.com,refunded")).ratings)
        == 16
    )


@pytest.mark.parametrize("settings", [{}, {"scale": "1-10"}, {"unrated": 0}])
def test_a_spike_of_zeros_is_unrated(settings):
    found = inspect(load("crossing.csv", **settings))
    assert (found.interactions, found.rated, found.mean_rating, found.scale) == (18, 9, 8, Scale(1, 10))


def test_zeros_that_are_ratings_stay():
    assert said(load("crossing.csv"), "9 ratings of 0", "--unrated none")
    assert inspect(load("crossing.csv", unrated="none")).mean_rating == 4
    assert inspect(load("crossing.csv", scale="0-10")).mean_rating == 4
    even = load(shop("rating", lambda user, step, item: step))
    assert inspect(even).rated == 18
    assert said(even, "--unrated 0")
    assert inspect(load(shop("rating", lambda user, step, item: step % 2))).rated == 18
    assert inspect(load(shop("rating", lambda user, step, item: step or "none yet"), unrated="None yet")).rated == 15


@pytest.mark.parametrize("columns", [None, "user=501,item=000000000X"])
def test_a_file_with_no_header_is_refused_until_its_columns_are_numbered(columns):
    with pytest.raises(InputError, match=r"no header.*--columns \w+=1"):
        load("no-header.csv", columns=columns)
    found = inspect(load("no-header.csv", columns="user=1,item=2,rating=3"))
    assert (found.interactions, found.rated) == (18, 9)


@pytest.mark.parametrize(
    ("body", "rows"),
    [
        ("ann,Dune\nann,Emma\nbo,Dune\n", 3),
        ("ann,Dune\nbo,Emma\n", 2),
        ("1::7::4\n2::8::5\n", 2),
        ("ann\tDune, Part One, Uncut\tbook\nbo\tEmma\tvideo\n", 2),
        ("who,what,vote\nann,Dune,4\nbo,Emma,5\n", 2),
    ],
)
def test_positions_lose_no_row_and_count_no_header(body, rows):
    assert len(load(text("log.txt", body), columns="user=1,title=2").ratings) == rows


def test_a_header_may_name_a_column_with_a_number():
    assert titles(load(text("log.csv", "product,2023\nPeg Bag,4\nTin Hook,9\n"))) == ["Peg Bag", "Tin Hook"]


def test_a_value_is_never_taken_for_the_header():
    with pytest.raises(InputError, match="no header"):
        load(text("log.csv", "ann,Dune,5\nann,Emma,4\n"), columns="user=ann,title=Dune")
    with pytest.raises(InputError, match="who, what, kind"):
        load(text("log.csv", "who,what,kind\nann,Dune,novel\nbo,Emma,movie\ncy,Up,film\n"))


@pytest.mark.parametrize(
    ("path", "settings"),
    [("anime/rating.csv", {"items": "anime/anime.csv", "columns": "item=anime_id"}), ("anime", {})],
)
def test_minus_one_is_unrated_and_ids_join_under_another_name(path, settings):
    data = load(path, **settings)
    found = inspect(data)
    assert (found.interactions, found.rated, found.mean_rating) == (18, 12, 8)
    assert (data.items[0].title, data.items[0].categories) == ("Kettle Knight Runa", ("Action", "Comedy"))


def test_a_join_that_mostly_fails_gives_way_to_one_that_holds():
    data = load("goodbooks")
    assert (data.items[0].title, data.items[0].attributes) == ("The Tin Orchard Clock", ("Orla Vennick",))
    assert said(data, "'id'", "'book_id'", "--item-columns")
    assert load("goodbooks", columns="item=id").items[0].title == "The Tin Orchard Clock"
    assert load("goodbooks", item_columns="item=book_id").items[0].title == "The Quillon Ledger"


@pytest.mark.parametrize(
    ("logged", "listed"),
    [("7.0", "7"), ("7", "0007"), ("ab-7", "AB-7"), ("111161", "tt0111161"), ("0141036141", "0-14-103614-1")],
)
def test_ids_join_under_another_spelling(logged, listed):
    items = text("items.csv", f"ref,name\n{listed},Tin Hook\n{listed[:-1]}9,Peg Bag\n")
    data = load(text("log.csv", f"user,item_id\nann,{logged}\n"), items=items)
    assert (data.items[0].id, data.items[0].title) == (logged, "Tin Hook")
    assert said(data, logged, listed)


def test_ids_of_another_kind_do_not_join():
    data = load(text("log.csv", "user,item_id\nann,a1\n"), items=text("items.csv", "item_id,name\nb1,Tin Hook\n"))
    assert (data.items[0].title, said(data, "don't join", "--item-columns")) == ("a1", True)


def test_ties_in_a_file_that_runs_newest_first_do_too():
    assert [title[-1] for title in titles(load("netflix.csv"))] == list("12345678")
    assert [title[-1] for title in titles(load("netflix.csv", order="oldest-first"))] == list("32154876")
    data = load(text("log.csv", "user,title\nann,C\nbo,Z\nann,B\nann,A\n"), order="newest-first")
    assert (data.users, titles(data)) == (["ann", "bo"], ["A", "B", "C"])


@pytest.mark.parametrize(
    "changes", [(), ("#200", "Order 200"), ("Email", "Buyer Email", "Lineitem name", "Ordered Product Title")]
)
def test_an_order_number_is_no_title(changes):
    data = load(edited("shopify.csv", *changes))
    assert (len(data.users), len(data.items), len(data.ratings)) == (3, 8, 18)
    assert titles(data)[:2] == ["Speckled Egg Timer", "Felt Owl Doorstop"]
    assert not said(data, "duplicate")


def test_a_usual_name_with_another_meaning_is_not_believed():
    data = load(shop("name,description", lambda user, step, item: f"{['Ann', 'Bo', 'Cy'][user]} Lee,Peg Bag {item}"))
    assert titles(data)[0] == "Peg Bag 0"
    data = load(shop("title", lambda user, step, item: ["Love it", "Broke at once", "Fine"][user]))
    assert (titles(data)[0], said(data, "'title'", "--columns title=title")) == ("i0", True)
    data = load(shop("rating", lambda user, step, item: 3.71 + item / 10))
    assert (inspect(data).rated, said(data, "average")) == (0, True)
    assert inspect(load("shop.csv", columns="rating=rating")).rated == 18
    data = load(shop("timestamp,date", lambda user, step, item: f"{90 - step},2022-03-1{step}"))
    assert inspect(data).first_time == "2022-03-10 00:00:00"


def test_tab_separated_files_may_never_quote():
    for items in ("lastfm/artists.dat", edited("lastfm/artists.dat", "\n5\t", "\n\n5\t")):
        data = load("lastfm/user_artists.dat", items=items)
        assert (len(data.ratings), titles(data)[1], titles(data)[3]) == (18, '"Tall Pim" Orrery', 'Nine 12" Kites')
    assert titles(load(text("a.tsv", 'user\ttitle\na\t"Tall\na\tMid\na\tNine 12"\n'))) == ['"Tall', "Mid", 'Nine 12"']
    assert titles(load(text("b.tsv", 'user\ttitle\na\t"A ""B"""\na\t"C\nD"\n'))) == ['A "B"', "C D"]


@pytest.mark.parametrize(("path", "items"), [("mind/behaviors.tsv", "mind/news.tsv"), ("mind", None)])
def test_mind(path, items):
    data = load(path, items=items)
    assert (data.users, data.lengths.tolist()) == (["U71", "U72", "U73"], [6, 6, 6])
    assert [row.item.id for row in data.history(0, 9)] == [f"N90{n}" for n in range(1, 7)]
    assert (data.items[1].title, data.items[1].categories) == ("Tarrick wins the turnip cup", ("sports",))


def test_a_history_that_every_line_repeats_is_read_once():
    lines = "u1\t2022-03-15\tA1 A2\tA4-1 A9-0\nu1\t2022-03-14\tA1 A2\tA3-1 A4-0\n"
    data = load(text("log.tsv", lines), columns="user=1,time=2,history=3,impressions=4")
    assert (titles(data), len(data.ratings)) == (["A1", "A2", "A3", "A4"], 4)


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("a.inter", "session_id:token\titem_id_list:token_seq\titem_id:token\n1\t7 8\t9\n1\t7\t8\n"),
        ("a.csv", "user,clicked\n1,7 8 9\n"),
        ("a.csv", "user,item_id\n1,7|8|9\n"),
        ("a.csv", "user,date,products\n1,2022-03-15,[8 9]\n1,2022-03-14,[7]\n1,2022-03-16,[]\n"),
        ("a.csv", 'user,sequence\n1,"[7, 8, 9]"\n'),
        ("a.csv", "user,items\n1,\"['7', '8', '9']\"\n"),
        ("a.csv", "user,watched,stars\n1,7;8;9,5;4;3\n"),
        ("a.jsonl", json.dumps({"user": 1, "item_ids": [7, 8, 9], "ratings": [5, 4, 3]})),
        ("a.jsonl", json.dumps({"user": 1, "seen": [{"item": 7 + n, "rating": 5 - n} for n in range(3)]})),
    ],
)
def test_a_history_in_one_field_is_unfolded(name, body):
    data = load(text(name, body))
    assert (data.users, titles(data), len(data.ratings)) == (["1"], ["7", "8", "9"], 3)
    if "rating" in body or "stars" in body:
        assert data.ratings.tolist() == [5, 4, 3]


def test_two_digit_years_may_stand_first():
    data = load("dates-yy.csv")
    assert said(data, "21-11-28", "--dates ymd")
    for found in (inspect(data), inspect(load("dates-yy.csv", dates="ymd"))):
        assert (found.first_time[:10], found.last_time[:10]) == ("2021-11-28", "2022-04-02")
    assert inspect(load(text("a.csv", "title,date\nA,14.03.22\nB,28.03.22\n"))).first_time[:10] == "2022-03-14"


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Mon Jun 13 2022 10:00:00 GMT+0200", "08:00"),
        ("Mon Jun 13 2022 10:00:00 GMT+0200 (Central European Summer Time)", "08:00"),
        ("2022-06-13 10:00 UTC-5", "15:00"),
        ("2022-06-13 10:00:00 +0530", "04:30"),
        ("2022-06-13T10:00:00.5-03:00", "13:00"),
        ("2022-06-13 10:00:00 +0200 CEST", "08:00"),
        ("2022-06-13 10:00:00 CEST", "08:00"),
        ("6/13/2022 10:00 AM PDT", "17:00"),
        ("13/06/2022 10:00:00 UTC", "10:00"),
        ("2022-06-13 10:00:00 Europe/Paris", "08:00"),
        ("2022-06-13T10:00+02:00[Europe/Paris]", "08:00"),
        ("6/13/2022 12:05:00 AM", "00:05"),
        *((digits, "00:00") for digits in ("20220613", "20220613.0", "13062022", "6132022", "44725")),
        *((digits, "10:00") for digits in ("2022061310", "202206131000", "20220613100000", "1655114400")),
    ],
)
def test_zones_and_numbers_that_are_dates(written, meant):
    assert inspect(load(text("a.csv", f"title,date\nA,{written}\n"))).first_time == f"2022-06-13 {meant}:00"


def test_a_zone_with_several_meanings_is_named():
    assert said(load(text("a.csv", "title,date\nA,2022-06-13 10:00 IST\n")), "IST", "--timezone")
    assert inspect(load("a.csv", timezone="Asia/Kolkata")).first_time == "2022-06-13 04:30:00"


def test_a_day_and_its_time_may_have_a_column_each():
    assert titles(load(text("a.csv", "title,Date,Time\nB,2022-06-13,18:00\nA,2022-06-13,9:30\n"))) == ["A", "B"]


def recommended(path, **settings):
    data = load("recs/log.csv", recommendations=path, **settings)
    return data, {user: [data.items[data.index_of[item]] for item in ids] for user, ids in data.recommendations.items()}


@pytest.mark.parametrize(
    "path",
    [
        lambda: "recs/prediction.csv",
        lambda: "recs/floats.csv",
        lambda: "recs/comma.csv",
        lambda: edited("recs/prediction.csv", "user,item,prediction", "who,what,als_score"),
        lambda: text("r.csv", "user,recommendations\n1,18 17 16\n2,12 11 10\n3,15 14 13\n"),
        lambda: text("r.json", json.dumps([{"user": 1, "item": 16 + n, "rank": 3 - n} for n in range(3)])),
        lambda: text("r.jsonl", json.dumps({"user": 1, "items": [16, 18, 17], "scores": [0.1, 0.9, 0.5]})),
        lambda: text("r.csv", "user,title\n1,Reed Bread Basket\n1,Tin Heron Hook\n1,Cork Pear Coaster\n"),
    ],
)
def test_every_recommendation_is_kept_in_rank_order(path):
    user, items = next(iter(recommended(path())[1].items()))
    assert user == "1"
    assert ([item.id for item in items], items[0].title) == (["18", "17", "16"], "Reed Bread Basket")


def test_recommendations_that_nothing_ranks_or_that_do_not_join_are_named():
    path = edited("recs/prediction.csv", "prediction", "yhat")
    assert said(recommended(path)[0], "yhat", "score=NAME")
    assert recommended(path, recommendation_columns="score=yhat")[1]["1"][0].id == "18"
    assert recommended(path, columns="score=yhat")[1]["1"][0].id == "18"
    data, _ = recommended(text("r.csv", "user,item\n1,990\n77,18\n"))
    assert said(data, "'990'", "don't join")
    assert said(data, "'77'", "not in the log")


@pytest.mark.parametrize("header", ["user,item,rank,source", "user,item,score,algorithm"])
def test_several_recommenders_are_not_mixed(header):
    path = text("r.csv", f"{header}\n1,18,1,als\n1,17,2,als\n1,16,1,knn\n1,10,2,knn\n")
    data, items = recommended(path)
    assert {item.id for item in items["1"]} == {"18", "17"}
    rule = f"{header.rpartition(',')[2]}=knn"
    assert said(data, f"--pick {rule}")
    assert {item.id for item in recommended(path, pick=rule)[1]["1"]} == {"16", "10"}
