"""The engine's settings and its device, on a tiny model with random weights."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
import xllamacpp
from safetensors.numpy import save_file
from tokenizers.pre_tokenizers import ByteLevel

from recflect.models.embedded.convert import convert
from recflect.models.embedded.engine import Tuning
from recflect.models.embedded.serve import gpus, parameters

WIDTH = 64
KINDS = xllamacpp.ggml_backend_dev_type
CPU = {"description": "A processor", "type": KINDS.GGML_BACKEND_DEVICE_TYPE_CPU}
BLAS = {"description": "Accelerate", "type": KINDS.GGML_BACKEND_DEVICE_TYPE_ACCEL}
INTEGRATED = {"description": "A built-in GPU", "type": KINDS.GGML_BACKEND_DEVICE_TYPE_IGPU}
CARD = {"description": "A card", "type": KINDS.GGML_BACKEND_DEVICE_TYPE_GPU}


def tiny_model(folder: Path) -> Path:
    tokens = [*sorted(ByteLevel.alphabet()), "ab", "<|im_end|>"]
    last = len(tokens) - 1
    sizes = {"hidden_size": WIDTH, "intermediate_size": WIDTH, "num_hidden_layers": 1, "num_attention_heads": 1}
    rest = {"max_position_embeddings": 4096, "rms_norm_eps": 1e-5, "rope_theta": 1e4, "vocab_size": len(tokens)}
    config = {"model_type": "llama", "bos_token_id": last, "eos_token_id": last, **sizes, **rest}
    tokenizer = {
        "pre_tokenizer": {"pretokenizers": [{"type": "Digits"}, {"type": "ByteLevel"}]},
        "added_tokens": [{"id": last, "content": tokens[last]}],
        "model": {"vocab": {token: at for at, token in enumerate(tokens)}, "merges": ["a b"]},
    }
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "chat_template.jinja").write_text("{% for message in messages %}{{ message['content'] }}{% endfor %}")
    layers = [*(f"self_attn.{each}" for each in "qkvo"), *(f"mlp.{each}" for each in ("gate", "up", "down"))]
    shapes = {f"layers.0.{name}_proj": (WIDTH, WIDTH) for name in layers} | {"embed_tokens": (len(tokens), WIDTH)}
    shapes |= dict.fromkeys(("norm", "layers.0.input_layernorm", "layers.0.post_attention_layernorm"), (WIDTH,))
    rng = np.random.default_rng(0)
    weights = {f"model.{name}.weight": rng.random(shape, dtype=np.float32) / 50 for name, shape in shapes.items()}
    # Whatever the input, the likeliest token is then "a".
    weights["model.embed_tokens.weight"][tokens.index("a")] = 1
    save_file(weights, folder / "model.safetensors")
    convert(folder, folder / "tiny.gguf")
    return folder / "tiny.gguf"


def test_a_run_writes_on_the_engine_and_says_which_device_that_is(cli, tmp_path):
    flags = "--agent single-pass --window 5 --max-tokens 30 --json".split()  # noqa: SIM905
    result = cli("explain", "--model", str(tiny_model(tmp_path)), *flags, status=1)  # as the answer is cut off
    assert json.loads(result.stdout)["steps"][0]["call"]["reply"]["raw"] == "a" * 30
    assert f"tiny on the {'GPU' if gpus(xllamacpp.get_device_info()) else 'CPU'}" in result.stderr


@pytest.mark.parametrize(
    ("devices", "used"),
    [([BLAS, CPU], []), ([INTEGRATED, CPU], ["A built-in GPU"]), ([INTEGRATED, CARD, CPU], ["A card"])],
)
def test_the_gpus_are_those_that_get_layers(devices, used):
    assert gpus(devices) == used


def test_what_was_chosen_for_a_cpu_is_not_forced_on_a_gpu():
    settings = {"path": "m.gguf", "key": "k", "slots": 4, **asdict(Tuning(threads=2))}
    default, on_gpu, on_cpu = xllamacpp.CommonParams(), parameters(settings, True), parameters(settings, False)
    assert on_gpu.n_gpu_layers != 0
    for name in ("n_ubatch", "flash_attn_type"):
        assert getattr(on_gpu, name) == getattr(default, name) != getattr(on_cpu, name)
