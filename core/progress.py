"""How long work tells its caller what is happening."""

from recflect.core.records import Case
from recflect.core.trace import Step


class Progress:
    """Ignores everything. The command line overrides it."""

    def note(self, message: str) -> None:
        """Something that the user should read."""

    def warn(self, message: str) -> None:
        """Something in the user's data was dropped or assumed."""
        self.note(message)

    def started(self, run: int, done: int, planned: int) -> None:
        """Generation begins, with `done` of `planned` traces already stored."""

    def counting(self, what: str, done: int, planned: int) -> None:
        """Work other than generation has reached this point."""

    def step(self, agent: str, case: Case, step: Step) -> None:
        """An agent finished a step."""

    def advanced(self) -> None:
        """A trace was stored."""

    def waiting(self, seconds: float) -> None:
        """The server has asked for a pause."""
