"""The motion of a whole flight, smoothed with hindsight."""

import numpy as np

from recognizers.cleaning import Records
from recognizers.compiled import Record, kernel
from recognizers.smoothing import MOTION, smooth

_LOOK_AHEAD_S = 21.0  # beyond the widest window


def steps_between(fixes: Records) -> Records:
    """A row of `MOTION` for each step from one fix to the next, except across a gap."""
    motion = np.zeros(len(fixes), MOTION)
    _smooth_all(fixes, motion)
    steps: Records = motion[1:][~fixes["after_gap"][1:]]
    return steps


@kernel
def _smooth_all(fixes: Record, motion: Record) -> None:
    first = last = 0
    for step in range(1, len(fixes)):
        if fixes[step].after_gap:
            first = step
            continue
        last, until_s = max(last, step), fixes[step].time_s + _LOOK_AHEAD_S
        while last + 1 < len(fixes) and not fixes[last + 1].after_gap and fixes[last].time_s < until_s:
            last += 1
        smooth(fixes, first, last, step, motion)
