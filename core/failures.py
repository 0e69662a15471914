"""An exception in the user's own code, as one line."""

import os
import re
import sysconfig
import traceback
from pathlib import Path

from recflect.core.text import one_line, whole_characters

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
_PACKAGE = Path(__file__).parent.parent


def describe_failure(error: BaseException) -> str:
    """Name the exception, the line of the user's code that it came from, and the exception that caused it."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    cause = f", caused by {_named(error.__cause__)}" if error.__cause__ else ""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if _is_users(frame.filename)]
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{_named(error)}{place}{cause}"


def _named(error: BaseException) -> str:
    text = f"{type(error).__name__}: {error}"
    for name, value in os.environ.items():
        # A server may quote a key back. Very short ones are placeholders, and would match ordinary words.
        if _SECRET_NAME.search(name) and len(value) >= 8:
            text = text.replace(value, "[key]")
    return one_line(whole_characters(text), 300).rstrip(".: ")


def _is_users(file: str) -> bool:
    path = Path(file)
    ours = any(path.is_relative_to(_PACKAGE / folder) for folder in ("core", "data", "agents", "checks", "evaluation"))
    installed = "site-packages" in path.parts or path.is_relative_to(sysconfig.get_path("stdlib"))
    return not (ours or installed or file.startswith("<frozen"))
