"""What holds for every job: one from outside the package too."""

import json
import multiprocessing
import re
import shlex
import shutil
import signal
import threading
from contextlib import chdir
from pathlib import Path

import pytest

import recflect
from recflect.cli import cli as recflect_cli
from recflect.evaluation.jobs.registry import JOBS
from tests.data.samples import with_reviews, write_dense_log, write_log
from tests.learning.test_search import PLAIN, obedient
from tests.server import Server, careless, knowing

ROOT = Path(__file__).resolve().parents[2]
A_CALL = (900 * 2 + 20 * 10) / 1e6  # the server's counts at the price 2,10
GRID = "--users 2 --perturbations noise --window 5"
DENSE = "--data dense.csv --users 12 --pool all"
# Each job's command, with the server that suits it.
COMMANDS = {
    "compare": (f"compare {GRID}", careless),
    "knowledge": (f"compare {GRID} --knowledge", knowing),
    "suite": ("compare --suite suite.json", careless),
    "audit": ("audit texts.jsonl --repair", careless),
    "reviews": ("reviews --data reviews.csv --users 3 --pool all", knowing),
    "stress": ("stress --users 2 --window 5 --calls 20", careless),
    "generate": ("generate --data dense.csv --recommendations recs.csv --out out.jsonl", careless),
    "teach": (f"teach {DENSE}", knowing),
    "ctr": (f"ctr {DENSE} --backbones logistic --seeds 1", knowing),
    "optimize": (f"prompts optimize --prompts {PLAIN} --calls 60 --users 4 --window 8", obedient),
    "outside": ("run mine.py:newcomers --longest 6", careless),
}
OF_THE_COMMAND = {"db", "as_json", "fail_under", "fail_over", "dry_run"}
# What depends on the clock, or on which replies were at hand.
OF_THE_SITTING = re.compile(r"seconds|sent|spent|written|created|cached|tables|details")


@pytest.fixture(scope="session")
def _files(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("jobs")), Server() as server:
        write_log("reviews.csv", with_reviews())
        write_dense_log("dense.csv")
        Path("recs.csv").write_text("user,item\n" + "".join(f"u{user},003\n" for user in range(6)))
        facts = {"history": [{"title": "Alien", "rating": 5}], "item": "Heat", "scale": [1, 5]}
        texts = (json.dumps({**facts, "text": f'You gave "Alien" {stars} stars.'}) for stars in (1, 2, 3, 4, 5))
        Path("texts.jsonl").write_text("\n".join(texts))
        shutil.copy(ROOT / "examples" / "own_job.py", "mine.py")
        recflect.stress(**server.settings, users=3, window=5, calls=20, out="suite.json", db=folder.parent / "found.db")
    return folder


@pytest.fixture
def files(_files):
    shutil.copytree(_files, ".", dirs_exist_ok=True)


def lasting(value):
    if isinstance(value, str):
        return re.sub(r" and [\d.]+ seconds", "", value)
    if isinstance(value, dict):
        return {key: lasting(each) for key, each in value.items() if not OF_THE_SITTING.search(key)}
    return list(map(lasting, value)) if isinstance(value, list) else value


def command_line(*arguments):
    recflect_cli(list(arguments))


def kill_at(request_number, server, *arguments):
    """Run a command in another process, and kill it while it waits for this answer."""
    forks = multiprocessing.get_context("forkserver")  # so that the imports are paid for once
    forks.set_forkserver_preload(["recflect.evaluation.running.worker", "recflect.models.client", __name__])
    process, script, turn = forks.Process(target=command_line, args=arguments), server.script, threading.Lock()

    def answer(request):
        with turn:
            if len(server.requests) >= request_number:
                process.kill()
        return script(request)

    server.requests.clear()
    server.script = answer
    process.start()
    process.join()
    server.script = script
    assert process.exitcode == -signal.SIGKILL


