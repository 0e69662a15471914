"""What a release promises. `python -m tests.releases.record VERSION` saves today's promises beside this file."""

import inspect
import json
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
from recflect.core.settings import Settings
from recflect.prompts.pack import built_in_pack, write_pack
from tests.data.samples import with_reviews, write_dense_log, write_log
from tests.server import Server, careless, knowing

HERE = Path(__file__).resolve().parent
# The keys of these depend on the data or the model.
OPEN_ENDED = ("findings", "parameters", "reading", "prompts")


def interface(server):
    """A line for each flag, setting, argument and JSON key. It leaves a store with a run of each job."""
    functions = {name: each for name in recflect.__all__ if inspect.isfunction(each := getattr(recflect, name))}
    return {
        *_flags(cli, "recflect"),
        *(f"setting {name}" for name in Settings.model_fields),
        *(f"recflect.{name}" for name in recflect.__all__),
        *(line for name, function in functions.items() for line in _arguments(name, function)),
        *(key for name, result in _results(server).items() for key in _keys(result, name)),
    }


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


def _arguments(name, function):
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind is not each.VAR_KEYWORD:
            yield f"recflect.{name}({each.name})" + f" at {place}" * (each.kind is not each.KEYWORD_ONLY)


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
    return {**results, "runs": recflect.runs()}


def main(version):
    with tempfile.TemporaryDirectory() as folder, chdir(folder), Server() as server:
        promises = sorted(interface(server))
        (saved := Path("release")).mkdir()
        (saved / "interface.txt").write_text("\n".join(promises))
        (saved / "stored.json").write_text(json.dumps(stored()))
        shutil.copy("recflect.db", saved)
        for task in get_args(TaskName):
            write_pack(built_in_pack(task), str(saved / "packs" / task))
        print(shutil.make_archive(str(HERE / version), "xztar", saved, owner="root", group="root"))


if __name__ == "__main__":
    main(sys.argv[1])
