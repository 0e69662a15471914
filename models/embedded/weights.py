"""From a model's name to a GGUF file on this machine."""

import re
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from recflect.core.errors import InputError, ModelError
from recflect.core.progress import Progress
from recflect.core.seeds import digest
from recflect.models.hub import download

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_DESCRIPTION = ["config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja"]


def gguf_file(name: str, progress: Progress) -> Path:
    path = Path(name).expanduser()
    if path.is_file():
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise InputError(f"{name} is not a GGUF file. Give a GGUF file, or the folder that holds the model.")
        return path
    if path.is_dir():
        return _converted(name, f"{path.resolve().name}-{fingerprint(*sorted(path.iterdir()))}", path, progress)
    if name.lower().endswith(".gguf") or not _HUB_NAME.fullmatch(name):
        raise InputError(
            f"Model {name!r} is not a file, a folder or a Hugging Face name (owner/model). "
            "For a server's model add --base-url; for OpenAI's write openai:NAME."
        )
    return _converted(name, name.replace("/", "--"), None, progress)


def fingerprint(*paths: Path) -> str:
    """Changes when the files do, so that new weights never get the old ones' cached replies."""
    return digest([(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in paths])[:12]


def _converted(name: str, stem: str, folder: Path | None, progress: Progress) -> Path:
    target = user_cache_path("recflect") / f"{stem}.Q8_0.gguf"
    if target.exists():
        return target
    from recflect.models.embedded.convert import convert, read_json, require_convertible

    partial = target.with_suffix(".partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_suffix(".lock")):
            if not target.exists():
                if folder is None:
                    progress.note(f"Downloading {name}. This happens once.")
                    folder = download(name, _DESCRIPTION, quiet=True)
                    require_convertible(name, read_json(folder / "config.json"), read_json(folder / "tokenizer.json"))
                    folder = download(name, [*_DESCRIPTION, "model*.safetensors"])
                progress.note(f"Converting it to {target}")
                convert(folder, partial)
                partial.replace(target)
    except OSError as error:
        raise ModelError(f"Can't write {target}: {error.strerror}. Free some space, or set XDG_CACHE_HOME.") from None
    return target
