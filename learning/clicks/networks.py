"""The paper's six backbones, from torch-rechub where it has them. Knowledge joins each as up to two more fields."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch_rechub.basic.features import SequenceFeature, SparseFeature
from torch_rechub.basic.initializers import RandomNormal
from torch_rechub.models.matching import GRU4Rec
from torch_rechub.models.ranking import DCN, DIEN, AutoInt, DeepFM

from recflect.learning.clicks.features import MOODS, Fold, Rows, Vectors
from recflect.learning.clicks.fignn import FiGNN

SIZE = 16
LAYERS = {"dims": [32, SIZE], "dropout": 0.2}
SMALL = RandomNormal(0, 0.01)


class KnowledgeField(nn.Module):
    """Stands where a field's embedding table would: it looks up the adapted knowledge and learns to project it."""

    def __init__(self, vectors: np.ndarray) -> None:
        super().__init__()
        self.table = nn.Embedding.from_pretrained(torch.tensor(vectors))  # type: ignore[no-untyped-call]
        self.projection = nn.Linear(vectors.shape[1], SIZE, bias=False)
        nn.init.normal_(self.projection.weight, std=0.05)

    def forward(self, numbers: Tensor) -> Tensor:
        projected: Tensor = self.projection(self.table(numbers))
        return projected


class Fields:
    def __init__(self, fold: Fold, knowledge: Vectors | None) -> None:
        self._items = fold.items
        self.item = SparseFeature("item", self._items, SIZE, padding_idx=0, initializer=SMALL)
        self.of_user: list[Any] = [self._bag("liked", self._items), self._bag("disliked", self._items)]
        self.of_user.append(SparseFeature("mood", MOODS, SIZE, initializer=SMALL))
        if fold.user_id:
            self.of_user.append(SparseFeature("user", fold.users, SIZE, initializer=SMALL))
        self.of_item: list[Any] = [self._bag("categories", fold.categories)]
        if knowledge and knowledge.users.size:
            self.of_user.append(self._known("user_knowledge", knowledge.users))
        if knowledge and knowledge.items.size:
            self.of_item.append(self._known("item_knowledge", knowledge.items))
        self.all = [self.item, *self.of_item, *self.of_user]

    def sequence(self, name: str) -> Any:
        return SequenceFeature(name, self._items, SIZE, "concat", shared_with="item", padding_idx=0)

    def _bag(self, name: str, count: int) -> Any:
        return SequenceFeature(name, count, SIZE, "mean", padding_idx=0, initializer=SMALL)

    def _known(self, name: str, vectors: np.ndarray) -> Any:
        feature = SparseFeature(name, len(vectors), SIZE)
        feature.embed = KnowledgeField(vectors)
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


def inputs_of(rows: Rows, device: str) -> dict[str, Tensor]:
    """The tensors that the fields read, and the labels."""
    arrays = {
        **dict.fromkeys(("user", "user_knowledge"), rows.user),
        **dict.fromkeys(("item", "item_knowledge"), rows.item),
        **dict.fromkeys(("liked", "liked_in_order"), rows.liked),
        **dict.fromkeys(("disliked", "disliked_in_order"), rows.disliked),
        "categories": rows.categories,
        "mood": rows.mood,
        # GRU4Rec reads its last state, so its padding goes first.
        "latest_last": np.take_along_axis(rows.liked, np.argsort(rows.liked > 0, axis=1, kind="stable"), axis=1),
        "label": rows.label,
    }
    return {name: torch.tensor(array, dtype=torch.long, device=device) for name, array in arrays.items()}
