"""`recflect prompts`."""

from typing import Any

import click

from recflect.cli import options
from recflect.cli.help import SectionedCommand
from recflect.cli.running import run_job, workbench


@click.group()
def prompts() -> None:
    """Copy, check, list, note, compare and optimise prompt packs."""


@prompts.command()
@click.argument("folder", metavar="DIR")
@click.option(
    "--from",
    "source",
    metavar="PACK",
    default="built-in",
    help="A pack, or a version's name or hash. Default: built-in.",
)
@click.option("--task", metavar="NAME", help="The built-in pack's task. Default: explanation.")
@options.stored
def init(folder: str, source: str, task: str | None, db: str | None, as_json: bool) -> None:
    """Write a pack's templates into a new folder, to be edited."""
    from recflect.cli import output

    pack = (bench := workbench(db)).pack(source, task or "explanation")
    if task and task != pack.task:
        raise click.UsageError(f"{source} is a pack for the task {pack.task}. Leave out --task or --from.")
    bench.write_pack(pack, folder)
    flags = f"--prompts {folder}" if pack.task == "explanation" else f"--prompts {folder} --task {pack.task}"
    said = f"Wrote {folder}; its README.md lists the variables. Try it with: recflect compare {flags}"
    if (pack.task, pack.parent) == ("explanation", "built-in"):
        said += "\nIt revises every text into one sentence frame. For your own wording, start from: --from natural"
    output.print_either(as_json, {"folder": folder, "hash": pack.hash}, said)


@prompts.command()
@click.argument("folder", metavar="DIR")
@options.log
@options.recommendations
@options.stored
def check(folder: str, db: str | None, as_json: bool, **flags: Any) -> None:
    """Render every template on a made-up case, and name the first mistake. Give --data if they use its columns."""
    from recflect.cli import output
    from recflect.cli.progress import Bar

    with Bar() as progress:
        pack = workbench(db, progress).check_pack(folder, flags)
    output.print_either(as_json, {"name": pack.name, "hash": pack.hash}, f"{pack.name} ({pack.hash}) is sound.")


@prompts.command("list")
@options.stored
def list_packs(db: str | None, as_json: bool) -> None:
    """List every version of the packs, newest first. Give a name or a hash wherever a pack is asked for."""
    from recflect.cli import output

    versions = workbench(db).versions()
    names = {each.hash: each.name for each, _ in versions}
    if as_json:
        fields = ("hash", "name", "task", "parent", "created", "note")
        output.print_json([{**{name: getattr(each, name) for name in fields}, "runs": runs} for each, runs in versions])
        return
    rows = [
        [
            each.hash,
            each.name,
            names.get(each.parent or "", ""),
            each.created[:10],
            each.task,
            ", ".join(map(str, runs)),
            each.note,
        ]
        for each, runs in versions
    ]
    output.print_table("Prompt versions", ["hash", "name", "parent", "created", "task", "runs", "note"], rows)


@prompts.command()
@click.argument("version")
@click.argument("text")
@options.db
def note(version: str, text: str, db: str | None) -> None:
    """Write a note on a version, or on what a folder holds now."""
    from recflect.cli import output

    output.print_either(False, {}, f"Noted on {workbench(db).note_version(version, text).name}.")


@prompts.command()
@click.argument("version")
@options.db
def delete(version: str, db: str | None) -> None:
    """Delete a version that no run uses, such as one with real rows in its examples."""
    from recflect.cli import output

    output.print_either(False, {}, f"Deleted {workbench(db).delete_version(version).name}.")


@prompts.command()
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@options.stored
def diff(first: str, second: str, db: str | None, as_json: bool) -> None:
    """Show how two packs differ. Each is a folder, built-in, or a version's name or hash."""
    from recflect.cli import output
    from recflect.prompts.pack import pack_diff

    bench = workbench(db)
    task = bench.pack(second if first == "built-in" else first).task
    changes = pack_diff(bench.pack(first, task), bench.pack(second, task))
    output.print_either(as_json, changes, "\n".join(changes.values()) or "The two packs are the same.")


@prompts.command(cls=SectionedCommand)
@options.value("--prompts", "DIR", "The pack to start from. Default: built-in.", True)
@options.value("--out", "DIR", "A new folder for the best pack. Default: optimized.")
@options.value("--calls", "N", "The search starts no new round after this many calls. Default: 300.")
@options.value("--users", "N", "How many test users the best pack meets, at 8 calls each. Default: 20.")
@options.value(
    "--proposer-model",
    "NAME",
    "A stronger model to rewrite the instruction. It is looked for where --model is, or at --reflector-base-url.",
)
@options.listed("--perturbations", "A,B", "Default: the paper's five, in rotation.")
@options.value("--target", "NAME", "What to raise: margin (the default), safe, or a criterion or metric of --policy.")
@options.data
@options.models
@options.checking
@options.stored
def optimize(**flags: Any) -> None:
    """Search for a single-pass prompt with more of the target, and no fewer safe texts.

    It searches on the tune pool and tests on the test pool. If it is interrupted, the same command goes on.
    """
    run_job("optimize", flags)
