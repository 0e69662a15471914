"""What every reader does: it turns a text into typed claims, and never decides what is true."""

from dataclasses import dataclass
from typing import Protocol

from recflect.checks.categories import CategoryWords
from recflect.checks.claims import Claim
from recflect.checks.titles import Mention
from recflect.core.records import Scale


@dataclass(frozen=True)
class Reading:
    """`frame` is the text with a blank for each title.

    `foreign` holds the spans of the sentences that are in a language which the reader does not know.
    """

    text: str
    mentions: tuple[Mention, ...]
    claims: tuple[Claim, ...]
    sentences: tuple[tuple[int, int], ...]
    foreign: tuple[tuple[int, int], ...]
    language: str
    frame: str


class Reader(Protocol):
    """`name` holds a version, which rises with any change that can alter a verdict: audits are stored under it."""

    name: str

    def read(self, text: str, mentions: tuple[Mention, ...], categories: CategoryWords, scale: Scale) -> Reading:
        """Whatever it says of the user, and is not understood, must come back as an `Unread` claim."""
