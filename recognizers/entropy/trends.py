"""Cuts a flight wherever a key channel changes between rising, level and falling."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from recognizers.contract import Floats
from recognizers.entropy.signals import Spell

# A row for each stretch of a spell: its first sample, and the one after its last.
Bounds: TypeAlias = NDArray[np.int64]


class Key(NamedTuple):
    channel: str
    slope: float  # per second
    height: float  # a gentler slope is a trend too, once it has changed the channel by this much


KEYS = {
    "turn": Key("turn", 1.3, 60.0),  # 7.5 degrees of bank, or 70 degrees of turn at 50 m/s
    "altitude": Key("altitude", 1.5, 100.0),
    "plunge": Key("altitude", 20.0, np.inf),  # parts a spin from its entry and recovery
    "load": Key("load", 0.001, 0.03),
}
_SHORTEST = 3  # samples


def trends(values: Floats, window: int, slope: float, height: float) -> NDArray[np.int64]:
    """1, 0 or -1 for each sample, by a line through the sliding window around it.

    The fixed window is all that has been level since the last change, and has a line of its own.
    """
    window |= 1
    slopes = np.correlate(np.pad(values, window // 2, "edge"), _slope_weights(window))
    flags: NDArray[np.int64] = np.sign(slopes).astype(np.int64) * (np.abs(slopes) >= slope)
    for start, end in pairwise(_changes(flags)):
        if flags[start] and end - start < _SHORTEST:
            flags[start:end] = 0
    for start, end in pairwise(_changes(flags)):
        if not flags[start] and end - start > window:
            change = (end - start) * float(_slope_weights(end - start) @ values[start:end])
            flags[start:end] = (change > height) - (change < -height)
    return flags


@lru_cache(1024)
def _slope_weights(samples: int) -> Floats:
    """Their product with so many samples is the slope of the least-squares line."""
    seconds = np.arange(samples) - (samples - 1) / 2
    return np.asarray(seconds / (seconds @ seconds))


def pieces_of(spell: Spell, keys: Sequence[str], window_s: int) -> Bounds:
    """Of two cuts that nearly coincide, that of the earlier key stands."""
    taken = np.zeros(len(spell["time_s"]) + 1, bool)
    cuts = [0, len(taken) - 1]
    taken[:_SHORTEST] = taken[-_SHORTEST:] = True
    for key in (KEYS[name] for name in keys):
        for cut in _changes(trends(spell[key.channel], window_s, key.slope, key.height)):
            if not taken[cut]:
                cuts.append(cut)
                taken[cut - _SHORTEST + 1 : cut + _SHORTEST] = True
    return np.array(list(pairwise(sorted(cuts))))


def _changes(flags: NDArray[np.int64]) -> list[int]:
    return [0, *(np.flatnonzero(flags[1:] != flags[:-1]) + 1).tolist(), len(flags)]