@pytest.mark.parametrize(
    "job", [pytest.param(job, marks=[pytest.mark.real_model] * (job == "ctr")) for job in COMMANDS]
)
def test_a_job_that_is_killed_midway_goes_on_to_the_same_result(_files, server, cli, job):
    command, server.script = COMMANDS[job]
    arguments = [*command.split(), *server.flags, "--concurrency", "1", "--json"]
    with chdir(shutil.copytree(_files, "unbroken")):
        unbroken, needed = json.loads(cli(*arguments).stdout), len(server.requests)
    with chdir(shutil.copytree(_files, "killed")):
        kill_at(needed // 2, server, *arguments)
        # A file is its own record, and a search for a prompt has no run until its test.
        resumed = json.loads(cli(*["resume", "--json"] if recflect.runs() else arguments).stdout)
    assert lasting(resumed) == lasting(unbroken)
    assert len(server.requests) <= needed + 1  # the answer that never arrived
    for name in ("out.jsonl", "optimized/reason.txt"):
        written = [path.exists() and path.read_text() for path in (Path("unbroken", name), Path("killed", name))]
        assert written[0] == written[1]


def test_a_rescore_that_is_killed_goes_on_to_the_same_result(server, cli):
    server.script = lambda request: careless(request) if request["model"] == "judge" else "You adore twisty plots."
    cli("compare", *GRID.split(), *server.flags, "--agents", "single-pass")
    shutil.copy("recflect.db", "unbroken.db")
    arguments = ["rescore", "--judge-model", "judge", "--concurrency", "1", "--json"]
    server.requests.clear()
    unbroken = json.loads(cli(*arguments, "--db", "unbroken.db").stdout)
    kill_at(len(server.requests) - 2, server, *arguments)
    assert recflect.runs()[0]["status"] == "partial"
    assert lasting(recflect.resume()) == lasting(unbroken)


@pytest.mark.parametrize("job", sorted(COMMANDS.keys() - {"ctr"}))
def test_one_budget_covers_the_whole_command(files, server, cli, job):
    command, server.script = COMMANDS[job]
    budget = "--price", "2,10", "--budget", 2.5 * A_CALL, "--concurrency", 1
    assert "budget" in cli(*command.split(), *server.flags, *budget, status=1).stderr
    assert 3 <= server.paid <= 5  # a text that was begun is finished


def test_a_proposers_calls_count_against_the_budget(server):
    server.script = lambda request: "Be personal." if request["model"] == "strong" else obedient(request)
    settings = {"prompts": PLAIN, "calls": 80, "users": 2, "concurrency": 1, "proposer_model": "strong"}
    recflect.explain(**server.settings, reflector_model="strong")  # for its exam, which is then not paid for again
    with pytest.raises(recflect.BudgetError):
        recflect.optimize(**server.settings, **settings, price=["scripted=0,0", "strong=0,50000"], budget=0.5)
    assert sum(request["model"] == "strong" for request in server.requests) == 1


async def test_a_job_from_outside_is_run_budgeted_resumed_reported_and_shown(files, server, browse):
    settings = {**server.settings, "longest": 6, "price": "2,10", "concurrency": 1}
    with pytest.raises(recflect.BudgetError):
        recflect.run("mine.py:newcomers", **settings, budget=3 * A_CALL)
    assert [(run["job"], run["status"]) for run in recflect.runs()] == [("newcomers", "partial")]
    report = recflect.resume(budget=1)
    assert recflect.runs()[0]["spent"] == pytest.approx(server.paid * A_CALL)
    assert report["agents"]["single-pass"]["safe"]["mean"] < report["agents"]["reflective"]["safe"]["mean"]
    assert "safe" in {gap["metric"] for gap in report["differences"]}
    with pytest.raises(recflect.InputError, match="newcomers has no use for --users"):
        recflect.run("mine.py:newcomers", users=3)
    Path("mine.py").unlink()
    assert recflect.report() == report
    async with browse((170, 60), run=1) as ui:
        await ui.until("made-up newcomers")
        assert "rated 6" in await ui.press("c")
        assert "Vertigo" in await ui.press("enter")


@pytest.mark.parametrize("job", ["audit", "reviews", "stress", "outside"])
def test_a_users_metric_is_estimated_compared_and_gated(files, server, cli, job):
    Path("own.py").write_text("def letters(text, case):\n    return len(text)")
    command, server.script = COMMANDS[job]
    arguments = *command.split(), *server.flags, "--metrics", "own.py:letters", "--json"
    letters = "simple.letters" if job == "reviews" else "letters"
    report = json.loads(cli(*arguments, "--fail-under", f"{letters}=5").stdout)
    agents = [agent["simple"] if job == "reviews" else agent for agent in report["agents"].values()]
    assert agents[0]["letters"]["mean"] > 5
    assert "letters" in {gap["metric"] for gap in report["differences"]}
    assert f"the {letters} of" in cli("report", "--fail-over", f"{letters}=5", status=1).stderr


@pytest.mark.parametrize(
    ("job", "settings", "named"),
    [
        ("generate", {"out": "out.csv", "users": 1}, "--users"),
        ("generate", {"out": "out.csv", "strategy": "random"}, "--strategy"),
        ("audit", {"file": "texts.jsonl", "rounds": 2}, "--rounds without --repair"),
        ("reviews", {"judge_model": "judge"}, "--judge-model"),
        ("stress", {"severities": "1"}, "--severities"),
        ("compare", {"suite": "suite.json", "data": "dense.csv"}, "--data"),
        ("ctr", {"texts": "tags.csv", "model": "any"}, "--model with --texts"),
    ],
)
def test_a_setting_that_would_be_ignored_is_refused_by_name(job, settings, named):
    with pytest.raises(recflect.InputError, match=f"has no use for {named}"):
        getattr(recflect, job)(**settings)
    assert not list(Path().iterdir())


def job_commands():
    commands = {**recflect_cli.commands, **recflect_cli.commands["prompts"].commands}
    return {name: commands[name] for name in commands.keys() & JOBS.keys()}


def test_every_flag_of_a_command_is_a_setting_that_its_job_can_use():
    for name, command in job_commands().items():
        settings = JOBS[name].settings
        never = {each for each, when in settings.model_construct().unused().items() if not when}
        assert {each.name for each in command.params} - {
            *OF_THE_COMMAND,
            "suite",
        } <= settings.model_fields.keys() - never, name


def test_no_command_in_the_manual_is_refused():
    pages = "\n".join(page.read_text(encoding="utf-8") for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    shown = re.findall(r"(?:^|`)recflect (?:prompts )?(\w+)((?: [^`\n]*)?)", pages.replace("\\\n", " "), re.MULTILINE)
    shutil.copy(ROOT / "examples" / "policy.toml", ".")
    commands, checked = job_commands(), 0
    for name, flags in shown:
        if name in commands and "--" in flags and not re.search(r"\.\.\.|\$|\[| [A-Z]\b|[>|]", flags):
            given = commands[name].make_context(name, shlex.split(flags, comments=True)).params
            job = JOBS["suite" if given.get("suite") else name]
            job.settings.of({key: value for key, value in given.items() if key not in OF_THE_COMMAND}, taker=flags)
            checked += 1
    assert checked > 20


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('f"rated {count}"', '"ann"', "'ann' has subject twice"),
        ("settings.longest + 1", "settings.longst", "mine.py, line"),
        ("Scale(1, 5)", "(1, 5)", "Scale"),
        ('f"rated {count}"', "count", "str"),
        ('Cases(settings, "made-up newcomers", cases)', "list(cases)", "must return Cases"),
        ("NewcomerSettings(Settings)", "NewcomerSettings", "subclass of Settings"),
        ("longest: int = 3", "longest: int", "--longest is missing"),
    ],
)
def test_a_mistake_in_a_job_is_named_before_any_call(server, cli, old, new, said):
    Path("mine.py").write_text((ROOT / "examples" / "own_job.py").read_text().replace(old, new))
    assert said in cli("run", "./mine.py:newcomers", *server.flags, status=2).stderr
    assert (server.requests, recflect.runs()) == ([], [])


