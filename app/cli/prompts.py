"""`recflect prompts`."""

from typing import Any

import click

from recflect.cli import options
from recflect.cli.running import run_job, workbench


@click.group()
def prompts() -> None:
    """Copy, check, list, compare and optimise prompt packs."""


@prompts.command()
@click.argument("folder", metavar="DIR")
@click.option(
    "--from", "source", metavar="PACK", default="built-in", help="A stored pack's hash or name. Default: built-in."
)
@click.option("--task", metavar="NAME", default="explanation", help="Of the built-in pack. Default: explanation.")
@options.stored
def init(folder: str, source: str, task: str, db: str | None, as_json: bool) -> None:
    """Write a pack's templates into a new folder, to be edited."""
    from recflect.cli import output
    from recflect.prompts.pack import write_pack

    pack = workbench(db).pack(source, task)
    write_pack(pack, folder)
    flags = f"--prompts {folder}" if pack.task == "explanation" else f"--prompts {folder} --task {pack.task}"
    said = f"Wrote {folder}; its README.md lists the variables. Try it with: recflect compare {flags}"
    if (pack.task, pack.parent) == ("explanation", "built-in"):
        said += "\nIt revises every text into one sentence frame. For your own wording, start from: --from natural"
    output.print_either(as_json, {"folder": folder, "hash": pack.hash}, said)


@prompts.command()
@click.argument("folder", metavar="DIR")
@options.log
@options.recommendations
@options.as_json
def check(folder: str, as_json: bool, **flags: Any) -> None:
    """Render every template on a made-up case, and name the first mistake. Give --data if they use its columns."""
    from recflect.cli import output

    pack = workbench().check_pack(folder, flags)
    output.print_either(as_json, {"name": pack.name, "hash": pack.hash}, f"{pack.name} ({pack.hash}) is sound.")


@prompts.command("list")
@options.stored
def list_packs(db: str | None, as_json: bool) -> None:
    """List the packs that stored runs have used."""
    from recflect.cli import output

    packs: list[dict[str, Any]] = [
        {"hash": key, "name": pack.name, "task": pack.task, "runs": runs} for key, pack, runs in workbench(db).packs()
    ]
    if as_json:
        output.print_json(packs)
    else:
        rows = [[each["hash"], each["name"], each["task"], ", ".join(map(str, each["runs"]))] for each in packs]
        output.print_table("Prompt packs", ["hash", "name", "task", "runs"], rows)


@prompts.command()
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@options.stored
def diff(first: str, second: str, db: str | None, as_json: bool) -> None:
    """Show how two packs differ. Each is a folder, built-in, or a stored pack's hash or name."""
    from recflect.cli import output
    from recflect.prompts.pack import pack_diff

    bench = workbench(db)
    task = bench.pack(second if first == "built-in" else first).task
    changes = pack_diff(bench.pack(first, task), bench.pack(second, task))
    output.print_either(as_json, changes, "\n".join(changes.values()) or "The two packs are the same.")


@prompts.command()
@options.value("--prompts", "DIR", "The pack to start from. Default: built-in.", True)
@options.value("--out", "DIR", "A new folder for the best pack. Default: optimized.")
@options.value("--calls", "N", "The search starts no new round after this many calls. Default: 300.")
@options.value("--users", "N", "How many test users the best pack meets, at 8 calls each. Default: 20.")
@options.value(
    "--proposer-model",
    "NAME",
    "A stronger model to rewrite the instruction. It is looked for where --model is, or at --reflector-base-url.",
)
@options.value("--perturbations", "A,B", "Default: the paper's five, in rotation.")
@options.data
@options.models
@options.stored
def optimize(**flags: Any) -> None:
    """Search for a single-pass prompt with more margin and no fewer safe texts.

    It searches on the tune pool and tests on the test pool. If it is interrupted, the same command goes on.
    """
    run_job("optimize", flags)
