"""A clause while it is being read: what it is about, and which of its words have been understood."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache

from recflect.checks.claims import Titles
from recflect.checks.patterns.clauses import LIST, Clause
from recflect.checks.patterns.vocabulary import ITEM, NEGATION, NUMBER, OTHER, PUBLIC, ROW, SPELT, TITLE, UNREAL, USER
from recflect.core.records import Scale

_PERSONAL = re.compile(rf"\b(?:{USER}|yours?|yourself|my)\b")
_THIRD_PERSON = re.compile(r"\b(?:they|their|them)\b")
_NEGATION, _UNREAL, _PUBLIC, _NUMBER = map(re.compile, (NEGATION, UNREAL, PUBLIC, NUMBER))
_REAL_AGAIN = re.compile(
    r"\b(?:your|their|who|which|that|as|since|if|like|of|fans?)\b"
    rf"|{USER}(?!'ll| will| may| might| should| would| could| can)\b"
)
_CARRIES_ON = re.compile(
    r"(?:and|but|then) (?:\w+ly |then |later |only )*(?:\w+ed|gave|given|saw|read|took|has|shows)\b"
)
_LEANS_BACK = re.compile(
    r"^(?:and |but )?(?:which|that|whose|(?:to|for|of|with) which|an?|one|another|your|the|both|each|all|"
    r"neither|at|with|only|rated|scored|got|earned|was|were|is|\d+|yes$|no$|loved$)\b"
    r"|\b(?:it|them|both|each|apiece|she|he)\b(?! [\ue000-\ue003])"
)
_OF_ANOTHER = re.compile(
    rf"{TITLE}|\b(?:sequels?|prequel|follow.up|original|second|third|other|rest|remake|spin.off)\b"
    r"|(?:\d|stars?|four|five|half) (?:for|to) (?!you\b|it\b|both\b|each\b|date\b)|\bin total\b"
)
_ONLY_NAMES = re.compile(rf"(?!and |but )(?:\S+ ){{0,2}}({LIST.pattern})")
_QUESTION = re.compile(r"(?:(?:and|so|but) )?(?:ha(?:ve|s)|d(?:o|id|oes)|are|would)(?:n't)? ")
_PLURAL = re.compile(r"\b(?:both|each|apiece|two|three|them|they|neither|all|were|are|respectively|alike)\b")
_BARRIER = re.compile(rf"\b(?:than|unlike|instead|suggests?|means?|makes?|points?|so)\b|{UNREAL}|[{ITEM}{OTHER}](?!'s)")


class Cursor:
    def __init__(self, clause: Clause, scale: Scale, third_person: bool) -> None:
        self.clause, self.text, self.scale, self.span = clause, clause.text, scale, clause.span
        self.third_person = third_person
        self.has_number = bool(_NUMBER.search(self.text))
        self._understood = bytearray(len(self.text))
        # Each list of titles that holds a row, with its place.
        self.lists: list[tuple[int, int, Titles]] = [
            (*match.span(), clause.titles(*match.span()))
            for match in (LIST.finditer(self.text) if ROW in self.text else ())
            if ROW in match[0]
        ]

    def find(self, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
        """The matches that no reader has taken yet."""
        for match in pattern.finditer(self.text):
            if self._understood.find(1, *match.span()) < 0:
                yield match

    def first(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return next(self.find(pattern), None)

    def take(self, start: int = 0, end: int | None = None) -> None:
        end = len(self.text) if end is None else end
        self._understood[start:end] = b"\1" * (end - start)

    def taken(self) -> bytes:
        """For each place in the clause, whether a pattern has understood it."""
        return bytes(self._understood)

    def is_personal(self, text: str) -> bool:
        return _addresses_user(text) or bool(self.third_person and _THIRD_PERSON.search(text))

    @cached_property
    def personal(self) -> bool:
        """Whether it speaks of the user. "You liked A and rated B 4" does in both clauses."""
        return self.is_personal(self.text) or bool(
            self.clause.before and _CARRIES_ON.match(self.text) and self.is_personal(self.lead)
        )

    @cached_property
    def lead(self) -> str:
        """The sentence up to this clause."""
        return self.clause.masked.text[self.clause.sentence[0] : self.clause.at]

    @cached_property
    def public(self) -> bool:
        """Whether it reports other people's opinions."""
        return not self.personal and bool(_PUBLIC.search(self.text))

    @cached_property
    def asks(self) -> bool:
        return self.clause.sentence_text.endswith("?") and bool(_QUESTION.match(self.text))

    def negated(self, at: int) -> bool:
        """Whether a negation reaches this place. In "not unlike the films you loved" it stops short."""
        match = _NEGATION.search(self.text, max(0, at - 45), at) or re.match("neither", self.text)
        if not match or "not only" in self.text:
            return False
        return match[0] in ("neither", "nor", "none") or not re.search(
            r"\b(?:like|from|unlike|let|the|your?)\b.* you\b", self.text[match.end() : at]
        )

    def unreal(self, at: int) -> bool:
        """Whether this place lies in a prediction, as in "you will be delighted", and not in a statement of fact."""
        modal = max((match.end() for match in _UNREAL.finditer(self.text, 0, at)), default=None)
        return modal is not None and not _REAL_AGAIN.search(self.text, modal, at + 5)

    def subject(self, start: int, end: int) -> Titles:
        """The rows that the words from `start` to `end` are said of, with any other titles in the same list."""
        inside = [titles for a, b, titles in self.lists if start <= a and b <= end]
        before = [(b, titles) for _, b, titles in self.lists if b <= start]
        after = [
            titles for a, _, titles in self.lists if end <= a < end + 60 and not _BARRIER.search(self.text, end, a)
        ]
        relative = before and re.fullmatch(
            r"(?: \w+)?(?: that| which)? you\S*(?: \w+){0,2} ", self.text[before[-1][0] : start]
        )
        if inside or (after and not relative):
            return (inside or after)[0]
        if before:
            return () if re.search(f"[{ITEM}{OTHER}]", self.text[before[-1][0] : start]) else before[-1][1]
        return () if self.lists else self.inherited

    @cached_property
    def inherited(self) -> Titles:
        """For a clause with no title: those of the clause that it hangs on, as "which you loved" does."""
        clause = self.clause
        if not (clause.before or clause.after) or _OF_ANOTHER.search(self.text):
            return ()
        if clause.before and _LEANS_BACK.search(self.text):
            for earlier in (clause.before, clause.before.before):
                if earlier and (lists := list(LIST.finditer(earlier.text))):
                    if len(earlier.text) - lists[-1].end() > 12 and (len(lists) > 1 or self.text.startswith("which")):
                        return ()
                    titles = earlier.titles(*lists[-1].span())
                    of_a_row = any(each.kind in ("row", "elsewhere") for each in titles)
                    if not of_a_row and not re.match(rf"(?:which|that|an? [\w ]{{1,20}}) {USER}|one of", self.text):
                        return ()
                    if all(each.kind == "unknown" for each in titles) and re.search(r"\bthe .$", earlier.text):
                        return ()  # "the Shire, which you loved" is a place in a work
                    return titles if _PLURAL.search(self.text) or self.text.startswith("which") else titles[-1:]
                if not earlier or len(earlier.text) > 45 or _OF_ANOTHER.search(earlier.text):
                    break
        # "Your latest read, Emma, ..."
        if clause.after and (named := _ONLY_NAMES.fullmatch(clause.after.text)):
            return clause.after.titles(*named.span(1)) if not self.text.startswith(("which", "and")) else ()
        return ()


@lru_cache(maxsize=16)
def _addresses_user(text: str) -> bool:
    """The readers of each clause all ask this of the same sentence."""
    return bool(_PERSONAL.search(text))


def number(written: str) -> float:
    half = re.sub(r"[ -]and[ -]a[ -]half|½", "", written)
    return float(SPELT.get(half, half)) + 0.5 * (half != written)
