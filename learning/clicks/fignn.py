"""Fi-GNN (Li et al., CIKM 2019). No packaged library has it: FuxiCTR's is in its repository, not in its wheel."""

from typing import Any

import torch
from torch import Tensor, nn
from torch_rechub.basic.layers import EmbeddingLayer

STEPS = 2


class FiGNN(nn.Module):
    """Each field is a node. Nodes exchange their states along attention-weighted edges, then each casts a vote."""

    def __init__(self, features: list[Any]) -> None:
        super().__init__()
        fields, size = len(features), features[0].embed_dim
        self.features, self.embedding = features, EmbeddingLayer(features)
        self.attention = nn.MultiheadAttention(size, num_heads=2, batch_first=True)
        self.edge = nn.Linear(size, 2, bias=False)
        self.outward, self.inward = (nn.Parameter(torch.randn(fields, size, size) / size**0.5) for _ in range(2))
        self.bias = nn.Parameter(torch.zeros(size))
        self.update = nn.GRUCell(size, size)
        self.vote, self.weight = nn.Linear(size, 1), nn.Linear(fields * size, fields)

    def forward(self, inputs: dict[str, Tensor]) -> Tensor:
        embedded = self.embedding(inputs, self.features)
        first = state = embedded + torch.relu(self.attention(embedded, embedded, embedded, need_weights=False)[0])
        ends = self.edge(first)
        scores = nn.functional.leaky_relu(ends[:, :, :1] + ends[:, None, :, 1])
        own = torch.eye(len(self.features), dtype=torch.bool, device=scores.device)
        edges = scores.masked_fill(own, -torch.inf).softmax(dim=-1)
        for _ in range(STEPS):
            sent = torch.einsum("bfi,fio->bfo", state, self.outward)
            received = torch.einsum("bfi,fio->bfo", edges @ sent, self.inward) + self.bias
            state = self.update(received.flatten(0, 1), state.flatten(0, 1)).view_as(state) + first
        return torch.sigmoid((torch.sigmoid(self.weight(state.flatten(1))) * self.vote(state)[:, :, 0]).sum(dim=1))
