"""What a text says about the titles in it. The patterns are for English, and read text with its titles masked."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from recflect.checks.titles import Mention

# Mention n is masked as one private-use character, so that a title's own words can't match a pattern.
_FIRST, MOST_MENTIONS = 0xE000, 0x1800
_T = "[\ue000-\uf7ff]"
_ASIDE = r"(?: ?\([^()]{0,80}\))?(?: \d+(?:\.\d)?/\d+)?"
_VERB = r"(?:is|was|has|shares?|offers?|features?|should|will|would|could|might|may|seems?|fits?|suits?|makes?|looks?)"
_LIST = rf"{_T}{_ASIDE}(?:(?:, and|, or|,| and| or) {_T}{_ASIDE}(?! {_VERB}\b)| and {_T}{_ASIDE}(?= (?:are|were)\b))*"
_PAST = (
    r"(?:liked|enjoyed|loved|rated|watched|saw|seen|read|bought|purchased|tried|gave|given|appreciated|played|heard)"
)
_HAS = r"(?:'ve| have| has| had)?(?: (?:already|also|both|really|recently|previously|highly|clearly))*"
_OBJECT = r"(?: (?:\S+ ){1,3}(?:to|for)(?<!similar to)| watching| reading| the \w+)?(?: both)?"
_SEEN = (
    re.compile(rf"\b(?:you|they|user){_HAS} {_PAST}{_OBJECT} ({_LIST})", re.I),
    re.compile(rf"\byour (?:\w+ )?(?:ratings?|enjoyment|love|purchase|viewing) (?:of|for) ({_LIST})", re.I),
    re.compile(rf"({_T}){_ASIDE},? (?:which |that |is (?:\w+ ){{1,4}})you{_HAS} {_PAST}\b", re.I),
    re.compile(rf"({_T}){_ASIDE} (?:is|was) (?:one of )?(?:your favou?rites?|in your history)", re.I),
)
_SEEN_IT = re.compile(rf"\byou{_HAS} {_PAST} (?:it|this(?: \w+)?)\b", re.I)
_DISLIKE = re.compile(
    r"n't|\b(?:not|dislik\w+|hated|low(?:er|ly)?|poorly|less|"
    r"unlike|despite|although|though|only|rather than|instead of)\b",
    re.I,
)
_CLAUSE_END = re.compile(r";|\bbut\b|\bwhereas\b|, (?:so|we|you)\b")
_NUMBER = r"(\d{1,2}(?:\.\d)?|one|two|three|four|five)"
_RATING = re.compile(
    rf"(?<![\d./]){_NUMBER}(?: ?/ ?\d+| out of \w+|[ -]stars?)\b|\b(?:rating|score) of {_NUMBER}\b(?!\.\d)", re.I
)
_SPELT = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5}
_RATED_BEFORE = re.compile(
    rf"({_LIST})(?:[\s,:(]|\b(?:both|each|all|a|an|as|at|with|which|you|rated|gave|highly)\b|\([^()]*\))*$", re.I
)
_RATED_AFTER = re.compile(rf"(?: stars?| ratings?)? (?:to|for|of) ({_LIST})")
_LINKING = (
    r"(?:is|are|was|were|both|all|also|each|a|an|another|the|same|which|and|they|share[sd]?|has|have|in|of|genres?|"
    r"category|highly|classic|great|good|popular|too|belongs?|falls?|to|into|under|two|three|these|them)"
)
_DESCRIBED_BEFORE = re.compile(rf"({_LIST})(?:[\s,:(]|\b{_LINKING}\b)*$", re.I)
_DESCRIBED_AFTER = re.compile(rf"(?: \w+)?,? (?:just )?(?:like|such as|including) ({_LIST})", re.I)
_THEY = re.compile(rf"\b(?:both|they|all three)\b(?:[\s,]|\b{_LINKING}\b)*$", re.I)
_IT = re.compile(rf"\b(?:it|it's|this(?: \w+)?)\b(?:[\s,]|\b{_LINKING}\b)*$", re.I)
_YOUR_TASTE = r"\byour (?:\w+ )?(?:tastes?|interests?|love|preferences?|liking) (?:in|for|of) "
_TASTE = re.compile(rf"(?:{_YOUR_TASTE}(?:[\w-]+ ){{0,3}}|\byou (?:love|enjoy|like|prefer) )$", re.I)
_FITS = re.compile(rf"({_T}) (?:\w+ ){{0,4}}(?:fits?|suits?|match(?:es)?) (?:for )?your\b")
_HIGHLY = re.compile(r"\bhigh(?:ly|est)?\b[ -](?:rat|scor|mark)|\brated\b.*\bhighly\b", re.I)
_LIKE_THEM = re.compile(r"\blike (?:them|both|those|these)\b", re.I)


@dataclass(frozen=True)
class Claims:
    masked: str
    mentions: tuple[Mention, ...]

    @classmethod
    def of(cls, text: str, mentions: tuple[Mention, ...]) -> "Claims":
        text = re.sub(_T, " ", text.replace("’", "'"))
        pieces, position = [], 0
        for number, mention in enumerate(mentions[:MOST_MENTIONS]):
            pieces += [text[position : mention.start], chr(_FIRST + number)]
            position = mention.end
        return cls(re.sub(r'["“”*]', "", "".join(pieces) + text[position:]), mentions)

    @property
    def frame(self) -> str:
        """The text with a blank for each title."""
        return re.sub(_T, "_", self.masked)

    def outline(self, categories: re.Pattern[str]) -> str:
        """The frame, with blanks for categories and for whatever the user's taste is said to be."""
        return categories.sub("_", re.sub(rf"({_YOUR_TASTE})[^.,;:!?\n_]+", r"\1_", self.frame, flags=re.I))

    def sentences(self) -> list[str]:
        return [part for part in re.split(r"(?<=[.!?])\s+|\n+", self.masked) if part.strip()]

    def named_in(self, fragment: str) -> list[Mention]:
        return [self.mentions[ord(mask) - _FIRST] for mask in re.findall(_T, fragment)]

    def said_to_be_seen(self) -> Iterator[Mention]:
        for pattern in _SEEN:
            for match in pattern.finditer(self.masked):
                yield from self.named_in(match[1])
        for match in _SEEN_IT.finditer(self.masked):
            yield from self.named_in(self.masked[: match.start()])[-1:]

    def cited_in_favour(self) -> Iterator[tuple[Mention, bool]]:
        """Titles in a clause that has no word of dislike, and whether it says that they were rated highly."""
        for sentence in self.sentences():
            for clause in _CLAUSE_END.split(sentence):
                if not _DISLIKE.search(clause):
                    yield from ((mention, bool(_HIGHLY.search(clause))) for mention in self.named_in(clause))

    def ratings(self) -> Iterator[tuple[float, list[Mention], bool]]:
        """Each stated rating, the titles that it may belong to, and whether it is said of them all."""
        for sentence in self.sentences():
            for match in _RATING.finditer(sentence):
                number = (match[1] or match[2]).lower()
                value = float(_SPELT.get(number, number))
                if after := _RATED_AFTER.match(sentence, match.end()):
                    yield value, self.named_in(after[1]), True
                elif before := _RATED_BEFORE.search(sentence[: match.start()][-200:]):
                    named = self.named_in(before[1])
                    one_each = len(_RATING.findall(sentence)) > 1
                    yield value, named[-1:] if one_each else named, "respectively" not in sentence
                else:
                    yield value, self.named_in(sentence), False

    def descriptions(self, run: re.Pattern[str]) -> Iterator[tuple[str, list[Mention], bool]]:
        """Each run of category words, the titles that it describes, and whether it is said to be the user's taste."""
        item = [mention for mention in self.mentions if mention.kind == "item"][:1]
        rows = [mention for mention in self.mentions if mention.kind == "row"]
        for sentence in self.sentences():
            for match in run.finditer(sentence):
                before = sentence[: match.start()][-200:]
                subjects: list[Mention] = []
                if _DISLIKE.search(_CLAUSE_END.split(before)[-1]):
                    continue
                if described := _DESCRIBED_BEFORE.search(before):
                    subjects = self.named_in(described[1])
                    if re.search(r"\($|\b(?:is|was|has)\b", before[described.end(1) :]):
                        subjects = subjects[-1:]
                elif _THEY.search(before):
                    subjects = self.named_in(before)[-2:] or rows
                elif _IT.search(before):
                    subjects = item
                elif _TASTE.search(before) and (fitting := _FITS.search(before)):
                    subjects = self.named_in(fitting[1])
                if after := _DESCRIBED_AFTER.match(sentence, match.end()):
                    subjects = subjects + self.named_in(after[1])
                elif subjects and _LIKE_THEM.search(sentence):
                    subjects = subjects + rows
                yield match[0], subjects, bool(_TASTE.search(before))
