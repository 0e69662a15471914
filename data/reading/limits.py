"""How large an input may be. Each limit lies above real files, and is checked before the memory is spent."""

from pathlib import Path
from zipfile import ZipFile

from recflect.core.errors import InputError

LARGEST_FILE = 8 << 30
MOST_ROWS = 200_000_000
MOST_COLUMNS = 5_000
MOST_KEYS = 500
MOST_CELLS = 1_000_000_000
MOST_SHEET_CELLS = 50_000_000
LONGEST_FIELD = 1_000_000
DEEPEST_NESTING = 50
# Logs shrink 3 to 30 times. Up to `FREELY_UNPACKED` bytes, any ratio is let through.
MOST_EXPANSION = 100
FREELY_UNPACKED = 256 << 20


def check_size(name: Path | str, size: int, packed: int | None = None) -> None:
    """Refuse `size` bytes if they are too many in all, or too many to have come from `packed` bytes."""
    if size > LARGEST_FILE:
        raise InputError(f"{name} holds over {LARGEST_FILE >> 30} GB. Give a sample of its users.")
    if packed is not None and size > max(FREELY_UNPACKED, MOST_EXPANSION * packed):
        raise InputError(
            f"{name} unpacks to over {MOST_EXPANSION} times its size. If it is sound, give it as a plain CSV file."
        )


def check_archive(name: Path | str, archive: ZipFile, size: int) -> None:
    """Refuse a zip archive of `size` bytes that would unpack to too much."""
    check_size(name, sum(member.file_size for member in archive.infolist()), size)


def check_shape(path: Path, rows: int, columns: int, most_cells: int = MOST_CELLS) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(f"{path} has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. Leave some out.")
    if rows > MOST_ROWS or rows * columns > most_cells:
        raise InputError(
            f"{path} has {rows:,} rows of {columns:,} columns, and the limit is {MOST_ROWS:,} rows "
            f"or {most_cells:,} cells. Leave some out."
        )
