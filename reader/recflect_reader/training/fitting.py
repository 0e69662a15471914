"""Training the tagger: low-rank changes to the encoder, and a linear head for each question about a token."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel, get_linear_schedule_with_warmup, logging

from recflect.core.progress import Progress
from recflect_reader.encoder import END, START, UNKNOWN, WIDTH, Tokenizer
from recflect_reader.marks import KINDS, ROLES, Marked
from recflect_reader.tagger import FARTHEST_TIE, TIE_WIDTH
from recflect_reader.training.examples import Example, example, varied

RANK, BATCH_TOKENS, HIDDEN_TOKENS = 48, 700, 0.05
RATE, RATE_OF_HEADS = 1.1e-3, 5e-3
_IGNORED = -100


class _LowRank(torch.nn.Module):
    """Added to the matrix once a batch. On a CPU that is faster than LoRA's second path for every token."""

    def __init__(self, rows: int, columns: int) -> None:
        super().__init__()
        self.up = torch.nn.Parameter(torch.zeros(rows, RANK))
        self.down = torch.nn.Parameter(torch.randn(RANK, columns) / (3 * columns) ** 0.5)

    def forward(self, weight: torch.Tensor) -> torch.Tensor:
        return torch.addmm(weight, self.up, self.down)


class _Tagger(torch.nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        # In 16 bits on a CPU, the fused attention's backward pass would take a third of all the time.
        self.encoder = AutoModel.from_pretrained(folder, add_pooling_layer=False, attn_implementation="eager")
        for name, weight in self.encoder.named_parameters():
            weight.requires_grad = weight.ndim == 1 and not name.startswith("embeddings")
        for linear in [each for each in self.encoder.modules() if isinstance(each, torch.nn.Linear)]:
            torch.nn.utils.parametrize.register_parametrization(linear, "weight", _LowRank(*linear.weight.shape))
        sizes = {"roles": len(ROLES), "starts": 1, "kinds": len(KINDS), "asks": TIE_WIDTH, "answers": TIE_WIDTH}
        self.heads = torch.nn.ModuleDict({name: torch.nn.Linear(WIDTH, size) for name, size in sizes.items()})
        self.distances = torch.nn.Parameter(torch.zeros(2 * FARTHEST_TIE + 1))

    def loss(self, batch: Sequence[Example]) -> torch.Tensor:
        device = self.distances.device

        def padded(rows: Sequence[Sequence[int]], value: int) -> torch.Tensor:
            return pad_sequence([torch.tensor(row, dtype=torch.long) for row in rows], True, value).to(device)

        ids = padded([[START, *each.ids, END] for each in batch], 1)
        shown = ids.masked_fill((torch.rand(ids.shape, device=device) < HIDDEN_TOKENS) & (ids > UNKNOWN), UNKNOWN)
        halved = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
        with torch.autocast("cpu", torch.bfloat16, enabled=halved):
            states = self.encoder(input_ids=shown, attention_mask=ids != 1).last_hidden_state[:, 1:-1]
        said = {name: head(states.float()) for name, head in self.heads.items()}
        roles = padded([each.roles for each in batch], _IGNORED)
        kinds = padded([each.kinds for each in batch], _IGNORED)
        starts = padded([each.starts for each in batch], 0)[roles > 0].float()
        total = (
            2 * functional.cross_entropy(said["roles"].mT, roles, reduction="sum")
            + functional.cross_entropy(said["kinds"].mT, kinds, reduction="sum")
            + functional.binary_cross_entropy_with_logits(said["starts"][roles > 0][:, 0], starts, reduction="sum")
        )
        for each, asks, answers in zip(batch, said["asks"], said["answers"], strict=True):
            if each.ties:
                total = total + 3 * self._tie_loss(each, asks, answers)
        return total / BATCH_TOKENS

    def _tie_loss(self, each: Example, asks: torch.Tensor, answers: torch.Tensor) -> torch.Tensor:
        means = asks.new_zeros(len(each.marks), len(asks))
        for mean, tokens in zip(means, each.marks, strict=True):
            mean[tokens.start : tokens.stop] = 1 / len(tokens)
        titles, others, tied = torch.tensor(each.ties, device=asks.device).T
        scores = ((means @ asks) @ (means @ answers).T)[titles, others] / TIE_WIDTH**0.5
        scores = scores + self.distances[(others - titles).clamp(-FARTHEST_TIE, FARTHEST_TIE) + FARTHEST_TIE]
        return functional.binary_cross_entropy_with_logits(scores, tied.float(), reduction="sum")


def train(texts: Sequence[Marked], folder: Path, epochs: int, seed: int, progress: Progress) -> dict[str, np.ndarray]:
    """The weights that changed, as `Tagger` takes them."""
    torch.manual_seed(seed)
    rng, tokenizer = random.Random(seed), Tokenizer(folder)
    batches = [batch for _ in range(epochs) for batch in _batches(varied(texts, rng), tokenizer, rng)]
    model = _Tagger(folder).to(torch.accelerator.current_accelerator(check_available=True) or "cpu")
    weights = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    groups = [
        {"params": [each for name, each in weights.items() if name.startswith("encoder") == inside], "lr": rate}
        for inside, rate in ((True, RATE), (False, RATE_OF_HEADS))
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.0, fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, len(batches) // 15, len(batches))
    for step, batch in enumerate(batches):
        torch.autograd.backward(model.loss(batch))
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0, foreach=True)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        progress.counting("Training steps", step + 1, len(batches))
    return {
        name.removeprefix("encoder.").replace("parametrizations.weight.0", "weight"): each.detach().cpu().half().numpy()
        for name, each in weights.items()
    }


def _batches(texts: Sequence[Marked], tokenizer: Tokenizer, rng: random.Random) -> Iterator[list[Example]]:
    """Texts of about one length go together, so that little is spent on padding."""
    examples = [each for text in texts if (each := example(text, tokenizer)).ids]
    batches: list[list[Example]] = [[]]
    for each in sorted(examples, key=lambda each: len(each.ids) * rng.uniform(0.95, 1.05)):
        if len(batches[-1]) * len(each.ids) > BATCH_TOKENS:
            batches.append([])
        batches[-1].append(each)
    yield from rng.sample(batches, len(batches))
