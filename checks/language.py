"""Telling which language a text is in."""

import io
import lzma
from array import array
from functools import cache
from typing import Any

from recflect.checks.words import FUNCTION_WORDS

ENGLISH = "en"
# Log-likelihood by which another language must beat English. A few words alone fit many languages about equally.
CLEAR_LEAD = 12.0
LEAD_WITH_NO_ENGLISH = 3.0
# Function words that are as usual in other languages, and so are no sign of English.
_SHARED = frozenset("a also am an do down has he her i in is me most my no of on or over s so to was we will".split())  # noqa: SIM905
_ONLY_ENGLISH = FUNCTION_WORDS - _SHARED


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


@cache
def _identifier() -> Any:
    """py3langid's own loader unpacks its 65 MB into the temporary folder, which may be full or read-only."""
    import numpy as np
    from py3langid.langid import MODEL_DIR, MODEL_FILE, LanguageIdentifier

    with np.load(io.BytesIO(lzma.decompress((MODEL_DIR / MODEL_FILE).read_bytes()))) as model:
        moves, rows = (array(each.dtype.char, each.tobytes()) for each in (model["nextmove"], model["nextmove_row"]))
        classes, features = model["classes"].tolist(), model["out_feat"].tolist()
        return LanguageIdentifier(model["ptc"], model["pc"], classes, moves, features, tk_row=rows)
