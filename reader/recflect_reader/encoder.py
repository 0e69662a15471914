"""The multilingual encoder under the trained reader: a BERT of 12 layers, run in 8 bits by ONNX Runtime.

The hub has its weights alone, so the graph is put together here, with our trained changes added in.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open
from sentencepiece import SentencePieceProcessor

from recflect.models.hub import download

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WEIGHTS, VOCABULARY = "model.safetensors", "sentencepiece.bpe.model"
LAYERS, HEADS, WIDTH = 12, 12, 384
START, END, UNKNOWN = 0, 2, 3
BLOCK = 128  # numbers that share a scale

Weights = Mapping[str, np.ndarray]


def encoder_folder() -> Path:
    return download(ENCODER, ["config.json", VOCABULARY, WEIGHTS])


class Tokenizer:
    def __init__(self, folder: Path) -> None:
        self._pieces = SentencePieceProcessor(model_proto=(folder / VOCABULARY).read_bytes())

    def split(self, text: str) -> tuple[list[int], list[tuple[int, int]]]:
        """The tokens' ids, and where each stands in the text. A token has the space before it."""
        found = self._pieces.encode(text, out_type="offset_mapping")
        # The encoder numbers them from one further on.
        return [each + 1 if each else UNKNOWN for each in found["ids"]], found["offsets"]


class Encoder:
    """`trained` replaces weights by name, and adds to a matrix the product of NAME.up and NAME.down."""

    def __init__(self, folder: Path, trained: Weights) -> None:
        def weight(name: str) -> np.ndarray:
            found = np.array(trained[name] if name in trained else file.get_tensor(name), np.float32)
            if f"{name}.up" in trained:
                found += trained[f"{name}.up"].astype(np.float32) @ trained[f"{name}.down"].astype(np.float32)
            return found

        with safe_open(folder / WEIGHTS, "numpy") as file:
            kind = weight("embeddings.token_type_embeddings.weight")[0]
            self._places = weight("embeddings.position_embeddings.weight") + kind
            graph = _Graph(weight).serialised()
        self._token = _token_vectors(folder / WEIGHTS)
        import onnxruntime  # after Recflect, which switches its telemetry off

        onnxruntime.disable_telemetry_events()  # for a program that imported it before Recflect
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # more would fight the embedded engine for its cores
        self._session = onnxruntime.InferenceSession(graph, options)

    def encode(self, batch: Sequence[Sequence[int]]) -> list[np.ndarray]:
        """A vector for each token of each text, and for the start and end that are put around it."""
        lengths = np.array([len(ids) + 2 for ids in batch], np.int32)
        inputs = np.zeros((len(batch), lengths.max(), WIDTH), np.float32)
        for row, ids, length in zip(inputs, batch, lengths, strict=True):
            row[:length] = np.stack([*map(self._token, (START, *ids, END))]) + self._places[:length]
        outputs = self._session.run(None, {"tokens": inputs, "lengths": lengths})[0]
        return [row[:length] for row, length in zip(outputs, lengths, strict=True)]


@cache
def _token_vectors(path: Path) -> Callable[[int], np.ndarray]:
    """The table of tokens is 384 MB, which safetensors would hold in memory. So a row is read when it is needed."""
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        table = file.tell() + header["embeddings.word_embeddings.weight"]["data_offsets"][0]
    return lru_cache(maxsize=16384)(lambda token: np.fromfile(path, "<f4", WIDTH, offset=table + 4 * WIDTH * token))


class _Graph:
    def __init__(self, weight: Callable[[str], np.ndarray]) -> None:
        self._weight = weight
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def serialised(self) -> bytes:
        state = self._norm("tokens", "embeddings")
        for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
            asked = [self._linear(state, f"{layer}.attention.self.{part}") for part in ("query", "key", "value")]
            heard = self._node("MultiHeadAttention", *asked, "", "lengths", num_heads=HEADS, domain="com.microsoft")
            state = self._added(state, heard, f"{layer}.attention.output")
            inner = self._node("Gelu", self._linear(state, f"{layer}.intermediate.dense"), domain="com.microsoft")
            state = self._added(state, inner, f"{layer}.output")
        inputs = [
            helper.make_tensor_value_info("tokens", TensorProto.FLOAT, ["texts", "tokens", WIDTH]),
            helper.make_tensor_value_info("lengths", TensorProto.INT32, ["texts"]),
        ]
        output = helper.make_tensor_value_info(state, TensorProto.FLOAT, ["texts", "tokens", WIDTH])
        graph = helper.make_graph(self._nodes, "encoder", inputs, [output], self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return bytes(helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString())

    def _added(self, state: str, change: str, part: str) -> str:
        return self._norm(self._node("Add", state, self._linear(change, f"{part}.dense")), part)

    def _norm(self, state: str, part: str) -> str:
        weights = (self._weight(f"{part}.LayerNorm.{name}") for name in ("weight", "bias"))
        return self._node("LayerNormalization", state, *weights, epsilon=1e-12)

    def _linear(self, state: str, part: str) -> str:
        """Each token is rounded on its own, so a text reads the same in any batch."""
        matrix = self._weight(f"{part}.weight")
        blocks = matrix.reshape(len(matrix), -1, BLOCK)
        scales = np.abs(blocks).max(axis=2, keepdims=True) / 127
        rounded = (np.rint(blocks / scales) + 128).astype(np.uint8)
        sizes = {"N": matrix.shape[0], "K": matrix.shape[1], "block_size": BLOCK, "bits": 8, "accuracy_level": 4}
        product = self._node("MatMulNBits", state, rounded, scales[..., 0], domain="com.microsoft", **sizes)
        return self._node("Add", product, self._weight(f"{part}.bias"))

    def _node(self, operator: str, *inputs: str | np.ndarray, **settings: Any) -> str:
        name, names = str(len(self._nodes)), []
        for place, each in enumerate(inputs):
            names.append(each if isinstance(each, str) else f"{name}.{place}")
            if not isinstance(each, str):
                self._constants.append(numpy_helper.from_array(each, names[-1]))
        self._nodes.append(helper.make_node(operator, names, [name], **settings))
        return name
