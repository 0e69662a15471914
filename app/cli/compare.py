"""`recflect compare`."""

from typing import Any

import click

from recflect.cli import options
from recflect.cli.help import SectionedCommand
from recflect.cli.running import gates_of, run_job, show_report


@click.command(cls=SectionedCommand)
@options.data
@options.task
@options.cases
@options.value("--suite", "FILE", "Replay these saved cases in place of a grid. Gate it with --fail-over broken=0.")
@options.agent
@options.models
@options.ray
@options.batch_file
@options.checking
@options.scoring
@options.gates
@options.switch("--dry-run", "Estimate the calls, tokens and cost, and call no model.")
@options.stored
def compare(dry_run: bool, **flags: Any) -> None:
    """Compare agents over perturbed histories.

    With no flags this is a quick look: 8 users of the synthetic shop, one perturbation each, on a small model that
    runs on this machine. Any of --users, --perturbations or --severities gives the full cross.
    """
    if dry_run:
        show_report(flags, lambda bench, given: bench.dry_run("compare", given, *gates_of(flags)))
    else:
        run_job("compare", flags)
