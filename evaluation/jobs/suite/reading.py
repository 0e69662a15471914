"""Opening a suite file."""

import json
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from recflect.core.errors import InputError
from recflect.core.paths import user_path
from recflect.core.policy import Policy
from recflect.core.text import one_line, whole_characters
from recflect.evaluation.jobs.suite.format import FORMAT, VERSION, Suite
from recflect.evaluation.jobs.suite.job import SuiteSettings
from recflect.evaluation.running.packs import check_pack, columns_in, load_packs
from recflect.evaluation.running.policy import check_columns, check_private
from recflect.evaluation.running.runner import Runner
from recflect.evaluation.running.stored import Cases
from recflect.prompts.pack import Pack

LARGEST_MB = 100
_HOW = "Make one with: recflect stress --out FILE"


def cases(runner: Runner, settings: SuiteSettings) -> Cases:
    return suite_cases(settings, load_packs(runner.db, settings, None))


def suite_cases(settings: SuiteSettings, packs: Sequence[Pack]) -> Cases:
    suite = read_suite(settings.suite)
    try:
        for pack in packs:
            check_pack(pack, suite.column_names())
        _check_policy(settings, suite)
    except InputError as error:
        error.add_note(
            "A suite keeps only the columns that its run used. Save it again from a run with this pack and policy."
        )
        raise
    of_suite = settings.changed(suite=Path(settings.suite).name, breaks=suite.breaks)
    return Cases(of_suite, suite.data, suite.cases(), suite.catalogue(), packs, is_checked=True)


def _check_policy(settings: SuiteSettings, suite: Suite) -> None:
    """A row that is private by a column can't be told in a suite that lacks the column."""
    if settings.policy.private or settings.policy.language_column:
        check_columns(settings, columns_in(cases := list(suite.cases())))
        check_private(settings.policy.beyond(Policy(private=suite.private)), cases, settings.suite)


def read_suite(path: str) -> Suite:
    file = user_path(path)
    if not file.is_file():
        raise InputError(f"There is no suite file {path}. {_HOW}")
    if file.stat().st_size > LARGEST_MB * 10**6:
        raise InputError(f"{path} is over {LARGEST_MB} MB, the limit for a suite. Split it by user.")
    try:
        given = json.loads(file.read_bytes(), object_pairs_hook=_fields)
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}. Check its permissions.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}. Mend it there, and save it as UTF-8.") from None
    if not isinstance(given, dict) or given.get("format") != FORMAT:
        raise InputError(f'{path} is not a suite: it lacks "format": "{FORMAT}". {_HOW}')
    if isinstance(version := given.get("version"), int) and version > VERSION:
        raise InputError(f"{path} is a suite of version {version}, and this release reads {VERSION}. Upgrade Recflect.")
    try:
        return Suite.model_validate_json(whole_characters(json.dumps(given, ensure_ascii=False)))
    except ValidationError as error:
        problem = error.errors()[0]
        place = " ".join(f"#{part + 1}" if isinstance(part, int) else part for part in problem["loc"])
        cause = one_line(problem["msg"].removeprefix("Value error, "))
        raise InputError(f"Bad suite {path}{f', at {one_line(place)}' if place else ''}: {cause}. Mend it.") from None


def _fields(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """Refuse a repeated key, as a merge of two files leaves: JSON would keep only the last."""
    if len(fields := dict(pairs)) < len(pairs):
        names = [name for name, _ in pairs]
        repeated = next(name for name in fields if names.count(name) > 1)
        raise ValueError(f"the key {repeated!r} stands twice in one place")
    return fields
