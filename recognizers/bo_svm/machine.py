"""A trained support vector machine, one against one, that predicts with no scikit-learn."""

from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recognizers.compiled import kernel
from recognizers.contract import Floats

KERNELS = ("linear", "poly", "rbf", "sigmoid")  # scikit-learn's, with its degree of 3 and no constant
_POLY, _RBF, _SIGMOID = 1, 2, 3
_BLOCK = 256  # samples, which stay in the first cache while all the vectors pass


def arrays_of(svc: Any) -> dict[str, Floats]:
    """Of a fitted `sklearn.svm.SVC`. `weights` has a row for each support vector and a column for each pair."""
    owners = np.repeat(np.arange(len(svc.classes_)), svc.n_support_)
    columns = [
        svc.dual_coef_[other - 1] * (owners == one) + svc.dual_coef_[one] * (owners == other)
        for one, other in combinations(range(len(svc.classes_)), 2)
    ]
    sign = -1.0 if len(svc.classes_) == 2 else 1.0  # scikit-learn turns a lone pair round
    return {
        "vectors": svc.support_vectors_,
        "weights": sign * np.column_stack(columns),
        "offsets": sign * svc.intercept_,
    }


class Machine:
    width = 1  # of the run of samples that it looks at

    def __init__(self, arrays: Any, classes: int, kernel_name: str, gamma: float) -> None:
        self._vectors, self._weights, self._offsets = (
            np.ascontiguousarray(arrays[name], float) for name in ("vectors", "weights", "offsets")
        )
        self._classes, self._kernel, self._gamma = classes, KERNELS.index(kernel_name), float(gamma)
        self._firsts, self._seconds = np.triu_indices(classes, 1)
        pairs = len(self._firsts)
        if self._vectors.ndim != 2 or (*self._weights.shape, *self._offsets.shape) != (
            len(self._vectors),
            pairs,
            pairs,
        ):
            raise ValueError("its support vectors do not fit its classes")

    def decisions(self, samples: Floats) -> Floats:
        """A column for each pair of classes, positive for the first of the two."""
        if samples.shape[1:] != self._vectors.shape[1:]:
            raise ValueError(f"it takes {self._vectors.shape[1]} channels")
        samples = np.ascontiguousarray(samples, float)
        return np.asarray(_decide(samples, self._vectors, self._weights, self._kernel, self._gamma) + self._offsets)

    def predict(self, samples: Floats) -> NDArray[np.intp]:
        """By votes, as libsvm does."""
        wins, each = self.decisions(samples) > 0.0, np.eye(self._classes)
        return np.asarray((wins @ each[self._firsts] + ~wins @ each[self._seconds]).argmax(axis=1))

    def margins(self, runs: Floats) -> Floats:
        """For the last sample of each run, by how much the class of the row beats that of the column."""
        margins = np.zeros((len(runs), self._classes, self._classes))
        margins[:, self._firsts, self._seconds] = self.decisions(runs[:, -1])
        return margins - margins.transpose(0, 2, 1)


@kernel
def _decide(samples: Floats, vectors: Floats, weights: Floats, kind: int, gamma: float) -> Floats:
    """Every inner loop runs along the samples, with no sum across them, so the compiler can do several at once."""
    decisions = np.empty((len(samples), weights.shape[1]))
    for start in range(0, len(samples), _BLOCK):
        size = min(_BLOCK, len(samples) - start)
        block, values = np.empty((samples.shape[1], size)), np.empty(size)
        sums = np.zeros((weights.shape[1], size))
        for row in range(size):
            for channel in range(len(block)):
                block[channel, row] = samples[start + row, channel]
        for vector in range(len(vectors)):
            _likeness(block, vectors[vector], kind, gamma, values)
            for pair in range(len(sums)):
                weight, own = weights[vector, pair], sums[pair]
                if weight != 0.0:
                    for row in range(size):
                        own[row] += weight * values[row]
        for row in range(size):
            for pair in range(len(sums)):
                decisions[start + row, pair] = sums[pair, row]
    return decisions


@kernel
def _likeness(block: Floats, vector: Floats, kind: int, gamma: float, values: Floats) -> None:
    values[:] = 0.0
    for channel in range(len(block)):
        own, centre = block[channel], vector[channel]
        if kind == _RBF:
            for row in range(len(values)):
                values[row] += (own[row] - centre) * (own[row] - centre)
        else:
            for row in range(len(values)):
                values[row] += own[row] * centre
    if kind == _RBF:
        for row in range(len(values)):
            values[row] = _decay(gamma * values[row])
    elif kind == _POLY:
        for row in range(len(values)):
            values[row] *= gamma * gamma * gamma * values[row] * values[row]
    elif kind == _SIGMOID:
        for row in range(len(values)):
            decay = _decay(2.0 * gamma * abs(values[row]))
            values[row] = (1.0 - decay if values[row] > 0.0 else decay - 1.0) / (1.0 + decay)


@kernel
def _decay(exponent: float) -> float:
    """exp(-exponent) to within 1e-13, as the 64th power of a series. A call to `exp` would not be vectorised."""
    x = (exponent if exponent < 40.0 else 40.0) * (-1.0 / 64.0)
    square = x * x
    low = (1.0 + x) + square * (1 / 2 + x * (1 / 6))
    power = low + square * square * ((1 / 24 + x * (1 / 120)) + square * (1 / 720 + x * (1 / 5040)))
    for _ in range(6):
        power *= power
    return power
