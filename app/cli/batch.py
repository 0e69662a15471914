"""`recflect batch`."""

import click

from recflect.cli import options
from recflect.cli.running import workbench

_OUTCOMES = {
    "broken": "cut off, empty or refused, which counts as a failed answer",
    "failed": "failed, and will be asked for again",
    "doubled": "answered already",
    "foreign": "not asked for with this store",
    "unreadable": "not readable as a result",
}


@click.group()
def batch() -> None:
    """Take in the answers to a --batch-file."""


@batch.command()
@click.argument("results", nargs=-1, required=True)
@options.stored
def load(results: tuple[str, ...], db: str | None, as_json: bool) -> None:
    """Put the output lines of a batch, in OpenAI's format, into the cache. Give its file of errors too."""
    from recflect.cli import output
    from recflect.core.codec import plain
    from recflect.core.text import counted

    found = plain(workbench(db).load_batch(results))
    lines = [f"Loaded {counted(found['loaded'], 'answer')}."]
    lines += [f"{counted(found[name], 'line')}: {what}." for name, what in _OUTCOMES.items() if found[name]]
    lines += [f"  {count:,} × {cause}" for cause, count in found["causes"].items()]
    output.print_either(as_json, found, "\n".join([*lines, "The command that wrote the requests now goes on."]))
