"""Printing results. Rich never sees a string as markup."""

import json
import shutil
import sys
from collections.abc import Sequence

import click
from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from recflect.core.codec import plain as to_json
from recflect.core.runs import TraceRecord
from recflect.core.trace import Step
from recflect.evaluation.report import tables
from recflect.evaluation.report.gates import Gate
from recflect.evaluation.report.model import Report
from recflect.evaluation.report.study import Study
from recflect.store.query import Query
from recflect.store.store import Store, db_flag
from recflect.tui.render import steps
from recflect.tui.render.first_page import first_page_view
from recflect.tui.render.styles import HEADING, QUIET, lines, plain
from recflect.tui.render.tables import table_view, verdict_view
from recflect.tui.render.trace import trace_parts

MOST_FAILED = 0.05


def console(stderr: bool = False) -> Console:
    piped = not (sys.stderr if stderr else sys.stdout).isatty()
    width = shutil.get_terminal_size((110, 24)).columns if piped else None
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def say(text: str) -> None:
    console().print(plain(text), soft_wrap=True)


def print_table(table: tables.Table) -> None:
    out = console()
    out.print(table_view(table, out.width))


def print_report(report: Report, db: str, as_json: bool, details: bool = False) -> None:
    if as_json:
        print_json(to_json(report))
        return
    out = console()
    out.print(Text.assemble((f"Run {report.run}  ", HEADING), plain(report.description)))
    if report.summary:
        out.print()
        out.print(first_page_view(report))
    more = (
        tables.detail_tables(report)
        if details
        else ()
        if report.summary or report.suite
        else tables.by_perturbation(report)
    )
    for table in (*tables.main_tables(report), *more):
        if table.rows:
            out.print()
            out.print(table_view(table, out.width))
    out.print(Text("\nVerdict", HEADING))
    out.print(verdict_view(report.summary[:1] + report.verdict, report.warnings))
    out.print(Text("\nLook further", HEADING))
    for command, purpose in _next_steps(report, db, details):
        out.print(Text.assemble(plain(f"  recflect {command}{db_flag(db)}"), (f"  # {purpose}", QUIET)), soft_wrap=True)


def print_study(study: Study, db: str, as_json: bool) -> None:
    if as_json:
        print_json(study.json())
        return
    out = console()
    out.print(Text.assemble((f"Run {study.run}  " if study.run else "", HEADING), plain(study.description)))
    for table in study.tables:
        out.print()
        out.print(table_view(table, out.width))
    out.print()
    out.print(verdict_view(study.verdict, study.warnings))
    if study.run:
        out.print(plain(f"\nStep through the traces with: recflect tui {study.run}{db_flag(db)}", QUIET))


def exit_on_failures(study: Study, db: str) -> None:
    failed = total = 0
    for run in filter(None, study.figures.get("runs", [study.run])):
        with Store(db) as store:
            failed += len(store.traces.find(Query(run, state="failed")))
            total += store.runs.get(run).done
    if failed > MOST_FAILED * total:
        exit_if_any([f"{failed / total:.0%} of the cases failed, which is over {MOST_FAILED:.0%}."])


def _next_steps(report: Report, db: str, details: bool) -> list[tuple[str, str]]:
    found = [(f"tui {report.run}", "step through every trace")]
    if report.suite:
        return found + [(f"show {each.trace}", "the first that breaks") for each in report.suite if each.broken][:1]
    with Store(db) as store:
        for state, order, purpose in (
            ("fixed", "case", "a draft that was mended"),
            ("perturbed", "score", "the least robust case"),
        ):
            found += [
                (f"show {trace}", purpose)
                for trace in store.traces.find(Query(report.run, state=state, order=order))[:1]
            ]
    if report.status == "partial":
        found.append((f"resume {report.run}", "finish the run"))
    return found if details else [*found, (f"report {report.run}", "all the tables")]


def exit_on_misses(report: Report, gates: Sequence[Gate], failures_count: bool = True) -> None:
    misses = [miss for gate in gates for miss in gate.misses(report)]
    if failures_count and report.failed_share > MOST_FAILED:
        misses.append(f"{report.failed_share:.0%} of the cases failed, which is over {MOST_FAILED:.0%}.")
    exit_if_any(misses)


def exit_if_any(misses: Sequence[str]) -> None:
    for miss in misses:
        console(stderr=True).print(plain(miss), soft_wrap=True)
    if misses:
        sys.exit(1)


def print_step(out: Console, number: int, step: Step, extra: Text | None = None) -> None:
    out.print(Text(f"\n{number}. {steps.step_name(step)}", HEADING))
    out.print(Padding.indent(lines(steps.step_body(step), extra, steps.step_facts(step)), 3))


def print_trace(record: TraceRecord, with_messages: bool) -> None:
    out = console()
    for part in trace_parts(record, with_messages):
        out.print(part)
