"""A path's shape, with no trace of where it was flown, how large or how fast."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from recognizers.compiled import kernel
from recognizers.contract import Floats, Track

POINTS = 32
WHOLE = np.array([[0.0, 1.0]])  # as the one part of a path
VECTORS = 2  # the first channels of a shape are its direction and its place, each as east and north
_FINENESS = 40  # a path is thinned to steps of its extent over this, which leaves out jitter and pauses
_WEIGHTS = np.array([1.0, 0.7, 0.7])  # of direction, place and bend


class Path(NamedTuple):
    places_m: Floats  # a row of east, north and up for each point
    time_s: Floats
    along_m: Floats

    @classmethod
    def of(cls, clip: Track) -> Self:
        places_m = places_of(clip)
        rows = _thinned(places_m, float(np.linalg.norm(np.ptp(places_m, axis=0))) / _FINENESS)
        return cls.through(places_m[rows], clip["time_s"][rows])

    @classmethod
    def through(cls, places_m: Floats, time_s: Floats) -> Self:
        steps_m = np.linalg.norm(np.diff(places_m, axis=0, prepend=places_m[:1]), axis=1)
        return cls(places_m, time_s, np.cumsum(steps_m))

    @property
    def length_m(self) -> float:
        return float(self.along_m[-1])

    def points(self, parts: Floats, count: int = POINTS + 1) -> Floats:
        """Evenly along each part, which is a start and an end as shares of the length."""
        marks_m = self.length_m * (parts[:, :1] + (parts[:, 1:] - parts[:, :1]) * np.arange(count) / (count - 1))
        return np.stack([np.interp(marks_m, self.along_m, axis) for axis in self.places_m.T], axis=-1)

    def straightness(self, parts: Floats) -> Floats:
        """How far each part ends from its start, over its length."""
        ends_m = self.points(parts, 2)
        return np.asarray(np.linalg.norm(ends_m[:, 1] - ends_m[:, 0], axis=1) / (parts @ [-1, 1]) / self.length_m)

    def times_s(self, part: Floats) -> Floats:
        """A little inside the part, so that a pause at either end is left out."""
        inset = 0.03 * (part[1] - part[0])
        return np.asarray(np.interp(self.length_m * (part + np.array([inset, -inset])), self.along_m, self.time_s))


def places_of(clip: Track) -> Floats:
    """An altitude that is missing is filled in, and is 0 if there is none at all."""
    time_s, up_m = clip["time_s"], clip["altitude_m"]
    known = np.isfinite(up_m)
    up_m = np.interp(time_s, time_s[known], up_m[known]) if known.any() else np.zeros(len(time_s))
    return np.column_stack([clip["east_m"], clip["north_m"], up_m])


def shapes_of(points: Floats) -> Floats:
    """For each run of evenly spaced points, a row for each step: its direction, place, and how much the path bends."""
    return _shapes(np.ascontiguousarray(points), _WEIGHTS / math.sqrt(points.shape[1] - 1))


@kernel
def _shapes(points: Floats, weights: Floats) -> Floats:
    count = points.shape[1] - 1
    shapes = np.zeros((len(points), count, 7))
    for run in range(len(points)):
        own, shape, length, spread = points[run], shapes[run], 1e-12, 1e-24
        for axis, (heading, place) in enumerate(((0, 2), (1, 3), (4, 5))):
            centre = 0.0
            for row in range(count):
                shape[row, heading] = own[row + 1, axis] - own[row, axis]
                shape[row, place] = 0.5 * (own[row + 1, axis] + own[row, axis])
                centre += shape[row, place] / count
            for row in range(count):
                shape[row, place] -= centre
                spread += shape[row, place] ** 2 / count
        for row in range(count):
            length += math.sqrt(shape[row, 0] ** 2 + shape[row, 1] ** 2 + shape[row, 4] ** 2) / count
            before, after = max(row - 1, 0), min(row + 1, count - 1)
            for heading in (0, 1, 4):
                shape[row, 6] += ((shape[after, heading] - shape[before, heading]) * 2 / (after - before)) ** 2
        for row in range(count):
            shape[row, 6] = weights[2] * math.sqrt(shape[row, 6]) / length
            for heading, place in ((0, 2), (1, 3), (4, 5)):
                shape[row, heading] *= weights[0] / length
                shape[row, place] *= weights[1] / math.sqrt(spread)
    return shapes


@kernel
def _thinned(places_m: Floats, step_m: float) -> NDArray[np.bool_]:
    kept, last = np.zeros(len(places_m), np.bool_), 0
    kept[0] = True
    for row in range(1, len(places_m)):
        apart = 0.0
        for axis in range(3):
            apart += (places_m[row, axis] - places_m[last, axis]) ** 2
        if apart > step_m * step_m:
            kept[row], last = True, row
    return kept
