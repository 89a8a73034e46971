"""DualView-LiteNet, with its baselines and ablations as settings. It needs torch."""

import math
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import nn

from recognizers.contract import Floats
from recognizers.dualview.drawing import Pictures, pictures_of
from recognizers.learning import Training
from recognizers.learning.files import Arrays
from recognizers.learning.networks import arrays_of, restored
from recognizers.learning.trainer import Batch, Schedule, Task, train_network

if TYPE_CHECKING:
    from recognizers.dualview.settings import Settings

_ACTIVATIONS = {"relu": nn.ReLU, "sigmoid": nn.Sigmoid, "tanh": nn.Tanh}
_FUSIONS = {"concat": lambda top, side: torch.cat([top, side], 1), "add": torch.add, "multiply": torch.mul}
_MOST_HEADS = 4
_PICTURES_FOR_NORMS = 256


class LiteNet(nn.Module):  # type: ignore[misc]
    """Each group of classes has a softmax of its own, in which `none` has the logit 0."""

    def __init__(self, settings: "Settings", groups: list[list[int]], sample: Pictures | None = None) -> None:
        super().__init__()
        self.groups, self.fusion, self.crossed = groups, settings.fusion, settings.attention == "cross"
        colours = np.eye(3) if sample is None else sample.reshape(-1, 3)
        self.register_buffer("mean", torch.tensor(colours.mean(axis=0), dtype=torch.float32))
        self.register_buffer("deviation", torch.tensor(colours.std(axis=0) + 1e-3, dtype=torch.float32))
        self.branches = nn.ModuleList(_branch(settings) for _ in range(1 if settings.shared else 2))
        width, side = settings.widths[-1], settings.size >> len(settings.widths)
        self.attentions = nn.ModuleList(
            nn.MultiheadAttention(width, math.gcd(width, _MOST_HEADS), batch_first=True)
            for _ in range(0 if settings.attention == "none" else 2)
        )
        features, layers = width * side * side * (2 if settings.fusion == "concat" else 1), []
        for hidden in settings.hidden:
            layers += [nn.Linear(features, hidden), _ACTIVATIONS[settings.activation](), nn.Dropout(settings.dropout)]
            features = hidden
        self.head = nn.Sequential(*layers, nn.Linear(features, sum(map(len, groups))))

    def forward(self, pictures: Any) -> list[Any]:
        """From example, view, row, column and colour, to each group's log shares, with that of `none` last."""
        views = ((pictures.transpose(0, 1).flatten(0, 1) - self.mean) / self.deviation).permute(0, 3, 1, 2)
        maps = [branch(own) for branch, own in zip(self.branches, views.chunk(len(self.branches)), strict=True)]
        tokens = torch.cat([each.permute(0, 2, 3, 1).flatten(1, 2) for each in maps]).chunk(2)
        if self.attentions:
            pairs = zip(self.attentions, tokens, tokens[::-1] if self.crossed else tokens, strict=True)
            tokens = [own + attend(own, other, other, need_weights=False)[0] for attend, own, other in pairs]
        logits = self.head(_FUSIONS[self.fusion](*(each.flatten(1) for each in tokens))).float()
        return [nn.functional.pad(logits[:, own], (0, 1)).log_softmax(1) for own in self.groups]

    def shares(self, pictures: Pictures) -> Floats:
        with torch.inference_mode():
            logs = torch.cat([each[:, :-1] for each in self(torch.from_numpy(pictures))], 1)
        return np.asarray(logs.exp().numpy()[:, np.argsort(np.concatenate(self.groups))], float)


def _branch(settings: "Settings") -> Any:
    layers = []
    for before, width in zip((3, *settings.widths), settings.widths, strict=False):
        convolution = nn.Conv2d(before, width, settings.kernel, padding=settings.kernel // 2, bias=False)
        # Pooling commutes with a rising activation, and coming first it leaves the rest a quarter of the work.
        layers += [convolution, nn.MaxPool2d(2), nn.BatchNorm2d(width), _ACTIVATIONS[settings.activation]()]
    return nn.Sequential(*layers)


def _loss(network: LiteNet, pictures: Any, shares: Any, known: Any) -> Any:
    total = 0.0
    for own, logs in zip(network.groups, network(pictures), strict=True):
        wanted = torch.cat([shares[:, own], (1.0 - shares[:, own].sum(1, keepdim=True)).clamp(min=0.0)], 1)
        total -= ((wanted * logs).sum(1) * known[:, own].amin(1)).mean()
    return total


def fit(settings: "Settings", groups: list[list[int]], taught: Arrays, checks: Arrays, training: Training) -> Arrays:
    def batch(examples: Arrays, rows: Any) -> Batch:
        return pictures_of(examples["curves"][rows], settings.size), examples["shares"][rows], examples["known"][rows]

    def validation() -> Iterator[Batch]:
        for start in range(0, len(checks.get("curves", ())), settings.batch):
            yield batch(checks, slice(start, start + settings.batch))

    count = len(taught["curves"])
    task = Task(lambda random: batch(taught, random.integers(count, size=settings.batch)), validation, _loss)
    schedule = Schedule(settings.epochs, settings.steps or math.ceil(count / settings.batch), settings.rate)
    sample = batch(taught, slice(0, count, count // _PICTURES_FOR_NORMS + 1))[0]
    return arrays_of(train_network("litenet", partial(LiteNet, settings, groups, sample), task, schedule, training))


def adopted(settings: "Settings", groups: list[list[int]], arrays: Arrays) -> Any:
    return restored(partial(LiteNet, settings, groups), arrays)
