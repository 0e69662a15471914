"""The command that writes explanations for use: generate."""

from typing import Any

import click

from recflect.cli import options


@click.command()
@click.option("--out", required=True, metavar="FILE", help="Where the rows go: .jsonl, .csv or .parquet.")
@click.option("--agents", "--agent", metavar="NAME", multiple=True, help="One agent. Default: reflective.")
@options.data
@options.agent
@options.models
@options.ray
@options.checking
@options.stored
def generate(db: str, as_json: bool, out: str, **flags: Any) -> None:
    """Explain every row of --recommendations, and write each text with its verdict to a file.

    Rows are written as they finish. The same command resumes, and tries failed rows again.
    """
    from recflect.cli import output
    from recflect.cli.progress import Bar

    settings = options.settings_from({**flags, "agents": ",".join(flags["agents"]) or None})
    from recflect.evaluation.generating import job

    with Bar() as progress:
        study = job.generate(db, settings, out, progress)
    output.print_study(study, db, as_json)
    failed, rows = study.figures["failed"], study.figures["rows"] - study.figures["skipped"]
    if not rows:
        output.exit_if_any(["No recommendation is for a user of the log. Check that both files have the same ids."])
    if failed > output.MOST_FAILED * rows:
        output.exit_if_any([f"{failed / rows:.0%} of the rows failed, which is over {output.MOST_FAILED:.0%}."])


COMMANDS = (generate,)
