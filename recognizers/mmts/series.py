"""A track as a sequence of fixed length."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from recognizers.compiled import kernel
from recognizers.contract import Floats, Track

# The first two are the paper's. The direction is a unit vector, the turn is to the left, and the bend is its size
# against the track's sharpest. The rest say how near the track comes to each point, before it and after it.
CHANNELS = (
    *("east", "north", "eastward", "northward", "turn", "bend"),
    *(f"{way}_{when}" for way in ("parallel", "opposite", "lap") for when in ("before", "after")),
)
_FINER = 4  # turns are counted on a finer grid, since half a circle may lie between two points
_LEAST_SPREAD = 0.05  # of the other axis, or a straight line's noise would fill the scale
_USUAL_TURN_RAD = 0.1
_ALIGNED_RAD = 0.25
_LONGEST_DETOUR = 50.0  # beyond it, the spacing of the points decides
_STEPS_FOR_TURNING = 100  # more would add up noise


def series_of(track: Track, points: int) -> NDArray[np.float32]:
    """A row for each channel, and a column for each of `points` even steps of time."""
    place, heading = _path(track, _FINER * points + 1)
    middles = slice(_FINER // 2, _FINER * points, _FINER)
    place, along = place[:, middles] - place[:, middles].mean(axis=1, keepdims=True), heading[middles]
    spread = place.std(axis=1, keepdims=True)
    scores = place / np.maximum(spread, _LEAST_SPREAD * spread.max() + 1e-9)
    turn = np.diff(heading[::_FINER]) / _USUAL_TURN_RAD
    bend = np.minimum(2.0 * np.abs(turn) / (np.quantile(np.abs(turn), 0.95) + 0.1), 3.0)
    returns = _returns(place[0], place[1], along.copy())
    return np.stack([*scores, np.cos(along), np.sin(along), np.arcsinh(turn), bend, *returns]).astype(np.float32)


@kernel
def _returns(east: Floats, north: Floats, heading: Floats) -> Floats:
    """The longest detour between each point and another whose direction differs by no, half or a whole turn.

    A detour is the path's length over the straight distance, and is given as half its logarithm.
    """
    path, detours = np.zeros(len(east)), np.ones((6, len(east)))
    for late in range(1, len(east)):
        path[late] = path[late - 1] + math.hypot(east[late] - east[late - 1], north[late] - north[late - 1])
        for early in range(late):
            turned = abs(heading[late] - heading[early])
            halves = int(turned / math.pi + 0.5)
            if halves <= 2 and abs(turned - halves * math.pi) < _ALIGNED_RAD:
                apart = math.sqrt((east[late] - east[early]) ** 2 + (north[late] - north[early]) ** 2)
                detour = min((path[late] - path[early]) / (apart + 1e-9), _LONGEST_DETOUR)
                detours[2 * halves, late] = max(detours[2 * halves, late], detour)
                detours[2 * halves + 1, early] = max(detours[2 * halves + 1, early], detour)
    return 0.5 * np.log(detours)


def turned_rad(track: Track) -> float:
    """Left and right together."""
    steps = min(len(track["time_s"]) - 1, _STEPS_FOR_TURNING)
    return float(np.abs(np.diff(_path(track, steps)[1])).sum()) if steps > 1 else 0.0


def _path(track: Track, steps: int) -> tuple[Floats, Floats]:
    """East and north at even times, and the unwrapped direction of each step, smoothed over about one sample."""
    time_s = track["time_s"]
    grid_s = np.linspace(time_s[0], time_s[-1], steps + 1)
    place = np.stack([np.interp(grid_s, time_s, track[name]) for name in ("east_m", "north_m")])
    step = gaussian_filter1d(np.diff(place), max(0.7 * steps / len(time_s), 1.5), mode="nearest")
    return place, np.unwrap(np.arctan2(step[1], step[0]))
