"""The training loop. Examples go through one at a time, which on a CPU wastes nothing on padding."""

import json
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict, set_peft_model_state_dict
from transformers import AutoModelForCausalLM, AutoTokenizer, logging

from recflect.core.errors import InputError
from recflect.core.paths import user_path
from recflect.core.progress import Progress
from recflect.core.seeds import digest
from recflect.learning.jobs import LoraOptions
from recflect.learning.tuning.examples import Example
from recflect.models.embedded.weights import CHECKPOINT, model_folder

CHECKPOINT_SECONDS = 30
VALIDATIONS = 3
LONGEST_EXAMPLE = 4096

Losses = list[dict[str, Any]]


@dataclass(frozen=True)
class Tokens:
    """The answer is the last `answer` tokens, its end marker among them."""

    ids: torch.Tensor
    answer: int


def encode(tokenizer: Any, example: Example) -> Tokens:
    prompt = tokenizer.apply_chat_template(example.chat[:-1], add_generation_prompt=True, tokenize=False)
    asked = tokenizer.encode(prompt, add_special_tokens=False)
    answer = [*tokenizer.encode(example.answer.replace("<|", "< |"), add_special_tokens=False), tokenizer.eos_token_id]
    if len(asked) + len(answer) > LONGEST_EXAMPLE:
        raise InputError(f"An example of user {example.user} is over {LONGEST_EXAMPLE} tokens. Lower --window.")
    return Tokens(torch.tensor([asked + answer]), len(answer))


def answer_loss(model: Any, tokens: Tokens) -> torch.Tensor:
    """The mean over the answer's tokens, so that a long review does not outweigh a short one."""
    ids = tokens.ids.to(model.device)
    logits = model(input_ids=ids[:, :-1], logits_to_keep=tokens.answer, use_cache=False).logits
    return torch.nn.functional.cross_entropy(logits[0].float(), ids[0, -tokens.answer :])


def tune(
    base: str,
    training: Sequence[Example],
    validation: Sequence[Example],
    options: LoraOptions,
    seed: int,
    out: Path,
    progress: Progress,
) -> tuple[str, Losses]:
    """Returns the kind of device, and the losses. Until it is done, `out` holds a checkpoint to go on from."""
    torch.manual_seed(seed)
    tokenizer, model = _load(base, options.rank, progress)
    learned, held = ([encode(tokenizer, example) for example in each] for each in (training, validation))
    rng = np.random.default_rng(seed)
    steps = options.steps or math.ceil(options.epochs * len(learned) / options.batch)
    order = np.concatenate(
        [rng.permutation(len(learned)) for _ in range(math.ceil(steps * options.batch / len(learned)))]
    )
    loop = _Loop(model, out, digest(base, seed, options.model_dump(), [example.chat for example in training]))
    if loop.restore():
        progress.note(f"Going on from the checkpoint at step {loop.step}.")
    else:
        loop.validate(held)
    while loop.step < steps:
        warm_up, cool_down = (loop.step + 1) / max(1, steps // 20), 1 - loop.step / steps
        batch = order[loop.step * options.batch : (loop.step + 1) * options.batch]
        loop.learn([learned[index] for index in batch], options.learning_rate * min(warm_up, cool_down))
        if loop.step == steps or loop.step % max(10, math.ceil(steps / VALIDATIONS)) == 0:
            progress.note(f"Step {loop.step}: validation loss {loop.validate(held):.3f}")
        loop.checkpoint()
        progress.counting("Training steps", loop.step, steps)
    loop.finish(str(user_path(base).resolve()) if user_path(base).is_dir() else base)
    return model.device.type.upper().replace("CUDA", "GPU"), loop.losses


def _load(base: str, rank: int, progress: Progress) -> tuple[Any, Any]:
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    folder = model_folder(base, progress)
    device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32).to(device)
    config = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear", task_type="CAUSAL_LM")
    return AutoTokenizer.from_pretrained(folder), get_peft_model(model, config)


class _Loop:
    def __init__(self, model: Any, out: Path, identity: str) -> None:
        self._model, self._out, self._identity = model, out, identity
        self._weights = [each for each in model.parameters() if each.requires_grad]
        self._optimizer = torch.optim.AdamW(self._weights, weight_decay=0.0)
        self._recent: list[float] = []
        self._saved_at = -math.inf
        self.step = 0
        self.losses: Losses = []

    def learn(self, batch: Sequence[Tokens], rate: float) -> None:
        for tokens in batch:
            loss = answer_loss(self._model, tokens)
            torch.autograd.backward(loss / len(batch))
            self._recent.append(loss.item())
        if not math.isfinite(torch.nn.utils.clip_grad_norm_(self._weights, 1.0)):
            raise InputError("Training diverged. Lower --learning-rate, and name a new --out.")
        self._optimizer.param_groups[0]["lr"] = rate
        self._optimizer.step()
        self._optimizer.zero_grad()
        self.step += 1

    def validate(self, held: Sequence[Tokens]) -> float:
        with torch.no_grad():
            loss = float(np.mean([answer_loss(self._model, tokens).item() for tokens in held]))
        training = float(np.mean(self._recent)) if self._recent else None
        self.losses.append({"step": self.step, "training": training, "validation": loss})
        self._recent = []
        return loss

    def checkpoint(self) -> None:
        if time.monotonic() - self._saved_at < CHECKPOINT_SECONDS:
            return
        state = {
            "identity": self._identity,
            "adapter": get_peft_model_state_dict(self._model),
            "optimizer": self._optimizer.state_dict(),
            "place": (self.step, self.losses, self._recent),
        }
        partial = self._out.resolve().with_name(f".{self._out.resolve().name}.partial")
        try:
            self._out.mkdir(parents=True, exist_ok=True)
            torch.save(state, partial)
            partial.replace(self._out / CHECKPOINT)
        except (OSError, RuntimeError) as error:
            raise InputError(f"Can't write to {self._out}: {error}. Free some space, and run this again.") from None
        self._saved_at = time.monotonic()

    def restore(self) -> bool:
        if not (self._out / CHECKPOINT).exists():
            return False
        state = torch.load(self._out / CHECKPOINT, map_location="cpu", weights_only=True)
        if state["identity"] != self._identity:
            raise InputError(f"{self._out} holds the checkpoint of a different training. Name another --out.")
        set_peft_model_state_dict(self._model, state["adapter"])
        self._optimizer.load_state_dict(state["optimizer"])
        self.step, self.losses, self._recent = state["place"]
        return True

    def finish(self, base: str) -> None:
        self._model.peft_config["default"].base_model_name_or_path = base
        self._model.save_pretrained(self._out, save_embedding_layers=False)
        (self._out / "README.md").unlink(missing_ok=True)  # peft's empty model card
        (self._out / "losses.json").write_text(json.dumps(self.losses, indent=2))
        (self._out / CHECKPOINT).unlink()
