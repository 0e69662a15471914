"""What the libraries would upload unasked: their usage reports, and LangSmith's traces."""

import os

from recflect.core.errors import InputError

_SWITCHES = ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY")
_TRACING = ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2")
_OBSOLETE_TRACING = ("LANGCHAIN_TRACING", "LANGCHAIN_HANDLER")


def switch_off() -> None:
    """Each library reads its variable once, as it is imported, so this must come first."""
    for name in _SWITCHES:
        os.environ.setdefault(name, "1")


def unset_tracing() -> None:
    """For a process of Recflect's own. It also covers the threads that a user's agent starts."""
    for name in (*_TRACING, *_OBSOLETE_TRACING):
        os.environ.pop(name, None)


def refuse_obsolete_tracing() -> None:
    """A host program's environment is not ours to change."""
    for name in _OBSOLETE_TRACING:
        if os.environ.get(name, "") not in ("", "0", "false", "False"):
            raise InputError(f"{name} is set, which makes every call through LangChain fail. Unset it.")
