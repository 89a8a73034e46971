"""Takes an estimator's resets out of a position, so that they do not look like motion."""

import numpy as np

from recognizers.contract import Floats

_MOST_STEP_S = 2.0  # across a longer gap, a jump cannot be told from flight
_SETTLED_S = 60.0  # an estimate that runs this long without a reset owes nothing to earlier ones


def without_resets(time_s: Floats, values: Floats, counter: Floats) -> Floats:
    """The values without their jump at each change of the counter.

    A reset often undoes a drift, and leaving out the jump alone would keep that drift for good. So the steps since the
    last reset that went the other way are shortened, as far as the jump undid them. No motion is ever added.
    """
    known = np.flatnonzero(np.isfinite(values))
    resets = np.flatnonzero(np.diff(counter[known]))
    if not len(resets):
        return values
    time_s, own = time_s[known], values[known]
    steps, steps_s = np.diff(own), np.diff(time_s)
    error, first = 0.0, 0
    for reset in resets[steps_s[resets] <= _MOST_STEP_S].tolist():
        rate = steps[reset - 1] / steps_s[reset - 1] if reset and steps_s[reset - 1] > 0 else 0.0
        jump = steps[reset] - rate * steps_s[reset]
        steps[reset] -= jump
        error = jump + (error if time_s[reset] - time_s[first] < _SETTLED_S else 0.0)
        stretch = steps[first:reset]
        drifting = stretch * error < 0
        if drift := stretch[drifting].sum():
            share = min(-error / drift, 1.0)
            stretch[drifting] *= 1 - share
            error += share * drift
        first = reset + 1
    smooth = np.concatenate([[0.0], np.cumsum(steps)])
    result = values.copy()
    result[known] = smooth + np.median(own - smooth)
    return result
