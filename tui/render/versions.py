"""The versions of a pack as a tree, and what one changed."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from recflect.prompts.pack import Pack, pack_diff
from recflect.store.prompts import Version
from recflect.tui.render.styles import BAD, GOOD, HEADING, QUIET, plain

MOST_LINES = 400


def tree(versions: Sequence[Version]) -> list[tuple[str, Version]]:
    """Each with the branches that lead to it. A last child is not indented further, so a long line stays narrow."""
    known, children = {each.hash for each in versions}, dict[str | None, list[Version]]()
    for each in versions:
        children.setdefault(each.parent if each.parent in known else None, []).append(each)
    waiting, found = [("", "", each) for each in reversed(children.get(None, []))], []
    while waiting:
        branch, below, version = waiting.pop()
        found.append((branch, version))
        own = children.get(version.hash, [])
        for each in reversed(own):
            if each is own[-1]:
                waiting.append((f"{below}└", below, each))
            else:
                waiting.append((f"{below}├", f"{below}│", each))
    return found


def edited(old: Pack, new: Pack) -> str:
    names = [name for name in new.templates if old.templates.get(name) != new.templates[name]]
    return ", ".join(names if (old.parent, old.evidence) == (new.parent, new.evidence) else [*names, "pack.toml"])


def diff_lines(old: Pack, new: Pack) -> Iterator[Text]:
    if old.evidence != new.evidence:
        yield plain(f"evidence: {old.evidence} → {new.evidence}")
    for name, diff in pack_diff(old, new).items():
        yield plain(f"{name}.txt", HEADING)
        changed = [line for line in diff.splitlines()[2:] if line.startswith(("+", "-"))]
        yield from (plain(line, GOOD if line[0] == "+" else BAD, 2000) for line in changed[:MOST_LINES])
        if len(changed) > MOST_LINES:
            yield Text(f"… and {len(changed) - MOST_LINES:,} more lines", QUIET)
