"""The paper's six backbones, from torch-rechub where it has them. Knowledge joins each as two more fields."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch_rechub.basic.features import SequenceFeature, SparseFeature
from torch_rechub.basic.initializers import RandomNormal
from torch_rechub.models.matching import GRU4Rec
from torch_rechub.models.ranking import DCN, DIEN, AutoInt, DeepFM

from recflect.learning.clicks.features import Clicks, Vectors
from recflect.learning.clicks.fignn import FiGNN

SIZE = 16
LAYERS = {"dims": [32, SIZE], "dropout": 0.2}
SMALL = RandomNormal(0, 0.01)


class KnowledgeAdapter(nn.Module):
    """Stands where a field's embedding table would: it looks up the frozen vector and learns to reduce it."""

    def __init__(self, vectors: np.ndarray) -> None:
        super().__init__()
        self.table = nn.Embedding.from_pretrained(
            torch.tensor(vectors / np.sqrt(vectors.shape[1]), dtype=torch.float32)
        )  # type: ignore[no-untyped-call]
        self.layers = nn.Sequential(
            nn.Linear(vectors.shape[1], 2 * SIZE), nn.ReLU(), nn.Dropout(0.2), nn.Linear(2 * SIZE, SIZE, bias=False)
        )

    def forward(self, numbers: Tensor) -> Tensor:
        reduced: Tensor = self.layers(self.table(numbers - 1))
        return reduced


class Fields:
    def __init__(self, clicks: Clicks, knowledge: Vectors | None) -> None:
        self._items = len(clicks.categories)
        self.item = SparseFeature("item", self._items, SIZE, padding_idx=0, initializer=SMALL)
        user = SparseFeature("user", len(clicks.liked), SIZE, initializer=SMALL)
        self.of_user: list[Any] = [user, self._bag("liked", self._items), self._bag("disliked", self._items)]
        self.of_item: list[Any] = [self._bag("categories", int(clicks.categories.max()) + 1)]
        if knowledge:
            self.of_user.append(self._adapted("user_knowledge", knowledge.users))
            self.of_item.append(self._adapted("item_knowledge", knowledge.items))
        self.all = [self.item, *self.of_item, *self.of_user]

    def sequence(self, name: str) -> Any:
        return SequenceFeature(name, self._items, SIZE, "concat", shared_with="item", padding_idx=0)

    def _bag(self, name: str, count: int) -> Any:
        return SequenceFeature(name, count, SIZE, "mean", padding_idx=0, initializer=SMALL)

    def _adapted(self, name: str, vectors: np.ndarray) -> Any:
        feature = SparseFeature(name, len(vectors) + 1, SIZE)
        feature.embed = KnowledgeAdapter(vectors)
        return feature


class TwoTowers(nn.Module):
    """The library's GRU4Rec ranks items. A linear head on its two towers makes it predict a click."""

    def __init__(self, fields: Fields) -> None:
        super().__init__()
        of_item = [fields.item, *fields.of_item]
        self.towers = GRU4Rec(fields.of_user, [fields.sequence("latest_last")], of_item, [], dict(LAYERS))
        self.head = nn.Linear(SIZE * (1 + 2 * len(of_item)), 1)

    def forward(self, inputs: dict[str, Tensor]) -> Tensor:
        self.towers.mode = "user"
        user = self.towers(inputs)
        item = self.towers.embedding(inputs, self.towers.item_features)
        return torch.sigmoid(self.head(torch.cat([user, item.flatten(1), (item * user[:, None]).flatten(1)], 1))[:, 0])


NETWORKS: dict[str, Callable[[Fields], nn.Module]] = {
    "dien": lambda f: DIEN(
        f.all[1:], [f.sequence("liked_in_order")], [f.sequence("disliked_in_order")], [f.item], LAYERS
    ),
    "gru4rec": TwoTowers,
    "autoint": lambda f: AutoInt(f.all, [], num_layers=2, mlp_params=LAYERS),
    "fignn": lambda f: FiGNN(f.all),
    "dcn": lambda f: DCN(f.all, 2, LAYERS),
    "deepfm": lambda f: DeepFM(f.all, f.all, LAYERS),
}


def inputs_of(clicks: Clicks, rows: np.ndarray) -> dict[str, Tensor]:
    users, items = rows[:, 0], rows[:, 1]
    liked, disliked = clicks.liked[users], clicks.disliked[users]
    arrays = {
        **dict.fromkeys(("user", "user_knowledge"), users),
        **dict.fromkeys(("item", "item_knowledge"), items),
        **dict.fromkeys(("liked", "liked_in_order"), liked),
        **dict.fromkeys(("disliked", "disliked_in_order"), disliked),
        "categories": clicks.categories[items],
        # GRU4Rec reads its last state, so its padding goes first.
        "latest_last": np.take_along_axis(liked, np.argsort(liked > 0, axis=1, kind="stable"), axis=1),
    }
    return {name: torch.tensor(array) for name, array in arrays.items()}
