"""Linking what the tagger marks to the data. The spelling decides where it can, and the encoder where it can't."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.distance import Prefix

from recflect.checks.categories import CategoryWords
from recflect.checks.language import ENGLISH, is_plainly_not, language_of
from recflect.checks.titles import Mention
from recflect.checks.words import FUNCTION_WORDS, WORD, singular, words
from recflect.core.records import Inputs
from recflect_reader.marks import NAMES, Mark, overlap
from recflect_reader.model import Model

# Cosines, chosen on calibration.jsonl. A link needs so much, and a lead over the next best.
LIKELY_TITLE, SURE_TITLE, LIKELY_CATEGORY, SURE_CATEGORY, LEAD = 0.55, 0.7, 0.65, 0.85, 0.12
# A name is surely none of the history's titles only if none is as alike as this. A thing has many nouns.
OTHER_TITLE, OTHER_THING = 0.6, 0.45
SAME_SPELLING = 0.8
MOST_CATEGORIES = 300
_DETAILS = re.compile(r", | \(| with | for | \d")
_QUOTES = "\"'“”‘’„«»*「」『』《》[]() ,.:"


def as_category(mark: Mark, text: str, spelt: Sequence[Mention], known: CategoryWords) -> Mark:
    """A category of the data is no title, though it may have a title's capitals or quotation marks."""
    is_category = mark.role in NAMES and known.run.fullmatch(text[mark.start : mark.end].strip(_QUOTES))
    is_title = any(each.kind in ("row", "item") and overlap(mark, each) for each in spelt)
    return replace(mark, role="C") if is_category and not is_title else mark


def link_category(said: str, known: CategoryWords, model: Model) -> tuple[tuple[str, ...], bool]:
    """The data's categories that these words name, and whether that is sure."""
    for form in (said, model.lexicon.categories.get(said.casefold(), "")):
        if named := known.named_in(form):
            return tuple(named), True
    names = known.names[:MOST_CATEGORIES]
    best, likeness = _clear_best(model.likeness(said.lower(), [name.lower() for name in names]))
    return ((names[best],) if likeness >= LIKELY_CATEGORY else ()), likeness >= SURE_CATEGORY


