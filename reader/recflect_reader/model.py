"""A file of trained weights, with the encoder that it changes."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from hashlib import sha256
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from recflect.core.errors import InputError, RecflectError
from recflect_reader.encoder import Encoder, Tokenizer, Weights, encoder_folder
from recflect_reader.tagger import Tagger

FORMAT = "recflect reader 1"
NAME_TOKENS = 24


@dataclass(frozen=True)
class Lexicon:
    """What the corpus itself tells: its languages, the number for a word, and a catalogue's name for a category."""

    languages: list[str]
    numbers: dict[str, str]
    categories: dict[str, str]


def packed(weights: Weights, lexicon: Lexicon) -> bytes:
    return save(dict(weights), {FORMAT: json.dumps(asdict(lexicon), sort_keys=True)})


class Model:
    def __init__(self, path: Path) -> None:
        try:
            self.hash = sha256(path.read_bytes()).hexdigest()[:6]
            with safe_open(path, "numpy") as file:
                self.lexicon = Lexicon(**json.loads((file.metadata() or {})[FORMAT]))
                weights = file.get_tensors()
        except (OSError, SafetensorError, KeyError):
            raise InputError(f"{path} holds no reader. Name a file that recflect-train-reader wrote.") from None
        try:
            folder = encoder_folder()
        except RecflectError as error:
            raise InputError(f"{error} Or give --reader patterns, which needs no download.") from None
        self._tokenizer = Tokenizer(folder)
        self.tagger = Tagger(folder, self._tokenizer, weights)
        self._encoder = Encoder(folder, {})
        self._vector = lru_cache(maxsize=16384)(self._embed)

    def likeness(self, words: str, names: Sequence[str]) -> np.ndarray:
        """The cosine to each name, by the encoder as it came: it was taught to match words across languages."""
        return np.array([self._vector(name) @ self._vector(words) for name in names])

    def _embed(self, words: str) -> np.ndarray:
        vector = self._encoder.encode([self._tokenizer.split(words)[0][:NAME_TOKENS]])[0].mean(axis=0)
        return np.asarray(vector / np.linalg.norm(vector))
