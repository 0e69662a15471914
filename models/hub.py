"""Downloads from Hugging Face. Its client shows progress, and puts a file in place only once it is whole."""

import gc
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

from recflect.core.errors import InputError, ModelError
from recflect.core.text import one_line


def download(
    name: str,
    patterns: list[str],
    quiet: bool = False,
    if_present: Sequence[str] = (),
    is_whole: Callable[[Path], bool] | None = None,
) -> Path:
    """A cached copy that `is_whole`, by default one with all the `patterns`, is used without asking the network."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HFValidationError
    from huggingface_hub.utils.tqdm import disable_progress_bars

    wanted = [*patterns, *if_present]
    with suppress(Exception):  # whatever is wrong with the cached copy, a download mends or reports it
        cached = Path(snapshot_download(name, allow_patterns=wanted, local_files_only=True))
        if is_whole(cached) if is_whole else all(any(cached.glob(pattern)) for pattern in patterns):
            return cached
    try:
        with disable_progress_bars() if quiet else nullcontext():
            folder = snapshot_download(name, allow_patterns=wanted)
    except Exception as error:  # the client raises its own errors, httpx's and the disk's
        response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
        if isinstance(error, HFValidationError) or getattr(response, "status_code", 0) in (401, 403, 404):
            raise InputError(
                f"Hugging Face offers no model {name!r} to you. Check the name, or set HF_TOKEN if it is gated. "
                "For a server's model add --base-url; for OpenAI's write openai:NAME."
            ) from None
        raise ModelError(
            f"Can't download {name}: {one_line(str(error))} Check the network and free disk space, then try again."
        ) from None
    # The client's bars close only when they are collected, and until then write over whatever is printed.
    gc.collect()
    return Path(folder)
