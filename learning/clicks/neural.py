"""Fitting a network, on a CUDA GPU if PyTorch finds one, until its loss on held-out training rows stops falling."""

import copy
import math

import numpy as np
import torch
from torch import Tensor, nn

from recflect.learning.clicks.features import Fold, Vectors
from recflect.learning.clicks.networks import NETWORKS, Fields, inputs_of

LARGEST_BATCH, FEWEST_BATCHES, SMALLEST_BATCH = 4096, 16, 32
MOST_EPOCHS, PATIENCE = 30, 2
RATE, DECAY = 1e-2, 1e-4
# Most ids have a few rows each. A history, above all, names its sitting, whose labels a network would learn by heart.
ID_RATE, ID_DECAYS = 2e-3, {"user": 1e-3, "item": 3e-4, "liked": 2e-2, "disliked": 2e-2}
# The share of rows whose item id is hidden, as in DropoutNet. A network that always has the id can't do without it.
ID_DROPOUT = 0.5

Inputs = dict[str, Tensor]


def predict(backbone: str, fold: Fold, knowledge: Vectors | None, seed: int) -> np.ndarray:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(seed)
    network = NETWORKS[backbone](Fields(fold, knowledge)).to(device)
    fitting, validation, test = (inputs_of(rows, device) for rows in (*fold.fitting_and_validation(), fold.test))
    _fit(network, fitting, _some_ids_hidden(validation))
    seen = torch.isin(test["item"], fitting["item"])
    return _chances(network, {**test, "item": test["item"] * seen}).cpu().numpy()


def _fit(network: nn.Module, fitting: Inputs, validation: Inputs) -> None:
    optimizer = _optimizer(network)
    count, device = len(fitting["label"]), fitting["label"].device
    batches = max(math.ceil(count / LARGEST_BATCH), min(FEWEST_BATCHES, math.ceil(count / SMALLEST_BATCH)))
    best, best_state, best_epoch = math.inf, network.state_dict(), 0
    for epoch in range(MOST_EPOCHS):
        network.train()
        inputs = _some_ids_hidden(fitting)
        for chosen in torch.randperm(count, device=device).tensor_split(batches):
            batch = {name: each[chosen] for name, each in inputs.items()}
            chances, extra_loss = _forward(network, batch)
            optimizer.zero_grad()
            torch.autograd.backward(_loss(chances, batch) + extra_loss)
            optimizer.step()
        loss = _loss(_chances(network, validation), validation).item()
        if loss < best:
            best, best_state, best_epoch = loss, copy.deepcopy(network.state_dict()), epoch
        elif epoch - best_epoch >= PATIENCE:
            break
    network.load_state_dict(best_state)


def _optimizer(network: nn.Module) -> torch.optim.Adam:
    others: list[Tensor] = []
    groups: list[dict[str, object]] = [{"params": others}]
    for name, weights in network.named_parameters():
        if decay := ID_DECAYS.get(name.removesuffix(".weight").rpartition("embed_dict.")[2]):
            groups.append({"params": [weights], "lr": ID_RATE, "weight_decay": decay})
        else:
            others.append(weights)
    return torch.optim.Adam(groups, RATE, weight_decay=DECAY, fused=True)


def _some_ids_hidden(inputs: Inputs) -> Inputs:
    items = inputs["item"]
    return {**inputs, "item": items * (torch.rand(len(items), device=items.device) >= ID_DROPOUT)}


def _chances(network: nn.Module, inputs: Inputs) -> Tensor:
    network.eval()
    parts = zip(*(torch.split(each, LARGEST_BATCH) for each in inputs.values()), strict=True)
    with torch.no_grad():
        return torch.cat([_forward(network, dict(zip(inputs, part, strict=True)))[0].reshape(-1) for part in parts])


def _forward(network: nn.Module, inputs: Inputs) -> tuple[Tensor, Tensor | float]:
    """Return the chances, and the loss of its own that DIEN has besides."""
    output = network(inputs)
    return output if isinstance(output, tuple) else (output, 0.0)


def _loss(chances: Tensor, inputs: Inputs) -> Tensor:
    return nn.functional.binary_cross_entropy(chances, inputs["label"].float())
