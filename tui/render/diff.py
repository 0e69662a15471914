"""A word diff, marked as git marks one: [-removed-] and {+added+}."""

import re
from difflib import SequenceMatcher

from rich.text import Text

from recflect.core.text import printable
from recflect.tui.render.styles import BAD, GOOD, QUIET

# The time taken grows with the square of the length.
MOST_WORDS, MOST_CHARACTERS = 400, 4000


def word_diff(before: str, after: str) -> Text:
    if before == after:
        return Text("The two are the same.", QUIET)
    old, new = (re.findall(r"\S+", printable(text[:MOST_CHARACTERS]))[:MOST_WORDS] for text in (before, after))
    pieces = []
    for operation, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes():
        if operation == "equal":
            pieces.append(Text(" ".join(new[c:d])))
            continue
        if b > a:
            pieces.append(Text(f"[-{' '.join(old[a:b])}-]", BAD))
        if d > c:
            pieces.append(Text(f"{{+{' '.join(new[c:d])}+}}", f"bold {GOOD}"))
    if max(len(old), len(new)) == MOST_WORDS or max(len(before), len(after)) > MOST_CHARACTERS:
        pieces.append(Text("… only the start is compared", QUIET))
    return Text(" ").join(pieces)
