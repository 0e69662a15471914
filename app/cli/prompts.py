"""Commands on prompt packs."""

from typing import Any

import click

from recflect.cli import options
from recflect.cli.learn import run_study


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
def init(folder: str, source: str, task: str, db: str, as_json: bool) -> None:
    """Write a pack's templates into a new folder, to be edited."""
    from recflect.cli import output
    from recflect.evaluation.writing.packs import find_pack
    from recflect.prompts.pack import write_pack

    pack = find_pack(source, db, task)
    write_pack(pack, folder)
    if as_json:
        output.print_json({"folder": folder, "hash": pack.hash})
    else:
        flags = f"--prompts {folder}" + f" --task {pack.task}" * (pack.task != "explanation")
        output.say(f"Wrote {folder}; its README.md lists the variables. Try it with: recflect compare {flags}")


@prompts.command()
@click.argument("folder", metavar="DIR")
@options.data
@options.as_json
def check(folder: str, as_json: bool, **flags: Any) -> None:
    """Render every template on a made-up case, and name the first mistake. Give --data if they use its columns."""
    from recflect.cli import output
    from recflect.data.load import load_dataset
    from recflect.evaluation.writing.packs import check_pack
    from recflect.prompts.pack import load_pack

    pack = load_pack(folder)
    check_pack(pack, load_dataset(options.settings_from(flags)).column_names)
    if as_json:
        output.print_json({"name": pack.name, "hash": pack.hash})
    else:
        output.say(f"{pack.name} ({pack.hash}) is sound.")


@prompts.command("list")
@options.stored
def list_packs(db: str, as_json: bool) -> None:
    """List the packs that stored runs have used."""
    from recflect.cli import output
    from recflect.evaluation.report.tables import Table
    from recflect.evaluation.writing.packs import stored_packs

    packs = stored_packs(db)
    if as_json:
        output.print_json(
            [{"hash": pack.hash, "name": pack.name, "task": pack.task, "runs": runs} for pack, runs in packs]
        )
    else:
        rows = [[pack.hash, pack.name, pack.task, ", ".join(map(str, runs))] for pack, runs in packs]
        output.print_table(Table("Prompt packs", ["hash", "name", "task", "runs"], rows))


@prompts.command()
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@options.stored
def diff(first: str, second: str, db: str, as_json: bool) -> None:
    """Show how two packs differ. Each is a folder, built-in, or a stored pack's hash or name."""
    from recflect.cli import output
    from recflect.evaluation.writing.packs import find_pack
    from recflect.prompts.pack import pack_diff

    task = find_pack(second if first == "built-in" else first, db).task
    changes = pack_diff(find_pack(first, db, task), find_pack(second, db, task))
    if as_json:
        output.print_json(changes)
    else:
        output.say("\n".join(changes.values()) or "The two packs are the same.")


@prompts.command()
@options.value("--prompts", "DIR", "The pack to start from. Default: built-in.", True)
@options.value("--out", "DIR", "A new folder for the best pack. Default: optimized.")
@options.value("--calls", "N", "The search starts no new round after this many calls. Default: 300.")
@options.value("--users", "N", "How many test users the best pack meets, at 8 calls each. Default: 20.")
@options.value(
    "--proposer-model", "NAME", "A stronger model to rewrite the instruction. It is found as a reflector is."
)
@options.value("--perturbations", "A,B", "Default: the paper's five, in rotation.")
@options.data
@options.models
@options.stored
def optimize(db: str, as_json: bool, **flags: Any) -> None:
    """Search for a single-pass prompt with more margin and no less grounding.

    It searches on the tune pool and tests on the test pool. If it is interrupted, the same command goes on.
    """
    run_study("optimize", db, as_json, flags)


COMMANDS = (prompts,)
