"""Starting and stopping the engine's process."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from recflect.core.errors import ModelError
from recflect.core.text import one_line

# Threads that spin while they wait make the engine ten times slower beside one busy process, and threads that sleep
# at once cost an idle machine a fifth of its writing speed. Only GNU's OpenMP, on Linux, reads the second variable.
_BRIEF_SPIN = {"OMP_WAIT_POLICY": "passive", "GOMP_SPINCOUNT": "300"}


@contextmanager
def serve(path: Path, slots: int, speculate: bool = True) -> Iterator[tuple[str, str]]:
    """Yield the base URL and the key of a server for this GGUF file."""
    from joblib import cpu_count

    key = secrets.token_urlsafe(24)
    # Counts real cores, within the container's quota: spare threads slow the engine several-fold.
    threads = cpu_count(only_physical_cores=True)
    settings = {"path": str(path), "key": key, "slots": slots, "threads": threads, "speculate": speculate}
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
            address = next((line.split()[1] for line in child.stdout if line.startswith(b"listening ")), None)
            if address is None:
                log.seek(0)
                lines = log.read().decode(errors="replace").splitlines()
                cause = next((line for line in lines if "error" in line.lower()), "it stopped without a message")
                raise ModelError(f"The engine can't load {path}: {one_line(cause)}. If the file is damaged, delete it.")
            yield f"{address.decode()}/v1", key
        finally:
            child.kill()
