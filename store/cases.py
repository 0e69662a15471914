"""Cases as table rows. A user's cases share their earlier rows, which may be thousands, so a run keeps those once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from recflect.core.codec import dump, load
from recflect.core.records import Case, History
from recflect.core.seeds import digest
from recflect.store.database import Database

COLUMNS = "user, kind, severity, skipped, body, earlier"


@dataclass(frozen=True)
class _Earlier:
    rows: History


def case_rows(cases: Iterable[Case]) -> Iterator[tuple[object, ...]]:
    """The values of `COLUMNS`, and then the earlier rows themselves unless the case before has the same."""
    last: History = ()
    key = None
    for case in cases:
        earlier, body = case.inputs.earlier, None
        if earlier is not last:
            body = dump(_Earlier(earlier), defaults=False) if earlier else None
            last, key = earlier, body and digest(body)
        own = replace(case, inputs=replace(case.inputs, earlier=())) if earlier else case
        yield case.user, case.kind, case.severity, case.skipped, dump(own, defaults=False), key, body


def read_case(db: Database, case_id: int) -> Case:
    [(body, earlier)] = db.rows(
        "SELECT cases.body, earlier.body FROM cases LEFT JOIN earlier ON earlier.run = cases.run "
        "AND hash = cases.earlier WHERE id = ?",
        [case_id],
    )
    case = load(Case, body)
    return replace(case, inputs=replace(case.inputs, earlier=_rows(earlier))) if earlier else case


@lru_cache(maxsize=4)
def _rows(body: str) -> History:
    return load(_Earlier, body).rows
