"""`recflect run`."""

from typing import Any

import click

from recflect.cli import options
from recflect.cli.running import run_job


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("job")
@click.argument("own", nargs=-1, metavar="[--SETTING VALUE]...")
@options.agents
@options.agent
@options.models
@options.ray
@options.checking
@options.metrics
@options.gates
@options.stored
def run(job: str, own: tuple[str, ...], **flags: Any) -> None:
    """Run a job of your own. JOB is module:name, file.py:name, or an entry point in the group recflect.jobs."""
    words = [part for word in own for part in (word.split("=", 1) if word.startswith("--") else [word])]
    names, values = words[::2], words[1::2]
    if job.startswith("-") or len(names) != len(values) or not all(name.startswith("--") for name in names):
        raise click.UsageError("Give the job first, and then each of its own settings as --name value.")
    for name, value in zip(names, values, strict=True):
        key = name[2:].replace("-", "_")
        if flags.get(key) is not None or key in ("fail_under", "fail_over"):
            raise click.UsageError(f"{name} is given twice, or is no setting of a job. Leave it out.")
        flags[key] = value
    run_job(job, flags)