@pytest.mark.parametrize(("job", "name"), [("stress", "edits"), ("reviews", "cases"), ("audit", "rows")])
def test_a_metric_may_not_take_the_name_of_a_jobs_own_figure(files, server, cli, job, name):
    Path("named.py").write_text(f"def {name}(text, case):\n    return 7")
    refusal = cli(*COMMANDS[job][0].split(), *server.flags, "--metrics", f"./named.py:{name}", status=2).stderr
    assert f"figure called {name!r}" in refusal


def test_a_stage_is_finished_without_its_data_and_its_command_when_that_is_back(files, server, cli):
    server.script = knowing
    cli(*COMMANDS["teach"][0].split(), *server.flags, "--price", "2,10", "--budget", 2 * A_CALL, status=1)
    Path("dense.csv").rename("away.csv")
    stage = recflect.resume(budget=1)
    assert (stage["status"], "The rest of teach needs dense.csv" in stage["warnings"][-1]) == ("complete", True)
    Path("away.csv").rename("dense.csv")
    assert recflect.resume(budget=1)["runs"] == [1, 2]


def test_a_search_for_a_prompt_keeps_its_budget_across_sittings(server, cli):
    command, server.script = COMMANDS["optimize"]
    arguments, paid = (*command.split(), *server.flags, "--price", "2,10", "--concurrency", 1, "--budget"), []
    for _ in range(2):
        cli(*arguments, 5 * A_CALL, status=1)
        paid.append(server.paid)
    assert paid[0] == paid[1]
    cli(*arguments, 1)
    assert recflect.runs()[0]["spent"] == pytest.approx(server.paid * A_CALL)


def test_a_gate_on_a_mistyped_agent_costs_nothing_and_resume_takes_gates(server, cli):
    arguments = "compare", *GRID.split(), *server.flags, "--price", "2,10", "--budget", A_CALL
    assert "Did you mean reflective?" in cli(*arguments, "--fail-under", "reflectiv:safe=0.5", status=2).stderr
    assert not server.requests
    cli(*arguments, status=1)
    assert "Gate missed" in cli("resume", "--budget", 1, "--fail-under", "single-pass:safe=1", status=1).stderr
