"""Finding the titles in a text, as people write them: with or without article, year, subtitle or quotes."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from recflect.core.records import Catalogue, Inputs
from recflect.core.titles import names

Words = tuple[str, ...]

LONGEST_TITLE = 40
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+(?:'[a-z]{1,2}\b(?<!'s))?|&")
_QUOTED = re.compile(r'"(?=\S)([^"\n]{1,200})"|“([^”\n]{1,200})”|\*{1,2}([^*\s][^*\n]{0,200})\*{1,2}')
_ARTICLES = ("the", "a", "an")
_NUMERALS = {"ii": "2", "iii": "3", "iv": "4", "vi": "6", "vii": "7", "viii": "8", "&": "and"}
_SENTENCE_START = re.compile(r"(?:^|[.!?\n][\"”]?)[\s*-]*$")
_SEQUEL = re.compile(r" (?:[2-9]|II|III|IV)\b(?![/.,]\d| ?(?:/|-?stars?|out of))")
_TAIL = re.compile(r"(?:, (?:The|An?)\b(?! [A-Z]))?(?: \((?:18|19|20)\d\d\))?")
_CAPITALISED = r"[A-Z][\w'’-]+(?::? (?:(?:of|the|in) )*[A-Z][\w'’-]+)+"
_CITED_NAME = re.compile(rf"\b(?:liked|enjoyed|loved|rated|watched|bought|read|such as|like) ({_CAPITALISED})")
_JOINED_NAME = re.compile(rf"(?:,? and|,) ({_CAPITALISED})")


@dataclass(frozen=True, slots=True)
class Mention:
    """`kind` says what is named: the recommended item, rows of the history, another real item, or nothing known."""

    start: int
    end: int
    kind: Literal["item", "row", "elsewhere", "invented"]
    name: str
    rows: tuple[int, ...] = ()


def fold(word: str) -> str:
    plain = (
        word
        if word.isascii()
        else "".join(c for c in unicodedata.normalize("NFKD", word) if not unicodedata.combining(c))
    )
    return _NUMERALS.get(plain.casefold(), plain.casefold())


def words(text: str) -> Words:
    return tuple(fold(word) for word in _WORD.findall(text.replace("’", "'")))


def _without_article(title: Words) -> Words:
    return title[1:] if len(title) > 1 and title[0] in _ARTICLES else title


@lru_cache(maxsize=65536)
def _full_forms(title: str) -> tuple[Words, ...]:
    forms = [words(name)[:LONGEST_TITLE] for name in names(title)]
    return tuple(form for form in dict.fromkeys([*forms, *map(_without_article, forms)]) if form)


@lru_cache(maxsize=65536)
def _short_forms(title: str) -> tuple[Words, ...]:
    parts = [words(part) for part in re.split(r": | - | \(", names(title)[0])]
    forms = [form for part in parts for form in (part, _without_article(part))] if len(parts) > 1 else []
    return tuple(form for form in forms if form and not form[-1].isdigit() and len(form) <= LONGEST_TITLE)


class TitleFinder:
    def __init__(self, catalogue: Catalogue) -> None:
        self._known: dict[Words, str] = {}
        for title in catalogue.titles:
            for name in names(title):
                self._known.setdefault(words(name), names(title)[0])
        self._openings = {title[:2] for title in self._known}
        self._category_words = {word for category in catalogue.categories for word in words(category)}

    def find(self, text: str, inputs: Inputs) -> tuple[Mention, ...]:
        text = text.replace("’", "'")
        own = _own_forms(inputs)
        found = list(self._quoted(text, own, inputs))
        found += self._unquoted(text, own, inputs, found)
        found += self._invented(text, found)
        return tuple(sorted(found, key=lambda mention: mention.start))

    def _quoted(self, text: str, own: dict[Words, tuple[int, ...]], inputs: Inputs) -> Iterator[Mention]:
        for match in _QUOTED.finditer(text):
            inner = (match[1] or match[2] or match[3]).strip(" ,.")
            title = words(names(inner)[0])
            # A full stop inside the closing quote still ends the sentence.
            end = match.end() - 2 if match[0][-2] in ".," else _tail_end(text, match.end())
            if rows := own.get(title) or own.get(words(inner.partition(" (")[0])):
                yield _own_mention(match.start(), end, rows, inputs)
            elif self._is_description(title, inputs):
                continue
            elif title in self._known:
                yield Mention(match.start(), end, "elsewhere", self._known[title])
            elif rows := _nearest(title, own):
                yield _own_mention(match.start(), end, rows, inputs)
            elif not match[3] and not inner[:1].islower() and len(title) <= 15:
                yield Mention(match.start(), end, "invented", inner)

    def _unquoted(
        self, text: str, own: dict[Words, tuple[int, ...]], inputs: Inputs, taken: list[Mention]
    ) -> list[Mention]:
        tokens = [token for token in _WORD.finditer(text) if not _covered(token.start(), taken)]
        folded = tuple(fold(token[0]) for token in tokens)
        own_openings = {form[:2] for form in own}
        found: list[Mention] = []
        for at, token in enumerate(tokens):
            if found and token.start() < found[-1].end:
                continue
            opening = folded[at : at + 2]
            reach = LONGEST_TITLE if opening in own_openings or opening in self._openings else 1
            for length in range(min(reach, len(tokens) - at), 0, -1):
                title = folded[at : at + length]
                if title in own or title in self._known:
                    span = tokens[at : at + length]
                    if mention := self._judge(text, span, title, own.get(title), inputs):
                        found.append(mention)
                        break
        return found

    def _judge(
        self, text: str, span: list[re.Match[str]], title: Words, rows: tuple[int, ...] | None, inputs: Inputs
    ) -> Mention | None:
        """Are these bare words the title, or just words? Many titles are everyday phrases."""
        start, end = span[0].start(), span[-1].end()
        if '"' in text[start:end]:
            return None
        opens_sentence = _SENTENCE_START.search(text[max(0, start - 8) : start]) is not None
        capitals = [not token[0][0].islower() for token in span]
        content = [word for word in title if word not in ENGLISH_STOP_WORDS]
        marked = any(capitals[1:] if opens_sentence else capitals)
        rating = all(word.isdigit() and len(word) < 3 for word in title)
        if rating or title == ("i",):
            return None
        if rows:
            subject = capitals[0] and title[0] not in ("it", "you", "this", "they", "that", "we")
            if not (marked or len(content) > 1 or subject):
                return None
            if sequel := _SEQUEL.match(text, end):
                return Mention(start, sequel.end(), "invented", text[start : sequel.end()])
            return _own_mention(start, _tail_end(text, end), rows, inputs)
        if not (marked and capitals[0] and capitals[-1] and content) or self._is_description(title, inputs):
            return None
        if len(title) == 1 and not _stands_alone(text, start, end):
            return None
        return Mention(start, _tail_end(text, end), "elsewhere", self._known[title])

    def _invented(self, text: str, found: list[Mention]) -> list[Mention]:
        """Capitalised names that the user is said to have liked, and that are no title at all."""
        joined = (_JOINED_NAME.match(text, mention.end) for mention in found)
        matches = {match.start(1): match for match in (*_CITED_NAME.finditer(text), *joined) if match}
        return [
            Mention(start, match.end(1), "invented", match[1])
            for start, match in matches.items()
            if not any(start < other.end and other.start < match.end(1) for other in found)
            and not set(words(match[1])) & self._category_words
        ]

    def _is_description(self, title: Words, inputs: Inputs) -> bool:
        items = (inputs.item, *(row.item for row in inputs.history))
        attributes = {word for item in items for attribute in item.attributes for word in words(attribute)}
        return all(word in self._category_words or word in attributes for word in title)


def _own_forms(inputs: Inputs) -> dict[Words, tuple[int, ...]]:
    """The forms of the titles in the inputs. Row -1 is the recommended item; a full title beats a short form."""
    titles = [(-1, inputs.item.title), *((index, row.item.title) for index, row in enumerate(inputs.history))]
    own: dict[Words, tuple[int, ...]] = {}
    for forms_of in (_short_forms, _full_forms):
        level: dict[Words, tuple[int, ...]] = {}
        for index, title in titles:
            for form in forms_of(title):
                level[form] = (*level.get(form, ()), index)
        own |= level
    return own


def _own_mention(start: int, end: int, rows: tuple[int, ...], inputs: Inputs) -> Mention:
    if rows[0] == -1:
        return Mention(start, end, "item", inputs.item.name)
    return Mention(start, end, "row", inputs.history[rows[0]].item.name, rows)


def _nearest(title: Words, own: dict[Words, tuple[int, ...]]) -> tuple[int, ...] | None:
    """A quoted title that is part of a known one, or misspelt. A differing number means another item."""
    joined, numbers = " ".join(title), {word for word in title if word.isdigit()}
    forms = {" ".join(form): rows for form, rows in own.items() if numbers <= set(form)}
    if len([word for word in title if word not in ENGLISH_STOP_WORDS]) > 1:
        for form, rows in forms.items():
            if f" {joined} " in f" {form} ":
                return rows
    close = difflib.get_close_matches(joined, forms, n=1, cutoff=0.9)
    return forms[close[0]] if close else None


def _stands_alone(text: str, start: int, end: int) -> bool:
    """False for one capitalised word among others, which is more likely part of a person's name."""
    return not re.search(r"[A-Z]\w* $", text[max(0, start - 20) : start]) and not re.match(r"[ -][A-Z]", text[end:])


def _tail_end(text: str, end: int) -> int:
    tail = _TAIL.match(text, end)
    return tail.end() if tail else end


def _covered(position: int, mentions: Iterable[Mention]) -> bool:
    return any(mention.start <= position < mention.end for mention in mentions)
