"""Readings that the data itself must settle, and guesses that are owned up to."""

import uuid
from pathlib import Path

import polars as pl
import pytest

import recflect
from tests.data.samples import ROWS, load, text, write_log


def said(dataset, part):
    return [warning for warning in dataset.warnings if part in warning]


def titles(dataset, user=0):
    return [row.item.title for row in dataset.history(user, 100)]


def renamed(rows=ROWS, without=(), **names):
    return [{names.get(name, name): value for name, value in row.items() if name not in without} for row in rows]


@pytest.mark.parametrize("blank", ["NA", "NULL", "nan", "\\N", "(not set)"])
def test_a_word_for_a_blank_is_no_user(blank):
    dataset = load(write_log("log.csv", [*ROWS[:24], *(row | {"user": blank} for row in ROWS[24:54])]))
    assert len(dataset.users) == 3 and said(dataset, "30 rows with no user")


def test_ids_in_bytes_are_read_and_a_column_that_cannot_be_is_named():
    ids = {row["user"]: uuid.UUID(int=2**127 + number) for number, row in enumerate(ROWS)}
    frame = pl.DataFrame([row | {"user": ids[row["user"]].bytes, "cover": b"\xff" * 99} for row in ROWS], strict=False)
    frame.write_parquet("log.parquet")
    dataset = load("log.parquet")
    assert set(dataset.users) == set(map(str, ids.values()))
    assert dataset.reading["columns not read"] == "cover"


def test_the_column_that_both_files_have_is_the_key_though_a_title_looks_like_an_id():
    log = [{"user": f"u{n % 3}", "show_id": 40 + n % 11} for n in range(30)]
    shows = [{"show_id": 40 + n, "name": "43" if n == 0 else f"Show {chr(65 + n)}"} for n in range(9)]
    dataset = load(write_log("log.csv", log), items=write_log("shows.csv", shows))
    assert [dataset.items[dataset.index_of[each]].title for each in ("40", "43")] == ["43", "Show D"]


def test_the_only_column_of_dates_is_the_time_and_a_flag_is_named():
    rows = [
        {"Profile Name": "Ana", "Start Time": f"2024-03-{28 - n:02} 20:00:00", "Title": f"Show {chr(65 + n)}"}
        | {"Supplemental Video Type": "" if n % 4 else "TRAILER", "Released": "2001-01-01"}
        for n in range(24)
    ]
    dataset = load(write_log("log.csv", rows))
    assert titles(dataset)[-1] == "Show A" and said(dataset, "give --columns time=")
    assert len(said(dataset, '--drop "Supplemental Video Type=TRAILER"')) == 1
    assert len(titles(load("log.csv", drop="Supplemental Video Type=TRAILER"))) == 18


def test_one_name_by_two_artists_is_two_items():
    plays = [("Low Tide", "Home"), ("The Marrows", "Home"), ("Low Tide", "Ebb")]
    dataset = load(write_log("log.csv", [{"artistName": artist, "trackName": track} for artist, track in plays]))
    assert [(*row.item.attributes, row.item.title) for row in dataset.history(0, 9)] == plays


@pytest.mark.parametrize("ratings", [(0, 1, 2), (1, 2, 3)])
def test_three_ratings_are_a_scale_of_three(ratings):
    scale = load(write_log("log.csv", [row | {"rating": ratings[n % 3]} for n, row in enumerate(ROWS)])).scale
    assert (scale.low, scale.high) == (ratings[0], ratings[2])


def test_recboles_categories_are_cut_at_spaces_only_if_nothing_else_parts_them():
    text("a.inter", "user_id:token\titem_id:token\nu\t1\n")
    for cell, kinds in (("Brass Band; Folk & Reels", ("Brass Band", "Folk & Reels")), ("Jazz Folk", ("Jazz", "Folk"))):
        text("a.item", f"item_id:token\ttitle:token_seq\tcategory:token_seq\n1\tBell\t{cell}\n")
        assert load("a.inter").items[0].categories == kinds


def test_a_quote_may_be_escaped_with_a_backslash():
    log = text("log.csv", '"user";"title";"rating"\n"u0";"The \\"Tin\\" Bell";"5"\n"u0";"AC\\DC";"4"\n')
    assert titles(load(log)) == ['The "Tin" Bell', "AC\\DC"]


def test_advice_names_the_column_that_looks_like_the_title_or_the_categories():
    log = write_log("log.csv", renamed(item="cider_id", title="cider_name", genres="style"))
    dataset = load(log)
    assert said(dataset, "--columns title=cider_name") and said(dataset, "--columns categories=style")
    assert not said(load(log, columns="title=cider_name,categories=style"), "--columns")
    assert not said(load(log, items=text("items.csv", "cider_id,title\n000,Perry\n")), "--items")


def test_warnings_are_summed_over_a_logs_files():
    Path("logs").mkdir()
    for day in range(20):
        write_log(f"logs/{day}.csv", [*ROWS[4 * day : 4 * day + 4], ROWS[0] | {"user": ""}])
    dataset = load("logs")
    assert len(dataset.warnings) == 2 and said(dataset, "Dropped 20 rows")


def test_a_partitioned_folder_is_one_table():
    pl.DataFrame(ROWS, strict=False).write_parquet("log", partition_by=["genres", "user"])
    for part in Path("log").rglob("*.parquet"):
        pl.read_parquet(part, hive_partitioning=False).drop("genres", "user").write_parquet(part)
    ours, plain = load("log"), load(write_log("log.csv"))
    assert ours.history(ours.user_index["u3"], 20) == plain.history(plain.user_index["u3"], 20)


