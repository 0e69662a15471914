"""Writing, auditing and storing the texts that one user's searches ask for."""

from dataclasses import replace

from recflect.core.agent_names import gets_previous_text
from recflect.core.errors import InputError
from recflect.core.records import EDITED, REPEAT, Case
from recflect.core.runs import Result, Run
from recflect.data.dataset import Dataset
from recflect.evaluation.cases.maker import CaseMaker
from recflect.evaluation.jobs.stress.edits import apply
from recflect.evaluation.jobs.stress.search import Edits
from recflect.evaluation.metrics.breaks import Trial
from recflect.evaluation.running.recorder import Outstanding, Recorder
from recflect.evaluation.running.stored import clean_trace
from recflect.evaluation.running.worker import Worker
from recflect.evaluation.writing.write import case_identity
from recflect.store.store import Store


class Trials:
    """A text that is stored already is not asked for again, so a resumed search retraces its path for nothing."""

    def __init__(
        self, store: Store, run: Run, worker: Worker, recorder: Recorder, maker: CaseMaker, data: Dataset, user: str
    ) -> None:
        self._store, self._run, self._worker, self._recorder, self._maker = store, run, worker, recorder, maker
        cases = [(case_id, store.runs.case(case_id)) for case_id in store.searches.cases_of(run.id, user)]
        self.clean = cases[0][1]
        self._cases = {case_identity(run.settings.seed, case): (case_id, case) for case_id, case in cases}
        known = user in data.user_index and self.clean.item.id in data.index_of
        subject = maker.subject(data.user_index[user], self.clean.item) if known else None
        # Edits draw on the data, so it must be what the stored case was made from.
        if subject is None or subject.inputs.history != self.clean.history:
            raise InputError(
                f"User {user} has another history in {data.name} than run {run.id} began with. "
                "Put the data back as it was, or start again with: recflect stress"
            )
        self.subject = subject

    async def ask(self, label: str, edits: Edits, repeat: int) -> Trial:
        store, case = self._store, self._case(edits, repeat)
        if (identity := case_identity(self._run.settings.seed, case)) not in self._cases:
            self._cases[identity] = store.searches.add_case(self._run.id, case), case
        case_id, case = self._cases[identity]
        stored = (each for each in store.traces.of_case(case_id) if each.agent == label and each.status != "error")
        return Trial(case, next(stored, None) or await self._write(label, case_id, case))

    def _case(self, edits: Edits, repeat: int) -> Case:
        """The first repeat of the clean history is the very case that `compare` has, and shares its replies."""
        if not edits:
            return replace(self.clean, kind=REPEAT, severity=repeat - 1) if repeat else self.clean
        history, changes = apply(self.clean.history, edits)
        number = 1 + sum(case.kind == EDITED for _, case in self._cases.values())
        return self._maker.case(self.subject, EDITED, number, history, replace(changes, repeat=repeat))

    async def _write(self, label: str, case_id: int, case: Case) -> Result:
        worker, caller = self._worker, self._worker.caller(case)
        refreshes = gets_previous_text(worker.agent(label).reference)
        clean = clean_trace(self._store, self._run, case, label) if refreshes else None
        done = await worker.finish(case, label, await worker.write_after(clean, case, label, caller), caller)
        return self._store.traces.result(self._recorder.record(Outstanding(case_id, case, (label,)), done))
