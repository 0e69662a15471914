"""Where searches start: users' clean cases, from the data or from a stored trace."""

from itertools import islice

from recflect.agents.specs import resolve_agent
from recflect.core.agent_names import agent_label
from recflect.core.errors import InputError
from recflect.core.runs import TraceRecord
from recflect.evaluation.cases.maker import CaseMaker
from recflect.evaluation.jobs.stress.job import StressSettings
from recflect.evaluation.jobs.stress.search import FEWEST_TEXTS
from recflect.evaluation.jobs.suite.merging import require_alike
from recflect.evaluation.jobs.suite.saving import suite_at
from recflect.evaluation.running.runner import Runner
from recflect.evaluation.running.stored import Cases
from recflect.store.store import Store

USERS = 8


def clean_cases(runner: Runner, settings: StressSettings) -> Cases:
    _require_calls(settings)
    suite = suite_at(settings.out) if settings.out else None
    maker = CaseMaker(dataset := runner.dataset(settings), settings)
    if suite and settings.out:
        require_alike(suite, (dataset.scale.low, dataset.scale.high), settings.policy, settings.out)
    named = [maker.named(user, None) for user in dict.fromkeys(settings.user)]
    return Cases.of(
        runner.db, settings, dataset, map(maker.clean, named or islice(maker.subjects(), settings.users or USERS))
    )


def plan_for_trace(store: Store, record: TraceRecord) -> int:
    """Store a search of this trace's user, by its agent, model and pack, for `resume` to run."""
    source, result = store.runs.get(record.result.run), record.result
    written = store.traces.clean(source.id, result.user, result.agent)
    clean = store.runs.case(written.case_id) if written else None
    if not clean or getattr(source.settings, "suite", None):
        raise InputError("The search edits a history from the data. Start it from a trace of compare or explain.")
    if record.task != "explanation" or getattr(source.settings, "knowledge", False):
        raise InputError("The search is for plain explanations. It takes no other task, and no knowledge.")
    arm = next(arm for arm in source.arms if arm.label == result.agent)
    alone = source.settings.changed(agents=(arm.agent,), model=(arm.model,), user=(clean.user,), out=None)
    _require_calls(settings := alone.part(StressSettings))
    packs, catalogue = {arm.pack: store.runs.templates(arm.pack)}, store.runs.catalogue(source.id)
    run = store.runs.create(settings, source.data, [arm], packs, catalogue, [clean], "stress", parent=result.id)
    store.searches.set_texts_left(run, settings.calls + 1)
    return run


def _require_calls(settings: StressSettings) -> None:
    for agent in settings.agents:
        if settings.calls < (fewest := FEWEST_TEXTS * resolve_agent(agent).most_calls(settings)):
            raise InputError(
                f"{agent_label(agent)} needs --calls {fewest} or more, to try one edit and confirm what it shows."
            )