class TitleLinker:
    """One text's titles. Only the item and the rows of the window are linked by their meaning."""

    def __init__(self, text: str, language: str, inputs: Inputs, model: Model) -> None:
        self._text, self._language, self._inputs, self._model = text, language, inputs, model
        self._titles = list(dict.fromkeys([inputs.item.name, *(row.item.name for row in inputs.history)]))

    def link(self, marks: Sequence[Mark], spelt: Sequence[Mention]) -> list[Mention]:
        """`spelt` are the mentions that the spelling alone gives."""
        names = [mark for mark in marks if mark.role in NAMES]
        found = [each for each in spelt if each.kind in ("row", "item") and self._holds(each, names)]
        for mark in _whole(names, spelt):
            if not any(overlap(mark, each) for each in found):
                others = (each for each in spelt if each.kind in ("unknown", "elsewhere") and overlap(mark, each))
                found.append(self._linked(mark, next(others, None)))
        found = [each if any(overlap(each, mark) for mark in names) else replace(each, sure=False) for each in found]
        return sorted(found, key=lambda each: each.start)

    def _holds(self, mention: Mention, names: Sequence[Mark]) -> bool:
        """A title in full needs no tagger. A part of one must not be part of another name."""
        written, title = set(words(self._text[mention.start : mention.end])), set(words(mention.name))
        around = [mark for mark in names if overlap(mention, mark)]
        if written >= title - FUNCTION_WORDS:
            return bool(around) or len(written) > 1 or (self._language == ENGLISH and mention.sure)
        if not around:
            return self._language == ENGLISH and mention.sure
        rest = WORD.findall(self._text[mention.end : around[-1].end])
        if self._language != ENGLISH:
            return mention.sure and self._is_part(self._text[around[0].start : around[-1].end], mention.name)
        return not any(word[0].isupper() and not set(words(word)) <= title for word in rest)

    def _linked(self, mark: Mark, spelt: Mention | None) -> Mention:
        name = self._text[mark.start : mark.end].strip(_QUOTES)
        if spelt and spelt.kind == "elsewhere":
            return replace(spelt, start=mark.start, end=mark.end)
        if holding := [title for title in self._titles if self._is_part(name, title)]:
            is_offered = mark.role == "O" and holding[0] == self._titles[0]
            chosen = holding[:1] if is_offered else [each for each in holding if each != self._titles[0]] or holding
            return self._own(mark, chosen, len(holding) == 1 and mark.role != "A")
        unknown = Mention(mark.start, mark.end, "unknown", name, sure=False, quoted=bool(spelt and spelt.quoted))
        if mark.role in ("M", "A"):
            return unknown
        if self._inputs.private:  # by its meaning, a private row would be taken for a public one
            return replace(unknown, sure=bool(spelt and spelt.sure and self._language == ENGLISH))
        alike, is_thing = self._likeness(name), name.islower() or (self._language == "de" and not unknown.quoted)
        best, likeness = _clear_best(alike)
        # In the catalogue's own language, a title that is only like another is a different work.
        if (self._may_translate and likeness >= LIKELY_TITLE) or (is_thing and likeness >= SURE_TITLE):
            is_sure = likeness >= SURE_TITLE and self._may_translate and not self._inputs.earlier
            return self._own(mark, [self._titles[best]], is_sure)
        is_other = self._is_other(name, mark, spelt, alike, is_thing)
        is_earlier = any(self._is_part(name, row.item.name) for row in self._inputs.earlier)
        return replace(unknown, sure=bool(is_other and not is_earlier), quoted=not is_thing)

    def _likeness(self, name: str) -> np.ndarray:
        """To each title: by its meaning, by that of its first phrase, or in another language by its spelling."""
        heads = [_DETAILS.split(title)[0].lower() for title in self._titles]
        likeness = self._model.likeness
        alike: np.ndarray = np.maximum(likeness(name, self._titles), likeness(name.lower(), heads))
        if self._language == ENGLISH:
            return alike
        spelt = np.array([fuzz.token_sort_ratio(name.lower(), title.lower()) / 100 for title in self._titles])
        return np.asarray(np.maximum(alike, spelt * (spelt >= SAME_SPELLING)))

    def _is_other(self, name: str, mark: Mark, spelt: Mention | None, alike: np.ndarray, is_thing: bool) -> bool:
        """Whether there is good evidence that the name is none of the titles."""
        if mark.role == "O" and not self._may_translate and alike[0] < OTHER_THING:
            return True
        if self._inputs.earlier and (is_thing or self._may_translate):
            return False  # it may mean one of those
        if self._may_translate and (is_thing or " " not in name or is_plainly_not(ENGLISH, name, 0)):
            return False
        if is_thing:
            return self._language == ENGLISH and bool(alike.max() < OTHER_THING)
        if spelt and spelt.sure and (spelt.quoted or self._language == ENGLISH):
            return True
        shares_word = any(self._is_part(word, title) for word in name.split() for title in self._titles)
        return alike.max() < OTHER_TITLE and not shares_word and (" " in name or self._language != ENGLISH)

    @cached_property
    def _may_translate(self) -> bool:
        return self._language != ENGLISH and language_of(". ".join(self._titles)) != self._language

    def _is_part(self, name: str, title: str) -> bool:
        """Whether the title has each word of the name. Outside English a word may have another ending."""
        own = {*map(singular, words(title))}

        def is_there(word: str) -> bool:
            stems = (Prefix.similarity(word, each) - max(4, max(len(word), len(each)) - 3) for each in own)
            return word in own or (self._language != ENGLISH and any(spare >= 0 for spare in stems))

        said = [singular(word) for word in words(name) if word not in FUNCTION_WORDS]
        telling = [
            word for word in said if self._language == ENGLISH or len(word) > 2 or not word.isascii() or word.isdigit()
        ]
        return bool(telling) and all(map(is_there, telling))

    def _own(self, mark: Mark, titles: Sequence[str], sure: bool) -> Mention:
        inputs = self._inputs
        if titles[0] == inputs.item.name:
            return Mention(mark.start, mark.end, "item", titles[0], sure=sure)
        rows = tuple(at for at, row in enumerate(inputs.history, len(inputs.earlier)) if row.item.name in titles)
        return Mention(mark.start, mark.end, "row", titles[0], rows, sure)


def _whole(names: Sequence[Mark], spelt: Sequence[Mention]) -> Iterator[Mark]:
    """What stands in one pair of quotation marks is one name."""
    quoted, done = [each for each in spelt if each.quoted or each.kind == "elsewhere"], 0
    for mark in names:
        if whole := next((each for each in quoted if overlap(mark, each)), None):
            mark = replace(mark, start=min(mark.start, whole.start), end=max(mark.end, whole.end))
        if mark.start >= done:
            done = mark.end
            yield mark


def _clear_best(alike: np.ndarray) -> tuple[int, float]:
    """The place of the most alike, and its likeness; which is 0 if the next is nearly as alike."""
    second, first = np.sort(np.append(alike, [0, 0]))[-2:]
    return (int(alike.argmax()), float(first)) if first - second >= LEAD else (0, 0.0)
