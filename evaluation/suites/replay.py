"""`compare --suite`: a comparison on a suite's cases, which needs no data."""

from pathlib import Path

from recflect.core.errors import InputError
from recflect.core.progress import Progress
from recflect.core.records import UNPERTURBED
from recflect.core.settings import Settings
from recflect.evaluation.distributed.cluster import check_cluster, joined
from recflect.evaluation.report.build import build_report
from recflect.evaluation.report.measures import check_metrics
from recflect.evaluation.report.model import Report
from recflect.evaluation.running.arms import check_agents, check_budget, make_arms
from recflect.evaluation.running.start import claimed
from recflect.evaluation.suites.reading import read_suite
from recflect.evaluation.writing.packs import load_packs
from recflect.models.session import start_servers
from recflect.store.store import Store


def compare_on_suite(db: str, path: str, settings: Settings, progress: Progress) -> Report:
    """The suite decides the cases, so the settings that would make them have no effect."""
    if settings.task != "explanation" or settings.knowledge:
        raise InputError("A suite holds plain explanations. Leave out --task and --knowledge.")
    check_agents(settings)
    check_metrics(settings.metrics)
    check_budget(settings)
    check_cluster(settings)
    suite, packs = read_suite(path), load_packs(settings, None)
    cases = list(suite.cases())
    kinds = tuple(dict.fromkeys(case.kind for case in cases if case.kind not in UNPERTURBED))
    of_suite = {
        "users": len(suite.users),
        "perturbations": kinds or None,
        "breaks": suite.breaks,
        "suite": Path(path).name,
    }
    settings = settings.model_copy(update={**of_suite, "severities": None, "full": False, "rotate": False})
    from recflect.evaluation.running.runner import generate

    with Store(db, create=True) as store:
        with start_servers(settings, progress) as servers, joined(settings.ray):
            documents = {pack.hash: pack.document for pack in packs}
            run = store.runs.create(
                settings, suite.data, make_arms(settings, packs), documents, suite.catalogue(), cases
            )
            with claimed(store, run):
                generate(store, store.runs.get(run), servers, progress, settings.ray)
        return build_report(store, store.runs.get(run))