def test_generate_asks_which_strategy_to_write():
    offers = [
        {"user": f"u{n}", "item": item, "strategy": how} for n in range(4) for item, how in (("020", "a"), ("021", "b"))
    ]
    files = {"data": write_log("log.csv"), "recommendations": write_log("top.csv", offers), "out": "out.jsonl"}
    with pytest.warns(recflect.DataWarning):
        with pytest.raises(recflect.InputError, match="--pick 'strategy=\\*'"):
            recflect.generate(**files, agents="template")
        assert recflect.generate(**files, agents="template", pick="strategy=*")["rows"] == 8


def test_a_catalogue_may_have_gaps_and_numbers():
    audit = recflect.check("You loved Heat.", ["Alien"], "Fargo", catalogue=["Heat", None, float("nan"), 1917])
    assert audit.verdict == "faulty"


@pytest.mark.parametrize("header", ["user,artist,track", "user,artist,title", "user,Artist Name(s),Track Name"])
def test_an_artist_is_not_the_item_beside_what_they_made(header):
    Path("log.csv").write_text(f"{header}\nann,Adele,Hello\nann,Adele,Skyfall\nann,Richie,Hello\nbob,Adele,Skyfall\n")
    dataset = load("log.csv")
    assert (len(dataset.items), titles(dataset, 1)) == (3, ["Skyfall"])


def test_an_id_under_any_name_tells_namesakes_apart():
    Path("log.csv").write_text("user,anime_id,title\nann,0,Dune\nann,1,Dune\nann,2,Up\nbob,2,Up\nbob,3,Heat\n")
    assert titles(load("log.csv")) == ["Dune", "Dune", "Up"]


def test_the_parts_of_a_folder_are_read_by_their_numbers():
    Path("days").mkdir()
    for day, title in ((2, "Up"), (10, "Heat")):
        Path(f"days/day{day}.csv").write_text(f"user,title\nann,{title}\n")
    assert titles(load("days")) == ["Up", "Heat"]


def test_likes_and_dislikes_are_ratings_and_a_year_may_be_a_title():
    Path("log.csv").write_text("user,title,action\nann,Up,like\nann,Heat,Dislike\nann,1917,like\n")
    dataset = load("log.csv", columns="rating=action")
    assert [row.rating for row in dataset.history(0, 9)] == [1, 0, 1] and not said(dataset, "no title")


def test_a_folder_with_an_equals_sign_does_not_take_the_logs_place():
    Path("d/lr=0.1").mkdir(parents=True)
    write_log("d/ratings.csv")
    recs = text("d/lr=0.1/recs.csv", "user,item,score\nu1,020,0.9\n")
    assert len(load("d", recommendations=recs).ratings) == len(ROWS)
    with pytest.raises(recflect.InputError, match="may be part of a log"):
        load("d")


def test_partitions_are_read_from_inside_their_folder_and_without_their_scratch_files():
    Path("day=1/_temporary").mkdir(parents=True)
    text("day=1/p.csv", "userId,movieId,rating\n1,7,5\n1,8,4\n")
    text("day=1/_temporary/p.csv", "userId,movieId,rating\n2,7,1\n")
    assert list(load(".").users) == ["1"]
    with pytest.raises(recflect.InputError, match="Move it"):
        load(".", recommendations=text("model=x/r.csv", "user,item\n1,9\n"))


def test_songs_of_one_name_are_told_apart_in_every_file():
    header = "user,title,artist\n"
    text("log.csv", f"{header}ann,Hello,Ada\nann,None,Cy\n{header}bob,Hello,Bo\n")
    text("songs.csv", "title,artist,genre\nHello,Ada,Soul\nHello,Bo,Pop\nNone,CY,Folk\n")
    data = load(
        "log.csv",
        items="songs.csv",
        recommendations=text("recs.csv", f"{header}ann,Hello,Bo\nbob,None,Cy\nbob,None,Di\n"),
    )
    assert [row.item.categories for row in data.history(0, 9)] == [("Soul",), ("Folk",)]
    assert (list(data.users), data.recommendations) == (
        ["ann", "bob"],
        {"ann": ["Hello by Bo"], "bob": ["None", "None by Di"]},
    )


def test_one_product_from_two_stores_is_one_item():
    text("log.csv", "customer,product_name,store\nann,Milk,Leeds\nbob,Milk,York\n")
    assert (len(load("log.csv").items), len(load("log.csv", columns="brand=store").items)) == (1, 2)


def test_a_row_that_is_left_out_gives_its_item_no_category():
    text("log.csv", "user,title,category\nann,Heat,Crime\nbob,Heat,Adult\n")
    assert load("log.csv", drop="category=Adult").items[0].categories == ("Crime",)


def test_one_comma_does_not_change_how_recbole_splits_categories():
    text("d/x.inter", "user_id:token\titem_id:token\n1\t1\n1\t2\n1\t3\n1\t4\n")
    kinds = "Horror Sci-Fi", "Drama War", "Crime Drama", "Kids,Family"
    rows = "".join(f"{n}\tFilm {n}\t{each}\n" for n, each in enumerate(kinds, 1))
    text("d/x.item", f"item_id:token\tmovie_title:token_seq\tclass:token_seq\n{rows}")
    assert load("d").history(0, 9)[0].item.categories == ("Horror", "Sci-Fi")


def test_an_unnamed_column_of_unclear_dates_does_not_stop_the_log():
    data = load(text("log.csv", "user,title,joined\nann,Heat,01/02/2020\nann,Alien,03/04/2020\n"))
    assert titles(data) == ["Heat", "Alien"] and said(data, "--dates")
