"""A policy's private rows reach no model, no agent and no file that is made for sharing."""

import csv
import json
import random
import shlex
from pathlib import Path

import pytest

import recflect
from recflect.core.errors import InputError
from recflect.core.policy import read_policy
from recflect.core.progress import Progress
from recflect.data.private import public_log
from recflect.evaluation.jobs.fork.plan import Fork
from recflect.evaluation.jobs.fork.write import Watcher, write_fork
from recflect.evaluation.jobs.suite.saving import save_suite
from recflect.evaluation.running.arms import agents_for
from recflect.models.session import start_servers
from recflect.store.store import Store
from tests.app.test_jobs import COMMANDS, _files, files  # noqa: F401
from tests.data.samples import load, with_reviews, write_log
from tests.server import approves, knows_the_exam, node

MARKER = "Zyzzyva"
POLICY = {"private": {"category": ["Health"], "gift_wrap": ["yes"]}}
FILE = '[private]\ncategory = ["Health"]\ngift_wrap = ["yes"]\n'
PILL = {"title": f"{MARKER} Pills", "categories": ["Health"], "rating": 5, "gift_wrap": "no"}
FACTS = {"history": [{"title": "Alien", "rating": 5}, PILL], "item": "Heat", "scale": [1, 5]}
OWN_JOB = f"""
from recflect import Case, Cases, Inputs, Item, Job, Row, Scale, Settings

class Own(Settings):
    longest: int

rows = Row(Item("a", "Alien"), 5), Row(Item("h", "{MARKER}", ("Health",)), 5, columns=(("gift_wrap", "no"),))
case = Case("u", "clean", 0, Inputs(rows, Item("i", "Heat"), Scale(1, 5)))
newcomers = Job("newcomers", Own, cases=lambda runner, settings: Cases(settings, "mine", [case]))
"""


def with_private_rows(rows, seed):
    """A private item, an item that was only ever a gift, or a gift that others bought openly."""
    rng, found = random.Random(seed), []
    for row in rows:
        found.append(row | {"gift_wrap": "no", "message": f"none {len(found)}"})
        hidden = {"message": f"{MARKER} {len(found)}"} | (
            {"review": f"{MARKER} is what I say."} if "review" in row else {}
        )
        number, other = rng.randrange(3), rng.choice(rows)
        own = {"title": f"{MARKER} {number}", **hidden}
        kinds = (
            row | own | {"item": f"h{number}", "genres": "Health", "gift_wrap": "no"},
            row | own | {"item": f"g{number}", "genres": "Jazz", "gift_wrap": rng.choice(["yes", "YES", "True"])},
            other | hidden | {"user": row["user"], "gift_wrap": "yes"},
        )
        found += [each for each in kinds if rng.random() < 0.25]
    return found


def leaks(server, cli, *more):
    texts = [*more, json.dumps(server.requests)]
    for run in (each["run"] for each in recflect.runs()):
        texts += [cli("export", run, "--format", form).stdout for form in ("jsonl", "csv", "otlp")]
        texts += [cli("report", run, "--format", form).stdout for form in ("html", "markdown")]
    return [text[max(0, text.index(MARKER) - 100) :][:200] for text in texts if MARKER in text]


