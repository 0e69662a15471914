"""Scoring pairs of texts from a file, with no model."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from recflect.core.errors import InputError

_SHAPE = 'Each line must be like {"original": "text", "perturbed": "text"}.'


def read_pairs(path: str) -> Iterator[tuple[str, str]]:
    try:
        data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
        text = data.decode(json.detect_encoding(data))
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}. Check the path.") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    for number, line in enumerate(text.replace("\r", "\n").split("\n") if "\n" not in text else text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError):
            raise InputError(f"{path}, line {number}: this is not JSON. {_SHAPE}") from None
        for key in ("original", "perturbed"):
            if not isinstance(row, dict) or not isinstance(row.get(key), str):
                raise InputError(f'{path}, line {number}: there is no text under "{key}". {_SHAPE}')
        yield row["original"], row["perturbed"]
