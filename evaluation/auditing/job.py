"""`recflect audit`: a file of texts in, a stored run out."""

from pathlib import Path

from recflect.core.errors import InputError
from recflect.core.progress import Progress
from recflect.core.records import GIVEN, Case, Catalogue, Labels
from recflect.core.settings import AS_GIVEN, Settings
from recflect.data.reading.texts import read_texts
from recflect.evaluation.auditing.study import audit_study
from recflect.evaluation.distributed.cluster import check_cluster, joined
from recflect.evaluation.report.study import Study
from recflect.evaluation.running.arms import check_budget, make_arms
from recflect.evaluation.running.start import claimed
from recflect.evaluation.writing.packs import load_packs
from recflect.models.session import start_servers
from recflect.store.store import Store


def audit_file(db: str, path: str, settings: Settings, repair: bool, progress: Progress) -> Study:
    """The texts are the traces of the agent `as-given`. A repair adds an agent that reflects on each."""
    if len(settings.model) > 1 or len(settings.prompts or ()) > 1:
        raise InputError("audit takes one model and one prompt pack.")
    if settings.given_spans and not repair:
        raise InputError("--given-spans tells a repair what to mend. Add --repair, or leave it out.")
    # A model that was not chosen as a critic would send sound texts back.
    mender = "reflective" if settings.judge_model or settings.reflector_model else "check-only"
    settings = settings.with_defaults(house_style=("none",), prompts=("natural",), evidence="keep", rounds=2)
    settings = settings.model_copy(update={"task": "explanation", "agents": (AS_GIVEN, mender)[: 1 + repair]})
    check_budget(settings)
    check_cluster(settings)
    texts, packs = read_texts(path, settings, settings.window), load_packs(settings, None)
    for warning in texts.warnings:
        progress.warn(warning)
    if settings.given_spans and not any(row.span for row in texts.rows):
        raise InputError(f'--given-spans needs a "span" in the faulty rows of {path}, and none has one.')
    cases = (
        Case(
            row.user,
            GIVEN,
            number,
            row.inputs,
            given=row.text,
            given_id=row.id,
            labels=Labels(row.sound, row.fault, row.span, row.cited),
        )
        for number, row in enumerate(texts.rows, 1)
    )
    catalogue = texts.dataset.catalogue() if texts.dataset else Catalogue()
    from recflect.evaluation.running.runner import generate

    with Store(db, create=True) as store, start_servers(settings, progress) as servers, joined(settings.ray):
        documents = {pack.hash: pack.document for pack in packs}
        run = store.runs.create(
            settings, Path(path).name, make_arms(settings, packs), documents, catalogue, cases, "audit"
        )
        texts.rows.clear()  # they are in the store now
        with claimed(store, run):
            generate(store, store.runs.get(run), servers, progress, settings.ray)
        return audit_study(store, store.runs.get(run))
