"""Recflect: does an explanation hold when the history is noisy, and is reflection worth its cost?

The names in `__all__` are the public API. Every sub-package is internal.
"""

from typing import TYPE_CHECKING, Any

from recflect.core import telemetry as _telemetry
from recflect.core.errors import (
    BatchWaiting,
    BudgetError,
    DataWarning,
    InputError,
    ModelError,
    RecflectError,
    StoreError,
)

if TYPE_CHECKING:
    from recflect.api import (
        acompare,
        audit,
        cases,
        cases_frame,
        compare,
        ctr,
        diff,
        explain,
        generate,
        inspect_data,
        load_batch,
        optimize,
        report,
        rescore,
        resume,
        reviews,
        run,
        runs,
        score,
        show,
        stress,
        teach,
        train,
        with_reflection,
    )
    from recflect.checking import check
    from recflect.core.audit import Audit, Finding
    from recflect.core.records import Case, Inputs, Item, Row, Scale
    from recflect.core.settings import Settings
    from recflect.core.trace import Step
    from recflect.evaluation.cases.sampler import Sampler
    from recflect.evaluation.jobs.job import Job
    from recflect.evaluation.running.serving import Explanation
    from recflect.evaluation.running.stored import Cases
    from recflect.explainer import Explainer
    from recflect.workbench import Workbench

__all__ = [
    "Audit",
    "BatchWaiting",
    "BudgetError",
    "Case",
    "Cases",
    "DataWarning",
    "Explainer",
    "Explanation",
    "Finding",
    "InputError",
    "Inputs",
    "Item",
    "Job",
    "ModelError",
    "RecflectError",
    "Row",
    "Sampler",
    "Scale",
    "Settings",
    "Step",
    "StoreError",
    "Workbench",
    "acompare",
    "audit",
    "cases",
    "cases_frame",
    "check",
    "compare",
    "ctr",
    "diff",
    "explain",
    "generate",
    "inspect_data",
    "load_batch",
    "optimize",
    "report",
    "rescore",
    "resume",
    "reviews",
    "run",
    "runs",
    "score",
    "show",
    "stress",
    "teach",
    "train",
    "with_reflection",
]

# A name is imported when it is first used, from `api` unless it stands here.
_MODULES = {
    "check": "checking",
    "Explainer": "explainer",
    "Workbench": "workbench",
    "Explanation": "evaluation.running.serving",
    "Sampler": "evaluation.cases.sampler",
    "Step": "core.trace",
    "Job": "evaluation.jobs.job",
    "Cases": "evaluation.running.stored",
    "Settings": "core.settings",
    **dict.fromkeys(("Audit", "Finding"), "core.audit"),
    **dict.fromkeys(("Case", "Inputs", "Item", "Row", "Scale"), "core.records"),
}

_telemetry.switch_off()


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'recflect' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"recflect.{_MODULES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
