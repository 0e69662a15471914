"""Starting and stopping the engine's process."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from recflect.core.errors import ModelError
from recflect.core.progress import Progress
from recflect.core.text import one_line

# Threads that spin while they wait make the engine ten times slower beside one busy process, and threads that sleep
# at once cost an idle machine a fifth of its writing speed. Only GNU's OpenMP, on Linux, reads the second variable.
_BRIEF_SPIN = {"OMP_WAIT_POLICY": "passive", "GOMP_SPINCOUNT": "300"}


@dataclass(frozen=True)
class Tuning:
    """The engine's settings that bear on speed. None leaves one to the engine's process, which knows the device."""

    speculate: bool = True
    threads: int | None = None
    micro_batch: int | None = None
    flash_attention: bool | None = None


@contextmanager
def serve(
    path: Path, slots: int, tuning: Tuning | None = None, progress: Progress | None = None
) -> Iterator[tuple[str, str]]:
    """Yield the base URL and the key of a server for this GGUF file. `progress` is told which device runs it."""
    from joblib import cpu_count

    key = secrets.token_urlsafe(24)
    settings = {"path": str(path), "key": key, "slots": slots, **asdict(tuning or Tuning())}
    # Counts real cores, within the container's quota: spare threads slow the engine several-fold.
    settings["threads"] = settings["threads"] or cpu_count(only_physical_cores=True)
    command = [sys.executable, "-P", str(Path(__file__).with_name("serve.py"))]
    environment = {**({} if "OMP_WAIT_POLICY" in os.environ else _BRIEF_SPIN), **os.environ}
    with (
        tempfile.TemporaryFile() as log,
        # Its own session keeps Ctrl-C from it, so that the parent stops first and in good order.
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, start_new_session=True, env=environment
        ) as child,
    ):
        assert child.stdin and child.stdout
        try:
            # The key goes through the pipe: a command line is public.
            child.stdin.write(json.dumps(settings).encode() + b"\n")
            child.stdin.flush()
            ready = next((line.decode() for line in child.stdout if line.startswith(b"listening ")), None)
            if ready is None:
                log.seek(0)
                lines = log.read().decode(errors="replace").splitlines()
                cause = next((line for line in lines if "error" in line.lower()), "it stopped without a message")
                raise ModelError(f"The engine can't load {path}: {one_line(cause)}. If the file is damaged, delete it.")
            _, address, device = ready.strip().split(" ", 2)
            if progress:
                progress.note(f"Running {path.stem.replace('--', '/')} on {device}.")
            yield f"{address}/v1", key
        finally:
            child.kill()
