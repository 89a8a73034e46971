"""Speed and attitude from position alone, as in coordinated flight through calm air. They are only for display."""

import numpy as np
from numpy.typing import NDArray

from recognizers.contract import Floats, Track

_ROOM_REACH_S = 0.1
# Rates are taken this far to each side: the first that gives a steady speed. ADS-B's uneven stamps need the last.
_REACHES_S = (3.0, 6.0, 10.0)
_STEADY_SHARE = 0.015


def estimated_motion(track: Track, after_gap: NDArray[np.bool_]) -> dict[str, Floats]:
    time_s, east_m, north_m = track["time_s"], track["east_m"], track["north_m"]
    for reach_s in _REACHES_S:
        window = _Window(time_s, after_gap, reach_s)
        east_mps, north_mps = window.rate(east_m), window.rate(north_m)
        speed_mps = np.hypot(east_mps, north_mps)
        steady_mps = window.median(speed_mps)
        if np.mean(np.abs(speed_mps - steady_mps) > _STEADY_SHARE * steady_mps) < 0.1:
            break
    course = np.arctan2(east_mps, north_mps)
    return {
        "ground_speed_mps": steady_mps,
        "pitch_deg": np.zeros_like(time_s),
        "heading_deg": np.degrees(course) % 360,
    }


def estimated_bank_deg(track: Track) -> Floats:
    """The same that the maneuvers' peaks are taken from."""
    from simharness.report.course import course_of  # loads numba

    time_s, bank_deg = course_of(track)["bank_deg"]
    return np.interp(track["time_s"], time_s, bank_deg) if len(time_s) else np.zeros_like(track["time_s"])


def speed_in_room(track: Track, after_gap: NDArray[np.bool_]) -> Floats:
    """In all three axes, since a quadrotor climbs as fast as it travels."""
    window = _Window(track["time_s"], after_gap, _ROOM_REACH_S)
    rates_mps = [window.rate(track[name]) for name in ("east_m", "north_m", "altitude_m")]
    return np.asarray(np.hypot(np.hypot(*rates_mps[:2]), np.nan_to_num(rates_mps[2])))


class _Window:
    """The time around each sample, which stops at gaps."""

    def __init__(self, time_s: Floats, after_gap: NDArray[np.bool_], reach_s: float) -> None:
        starts, stretch = np.concatenate([[0], np.flatnonzero(after_gap)]), np.cumsum(after_gap)
        self._time_s, self._reach_s = time_s, max(reach_s, float(np.median(np.diff(time_s))))
        self._first_s, self._last_s = time_s[starts][stretch], time_s[np.append(starts[1:] - 1, -1)][stretch]

    def rate(self, values: Floats) -> Floats:
        span_s = self._shifted_s(1) - self._shifted_s(-1)
        return (self._at(values, 1) - self._at(values, -1)) / np.where(span_s > 0, span_s, np.nan)

    def median(self, values: Floats) -> Floats:
        """Wide enough to outvote one jump in position, which spoils a rate for two reaches."""
        return np.sort([self._at(values, reaches) for reaches in (-2.2, -1.1, 0, 1.1, 2.2)], axis=0)[2, :]

    def _shifted_s(self, reaches: float) -> Floats:
        return np.clip(self._time_s + reaches * self._reach_s, self._first_s, self._last_s)

    def _at(self, values: Floats, reaches: float) -> Floats:
        return np.asarray(np.interp(self._shifted_s(reaches), self._time_s, values), np.float64)
