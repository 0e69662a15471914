"""Turn a Hugging Face folder of a SmolLM model into a quantised GGUF file, without PyTorch."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy the bfloat16 that the weights are stored in)
import numpy as np
from safetensors import SafetensorError, safe_open

from recflect.core.errors import InputError
from recflect.models.embedded.adapter import Adapter

USE_GGUF = "Give --model a GGUF file of this model, or serve it and use --base-url."
Q8, Q4 = gguf.GGMLQuantizationType.Q8_0, gguf.GGMLQuantizationType.Q4_0
# SmolLM3's own template thinks aloud, and inserts today's date, which would defeat the cache.
_CHATML_WITHOUT_THINKING = (
    "{% for message in messages %}<|im_start|>{{ message['role'] }}\n"
    "{% if message['role'] == 'assistant' %}<think>\n\n</think>\n{% endif %}{{ message['content'] }}<|im_end|>\n"
    "{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n<think>\n\n</think>\n{% endif %}"
)


@dataclass(frozen=True)
class Family:
    """How llama.cpp names a family of models, and how its layers are quantised. Embeddings always keep 8 bits."""

    architecture: gguf.MODEL_ARCH
    pre_tokenizer: str
    quantisation: gguf.GGMLQuantizationType
    chat_template: str = ""


_SMOLLM2_VOCABULARY = 49152
# By `model_type` and the tokenizer's splitting steps.
_FAMILIES = {
    ("llama", "Digits", "ByteLevel"): Family(gguf.MODEL_ARCH.LLAMA, "smollm", Q8),
    ("smollm3", "Split", "ByteLevel"): Family(gguf.MODEL_ARCH.SMOLLM3, "smaug-bpe", Q4, _CHATML_WITHOUT_THINKING),
}


def convert(folder: Path, target: Path, adapter: Adapter | None = None) -> None:
    config = read_json(folder / "config.json")
    tokenizer = read_json(folder / "tokenizer.json")
    family = family_of(folder.name, config, tokenizer)
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[family.architecture])
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{family.quantisation.name}"])
    _describe_network(writer, config)
    _describe_tokenizer(writer, family, config, tokenizer)
    writer.add_chat_template(family.chat_template or _chat_template(folder))
    for name, weights in _tensors(folder, config, adapter):
        if weights.ndim == 2 and weights.shape[1] % 32 == 0:
            kind = family.quantisation if name.startswith("blk.") else Q8
            writer.add_tensor(name, gguf.quants.quantize(weights, kind), raw_dtype=kind)
        else:
            writer.add_tensor(name, weights)
    if adapter:
        adapter.require_all_merged()
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{path} is missing or unreadable, so this is no model folder. {USE_GGUF}") from error


def family_of(name: str, config: dict[str, Any], tokenizer: dict[str, Any]) -> Family:
    """The model's family. Any other is refused: it would convert without an error, and then write nonsense."""
    splitting = tokenizer.get("pre_tokenizer") or {}
    splitters = [step.get("type") for step in splitting.get("pretokenizers", [])]
    if config.get("vocab_size") == _SMOLLM2_VOCABULARY and splitting.get("type") == "ByteLevel":
        # As transformers 5 saves SmolLM2: without the step that splits digits, which its merges never join.
        splitters = ["Digits", "ByteLevel"]
    rope = config.get("rope_scaling") or config.get("rope_parameters") or {}
    family = _FAMILIES.get((config.get("model_type", ""), *splitters))
    if family is None or rope.get("rope_type", rope.get("type", "default")) != "default":
        raise InputError(f"Only SmolLM2 and SmolLM3 models can be converted here, and {name} is not one. {USE_GGUF}")
    return family


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    heads = config["num_attention_heads"]
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config.get("num_key_value_heads", heads))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_dimension_count(config["hidden_size"] // heads)
    writer.add_rope_freq_base(config.get("rope_theta") or config["rope_parameters"]["rope_theta"])
    writer.add_vocab_size(config["vocab_size"])


def _describe_tokenizer(
    writer: gguf.GGUFWriter, family: Family, config: dict[str, Any], tokenizer: dict[str, Any]
) -> None:
    added = {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
    texts = {index: text for text, index in tokenizer["model"]["vocab"].items()} | added
    indices = range(config["vocab_size"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(family.pre_tokenizer)
    writer.add_token_list([texts.get(index, f"[PAD{index}]") for index in indices])
    writer.add_token_types([gguf.TokenType.CONTROL if index in added else gguf.TokenType.NORMAL for index in indices])
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _chat_template(folder: Path) -> str:
    separate = folder / "chat_template.jinja"
    if separate.exists():
        template = separate.read_text(encoding="utf-8")
    else:
        template = read_json(folder / "tokenizer_config.json").get("chat_template", "")
    if not template:
        raise InputError(f"{folder.name} has no chat template. Choose an instruction-tuned model.")
    return str(template)


def _tensors(folder: Path, config: dict[str, Any], adapter: Adapter | None) -> Iterator[tuple[str, np.ndarray]]:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = config["num_attention_heads"]
    shards = sorted(folder.glob("*.safetensors"))
    if not shards:
        raise InputError(f"{folder} holds no .safetensors weights. {USE_GGUF}")
    for shard in shards:
        try:
            with safe_open(shard, framework="numpy") as file:
                for key in file.keys():  # noqa: SIM118  (not a mapping)
                    weights = file.get_tensor(key).astype(np.float32)
                    weights = adapter.merged(key, weights) if adapter else weights
                    if key.endswith("q_proj.weight"):
                        weights = _interleave(weights, heads)
                    elif key.endswith("k_proj.weight"):
                        weights = _interleave(weights, config.get("num_key_value_heads", heads))
                    name = names.get_name(key, try_suffixes=(".weight",))
                    if name is None:
                        raise InputError(f"{shard} holds {key}, which a Llama model does not have. {USE_GGUF}")
                    yield name, weights
        except SafetensorError as error:
            raise InputError(f"{shard} is damaged ({error}). Delete it and download it again.") from error


def _interleave(weights: np.ndarray, heads: int) -> np.ndarray:
    """llama.cpp rotates neighbouring dimensions, where Hugging Face pairs the two halves of a head."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
