"""Paths as users type them."""

import os
from pathlib import Path


def user_path(given: str | os.PathLike[str]) -> Path:
    """With `~` expanded. `Path.expanduser` would raise on a name such as ~mine, which is here just a name."""
    return Path(os.path.expanduser(given))  # noqa: PTH111
