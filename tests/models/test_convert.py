"""Which model folders and adapters the converter takes."""

import json

import numpy as np
import pytest
from safetensors.numpy import save_file

from recflect.core.errors import InputError
from recflect.models.embedded.adapter import Adapter
from recflect.models.embedded.convert import family_of

# As transformers 5 saves them.
CONFIG = {"model_type": "llama", "vocab_size": 49152, "rope_parameters": {"rope_theta": 1e5, "rope_type": "default"}}
TOKENIZER = {"pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": False}}


def test_smollm2_is_known_after_transformers_has_saved_it():
    assert family_of("mine", CONFIG, TOKENIZER).pre_tokenizer == "smollm"


@pytest.mark.parametrize("change", [{"vocab_size": 32000}, {"rope_parameters": {"rope_type": "yarn"}}])
def test_another_llama_is_refused(change):
    with pytest.raises(InputError, match="GGUF"):
        family_of("mine", CONFIG | change, TOKENIZER)


@pytest.mark.parametrize("start", ["pissa", "pissa_niter_4", "olora", "loftq"])
def test_an_adapter_that_changed_its_base_is_refused(tmp_path, start):
    config = {"base_model_name_or_path": "base", "lora_alpha": 8, "r": 8, "init_lora_weights": start}
    (tmp_path / "adapter_config.json").write_text(json.dumps(config))
    save_file({"lora_A": np.zeros(1)}, tmp_path / "adapter_model.safetensors")
    with pytest.raises(InputError, match="merge_and_unload"):
        Adapter(tmp_path)
