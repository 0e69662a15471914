"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import errno
import gc
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from itertools import chain
from typing import Any

import click

from recflect.cli.help import COMMANDS, SectionedGroup
from recflect.core.errors import BatchWaiting, InputError, RecflectError
from recflect.core.printing import ResultsOnly
from recflect.core.telemetry import unset_tracing
from recflect.core.text import printable

INTERRUPTED = 130
OBJECTS_BETWEEN_COLLECTIONS = 20_000
_CURES = {
    errno.EACCES: "Change its permissions, or name another path.",
    errno.ENAMETOOLONG: "Give a shorter name.",
    errno.ENOSPC: "Free some space, or send the output elsewhere.",
    errno.EMFILE: "Lower --concurrency, or raise the limit on open files.",
}


class _Recflect(SectionedGroup):
    def main(self, *arguments: Any, **keywords: Any) -> Any:
        """Run a command, and report any error of the operating system, even one in printing the help."""
        try:
            try:
                return super().main(*arguments, **keywords)
            finally:
                sys.stdout.flush()
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            cure = _CURES.get(error.errno or 0, "Check the path and the disk.")
            with suppress(OSError):
                click.echo(printable(f"Error: {where}{error.strerror or error}. {cure}"), err=True)
            _discard_unwritable_output()
            sys.exit(RecflectError.exit_status)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        _, command, rest = found = super().resolve_command(ctx, args)
        while isinstance(command, click.Group) and rest:
            command, rest = command.commands.get(rest[0]), rest[1:]
        if command:
            _refuse_repeats(command, rest)
        return found

    def invoke(self, ctx: click.Context) -> object:
        # Never put back: an agent that has timed out may print at any time.
        sys.stdout = ResultsOnly(sys.stdout)
        unset_tracing()
        try:
            return super().invoke(ctx)
        except (RecflectError, KeyboardInterrupt) as error:
            headline = f"Error: {error}" if isinstance(error, RecflectError) else "Interrupted."
            headline = str(error) if isinstance(error, BatchWaiting) else headline
            click.echo(printable("\n".join([headline, *getattr(error, "__notes__", [])])), err=True)
            sys.exit(getattr(error, "exit_status", INTERRUPTED))


def _refuse_repeats(command: click.Command, arguments: list[str]) -> None:
    """Click would keep the last value of a flag, and drop the others."""
    given: list[click.Parameter] = []
    with suppress(click.UsageError):  # the command itself reports it
        given = command.make_parser(click.Context(command)).parse_args(list(arguments))[2]
    for each in given:
        if isinstance(each, click.Option) and not (each.multiple or each.is_flag) and given.count(each) > 1:
            raise InputError(f"{each.opts[0]} is given more than once, and takes one value. Leave the others out.")


def _discard_unwritable_output() -> None:
    """Empty what is still buffered. Python would try it again as it exits, and change the status."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@click.group(cls=_Recflect, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="recflect")
def cli() -> None:
    """Check the explanations that a language model writes for recommendations, and measure whether reflection helps.

    For a first look, run `recflect tui --sample`. Then make a run of your own with `recflect compare`.
    """


for name in chain(*COMMANDS.values()):
    cli.add_command(getattr(import_module(f"{__name__}.{name}"), name))


def main() -> None:
    # A polite kill stops a run in good order, as Ctrl-C does. A shell's `&` would otherwise mute both.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    # The process is ours. Otherwise the collector keeps walking the libraries' objects and the calls in flight.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    cli(prog_name="recflect")
