"""The phase space of a stretch of flight: its delay and dimension by the C-C method, and its fused channels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from recognizers.compiled import kernel
from recognizers.contract import Floats
from recognizers.entropy.signals import WANDER, Spell
from recognizers.entropy.trends import Bounds

_RADII = np.array([0.5, 1.0, 1.5, 2.0])  # in standard deviations
_MOST_DIMENSIONS = 5
_LEAST_IN_A_SUBSERIES = 10
_MOST_STRETCHES = 200


class Embedding(NamedTuple):
    dimension: int
    delay: int  # in points


def resampled(values: Floats, bounds: Bounds, points: int) -> Floats:
    """A row for each stretch. Entropy grows with the count of points, so only rows of one length can be compared."""
    return np.interp(np.linspace(bounds[:, 0], bounds[:, 1] - 1, points, axis=1), np.arange(len(values)), values)


def series_of(spell: Spell, bounds: Bounds, channels: Sequence[str], points: int) -> Floats:
    """By stretch, channel and point, in multiples of the channel's wander."""
    return np.stack([resampled(spell[name], bounds, points) / WANDER[name] for name in channels], axis=1)


def fused(series: Floats) -> Floats:
    """A row for each stretch: the mean of each point's posterior, between the least and the most that its channels say.

    Channels are standardized, so the prior is the standard normal, and one that hardly moves has a large error.
    All share a delay and a dimension, so fusing phase points is the same as embedding these rows.
    """
    deviations = np.maximum(series.std(2, keepdims=True), 1e-6)
    values, precisions = (series - series.mean(2, keepdims=True)) / deviations, deviations**2
    precision = precisions.sum(1) + 1.0
    mean, deviation = (values * precisions).sum(1) / precision, precision**-0.5
    least, most = values.min(1), values.max(1)
    low, high = (least - mean) / deviation, (most - mean) / deviation
    mass = np.maximum(ndtr(high) - ndtr(low), 1e-12)
    shift = (np.exp(-0.5 * low**2) - np.exp(-0.5 * high**2)) / (np.sqrt(2.0 * np.pi) * mass)
    return np.asarray(np.clip(mean + deviation * shift, least, most))


def cc_statistics(rows: Floats, delays: int) -> Floats:
    """S by delay from 1, dimension from 2 and radius, averaged over these series."""
    found = np.zeros((delays, _MOST_DIMENSIONS - 1, len(_RADII)))
    for row in rows:
        _add_statistics(np.ascontiguousarray(row, float), _RADII * row.std(), found)
    return found / len(rows)


@kernel
def _add_statistics(values: Floats, radii: Floats, found: Floats) -> None:
    near = np.zeros((_MOST_DIMENSIONS, len(radii)))
    for delay in range(1, len(found) + 1):
        for first in range(delay):
            own = values[first::delay]
            near.fill(0.0)
            for one in range(len(own)):
                for other in range(one + 1, len(own)):
                    distance = 0.0
                    for axis in range(min(_MOST_DIMENSIONS, len(own) - other)):
                        distance = max(distance, abs(own[one + axis] - own[other + axis]))
                        share = 2.0 / ((len(own) - axis) * (len(own) - axis - 1))
                        for place in range(len(radii)):
                            near[axis, place] += share * (distance <= radii[place])
            for axis in range(1, _MOST_DIMENSIONS):
                for place in range(len(radii)):
                    found[delay - 1, axis - 1, place] += (near[axis, place] - near[0, place] ** (axis + 1.0)) / delay


def cc_embedding(rows: Floats) -> Embedding:
    """The delay is at the first zero of S or the first minimum of its spread. Their least sum gives the window."""
    statistics = cc_statistics(rows, rows.shape[1] // _LEAST_IN_A_SUBSERIES)
    mean, spread = statistics.mean((1, 2)), np.ptp(statistics, axis=2).mean(1)
    delay = 1 + int(np.argmax((mean <= 0.0) | (np.diff(spread, append=np.inf) > 0.0)))
    window = 1 + int(np.argmin(spread + np.abs(mean)))
    return Embedding(int(np.clip(round(window / delay) + 1, 2, _MOST_DIMENSIONS)), delay)


def shared_embedding(series: Floats) -> Embedding:
    """The most dimensions and the least delay of any channel."""
    some = series[:: len(series) // _MOST_STRETCHES + 1]
    dimensions, delays = zip(*map(cc_embedding, some.transpose(1, 0, 2)), strict=True)
    return Embedding(max(dimensions), min(delays))
