"""The jobs by name. A run stores its job's name, by which all that reads or resumes it looks the job up."""

from contextlib import suppress

from recflect.core.codec import load
from recflect.core.registry import Registry, short_name
from recflect.core.runs import Run
from recflect.evaluation.jobs.audit.job import AUDIT
from recflect.evaluation.jobs.compare.job import COMPARE, EXPLAIN
from recflect.evaluation.jobs.fork.job import FORK
from recflect.evaluation.jobs.generate.job import GENERATE
from recflect.evaluation.jobs.job import Job
from recflect.evaluation.jobs.own import own_job
from recflect.evaluation.jobs.reviews.job import REVIEWS
from recflect.evaluation.jobs.stress.job import STRESS
from recflect.evaluation.jobs.suite.job import SUITE
from recflect.evaluation.report.model import Report
from recflect.store.store import Store

JOBS: Registry[Job] = Registry("job", lambda name, given, built_in=False: given if built_in else own_job(name, given))
JOBS.register("suite", built_in=True)(SUITE)
for _job in (COMPARE, EXPLAIN, AUDIT, REVIEWS, STRESS, GENERATE, FORK):
    JOBS.register(_job.command, built_in=True)(_job)


def job_of(run: Run) -> Job:
    """For reading a run, which imports no code that only the store names. Such a job is taken for a plain one."""
    return JOBS.trusted(run.job) or Job(short_name(run.job))


def can_try_prompts(run: Run) -> bool:
    """Whether another pack can be run on this run's cases."""
    return job_of(run).has_fixed_cases and not run.has_given_texts


def saved_report(store: Store, run: Run, after: int = -1) -> tuple[int, Report] | None:
    """The saved report and the revision that it describes, if that is later than `after`. It imports nothing heavy."""
    if kept := store.runs.study(run.id):
        return run.revision, load(Report, kept)
    if saved := store.runs.summary(run.id, after):
        with suppress(ValueError):  # another release's
            return saved[0], load(Report, saved[1])
    return None
