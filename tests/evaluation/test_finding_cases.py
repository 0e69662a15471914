"""The query language, the cases that are less robust than their baseline, and a trace to share."""

import json
import shutil
from pathlib import Path
from statistics import fmean

import pytest

import recflect
from tests.server import Server, careless, knows_the_exam, node

CONTROLS = ("clean", "repeat", "stranger")


def script(request):
    """The big model's revisions differ by case, so that reflection sometimes lowers robustness."""
    wobbles = request["model"] == "org/big" and node(request) == "refine"
    return careless(request) + " Enjoy it, and have a lovely evening." * (wobbles and request["seed"] % 2)


@pytest.fixture(scope="module")
def _run(tmp_path_factory):
    db = tmp_path_factory.mktemp("finding") / "recflect.db"
    with Server(script, knows_the_exam) as server:
        grid = {"users": 4, "perturbations": "noise,drift", "severities": "1,5", "metrics": "words"}
        recflect.compare(base_url=server.url, model=["tiny", "org/big"], db=db, **grid)
    return db, recflect.cases(db=db)


@pytest.fixture
def rows(_run):
    shutil.copy(_run[0], "recflect.db")
    return _run[1]


def noisy(row):
    return row["perturbation"] not in CONTROLS


def found(search):
    return [row["trace"] for row in recflect.cases(search=search)]


@pytest.mark.parametrize(
    ("search", "wanted"),
    [
        ("keyword<0.8", lambda row: noisy(row) and row["scores"]["keyword"] < 0.8),
        ("robustness >= 1", lambda row: noisy(row) and row["scores"]["robustness"] >= 1),
        ("score<0.6", lambda row: row["scores"] and row["scores"]["robustness"] < 0.6),
        ("model:big agent=reflective", lambda row: row["agent"] == "reflective@big"),
        (
            "model!=org/big severity>1 perturbation:drift",
            lambda r: (r["model"], r["severity"], r["perturbation"]) == ("tiny", 5, "drift"),
        ),
        (
            "model: big keyword≤0.8",
            lambda row: noisy(row) and "big" in row["model"] and row["scores"]["keyword"] <= 0.8,
        ),
        ("score!=1", lambda row: row["scores"] and row["scores"]["robustness"] != 1),
        ("verdict:faulty", lambda row: row["verdict"] == "faulty"),
        ("safe=no calls==1", lambda row: not row["safe"] and row["calls"] == 1),
        ("words>16", lambda row: row["metrics"]["words"] > 16),
        (
            'text:"LOVELY evening" perturbation!=noise',
            lambda row: "lovely" in row["text"] and row["perturbation"] != "noise",
        ),
        ("finding:disliked-as", lambda row: any(each["rule"] == "disliked-as-liked" for each in row["findings"])),
        ('"evening:" severity=5', lambda row: "evening" in row["text"] and row["severity"] == 5),
    ],
)
def test_a_search_finds_what_a_filter_by_hand_does(rows, search, wanted):
    expected = [row["trace"] for row in rows if wanted(row)]
    assert 0 < len(expected) < len(rows)
    assert found(search) == expected


def test_a_measure_has_the_values_that_the_report_averages(rows):
    agent = recflect.report()["agents"]["single-pass@tiny"]
    cites, others = (found(f"agent:single-pass@tiny cites_injected={value}") for value in (1, 0))
    assert len(cites) / (len(cites) + len(others)) == pytest.approx(agent["cites_injected"]["mean"])
    own = [row for row in rows if (row["agent"], row["user"]) == ("single-pass@tiny", rows[0]["user"])]
    floor = fmean(row["scores"]["robustness"] for row in own if row["perturbation"] == "stranger")
    wanted = [row["trace"] for row in own if noisy(row) and row["scores"]["robustness"] - floor > 0.3]
    assert found(f"agent:single-pass@tiny user:{rows[0]['user']} margin>0.3") == wanted != []


@pytest.mark.parametrize(
    ("search", "said"),
    [
        ("keywrod<0.2", "Did you mean keyword? Choose from: agent, model, prompts, user,"),
        ("http://shop", 'put it in "quotation marks"'),
        ("keyword<low", "keyword is compared with a number"),
        ("größe<3", "Unknown measure or field 'größe'"),
        ("keyword<", "keyword is compared with a number"),
        ("score>nan", "score is compared with a number"),
        ("model<3", "model is no number"),
        ("verdict:fauly", "Did you mean faulty?"),
        ("perturbation:dilution", "Choose from: clean"),
        ("prompts:mine", "Choose from: built-in"),
    ],
)
def test_a_search_that_cannot_be_meant_is_refused(rows, cli, search, said):
    assert said in cli("cases", 1, "--search", search, status=2).stderr


