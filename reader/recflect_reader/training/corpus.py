"""Reading the markup of corpus/README.md."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from recflect.core.errors import InputError
from recflect.core.paths import user_path
from recflect_reader.marks import KINDS, NUMBERS, ROLES, Mark, Marked, Span

LONGEST_LINE = 5000
_PIECE = re.compile(
    r"\{(?P<role>[A-Za-z][+-]?)(?P<ties>\d*):(?P<words>[^{}=]+)(?:=(?P<usual>[^{}]+))?\}"
    r"|\[(?P<kind>[A-Za-z-]+): ?|\[[^][{}]*\]|."
)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")


def read_corpus(paths: Iterable[str]) -> list[Marked]:
    """The distinct lines of these files, and of the .txt files in these folders."""
    files = [file for path in map(user_path, paths) for file in _files(path)]
    return list(dict.fromkeys(marked for file in files for marked in _read(file)))


def _files(path: Path) -> list[Path]:
    files = sorted(path.glob("*.[tT][xX][tT]")) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path} holds no .txt file. Give a file of marked lines, or a folder of them.")
    return files


def _read(file: Path) -> Iterator[Marked]:
    try:
        lines = file.read_text(encoding="utf-8-sig").split("\n")
    except OSError as error:
        raise InputError(f"Can't read {file}: {error.strerror}. Check the path.") from None
    except UnicodeError as error:
        raise InputError(f"Can't read {file}: {error}. Save it as UTF-8 text.") from None
    texts = []
    for number, line in enumerate(lines, 1):
        try:
            texts.append(parse(line))
        except ValueError as error:
            raise InputError(f"{file}, line {number}: {error}.") from None
    if not any(each.marks or each.spans for each in texts):
        raise InputError(f"{file} has no marks, and would teach that its texts claim nothing. See corpus/README.md.")
    return (each for each in texts if each.text)


def parse(line: str) -> Marked:
    """Raises ValueError, with what is wrong in the markup."""
    if len(line) > LONGEST_LINE:
        raise ValueError(f"it has over {LONGEST_LINE:,} characters. Put one text on a line")
    text, marks, spans, opened = "", [], [], None
    for piece in _PIECE.finditer(line.strip()):
        if role := piece["role"]:
            if role not in ROLES:
                raise ValueError(f"{role} is no role. Use one of {', '.join(ROLES[1:])}")
            if role in NUMBERS and not _NUMBER.fullmatch(piece["usual"] or piece["words"]):
                raise ValueError(f"{piece[0]} needs its number in digits, as in {{{role}:five=5}}")
            start, text = len(text), text + piece["words"]
            marks.append(Mark(start, len(text), role, piece["usual"] or "", frozenset(piece["ties"])))
        elif kind := piece["kind"]:
            if kind not in KINDS:
                raise ValueError(f"{kind} is no kind of span. Use one of {', '.join(KINDS[1:])}")
            if opened:
                raise ValueError(f"[{kind}: stands inside another span. Close that one first")
            opened = len(text), kind
        elif piece[0] == "]" and opened:
            spans.append(Span(opened[0], len(text), opened[1]))
            opened = None
        elif piece[0] in "{}":
            raise ValueError(f"the brace at column {piece.start() + 1} is no part of a mark. Write {{ROLE:words}}")
        else:
            text += piece[0]
    if opened:
        raise ValueError(f"[{opened[1]}: is never closed. End it with ]")
    # The two characters of a line break become two, so that no mark moves.
    return Marked(text.replace("\\n", " \n"), tuple(marks), tuple(spans))
