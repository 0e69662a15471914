"""Keeping users' and models' text plain."""

import difflib
import re
import unicodedata
from collections.abc import Collection

from recflect.core.errors import InputError

_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Show escape sequences and direction controls instead of letting a terminal obey them."""
    return _UNSAFE.sub(_spell_out, text.replace("\r\n", "\n")).replace("\t", "    ")


def _spell_out(match: re.Match[str]) -> str:
    return match[0].encode("unicode_escape").decode()


def one_line(text: str, limit: int = 200) -> str:
    flat = printable(" ".join(text[: limit * 4].split()))
    return flat if len(flat) <= limit else flat[: limit - 1] + "…"


def spreadsheet_text(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula. An id such as -3 is none."""
    runs = text.lstrip().startswith(("=", "+", "-", "@")) and not re.fullmatch(r"[+-][0-9]+(\.[0-9]+)?", text)
    return f"'{printable(text)}" if runs else printable(text)


def markdown_text(text: str) -> str:
    """One line that Markdown shows as it is. A bracket is harmless unless it closes a link."""
    line = re.sub(r"[\\`*_|&~$]|<(?![\d.])|(?<=\])[(:]", r"\\\g<0>", printable(text).replace("\n", " ").strip())
    return re.sub(r"^(\d+(?=[.)](?: |$))|(?=[#>=]|[-+](?![\d.])))", r"\1\\", line)


def whole_characters(text: str) -> str:
    """Replace half an emoji, which SQLite refuses to store."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def words(text: str) -> list[str]:
    return re.findall(r"\w+", unicodedata.normalize("NFC", text).lower())


def contains_words(text: str, part: str) -> bool:
    """Whether the words of `part` stand in `text`, whatever their case and punctuation."""
    return bool(part) and f" {' '.join(words(part))} " in f" {' '.join(words(text))} "


def first_words(text: str, count: int) -> str:
    parts = text.split()
    return " ".join(parts[:count]) + "…" * (len(parts) > count)


def first_sentences(text: str, most_words: int) -> str:
    """As many whole sentences as fit; if not even one does, its first words."""
    parts = text.split()
    if len(parts) <= most_words:
        return " ".join(parts)
    ends = [at for at, word in enumerate(parts[:most_words], 1) if word.endswith((".", "!", "?"))]
    return " ".join(parts[: max(ends, default=most_words)])


def without_owner(model: str) -> str:
    return model.rstrip("/").rpartition("/")[2]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def require_known(kind: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        close = difflib.get_close_matches(name, known, n=1)
        hint = f" Did you mean {close[0]}?" if close else ""
        raise InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(known)}.")
