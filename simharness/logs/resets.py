"""Takes an estimator's resets out of a position, so that they do not look like motion."""

import numpy as np

from recognizers.contract import Floats

_MOST_STEP_S = 2.0


def without_resets(time_s: Floats, values: Floats, counter: Floats) -> Floats:
    """The values without their jump at each change of the counter.

    A reset often undoes a drift, and then leaving out the jump alone would keep that drift for good. So as much of the
    jump as the estimate had moved the other way since the last reset is taken out of that stretch. No motion is added.
    """
    known = np.flatnonzero(np.isfinite(values))
    starts = np.flatnonzero(np.diff(counter[known])) + 1
    if not len(starts):
        return values
    time_s, own = time_s[known], values[known]
    steps, steps_s = np.diff(own), np.diff(time_s)
    error = np.zeros(len(own))
    carried, first = 0.0, 0
    for start in starts.tolist():
        last = start - 1
        rate = steps[last - 1] / steps_s[last - 1] if last > first and steps_s[last - 1] > 0 else 0.0
        # Across a gap, a jump cannot be told from flight.
        jump = steps[last] - rate * steps_s[last] if steps_s[last] <= _MOST_STEP_S else 0.0
        limits = (own[last] - own[first], -jump, -jump - carried)
        drift = min(limits, key=abs) if min(limits) > 0 or max(limits) < 0 else 0.0
        error[first:start] = np.interp(time_s[first:start], time_s[[first, last]], [carried, carried + drift])
        carried, first = carried + drift + jump, start
    error[first:] = carried
    smooth = values.copy()
    smooth[known] -= error - np.median(error)
    return smooth
