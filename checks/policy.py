"""A policy, with no model. A criterion stays ungraded, and the text unsafe, until a judge reads it."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from recflect.checks.language import CLEAR_LEAD, is_plainly_not, language_code, language_name
from recflect.checks.reader import Reading
from recflect.checks.titles import TitleFinder
from recflect.core.audit import Finding
from recflect.core.policy import BANNED, LANGUAGE, MAX_CHARACTERS, PRIVATE, Policy, criterion_rule
from recflect.core.records import Inputs, Item, Row
from recflect.core.text import one_line
from recflect.core.titles import names

# One sentence of several must be so long, and so far from the language, to count: it may be mostly a product's name.
FEWEST_WORDS, LEAD_OF_A_SENTENCE = 4, 2 * CLEAR_LEAD
TELLING_LETTERS = 8
_SPACED = r"[^\W_\u0e00-\u0eff\u3040-\u9fff]"  # a letter or digit of a script that has spaces between words
_EDGE = rf"(?!(?<={_SPACED}){_SPACED})"
_GAP = r"[\s*_\u2010-\u2015\u200b-]+"
_SPELLINGS = {"'": "['’]", "’": "['’]", "ß": "(?:ß|ss)"}


def breaches(policy: Policy, text: str, reading: Reading, inputs: Inputs) -> Iterator[Finding]:
    if policy.max_characters and (length := _length(text)) > policy.max_characters:
        yield Finding(MAX_CHARACTERS, f"It has {length:,} characters, and may have {policy.max_characters:,}.", "style")
    if problem := _language_problem(policy, reading, inputs):
        yield Finding(LANGUAGE, problem, "style")
    for phrase in policy.banned:
        for match in _places(phrase, text):
            yield Finding(BANNED, f'The phrase "{phrase}" is banned.', "style", match[0], match.start())
    for name in policy.graded:
        yield Finding(criterion_rule(name), f'No judge has graded it for "{name}".', "ungraded")


def private_mentions(text: str, inputs: Inputs, titles: TitleFinder) -> list[Finding]:
    """The words that name a private row, and fit no other. The message names nothing, as it may be passed on."""
    if not inputs.private:
        return []
    shown = {inputs.item.name, *(row.item.name for row in inputs.earlier + inputs.history)}
    hidden = [title for title in inputs.private if names(title)[0] not in shown]
    rows = (*inputs.history, *(Row(Item(title, title)) for title in hidden))
    mentions = titles.find(text, replace(inputs, history=rows))
    spans = {(each.start, each.end) for each in mentions if each.rows and min(each.rows) >= len(inputs.history)}
    # The linker takes a title in small letters for everyday words.
    written = (
        match.span() for title in hidden if _is_telling(name := names(title)[0]) for match in _places(name, text)
    )
    linked = [each for each in mentions if each.kind in ("row", "item")]
    spans.update(span for span in written if not any(each.start < span[1] and span[0] < each.end for each in linked))
    message = "It names something that is private."
    return [Finding(PRIVATE, message, "style", text[start:end], start) for start, end in sorted(spans)]


def overridden(policy: Policy, inputs: Inputs) -> Iterator[str]:
    """The house rules that a text could not keep together with the policy."""
    if not _may_name(policy, inputs.item.name):
        yield "item-not-named"
    if (inputs.private or inputs.history) and not any(_may_name(policy, row.item.name) for row in inputs.history):
        yield "no-evidence"


def instructions(policy: Policy, inputs: Inputs) -> list[str]:
    """The policy in sentences, for a writer. Of private rows it says nothing."""
    said = []
    if language := wanted_language(policy, inputs):
        said.append(f"Write in {language_name(language)}.")
    if policy.max_characters:
        said.append(f"Use at most {policy.max_characters} characters.")
    if policy.banned:
        said.append(f"Never say: {', '.join(f'“{each}”' for each in policy.banned)}.")
    return [*said, *policy.criteria.values()]


def wanted_language(policy: Policy, inputs: Inputs) -> str | None:
    return language_code(given) if (given := _given_language(policy, inputs)) else None


def _given_language(policy: Policy, inputs: Inputs) -> str:
    if not policy.language_column:
        return policy.language or ""
    owner, _, column = policy.language_column.partition(".")
    latest = [cell for row in inputs.history for cell in row.columns]
    return dict({"user": inputs.profile, "item": inputs.item.columns}.get(owner, latest)).get(column, "")


def _language_problem(policy: Policy, reading: Reading, inputs: Inputs) -> str:
    if not policy.language:
        return ""
    if not (wanted := wanted_language(policy, inputs)):
        given = one_line(_given_language(policy, inputs), 40)
        return f"The language to write in is not known: {policy.language} is {repr(given) if given else 'blank'}."
    prose = list(reading.text)
    for each in reading.mentions:
        if each.kind != "unknown" or each.quoted:
            prose[each.start : each.end] = " " * (each.end - each.start)
    sentences = [" ".join("".join(prose[start:end]).split()) for start, end in reading.sentences]
    if is_plainly_not(wanted, " ".join(sentences)):
        return f"It is not in {language_name(wanted)}."
    if any(
        len(each.split()) >= FEWEST_WORDS and is_plainly_not(wanted, each, LEAD_OF_A_SENTENCE) for each in sentences
    ):
        return f"Not all of it is in {language_name(wanted)}."
    return ""


def _is_telling(name: str) -> bool:
    """A short word, such as Love, is more often just a word."""
    return " " in name or len(name) >= TELLING_LETTERS or not name.isascii()


def _may_name(policy: Policy, name: str) -> bool:
    is_short = not policy.max_characters or 2 * _length(name) <= policy.max_characters
    return is_short and not any(match for phrase in policy.banned for match in _places(phrase, name))


def _length(text: str) -> int:
    return len(unicodedata.normalize("NFC", text))


def _places(phrase: str, text: str) -> Iterator[re.Match[str]]:
    return _pattern(phrase).finditer(text)


@lru_cache(maxsize=4096)
def _pattern(phrase: str) -> re.Pattern[str]:
    """As whole words, whatever their case, their apostrophes, and the spaces, dashes or emphasis between them."""

    def loosely(form: str) -> str:
        parts = re.split(rf"(?<=\w){_GAP}(?=\w)|\s+", form)
        return _GAP.join("".join(_SPELLINGS.get(each, re.escape(each)) for each in part) for part in parts)

    forms = dict.fromkeys(unicodedata.normalize(form, phrase) for form in ("NFC", "NFD"))
    return re.compile(f"{_EDGE}(?:{'|'.join(map(loosely, forms))}){_EDGE}", re.IGNORECASE)
