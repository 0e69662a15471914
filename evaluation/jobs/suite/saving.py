"""Saving counterexamples, or any traces' cases, as a suite."""

import json
import shutil
import tempfile
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from recflect.core.errors import InputError
from recflect.core.paths import user_path
from recflect.core.records import BEFORE_NEXT, CLEAN, EDITED, NEXT, STRANGER, Case, clean_kind
from recflect.core.runs import Result, Run, TraceRecord
from recflect.core.shell import quoted
from recflect.core.stress import BREAKS
from recflect.core.text import counted
from recflect.core.titles import names
from recflect.evaluation.jobs.suite.format import (
    FORMAT,
    VERSION,
    Suite,
    SuiteCase,
    SuiteEdit,
    SuiteItem,
    SuiteRow,
    SuiteUser,
)
from recflect.evaluation.jobs.suite.merging import is_new, merged
from recflect.evaluation.jobs.suite.reading import LARGEST_MB, read_suite
from recflect.evaluation.running.sharing import Sharing
from recflect.store.store import Store

# Lists under these keys have an entry a line. The others, such as categories, stay on one.
_SPREAD = ("users", "cases", "history", "earlier", "edits")


def suite_at(path: str) -> Suite | None:
    """The suite that cases saved there would be added to. Any other file is refused."""
    if not (file := user_path(path)).parent.is_dir() or file.is_dir():
        raise InputError(f"Can't write {path}. Name a file, in a folder that exists.")
    try:
        return read_suite(path) if file.exists() else None
    except InputError as error:
        error.add_note("It was left as it is. Name a suite to add to, or a new file.")
        raise


def save_counterexamples(store: Store, run: Run, path: str) -> str:
    """Save the texts that broke, and those that were false before any edit. Returns what to tell the user."""
    found = [each.trace or each.clean_trace for each in store.searches.of(run.id) if each.breaks]
    return save_suite(store, found, path) if found else f"Nothing broke, so {path} was not written."


def save_suite(store: Store, traces: Iterable[int], path: str) -> str:
    """Save the cases of these traces, which are of one run, each with its user's clean case. A suite there grows."""
    old = suite_at(path)
    new = _suite(store, [store.traces.record(trace) for trace in traces], old.columns or () if old else ())
    suite = merged(old, new, path) if old else new
    text, file = _laid_out(suite.model_dump(mode="json", exclude_defaults=True)) + "\n", user_path(path)
    if len(text.encode()) > LARGEST_MB * 10**6:
        raise InputError(f"{path} would be over {LARGEST_MB} MB, the limit for a suite. Name another file.")
    if old is None:
        with file.open("x", encoding="utf-8") as new_file:  # another command may have made it since
            new_file.write(text)
    elif suite != old:
        _replace(file.resolve(), text)
    # A user with no other case was saved for their clean one.
    before = {user.user: len(user.cases) for user in old.users} if old else {}
    added = sum(
        len(each.cases) - before[each.user] if each.user in before else len(each.cases) or 1 for each in suite.users
    )
    said = f"Added {counted(added, 'new case')} to {path}" if old else f"Saved {counted(added, 'case')} in {path}"
    return f"{said}, which holds real rows. Replay with: recflect compare --suite {quoted(path)}"


def _replace(file: Path, text: str) -> None:
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        (whole := Path(folder, file.name)).write_text(text, encoding="utf-8")
        shutil.copymode(file, whole)
        whole.replace(file)


def _suite(store: Store, records: list[TraceRecord], columns: Collection[str]) -> Suite:
    """It keeps the `columns` too, so that a pack which reads them can replay these cases."""
    if not records:
        raise InputError("There is no case to save. Mark some first.")
    run, users = store.runs.get(records[0].result.run), dict[str, SuiteUser]()
    sharing = Sharing(store, run, columns)
    for record in records:
        case, result = sharing.case(record.case), record.result
        if clean_kind(case.kind) == BEFORE_NEXT:  # it has another clean history, and so stands as another user
            case = replace(case, user=f"{case.user}, earlier", kind=EDITED if case.kind == NEXT else CLEAN)
        clean = result if case.kind == CLEAN else record.clean
        if record.task != "explanation" or getattr(run.settings, "knowledge", False) or not clean:
            raise InputError("A suite holds plain explanations, each with a clean case, as compare makes them.")
        if not case.history:
            raise InputError(f"Trace {result.id} has no row that may be shared, so it can't be saved. Leave it out.")
        if case.user not in users:
            users[case.user] = _user(replace(sharing.case(store.runs.case(clean.case_id)), user=case.user), clean.text)
        if case.kind == CLEAN:
            users[case.user].text, users[case.user].note = result.text, result.note
        elif is_new(saved := _case(case, result, len(users[case.user].cases) + 1), users[case.user].cases):
            users[case.user].cases.append(saved)
    catalogue, scale = store.runs.catalogue(run.id), records[0].case.scale
    cited = {title for each in records for one in (each.result, each.clean) if one for title in one.audit.cited_titles}
    return Suite(
        format=FORMAT,
        version=VERSION,
        data=run.data,
        scale=(scale.low, scale.high),
        breaks=getattr(run.settings, "breaks", BREAKS),
        users=list(users.values()),
        columns=tuple(sorted(sharing.columns - {"row.review"})),
        private=run.settings.policy.private,
        categories=catalogue.categories,
        titles=tuple(title for title in catalogue.titles if names(title)[0] in cited),
    )


def _user(clean: Case, text: str) -> SuiteUser:
    item, profile = SuiteItem.of(clean.item), dict(clean.inputs.profile)
    history, earlier = SuiteRow.all_of(clean), list(map(SuiteRow.of_row, clean.inputs.earlier))
    return SuiteUser(user=clean.user, item=item, profile=profile, text=text, history=history, earlier=earlier)


def _case(case: Case, result: Result, number: int) -> SuiteCase:
    return SuiteCase(
        kind=case.kind,
        severity=number if case.kind == EDITED else case.severity,
        edits=[
            SuiteEdit(op=each.op, title=each.title, detail=each.detail, place=each.place) for each in case.changes.edits
        ],
        instruction=case.changes.instruction,
        agent=result.agent,
        text=result.text,
        note=result.note,
        history=SuiteRow.all_of(case),
        earlier=list(
            map(SuiteRow.of_row, case.inputs.earlier if case.kind == STRANGER or "added" in case.changes.marks else ())
        ),
    )


def _laid_out(value: object, indent: str = "") -> str:
    """JSON with each row of a history on one line, so that a change to a row is one line of a diff."""
    inner = indent + "  "
    if not isinstance(value, dict) or not value.keys() & _SPREAD:
        return json.dumps(value, ensure_ascii=False)
    fields = []
    for name, each in value.items():
        entries = (f"{inner}  {_laid_out(entry, inner + '  ')}" for entry in each) if name in _SPREAD else None
        shown = "[\n" + ",\n".join(entries) + f"\n{inner}]" if entries else _laid_out(each)
        fields.append(f'{inner}"{name}": {shown}')
    return "{\n" + ",\n".join(fields) + f"\n{indent}}}"
