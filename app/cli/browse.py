"""Commands that read the store: tui, runs, report, cases, show, delete."""

from typing import Any

import click

from recflect.cli import options


@click.command()
@click.argument("run", required=False)
@options.db
def tui(run: str | None, db: str) -> None:
    """Step through runs and traces in the terminal."""
    from recflect.tui.app import browse

    browse(db, run)


@click.command()
@options.stored
def runs(db: str, as_json: bool) -> None:
    """List the stored runs."""
    from recflect import api
    from recflect.cli import output
    from recflect.core.settings import make_settings
    from recflect.evaluation.report.tables import NONE, Table

    found = api.runs(db=db)
    if as_json:
        output.print_json(found)
    elif not found:
        click.echo("No runs yet. Make one with: recflect compare", err=True)
    else:
        rows = [
            [
                str(run["run"]),
                run["created"][:16].replace("T", " "),
                f"{'running' if run['running'] else run['status']} {run['done']}/{run['planned']}",
                run["job"],
                run["data"],
                ", ".join(make_settings({}, run["settings"]).models_called) or NONE,
                ", ".join(run["settings"]["agents"]),
            ]
            for run in found
        ]
        output.print_table(Table("Runs", ["run", "created (UTC)", "status", "job", "data", "model", "agents"], rows))


@click.command()
@options.run
@click.option(
    "--format", "form", type=click.Choice(["text", "markdown", "html"]), default="text", help="Default: text."
)
@options.gates
@options.stored
def report(
    run: str, form: str, fail_under: tuple[str, ...], fail_over: tuple[str, ...], db: str, as_json: bool
) -> None:
    """Print all the tables of a run. RUN is a number, or latest."""
    from recflect.cli import output
    from recflect.evaluation.report.build import require_comparison, result_of
    from recflect.evaluation.report.gates import parse_gates, require_audit_gates
    from recflect.evaluation.report.html import to_html
    from recflect.evaluation.report.markdown import to_markdown
    from recflect.evaluation.report.study import Study
    from recflect.store.store import Store

    if as_json and form != "text":
        raise click.UsageError("Give --json or --format, not both.")
    with Store(db) as store:
        chosen = store.runs.get(run)
        gates = parse_gates(fail_under, fail_over, chosen.settings.metrics)
        if chosen.job == "audit":
            require_audit_gates(gates)
        elif gates:
            require_comparison(chosen, "--fail-under" if fail_under else "--fail-over")
        built = result_of(store, chosen)
        if form != "text":
            click.echo((to_html(built, store) if form == "html" else to_markdown(built)).encode())
        elif isinstance(built, Study):
            output.print_study(built, db, as_json)
        else:
            output.print_report(built, db, as_json, details=True)
    if isinstance(built, Study):
        output.exit_if_any([miss for gate in gates for miss in gate.misses_in_audit(built)])
    else:
        output.exit_on_misses(built, gates, failures_count=bool(gates))


@click.command()
@options.run
@click.option("--agent", metavar="NAME")
@click.option("--perturbation", "kind", metavar="NAME", help="Or a control: clean, repeat, stranger.")
@click.option("--severity", type=click.IntRange(1, 5))
@click.option("--user", metavar="ID")
@click.option(
    "--state",
    metavar="NAME",
    help="Of sound, faulty, unsure, perturbed, grounded, ungrounded, fixed, broke, failed, marked.",
)
@click.option("--search", metavar="WORDS", default="", help="In texts, critiques, findings and notes.")
@click.option("--limit", type=click.IntRange(0), default=20, help="0 lists all. Default: 20.")
@options.stored
def cases(run: str, limit: int, db: str, as_json: bool, **filters: Any) -> None:
    """List the traces of a run, least robust first."""
    from recflect.cli import output
    from recflect.core.records import case_label
    from recflect.core.text import one_line, require_known
    from recflect.evaluation.export.json_shapes import result_json
    from recflect.evaluation.report.tables import Table, number
    from recflect.store.query import STATES, Query
    from recflect.store.store import Store
    from recflect.tui.render.results import state, subject

    with Store(db) as store:
        chosen = store.runs.get(run)
        for name, value, known in (
            ("agent", filters["agent"], [arm.label for arm in chosen.arms]),
            ("perturbation", filters["kind"], store.runs.kinds(chosen.id)),
            ("state", filters["state"], list(STATES)),
        ):
            if value is not None:
                require_known(name, value, known)
        found = store.traces.listing(Query(chosen.id, order="score", **filters))
        results = [store.traces.result(trace) for trace in found[: limit or None]]
        who = subject(chosen.settings.task, store.runs.case(store.runs.first_case(chosen.id)))
    if as_json:
        output.print_json([result_json(result) for result in results])
        return
    rows = [
        [
            *(str(each.id), each.agent, each.user, case_label(each.kind, each.severity)),
            *(number(each.robustness), state(each).plain, one_line(each.text)),
        ]
        for each in results
    ]
    header = ["trace", "agent", who, "case", "score", "state", "text"]
    output.print_table(Table(f"Run {chosen.id}: {len(rows):,} of {len(found):,} traces", header, rows))


@click.command()
@click.argument("trace")
@click.option("--messages", is_flag=True, help="Add each step's exact messages and raw reply.")
@options.stored
def show(trace: str, messages: bool, db: str, as_json: bool) -> None:
    """Print one trace, step by step. TRACE is a number from `recflect cases`."""
    from recflect.cli import output
    from recflect.evaluation.export.json_shapes import trace_json
    from recflect.store.store import Store

    with Store(db) as store:
        record = store.traces.record(trace)
    if as_json:
        output.print_json(trace_json(record))
    else:
        output.print_trace(record, messages)


@click.command()
@click.argument("run")
@click.option("--yes", is_flag=True, help="Don't ask.")
@options.stored
def delete(run: str, yes: bool, db: str, as_json: bool) -> None:
    """Delete a run, with its traces and notes. Cached replies stay."""
    from recflect.cli import output
    from recflect.store.store import Store

    with Store(db) as store:
        chosen = store.runs.get(run)
        if not yes:
            click.confirm(f"Delete run {chosen.id} and its {chosen.done:,} traces?", abort=True, err=True)
        store.runs.delete(chosen.id)
    if as_json:
        output.print_json({"deleted": chosen.id})
    else:
        output.say(f"Deleted run {chosen.id}.")


COMMANDS = (tui, runs, report, cases, show, delete)
