"""Write the reference of commands and flags from the code: python docs/flags.py > docs/flags.md"""

import inspect
from collections import defaultdict
from collections.abc import Iterator

import click

from recflect.cli import cli
from recflect.cli.help import COMMANDS, MAIN, SECTIONS, section_of

OPENING = """# Commands and flags

`docs/flags.py` writes this page from the code. `recflect COMMAND --help` prints the same for one command.
Each command is listed with the flags that it alone has, and [the shared flags](#shared-flags) follow.
`RUN` is a run's number or `latest`, and `TRACE` is a trace's number.
"""


def commands(path: str, command: click.Command) -> Iterator[tuple[str, click.Command]]:
    if not isinstance(command, click.Group):
        yield path, command
        return
    for name, each in command.commands.items():
        yield from commands(f"{path} {name}", each)


def flags(command: click.Command) -> Iterator[tuple[str, str]]:
    """Each flag's section, and its line."""
    for flag in command.params:
        if isinstance(flag, click.Option) and (record := flag.get_help_record(click.Context(command))):
            yield section_of(flag), f"- `{record[0]}` {record[1]}".rstrip()


def page() -> Iterator[str]:
    by_purpose = {
        purpose: [each for name in names for each in commands(name, cli.commands[name])]
        for purpose, names in COMMANDS.items()
    }
    takers: dict[tuple[str, str], list[str]] = defaultdict(list)
    for found in by_purpose.values():
        for path, command in found:
            for flag in flags(command):
                takers[flag].append(path)

    yield OPENING
    for purpose, found in by_purpose.items():
        yield f"## {purpose}\n"
        for path, command in found:
            arguments = [each for each in command.collect_usage_pieces(click.Context(command)) if each != "[OPTIONS]"]
            yield f"### `{' '.join([path, *arguments])}`\n\n{inspect.cleandoc(command.help or '')}\n"
            if own := [flag[1] for flag in flags(command) if len(takers[flag]) == 1]:
                yield "\n".join(own) + "\n"

    yield "## Shared flags\n"
    for section in (MAIN, *SECTIONS):
        shared = defaultdict(list)
        for (of, line), paths in takers.items():
            if of == section and len(paths) > 1:
                shared[", ".join(paths)].append(line)
        yield f"### {section}\n"
        for paths, lines in shared.items():
            yield f"On {paths}:\n\n" + "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(*page(), sep="\n", end="")
