"""Writing, auditing and storing the texts that one user's searches ask for."""

from dataclasses import dataclass, replace

from recflect.core.progress import Progress
from recflect.core.records import EDITED, REPEAT, Case
from recflect.core.runs import Result, Run
from recflect.evaluation.cases.maker import CaseMaker
from recflect.evaluation.cases.subjects import Subject
from recflect.evaluation.running.meter import Meter
from recflect.evaluation.running.recorder import Recorder
from recflect.evaluation.running.runner import require_budget
from recflect.evaluation.running.worker import Worker
from recflect.evaluation.stress.breaks import Trial
from recflect.evaluation.stress.edits import apply
from recflect.evaluation.stress.search import Edits
from recflect.evaluation.writing.write import case_identity
from recflect.store.store import Store


@dataclass(frozen=True)
class Context:
    """What all the searches of a run share."""

    store: Store
    run: Run
    maker: CaseMaker
    worker: Worker
    recorder: Recorder
    meter: Meter
    progress: Progress


class Trials:
    """A text that is stored already is not asked for again, so a resumed search retraces its path for nothing."""

    def __init__(self, shared: Context, subject: Subject, case_ids: list[int]) -> None:
        self._shared, self._subject, self._seed = shared, subject, shared.run.settings.seed
        cases = [(case_id, shared.store.runs.case(case_id)) for case_id in case_ids]
        self.clean = cases[0][1]
        self._cases = {case_identity(self._seed, case): (case_id, case) for case_id, case in cases}

    async def ask(self, label: str, edits: Edits, repeat: int) -> Trial:
        traces, case = self._shared.store.traces, self._case(edits, repeat)
        if (identity := case_identity(self._seed, case)) not in self._cases:
            self._cases[identity] = self._shared.store.searches.add_case(self._shared.run.id, case), case
        case_id, case = self._cases[identity]
        stored = (each for each in traces.of_case(case_id) if each.agent == label and each.status != "error")
        return Trial(case, next(stored, None) or await self._write(label, case_id, case))

    def _case(self, edits: Edits, repeat: int) -> Case:
        """The first repeat of the clean history is the very case that `compare` has, and shares its replies."""
        if not edits:
            return replace(self.clean, kind=REPEAT, severity=repeat - 1) if repeat else self.clean
        history, changes = apply(self.clean.history, edits)
        number = 1 + sum(case.kind == EDITED for _, case in self._cases.values())
        return self._shared.maker.case(self._subject, EDITED, number, history, replace(changes, repeat=repeat))

    async def _write(self, label: str, case_id: int, case: Case) -> Result:
        shared = self._shared
        require_budget(shared.store, shared.run)
        [done] = [each async for each in shared.worker.traces(case, [label], shared.progress.step, lambda: True)]
        trace_id = shared.recorder.record(case_id, case, label, done.trace, done.audit, done.measured)
        shared.meter.stored(done.calls)
        return shared.store.traces.result(trace_id)
