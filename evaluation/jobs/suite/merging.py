"""Adding one suite's cases to another's."""

from collections.abc import Sequence
from itertools import count

from recflect.core.errors import InputError
from recflect.core.policy import Policy
from recflect.core.records import EDITED
from recflect.evaluation.jobs.suite.format import Suite, SuiteCase, SuiteRow, SuiteUser


def merged(old: Suite, new: Suite, path: str) -> Suite:
    """All of the old, and each new case that it lacks.

    A user whose own history or item has changed since stands apart, as in "7 (2)".
    """
    require_alike(old, new.scale, Policy(private=new.private), path)
    users = {user.user: user for user in old.users}
    for user in new.users:
        names = (user.user if number == 1 else f"{user.user} ({number})" for number in count(1))
        name = next(each for each in names if each not in users or _subject(users[each]) == _subject(user))
        users[name] = _with_cases(users[name], user) if name in users else user.model_copy(update={"user": name})
    if list(users.values()) == old.users:
        return old
    changes = {
        "users": list(users.values()),
        "categories": tuple(dict.fromkeys((*old.categories, *new.categories))),
        "titles": tuple(dict.fromkeys((*old.titles, *new.titles))),
    }
    return old.model_copy(update=changes)


def require_alike(old: Suite, scale: tuple[float, float], policy: Policy, path: str) -> None:
    """Refuse cases of this scale and policy, if they can't be added to the suite."""
    if Policy(private=old.private).beyond(policy).private:
        raise InputError(
            f"{path} has no private rows, and these cases may. Run them with its policy, or name another file."
        )
    if old.scale != scale:
        ends = (f"{low:g} to {high:g}" for low, high in (old.scale, scale))
        raise InputError(f"The ratings in {path} go from {', and these from '.join(ends)}. Name another file.")


def is_new(case: SuiteCase, known: Sequence[SuiteCase]) -> bool:
    return all((_rows(case.history), case.instruction) != (_rows(each.history), each.instruction) for each in known)


def _with_cases(user: SuiteUser, more: SuiteUser) -> SuiteUser:
    cases = list(user.cases)
    for case in (each for each in more.cases if is_new(each, cases)):
        number = 1 + max((each.severity for each in cases if each.kind == EDITED), default=0)
        cases.append(case.model_copy(update={"severity": number}) if case.kind == EDITED else case)
    return user.model_copy(update={"cases": cases, "note": user.note or more.note})


def _subject(user: SuiteUser) -> object:
    return user.item.id, user.item.title, _rows(user.history)


def _rows(rows: Sequence[SuiteRow]) -> list[object]:
    """Without reviews and further columns, of which two runs may have kept different ones."""
    return [(row.id, row.title, row.categories, row.attributes, row.rating, row.time, row.mark) for row in rows]
