"""The libraries' own usage reports, which they would upload unasked."""

import os

_SWITCHES = ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY")


def switch_off() -> None:
    """Each library reads its variable once, as it is imported, so this must come first."""
    for name in _SWITCHES:
        os.environ.setdefault(name, "1")