@pytest.mark.parametrize("job", sorted(COMMANDS))
def test_no_job_sends_or_shares_them(files, server, cli, job):  # noqa: F811
    command, script = COMMANDS[job]
    server.script = lambda request: approves(request) if node(request) == "judge" else script(request)
    server.examinee = knows_the_exam
    for log in ("dense.csv", "reviews.csv"):
        with Path(log).open(newline="", encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        write_log(log, with_private_rows(rows, job))
    texts = (json.dumps({**FACTS, "text": f'You gave "Alien" {stars} stars.'}) for stars in (1, 5))
    Path("texts.jsonl").write_text("\n".join(texts))
    suite = json.loads(Path("suite.json").read_text()) | {"columns": ["row.gift_wrap"]}
    for each in (*suite["users"], *(case for user in suite["users"] for case in user.get("cases", ()))):
        each["history"] += [
            {"id": "h", "title": MARKER, "categories": ["Health"]},
            {"id": "g", "title": MARKER, "columns": {"gift_wrap": "yes"}},
        ]
    Path("suite.json").write_text(json.dumps(suite))
    Path("policy.toml").write_text(FILE)
    Path("mine.py").write_text(OWN_JOB)
    data = dict.fromkeys(("compare", "knowledge", "stress"), "reviews.csv") | {"optimize": "many.csv"}
    many = [row | {"user": f"{row['user']}{copy}"} for copy in "ab" for row in with_reviews()]
    write_log("many.csv", with_private_rows(many, job))
    more = ["--data", data[job]] if job in data else []
    if job not in ("reviews", "teach", "ctr"):
        more += ["--judge-model", "judge", "--judge-columns", "row.*,row.review"]
    if job == "stress":
        more += ["--out", "found.json"]
    said = cli(*shlex.split(command), *more, *server.flags, "--policy", "policy.toml").output
    written = [path.read_text() for path in map(Path, ("out.jsonl", "found.json")) if path.exists()]
    assert server.paid and leaks(server, cli, said, *written) == []


@pytest.mark.parametrize("seed", range(2))
async def test_no_agent_perturbation_fork_or_suite_gets_them(server, cli, seed):
    def own(case):
        handed.append(json.dumps(case))
        return f'Try "{case["item"]["title"]}".'

    handed, server.examinee = [], knows_the_exam
    agents = [*agents_for("explanation"), own, recflect.with_reflection(own)]
    await recflect.acompare(
        **server.settings,
        data=write_log("log.csv", with_private_rows(with_reviews(), seed)),
        policy=POLICY,
        agents=agents,
        perturbations="noise,dilution,drift,next,corruption",
        users=1,
        seed=seed,
        judge_columns="row.*,row.review",
        rules=[lambda text, case: handed.append(repr(case))],
        metrics=[lambda text, case: handed.append(repr(case))],
    )
    traces = [each["trace"] for each in recflect.cases() if each["agent"] == "reflective"]
    with Store("recflect.db") as store:
        save_suite(store, traces, "suite.json")
        fork = Fork.at(store, store.traces.record(traces[0]), 0)
        fork = fork.with_template(
            "{% for row in history %}{{ row }} {{ row.columns }}{% endfor %} Recommended: {{ item }}"
        )
        with start_servers(fork.settings, Progress()) as servers:
            await write_fork(store, fork, store.runs.catalogue(1), servers, Watcher(*[lambda *_: None] * 3))
    assert handed and not leaks(server, cli, *handed, Path("suite.json").read_text())


def test_without_the_policy_the_markers_do_show(server, cli):
    recflect.compare(**server.settings, data=write_log("log.csv", with_private_rows(with_reviews(), 0)), users=1)
    assert leaks(server, cli)
    with pytest.raises(InputError, match="Give its command again"):
        recflect.rescore(policy=POLICY)
    with pytest.raises(InputError, match="Give its command again"):
        recflect.train(run=1, export="examples.jsonl", policy=POLICY)


def test_a_text_that_names_one_is_cut_and_goes_to_no_model(server):
    server.examinee, good = knows_the_exam, 'Try "Heat", as you gave "Alien" 5 stars.'
    Path("texts.jsonl").write_text(json.dumps({**FACTS, "text": f"{good} It goes with your {MARKER} Pills."}))
    policy = {"private": {"category": "Health"}}
    [row] = recflect.audit("texts.jsonl", **server.settings, judge_model="judge", repair=True, policy=policy)["rows"]
    assert (row["safe"], row["repaired"]) == (False, good) and row["verdict"] != "faulty"
    with recflect.Explainer(**server.settings, policy=policy) as explainer:
        result = explainer.explain(FACTS["history"], "Heat", previous=f'You gave "{MARKER} Pills" 5 stars.')
    assert result.change == "new" and MARKER not in result.text + json.dumps(server.requests)


def test_a_suite_that_lacks_the_private_column_is_replayed_only_if_it_was_saved_under_it(server):
    log = write_log("log.csv", with_private_rows(with_reviews(), 0))
    for name, policy in (("open.json", None), ("private.json", POLICY)):
        recflect.compare(**server.settings, data=log, policy=policy, users=1, perturbations="none")
        with Store("recflect.db") as store:
            save_suite(store, [recflect.cases()[0]["trace"]], name)
    assert recflect.compare(**server.settings, suite="private.json", policy=POLICY)["status"] == "complete"
    with pytest.raises(InputError, match="no such column"):
        recflect.compare(**server.settings, suite="open.json", policy=POLICY)


@pytest.mark.parametrize(
    ("rule", "said"), [({"category": "Helth"}, "Some have 'health'"), ({"is_gift": 1}, "no such column")]
)
def test_a_rule_that_would_let_rows_through_is_refused_in_a_file_of_texts_and_in_a_suite(server, rule, said):
    Path("texts.jsonl").write_text(json.dumps({**FACTS, "text": "Try it."}))
    user = {
        "user": "u",
        "item": {"id": "i", "title": "Heat"},
        "history": [{"id": "h", "title": "Pills", "categories": ["Health"]}],
    }
    Path("suite.json").write_text(
        json.dumps({"format": "recflect-suite", "version": 1, "data": "d", "scale": [1, 5], "users": [user]})
    )
    with pytest.raises(InputError, match=said):
        recflect.audit("texts.jsonl", base_url=server.url, judge_model="judge", policy={"private": rule})
    with pytest.raises(InputError, match=said):
        recflect.compare(**server.settings, suite="suite.json", policy={"private": rule})
    assert not server.paid


@pytest.mark.parametrize("agent", ["reflective", "filter", "best-of-n"])
def test_a_draft_that_is_nothing_without_one_is_replaced_and_never_sent(server, agent):
    server.examinee, good = knows_the_exam, 'Try "Heat", as you gave "Alien" 5 stars.'
    drafts = iter([f'With your {MARKER} Pills and "Alien", try "Heat".'])
    server.script = lambda request: approves(request) if "response_format" in request else next(drafts, good)
    with recflect.Explainer(**server.settings, agent=agent, policy={"private": {"category": "Health"}}) as explainer:
        result = explainer.explain(FACTS["history"], "Heat")
    assert (result.text, result.safe) == (good, True) and MARKER not in json.dumps(server.requests)


def test_a_user_with_only_private_rows_is_named(server):
    rows = [
        row | {"genres": "Health"} | {"item": f"h{row['item']}"} if row["user"] == "u0" else row
        for row in with_reviews()
    ]
    with pytest.raises(InputError, match="Every row of user u0 is private"):
        recflect.explain(
            **server.settings, data=write_log("log.csv", rows), user="u0", policy={"private": {"category": "Health"}}
        )


@pytest.mark.parametrize(
    ("private", "items", "in_log"),
    [
        ({"attribute": ["Acme"]}, "1,Acme Pills,Home,Acme,", ""),
        ({"attribute": ["Acme"]}, "1,AcmePlus Pills,Home,Acme,", ""),
        ({"tag": ["Health"]}, "1,Pills,Home,,Small\n1,Pills,Home,,Health", ""),
        ({"category": ["Health"]}, "1,Pills,Family,,\n1,Pills,Health,,", ""),
        ({"category": ["Health"]}, "1,Pills,Family,,", "Health"),
        ({"category": ["Health > Tests"]}, "1,Pills,Health > Tests,,", ""),
    ],
)
def test_a_private_item_goes_however_the_files_say_so(private, items, in_log):
    Path("items.csv").write_text(f"item_id,title,category,brand,tag\n{items}\n2,Kettle,Home,Other,Large\n")
    Path("log.csv").write_text(f"user,item_id,category\nann,1,{in_log}\nann,2,\n")
    data = public_log(load("log.csv", items="items.csv"), read_policy({"private": private}))
    assert [row.item.title for row in data.history(0, 10)] == ["Kettle"]


def test_a_brand_that_is_misspelt_is_refused_even_if_a_title_has_the_word():
    Path("log.csv").write_text("user,title,brand\nann,Acme Pills,Acme Pharma\nann,Early Test,Acme Pharma\n")
    with pytest.raises(InputError, match="acme pharma"):
        public_log(load("log.csv"), read_policy({"private": {"attribute": ["Acme"]}}))
