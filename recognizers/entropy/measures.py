"""What the library knows of a stretch of flight: its entropy first, then the measures that break ties."""

from collections.abc import Sequence

import numpy as np

from recognizers.contract import Floats
from recognizers.entropy.complexity import RECURRENCE, entropies, recurrence_measures, recurrence_plots
from recognizers.entropy.phase import Embedding, fused, series_of
from recognizers.entropy.signals import Spell
from recognizers.entropy.trends import Bounds

POINTS = 100
PATH = ("turned", "one way", "halves", "usual turn", "closure", "turning", "first", "last", "slope", "steep", "length")
# How many of the measures each kind of evidence uses.
EVIDENCE = {"entropy": 1, "recurrence": 1 + len(RECURRENCE), "path": 1 + len(RECURRENCE) + len(PATH)}

_AT_A_TIME = 64  # stretches, so that their plots stay in the processor's cache
_TURNING_DEG = 7.5  # of bank


def measures_of(spell: Spell, bounds: Bounds, channels: Sequence[str], embedding: Embedding) -> Floats:
    """A row for each stretch: approximate entropy, `RECURRENCE` and `PATH`."""
    blocks = [np.zeros((0, EVIDENCE["recurrence"]))]
    for first in range(0, len(bounds), _AT_A_TIME):
        rows = fused(series_of(spell, bounds[first : first + _AT_A_TIME], channels, POINTS))
        recurrence = recurrence_measures(recurrence_plots(rows, embedding))
        blocks.append(np.column_stack([entropies(rows, embedding), recurrence]))
    return np.hstack([np.vstack(blocks), _path_measures(spell, bounds)])


def _path_measures(spell: Spell, bounds: Bounds) -> Floats:
    """The fused series has no scale, so an eight looks like two slight turns. These are alike for left and right."""
    first, last = bounds[:, 0], bounds[:, 1] - 1
    middle, edge = (first + last) // 2, np.maximum((last - first) // 10, 1)
    turns, place_m = spell["course"] / 360.0, spell["east_m"] + 1j * spell["north_m"]
    sides = np.sign(spell["roll"]) * (np.abs(spell["roll"]) > _TURNING_DEG)
    turning, legs = sides != 0.0, np.cumsum(np.diff(sides, prepend=0.0) != 0.0)
    swept = np.abs(np.diff(turns, prepend=turns[0])) * turning
    sizes = np.log(0.05 + np.bincount(legs, swept))[legs]  # of the turn that each sample is in

    def total(values: Floats) -> Floats:
        sums = np.cumsum(values)
        return np.asarray(sums[last] - sums[first])

    flown_m = total(np.abs(np.diff(place_m, prepend=place_m[0]))) + 1.0
    turned = total(swept) + 0.01
    return np.column_stack(
        [
            np.log(0.25 + turned),
            np.minimum(np.abs(turns[last] - turns[first]) / turned, 1.0),
            np.minimum(np.abs(turns[last] - 2.0 * turns[middle] + turns[first]) / turned, 1.0),
            total(sizes * swept) / turned,
            np.abs(place_m[last] - place_m[first]) / flown_m,
            total(turning) / (last - first),
            np.minimum(np.abs(turns[first + edge] - turns[first]), 0.25),
            np.minimum(np.abs(turns[last] - turns[last - edge]), 0.25),
            np.arctan2(spell["altitude"][last] - spell["altitude"][first], flown_m),
            np.log(2.0 + np.sqrt(total(spell["slope"] ** 2) / (last - first))),
            np.log(last - first),
        ]
    )
