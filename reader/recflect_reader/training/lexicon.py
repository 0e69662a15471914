"""What a corpus tells without training."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from recflect.checks.language import language_of
from recflect_reader.marks import CATEGORIES, NUMBERS, Marked
from recflect_reader.model import Lexicon

FEWEST_LINES = 50  # of a language that the reader is to be trusted in


def lexicon_of(texts: Sequence[Marked]) -> Lexicon:
    lines = Counter(language_of(each.text) for each in texts)
    languages = sorted(language for language, count in lines.items() if count >= FEWEST_LINES)
    return Lexicon(languages, _usual_forms(texts, NUMBERS), _usual_forms(texts, CATEGORIES))


def _usual_forms(texts: Sequence[Marked], roles: Collection[str]) -> dict[str, str]:
    """A word that stands for two things, as "once" does in English and Spanish, is left out."""
    forms = defaultdict(set)
    for marked in texts:
        for mark in marked.marks:
            if mark.role in roles and mark.usual:
                forms[marked.text[mark.start : mark.end].casefold()].add(mark.usual.casefold())
    return {words: usual.pop() for words, usual in forms.items() if len(usual) == 1}
