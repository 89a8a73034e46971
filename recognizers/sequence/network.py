"""Runs a stack of dilated convolutions without torch. New steps change only the outputs within its reach of the end."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recognizers.compiled import kernel
from recognizers.contract import Singles


class Weights(NamedTuple):
    """Matrices are input by output. Each layer is x + mix(relu(spread(x before, x, x after)))."""

    entry: Singles
    entry_bias: Singles
    spread: Singles  # layer, tap, input, output
    spread_bias: Singles
    mix: Singles
    mix_bias: Singles
    exit: Singles
    exit_bias: Singles
    dilations: NDArray[np.int64]

    @classmethod
    def among(cls, arrays: Mapping[str, NDArray[Any]], prefix: str) -> "Weights":
        *numbers, dilations = (arrays[f"{prefix}.{name}"] for name in cls._fields)
        return cls(*(np.array(each, np.float32) for each in numbers), np.array(dilations, np.int64))  # type: ignore[call-arg, arg-type]

    @property
    def reach(self) -> int:
        return int(self.dilations.sum())

    def check(self, inputs: int, outputs: int) -> None:
        depth, width = self.mix_bias.shape
        layers = (depth, 3, width, width), (depth, width), (depth, width, width), (depth, width)
        expected = [(inputs, width), (width,), *layers, (width, outputs), (outputs,), (depth,)]
        if [each.shape for each in self] != expected or not 1 <= self.dilations.min() <= self.dilations.max() <= 1024:
            raise ValueError("the shapes of its weights do not fit together")
        if not all(np.isfinite(each).all() for each in self):
            raise ValueError("some of its weights are not numbers")


class Network:
    """One sequence's activations. Row 0 of `scores` is step `first`; older ones are forgotten."""

    def __init__(self, weights: Weights, keep: int) -> None:
        self._weights, self._margin = weights, int(weights.dilations.max())
        self._keep = max(keep, weights.reach + self._margin)
        self.first = self.count = 0
        self._allocate(2 * self._keep)

    def extend(self, features: Singles) -> None:
        held = self.count - self.first
        if held + len(features) > len(self.scores):
            layers, scores, kept = self._layers, self.scores, min(held, self._keep)
            self._allocate(max(2 * self._keep, kept + len(features)))
            self._layers[:, : self._margin + kept] = layers[:, held - kept : self._margin + held]
            self.scores[:kept] = scores[held - kept : held]
            self.first, held = self.count - kept, kept
        _advance(features, held, self._margin, self._layers, self.scores, *self._weights)
        self.count += len(features)

    def _allocate(self, rows: int) -> None:
        depth, width = self._weights.mix_bias.shape
        self._layers = np.zeros((depth + 1, rows + 2 * self._margin, width), np.float32)
        self.scores = np.zeros((rows, len(self._weights.exit_bias)), np.float32)


@kernel
def _advance(
    features: Singles,
    held: int,
    margin: int,
    layers: Singles,
    scores: Singles,
    entry: Singles,
    entry_bias: Singles,
    spread: Singles,
    spread_bias: Singles,
    mix: Singles,
    mix_bias: Singles,
    leave: Singles,
    leave_bias: Singles,
    dilations: NDArray[np.int64],
) -> None:
    """`layers` has a margin of zeros at each end, which is what the network was trained to see there."""
    start, end = margin + held, margin + held + len(features)
    _fill(layers[0, start:end], entry_bias)
    _add_product(features, entry, layers[0, start:end])
    room = np.empty((len(features) + dilations.sum(), len(entry_bias)), np.float32)
    for layer in range(len(dilations)):
        start = max(start - dilations[layer], margin)
        hidden, below, above = room[: end - start], layers[layer], layers[layer + 1, start:end]
        _fill(hidden, spread_bias[layer])
        for tap in range(3):
            shift = (tap - 1) * dilations[layer]
            rows = min(end - start, end - start - shift)  # past the end there are only zeros
            if rows > 0:
                _add_product(below[start + shift : start + shift + rows], spread[layer, tap], hidden[:rows])
        for row in range(len(hidden)):
            for column in range(hidden.shape[1]):
                hidden[row, column] = max(hidden[row, column], np.float32(0.0))
                above[row, column] = below[start + row, column] + mix_bias[layer, column]
        _add_product(hidden, mix[layer], above)
    _fill(scores[start - margin : end - margin], leave_bias)
    _add_product(layers[len(dilations), start:end], leave, scores[start - margin : end - margin])


@kernel
def _fill(rows: Singles, values: Singles) -> None:
    for row in range(len(rows)):
        for column in range(len(values)):
            rows[row, column] = values[column]


@kernel
def _add_product(left: Singles, right: Singles, out: Singles) -> None:
    """Not BLAS, whose threads would make a live sample's time uneven."""
    inner, columns = right.shape
    eights = inner - inner % 8
    for row in range(len(left)):
        values, sums = left[row], out[row]
        for k in range(0, eights, 8):
            a, b, c, d = values[k], values[k + 1], values[k + 2], values[k + 3]
            e, f, g, h = values[k + 4], values[k + 5], values[k + 6], values[k + 7]
            for j in range(columns):
                sums[j] += ((a * right[k, j] + b * right[k + 1, j]) + (c * right[k + 2, j] + d * right[k + 3, j])) + (
                    (e * right[k + 4, j] + f * right[k + 5, j]) + (g * right[k + 6, j] + h * right[k + 7, j])
                )
        for k in range(eights, inner):
            for j in range(columns):
                sums[j] += values[k] * right[k, j]
