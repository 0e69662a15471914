"""The engine's process. It reads a line of settings, prints its address and device, and lives while its input is open.

It imports nothing of Recflect, so that it starts at once. benchmarks/engine.py measures what is chosen here.
"""

import json
import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import xllamacpp

CONTEXT_TOKENS = 4096
PROMPT_CACHE_MIB = 1024
CPU_BATCH_TOKENS = 64
# Where this many tokens stood together earlier, as many that followed there are guessed, and checked in one pass.
NGRAM_TOKENS = 3


def gpus(devices: Iterable[Mapping[str, Any]]) -> list[str]:
    """The names of those that llama.cpp puts layers on. It takes an integrated one only if there is no other."""
    kinds, found = xllamacpp.ggml_backend_dev_type, list(devices)
    discrete, integrated = (
        [each["description"] for each in found if each["type"] == kind]
        for kind in (kinds.GGML_BACKEND_DEVICE_TYPE_GPU, kinds.GGML_BACKEND_DEVICE_TYPE_IGPU)
    )
    return discrete or integrated


def parameters(settings: Mapping[str, Any], on_gpu: bool) -> xllamacpp.CommonParams:
    """On a GPU, llama.cpp's defaults stand: large batches, and as many layers there as fit."""
    params, slots, flash_attention = xllamacpp.CommonParams(), settings["slots"], settings["flash_attention"]
    params.model.path = settings["path"]
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [settings["key"]]
    params.ui = False
    params.enable_reasoning = 0
    params.default_template_kwargs = {"enable_thinking": "false"}
    params.verbosity = 1
    params.n_parallel = slots
    params.n_ctx = CONTEXT_TOKENS * slots
    params.cache_ram_mib = PROMPT_CACHE_MIB
    params.kv_unified = False  # each slot has a context of its own
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = settings["threads"]
    if batch := settings["micro_batch"] or (None if on_gpu else CPU_BATCH_TOKENS):
        params.n_ubatch = batch
        if slots == 1:
            params.n_batch = batch  # the engine notices that a request was given up only between batches
    if flash_attention is None and slots > 1 and not on_gpu:
        flash_attention = False  # on a CPU it reads one prompt faster, but writes a batch of answers slower
    if flash_attention is not None:
        params.flash_attn_type = xllamacpp.llama_flash_attn_type(int(flash_attention))
    if settings["speculate"]:
        params.speculative.types = [xllamacpp.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
        params.speculative.ngram_simple.size_n = params.speculative.ngram_simple.size_m = NGRAM_TOKENS
    return params


def main() -> None:
    settings, found = json.loads(sys.stdin.readline()), gpus(xllamacpp.get_device_info())
    server = xllamacpp.Server(parameters(settings, bool(found)))
    threads = f"{settings['threads']} thread{'s' * (settings['threads'] > 1)}"
    device = f"the GPU ({', '.join(found)})" if found else f"the CPU, with {threads}"
    print(f"\nlistening {server.listening_address} {device}", flush=True)
    # The pipe closes however the parent ends, `kill -9` included.
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    main()
