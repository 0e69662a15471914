"""Telling which language a text is in."""

import io
import lzma
import re
import threading
from array import array
from functools import cache, lru_cache
from itertools import chain
from typing import Any

from recflect.checks.words import FUNCTION_WORDS

ENGLISH = "en"
# Log-likelihood by which another language must beat English. A few words alone fit many languages about equally.
CLEAR_LEAD = 12.0
LEAD_WITH_NO_ENGLISH = 3.0
# Function words that are as usual in other languages, and so are no sign of English.
_SHARED = frozenset("a also am an do down has he her i in is me most my no of on or over s so to was we will".split())  # noqa: SIM905
_ONLY_ENGLISH = FUNCTION_WORDS - _SHARED
_SAME_LANGUAGE = {"nb": "no", "fil": "tl"}  # the identifier's own codes
# A sentence or two can't tell these apart.
_ALIKE = (("no", "nn"), ("hr", "bs", "sr"), ("id", "ms"), ("zh", "wuu", "yue"), ("ar", "ary", "arz"), ("en", "pcm"))
_LOADING = threading.Lock()


def language_of(prose: str, inside_english: bool = False) -> str:
    """The ISO 639-1 code of a text whose titles have been taken out, or of one sentence of an English text."""
    said = prose.lower().split()
    # Most texts are plainly English, and the identifier takes a second to load.
    english = sum(word.strip(".,:!?") in _ONLY_ENGLISH for word in said)
    if english * 6 >= len(said) and prose.isascii():
        return ENGLISH
    ranking = _identifier().rank(prose[:2000])
    best, score = ranking[0]
    needed = CLEAR_LEAD if english or inside_english else LEAD_WITH_NO_ENGLISH
    return str(best) if score - dict(ranking)[ENGLISH] > needed else ENGLISH


def is_plainly_not(language: str, prose: str, lead: float = CLEAR_LEAD) -> bool:
    """Whether a language that is not this one, nor much like it, fits the words far better."""
    if not any(map(str.isalpha, prose)):
        return False
    scores = dict(reversed(_identifier().rank(prose[:2000])))
    alike = next((each for each in _ALIKE if language in each), (language,))
    return bool(max(scores.values()) - max(scores[each] for each in alike) > lead)


@lru_cache(maxsize=256)
def language_code(given: str) -> str | None:
    """From a code, a locale, or a name in English or in the language itself. None if it can't be told in a text."""
    from babel import Locale, localedata
    from babel.core import get_global

    said, known = given.strip().casefold(), sorted(set(_identifier().nb_classes))
    if locale := re.fullmatch(r"([a-z]{2,3})(?:[-_.,;@]\S*)?", said):
        code = locale[1] if locale[1] in known else get_global("language_aliases").get(locale[1], locale[1])
        if (code := _SAME_LANGUAGE.get(base := code.partition("_")[0], base)) in known:
            return str(code)
    native = ((each, Locale(each).language_name or "") for each in known if localedata.exists(each))
    names = chain(((each, language_name(each)) for each in known), native)
    return next((each for each, name in names if name.casefold() == said.partition(" (")[0]), None)


def language_name(code: str) -> str:
    from babel import Locale

    return str(Locale("en").languages.get(code, code))


def _identifier() -> Any:
    with _LOADING:  # readers in several threads would each load it
        return _loaded()


@cache
def _loaded() -> Any:
    """py3langid's own loader unpacks its 65 MB into the temporary folder, which may be full or read-only."""
    import numpy as np
    from py3langid.langid import MODEL_DIR, MODEL_FILE, LanguageIdentifier

    with np.load(io.BytesIO(lzma.decompress((MODEL_DIR / MODEL_FILE).read_bytes()))) as model:
        moves, rows = (array(each.dtype.char, each.tobytes()) for each in (model["nextmove"], model["nextmove_row"]))
        classes, features = model["classes"].tolist(), model["out_feat"].tolist()
        return LanguageIdentifier(model["ptc"], model["pc"], classes, moves, features, tk_row=rows)
