"""Printing results. Rich never sees a string as markup."""

import json
import shutil
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from recflect.core.arms import Dimension, levels_of, varied
from recflect.core.codec import plain as to_json
from recflect.core.records import Case, case_label
from recflect.core.runs import Result, Run, TraceRecord
from recflect.core.text import one_line
from recflect.core.trace import Step
from recflect.evaluation.export.json_shapes import result_json, trace_json
from recflect.evaluation.report.model import Report, Table
from recflect.evaluation.report.wording import number
from recflect.store.store import db_flag
from recflect.tui.render import results, steps
from recflect.tui.render.first_page import first_page_view
from recflect.tui.render.styles import HEADING, QUIET, lines, plain
from recflect.tui.render.tables import table_view, verdict_view
from recflect.tui.render.trace import trace_parts

if TYPE_CHECKING:
    from recflect.evaluation.report.diff import RunDiff


def console(stderr: bool = False) -> Console:
    piped = not (sys.stderr if stderr else sys.stdout).isatty()
    width = shutil.get_terminal_size((110, 24)).columns if piped else None
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def print_either(as_json: bool, value: object, text: str) -> None:
    if as_json:
        print_json(value)
    else:
        console().print(plain(text), soft_wrap=True)


def print_table(title: str, header: list[str], rows: list[list[str]]) -> None:
    out = console()
    out.print(table_view(Table(title, header, rows), out.width))


def print_report(report: Report, db: str, as_json: bool, whole: bool = False) -> None:
    if as_json:
        print_json(report.json())
        return
    out, further = console(), report.further
    out.print(Text.assemble((f"Run {report.run}  " if report.run else "", HEADING), plain(report.description)))
    if report.summary:
        out.print()
        out.print(first_page_view(report, whole))
    for table in report.shown_tables(whole):
        out.print()
        out.print(table_view(table, out.width))
    verdict = report.shown_verdict(whole)
    out.print(Text("\nVerdict", HEADING) if verdict else "")
    out.print(verdict_view(verdict, report.warnings))
    if report.details and not whole:
        further = [*further, (f"report {report.run} --all", "all the tables")]
    if further:
        out.print(Text("\nLook further", HEADING))
    for command, purpose in further:
        out.print(Text.assemble(plain(f"  recflect {command}{db_flag(db)}"), (f"  # {purpose}", QUIET)), soft_wrap=True)


def print_diff(diff: "RunDiff", as_json: bool) -> None:
    from recflect.tui.render.runs import diff_view

    if as_json:
        print_json(to_json(diff))
    else:
        (out := console()).print(diff_view(diff, out.width))


def print_cases(
    run: Run, found: Sequence[tuple[Result, Result | None]], count: int, first: Case, as_json: bool
) -> None:
    """Each result may come with its baseline's."""
    if as_json:
        print_json([result_json(each) | ({"baseline": result_json(other)} if other else {}) for each, other in found])
        return
    dimensions: list[Dimension] = ["agent", *(each for each in varied(levels_of(run.arms)) if each != "agent")]
    scores = ["score", "baseline (trace)"] if any(other for _, other in found) else ["score"]
    rows = [
        [
            *(str(each.id), *(each.levels[name] for name in dimensions), each.user),
            *(case_label(each.kind, each.severity), number(each.robustness)),
            *([f"{number(other.robustness)} ({other.id})"] if other else []),
            *(results.state(each).plain, one_line(each.text)),
        ]
        for each, other in found
    ]
    header = ["trace", *dimensions, results.subject(run.settings.task, first), "case", *scores, "state", "text"]
    print_table(f"Run {run.id}: {len(rows):,} of {count:,} traces", header, rows)


def exit_if_any(misses: Sequence[str]) -> None:
    for miss in misses:
        console(stderr=True).print(plain(miss), soft_wrap=True)
    if misses:
        sys.exit(1)


def print_step(out: Console, number: int, step: Step, extra: Text | None = None) -> None:
    out.print(Text(f"\n{number}. {steps.step_name(step)}", HEADING))
    out.print(Padding.indent(lines(steps.step_body(step), extra, steps.step_facts(step)), 3))


def print_trace(record: TraceRecord, with_messages: bool, as_json: bool) -> None:
    if as_json:
        print_json(trace_json(record))
    else:
        console().print(*trace_parts(record, with_messages), sep="\n")


def print_outcome(record: TraceRecord, as_json: bool) -> None:
    if as_json:
        print_json(trace_json(record))
    else:
        console().print("\n", results.outcome(record), sep="")
