"""Commands that make runs: compare, explain, resume, rescore."""

from typing import Any

import click

from recflect.cli import options
from recflect.cli.options.calling import extra_body


@click.command()
@options.data
@options.task
@options.cases
@options.value("--suite", "FILE", "Replay these saved cases in place of a grid. Gate it with --fail-over broken=0.")
@options.agent
@options.models
@options.ray
@options.checking
@options.scoring
@options.gates
@options.switch("--dry-run", "Estimate the calls, tokens and cost, and call no model.")
@options.stored
def compare(
    db: str, as_json: bool, fail_under: tuple[str, ...], fail_over: tuple[str, ...], dry_run: bool, **flags: Any
) -> None:
    """Compare agents over perturbed histories.

    With no flags this is a quick look: 8 users of the synthetic shop, one perturbation each, on a small model that
    runs on this machine. Any of --users, --perturbations or --severities gives the full cross.
    """
    from recflect.cli import output
    from recflect.cli.progress import Bar, Notes
    from recflect.evaluation.report.gates import parse_gates

    settings = options.settings_from(flags)
    gates = parse_gates(fail_under, fail_over, settings.metrics)
    if dry_run:
        from recflect.evaluation.running.forecast import forecast

        output.print_study(forecast(settings, Notes()), db, as_json)
        return
    from recflect.evaluation import jobs

    with Bar() as progress:
        report = jobs.compare(db, settings, progress)
    output.print_report(report, db, as_json)
    output.exit_on_misses(report, gates)


@click.command()
@click.option("--user", metavar="ID", help="Default: the first user of a comparison.")
@click.option("--item", metavar="ID", help="Default: the recommender's choice.")
@click.option("--agent", "agents", metavar="NAME", default="reflective", help="Default: reflective.")
@options.task
@options.data
@options.agent
@options.models
@options.checking
@options.stored
def explain(db: str, as_json: bool, user: str | None, item: str | None, agents: str, **flags: Any) -> None:
    """Write one explanation, printing its steps as they happen."""
    from recflect.cli import output
    from recflect.cli.progress import Notes, Steps
    from recflect.evaluation.export.json_shapes import trace_json
    from recflect.tui.render.results import outcome

    settings = options.settings_from({**flags, "agents": [agents]})
    from recflect.evaluation import jobs

    record = jobs.explain(db, settings, user, item, Notes() if as_json else Steps())
    if as_json:
        output.print_json(trace_json(record))
    else:
        output.console().print("\n", outcome(record), sep="")
    if record.result.status != "ok":
        raise SystemExit(1)


@click.command()
@options.run
@options.value("--max-tokens", "N", "A larger limit. The answers that were cut off are asked for again.")
@options.pace
@options.ray
@options.stored
def resume(run: str, db: str, as_json: bool, **flags: Any) -> None:
    """Finish a run, and try its failed calls again."""
    from recflect.cli import output
    from recflect.cli.progress import Bar
    from recflect.evaluation import jobs
    from recflect.evaluation.report.study import Study

    with Bar() as progress:
        result = jobs.resume(db, run, progress, **flags)
    if isinstance(result, Study):
        output.print_study(result, db, as_json)
        output.exit_on_failures(result, db)
    else:
        output.print_report(result, db, as_json)
        output.exit_on_misses(result, [])


@click.command()
@options.run
@options.checking
@options.scoring
@options.pace
@options.value("--price", "[MODEL=]IN,OUT", "Of a million of the judge's tokens.", multiple=True)
@extra_body
@options.stored
def rescore(run: str, db: str, as_json: bool, **flags: Any) -> None:
    """Audit and score a run's texts again, as a new run. No text is generated."""
    from recflect.cli import output
    from recflect.cli.progress import Bar
    from recflect.evaluation import jobs
    from recflect.evaluation.report.study import Study

    with Bar() as progress:
        result = jobs.rescore(db, run, progress, **{name: each for name, each in flags.items() if each != ()})
    if isinstance(result, Study):
        output.print_study(result, db, as_json)
    else:
        output.print_report(result, db, as_json)


COMMANDS = (compare, explain, resume, rescore)
