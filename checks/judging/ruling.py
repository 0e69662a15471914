"""What a judge adds to an audit."""

from dataclasses import dataclass, field

from recflect.core.audit import Finding
from recflect.core.calls import Call


@dataclass
class Ruling:
    """`findings` take the place of the doubts that the rules had. `rows` are cited rows that the judge found."""

    findings: list[Finding] = field(default_factory=list)
    rows: set[int] = field(default_factory=set)
    calls: list[Call] = field(default_factory=list)
