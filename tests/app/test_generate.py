"""`recflect generate`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import recflect
from tests.data.samples import ROWS, write_log
from tests.server import Raw, completion, last, recommended

FILMS = ["Alien", "Brazil", "Casino", "Dune", "Fargo", "Gattaca", "Heat", "Jaws"]
PAIRS = [("ann", "Heat"), ("ann", "Jaws"), ("=bob", "Heat"), ("=bob", "Jaws"), ("=bob", "Alien"), ("new", "Heat")]
READERS = {"out.jsonl": pl.read_ndjson, "out.csv": pl.read_csv, "out.parquet": pl.read_parquet}


@pytest.fixture
def flags(server):
    log = [f"{user},{film},5,{day}" for user in ("ann", "=bob") for day, film in enumerate(FILMS[:6], 1700000000)]
    Path("log.csv").write_text("\n".join(["user,title,rating,timestamp", *log, ",Brazil,4,1700000000"]))
    Path("recs.csv").write_text("\n".join(["user,title", *map(",".join, PAIRS)]))
    server.script = lambda request: f'=Try "{recommended(request)}",\nbecause you liked "Dune".'
    files = "--data", "log.csv", "--recommendations", "recs.csv", "--scale", "1-5"
    return "generate", *files, *server.flags, "--agents", "single-pass", "--no-cache", "--concurrency", 1, "--json"


@pytest.mark.parametrize("out", READERS)
def test_the_budget_stops_it_and_the_same_command_writes_each_row_once(cli, server, flags, out):
    priced = *flags, "--out", out, "--price", "1,10", "--budget"
    cli(*priced, 0.002, status=1)
    cli(*priced, 0.002, status=1)
    assert len(READERS[out](out)) == len(server.requests) == 2
    summary = json.loads(cli(*priced, 1).stdout)
    assert (summary["rows"], summary["written"], summary["skipped"], summary["safe"]) == (6, 4, 1, 5)
    assert summary["spent"] == pytest.approx(5 * 0.0011)
    rows, mark = READERS[out](out), "'" * out.endswith("csv")
    assert rows.select("user", "item").rows() == [(user.replace("=", f"{mark}="), item) for user, item in PAIRS]
    assert rows["verdict"].to_list() == ["sound"] * 5 + [None]
    assert rows["text"][0] == f'{mark}=Try "Heat",\nbecause you liked "Dune".'
    assert len(server.requests) == 5
    assert {path.name for path in Path().iterdir()} == {"log.csv", "recs.csv", out}


@pytest.mark.parametrize("out", ["out.jsonl", "out.csv"])
def test_failed_rows_and_one_cut_short_by_a_crash_are_written_again(cli, server, flags, out):
    good = server.script
    server.script = lambda request: Raw("no", 400) if len(server.requests) == 1 else good(request)
    Path("recs.csv").write_text("\n".join(["user,title", *map(",".join, PAIRS[:4])]))
    cli(*flags, "--out", out, status=1)
    assert READERS[out](out)["status"].to_list() == ["failed", "ok", "ok", "ok"]
    Path(out).write_bytes((whole := Path(out).read_bytes())[: whole.rindex(b"because")])
    cli(*flags, "--out", out)
    assert READERS[out](out)["status"].to_list() == ["ok"] * 4
    assert len(server.requests) == 6


@pytest.mark.parametrize("out", READERS)
@pytest.mark.parametrize("content", ["user,item\n1,2\n", '{"user": "a"}', "notes"])
def test_someone_elses_file_is_left_alone(cli, server, flags, out, content):
    Path(out).write_text(content)
    cli(*flags, "--out", out, status=2)
    assert (Path(out).read_text(), server.requests) == (content, [])


def test_other_settings_do_not_mix_into_a_file_and_a_bad_name_costs_nothing(cli, server, flags):
    for out in ("out.txt", "log.csv/out.csv"):
        cli(*flags, "--out", out, status=2)
    assert not server.requests
    cli(*flags, "--out", "out.jsonl")
    before = Path("out.jsonl").read_text()
    cli(*flags, "--out", "out.jsonl", "--prompts", "natural", status=2)
    assert Path("out.jsonl").read_text() == before


def test_in_python_an_own_agent_knows_the_user_and_data_warnings_reach_the_caller(flags):
    def agent(case):
        return f"{case['user']['id']} {case['item']['title'] in [row['title'] for row in case['history']]}"

    with pytest.warns(recflect.DataWarning):
        recflect.generate(data="log.csv", recommendations="recs.csv", out="out.jsonl", agents=agent, scale="1-5")
    assert set(pl.read_ndjson("out.jsonl")["text"]) == {"ann False", "=bob False", None}


def test_a_model_that_never_finishes_an_answer_is_not_paid_for_every_row(cli, server, flags):
    Path("recs.csv").write_text("\n".join(["user,title", *(f"ann,Film {number}" for number in range(50))]))
    server.play(completion("Half a", "length"))
    assert "--max-tokens" in cli(*flags, "--out", "out.jsonl", status=3).stderr
    assert len(server.requests) == 20


def test_every_column_of_the_files_reaches_a_pack_and_a_wrong_name_is_refused_first(cli, server, flags):
    pl.read_csv("log.csv").with_columns(device=pl.lit("tablet")).write_csv("log.csv")
    Path("items.csv").write_text("title,description\n" + "".join(f"{film},About {film}.\n" for film in FILMS[:-1]))
    Path("users.csv").write_text("user,home town\nann,Oslo\n")
    Path("mine").mkdir()
    template = '### user\n{{ item.description }}|{{ history[0].device }}|{{ user["home town"] }}'
    more = "--items", "items.csv", "--user-file", "users.csv"
    server.play("Fine.")
    Path("mine/reason.txt").write_text(template.replace("description", "descripton"))
    assert "line 2" in cli(*flags, *more, "--prompts", "mine", "--out", "out.csv", status=2).stderr
    Path("mine/reason.txt").write_text(template)
    cli("prompts", "check", "mine", status=2)
    cli("prompts", "check", "mine", "--data", "log.csv", *more)
    cli(*flags, *more, "--prompts", "mine", "--out", "out.csv")
    assert list(map(last, server.requests))[:3] == ["About Heat.|tablet|Oslo", "|tablet|Oslo", "About Heat.|tablet|"]


def edit(name, old, new):
    Path(name).write_text(Path(name).read_text().replace(old, new))


@pytest.mark.parametrize(
    ("change", "more", "cause"),
    [
        (lambda: edit("log.csv", "Dune", "Dumbo"), (), "other data"),
        (lambda: edit("log.csv", "ann,Dune,5", "ann,Dune,1"), (), "other data"),
        (lambda: None, ("--scale", "1-10"), "other data"),
        (lambda: edit("rule.py", "None", "[]"), (), "the code of a rule"),
        (lambda: None, ("--base-url", "{origin}/v2"), "server"),
        (lambda: edit("recs.csv", "ann,Jaws\n", ""), (), "withdrawn"),
    ],
    ids=["titles", "ratings", "scale", "rule", "server", "recommendations"],
)
def test_texts_that_the_command_would_not_write_today_are_never_kept(cli, server, flags, change, more, cause):
    Path("rule.py").write_text("def fine(text, case):\n    return None")
    cli(*(command := (*flags, "--rules", "rule.py:fine", "--out", "out.csv")))
    before, paid = Path("out.csv").read_bytes(), len(server.requests)
    change()
    command = list(command)
    if more:
        command[command.index(more[0]) + 1] = more[1].format(origin=server.origin)
    assert cause in cli(*command, status=2).stderr
    assert (Path("out.csv").read_bytes(), len(server.requests)) == (before, paid)


def test_a_longer_list_of_recommendations_goes_on_in_the_same_file(cli, server, flags):
    cli(*flags, "--out", "out.csv")
    edit("recs.csv", "ann,Jaws", "ann,Jaws\nann,Alien")
    assert json.loads(cli(*flags, "--out", "out.csv").stdout)["rows"] == 7
    assert len(server.requests) == 6


@pytest.mark.parametrize("out", READERS)
def test_answers_that_were_cut_off_are_remembered_by_the_budget(cli, server, flags, out):
    server.play(completion("Half a", "length"))
    for _ in range(3):
        cli(*flags, "--out", out, "--price", "0,50000", "--budget", 3, status=1)
    assert len(server.requests) == 3


def test_files_beside_the_output_are_kept(cli, flags):
    Path("o.csv.new").write_text("mine")
    cli(*flags, "--out", "o.csv")
    assert Path("o.csv.new").read_text() == "mine"
    pl.DataFrame({"mine": [1]}).write_parquet("x.parquet")
    Path("x.parquet.partial").touch()
    cli(*flags, "--out", "x.parquet", status=2)
    assert pl.read_parquet("x.parquet").columns == ["mine"]


@pytest.mark.skipif(os.name == "nt", reason="needs modes and links")
@pytest.mark.parametrize("out", READERS)
def test_the_output_keeps_its_mode_and_its_link(cli, flags, out):
    Path("real").mkdir()
    Path(out).symlink_to(real := Path("real", out))
    cli(*flags, "--out", out)
    real.chmod(0o600)
    cli(*flags, "--out", out)
    assert (Path(out).is_symlink(), real.stat().st_mode & 0o777, len(READERS[out](real))) == (True, 0o600, 6)


def test_a_cost_that_was_edited_away_is_refused(cli, flags):
    cli(*flags, "--out", "out.jsonl")
    edit("out.jsonl", '"cost": 0.0', '"cost": null')
    assert "left as it is" in cli(*flags, "--out", "out.jsonl", status=2).stderr


@pytest.mark.skipif(os.name == "nt", reason="needs a limit on the size of files")
def test_no_room_for_the_parquet_file_loses_no_row(cli, server, flags):
    full = "import resource, recflect.cli; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)); recflect.cli.main()"
    command = [sys.executable, "-B", "-c", full, *map(str, flags), "--out", "x.parquet"]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert (ended.returncode, "Can't write x.parquet" in ended.stderr, "Traceback" in ended.stderr) == (2, True, False)
    cli(*flags, "--out", "x.parquet")
    assert (len(pl.read_parquet("x.parquet")), len(server.requests)) == (6, 5)


def test_an_unknown_item_is_skipped_ids_stay_numbers_and_the_output_can_be_audited(cli, server):
    write_log("log.csv", [row | {"user": f"-{row['user'][1:]}"} for row in ROWS[8:]])
    Path("recs.csv").write_text("user,item\n-3,020\n-3,S999\n")
    cli("generate", "--data", "log.csv", "--recommendations", "recs.csv", *server.flags, "--out", "out.csv")
    assert pl.read_csv("out.csv").select("user", "status", "safe").rows() == [(-3, "ok", True), (-3, "skipped", False)]
    audited = json.loads(cli("audit", "out.csv", "--data", "log.csv", "--json").stdout)
    assert [row["verdict"] for row in audited["rows"]] == ["sound"]
