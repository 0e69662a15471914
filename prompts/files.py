"""A pack's folder: reading its templates, and checking that a new one can be written."""

import difflib
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from recflect.core.errors import InputError
from recflect.prompts.template import MOST_SOURCE_CHARACTERS

_NOTES = ("readme", "license", "licence", "notes", "changelog")
# What people save a prompt as. Anything else, such as reason.txt.bak, is left alone.
_DOCUMENTS = (
    *("", ".txt", ".text", ".md", ".markdown", ".jinja", ".jinja2", ".j2", ".tmpl", ".tpl", ".prompt", ".prompty"),
    *(".yaml", ".yml", ".json", ".toml", ".html", ".rtf", ".doc", ".docx"),
)


def read_templates(folder: Path) -> dict[str, str]:
    """Read each NAME.txt. A file that seems meant as a template, but would not be used, is an error."""
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise InputError(f"Can't read the folder {folder}: {error.strerror}. Check its name and permissions.") from None
    templates = {}
    for path in paths:
        name = path.name.partition(".")[0].lower()
        if path.name == f"{name}.txt" and name not in _NOTES:
            templates[name] = _read(path)
        elif path.suffix.lower() in _DOCUMENTS and not path.is_dir() and (meant := _template_like(name)):
            raise InputError(f"{path} would not be used. Save it as plain text in {meant}.txt, or move it away.")
        elif path.suffix == ".txt" and name not in _NOTES:
            templates[path.stem] = _read(path)
    return templates


def _read(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.read(MOST_SOURCE_CHARACTERS + 1)  # enough for `parse` to see that it is too long
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}. Check its permissions.") from None
    except UnicodeError as error:
        raise InputError(f"Can't read {path}: {error}. Save it as UTF-8 text.") from None


def _template_like(name: str) -> str | None:
    return next(iter(difflib.get_close_matches(name, _template_names(), n=1, cutoff=0.8)), None)


@cache
def _template_names() -> list[str]:
    packs = (path.parent for path in Path(__file__).parent.glob("*/reason.txt"))
    return sorted({path.stem for pack in packs for path in pack.glob("*.txt")})


def require_empty(folder: str) -> None:
    """Refuse a folder that holds anything, or that could not be made and written to. Nothing is left behind."""
    path = Path(folder)
    try:
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise InputError(f"{folder} is not empty, and was left as it is. Name a new folder.")
        with ExitStack() as undo:
            for each in (*reversed(path.parents), path):
                if not each.exists():
                    each.mkdir()
                    undo.callback(each.rmdir)
            undo.enter_context(tempfile.TemporaryFile(dir=path))
    except OSError as error:
        raise InputError(f"Can't write to {folder}: {error.strerror}. Name another folder.") from None
