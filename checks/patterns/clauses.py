"""Dividing a text into clauses, with each title and category masked as one character."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter

from recflect.checks.categories import CategoryWords
from recflect.checks.patterns.vocabulary import CATEGORY, ITEM, NUMBER, OTHER, PREDICATE, ROW, TITLE, USER
from recflect.checks.sentences import sentence_spans
from recflect.checks.titles import Mention

_MASKS = {"row": ROW, "item": ITEM, "elsewhere": OTHER, "unknown": OTHER}
_DROPPED = re.compile('["“”„«»*_\ue000-\ue003]')
_ASIDE = rf"(?: ?\((?:[{CATEGORY}, /-]+|\d{{4}})\))?"
_MODIFIERS = (
    r"(?:(?:both|the|your|those|that|a|an|its|their) )?"
    r"(?:(?!(?:you|try|for|to|like|so|then|whose|which|with|not|later|(?<!the )\w{3,}ed)\b|\d)[\w.-]+ )?(?:\S+'s )?"
)
LIST = re.compile(
    rf"{TITLE}{_ASIDE}(?:(?:, and|, or|,(?! (?:\S+ )?{ITEM}| an? )| and| or| nor| &| plus) "
    rf"(?!{ITEM} (?!too|as|before|already|both|highly|and|are|were)[a-z]){_MODIFIERS}{TITLE}(?!'s){_ASIDE}){{0,12}}"
)
_BREAK = re.compile(
    r"[;:—–](?!\d)| - |,(?!\d)|[()]| (?=(?:but|whereas|while|because|since|although|though|and"
    r"|so(?! (?:far|much|many|\w+ly|well))|as(?= you)|when|unlike)\b)"
)
_UNBROKEN = re.compile(
    rf"{NUMBER}(?:(?:,| and| or) (?:an? )?{NUMBER}(?= ?[,.;!)]|$| respectively))?|\([{CATEGORY}, /-]+\)|"
    rf"{CATEGORY}(?:(?:, and|,| and| or) {CATEGORY})+|one and only|over and over|again and again|not so much"
    r"|hit.and.miss"
)
_OWN_PREDICATE = re.compile(rf"(?: (?:each|both|also|only|really|\w+ly))? (?:{PREDICATE}\b|an? |{NUMBER}\b)")
_SAYS_SOMETHING = re.compile(rf"\b(?:{USER}|your|{PREDICATE}|stars?)\b|\d")


@dataclass(frozen=True)
class Masked:
    """Lower-case text. `origins` lead back from each place to the text as written, and `marks` to what a mask hides."""

    text: str
    origins: Sequence[int]
    marks: dict[int, Mention | str]


@dataclass
class Clause:
    """The part of `masked` from `at`. `sentence` is the span, there, of the sentence that it belongs to."""

    masked: Masked
    at: int
    text: str
    sentence: tuple[int, int]
    before: "Clause | None" = field(default=None, repr=False)
    after: "Clause | None" = field(default=None, repr=False)

    @property
    def span(self) -> tuple[int, int]:
        """In the text as written."""
        return self.masked.origins[self.at], self.masked.origins[self.at + len(self.text)]

    @property
    def sentence_text(self) -> str:
        return self.masked.text[slice(*self.sentence)]

    def titles(self, start: int = 0, end: int | None = None) -> tuple[Mention, ...]:
        return tuple(mark for mark in self._marks(start, end) if isinstance(mark, Mention))

    def categories(self, start: int = 0, end: int | None = None) -> tuple[str, ...]:
        return tuple(mark for mark in self._marks(start, end) if isinstance(mark, str))

    def _marks(self, start: int, end: int | None) -> Iterator[Mention | str]:
        for match in _MASK.finditer(self.text, start, len(self.text) if end is None else end):
            yield self.masked.marks[self.at + match.start()]


_MASK = re.compile(f"[{ROW}-{CATEGORY}]")


def mask(text: str, mentions: Sequence[Mention], categories: CategoryWords) -> Masked:
    # Lowering may lengthen a character, as it does İ, and that would shift every span.
    lowered = text.lower() if text.isascii() else "".join(each.lower()[0] for each in text).replace("’", "'")
    pieces: list[str] = []
    origins: list[int] = []
    marks: dict[int, Mention | str] = {}

    def copy(start: int, end: int) -> None:
        for dropped in _DROPPED.finditer(lowered, start, end):
            pieces.append(lowered[start : dropped.start()])
            origins.extend(range(start, dropped.start()))
            start = dropped.end()
        pieces.append(lowered[start:end])
        origins.extend(range(start, end))

    between = zip((0, *(each.end for each in mentions)), (*(each.start for each in mentions), len(text)), strict=True)
    hidden: list[tuple[int, int, Mention | str]] = [(each.start, each.end, each) for each in mentions]
    position = 0
    for start, end, mark in sorted([*hidden, *categories.find(lowered, between)], key=itemgetter(0)):
        copy(position, start)
        marks[len(origins)] = mark
        pieces.append(CATEGORY if isinstance(mark, str) else _MASKS[mark.kind])
        origins.append(start)
        position = end
    copy(position, len(text))
    return Masked("".join(pieces), [*origins, len(text)], marks)


def sentences(masked: Masked, text: str) -> list[tuple[int, int]]:
    """Spans in the masked text. The splitter sees a capital for each mask, and so no title's own full stops."""
    shown = [text[origin] for origin in masked.origins[:-1]]
    for at in masked.marks:
        shown[at] = "Ω"
    return sentence_spans("".join(shown))


def clauses(masked: Masked, sentence: tuple[int, int]) -> list[Clause]:
    text = masked.text[slice(*sentence)]
    whole = bytearray(len(text))
    for start, end in (*_lists(text), *(match.span() for match in _UNBROKEN.finditer(text))):
        whole[start:end] = b"\1" * (end - start)
    cuts = [match.span() for match in _BREAK.finditer(text) if not whole[match.start()]]
    found: list[Clause] = []
    for start, end in zip([0, *(cut[1] for cut in cuts)], [*(cut[0] for cut in cuts), len(text)], strict=True):
        piece = text[start:end]
        if words := piece.strip(" .!?"):
            found.append(Clause(masked, sentence[0] + start + piece.index(words), words, sentence))
            if len(found) > 1:
                found[-1].before, found[-2].after = found[-2], found[-1]
    return found


def _lists(text: str) -> Iterator[tuple[int, int]]:
    """Lists of titles. In "you liked A and B is new", B starts a clause; in "A and B are new" it does not."""
    for match in LIST.finditer(text):
        start, end = match.span()
        places = [each.start() for each in re.finditer(TITLE, match[0])]
        if len(places) == 1:
            yield start, end
            continue
        if ITEM in match[0] and not re.search(r"\b(?:both|and) (?:the )?$", text[: start + places[-1]][-9:]):
            continue
        lead = re.split(r"[,;:]|\b(?:and|but|while|so|since|because|as)\b", text[max(0, start - 80) : start])[-1]
        own = (
            _OWN_PREDICATE.match(text, end)
            and _SAYS_SOMETHING.search(lead)
            and not re.search(r"(?:gave|given|rated|scored|awarded)(?: both)?(?: the)? $", lead)
        )
        if own or (", and " in match[0] and len(places) == 2):
            end = start + places[-2] + 1
        yield start, end
