"""A feed repeats the last value that it heard, however long ago. The path gives that away."""

import numpy as np
from numpy.typing import NDArray

from recognizers.contract import Floats

_FROZEN_S = 30.0
# How far a channel must stray from what the path says of it.
FROZEN_MISS = {"roll_deg": 20.0, "ground_speed_mps": 10.0, "climb_mps": 3.0}


def seems_frozen(time_s: Floats, values: Floats) -> bool:
    """Whether `unfrozen` is worth the cost of its estimates."""
    return bool((_repeats(time_s, values)[2] > _FROZEN_S).any())


def unfrozen(channel: str, time_s: Floats, values: Floats, estimates: Floats) -> Floats:
    """With NaN where it stood still for long while the estimates went elsewhere."""
    firsts, lengths, held_s = _repeats(time_s, values)
    miss = np.fmax.reduceat(np.abs(values - estimates), firsts)
    return np.where(np.repeat((held_s > _FROZEN_S) & (miss > FROZEN_MISS[channel]), lengths), np.nan, values)


def _repeats(time_s: Floats, values: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    firsts = np.flatnonzero(np.diff(values, prepend=np.nan) != 0)
    lengths = np.diff(firsts, append=len(values))
    return firsts, lengths, time_s[firsts + lengths - 1] - time_s[firsts]
