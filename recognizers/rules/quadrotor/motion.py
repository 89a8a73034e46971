"""A quadrotor's velocity from its fixes, and its path without the jitter of rough air."""

import math
from collections import deque
from typing import NamedTuple

from recognizers.room_fixes import Fix, Point

_WINDOW = 5  # fixes over which velocity is measured
_GUST_FIXES = 5  # half the period of the jitter that gusts cause
_MEMORY, _REVIEW = 300, 10  # fixes
_SLOW_MPS = 0.35  # any faster, and what jitters may be a maneuver
_CALM_MPS, _ROUGH_MPS, _ROUGH_LAG_S = 0.018, 0.035, 0.3


class Motion(NamedTuple):
    time_s: float
    step_s: float  # since the one before
    place_m: Point
    velocity_mps: Point


class Speedometer:
    def __init__(self) -> None:
        self._window: deque[Fix] = deque(maxlen=_WINDOW)
        self._time_s = math.nan

    def follow(self, fix: Fix) -> Motion | None:
        """The motion in the middle of the last few fixes."""
        window = self._window
        window.append(fix)
        if len(window) < 3:
            return None
        first, seconds = window[0], fix.time_s - window[0].time_s
        east, north, up = ((to - start) / seconds for start, to in zip(first.place_m, fix.place_m, strict=True))
        time_s = first.time_s + 0.5 * seconds
        step_s, self._time_s = time_s - self._time_s if len(window) > 3 else 0.5 * seconds, time_s
        return Motion(time_s, step_s, window[len(window) // 2].place_m, (east, north, up))


class Steadier:
    """Smooths fixes as much as the air demands. Their times are smoothed too, so the lag moves no boundary."""

    def __init__(self) -> None:
        self._velocities: deque[complex] = deque(maxlen=2 * _GUST_FIXES + 1)
        self._jitters_mps: deque[float] = deque(maxlen=_MEMORY)
        self._stages: list[tuple[float, ...]] = []
        self._count, self._lag_s = 0, 0.0

    def follow(self, fix: Fix, now: Motion | None) -> Fix:
        value: tuple[float, ...] = (fix.time_s, *fix.place_m)
        if now:
            self._feel(now)
        if not now or not self._lag_s:
            self._stages = [value, value]
            return fix
        share = now.step_s / (now.step_s + self._lag_s)
        for stage, held in enumerate(self._stages):
            value = self._stages[stage] = tuple(old + share * (new - old) for old, new in zip(held, value, strict=True))
        return fix._replace(time_s=value[0], place_m=(value[1], value[2], value[3]))

    def _feel(self, now: Motion) -> None:
        velocities = self._velocities
        velocities.append(complex(*now.velocity_mps[:2]))
        if len(velocities) == velocities.maxlen and max(map(abs, velocities)) < _SLOW_MPS:
            self._jitters_mps.append(abs(velocities[_GUST_FIXES] - 0.5 * (velocities[0] + velocities[-1])))
            self._count += 1
            if self._count % _REVIEW == 0:
                jitter_mps = sorted(self._jitters_mps)[len(self._jitters_mps) // 5]
                self._lag_s = _ROUGH_LAG_S * min(max((jitter_mps - _CALM_MPS) / (_ROUGH_MPS - _CALM_MPS), 0.0), 1.0)
