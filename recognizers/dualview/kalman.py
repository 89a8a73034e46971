"""A constant-velocity Kalman filter, and the search for its Q and R."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from recognizers.compiled import kernel
from recognizers.contract import Floats

PAPERS_NOISES = (0.02, 0.03)
_GRID = list(product((0.01, 0.02, 0.03, 0.04, 0.05), repeat=2))


@kernel
def filtered(time_s: Floats, points: Floats, process_noise: float, measurement_noise: float) -> Floats:
    """Each column by itself. Time is counted in mean steps, so one Q and R suit any sample rate and unit."""
    result, usual_s = points.copy(), (time_s[-1] - time_s[0]) / (len(time_s) - 1)
    for axis in range(points.shape[1]):
        place, speed = points[0, axis], (points[1, axis] - points[0, axis]) * usual_s / (time_s[1] - time_s[0])
        of_place, of_both, of_speed = 1.0, 0.0, 1.0  # the covariance
        for row in range(1, len(time_s)):
            step = (time_s[row] - time_s[row - 1]) / usual_s
            of_place += step * (2.0 * of_both + step * of_speed + process_noise)
            of_both, of_speed = of_both + step * of_speed, of_speed + step * process_noise
            place_gain, speed_gain = of_place / (of_place + measurement_noise), of_both / (of_place + measurement_noise)
            surprise = points[row, axis] - place - step * speed
            place, speed = place + step * speed + place_gain * surprise, speed + speed_gain * surprise
            of_speed -= speed_gain * of_both
            of_place, of_both = (1.0 - place_gain) * of_place, (1.0 - place_gain) * of_both
            result[row, axis] = place
    return result


def best_noises(paths: Sequence[tuple[Floats, Floats]]) -> tuple[float, float]:
    """The Q and R of the paper's grid that come nearest to being best by all three of its measures.

    No other pair is better by all three, so it lies on the Pareto front. Each path has times and rows of metres.
    """
    costs = np.array([[_costs(points, filtered(time_s, points, *pair)) for pair in _GRID] for time_s, points in paths])
    costs = (costs / (costs.mean(axis=1, keepdims=True) + 1e-12)).mean(axis=0)  # so that a jet counts as a glider does
    scaled = (costs - costs.min(axis=0)) / (np.ptp(costs, axis=0) + 1e-12)
    process_noise, measurement_noise = _GRID[int(np.linalg.norm(scaled, axis=1).argmin())]
    return process_noise, measurement_noise


def _costs(raw: Floats, smooth: Floats) -> tuple[float, float, float]:
    """The mean squared error, the change of length, and the variance of the acceleration."""
    raw_m, smooth_m = (np.linalg.norm(np.diff(each, axis=0), axis=1).sum() for each in (raw, smooth))
    return float(np.mean((smooth - raw) ** 2)), abs(smooth_m - raw_m), np.diff(smooth, 2, axis=0).var(axis=0).sum()
