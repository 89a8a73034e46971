"""Dynamic time warping."""

import math

import numpy as np
from numpy.typing import ArrayLike

from recognizers.compiled import kernel
from recognizers.contract import Floats


def distance(one: ArrayLike, other: ArrayLike, band: int | None = None, penalty: float = 0.0) -> float:
    """The least sum of squared differences along a path that pairs the rows of two series, in order.

    The path stays within `band` rows of the diagonal, and pays `penalty` for each step in only one of them.
    """
    ones, others = (np.array(each, float, order="C") for each in (one, other))
    if not ones.size or not others.size or ones.shape[1:] != others.shape[1:]:
        raise ValueError(f"Series of the shapes {ones.shape} and {others.shape} cannot be compared.")
    reach = len(ones) + len(others) if band is None else band
    series = (each.reshape(1, len(each), -1) for each in (ones, others))
    return float(distances(next(series), next(series), reach, float(penalty), np.array([math.inf]))[0])


@kernel
def distances(ones: Floats, others: Floats, band: int, penalty: float, limits: Floats) -> Floats:
    """Of each pair of series. One that is sure to pass its limit is given up, and is infinite."""
    rows, columns = ones.shape[1], others.shape[1]
    found, sums = np.full(len(ones), math.inf), np.empty((2, columns + 1))
    for pair in range(len(ones)):
        sums[:] = math.inf
        sums[1, 0], least = 0.0, 0.0
        for row in range(rows):
            now, before, least, first = row % 2, 1 - row % 2, math.inf, min(max(row - band, 0), columns)
            sums[now, first] = left = math.inf
            for column in range(first, min(row + band + 1, columns)):
                cost = 0.0
                for channel in range(ones.shape[2]):
                    cost += (ones[pair, row, channel] - others[pair, column, channel]) ** 2
                left = cost + min(sums[before, column], min(sums[before, column + 1], left) + penalty)
                sums[now, column + 1], least = left, min(least, left)
            if least > limits[pair]:
                break
        if max(least, sums[(rows - 1) % 2, columns]) <= limits[pair]:
            found[pair] = sums[(rows - 1) % 2, columns]
    return found
