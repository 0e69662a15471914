"""Fitting a network, until its loss on held-out training rows stops falling."""

import copy
import math

import numpy as np
import torch
from torch import Tensor, nn

from recflect.learning.clicks.features import Clicks, Vectors
from recflect.learning.clicks.networks import NETWORKS, Fields, inputs_of

BATCH = 256
MOST_EPOCHS, PATIENCE = 40, 4
RATE, DECAY = 2e-3, 3e-4


def predict(backbone: str, clicks: Clicks, knowledge: Vectors | None, seed: int) -> np.ndarray:
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    network = NETWORKS[backbone](Fields(clicks, knowledge))
    optimizer = torch.optim.Adam(network.parameters(), RATE, weight_decay=DECAY)
    fitting, validation = clicks.fitting_and_validation(seed)
    best, best_state, best_epoch = math.inf, network.state_dict(), 0
    for epoch in range(MOST_EPOCHS):
        network.train()
        for batch in np.array_split(rng.permutation(fitting), math.ceil(len(fitting) / BATCH)):
            chances, extra_loss = _forward(network, clicks, batch)
            optimizer.zero_grad()
            torch.autograd.backward(_loss(chances, batch) + extra_loss)
            optimizer.step()
        network.eval()
        with torch.no_grad():
            loss = _loss(_forward(network, clicks, validation)[0], validation).item()
        if loss < best:
            best, best_state, best_epoch = loss, copy.deepcopy(network.state_dict()), epoch
        elif epoch - best_epoch >= PATIENCE:
            break
    network.load_state_dict(best_state)
    with torch.no_grad():
        return _forward(network, clicks, clicks.test)[0].numpy()


def _forward(network: nn.Module, clicks: Clicks, rows: np.ndarray) -> tuple[Tensor, Tensor | float]:
    """DIEN has a loss of its own besides."""
    output = network(inputs_of(clicks, rows))
    return output if isinstance(output, tuple) else (output, 0.0)


def _loss(chances: Tensor, rows: np.ndarray) -> Tensor:
    return nn.functional.binary_cross_entropy(chances, torch.tensor(rows[:, 2], dtype=torch.float32))
