"""Telling which language a text is in."""

from recflect.checks.words import FUNCTION_WORDS

ENGLISH = "en"
# Log-likelihood by which another language must beat English. A few words alone fit many languages about equally.
CLEAR_LEAD = 12.0
# Function words that are as usual in other languages, and so are no sign of English.
_SHARED = frozenset("a also am an do down has he her i in is me most my no of on or over s so to was we will".split())  # noqa: SIM905
_ONLY_ENGLISH = FUNCTION_WORDS - _SHARED


def language_of(prose: str) -> str:
    """The ISO 639-1 code of a text whose titles have been taken out."""
    said = prose.lower().split()
    # Most texts are plainly English, and the identifier takes a second to load.
    if sum(word in _ONLY_ENGLISH for word in said) * 6 >= len(said) and prose.isascii():
        return ENGLISH
    import py3langid

    ranking = py3langid.rank(prose[:2000])
    best, score = ranking[0]
    return str(best) if score - dict(ranking)[ENGLISH] > CLEAR_LEAD else ENGLISH
