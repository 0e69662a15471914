"""What every command does with the workbench. It is imported only then, so that `--help` is quick."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from recflect.core.progress import Progress
    from recflect.evaluation.report.model import Report
    from recflect.workbench import Workbench


def workbench(db: str | None = None, progress: "Progress | None" = None) -> "Workbench":
    from recflect.core.settings import read_settings_file
    from recflect.store.store import DEFAULT_DB
    from recflect.workbench import Workbench

    defaults = read_settings_file()
    in_file = defaults.pop("db", DEFAULT_DB)
    return Workbench(db or str(in_file), progress, defaults)


def gates_of(flags: Mapping[str, Any]) -> tuple[Sequence[str], Sequence[str]]:
    """Those of --fail-under, and of --fail-over."""
    return flags.get("fail_under") or (), flags.get("fail_over") or ()


def run_job(job: str, flags: Mapping[str, Any]) -> None:
    show_report(flags, lambda bench, given: bench.run(job, given, *gates_of(flags)))


def show_report(flags: Mapping[str, Any], work: Callable[["Workbench", dict[str, Any]], "Report"]) -> None:
    """Do the work under a progress bar, print its report, and exit with 1 if that misses anything."""
    from recflect.cli import output
    from recflect.cli.progress import Bar

    given = {name: value for name, value in flags.items() if name not in ("db", "as_json", "fail_under", "fail_over")}
    with Bar() as progress:
        report = work(bench := workbench(flags["db"], progress), given)
    output.print_report(report, bench.db, flags["as_json"])
    output.exit_if_any(report.misses)
