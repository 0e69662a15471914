"""The form for a new run, and the welcome of an empty store. Both say what `recflect.toml` makes of a blank field."""

import os
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from pathlib import Path

from rich.text import Text

from recflect.core.errors import InputError
from recflect.core.options.base import SETTINGS_FILE
from recflect.core.settings import read_settings_file
from recflect.core.shell import split_command
from recflect.core.text import one_line
from recflect.tui.render.styles import HEADING
from recflect.tui.screens.dialogs import FormDialog

# Each setting's label, its default, and what else it takes.
FIELDS = {
    "data": ("Data", "synthetic", "or a file or folder"),
    "model": ("Model", "SmolLM2-360M on this machine", "or a GGUF file, or openai:NAME"),
    "base_url": ("Server", "none", "or a URL such as http://localhost:11434/v1"),
    "users": ("Users", "8, with one perturbation each", "or a number, each with all of them"),
    "agents": ("Agents", "single-pass,reflective", "or others, such as check-only"),
}
_SIZES = ("full", "perturbations", "severities")


def new_run_form(typed: Sequence[str]) -> FormDialog:
    """`typed` are the values last given, so that a mistake in one need not be followed by typing them all again."""
    in_file = read_settings_file()
    hints = {label: _hint(name, in_file) for name, (label, _, _) in FIELDS.items()}
    hints["More flags"] = "any of `recflect compare --help`"
    fields = [(label, value, hints[label]) for label, value in zip_longest(hints, typed, fillvalue="")]
    rest = "; ".join(f"{name} {_shown(in_file[name])}" for name in in_file if name not in (*FIELDS, "db"))
    return FormDialog("New run", "starts", fields, rest and one_line(f"{SETTINGS_FILE} also sets {rest}", 210))


def flags_of(values: Sequence[str]) -> list[str]:
    """The arguments of `recflect compare` for a filled-in form."""
    try:
        more = split_command(values[-1])
    except ValueError as error:
        raise InputError(f"Can't read the flags: {error}.") from None
    return [*(f"--{name.replace('_', '-')}={v}" for name, v in zip(FIELDS, values, strict=False) if v), *more]


def welcome() -> Text:
    start = (
        f"Start a comparison, with the settings in {SETTINGS_FILE}."
        if Path(SETTINGS_FILE).exists()
        else "Start the quick comparison. It runs a small model on this machine:\n"
        "       a 700 MB download, then a few minutes. No key is needed."
    )
    return Text.assemble(
        ("No runs yet\n\n", HEADING),
        "A run asks a model to explain recommendations, perturbs the histories,\n"
        "and measures whether the explanations are true and hold steady.\n\n",
        ("enter", HEADING),
        f"  {start}\n",
        ("n", HEADING),
        "      Choose your own data or model.\n\nTo look at recorded runs first, quit and run: recflect tui --sample",
    )


def _hint(name: str, in_file: Mapping[str, object]) -> str:
    _, default, other = FIELDS[name]
    if name in in_file:
        return f"{_shown(in_file[name])}, from {SETTINGS_FILE}"
    if name == "base_url" and _shown(in_file.get("model")).startswith("openai:"):
        return f"{'$OPENAI_BASE_URL' if os.environ.get('OPENAI_BASE_URL') else 'OpenAI'}; {other}"
    if name == "model" and "base_url" in in_file:
        return "its name on the server"
    if name == "users" and any(in_file.get(each) for each in _SIZES):
        return f"{20 if in_file.get('full') else 8}, on the grid that {SETTINGS_FILE} sets"
    return f"{default}; {other}"


def _shown(value: object) -> str:
    return one_line(",".join(map(str, value)) if isinstance(value, list) else str(value), 50)
