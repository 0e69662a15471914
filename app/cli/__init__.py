"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import signal
import sys

import click

from recflect.cli import browse, data, generate, learn, prompts, results
from recflect.core.errors import RecflectError
from recflect.core.text import printable

INTERRUPTED = 130


class _Recflect(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except (RecflectError, KeyboardInterrupt) as error:
            headline = f"Error: {error}" if isinstance(error, RecflectError) else "Interrupted."
            click.echo(printable("\n".join([headline, *getattr(error, "__notes__", [])])), err=True)
            sys.exit(getattr(error, "exit_status", INTERRUPTED))


@click.group(cls=_Recflect, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="recflect")
def cli() -> None:
    """Measure whether recommendation explanations survive noisy histories, and whether reflection helps.

    Start with `recflect compare`, then look at its traces with `recflect tui`.
    """


for command in (
    *generate.COMMANDS,
    *browse.COMMANDS,
    *results.COMMANDS,
    *data.COMMANDS,
    *prompts.COMMANDS,
    *learn.COMMANDS,
):
    cli.add_command(command)


def main() -> None:
    # A polite kill stops a run in good order, as Ctrl-C does. A shell's `&` would otherwise mute both.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    cli(prog_name="recflect")
