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
    metavar="METRIC",
    multiple=True,
    help="Exit 1 if the second run is clearly worse in this, such as sound, faulty or margin, or fails more. "
    "For your own metric, METRIC=lower says that less is better. Repeatable.",
)
@options.stored
def diff(before: str, after: str, gated: tuple[str, ...], db: str, as_json: bool) -> None:
    """Show what changed from one run to another."""
    from recflect.cli import output
    from recflect.core.codec import plain
    from recflect.evaluation import jobs
    from recflect.evaluation.report.build import require_comparison
    from recflect.evaluation.report.diff import RegressionGate
    from recflect.evaluation.report.study import Study
    from recflect.store.store import Store
    from recflect.tui.render.runs import diff_view

    with Store(db) as store:
        old, new = store.runs.get(before), store.runs.get(after)
        if gates := [RegressionGate.parse(text, new.settings.metrics) for text in gated]:
            require_comparison(new, "--fail-on-regression")
        found = jobs.diff(store, old, new)
    if isinstance(found, Study):
        output.print_study(found, db, as_json)
        return
    if as_json:
        output.print_json(plain(found))
    else:
        out = output.console()
        out.print(diff_view(found, out.width))
    output.exit_if_any(list(dict.fromkeys(miss for gate in gates for miss in found.regressions(gate))))


@click.command()
@options.run
@click.option(
    "--format",
    "form",
    type=click.Choice(["jsonl", "csv", "otlp", "otlp-proto"]),
    default="jsonl",
    help="Default: jsonl.",
)
@options.db
def export(run: str, form: str, db: str) -> None:
    """Write a run's traces to standard output.

    otlp is OTLP's JSON, and otlp-proto its binary form.
    """
    from recflect.evaluation.export.formats import export
    from recflect.store.store import Store

    out = io.TextIOWrapper(sys.stdout.buffer, encoding="utf-8", newline="")
    with Store(db) as store:
        export(store, run, form, out)
    out.detach().flush()


COMMANDS = (diff, export)
