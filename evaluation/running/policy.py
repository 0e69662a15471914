"""Refusing a policy that could not be kept, before anything is spent."""

from collections.abc import Sequence

from recflect.checks.language import language_code
from recflect.core.errors import InputError
from recflect.core.policy import Policy, item_cells
from recflect.core.records import Case, ColumnNames
from recflect.core.runs import Run
from recflect.core.settings import Settings
from recflect.data.private import public_case, unmatched
from recflect.store.store import Store


def check_policy(settings: Settings) -> None:
    policy = settings.text_policy
    if policy.criteria and not settings.judge_model:
        raise InputError(
            f"The policy has criteria ({', '.join(policy.criteria)}), which only a judge can grade. "
            "Give --judge-model, or take them out."
        )
    if column := policy.language_column:
        if column.partition(".")[0] not in ("user", "item", "row"):
            raise InputError(f"Bad language {column!r} in the policy. Name a column as in user.language.")
    elif policy.language and not language_code(policy.language):
        raise InputError(f"Unknown language {policy.language!r} in the policy. Give a code such as de, or user.COLUMN.")


def check_columns(settings: Settings, columns: ColumnNames) -> None:
    held = [f"{owner}.{name}" for owner, names in zip(("item", "row", "user"), columns, strict=True) for name in names]
    if (wanted := settings.text_policy.language_column) and wanted not in held:
        has = f"It has {', '.join(held)}." if held else "A user's columns come from --user-file."
        raise InputError(f"The policy takes its language from {wanted}, and the data has no such column. {has}")


def check_private(policy: Policy, cases: Sequence[Case], source: str) -> list[str]:
    """For cases that come from no log, and so have only the columns that are filled. Returns warnings."""
    cells: dict[str, set[str]] = {}
    for row in (row for case in cases if policy.private for row in (*case.inputs.earlier, *case.history)):
        for name, cell in (*row.columns, *item_cells(row.item)):
            cells.setdefault(name, set()).add(cell)
    return list(unmatched(policy, cells, source))


def require_public(store: Store, run: Run, policy: Policy) -> None:
    """A run's traces hold their histories, so a row can't be made private afterwards."""
    if (new := policy.beyond(run.settings.policy)).private:
        check_private(new, cases := list(map(store.runs.case, store.runs.case_ids(run.id))), f"run {run.id}")
        if any(public_case(case, new) is not case for case in cases):
            raise InputError(
                f"The histories of run {run.id} hold rows that the policy calls private. "
                "Give its command again, with --policy."
            )
