"""Keeping what the user's own agents print out of a command's result."""

import sys
import threading
from typing import Any, TextIO


class OwnThreadOnly:
    """Standard output for the thread that made it, and standard error for every other. Own agents run in others."""

    def __init__(self, stdout: TextIO) -> None:
        self._stdout, self._owner = stdout, threading.get_ident()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stdout if threading.get_ident() == self._owner else sys.stderr, name)
