"""Where a text's sentences are."""

import re

from sentencex import get_sentence_boundaries

_LINE = re.compile(r"[^\n]+")
_BULLET = re.compile(r"\s*(?:(?:[-*•]|\d{1,2}[.)]|#+)\s+)?")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence. A line ends one too, and a list's bullet is no part of any."""
    spans = []
    for line in _LINE.finditer(text):
        bullet = _BULLET.match(line[0])
        offset = line.start() + (bullet.end() if bullet else 0)
        rest = text[offset : line.end()]
        for boundary in get_sentence_boundaries("en", rest):
            piece = rest[boundary["start_index"] : boundary["end_index"]]
            start = offset + boundary["start_index"] + len(piece) - len(piece.lstrip())
            if piece.strip():
                spans.append((start, start + len(piece.strip())))
    return spans
