"""Linking the titles in a text to the history, as people write them: whole, shortened, or a product by its noun."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from rapidfuzz import fuzz, process

from recflect.checks.title_forms import ITEM, TitleForms
from recflect.checks.words import ARTICLES, FUNCTION_WORDS, WORD, Words, fold, singular, words
from recflect.core.records import Catalogue, Inputs
from recflect.core.titles import names

MISSPELT_TITLE, MISSPELT_WORD = 90, 86  # least likeness, of 100

_QUOTED = re.compile(
    r'"(?=\S)([^"\n]{1,200})"|[“„«] ?([^”“»\n]{1,200}?) ?[”“»]|\*{1,2}([^*\s][^*\n]{0,200})\*{1,2}'
    r"|[「『]([^」』\n]{1,200})[」』]"
)
_OPENS_SENTENCE = re.compile(r"(?:^|[.!?:\n][\"”*)]*)[^\w,;]*(?:\d\. )?$")
_TAIL = re.compile(r"(?:, (?:The|An?)\b(?! [A-Z]))?(?: \((?:18|19|20)\d\d\))?")
_SEQUEL = re.compile(r" (?:[2-9]|II|III|IV)\b(?![/.,]\d| ?(?:/|★|-?stars?|out of|points))")
_RATED = re.compile(r"\b(?:rated|gave|scored|awarded|given|scores|ratings)\b(?: the |[^.!?]*[:,] | )$")
_AS_SUBJECT = re.compile(
    r"(?:'s)? ?[:,(]| (?:and|is|was|has|had|got|won|took|left|went|sits|did|didn't|wasn't|also|only|\w{3,}ed)\b"
)
_ABBREVIATION = re.compile(r"[a-z]|dr|mr|mrs|st|no|vol|vs")
_HE_OR_SHE = re.compile(r"[^A-Z]{0,70}\b(?:[Hh]e|[Ss]he|him|his|her)\b")
_OF_A_WORK = re.compile(r" (?:(?:film|movie|book|game)s?\b|in [A-Z])")
_OF_A_SERIES = re.compile(r"\b(?:second|third|fourth|fifth|other|later|new|latest) $")
_PRONOUNS = {"it", "you", "this", "they", "that", "we", "i", "he", "she", "yes", "no", "now", "here", "one"}
_OWNING = {"the", "your", "those", "that", "their", "both", "my", "whose"}
_NAME_LINKS = {"of", "the", "and", "in", "to", "for", "on", "a", "de", "la", "du", "von", "s"}
# Titles hold these words too, but on their own they never point to one.
_GENERAL = frozenset(
    """bag best book box case class collection course day design edition end episode family favorite favourite film game
    gift good great guide history home item kit life line list love movie new night pack part people piece plan pro
    product rating record review score season series set show size star story style taste thing time top volume way week
    world year""".split()  # noqa: SIM905
)
_OPENING_VERBS = frozenset(
    """add although book check consider dear discover enjoy enter expect finish fresh get give grab hello hi keep loved
    make meet pair pick play plus put read ready recommendation recommended see start stream subject take think today
    tonight unlike watch""".split()  # noqa: SIM905
)
_AFTER_OBJECT = frozenset(("four five six seven eight nine ten full fell came made felt kept proved seems").split())  # noqa: SIM905

Kind = Literal["item", "row", "elsewhere", "unknown"]


@dataclass(frozen=True, slots=True)
class Mention:
    """`kind` says what is named: the recommended item, rows of the history, another real item, or nothing known.

    An unknown name may be a person's or a place's, unless it is `quoted`. A link that is not `sure` is a fair guess,
    on which no fault may rest. Several `rows` mean that the words fit each of them.
    """

    start: int
    end: int
    kind: Kind
    name: str
    rows: tuple[int, ...] = ()
    sure: bool = True
    quoted: bool = False


@lru_cache(maxsize=4)
def title_finder(catalogue: Catalogue) -> "TitleFinder":
    return TitleFinder(catalogue)


class TitleFinder:
    def __init__(self, catalogue: Catalogue) -> None:
        self._known: dict[Words, str] = {}
        for title in catalogue.titles:
            for name in names(title):
                self._known.setdefault(words(name), names(title)[0])
        self._category_words = set[str]().union(*map(_stems, catalogue.categories))

    def find(self, text: str, inputs: Inputs) -> tuple[Mention, ...]:
        items = (inputs.item, *(row.item for row in inputs.history))
        labels = {label for item in items for label in item.categories}
        describing = self._category_words.union(*map(_stems, labels))
        return _Search(text.replace("’", "'"), inputs, self._known, describing).run()


@lru_cache(maxsize=65536)
def _stems(category: str) -> Words:
    return tuple(map(singular, words(category)))


class _Search:
    """One text's search. Each pass takes the words that the passes before it have left."""

    def __init__(self, text: str, inputs: Inputs, known: dict[Words, str], describing: set[str]) -> None:
        self._text, self._inputs, self._known, self._describing = text, inputs, known, describing
        self._forms = TitleForms(inputs.item.title, [row.item.title for row in inputs.history])
        self._tokens = list(WORD.finditer(text))
        self._written = [token[0] for token in self._tokens]
        self._folded = tuple(map(fold, self._written))
        self._taken = bytearray(len(text) + 1)

    def run(self) -> tuple[Mention, ...]:
        found = []
        for search in (self._quoted, self._whole, self._shortened, self._unknown):
            for mention in search():
                self._taken[mention.start : mention.end] = b"\1" * (mention.end - mention.start)
                found.append(mention)
        return tuple(sorted(found, key=lambda mention: mention.start))

    def _quoted(self) -> Iterator[Mention]:
        for match in _QUOTED.finditer(self._text):
            inner = match[match.lastindex or 0].strip(" ,.")
            title = words(names(inner)[0])
            # A full stop inside the closing quote still ends the sentence.
            span = match.start(), match.end() - 2 if match[0][-2] in ".," else self._tail_end(match.end())
            if rows := self._forms.named(title) or self._forms.named(words(inner.partition(" (")[0])):
                yield self._own(*span, rows)
            elif not title or len(title) > 15 or all(singular(word) in self._describing for word in title):
                continue
            elif title in self._known and not match[3]:
                yield Mention(*span, "elsewhere", self._known[title], quoted=True)
            elif match[3]:
                continue  # emphasis may hold anything, so its words go on to the other passes
            elif rows := self._nearest(title):
                yield self._own(*span, rows)
            elif not any(word[0].islower() and word not in FUNCTION_WORDS for word in WORD.findall(inner)):
                yield Mention(*span, "unknown", inner, quoted=True)

    def _nearest(self, title: Words) -> tuple[int, ...]:
        """The rows whose title holds this one, or is spelt much like it. A differing number means another item."""
        joined, numbers = " ".join(title), {word for word in title if word.isdigit()}
        forms = {" ".join(form): form for form in self._forms.forms if numbers.issubset(form)}
        holding = [form for written, form in forms.items() if f" {joined} " in f" {written} "]
        if holding and set(title) - FUNCTION_WORDS:
            return tuple(sorted({row for form in holding for row in self._forms.named(form)}))
        close = process.extractOne(joined, list(forms), scorer=fuzz.ratio, score_cutoff=MISSPELT_TITLE)
        return self._forms.named(forms[close[0]]) if close else ()

    def _whole(self) -> Iterator[Mention]:
        for first, word in enumerate(self._folded):
            if word not in self._forms.openings or not self._free(first):
                continue
            for last in range(min(first + self._forms.openings[word], len(self._tokens)) - 1, first - 1, -1):
                rows = self._forms.named(self._folded[first : last + 1])
                if rows and all(map(self._free, range(first, last + 1))) and self._is_title(first, last):
                    start, end = self._tokens[first].start(), self._tokens[last].end()
                    sequel = _SEQUEL.match(self._text, end)
                    if sequel and not _RATED.search(self._text, max(0, start - 80), start):
                        yield self._other(start, sequel.end(), titled=True)
                    else:
                        # "The second Dark Souls" is another row than the one with that very title.
                        another = _OF_A_SERIES.search(self._text, max(0, start - 8), start)
                        yield self._own(start, self._tail_end(end), rows, sure=not another)
                    break

    def _is_title(self, first: int, last: int) -> bool:
        """Are these bare words the title, or just words? Many titles are everyday phrases."""
        title = self._folded[first : last + 1]
        content = [word for word in title if word not in FUNCTION_WORDS]
        if title == ("i",) or all(word.isdigit() and len(word) < 3 for word in title):
            return False
        if len(content) > 1 and not all(singular(word) in self._describing for word in content):
            return True
        if self._in_longer_name(first, last):
            return False
        if any(self._capital(at) and not self._opens_sentence(at) for at in range(first, last + 1)):
            return True
        subject = _AS_SUBJECT.match(self._text, self._tokens[last].end())
        common = not content or singular(content[0]) in self._describing or content[0] in _GENERAL
        return self._capital(first) and first == last and title[0] not in _PRONOUNS and bool(subject or not common)

    def _shortened(self) -> Iterator[Mention]:
        at = 0
        while at < len(self._tokens):
            last, owners = at, self._owners(at)
            if owners:
                while (following := self._next_in_run(last)) and (shared := owners & self._owners(following)):
                    last, owners = following, shared
                if mention := self._part(at, last, owners):
                    yield mention
            at = last + 1

    def _owners(self, at: int) -> frozenset[int]:
        """The rows whose titles hold this word. "Kenyan" is near enough to "Kenya"."""
        word, stems, written = singular(self._folded[at]), self._forms.stems, self._written[at]
        if word in FUNCTION_WORDS or (written.islower() and word not in stems and written[0].islower()):
            return frozenset()
        # A small number is more often a rating than the start of a title.
        if not self._free(at) or (word.isdigit() and len(word) < 2 and not self._after_name(at)):
            return frozenset()
        if sum(map(str.isupper, written)) > 1 and (rows := self._forms.having("initials", self._folded[at])):
            return frozenset(rows)
        if word not in stems and len(word) > 5 and self._capital(at) and not self._opens_sentence(at):
            close = process.extractOne(word, sorted(stems), scorer=fuzz.ratio, score_cutoff=MISSPELT_WORD)
            word = close[0] if close and close[0][:4] == word[:4] else word
        return frozenset(self._forms.having("stems", word) if word in stems else ())

    def _after_name(self, at: int) -> bool:
        return at > 0 and self._gap(at) == " " and self._written[at - 1][0].isupper()

    def _next_in_run(self, last: int) -> int:
        """The next word that may belong to the same title, past such words as "of the". 0 if there is none."""
        for at in range(last + 1, min(last + 4, len(self._tokens))):
            gap = self._gap(at)
            if gap not in (" ", "-", "'", "+", ". ", "/") or (
                gap == ". " and not _ABBREVIATION.fullmatch(self._folded[at - 1])
            ):
                return 0
            hyphened = gap == "-" and self._folded[at] in FUNCTION_WORDS
            if self._folded[at] not in _NAME_LINKS and not hyphened:
                return at if at == last + 1 or self._capital(at) or self._gap(at - 1) == "-" else 0
        return 0

    def _part(self, first: int, last: int, owners: frozenset[int]) -> Mention | None:
        """A few words of a title count if they are written as a name, or called for as a product is."""
        stems = [singular(word) for word in self._folded[first : last + 1] if word not in FUNCTION_WORDS]
        telling = [stem for stem in stems if not (stem.isdigit() and len(stem) < 3) and stem not in _GENERAL]
        named = any(self._capital(at) and not self._opens_sentence(at) for at in range(first, last + 1))
        if not telling or self._in_longer_name(first, last) or _SEQUEL.match(self._text, self._tokens[last].end()):
            return None
        determiner = self._determiner(first)
        called = owners.intersection(self._forms.having("nouns", stems[-1]))
        ends_phrase = not self._noun_follows(last)
        if determiner in ("this", "these") and (ITEM in owners or not named):
            owners = owners & {ITEM}
        elif not named:
            owning = determiner in _OWNING
            subject = self._capital(first) and _AS_SUBJECT.match(self._text, self._tokens[last].end())
            if all(stem in self._describing for stem in stems) and not (owning and called and ends_phrase):
                return None
            if len(stems) == 1 and not subject and not (self._forms.goods and owning and (called or ends_phrase)):
                return None
            if not (self._forms.goods or self._capital(first)):
                return None
            owners = called or owners
            owners = (owners - {ITEM} or owners) if owning else owners
        elif all(stem in self._describing for stem in stems) and not (determiner in _OWNING and ends_phrase):
            return None
        if not owners:
            return None
        sure = (
            len(owners) == 1
            and (len(stems) > 1 or ends_phrase)
            and (named or len(stems) > 1 or bool(called) or self._folded[first - 1] in _OWNING)
        )
        return self._own(self._tokens[first].start(), self._tokens[last].end(), tuple(sorted(owners)), sure)

    def _unknown(self) -> Iterator[Mention]:
        """Runs of capitalised words that are no title of the history, and no category."""
        at = 0
        while at < len(self._tokens):
            last = at
            if self._written[at][0].isupper() and self._free(at) and self._starts_name(at):
                while (following := self._next_in_run(last)) and self._continues_name(last, following):
                    last = following
                content = [word for word in self._folded[at : last + 1] if word not in FUNCTION_WORDS]
                stems = [singular(word) for word in content if word not in ("tv", "rpg")]
                alone = last == at and self._opens_sentence(at)
                subject = _AS_SUBJECT.match(self._text, self._tokens[at].end()) and not self._folded[at].endswith("ly")
                if not set(stems) <= self._describing and (subject or not alone):
                    # "Saul Goodman" may well stand for Better Call Saul.
                    telling = tuple(set(stems) - _GENERAL - self._describing)
                    akin = any(stem.startswith(telling) for stem in self._forms.stems)
                    start, end = self._tokens[at].start(), self._tokens[last].end()
                    person = last - at < 3 and self._folded[at] not in ARTICLES and _HE_OR_SHE.match(self._text, end)
                    # In "Michael Bay films" and "Guy Pearce in Memento" the name is no title.
                    describes = self._noun_follows(last) or _OF_A_WORK.match(self._text, end)
                    yield self._other(start, end, not alone, doubtful=akin or bool(person or describes))
            at = last + 1

    def _starts_name(self, at: int) -> bool:
        if not self._opens_sentence(at):
            return self._folded[at] != "i" and not self._folded[at].startswith("i'")
        # A sentence's first word has a capital anyway: "Try Dune" and "Watch Dune" name only Dune.
        word = self._folded[at]
        phrasal = self._folded[at + 1 : at + 2] in (("for",), ("on",), ("in",), ("to",), ("the",))
        return word in ARTICLES or not (word in FUNCTION_WORDS or word in _OPENING_VERBS or phrasal)

    def _continues_name(self, last: int, following: int) -> bool:
        between = self._folded[last + 1 : following]
        separate = (
            "and" in between and "&" not in self._text[self._tokens[last].end() : self._tokens[following].start()]
        ) or ("s" in between and following - last > 2)
        number = (
            self._folded[following].isdigit() and not between and _SEQUEL.match(self._text, self._tokens[last].end())
        )
        return self._free(following) and not separate and bool(self._written[following][0].isupper() or number)

    def _own(self, start: int, end: int, rows: tuple[int, ...], sure: bool = True) -> Mention:
        if rows[0] == ITEM:
            item, history = self._inputs.item, self._inputs.history
            alone = all(history[row].item.title == item.title for row in rows[1:])
            return Mention(start, end, "item", item.name, sure=sure and alone)
        return Mention(start, end, "row", self._inputs.history[rows[0]].item.name, rows, sure)

    def _other(self, start: int, end: int, sure: bool = True, titled: bool = False, doubtful: bool = False) -> Mention:
        name = self._text[start:end]
        if sure and (known := self._known.get(words(name))):
            return Mention(start, self._tail_end(end), "elsewhere", known)
        emphasised = self._text[start - 1 : start] == "*" == self._text[end : end + 1]
        return Mention(
            start,
            self._tail_end(end),
            "unknown",
            name,
            sure=sure and (emphasised or not doubtful),
            quoted=titled or emphasised,
        )

    def _in_longer_name(self, first: int, last: int) -> bool:
        """Whether a capitalised neighbour makes these words part of another name, as Dark is of The Dark Knight."""
        before, after = first - 1, last + 1
        if before >= 0 and self._gap(first) == " " and self._free(before) and self._written[before][0].isupper():  # noqa: SIM102
            if not self._opens_sentence(before) and self._folded[before] not in FUNCTION_WORDS:
                return singular(self._folded[before]) not in self._describing
        following = self._next_in_run(last)
        joined = following and self._folded[after] in ("of", self._folded[following]) and self._free(following)
        return bool(joined and self._capital(last) and self._written[following][0].isupper())

    def _determiner(self, first: int) -> str:
        """The word that opens this noun phrase, past a few adjectives."""
        for at in range(first - 1, max(-1, first - 5), -1):
            if self._gap(at + 1) not in (" ", "-", " *", " **", ".", "'") or not self._free(at):
                return ""
            if self._folded[at] in FUNCTION_WORDS and self._folded[at] not in ("s", "one", "two", "three", "first"):
                # "the kettle and grinder"
                return "the" if self._folded[at] == "and" and at and not self._free(at - 1) else self._folded[at]
        return ""

    def _noun_follows(self, last: int) -> bool:
        after = last + 1
        if after == len(self._tokens) or self._gap(after) not in (" ", "-"):
            return False
        word = self._folded[after]
        return (
            word not in FUNCTION_WORDS
            and word not in _GENERAL
            and not (
                _AS_SUBJECT.match(self._text, self._tokens[last].end()) or word.endswith("ly") or word in _AFTER_OBJECT
            )
        )

    def _gap(self, at: int) -> str:
        return self._text[self._tokens[at - 1].end() : self._tokens[at].start()]

    def _free(self, at: int) -> bool:
        return not self._taken[self._tokens[at].start()]

    def _capital(self, at: int) -> bool:
        """Digits and scripts with no case count as capitals."""
        return not self._written[at][0].islower()

    def _opens_sentence(self, at: int) -> bool:
        start = self._tokens[at].start()
        if at and self._gap(at) == " ":
            return False
        return (
            self._written[at][0].isupper()
            and _OPENS_SENTENCE.search(self._text[max(0, start - 12) : start]) is not None
        )

    def _tail_end(self, end: int) -> int:
        tail = _TAIL.match(self._text, end)
        return tail.end() if tail else end
