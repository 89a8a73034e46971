"""The network of `network.py` again, in torch, to be trained."""

from typing import Any

import numpy as np
import torch
from torch.nn import functional

from recognizers.sequence.lessons import IGNORED
from recognizers.sequence.network import Weights


def fresh_weights(inputs: int, width: int, dilations: tuple[int, ...], seed: int) -> Weights:
    """With no outputs yet."""
    random, depth = np.random.default_rng(seed), len(dilations)

    def drawn(size: float, *shape: int) -> Any:
        return random.normal(0.0, size / np.sqrt(shape[-2]), shape).astype(np.float32)

    def zeros(*shape: int) -> Any:
        return np.zeros(shape, np.float32)

    layers = drawn(0.7, depth, 3, width, width), zeros(depth, width), drawn(0.2, depth, width, width)
    entry = drawn(0.7, inputs, width), zeros(width)
    return Weights(*entry, *layers, zeros(depth, width), zeros(width, 0), zeros(0), np.array(dilations))


class Twin(torch.nn.Module):  # type: ignore[misc]
    """Starts from these weights, with further outputs where there are more classes than before."""

    def __init__(self, weights: Weights, classes: list[int]) -> None:
        super().__init__()
        added = sum(classes) - len(weights.exit_bias)
        weights = weights._replace(
            exit=np.pad(weights.exit, ((0, 0), (0, added))), exit_bias=np.pad(weights.exit_bias, (0, added))
        )
        self.numbers = torch.nn.ParameterList(torch.tensor(each) for each in weights[:-1])
        self.dilations, self.classes = weights.dilations.tolist(), classes

    def forward(self, features: Any, present: Any) -> Any:
        """Step, sequence and feature. Past a sequence's end each layer is zero, as at the end of a flight."""
        entry, entry_bias, *layers, leave, leave_bias = self.numbers
        values = functional.linear(features.float(), entry.T, entry_bias)
        present, steps = present[..., None].to(values.dtype), len(values)
        for dilation, spread, spread_bias, mix, mix_bias in zip(self.dilations, *layers, strict=True):
            values = values * present
            padded = functional.pad(values, (0, 0, 0, 0, dilation, dilation))
            taps = torch.cat([padded[:steps], values, padded[2 * dilation :]], 2)
            hidden = functional.linear(taps, spread.flatten(0, 1).T, spread_bias).relu()
            values = values + functional.linear(hidden, mix.T, mix_bias)
        return functional.linear(values, leave.T, leave_bias)

    def loss(self, features: Any, present: Any, targets: Any) -> Any:
        scores = self(features, present).flatten(0, 1).float().split(self.classes, 1)
        targets = targets.flatten(0, 1).long()
        losses = [
            functional.cross_entropy(own, targets[:, tier], ignore_index=IGNORED, reduction="sum")
            for tier, own in enumerate(scores)
        ]
        return sum(losses) / present.sum()

    def weights(self) -> Weights:
        """In half precision, as they are stored."""
        return Weights(*(each.detach().half().numpy() for each in self.numbers), np.array(self.dilations))  # type: ignore[call-arg]
