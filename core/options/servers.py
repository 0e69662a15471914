"""Where flags move a model away from the server that the settings file names, that server's key stays behind."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from recflect.core.errors import InputError

NO_KEY = "none"
ROLES = ("reflector_", "judge_")


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def is_on_this_machine(model: object) -> bool:
    """Whether the name is that of a model's file or folder."""
    name, path = str(model), Path(str(model))
    files = path, path / "config.json", path / "adapter_config.json"
    return name.startswith(("./", "../", "~")) or any(map(os.path.isfile, files))


def with_keys_at_home(in_file: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The file's settings that still hold beside these flags."""
    kept = dict(in_file)
    for role in ("", *ROLES):
        here = [is_on_this_machine(name) for name in as_list(given.get(f"{role}model"))]
        if any(here) and f"{role}base_url" not in given and kept.pop(f"{role}base_url", None) and not all(here):
            raise InputError(
                "Some models are on this machine, and others on the server of recflect.toml. Run them apart."
            )
    if len(as_list(kept.get("base_url"))) > 1 and "model" in given and "base_url" not in given:
        raise InputError("recflect.toml has a server for each of its models. Give --base-url with --model.")
    if _server(in_file, "") != _server({**kept, **given}, ""):
        for role in ROLES:
            follows = not {f"{role}model", f"{role}base_url"} & given.keys() and f"{role}base_url" not in in_file
            if follows and in_file.get("base_url") and _server(in_file, role) not in ([], ["openai"]):
                kept[f"{role}base_url"] = _of_the_writer(in_file, role, "base_url")[0]
                kept.setdefault(f"{role}api_key_env", next(iter(_of_the_writer(in_file, role, "api_key_env")), None))
    for role in ("", *ROLES):
        if (home := _server(in_file, role)) and home != _server({**kept, **given}, role):
            kept.pop(f"{role}api_key_env", None)
    return kept


def _server(values: Mapping[str, Any], role: str) -> list[str]:
    """Where a role's key would go. It is empty if there is no such model, or it has no server."""
    models, urls = as_list(values.get(f"{role}model")), as_list(values.get(f"{role}base_url"))
    if not urls and any(str(name).startswith("openai:") for name in models):
        return ["openai"]
    if role and models and not urls:
        urls = _of_the_writer(values, role, "base_url")
    return [str(url).rstrip("/") for url in urls]


def _of_the_writer(values: Mapping[str, Any], role: str, setting: str) -> list[Any]:
    """What a role with no server of its own takes over: the value for the writer of the same name, or the first's."""
    writers, each = as_list(values.get("model")), as_list(values.get(setting))
    name = values.get(f"{role}model")
    place = writers.index(name) if name in writers and len(each) == len(writers) else 0
    return [None if value == NO_KEY else value for value in each[place : place + 1]]
