"""`generate --refresh`: today's file from yesterday's."""

import shutil
from pathlib import Path

import polars as pl
import pytest

import recflect
from tests.app.test_batch import in_waves
from tests.data.samples import write_log
from tests.server import Raw, approves, history, knows_the_exam, last, recommended

LOG = {user: ["Heat", "Alien", "Rocky"] for user in ("ann", "bob", "cy", "-dee", "eve")}
TODAY = LOG | {"bob": [*LOG["bob"], "Jaws"], "cy": ["Heat", "Rocky"], "-dee": ["Rocky"], "flo": ["Heat", "Jaws"]}
EXPECTED = {"ann": "kept", "bob": "kept", "cy": "mended", "-dee": "new", "flo": "new"}


def writer(request):
    if "Edit the text below" in last(request):
        return "You loved Rocky."
    return f"- Try {recommended(request)}." + "".join(f" You loved {each}." for each in history(request)[:2])


def day(log, without=()):
    rows = [{"user": user, "title": title, "rating": 5} for user, titles in log.items() for title in titles]
    write_log("log.csv", [*rows, {"user": "other", "title": "Fargo", "rating": 3}])
    write_log("recs.csv", [{"user": user, "item": "Fargo"} for user in log if user not in without])


def read(out):
    frame = {".csv": pl.read_csv, ".jsonl": pl.read_ndjson, ".parquet": pl.read_parquet}[Path(out).suffix](out)
    return {row["user"].lstrip("'"): row for row in frame.iter_rows(named=True)}


@pytest.fixture
def settings(server):
    server.script = writer
    day(LOG)
    files = {"data": "log.csv", "recommendations": "recs.csv", "prompts": "natural", "agents": "check-only"}
    return {**server.settings, **files, "evidence": "keep", "cache": False, "price": "1000,0", "scale": "1-5"}


@pytest.mark.parametrize("out", ["out.csv", "out.jsonl", "out.parquet"])
def test_rows_are_kept_mended_added_and_removed(server, settings, out):
    recflect.generate(**settings, out=out)
    Path(out).chmod(0o600)
    first, paid = read(out), len(server.requests)
    day(TODAY, without=["eve"])
    report, rows = recflect.generate(**settings, out=out, refresh=True), read(out)
    assert {user: row["change"] for user, row in rows.items()} == EXPECTED and "change" not in first["ann"]
    assert [report[name] for name in ("kept", "mended", "new", "removed", "unread")] == [2, 1, 2, 1, 1]
    assert rows["bob"]["text"] == first["bob"]["text"] and rows["cy"]["text"].endswith("loved Heat. You loved Rocky.")
    assert len(server.requests) == paid + 3 and report["saved"] == pytest.approx(2 * 0.9)
    assert all(row["safe"] for row in rows.values()) and Path(out).stat().st_mode & 0o777 == 0o600
    assert recflect.generate(**settings, out=out, refresh=True)["unread"] == 5
    assert recflect.generate(**settings, out=out)["written"] == 0 and len(server.requests) == paid + 3
    assert not list(Path().glob(".out*"))


@pytest.mark.parametrize("out", ["out.csv", "out.parquet"])
@pytest.mark.parametrize("day_later", [False, True])
def test_yesterdays_file_stays_whole_until_todays_is(server, settings, out, day_later):
    recflect.generate(**settings, out=out)
    before, paid = Path(out).read_bytes(), len(server.requests)
    day(TODAY, without=["eve"])
    server.script = lambda request: Raw({}, 401) if len(server.requests) == paid + 2 else writer(request)
    with pytest.raises(recflect.ModelError):
        recflect.generate(**settings, out=out, refresh=True, concurrency=1)
    assert Path(out).read_bytes() == before
    if day_later:
        day(TODAY | {"other-too": ["Jaws"]}, without=["eve", "other-too"])
    recflect.generate(**settings, out=out, refresh=True)
    assert {user: row["change"] for user, row in read(out).items()} == EXPECTED
    assert len(server.requests) == paid + 4 + day_later


