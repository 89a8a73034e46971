"""The one loop that trains a network: with early stopping, resuming, and a GPU where there is one. It needs torch."""

import json
import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_features
from numpy.typing import NDArray

from recognizers.learning import files
from recognizers.learning.contract import Training, TrainingError, seed_of

Batch: TypeAlias = tuple[NDArray[Any], ...]

_WARM_UP_SHARE = 0.04
_MOMENTS = ("step", "exp_avg", "exp_avg_sq")


class Schedule(NamedTuple):
    epochs: int
    steps: int  # in an epoch
    rate: float
    decay: float = 0.01
    patience: int = 8  # epochs without a better validation loss


class Task(NamedTuple):
    batch: Callable[[np.random.Generator], Batch]  # draws one to learn from
    validation: Callable[[], Iterable[Batch]]  # the same ones each time
    loss: Callable[..., Any]  # of the network and a batch's tensors


def device_of(training: Training) -> Any:
    found = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        device = torch.device(training.device or found)
        torch.zeros(1, device=device)
    except (AssertionError, RuntimeError) as error:
        raise TrainingError(f"torch cannot use the device '{training.device}': {str(error).splitlines()[0]}") from None
    return device


def train_network(name: str, make: Callable[[], Any], task: Task, schedule: Schedule, training: Training) -> Any:
    """The network that `make` gives, with the weights of its best epoch, on the CPU."""
    device = device_of(training)
    torch.manual_seed(seed_of(training.seed, name))
    network = make().to(device)
    learned = [each for each in network.parameters() if each.requires_grad]
    optimizer = torch.optim.AdamW(learned, schedule.rate, weight_decay=schedule.decay, fused=device.type != "mps")
    checkpoint = _Checkpoint(name, network, optimizer, training)
    history = training.history[name] = checkpoint.resume()
    total = schedule.epochs * schedule.steps
    while len(history) < schedule.epochs and len(history) - _best_epoch(history) <= schedule.patience:
        torch.manual_seed(seed := seed_of(training.seed, name, len(history)))
        random, losses = np.random.default_rng(seed), []
        network.train()
        for step in range(len(history) * schedule.steps, (len(history) + 1) * schedule.steps):
            share = (step + 1) / (total + 1)
            optimizer.param_groups[0]["lr"] = schedule.rate * min(share / _WARM_UP_SHARE, 1.0, 1.4 * (1.0 - share))
            loss = _loss(network, task, task.batch(random), device)
            optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(learned, 1.0)
            optimizer.step()
            losses.append(loss.item())
            training.progress(f"Training {name}", step + 1, total)
        network.eval()
        with torch.no_grad():
            checks = [_loss(network, task, batch, device).item() for batch in task.validation()]
        history.append({"loss": float(np.mean(losses)), "validation_loss": float(np.mean(checks or losses))})
        if not math.isfinite(history[-1]["loss"]):
            raise TrainingError(f"The loss of {name} is no longer a number. Try a lower learning rate.")
        checkpoint.store(history, is_best=_best_epoch(history) == len(history) - 1)
    network.load_state_dict(checkpoint.best or network.state_dict())
    return network.cpu().eval()


def _best_epoch(history: list[dict[str, float]]) -> int:
    return int(np.argmin([each["validation_loss"] for each in history])) if history else 0


def _loss(network: Any, task: Task, batch: Batch, device: Any) -> Any:
    """Half precision, where the processor has instructions for it, nearly doubles the speed."""
    native = get_host_cpu_features().get("avx512bf16", False) if device.type == "cpu" else device.type == "cuda"
    with torch.autocast(device.type, torch.bfloat16, enabled=bool(native)):
        return task.loss(network, *(torch.from_numpy(each).to(device) for each in batch))


class _Checkpoint:
    def __init__(self, name: str, network: Any, optimizer: Any, training: Training) -> None:
        self._path = training.checkpoints and training.checkpoints / f"{name}.safetensors"
        self._network, self._optimizer = network, optimizer
        self.best: dict[str, Any] = {}

    def resume(self) -> list[dict[str, float]]:
        if not self._path or not self._path.exists():
            return []
        arrays = files.unpacked(self._path)
        tensors = {name: torch.tensor(values) for name, values in arrays.items()}
        names, state = list(self._network.state_dict()), self._optimizer.state_dict()
        self._network.load_state_dict({name: tensors[f"now.{name}"] for name in names})
        self.best = {name: tensors[f"best.{name}"] for name in names}
        stepped = [number for number in state["param_groups"][0]["params"] if f"step.{number}" in tensors]
        state["state"] = {number: {key: tensors[f"{key}.{number}"] for key in _MOMENTS} for number in stepped}
        self._optimizer.load_state_dict(state)
        return json.loads(arrays["history"].tobytes())  # type: ignore[no-any-return]

    def store(self, history: list[dict[str, float]], is_best: bool) -> None:
        now = {name: values.detach().cpu().clone() for name, values in self._network.state_dict().items()}
        self.best = now if is_best else self.best
        if not self._path:
            return
        tensors = {f"{key}.{name}": each[name] for key, each in (("now", now), ("best", self.best)) for name in now}
        for number, state in self._optimizer.state_dict()["state"].items():
            tensors |= {f"{key}.{number}": state[key].cpu() for key in _MOMENTS}
        arrays = {name: values.numpy() for name, values in tensors.items()}
        arrays["history"] = np.frombuffer(json.dumps(history).encode(), np.uint8)
        files.put(self._path, files.packed(arrays))
