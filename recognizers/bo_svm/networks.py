"""The paper's two baselines, which name the last of a run of samples. They need torch."""

from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from recognizers.bo_svm.channels import CHANNELS
from recognizers.contract import Floats
from recognizers.learning import Training
from recognizers.learning.files import Arrays
from recognizers.learning.networks import arrays_of, restored
from recognizers.learning.trainer import Batch, Schedule, Task, train_network

_BATCH, _ANSWERED_AT_ONCE = 128, 2048
_RATE = 5e-3


class _Recurrent(nn.Module):  # type: ignore[misc]
    def __init__(self, method: str, hidden: int, classes: int) -> None:
        super().__init__()
        both = method == "cnn_bilstm"
        convolution = [nn.Conv1d(len(CHANNELS), hidden, 3, padding=1), nn.ReLU(), nn.MaxPool1d(2, ceil_mode=True)]
        self.front = nn.Sequential(*convolution if both else ())
        self.memory = nn.LSTM(hidden if both else len(CHANNELS), hidden, batch_first=True, bidirectional=both)
        self.head = nn.Linear(hidden * (1 + both), classes)

    def forward(self, runs: Any) -> Any:
        _, (last, _) = self.memory(self.front(runs.transpose(1, 2)).transpose(1, 2))
        return self.head(last.transpose(0, 1).flatten(1))


def trained(
    shape: tuple[str, int, int],
    epochs: int,
    taught: tuple[Floats, NDArray[Any]],
    checks: tuple[Floats, NDArray[Any]],
    training: Training,
) -> Arrays:
    """`shape` is the method, the hidden units and the number of classes. Examples are scaled runs and their classes."""
    runs, classes = taught

    def batch(random: np.random.Generator) -> Batch:
        rows = random.integers(len(runs), size=_BATCH)
        return runs[rows].astype(np.float32), classes[rows]

    task = Task(
        batch,
        lambda: [(checks[0].astype(np.float32), checks[1])] if len(checks[1]) else [],
        lambda network, some, right: nn.functional.cross_entropy(network(some), right),
    )
    schedule = Schedule(epochs, max(len(runs) // _BATCH, 8), _RATE)
    return arrays_of(train_network(shape[0], partial(_Recurrent, *shape), task, schedule, training))


class Network:
    def __init__(self, arrays: Arrays, shape: tuple[str, int, int], width: int) -> None:
        self._network, self.width = restored(partial(_Recurrent, *shape), arrays), width

    def margins(self, runs: Floats) -> Floats:
        """As `Machine.margins`. A lead of 4 in logits is about as sure as a machine's margin of 1."""
        parts = torch.tensor(runs, dtype=torch.float32).split(_ANSWERED_AT_ONCE)
        logits = torch.cat([self._network(part) for part in parts]).numpy().astype(float) / 4.0
        return np.asarray(logits[:, :, None] - logits[:, None, :])