def test_a_changed_rule_or_title_is_a_change(settings):
    recflect.generate(**settings, out="out.csv")

    def no_aliens(text, case):
        return recflect.Finding("aliens", "No.", "style", "You loved Alien.") if "Alien" in text else None

    shutil.copy("out.csv", "copy.csv")
    assert recflect.generate(**settings, out="out.csv", refresh=True, rules=[no_aliens])["mended"] == 5
    day({user: ["Heat", "Aliens 3D", "Rocky"] for user in LOG})
    assert recflect.generate(**settings, out="copy.csv", refresh=True)["mended"] == 5


def test_a_log_that_joins_nothing_leaves_yesterdays_file(settings):
    recflect.generate(**settings, out="out.csv")
    before = Path("out.csv").read_bytes()
    write_log("log.csv", [{"user": "nobody", "title": "Fargo", "rating": 3}])
    with pytest.raises(recflect.InputError):
        recflect.generate(**settings, out="out.csv", refresh=True)
    assert Path("out.csv").read_bytes() == before


def test_a_refresh_goes_through_batch_files(settings):
    recflect.generate(**settings, out="out.csv")
    day(TODAY, without=["eve"])
    files = {name: settings[name] for name in ("data", "recommendations", "scale")}
    report, asked = in_waves(recflect.generate, **files, out="out.csv", refresh=True, agents="single-pass")
    assert (report["kept"], report["new"], len(asked)) == (2, 3, 3)


def test_a_failed_mend_holds_on_to_its_text(server, settings):
    recflect.generate(**settings, out="out.csv")
    day(TODAY, without=["eve"])
    server.script = lambda request: Raw({}, 500)
    assert recflect.generate(**settings, out="out.csv", refresh=True, retries=0)["failed"] == 3
    assert not read("out.csv")["cy"]["safe"]
    server.script = writer
    recflect.generate(**settings, out="out.csv", refresh=True)
    assert {user: row["change"] for user, row in read("out.csv").items()} == EXPECTED


def test_a_new_judge_reads_every_text_and_a_failed_reading_is_tried_again(server, settings):
    recflect.generate(**settings, out="out.csv")
    server.examinee, judged = knows_the_exam, {"out": "out.csv", "refresh": True, "judge_model": "judge", "retries": 0}
    counts = []
    for server.script in (lambda request: Raw({}, 500), approves, approves):
        report = recflect.generate(**settings, **judged)
        counts.append((report["safe"], report["unread"]))
    assert counts == [(0, 0), (5, 0), (5, 5)]


def test_a_log_that_has_lost_most_users_does_not_erase_their_texts(settings):
    recflect.generate(**settings, out="out.jsonl")
    before, recommended_to = read("out.jsonl"), Path("recs.csv").read_text()
    day({"ann": LOG["ann"]})
    Path("recs.csv").write_text(recommended_to)
    with pytest.raises(recflect.InputError, match="4 of the 5 texts"):
        recflect.generate(**settings, out="out.jsonl", refresh=True)
    assert read("out.jsonl") == before
    day({user: titles for user, titles in LOG.items() if user != "eve"})
    Path("recs.csv").write_text(recommended_to)
    assert recflect.generate(**settings, out="out.jsonl", refresh=True)["removed"] == 1


def test_another_agent_gets_a_try_at_a_faulty_text(server, settings):
    server.play("Try Fargo. You loved Heat. You hated Alien.")
    recflect.generate(**settings | {"agents": "single-pass"}, out="out.jsonl")
    server.script = writer
    assert recflect.generate(**settings, out="out.jsonl", refresh=True)["mended"] == len(LOG)


def test_a_failed_row_holds_its_text_through_a_plain_generate(server, settings):
    recflect.generate(**settings, out="out.jsonl")
    held = read("out.jsonl")["cy"]["text"]
    day(LOG | {"cy": TODAY["cy"]})
    server.play(Raw({"error": "down"}, 500))
    for refresh in (True, False):
        recflect.generate(**settings, out="out.jsonl", refresh=refresh, retries=0)
        assert (read("out.jsonl")["cy"]["status"], read("out.jsonl")["cy"]["text"]) == ("failed", held)


def test_texts_whose_rows_have_become_private_go_however_many_they_are(settings):
    recflect.generate(**settings, out="out.jsonl")
    policy = {"private": {"title": ["Heat", "Alien", "Rocky"]}}
    day(LOG | {"flo": ["Jaws"]})
    assert recflect.generate(**settings, out="out.jsonl", refresh=True, policy=policy)["removed"] == len(LOG)
