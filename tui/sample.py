"""The recorded runs that `recflect tui --sample` opens. `docs/record_sample.py` makes them."""

import lzma
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

RECORDING = Path(__file__).with_name("sample.sqlite.xz")
ABOUT = "A recording of a large model, on made-up data. M: a tour. P: the prompts."
NO_MODEL = "This is a recording, so no model is called. Quit, and make a run of your own with: recflect compare"


@contextmanager
def sample_store() -> Iterator[str]:
    """The path of a copy, which is deleted afterwards."""
    with tempfile.TemporaryDirectory(prefix="recflect-") as folder:
        copy = Path(folder, "sample")
        copy.write_bytes(lzma.decompress(RECORDING.read_bytes()))
        yield str(copy)
