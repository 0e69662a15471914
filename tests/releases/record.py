"""What a release promises. `python -m tests.releases.record VERSION` saves today's promises beside this file."""

import dataclasses
import inspect
import json
import re
import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from typing import get_args

import click

import recflect
from recflect.cli import cli
from recflect.core.options.cases import TaskName
from recflect.evaluation.jobs.compare.job import CompareSettings
from recflect.prompts.pack import SHIPPED, built_in_pack, open_pack, write_pack
from tests.data.samples import with_reviews, write_dense_log, write_log
from tests.server import Server, careless, knowing

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SHOWN = HERE / "shown.txt"  # the names in the interface that a released manual shows
# The keys of these depend on the data or the model.
OPEN_ENDED = ("findings", "parameters", "reading", "prompts")


def interface(server):
    """A line for each flag, setting, argument and JSON key. It leaves a store with a run of each job."""
    return {
        *_flags(cli, "recflect"),
        *(f"setting {name}" for name in (*CompareSettings.model_fields, "suite")),
        *(line for name in recflect.__all__ for line in _members(f"recflect.{name}", getattr(recflect, name))),
        *(key for name, result in _results(server).items() for key in _keys(result, name)),
    }


def name_of(line):
    return re.findall(r"[\w-]+", re.sub(r" at \d+$", "", line))[-1]


def names_in_code(*pages):
    text = " ".join(page.read_text(encoding="utf-8") for page in pages)
    return set(re.findall(r"[\w-]+", " ".join(re.findall(r"```.*?```|`[^`]+`", text, re.DOTALL))))


def stored():
    """All that can be read from the store."""
    return [
        {
            "run": run,
            "report": recflect.report(run["run"]),
            "traces": [recflect.show(case["trace"]) for case in recflect.cases(run["run"])],
        }
        for run in recflect.runs()
    ]


def _flags(command, path):
    yield path
    for parameter in command.params:
        if isinstance(parameter, click.Option):
            yield from (f"{path} {flag}" for flag in (*parameter.opts, *parameter.secondary_opts))
    for name, each in getattr(command, "commands", {}).items():
        yield from _flags(each, f"{path} {name}")


def _members(path, public):
    yield path
    if inspect.isfunction(public):
        for place, each in enumerate(inspect.signature(public).parameters.values()):
            if each.kind is not each.VAR_KEYWORD:
                yield f"{path}({each.name})" + f" at {place}" * (each.kind is not each.KEYWORD_ONLY)
    elif public in (recflect.Explainer, recflect.Workbench):
        for name, each in vars(public).items():
            if name == "__init__" or not name.startswith("_"):
                yield from _members(f"{path}.{name}", each)
    elif dataclasses.is_dataclass(public):
        yield from (f"{path}.{field.name}" for field in dataclasses.fields(public))


def _keys(value, path):
    yield path
    if isinstance(value, list):
        for each in value:
            yield from _keys(each, f"{path}[]")
    elif isinstance(value, dict) and not path.endswith(OPEN_ENDED):
        for key, each in value.items():
            yield from _keys(each, f"{path}.{key}")


def _results(server):
    write_log("reviews.csv", with_reviews())
    write_dense_log("dense.csv")
    model, grid = server.settings, {"users": 2, "perturbations": "noise", "window": 5}
    dense = {"data": "dense.csv", "users": 12, "pool": "all"}
    server.script = careless
    results = {
        "compare": recflect.compare(**model, **grid),
        "dry-run": recflect.compare(**model, **grid, dry_run=True),
        "rescore": recflect.rescore(scorer="reference"),
        "diff": recflect.diff(1, 2),
        "explain": recflect.explain(**model, window=5),
        "cases": recflect.cases(1),
        "score": recflect.score([("One text.", "Another.")]),
        "inspect": recflect.inspect_data("dense.csv"),
    }
    server.script = knowing
    results["reviews"] = recflect.reviews(**model, data="reviews.csv", users=2)
    results["teach"] = recflect.teach(**model, **dense)
    results["ctr"] = recflect.ctr(**model, **dense, backbones="logistic", seeds=1)
    results["train"] = recflect.train(data="reviews.csv", export="chat.jsonl")
    server.script = careless
    return {**results, **_later_results(model, grid), "runs": recflect.runs()}


def _later_results(model, grid):
    text = {"history": [{"title": "Alien", "rating": 1}], "item": "Heat", "scale": [1, 5], "text": "You loved Alien."}
    Path("texts.jsonl").write_text(json.dumps(text))
    Path("recs.csv").write_text("user,item\nu1,003\n")
    Path("tags.csv").write_text("item,text\n" + "".join(f"{item:03},Kind {item // 6}\n" for item in range(20)))
    dense = {"data": "dense.csv", "pool": "all"}
    return {
        "audit": recflect.audit("texts.jsonl"),
        "repair": recflect.audit("texts.jsonl", repair=True, **model),
        "stress": recflect.stress(**model, users=2, window=5, calls=20, out="suite.json"),
        "suite": recflect.compare(**model, suite="suite.json"),
        "fidelity": recflect.compare(**model, **grid, recommender="ease", agents="single-pass,faithful"),
        "generate": recflect.generate(**model, data="dense.csv", recommendations="recs.csv", out="out.jsonl"),
        "optimize": recflect.optimize(**model, calls=40, users=4, window=5, concurrency=1, out="best"),
        "generated": json.loads(Path("out.jsonl").read_text()),
        "ctr-texts": recflect.ctr(**dense, texts="tags.csv", controls=True, backbones="logistic", seeds=1),
    }


def main(version):
    with tempfile.TemporaryDirectory() as folder, chdir(folder), Server() as server:
        promises = sorted(interface(server))
        shown = set(map(name_of, promises)) & names_in_code(ROOT / "README.md", *ROOT.glob("docs/*.md"))
        SHOWN.write_text(" ".join(sorted(shown | set(SHOWN.read_text().split()))) + "\n")
        (saved := Path("release")).mkdir()
        (saved / "interface.txt").write_text("\n".join(promises))
        (saved / "stored.json").write_text(json.dumps(stored()))
        shutil.copy("recflect.db", saved)
        shutil.copy("suite.json", saved)
        Path("recs.csv").write_text("user,item\nu1,003\nu2,004\n")
        (outputs := HERE / f"{version}-output").mkdir()
        for name in ("out.csv", "out.jsonl", "out.parquet"):
            Path(name).unlink(missing_ok=True)
            recflect.generate(**server.settings, data="dense.csv", recommendations="recs.csv", out=name, refresh=True)
            shutil.copy(name, outputs)
        for name in SHIPPED:
            write_pack(open_pack(name), str(saved / "packs" / name))
        for task in get_args(TaskName):
            write_pack(built_in_pack(task), str(saved / "packs" / task))
        print(shutil.make_archive(str(HERE / version), "xztar", saved, owner="root", group="root"))


if __name__ == "__main__":
    main(sys.argv[1])
