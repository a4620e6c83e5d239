"""The training loop that every stage shares: AdamW, early stopping, checkpoints."""

import math
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from annotation_platform.spans.errors import InputError
from annotation_platform.spans.formats.common.files import replacing
from annotation_platform.spans.learning.model import OnProgress, Progress
from annotation_platform.spans.learning.settings import Settings
from annotation_platform.spans.learning.windows import batches_by_length

CHECKPOINT_SECONDS = 300.0
_WARM_UP = 0.1
_WEIGHT_DECAY = 0.01
_HEAD_SPEED = 10  # the head starts from nothing, while the encoder only has to adjust


@dataclass(frozen=True, slots=True)
class Stage:
    name: str
    network: nn.Module
    epochs: int
    lengths: Sequence[int]  # of each passage
    loss: Callable[[list[int]], Tensor]  # of a batch of passages
    dev_f1: Callable[[], float] | None = None


@dataclass(slots=True)
class _State:
    step: int = 0
    best_f1: float = 0.0
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    epochs_without_gain: int = 0


def run_stage(stage: Stage, settings: Settings, checkpoint: Path, on_progress: OnProgress) -> None:
    """Leaves the network with the weights that did best on dev, or else the last."""
    network = stage.network
    optimizer = _optimizer(network, settings)
    per_epoch = math.ceil(len(stage.lengths) / settings.batch_size)
    steps = per_epoch * stage.epochs
    state = _resume(checkpoint, network, optimizer) if checkpoint.exists() else _State()
    saved_at = time.monotonic()
    batches: list[list[int]] = []
    while state.step < steps and state.epochs_without_gain < settings.patience:
        epoch, place = divmod(state.step, per_epoch)
        # All chance follows from seed and step, so a resumed run equals an unbroken one.
        if place == 0 or not batches:
            chance = random.Random(f"{settings.seed} {epoch}")
            batches = batches_by_length(stage.lengths, settings.batch_size, chance)
            network.train()
        torch.manual_seed(random.Random(f"{settings.seed} step {state.step}").getrandbits(32))
        _set_pace(optimizer, state.step, steps)
        loss = _descend(stage.loss(batches[place]), network, optimizer)
        state.step += 1
        dev_f1 = None
        if stage.dev_f1 and state.step % per_epoch == 0:
            dev_f1 = stage.dev_f1()
            _judge(state, dev_f1, network)
        if time.monotonic() - saved_at >= CHECKPOINT_SECONDS or state.step % per_epoch == 0:
            _save(checkpoint, state, network, optimizer)
            saved_at = time.monotonic()
        tokens = sum(stage.lengths[index] for index in batches[place])
        on_progress(Progress(stage.name, state.step, steps, loss, dev_f1, tokens))
    if state.best_weights:
        network.load_state_dict(state.best_weights)


def _optimizer(network: nn.Module, settings: Settings) -> torch.optim.AdamW:
    groups: dict[tuple[float, float], list[Tensor]] = {}
    for name, parameter in network.named_parameters():
        peak = settings.learning_rate * (_HEAD_SPEED if name.startswith("head.") else 1)
        decay = _WEIGHT_DECAY if parameter.dim() > 1 else 0.0
        groups.setdefault((peak, decay), []).append(parameter)
    options = [
        {"params": parameters, "peak": peak, "weight_decay": decay}
        for (peak, decay), parameters in groups.items()
    ]
    return torch.optim.AdamW(options, fused=True)


def _set_pace(optimizer: torch.optim.AdamW, step: int, steps: int) -> None:
    """Up in a straight line, then down in one."""
    rising = math.ceil(steps * _WARM_UP)
    share = min((step + 1) / rising, (steps - step) / max(1, steps - rising))
    for group in optimizer.param_groups:
        group["lr"] = group["peak"] * share


def _descend(loss: Tensor, network: nn.Module, optimizer: torch.optim.AdamW) -> float:
    if not math.isfinite(value := loss.item()):
        raise InputError("the loss is no longer a number; lower learning_rate")
    torch.autograd.backward(loss)
    nn.utils.clip_grad_norm_(network.parameters(), 1.0)
    optimizer.step()
    optimizer.zero_grad()
    return value


def _judge(state: _State, dev_f1: float, network: nn.Module) -> None:
    """Patience starts with the first right span: on few examples, early epochs find none."""
    if dev_f1 > state.best_f1:
        state.best_f1, state.epochs_without_gain = dev_f1, 0
        weights = network.state_dict().items()
        state.best_weights = {name: tensor.to("cpu", copy=True) for name, tensor in weights}
    elif state.best_f1 > 0:
        state.epochs_without_gain += 1


def _save(path: Path, state: _State, network: nn.Module, optimizer: torch.optim.AdamW) -> None:
    """One file, replaced whole, so that a kill at any moment leaves a usable checkpoint."""
    for torn in path.parent.glob(".*.part"):
        torn.unlink()
    progress = [state.step, state.best_f1, state.best_weights, state.epochs_without_gain]
    with replacing(path) as scratch, scratch.open("wb") as file:
        torch.save([progress, network.state_dict(), optimizer.state_dict()], file)


def _resume(path: Path, network: nn.Module, optimizer: torch.optim.AdamW) -> _State:
    stored: list[Any] = torch.load(path, map_location="cpu", weights_only=True)
    progress, weights, moments = stored
    network.load_state_dict(weights)
    optimizer.load_state_dict(moments)
    return _State(*progress)
