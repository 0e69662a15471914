"""Reading the templates in a folder."""

from pathlib import Path

from recflect.core.errors import InputError


def read_templates(folder: Path) -> dict[str, str]:
    templates = {}
    for path in sorted(folder.glob("*.txt")):
        try:
            templates[path.stem] = path.read_text(encoding="utf-8-sig")
        except (OSError, UnicodeError) as error:
            raise InputError(f"Can't read {path}: {error}. Save it as UTF-8 text.") from None
    return templates
