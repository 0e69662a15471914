"""`recflect run`."""

from typing import Any

import click

from recflect.cli import options
from recflect.cli.running import run_job


@click.command()
@click.argument("job")
@options.value("--set", "NAME=VALUE", "A setting of the job's own. Repeatable.", multiple=True)
@options.agents
@options.agent
@options.models
@options.ray
@options.checking
@options.scoring
@options.gates
@options.stored
def run(job: str, **flags: Any) -> None:
    """Run a job of your own. JOB is module:name, file.py:name, or an entry point in the group recflect.jobs."""
    own = (setting.partition("=") for setting in flags.pop("set") or ())
    run_job(job, flags | {name.replace("-", "_"): value for name, _, value in own})
