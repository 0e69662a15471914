"""Keeping what the user's own code prints out of a command's result. In a Python program, printing is left alone."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TextIO

_in_users_code = ContextVar("in_users_code", default=False)


class ResultsOnly:
    """Stands in for standard output. What comes from `users_code` or from another thread goes to standard error."""

    def __init__(self, stdout: TextIO) -> None:
        self._stdout, self._owner = stdout, threading.get_ident()

    def __getattr__(self, name: str) -> Any:
        ours = threading.get_ident() == self._owner and not _in_users_code.get()
        return getattr(self._stdout if ours else sys.stderr, name)


@contextmanager
def users_code() -> Iterator[None]:
    """Mark a call of a plug-in. Swapping `sys.stdout` instead would not be safe beside other threads."""
    token = _in_users_code.set(True)
    try:
        yield
    finally:
        _in_users_code.reset(token)
