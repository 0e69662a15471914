"""Recflect: does an explanation hold when the history is noisy, and is reflection worth its cost?

The names in `__all__` are the public API. Every sub-package is internal.
"""

from typing import TYPE_CHECKING, Any

from recflect.core import telemetry as _telemetry
from recflect.core.errors import BudgetError, InputError, ModelError, RecflectError, StoreError

if TYPE_CHECKING:
    from recflect.api import (
        cases,
        compare,
        ctr,
        diff,
        explain,
        inspect_data,
        optimize,
        report,
        rescore,
        resume,
        reviews,
        runs,
        score,
        show,
        teach,
        train,
    )

__all__ = [
    "BudgetError",
    "InputError",
    "ModelError",
    "RecflectError",
    "StoreError",
    "cases",
    "compare",
    "ctr",
    "diff",
    "explain",
    "inspect_data",
    "optimize",
    "report",
    "rescore",
    "resume",
    "reviews",
    "runs",
    "score",
    "show",
    "teach",
    "train",
]

_telemetry.switch_off()


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'recflect' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module("recflect.api"), name)


def __dir__() -> list[str]:
    return __all__
