"""Keeps a model loaded between forks."""

import threading
from contextlib import ExitStack
from importlib import import_module
from typing import TYPE_CHECKING

from recflect.core.progress import Progress
from recflect.core.records import Catalogue
from recflect.core.settings import Settings

if TYPE_CHECKING:
    from recflect.models.session import Servers

_OF_SERVERS = {
    "model",
    "base_url",
    "api_key_env",
    "servers",
    "reflector_model",
    "reflector_base_url",
    "reflector_api_key_env",
    "judge_model",
    "judge_base_url",
    "judge_api_key_env",
    "exact",
}


class LoadedModels:
    def __init__(self) -> None:
        self._lock, self._stack = threading.Lock(), ExitStack()
        self._servers: tuple[str, Servers] | None = None

    def ready(self, settings: Settings, catalogue: Catalogue) -> "Servers":
        """Blocks for the imports and the engine's start, so call it off the UI's thread."""
        from recflect.agents.tasks import TASKS
        from recflect.models.session import start_servers

        with self._lock:
            wanted = settings.model_dump_json(include=_OF_SERVERS)
            if self._servers is None or self._servers[0] != wanted:
                self.close()
                self._servers = wanted, self._stack.enter_context(start_servers(settings, Progress()))
            TASKS[settings.task](catalogue, settings)  # indexes the catalogue's titles, which is remembered
            for module in ("recflect.evaluation.jobs.fork.write", "recflect.models.client"):
                import_module(module)
            return self._servers[1]

    def close(self) -> None:
        self._servers = None
        self._stack.close()
