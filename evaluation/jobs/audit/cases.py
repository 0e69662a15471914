"""From a file of texts to the cases of an audit."""

from collections.abc import Iterator
from pathlib import Path

from recflect.core.errors import InputError
from recflect.core.records import GIVEN, Case, Catalogue, Labels
from recflect.data.reading.texts import GivenText, read_texts
from recflect.evaluation.jobs.audit.job import AuditSettings
from recflect.evaluation.running.runner import Runner
from recflect.evaluation.running.stored import Cases


def cases(runner: Runner, settings: AuditSettings) -> Cases:
    if len(settings.model) > 1 or len(settings.prompts or ()) > 1:
        raise InputError("audit takes one model and one prompt pack.")
    texts = read_texts(settings.file, settings, settings.window)
    for warning in texts.warnings:
        runner.progress.warn(warning)
    if settings.given_spans and not any(row.span for row in texts.rows):
        raise InputError(f'--given-spans needs a "span" in the faulty rows of {settings.file}, and none has one.')
    catalogue = texts.dataset.catalogue() if texts.dataset else Catalogue()
    return Cases(settings, Path(settings.file).name, _cases(texts.rows, settings.given_spans), catalogue)


def _cases(rows: list[GivenText], mend_spans: bool) -> Iterator[Case]:
    for number, row in enumerate(rows, 1):
        labels, marked = Labels(row.sound, row.fault, row.span, row.cited), row.span if mend_spans else ""
        yield Case(
            row.user, GIVEN, number, row.inputs, given=row.text, given_id=row.id, labels=labels, marked_false=marked
        )
