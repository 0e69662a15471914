"""The command that searches for counterexamples."""

from typing import Any

import click

from recflect.cli import options


@click.command()
@options.value("--users", "N", "How many users. Default: 8.")
@options.value("--user", "ID", "This user, in place of --users. Repeatable.", True)
@options.value("--pool", "all|tune|test", "Draw users from one fixed half.")
@options.value("--calls", "N", "The most model calls for one user and agent, confirmation included. Default: 30.")
@options.listed("--breaks", "A,B", "What counts as a break, of false, inserted, dropped. Default: all.")
@options.value("--strategy", "guided|random", "Try the likeliest edits first (default), or random ones as a baseline.")
@options.value("--out", "SUITE", "Save the counterexamples in this new file, for compare --suite.")
@options.agents
@options.data
@options.agent
@options.models
@options.checking
@options.stored
def stress(db: str, as_json: bool, user: tuple[str, ...], out: str | None, **flags: Any) -> None:
    """Find the smallest edit of a history that breaks its explanation.

    A text breaks if it turns false, cites an inserted row, or drops evidence that the edit left alone.
    """
    from recflect.cli import output
    from recflect.cli.progress import Bar
    from recflect.evaluation.stress import job

    if user and flags["users"]:
        raise click.UsageError("Give --user or --users, not both.")
    settings = options.settings_from(flags)
    with Bar() as progress:
        study = job.stress(db, settings, user, out or "", progress)
    output.print_study(study, db, as_json)
    output.exit_on_failures(study, db)


COMMANDS = (stress,)
