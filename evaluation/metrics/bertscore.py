"""Token-level BERTScore (Zhang et al., 2020): F1, with no idf weights and no rescaling."""

from functools import lru_cache

import torch
from transformers import AutoModel, AutoTokenizer, logging

from recflect.models.hub import download

MODEL = "distilbert/distilbert-base-uncased"
LAYER = 5  # the one that its authors chose for this model


class BertScore:
    def __init__(self) -> None:
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        folder = download(MODEL, ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"])
        self._tokenizer, self._model = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder).eval()
        self._vectors = lru_cache(maxsize=64)(self._embed)

    def __call__(self, truth: str, text: str) -> float:
        """Every word is matched with the other text's most similar token. The two markers are not scored."""
        cosines = self._vectors(truth) @ self._vectors(text).T
        if min(cosines.shape) <= 2:
            return 0.0
        recall, precision = (float(cosines.max(dim=side).values[1:-1].mean()) for side in (1, 0))
        return 2 * precision * recall / (precision + recall)

    def _embed(self, text: str) -> torch.Tensor:
        tokens = self._tokenizer(text, truncation=True, max_length=512, return_tensors="pt")
        with torch.no_grad():
            layers = self._model(tokens["input_ids"], output_hidden_states=True).hidden_states
        return torch.nn.functional.normalize(layers[LAYER][0], dim=-1)
