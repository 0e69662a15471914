"""Command lines, as this system's shell writes them."""

import os
import shlex
import subprocess

WINDOWS = os.name == "nt"


def split_command(line: str) -> list[str]:
    """Split a line into arguments. On Windows a backslash belongs to a path, and escapes nothing."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if WINDOWS:
        lexer.escape = ""
    return list(lexer)


def quoted(argument: str) -> str:
    """The argument as it must be typed."""
    return subprocess.list2cmdline([argument]) if WINDOWS else shlex.quote(argument)
