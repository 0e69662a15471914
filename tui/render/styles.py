"""Colours that read on light and dark backgrounds. A symbol or a word always carries the same meaning."""

from rich.text import Text

from recflect.core.text import printable

GOOD, BAD, WARN, ACCENT, QUIET = "#2e9e5b", "#e0524d", "#c28400", "#3d8be0", "dim"
HEADING = f"bold {ACCENT}"


def plain(text: str, style: str = "", limit: int | None = None) -> Text:
    if limit and len(text) > limit:
        return Text.assemble(plain(text[:limit], style), (f" … {len(text) - limit:,} more characters", QUIET))
    return Text(printable(text), style)


def lines(*parts: Text | None) -> Text:
    return Text("\n").join(part for part in parts if part is not None)
