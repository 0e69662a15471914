"""Words, in the form in which titles are compared."""

import re
import unicodedata
from functools import lru_cache

Words = tuple[str, ...]

WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+(?:'[a-z]{1,2}\b(?<!'s))?|&")
ARTICLES = ("the", "a", "an")
FUNCTION_WORDS = frozenset(
    """a about after again against all also am an and another any are as at back be because been before being
    between both but by can could did do does don't down each either even ever every few first for from given had
    has have having he her here him his how i if in inside into is it its just last let like many may me might more
    most much my neither never next no none nor not nothing now of off on once one only or other our out over own s
    same she should since so some still such than that the their them then there these they this those though
    through to too try two three under until up upon us very was we well were what when where whether which while
    who whose why will with within without would yes yet you you'd you'll you're you've your""".split()  # noqa: SIM905
)
_NUMERALS = {"ii": "2", "iii": "3", "iv": "4", "vi": "6", "vii": "7", "viii": "8", "&": "and"}


@lru_cache(maxsize=65536)
def fold(word: str) -> str:
    """Drop case and accents, and write Roman numerals as digits."""
    if not word.isascii():
        word = "".join(each for each in unicodedata.normalize("NFKD", word) if not unicodedata.combining(each))
    return _NUMERALS.get(word.casefold(), word.casefold())


def words(text: str) -> Words:
    return tuple(map(fold, WORD.findall(text.replace("’", "'"))))


@lru_cache(maxsize=65536)
def singular(word: str) -> str:
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("ches", "shes", "xes", "sses")):
        return word[:-2]
    return word[:-1] if len(word) > 3 and word.endswith("s") and not word.endswith("ss") else word
