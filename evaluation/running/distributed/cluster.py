"""Starting or joining a Ray cluster. Ray is imported only once one is asked for."""

import logging
import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

from recflect.core.errors import InputError
from recflect.core.extras import require_extra
from recflect.core.printing import users_code
from recflect.core.settings import Settings
from recflect.core.text import one_line
from recflect.models.session import embedded_models

LOCAL, AUTO = "local", "auto"
CONNECT_SECONDS = 3
# With these named, Ray looks for no accelerator, and so asks no cloud's metadata server what kind it is.
NO_ACCELERATORS = {"num_gpus": 0, "resources": {"TPU": 0}}

_ADDRESSES = "Give the HOST:PORT that `ray start --head` prints, or auto, or local to start a cluster here."
# Ray has one connection for the process, and the job that made it also ends it.
_in_use = threading.RLock()


def check_cluster(settings: Settings) -> None:
    """Refuse what can't work on Ray, before anything slow happens."""
    if settings.ray is None:
        return
    require_extra("ray", "--ray")
    if embedded := embedded_models(settings):
        raise InputError(
            f"{embedded[0]} would run on the embedded engine, which uses this machine's cores and no others. "
            "Leave out --ray, or put the model on a server and give --base-url."
        )
    if settings.ray not in (LOCAL, AUTO):
        _require_listening(settings.ray)
    if settings.ray != LOCAL:
        _require_node_here(settings.ray)


@contextmanager
def joined(address: str | None) -> Iterator[None]:
    """Be connected to the cluster, if one is named. A connection that the program already has is used, and kept."""
    if address is None:
        yield
        return
    import ray

    if not _in_use.acquire(blocking=False):
        raise InputError("Another job in this process is using Ray. Wait for it, or run this one in another process.")
    with ExitStack() as stack:
        stack.callback(_in_use.release)
        if not ray.is_initialized():
            stack.callback(_disconnect)
            _connect(address)
        elif address not in (LOCAL, AUTO) and not _same_address(address, now := ray.get_runtime_context().gcs_address):
            raise InputError(f"This process is connected to Ray at {now}. Give ray='auto' to use that cluster.")
        yield


@contextmanager
def kept_private() -> Iterator[None]:
    """Have the Ray processes that start inside this listen on loopback alone, and contact nothing else.

    Ray has public switches for only some of that. If a release renames the others, this fails and nothing starts.
    """
    from unittest.mock import patch

    from ray._private import node, ray_constants

    with (
        patch.dict(os.environ, {"RAY_USAGE_STATS_ENABLED": "0", ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0"}),
        # Otherwise it finds the machine's address by opening a socket to a public DNS server, and listens there.
        patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        # Under `uv run` it would upload the current folder, with its data and keys.
        patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False),
        # This process asks three clouds' metadata servers, even with the dashboard and the usage reports off.
        patch.object(node.Node, "start_api_server"),
    ):
        yield


def _connect(address: str) -> None:
    import ray

    options: dict[str, Any] = {"include_dashboard": False, **NO_ACCELERATORS} if address == LOCAL else {}
    on_terminate = signal.getsignal(signal.SIGTERM)
    try:
        with kept_private():
            if address != LOCAL:
                os.environ.setdefault("RAY_gcs_server_port_wait_time_s", "1")  # one try, and not twenty
            ray.init(address, logging_level=logging.ERROR, **options)
    except Exception as error:  # a node that is slow to start raises a bare one
        cure = "See the logs in Ray's folder, /tmp/ray or RAY_TMPDIR." if address == LOCAL else _ADDRESSES
        raise InputError(f"Can't use Ray at {address}: {one_line(str(error), 400).rstrip('.')}. {cure}") from None
    finally:
        # Ray's own handler exits at once, where the program's may stop in good order. Only the main thread may set it.
        with suppress(ValueError, TypeError):
            signal.signal(signal.SIGTERM, on_terminate)


def _disconnect() -> None:
    import ray

    with users_code():  # it prints the last of the workers' output
        ray.shutdown(wait_for_processes=True)


def _require_listening(address: str) -> None:
    """Ray itself would try for minutes."""
    try:
        socket.create_connection(_host_and_port(address), CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Can't reach a Ray cluster at {address}: {cause}. {_ADDRESSES}") from None


def _require_node_here(address: str) -> None:
    """A driver works through a node on its own machine. This also catches a port that is not the head's."""
    from ray._private.services import find_gcs_addresses

    find_gcs_addresses.cache_clear()  # type: ignore[attr-defined]
    if not (heads := sorted(find_gcs_addresses())):
        raise InputError(
            f"Can't use Ray at {address}: no Ray node runs on this machine. Give --ray local, run the command on a "
            "node of the cluster, or make this machine one: ray start --address HOST:PORT --num-cpus 0"
        )
    if address != AUTO and _host_and_port(address)[1] not in (_host_and_port(head)[1] for head in heads):
        raise InputError(f"Can't use Ray at {address}: this machine is a node of {', '.join(heads)}. Give that.")


def _host_and_port(address: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(f"//{address}")
        if parts.hostname and parts.port and parts.netloc == address:
            return parts.hostname, parts.port
    raise InputError(f"Bad value {address!r} for --ray. {_ADDRESSES}")


def _same_address(one: str, other: str) -> bool:
    first, second = ({found[4] for found in socket.getaddrinfo(*_host_and_port(each))} for each in (one, other))
    return bool(first & second)
