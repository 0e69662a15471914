"""Sentence embeddings from MiniLM, on the CPU and without PyTorch."""

from functools import lru_cache

import numpy as np

from recflect.core.errors import InputError
from recflect.models.hub import download

EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2"
MOST_TOKENS = 256


class Embedder:
    def __init__(self) -> None:
        try:
            import onnxruntime
        except ImportError as error:
            raise InputError(
                f'Embeddings need ONNX Runtime: {error}. Add it with: pip install ".[embeddings]". If it has no build '
                "for this machine, use an earlier Python."
            ) from None
        from tokenizers import Tokenizer

        folder = download(EMBEDDING_MODEL, ["tokenizer.json", "onnx/model.onnx"])
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MOST_TOKENS)
        onnxruntime.disable_telemetry_events()  # for a program that imported it before Recflect
        options = onnxruntime.SessionOptions()
        # More threads would fight the embedded engine for its cores.
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(str(folder / "onnx/model.onnx"), options)
        self.embed = lru_cache(maxsize=4096)(self._embed)

    def similarity(self, first: str, second: str) -> float:
        return float(np.clip(self.embed(first) @ self.embed(second), -1, 1))

    def _embed(self, text: str) -> np.ndarray:
        """The mean of the token vectors, at unit length."""
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        vector: np.ndarray = self._session.run(None, inputs)[0][0].mean(axis=0)
        vector /= np.linalg.norm(vector)
        return vector
