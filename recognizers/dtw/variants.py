"""Other ways to fly one example's maneuver, and the aimless flight that must not be taken for it."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from recognizers.contract import Floats
from recognizers.dtw.outline import POINTS, WHOLE, Path, shapes_of

_FINE = 128
_LAP_MISMATCH = 0.15  # the mean squared difference between the directions of one lap and the next
_OPEN_LAP, _CLOSED_LAP = 0.3, 0.08  # how far a lap may end from its start, over its length: in a wind, and if it closes
_PHASES = 4
_FOILS = 3000


def ways_of(path: Path, in_any_plane: bool) -> Iterator[Floats]:
    """The example's points; those of one lap, if it has more; and a lap that closes, begun at each quarter."""
    lap = _first_lap(path)
    ways = [path.points(WHOLE)[0], *([] if lap == 1.0 else path.points(lap * WHOLE))]
    if np.linalg.norm(drift := ways[-1][-1] - ways[-1][0]) < _CLOSED_LAP * lap * path.length_m:
        twice = np.concatenate([ways[-1], ways[-1][1:] + drift])
        ways += [twice[start : start + POINTS + 1] for start in range(POINTS // _PHASES, POINTS, POINTS // _PHASES)]
    for points in ways:
        if in_any_plane:
            centred = points - points.mean(axis=0)
            flat = centred @ np.linalg.svd(centred, full_matrices=False)[2].T
            yield from (flat[:, [0, 2, 1]], flat[:, [0, 2, 1]] * [1, 1, -1], flat)
        else:
            yield points


def _first_lap(path: Path) -> float:
    """Its share of the path, which is 1 unless the directions repeat after coming round."""
    points = path.points(WHOLE, _FINE + 1)[0]
    directions = (points[2:] - points[:-2]) / (2.0 * path.length_m / _FINE)
    lags = np.arange(_FINE // 12, round(0.87 * _FINE))
    mismatch = np.array([((directions[lag:] - directions[:-lag]) ** 2).sum(axis=1).mean() for lag in lags])
    comes_round = np.linalg.norm(points[lags] - points[0], axis=1) < _OPEN_LAP * path.length_m * lags / _FINE
    is_least = np.diff(np.sign(np.diff(mismatch, prepend=-np.inf, append=-np.inf))) > 0
    return float(lags[comes_round & is_least & (mismatch < _LAP_MISMATCH)].min(initial=_FINE) / _FINE)


@cache
def foils(indoors: bool) -> Floats:
    """Shapes of aimless flight: a few lines of any length, with turns of up to half a circle between them."""
    random, runs = np.random.default_rng(0), []
    for _ in range(_FOILS):
        turns = int(random.integers(1, 5))
        angles = random.uniform(-np.pi, np.pi, turns)
        lengths = np.exp(random.uniform(-1.0, 2.5, 2 * turns + 1))  # in radii of the turns
        lengths[1::2] = np.abs(angles) * (0.1 if indoors else random.uniform(0.7, 1.4, turns))
        ends = np.cumsum([0.0, *lengths])
        marks = np.linspace(random.uniform(0.0, ends[1]), random.uniform(ends[-2], ends[-1]), _FINE)
        heading = np.interp(marks, ends, np.repeat(np.cumsum([0.0, *angles]), 2))
        slope = np.interp(marks, ends, np.repeat(random.normal(0.0, 0.6 * indoors, turns + 1), 2))
        steps = np.column_stack([np.sin(heading) * np.cos(slope), np.cos(heading) * np.cos(slope), np.sin(slope)])
        runs.append(np.cumsum([[0.0, 0.0, 0.0], *steps], axis=0)[:: _FINE // POINTS])
    return shapes_of(np.array(runs))
