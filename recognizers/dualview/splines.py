"""Natural cubic splines. They are compiled, since scipy takes longer to set one up than a view takes to draw."""

import numpy as np

from recognizers.compiled import kernel
from recognizers.contract import Floats


@kernel
def splined(time_s: Floats, points: Floats, count: int) -> Floats:
    """This many rows, evenly spaced in time from the first point to the last."""
    knots, result = len(time_s), np.empty((count, points.shape[1]))
    for axis in range(points.shape[1]):
        bends = _second_derivatives(time_s, points, axis)
        knot = 0
        for row in range(count):
            at_s = time_s[0] + (time_s[-1] - time_s[0]) * row / (count - 1)
            while knot < knots - 2 and time_s[knot + 1] < at_s:
                knot += 1
            step_s = time_s[knot + 1] - time_s[knot]
            done = (at_s - time_s[knot]) / step_s
            left = 1.0 - done
            bulge = left * (left * left - 1.0) * bends[knot] + done * (done * done - 1.0) * bends[knot + 1]
            result[row, axis] = left * points[knot, axis] + done * points[knot + 1, axis] + bulge * step_s * step_s / 6
    return result


@kernel
def _second_derivatives(time_s: Floats, points: Floats, axis: int) -> Floats:
    """Solves the tridiagonal system, with 0 at both ends."""
    bends, upper = np.zeros(len(time_s)), np.zeros(len(time_s))
    for knot in range(1, len(time_s) - 1):
        before_s, after_s = time_s[knot] - time_s[knot - 1], time_s[knot + 1] - time_s[knot]
        kink = (points[knot + 1, axis] - points[knot, axis]) / after_s
        kink -= (points[knot, axis] - points[knot - 1, axis]) / before_s
        pivot = 2.0 * (before_s + after_s) - before_s * upper[knot - 1]
        upper[knot], bends[knot] = after_s / pivot, (6.0 * kink - before_s * bends[knot - 1]) / pivot
    for knot in range(len(time_s) - 2, 0, -1):
        bends[knot] -= upper[knot] * bends[knot + 1]
    return bends
