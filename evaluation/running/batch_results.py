"""Loading files of batch results into a store."""

import fileinput
from collections.abc import Sequence
from pathlib import Path

from recflect.core.errors import InputError
from recflect.core.paths import user_path
from recflect.models.batch.results import Loaded, load_results
from recflect.store.store import Store


def load_files(store: Store, files: Sequence[str | Path]) -> Loaded:
    """All of them are loaded, or none is."""
    paths, names = [user_path(file) for file in files], ", ".join(map(str, files))
    opening = fileinput.hook_compressed
    try:
        with store.transaction(), fileinput.FileInput(paths, openhook=opening, encoding="utf-8-sig") as lines:
            loaded = load_results(lines, store.replies)
    except (UnicodeError, EOFError):
        raise InputError(f"Can't read {names} as UTF-8 text. Give the results as the provider wrote them.") from None
    except OSError as error:
        raise InputError(f"Can't read {error.filename or names}: {error.strerror or error}. Check its name.") from None
    if not (loaded.loaded or loaded.broken or loaded.failed or loaded.doubled):
        raise InputError(
            f"No line of {names} answers a request that was written with {store.path}. Check --db."
            if loaded.foreign
            else f'No line of {names} is a result, with "custom_id" and "response". Give the output file of the batch.'
        )
    return loaded
