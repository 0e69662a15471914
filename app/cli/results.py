"""Commands that take results further: diff, export."""

import io
import sys

import click

from recflect.cli import options


@click.command()
@click.argument("before", metavar="RUN")
@click.argument("after", metavar="RUN")
@click.option(
    "--fail-on-regression",
    "gated",
    type=click.Choice(["margin", "robustness", "grounded", "evidence"]),
    multiple=True,
    help="Exit 1 if any agent is clearly worse on this in the second run. Repeatable.",
)
@options.stored
def diff(before: str, after: str, gated: tuple[str, ...], db: str, as_json: bool) -> None:
    """Show what changed from one run to another."""
    from recflect.cli import output
    from recflect.core.codec import plain
    from recflect.evaluation.diff import diff_runs
    from recflect.store.store import Store
    from recflect.tui.render.runs import diff_view

    with Store(db) as store:
        found = diff_runs(store, store.runs.get(before), store.runs.get(after))
    if as_json:
        output.print_json(plain(found))
    else:
        out = output.console()
        out.print(diff_view(found, out.width))
    output.exit_if_any([miss for metric in gated for miss in found.regressions(metric)])


@click.command()
@options.run
@click.option("--format", "form", type=click.Choice(["jsonl", "csv"]), default="jsonl", help="Default: jsonl.")
@options.db
def export(run: str, form: str, db: str) -> None:
    """Write a run's traces to standard output, in UTF-8."""
    from recflect.evaluation.export import FORMATS
    from recflect.store.query import Query
    from recflect.store.store import Store

    out = io.TextIOWrapper(sys.stdout.buffer, encoding="utf-8", newline="")
    with Store(db) as store:
        FORMATS[form](map(store.traces.record, store.traces.find(Query(store.runs.get(run).id))), out)
    out.detach().flush()


COMMANDS = (diff, export)