def test_an_own_metric_goes_before_a_field_and_case_is_ignored_in_any_script():
    def score(text, case):
        return 0.004

    report = recflect.compare(agents=[lambda case: "Über allem."], users=2, rotate=True, metrics=[score])
    assert len(found("score<0.01 text:über")) == report["done"]
    recflect.report(out="paper")
    assert "$0.0040$" in Path("paper/tables/measures.tex").read_text()


def test_least_robust_puts_the_controls_last(rows, cli):
    listed = json.loads(cli("cases", 1, "--json", "--limit", 0).stdout)
    scores = sorted(row["scores"]["robustness"] for row in rows if noisy(row))
    assert [row["scores"]["robustness"] for row in listed[: len(scores)] if noisy(row)] == scores
    assert len(listed) == len(rows)
    assert json.loads(cli("cases", 1, "--json", "--limit", 7).stdout) == listed[:7]


def gaps(rows):
    """By trace, with its baseline's trace: a join by hand."""
    at = {(row["agent"], row["user"], row["perturbation"], row["severity"]): row for row in rows if noisy(row)}
    pairs = ((row, at[agent.replace("reflective", "single-pass"), *case]) for (agent, *case), row in at.items())
    return {
        own["trace"]: (own["scores"]["robustness"] - other["scores"]["robustness"], other["trace"])
        for own, other in pairs
    }


def below(rows):
    return sorted(
        (trace for trace, (gap, _) in gaps(rows).items() if gap < -1e-9), key=lambda each: (gaps(rows)[each][0], each)
    )


def test_the_cases_less_robust_than_the_baseline_come_worst_first(rows, cli):
    listed = json.loads(cli("cases", 1, "--json", "--limit", 0, "--state", "less-robust").stdout)
    assert [row["trace"] for row in listed] == below(rows) != []
    assert all(row["baseline"]["trace"] == gaps(rows)[row["trace"]][1] for row in listed)
    assert set(found("gap<-0.000001 perturbation!=stranger perturbation!=repeat")) == set(below(rows))


async def test_one_key_lists_them_and_opens_the_pair(rows, browse):
    async with browse() as ui:
        await ui.press("W")
        assert ui.listed == below(rows)
        worst = next(row for row in rows if row["trace"] == below(rows)[0])
        assert worst["text"][:28] in ui.text
        screen = await ui.press("enter")
        assert f"trace {worst['trace']} " in screen
        assert f"trace {gaps(rows)[worst['trace']][1]} " in screen
        assert "[-" in screen or "{+" in screen


async def test_the_search_box_speaks_the_same_language(rows, browse):
    async with browse() as ui:
        await ui.press("c", "slash", *"keywrod<1")
        assert "Did you mean keyword?" in ui.text
        await ui.press("ctrl+u", *"keyword<0.8", "enter")
        assert ui.listed == found("keyword<0.8")
        await ui.press("m", "m", "a")
        assert ui.listed == found("keyword<0.8 model:big agent:single-pass")


async def test_a_key_copies_the_markdown_that_show_prints(rows, browse, cli):
    async with browse() as ui:
        await ui.press("f")
        trace = ui.listed[0]
        await ui.press("enter", "Y")
        assert ui.app.clipboard + "\n" == (shown := cli("show", trace, "--format", "markdown").stdout)
    parts = [f"### Trace {trace} of run 1", "Result ✓ sound, fixed", "```\n", "**1. reason**", "**3. refine**"]
    assert sorted(parts, key=shown.index) == parts


def test_a_shared_trace_shows_markup_as_text_and_no_review_that_the_prompt_left_out(server, cli, tmp_path):
    log = (f"u{user},```{item} *x*,5,{item},secret diary" for user in range(6) for item in range(user, user + 6))
    (tmp_path / "log.csv").write_text("\n".join(["user,title,rating,time,review", *log]))
    (pack := tmp_path / "mine").mkdir()
    (pack / "pack.toml").write_text('parent = "natural"')
    (pack / "reason.txt").write_text("### user\n{% for row in history %}{{ row.name }}\n{% endfor %}{{ item }}")
    server.script = lambda request: "# Big\n![x](http://a/b.png) <img src=x> ~~no~~\n1. one\n[a]: http://a"
    recflect.compare(
        **server.settings, data="log.csv", prompts="mine", users=1, perturbations="none", agents="single-pass"
    )
    shown = cli("show", 1, "--format", "markdown", "--messages").stdout
    assert "secret diary" in cli("show", 1).stdout
    assert "secret" not in shown
    assert (
        "> \\# Big  \n> ![x]\\(http://a/b.png) \\<img src=x> \\~\\~no\\~\\~  \n> 1\\. one  \n> [a]\\: http://a" in shown
    )
    assert "\n````\n" in shown
