"""From a model's name to a GGUF file on this machine."""

import re
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from recflect.core.errors import InputError, ModelError
from recflect.core.paths import user_path
from recflect.core.progress import Progress
from recflect.core.seeds import digest
from recflect.models.hub import download

CHECKPOINT = "checkpoint.pt"
USUAL_QUANTISATION = "Q4_K_M"

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_DESCRIPTION = ["config.json", "tokenizer.json", "tokenizer_config.json"]
_TEMPLATE = ["chat_template.jinja"]  # or else it stands in the tokenizer's configuration
_WEIGHTS = [*_DESCRIPTION, "model*.safetensors"]


def gguf_file(name: str, progress: Progress) -> Path:
    path = user_path(name)
    if path.is_file():
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise InputError(f"{name} is not a GGUF file. Give a GGUF file, or the folder that holds the model.")
        return path
    if path.is_dir():
        files = sorted(filter(Path.is_file, path.iterdir()))
        if (path / CHECKPOINT).exists():
            raise InputError(f"The training of {name} is not finished. Run the same `recflect train` again.")
        return _converted(name, f"{path.resolve().name}-{fingerprint(*files)}", progress)
    repository, _, quantisation = name.partition(":")
    if _HUB_NAME.fullmatch(repository) and (quantisation or repository.upper().endswith("-GGUF")):
        return _from_repository(repository, quantisation or USUAL_QUANTISATION)
    if name.lower().endswith(".gguf") or not _HUB_NAME.fullmatch(name):
        raise InputError(
            f"Model {name!r} is not a file, a folder or a Hugging Face name (owner/model). "
            "For a server's model add --base-url; for OpenAI's write openai:NAME."
        )
    return _converted(name, name.replace("/", "--"), progress)


def fingerprint(*paths: Path) -> str:
    """Changes when the files do, so that new weights never get the old ones' cached replies."""
    return digest([(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in paths])[:12]


def model_folder(name: str, progress: Progress) -> Path:
    """The folder of a model that the engine can convert, downloaded if need be."""
    from recflect.models.embedded.convert import family_of, read_json

    local = user_path(name)
    folder = local if local.is_dir() else download(name, _DESCRIPTION, quiet=True)
    family_of(name, read_json(folder / "config.json"), read_json(folder / "tokenizer.json"))
    if folder is local:
        return folder
    if not (cached := any(folder.glob(_WEIGHTS[-1]))):
        progress.note(f"Downloading {name}. This happens once.")
    return download(name, _WEIGHTS, cached, _TEMPLATE)


def _from_repository(repository: str, quantisation: str) -> Path:
    """The file, or the first part of it, that llama.cpp's OWNER/NAME:QUANTISATION stands for."""
    either_case = "".join(f"[{each.lower()}{each.upper()}]" for each in quantisation.removesuffix(".gguf"))
    wanted = [f"{start}{either_case}{end}.gguf" for start in ("", "*[-._]") for end in ("", "-0*")]

    def among(folder: Path) -> list[Path]:
        return [file for pattern in wanted for file in folder.rglob(pattern) if "mmproj" not in file.name]

    files = among(download(repository, wanted, is_whole=lambda folder: bool(among(folder))))
    if not files:
        raise InputError(
            f"{repository} has no GGUF file for {quantisation}. Name one of its files, as in {repository}:Q8_0."
        )
    return min(files, key=lambda each: (len(each.name), each.name))


def _converted(name: str, stem: str, progress: Progress) -> Path:
    target = user_cache_path("recflect") / f"{stem}.gguf"
    if target.exists():
        return target
    from recflect.models.embedded.adapter import Adapter
    from recflect.models.embedded.convert import convert

    partial, given = target.with_suffix(".partial"), user_path(name)
    adapter = Adapter(given) if (given / "adapter_config.json").exists() else None
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_suffix(".lock")):
            if not target.exists():
                folder = model_folder(adapter.base if adapter else name, progress)
                progress.note(f"Converting {name} to {target}")
                convert(folder, partial, adapter)
                partial.replace(target)
    except OSError as error:
        raise ModelError(f"Can't write {target}: {error.strerror}. Free some space, or set XDG_CACHE_HOME.") from None
    return target
