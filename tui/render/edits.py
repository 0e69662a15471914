"""The edits that a search made to a history, and what they did to the text."""

from collections.abc import Collection

from rich.text import Text

from recflect.core.records import RowEdit
from recflect.core.stress import BREAKS, Break, Search, in_words
from recflect.core.text import counted, one_line
from recflect.tui.render.history import MARKS
from recflect.tui.render.styles import BAD, GOOD, WARN

_MARK_OF = {"insert": "inserted", "delete": "removed", "swap": "moved", "blank": "blanked", "rerate": "altered"}


def edit_line(edit: RowEdit) -> Text:
    """An edit, after the symbol that its row has in the history."""
    symbol, style = MARKS[_MARK_OF[edit.op]]
    return Text.assemble(
        (f"{symbol} {edit.op} ", f"bold {style}"), (one_line(edit.title, 80), "bold"), f" {one_line(edit.detail, 120)}"
    )


def effect(breaks: Collection[Break], answered: bool = True) -> Text:
    """What became of a text, as in "is false"."""
    if not answered:
        return Text("! failed", WARN)
    words = in_words(kind for kind in BREAKS if kind in breaks)
    return Text(f"✗ {words}", BAD) if words else Text("✓ holds", GOOD)


def ending(search: Search) -> Text:
    """How a search ended."""
    if search.broken:
        fewest = "" if search.minimal else " Fewer edits may do: the calls ran out."
        words = f"Broken by {counted(len(search.edits), 'edit')}, and again in {counted(search.repeats, 'repeat')}."
        return Text(words + fewest, BAD)
    noise = in_words(search.noise)
    noise = noise and f" Even with no edit it sometimes {noise}, so that was not looked for."
    return {
        "unbroken": Text(f"No break was confirmed in {counted(search.calls, 'call')}.{noise}", WARN if noise else GOOD),
        "already-false": Text("The text is false before any edit, so there is nothing to search for.", BAD),
        "failed": Text("Too many answers failed to say anything.", WARN),
        "too-few-calls": Text("A text takes too many calls. Use `recflect stress --calls N`.", WARN),
    }[search.outcome]
