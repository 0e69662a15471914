"""`recflect explain`."""

from typing import Any

import click

from recflect.cli import options
from recflect.cli.help import SectionedCommand
from recflect.cli.running import workbench


@click.command(cls=SectionedCommand)
@options.value("--user", "ID", "Default: the first user of a comparison.")
@options.value("--item", "ID", "Default: the recommender's choice.")
@options.value("--agent", "NAME", "Default: reflective.")
@options.task
@options.data
@options.agent
@options.models
@options.checking
@options.stored
def explain(db: str | None, as_json: bool, **flags: Any) -> None:
    """Write one explanation, printing its steps as they happen."""
    from recflect.cli import output
    from recflect.cli.progress import Notes, Steps

    record = workbench(db, Notes() if as_json else Steps()).explain(flags)
    output.print_outcome(record, as_json)
    if record.result.status != "ok":
        raise SystemExit(1)
