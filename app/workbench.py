"""`recflect.Workbench`: the commands, on one store. The command line and the functions of `recflect` both call it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from recflect.calling import Warner
from recflect.core.options.base import SETTINGS_FILE
from recflect.core.options.data import DataOptions
from recflect.core.paths import user_path
from recflect.core.progress import Progress
from recflect.core.records import Case
from recflect.core.runs import Result, Run, TraceRecord
from recflect.core.settings import Settings
from recflect.core.text import require_known, whole_characters
from recflect.evaluation.jobs.finding_cases import searched
from recflect.evaluation.jobs.registry import JOBS, job_of
from recflect.evaluation.report.model import Report
from recflect.learning import jobs as _learning_jobs  # noqa: F401  (registers them)
from recflect.store.prompts import Version
from recflect.store.query import CONTROL, LESS_ROBUST, PERTURBED, STATES, Query
from recflect.store.store import DEFAULT_DB, Store

if TYPE_CHECKING:
    from recflect.data.dataset import Dataset
    from recflect.evaluation.report.diff import RunDiff
    from recflect.evaluation.report.gates import Gate
    from recflect.models.batch.results import Loaded
    from recflect.prompts.pack import Pack

Flags = Mapping[str, Any]


class Workbench:
    """Its methods return the records that commands print. What they need is imported when they are called.

    `flags` are a command's, by their Python names; None means not given. `defaults` are those of `recflect.toml`.
    """

    def __init__(
        self, db: str | Path = DEFAULT_DB, progress: Progress | None = None, defaults: Flags | None = None
    ) -> None:
        self.db, self._progress, self._in_file = str(db), progress or Warner(), defaults or {}

    def run(self, job: str, flags: Flags, under: Sequence[str] = (), over: Sequence[str] = ()) -> Report:
        """Run a job, and hold its report to the gates `--fail-under` and `--fail-over`."""
        from recflect.evaluation.jobs.starting import start
        from recflect.evaluation.report.gates import gated

        name, settings = self._job(job, flags)
        gates = _gates(name, settings, under, over)
        return gated(start(self.db, name, settings, self._progress, gates=(under, over)), gates)

    def dry_run(self, job: str, flags: Flags, under: Sequence[str] = (), over: Sequence[str] = ()) -> Report:
        """Estimate what a job would cost, and call no model. The gates are only checked for mistakes."""
        from recflect.evaluation.jobs.compare.dry_run import forecast
        from recflect.evaluation.running.runner import Runner

        name, settings = self._job(job, flags)
        _gates(name, settings, under, over)
        with Runner(self.db, name, settings, self._progress) as runner:
            return forecast(runner, JOBS.resolve(name))

    def explain(self, flags: Flags) -> TraceRecord:
        report = self.run("explain", flags)
        with Store(self.db) as store:
            return store.traces.record(store.traces.find(Query(report.run or 0))[0])

    def resume(self, run: int | str, flags: Flags, under: Sequence[str] = (), over: Sequence[str] = ()) -> Report:
        """Finish a run, and hold it to these gates or else to those that it was started with."""
        from recflect.evaluation.jobs.starting import resume
        from recflect.evaluation.report.gates import gated, parse_gates

        if under or over:
            parse_gates(under, over, self.report(run).measures)  # a bad one is refused before any call
        else:
            with Store(self.db) as store:
                under, over = store.runs.gates(store.runs.get(run).id)
        report = resume(self.db, run, flags, self._progress)
        return gated(report, parse_gates(under, over, report.measures))

    def rescore(self, run: int | str, flags: Flags) -> Report:
        from recflect.evaluation.jobs.rescoring import rescore

        return rescore(self.db, run, flags, self._progress)

    def report(self, run: int | str, under: Sequence[str] = (), over: Sequence[str] = ()) -> Report:
        from recflect.evaluation.jobs.reporting import report_of
        from recflect.evaluation.report.gates import gated, parse_gates

        with Store(self.db) as store:
            report = report_of(store, store.runs.get(run))
        return gated(report, parse_gates(under, over, report.measures)) if under or over else report

    def render(self, report: Report, form: str, whole: bool = False) -> str:
        """A stored run's report as `markdown` or `html`. The HTML is always `whole`."""
        from recflect.evaluation.report.markdown import to_markdown

        if form == "markdown":
            return to_markdown(report, whole)
        from recflect.evaluation.report.html import to_html

        with Store(self.db) as store:
            return to_html(report, store)

    def write_paper(self, report: Report, folder: str | Path) -> list[Path]:
        """Write a report's tables and figures as files, and list them."""
        from recflect.evaluation.report.paper.files import write_paper

        return write_paper(report, user_path(folder))

    def diff(self, before: int | str, after: int | str) -> "RunDiff":
        from recflect.evaluation.jobs.reporting import diff_runs

        with Store(self.db) as store:
            return diff_runs(store, store.runs.get(before), store.runs.get(after))

    def runs(self) -> list[Run]:
        """Newest first. Each one's `job` is the command that made it."""
        if not user_path(self.db).exists():
            return []
        with Store(self.db) as store:
            return [replace(run, job=job_of(run).command) for run in store.runs.all()]

    def get(self, run: int | str) -> Run:
        with Store(self.db) as store:
            return store.runs.get(run)

    def cases(self, run: int | str, search: str = "", **filters: Any) -> list[Result]:
        """The results that pass a `Query`'s filters and the search, in the order of their cases."""
        with Store(self.db) as store:
            return list(map(store.traces.result, store.traces.find(_query(store, run, search, filters))))

    def least_robust(
        self, run: int | str, limit: int | None, search: str = "", **filters: Any
    ) -> tuple[list[tuple[Result, Result | None]], int, Case]:
        """The worst of those, with the controls last; how many there are; and the run's first case.

        With the state `less-robust`, the worst are the furthest below their baseline, whose result stands beside each.
        """
        with Store(self.db) as store:
            paired, traces = filters.get("state") == LESS_ROBUST, store.traces
            query = _query(store, run, search, filters | {"order": "gap" if paired else "score"})
            parts = [(traces.listing if limit else traces.find)(query.also(kinds)) for kinds in (PERTURBED, CONTROL)]
            results = map(traces.result, [*parts[0][:limit], *parts[1][:limit]][:limit])
            shown = [(each, traces.baseline(each) if paired else None) for each in results]
            return shown, sum(map(len, parts)), store.runs.case(store.runs.first_case(query.run))

    def frame(self, run: int | str, library: str) -> Any:
        from recflect.evaluation.export.frames import frame_of

        with Store(self.db) as store:
            return frame_of(store, store.runs.get(run), library)

    def trace(self, trace: int | str) -> TraceRecord:
        with Store(self.db) as store:
            return store.traces.record(trace)

    def shared_trace(self, trace: int | str, with_messages: bool = False) -> str:
        """A trace as Markdown."""
        from recflect.tui.render.markdown import shared_trace

        with Store(self.db) as store:
            return shared_trace(store, store.traces.record(trace), with_messages)

    def export(self, run: int | str, form: str, out: TextIO) -> None:
        from recflect.evaluation.export.formats import export

        with Store(self.db) as store:
            export(store, run, form, out)

    def delete(self, run: int) -> None:
        with Store(self.db) as store:
            store.runs.delete(run)

    def load_batch(self, files: Sequence[str | Path]) -> "Loaded":
        """Put the results of a batch into the cache."""
        from recflect.evaluation.running.batch_results import load_files

        with Store(self.db) as store:
            return load_files(store, files)

    def pack(self, name: str, task: str = "explanation") -> "Pack":
        """A folder, a shipped pack, or a stored version by its name, its line or the start of its hash."""
        from recflect.evaluation.running.versions import find_pack

        return find_pack(name, self.db, task)

    def write_pack(self, pack: "Pack", folder: str) -> None:
        """Into a new folder. If there is a store, it learns which version the folder's edits will be of."""
        from recflect.evaluation.running.versions import save_to_folder
        from recflect.prompts.files import require_empty
        from recflect.prompts.pack import write_pack

        require_empty(folder := str(user_path(folder)))
        if not user_path(self.db).exists():
            return write_pack(pack, folder)
        with Store(self.db) as store:
            return save_to_folder(store, pack, folder)

    def versions(self) -> list[tuple[Version, list[int]]]:
        """Each version of a pack, newest first, with the runs that have used it."""
        if not user_path(self.db).exists():
            return []
        with Store(self.db) as store:
            used = [(run.id, {arm.pack for arm in run.arms}) for run in store.runs.all()]
            return [(each, [run for run, packs in used if each.hash in packs]) for each in store.prompts.all()[::-1]]

    def note_version(self, name: str, note: str) -> Version:
        from recflect.evaluation.running.versions import find_version, keep_version

        with Store(self.db, create=Path(name).is_dir()) as store:
            version = keep_version(store, self.pack(name)) if Path(name).is_dir() else find_version(store, name)
            store.prompts.set_note(version.hash, whole_characters(note))
            return version

    def delete_version(self, name: str) -> Version:
        from recflect.evaluation.running.versions import find_version

        with Store(self.db) as store:
            store.prompts.delete(version := find_version(store, name, may_be_line=False))
            return version

    def check_pack(self, name: str, flags: Flags) -> "Pack":
        """Render every template on a made-up case, with the columns of the data that `flags` name."""
        from recflect.evaluation.running.packs import check_pack, notices
        from recflect.evaluation.running.versions import find_pack

        pack = find_pack(name, self.db, may_be_line=False)
        check_pack(pack, self.dataset(flags, "prompts check").column_names)
        for notice in notices([pack]):
            self._progress.warn(notice)
        return pack

    def dataset(self, flags: Flags, taker: str) -> "Dataset":
        from recflect.data.load import load_dataset

        return load_dataset(DataOptions.of(flags, self._defaults, taker))

    @property
    def _defaults(self) -> Flags:
        for name in self._in_file:
            require_known(f"setting in {SETTINGS_FILE}:", name, [*JOBS["compare"].settings.model_fields, "suite"])
        return self._in_file

    def _job(self, job: str, flags: Flags) -> tuple[str, Settings]:
        """A comparison on a suite is a job of its own, which takes no data."""
        on_suite = job == "compare" and (flags.get("suite") or self._defaults.get("suite"))
        record = JOBS.resolve(name := "suite" if on_suite else job)
        return name, record.settings.of(flags, self._defaults, "compare --suite" if on_suite else record.command)


def _gates(job: str, settings: Settings, under: Sequence[str], over: Sequence[str]) -> list["Gate"]:
    from recflect.evaluation.report.gates import parse_gates, require_agents
    from recflect.evaluation.report.measures import described
    from recflect.evaluation.running.arms import agent_labels

    gates = parse_gates(under, over, described(JOBS.resolve(job).measures(settings)))
    require_agents(gates, agent_labels(settings.agents).values())
    return gates


def _query(store: Store, run: int | str, search: str, filters: Flags) -> Query:
    query = Query(store.runs.get(run).id, **filters)
    if query.kind is not None:
        require_known("perturbation", query.kind, store.runs.kinds(query.run))
    if query.state is not None:
        require_known("state", query.state, STATES)
    return searched(store, query, search)
