"""A LoRA adapter in peft's format, merged into its base model's weights without PyTorch."""

import json
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from recflect.core.errors import InputError

_NOT_PLAIN = (
    *("use_dora", "use_rslora", "use_qalora", "rank_pattern", "alpha_pattern", "fan_in_fan_out"),
    *("alora_invocation_tokens", "layer_replication", "kasa_config"),
)
# The other ways to start an adapter, such as PiSSA, OLoRA and LoftQ, also change the base model's weights.
_STARTS_THAT_KEEP_THE_BASE = (True, False, "gaussian", "eva", "orthogonal")
_MERGE_IT = "Merge it with peft's merge_and_unload, and give --model that folder."


class Adapter:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        try:
            config = json.loads((folder / "adapter_config.json").read_bytes())
            self.base = str(config["base_model_name_or_path"])
            self._scale = config["lora_alpha"] / config["r"]
            self._unmerged = load_file(folder / "adapter_model.safetensors")
        except (OSError, ValueError, LookupError, TypeError, SafetensorError) as error:
            raise InputError(f"{folder} is not a whole LoRA adapter ({error}). Train it again.") from None
        if any(config.get(name) for name in _NOT_PLAIN):
            raise InputError(f"{folder} is not a plain LoRA adapter. {_MERGE_IT}")
        if (start := config.get("init_lora_weights", True)) not in _STARTS_THAT_KEEP_THE_BASE:
            raise InputError(f"{folder} was started with {start}, which may change the base weights. {_MERGE_IT}")

    def merged(self, key: str, weights: np.ndarray) -> np.ndarray:
        stem = f"base_model.model.{key.removesuffix('.weight')}"
        if f"{stem}.lora_A.weight" not in self._unmerged:
            return weights
        down, up = (self._unmerged.pop(f"{stem}.lora_{part}.weight").astype(np.float32) for part in "AB")
        if (up.shape[0], down.shape[1]) != weights.shape:
            raise InputError(f"{self._folder} does not fit {self.base}. Correct the base in its adapter_config.json.")
        return np.asarray(weights + self._scale * (up @ down), dtype=np.float32)

    def require_all_merged(self) -> None:
        """Refuse an adapter with parts left over: the model would run, but not be the one that was trained."""
        if self._unmerged:
            raise InputError(f"{self._folder} holds {min(self._unmerged)}, which can't be merged here. {_MERGE_IT}")
