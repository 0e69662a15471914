"""The engine's process. It reads one line of settings, prints its address, and lives while its input is open."""

import json
import os
import sys

CONTEXT_TOKENS = 4096
PROMPT_CACHE_MIB = 1024
# Where this many tokens stood together earlier, as many that followed there are guessed, and checked in one pass.
NGRAM_TOKENS = 3


def main() -> None:
    import xllamacpp

    settings = json.loads(sys.stdin.readline())
    params = xllamacpp.CommonParams()
    params.model.path = settings["path"]
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [settings["key"]]
    params.ui = False
    params.verbosity = 1
    params.n_parallel = settings["slots"]
    params.n_ctx = CONTEXT_TOKENS * settings["slots"]
    params.n_ubatch = 64
    if settings["slots"] == 1:
        # The engine notices that a request was given up only between batches.
        params.n_batch = 64
    params.cache_ram_mib = PROMPT_CACHE_MIB
    if settings["slots"] > 1:
        # On a CPU, flash attention reads one prompt faster but writes a batch of answers slower.
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    if settings["speculate"]:
        params.speculative.types = [xllamacpp.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
        params.speculative.ngram_simple.size_n = params.speculative.ngram_simple.size_m = NGRAM_TOKENS
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = settings["threads"]
    server = xllamacpp.Server(params)
    print(f"\nlistening {server.listening_address}", flush=True)
    # The pipe closes however the parent ends, `kill -9` included.
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    main()
