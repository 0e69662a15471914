"""What the graph needs from a task."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from recflect.core.records import Brief
from recflect.core.trace import Finding


@dataclass(frozen=True, slots=True)
class Reading:
    """A text as the check reads it. `titles` are all that it cites, in the history or not.

    `frame` is its wording with a blank for each title; `outline` has blanks for the other facts too.
    """

    findings: tuple[Finding, ...] = ()
    rows: tuple[int, ...] = ()
    titles: tuple[str, ...] = ()
    frame: str = ""
    outline: str = ""

    @property
    def grounded(self) -> bool:
        return not any(finding.hard for finding in self.findings)


class Task(Protocol):
    def variables(self, brief: Brief) -> Mapping[str, object]:
        """What the templates may use. `history` holds one entry a row."""
        ...

    def check(self, text: str, brief: Brief) -> Reading: ...
