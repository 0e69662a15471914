"""From a file of texts to the cases of an audit."""

from collections.abc import Iterator
from pathlib import Path

from recflect.core.errors import InputError
from recflect.core.records import GIVEN, Case, Labels
from recflect.data.reading.texts import GivenText, read_texts
from recflect.evaluation.jobs.audit.job import AuditSettings
from recflect.evaluation.running.packs import columns_in
from recflect.evaluation.running.policy import check_columns
from recflect.evaluation.running.runner import Runner
from recflect.evaluation.running.stored import Cases


def cases(runner: Runner, settings: AuditSettings) -> Cases:
    if len(settings.model) > 1 or len(settings.prompts or ()) > 1:
        raise InputError("audit takes one model and one prompt pack.")
    dataset = runner.dataset(settings) if settings.data != "synthetic" or "data" in settings.model_fields_set else None
    texts = read_texts(settings.file, settings.encoding, dataset, settings.window)
    for warning in texts.warnings:
        runner.progress.warn(warning)
    if settings.given_spans and not any(row.span for row in texts.rows):
        raise InputError(f'--given-spans needs a "span" in the faulty rows of {settings.file}, and none has one.')
    made, name = _cases(texts.rows, settings.given_spans), Path(settings.file).name
    if dataset is None:
        return Cases(settings, name, made)
    check_columns(settings, columns_in(listed := list(made)))
    return Cases(settings, name, listed, dataset.catalogue(), is_checked=True)


def _cases(rows: list[GivenText], mend_spans: bool) -> Iterator[Case]:
    for number, row in enumerate(rows, 1):
        labels, marked = Labels(row.sound, row.fault, row.span, row.cited), row.span if mend_spans else ""
        yield Case(
            row.user, GIVEN, number, row.inputs, given=row.text, given_id=row.id, labels=labels, marked_false=marked
        )
