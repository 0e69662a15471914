"""What every reader does: it turns a text into typed claims, and never decides what is true."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from recflect.checks.categories import CategoryWords
from recflect.checks.claims import Claim
from recflect.checks.language import ENGLISH
from recflect.checks.titles import Mention
from recflect.core.records import Inputs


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

    @property
    def may_hide_titles(self) -> bool:
        """A translated title may not have been linked, so its absence proves nothing."""
        unlinked = (mention for mention in self.mentions if mention.kind == "unknown" and not mention.sure)
        return bool(self.foreign) or (self.language != ENGLISH and any(unlinked))


class Reader(Protocol):
    """`name` holds a version, which rises with any change that can alter a verdict: audits are stored under it."""

    name: str

    def read(self, text: str, mentions: tuple[Mention, ...], categories: CategoryWords, inputs: Inputs) -> Reading:
        """Whatever it says of the user, and is not understood, must come back as an `Unread` claim."""


def frame_of(text: str, mentions: Sequence[Mention]) -> str:
    titled = [each for each in mentions if each.kind != "unknown" or each.quoted]
    starts, ends = [*(each.start for each in titled), len(text)], [0, *(each.end for each in titled)]
    return re.sub(r'["“”*]', "", "_".join(text[end:start] for end, start in zip(ends, starts, strict=True)))
