"""Turn a quadrotor's samples into about ten fixes a second, without spikes, as they arrive."""

import math
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from recognizers.contract import Track, arrival_s
from recognizers.geodesy import offset_m

Point: TypeAlias = tuple[float, float, float]  # east, north and up

_GAP_S = 2.5  # a base station may be hidden for a second or two
_STEP_S = 0.085  # a little under a tenth, so that a 10 Hz clock may jitter
_LEAP_M, _FASTEST_MPS = 0.3, 30.0


class Fix(NamedTuple):
    time_s: float
    place_m: Point
    arrival_s: float
    after_gap: bool


class Fixes:
    def __init__(self) -> None:
        self.latest_s = -math.inf  # when the last sample arrived
        self.has_altitude = False
        self._origin: tuple[float, float] | None = None
        self._recent: deque[tuple[float, Point]] = deque(maxlen=3)
        self._pending: list[tuple[float, ...]] = []
        self._fixed_s = -math.inf
        self._after_gap = True

    def push(self, chunk: Track) -> Iterator[Fix]:
        if not chunk or not len(chunk["time_s"]):
            return
        in_degrees = "latitude" in chunk
        names = ("time_s", "longitude", "latitude") if in_degrees else ("time_s", "east_m", "north_m")
        altitudes_m = chunk.get("altitude_m", np.full(len(chunk["time_s"]), math.nan))
        samples = np.column_stack([*(chunk[name] for name in names), altitudes_m, arrival_s(chunk)])
        for time_s, east, north, up_m, arrived_s in map(np.ndarray.tolist, samples):
            self.latest_s = max(self.latest_s, arrived_s)
            if not math.isfinite(time_s + east + north) or (self._recent and time_s <= self._recent[-1][0]):
                continue
            if math.isfinite(up_m):
                self.has_altitude = True
            elif self.has_altitude:
                continue
            if in_degrees:
                self._origin = self._origin or (north, east)
                east, north = offset_m(north, east, *self._origin)
            if fix := self._take(time_s, (east, north, up_m if self.has_altitude else 0.0)):
                yield fix

    def _take(self, time_s: float, place_m: Point) -> Fix | None:
        recent = self._recent
        if recent:
            step_s = time_s - recent[-1][0]
            if step_s > _GAP_S:
                recent.clear()
                self._pending, self._after_gap = [], True
            elif math.dist(place_m, recent[-1][1]) > _LEAP_M + _FASTEST_MPS * step_s:
                return None
        recent.append((time_s, place_m))
        if len(recent) < 3:
            return None
        (_, before), (middle_s, middle), _ = recent
        self._pending.append((middle_s, *(sorted(axis)[1] for axis in zip(before, middle, place_m, strict=True))))
        if middle_s - self._fixed_s < _STEP_S:
            return None
        mean_s, east_m, north_m, up_m = (sum(axis) / len(axis) for axis in zip(*self._pending, strict=True))
        fix = Fix(mean_s, (east_m, north_m, up_m), self.latest_s, self._after_gap)
        self._pending, self._fixed_s, self._after_gap = [], middle_s, False
        return fix
