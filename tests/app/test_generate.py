"""`recflect generate`."""

import json
from pathlib import Path

import polars as pl
import pytest

import recflect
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
