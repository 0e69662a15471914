"""Commands on prompt packs."""

import click

from recflect.cli import options


@click.group()
def prompts() -> None:
    """Copy, check, list and compare prompt packs."""


@prompts.command()
@click.argument("folder", metavar="DIR")
@click.option(
    "--from", "source", metavar="PACK", default="built-in", help="A stored pack's hash or name. Default: built-in."
)
@options.stored
def init(folder: str, source: str, db: str, as_json: bool) -> None:
    """Write a pack's templates into a new folder, to be edited."""
    from recflect.cli import output
    from recflect.evaluation.packs import find_pack
    from recflect.prompts.pack import write_pack

    pack = find_pack(source, db)
    write_pack(pack, folder)
    if as_json:
        output.print_json({"folder": folder, "hash": pack.hash})
    else:
        output.say(
            f"Wrote {folder}; its README.md lists the variables. Try it with: recflect compare --prompts {folder}"
        )


@prompts.command()
@click.argument("folder", metavar="DIR")
@options.as_json
def check(folder: str, as_json: bool) -> None:
    """Render every template on a made-up case, and name the first mistake."""
    from recflect.cli import output
    from recflect.evaluation.packs import check_pack
    from recflect.prompts.pack import load_pack

    pack = load_pack(folder)
    check_pack(pack)
    if as_json:
        output.print_json({"name": pack.name, "hash": pack.hash})
    else:
        output.say(f"{pack.name} ({pack.hash}) is sound.")


@prompts.command("list")
@options.stored
def list_packs(db: str, as_json: bool) -> None:
    """List the packs that stored runs have used."""
    from recflect.cli import output
    from recflect.evaluation.packs import stored_packs
    from recflect.evaluation.report.tables import Table

    packs = stored_packs(db)
    if as_json:
        output.print_json([{"hash": pack.hash, "name": pack.name, "runs": runs} for pack, runs in packs])
    else:
        rows = [[pack.hash, pack.name, ", ".join(map(str, runs))] for pack, runs in packs]
        output.print_table(Table("Prompt packs", ["hash", "name", "runs"], rows))


@prompts.command()
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@options.stored
def diff(first: str, second: str, db: str, as_json: bool) -> None:
    """Show how two packs differ. Each is a folder, built-in, or a stored pack's hash or name."""
    from recflect.cli import output
    from recflect.evaluation.packs import find_pack
    from recflect.prompts.pack import pack_diff

    changes = pack_diff(find_pack(first, db), find_pack(second, db))
    if as_json:
        output.print_json(changes)
    else:
        output.say("\n".join(changes.values()) or "The two packs are the same.")


COMMANDS = (prompts,)
