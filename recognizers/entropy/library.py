"""The entropy library: each maneuver's range of entropy, and measured stretches that settle where ranges overlap."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from recognizers.contract import Floats

_NEIGHBOURS = 7
_MOST_EXAMPLES = 600  # of a class
_RIVALS = 20  # look-alikes that are kept for each example
_STRANGERS = 500  # other stretches, at random
_MARGIN = 0.1  # of entropy's deviation over all stretches, on each side of a range
_LEAST_SCALE = 0.07  # of a measure's deviation over all stretches
_REACH = 3.0  # deviations on an average axis. Further from every example, a stretch is not of that class.


class Library(NamedTuple):
    """`ranges` and `scales` have a row for each class, and `fits` a column."""

    ranges: Floats  # the least, mean and most entropy
    scales: Floats  # what counts as a unit of distance along each measure
    entries: Floats  # the measures of stretches
    fits: Floats  # from 0 to 1: how well each entry fits a label of the class

    @classmethod
    def of(cls, measures: Floats, fits: Floats, random: np.random.Generator) -> Self:
        """Most stretches are nothing like any maneuver, and only a few of those are kept."""
        kept, ranges, scales = [random.permutation(len(measures))[:_STRANGERS]], [], []
        for own in fits.T:
            best = measures[own >= np.quantile(own[own > 0.0], 0.5)]
            entropy = measures[own > 0.0, 0]
            margin = (_MARGIN + 5.0 / len(entropy)) * measures[:, 0].std()  # few examples understate their range
            ranges.append([entropy.min() - margin, best[:, 0].mean(), entropy.max() + margin])
            scales.append(_scales(best, measures))
            examples = random.permutation(np.flatnonzero(own))[:_MOST_EXAMPLES]
            rivals = KDTree(measures / scales[-1]).query(measures[examples] / scales[-1], _RIVALS)[1].ravel()
            kept += [examples, np.setdiff1d(rivals, [len(measures), *np.flatnonzero(own)])]
        rows = np.unique(np.concatenate(kept))
        stored: Any = np.float16
        return cls(np.array(ranges), np.array(scales), measures[rows].astype(stored), fits[rows].astype(stored))

    def nearest_mean(self, entropy: Floats) -> NDArray[np.intp]:
        return np.asarray(np.abs(entropy[:, None] - self.ranges[:, 1]).argmin(1))


def _scales(examples: Floats, measures: Floats) -> Floats:
    """The examples' deviations, widened for those measures that hardly set them apart from other stretches."""
    doubt = _LEAST_SCALE + 1.0 / len(examples)  # few examples understate their spread
    deviations = np.hypot(examples.std(0), doubt * measures.std(0)) + 1e-6
    weights = np.hypot(measures.std(0), measures.mean(0) - examples.mean(0)) / deviations + 1e-6
    return np.asarray(deviations * np.sqrt(np.mean(weights**2)) / weights)


class Index:
    """A library that is ready to be asked."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._trees = [
            (KDTree(library.entries / scale), KDTree(library.entries[own > 0.0] / scale))
            for scale, own in zip(library.scales, library.fits.T, strict=True)
        ]

    def chances(self, measures: Floats) -> Floats:
        """By stretch and class: within the class's range of entropy, the mean fit of the nearest entries."""
        library = self._library
        found = np.zeros((len(measures), len(library.ranges)))
        for place, (everything, examples) in enumerate(self._trees):
            (least, _, most), points = library.ranges[place], measures / library.scales[place]
            rows = np.flatnonzero((least <= measures[:, 0]) & (measures[:, 0] <= most))
            reach = _REACH * np.sqrt(measures.shape[1])
            rows = rows[np.isfinite(examples.query(points[rows], eps=1.0, distance_upper_bound=reach)[0])]
            if not len(rows):
                continue
            distances, nearest = everything.query(points[rows], range(1, min(_NEIGHBOURS, examples.n) + 1))
            found[rows, place] = (library.fits[nearest, place] * (weights := 1.0 / (distances + 0.1) ** 2)).sum(1)
            found[rows, place] /= weights.sum(1)
        return found.clip(0.0, 1.0)
