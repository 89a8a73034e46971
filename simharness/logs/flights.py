"""Where one flight ends and the next begins."""

import math
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from simharness.logs.airborne import Steps
from simharness.logs.sifting import runs

Span: TypeAlias = tuple[float, float]  # from and to, in the track's time

_GOOD_WHILE_S, _STANDING_S = 240.0, 120.0  # a taxi back to the runway takes less of one or the other
_UNEXPLAINED_S = 1800.0  # of a gap, beyond what its distance takes: enough to land and leave again
_GROUND_RUN_S, _AT_REST_S = 60.0, 20.0  # kept around a flight, so that the field's height can be told
_LEVEL_M, _VALLEY_M, _VALLEY_S = 30.0, 10.0, 180.0
_HOP_M, _SURELY_FLOWN_S = 5.0, 60.0
_LEAST_FREEZE_S, _CATCH_UP_S = 20.0, 60.0
_LIFT_M, _LIFT_S = 4.0, 10.0


def flights(steps: Steps) -> list[Span]:
    """Each flight with some of the ground run before and after it."""
    time_s, standing = steps.fixes["time_s"], steps.standing
    spans = []
    for first, last in pairwise([-1, *_partings(steps), len(steps.seconds)]):
        aloft = [(first + 1 + start, first + 1 + end) for start, end in runs(~steps.grounded[first + 1 : last])]
        if not (aloft := [run for run in aloft if _is_flight(steps, *run)]):
            continue
        up, down = aloft[0][0], aloft[-1][1]
        # A slow aircraft may seem to be on the ground before it is, so a flight reaches to where it stood.
        before = first + 1 + np.flatnonzero(standing[first + 1 : up])
        after = down + np.flatnonzero(standing[down:last])
        start_s = min(time_s[before[-1] + 1] - _AT_REST_S, time_s[up] - _GROUND_RUN_S) if len(before) else -np.inf
        end_s = max(time_s[after[0]] + _AT_REST_S, time_s[down] + _GROUND_RUN_S) if len(after) else np.inf
        spans.append(
            (
                max(start_s, time_s[first + 1] if first >= 0 else -np.inf),
                min(end_s, time_s[last] if last < len(steps.seconds) else np.inf),
            )
        )
    return spans


def freezes(steps: Steps) -> list[Span]:
    """Where a receiver seemed to stop in flight, and then caught up with the aircraft. These steps become flight."""
    time_s, east_m, north_m = (steps.fixes[name] for name in ("time_s", "east_m", "north_m"))
    stops = [
        (start, end)
        for start, end in runs(steps.grounded | (steps.speed_mps < steps.taxi_mps))
        if start and end < len(steps.seconds)
    ]
    if not stops or steps.grounded.all():
        return []
    cruise_mps, spans = np.quantile(steps.speed_mps[~steps.grounded], 0.9), []
    for start, end in stops:
        later = min(int(np.searchsorted(time_s, time_s[end] + _CATCH_UP_S)), len(time_s) - 1)
        stopped_s = time_s[end] - time_s[start]
        made_good_s = math.hypot(east_m[later] - east_m[end], north_m[later] - north_m[end]) / cruise_mps
        if stopped_s > _LEAST_FREEZE_S and made_good_s - 1.1 * (time_s[later] - time_s[end]) > 0.3 * stopped_s:
            leaps = np.flatnonzero(steps.speed_mps[end:later] > 2 * cruise_mps)
            end += leaps[-1] + 1 if len(leaps) else 1
            steps.grounded[start:end] = False
            spans.append((time_s[start], time_s[end]))
    return spans


def rises_on_the_spot(steps: Steps) -> bool:
    """As only a multirotor does. A parked receiver's altitude wanders too, but slowly or roughly."""
    fixes = steps.fixes
    later = np.minimum(np.searchsorted(fixes["time_s"], fixes["time_s"] + _LIFT_S), len(fixes) - 1)
    one, other = fixes, fixes.take(later)
    rise_m = np.abs(other["altitude_m"] - one["altitude_m"])
    moved_m = np.hypot(other["east_m"] - one["east_m"], other["north_m"] - one["north_m"])
    smooth = (rise_m > _LIFT_M + 15.0 * other["vertical_noise_m"]) & (other["time_s"] - one["time_s"] < 2 * _LIFT_S)
    return bool((smooth & (rise_m > moved_m)).any())


def _partings(steps: Steps) -> list[int]:
    """The steps that belong to no flight: long gaps, and one in the middle of each long stop."""
    beside_mps = np.pad(np.where(steps.fixes["after_gap"][1:], 0.0, steps.speed_mps), 1)
    usual_mps = np.maximum(np.maximum(beside_mps[:-2], beside_mps[2:]), steps.taxi_mps)
    partings = np.flatnonzero(steps.seconds * (1 - steps.speed_mps / (0.8 * usual_mps)) > _UNEXPLAINED_S).tolist()
    standing, time_s = steps.standing, steps.fixes["time_s"]
    for start, end in runs(steps.grounded):
        stood = start + np.flatnonzero(standing[start:end])
        is_long = time_s[end] - time_s[start] >= _GOOD_WHILE_S and steps.seconds[stood].sum() >= _STANDING_S
        if is_long and start and end < len(steps.seconds) and _is_landing(steps, start, end, stood):
            stood_s = np.cumsum(steps.seconds[stood])
            partings.append(int(stood[np.searchsorted(stood_s, stood_s[-1] / 2)]))
    return sorted(set(partings))


def _is_landing(steps: Steps, start: int, end: int, stood: NDArray[np.intp]) -> bool:
    """Unlike a hover, a head wind or a gap in a hold, it is level, and lower than the flight on both sides."""
    time_s, altitude_m = steps.fixes["time_s"], steps.fixes["altitude_m"]
    stood_m = altitude_m[np.concatenate([stood, stood + 1])]
    if np.isnan(stood_m).all():
        return True
    low_m, field_m, high_m = np.nanquantile(stood_m, (0.2, 0.5, 0.8))
    first, last = np.searchsorted(time_s, (time_s[start] - _VALLEY_S, time_s[end] + _VALLEY_S))
    sides_m = np.fmax.reduce(altitude_m[first : start + 1]), np.fmax.reduce(altitude_m[end : last + 1])
    circling = steps.fixes["after_gap"][start + 1] and end == start + 1
    return high_m - low_m < _LEVEL_M and not circling and not any(side_m < field_m + _VALLEY_M for side_m in sides_m)


def _is_flight(steps: Steps, start: int, end: int) -> bool:
    """More than a fast taxi or a receiver's jump."""
    fixes = steps.fixes[start : end + 1]
    if end - start == len(steps.seconds) or fixes["time_s"][-1] - fixes["time_s"][0] >= _SURELY_FLOWN_S:
        return True
    altitude_m = fixes["altitude_m"]
    rise_m = np.fmax.reduce(altitude_m) - np.fmin.reduce(altitude_m)
    return bool(end - start > 1 and rise_m > _HOP_M + 4.0 * fixes["vertical_noise_m"][0])
