"""What a pilot asks of a maneuver: how far it turned, how much height it gained, and how steep it was."""

import math
from typing import Protocol

import numpy as np

from recognizers.contract import Floats, Track
from recognizers.thresholds import QUADROTOR_THRESHOLDS
from recognizers.vocabulary import ACTIONS
from simharness.limits.frozen import unfrozen
from simharness.report.content import FlightView, Measures
from simharness.report.drawable import origin_of, placed
from simharness.report.scale import ROOM, scale_of

_ROOM_STEP_S, _ROOM_REACH_S = 0.1, 0.2
_SLOW_SHARE = 0.4  # of a brisk speed: anything slower is drift
_MOST_ROOM_STEPS = 1_000_000
_WITHOUT_A_COURSE = ("hover", "climb", "descent", "level", *ACTIONS)  # in a room


class Span(Protocol):
    @property
    def label(self) -> str: ...
    @property
    def start_s(self) -> float: ...
    @property
    def end_s(self) -> float: ...


class Gauge:
    """Measures any span of one flight."""

    def __init__(self, flight: FlightView) -> None:
        track = flight.track or flight.observations or {}
        self._room = scale_of(flight) is ROOM
        self._time_s, self._roll_deg = track.get("time_s", np.empty(0)), track.get("roll_deg")
        if self._roll_deg is not None:
            order = np.argsort(self._time_s, kind="stable")
            self._time_s, self._roll_deg = self._time_s[order], self._roll_deg[order]
        self._series: dict[str, tuple[Floats, Floats]] = {}
        if len(self._time_s) > 1 and ("latitude" in track or "east_m" in track):
            from simharness.report.course import course_of  # loads numba

            for name, (time_s, values) in (_course_in_room if self._room else course_of)(track).items():
                if (known := np.isfinite(values)).any():
                    self._series[name] = time_s[known], values[known]
        if self._roll_deg is not None and "bank_deg" in self._series:
            bank_deg = np.interp(self._time_s, *self._series["bank_deg"])
            self._roll_deg = unfrozen("roll_deg", self._time_s, self._roll_deg, bank_deg)

    def measure(self, span: Span) -> Measures:
        turned_deg = None if self._room and span.label in _WITHOUT_A_COURSE else self._change("course_deg", span, 1)
        climbed_m = self._change("altitude_m", span, 3)
        if self._roll_deg is not None:
            roll_deg = _during(self._time_s, self._roll_deg, span)
            if 2 * len(known_deg := roll_deg[np.isfinite(roll_deg)]) > len(roll_deg):
                return Measures(turned_deg, climbed_m, _peak(known_deg), False)
        bank_deg = _peak(_during(*self._series["bank_deg"], span)) if "bank_deg" in self._series else None
        return Measures(turned_deg, climbed_m, bank_deg, bank_deg is not None)

    def _change(self, name: str, span: Span, digits: int) -> float | None:
        if name not in self._series:
            return None
        before, after = np.interp([span.start_s, span.end_s], *self._series[name]).tolist()
        return round(float(after - before), digits) + 0.0


def _during(time_s: Floats, values: Floats, span: Span) -> Floats:
    return values[time_s.searchsorted(span.start_s) : time_s.searchsorted(span.end_s, "right")]


def _peak(bank_deg: Floats) -> float | None:
    return round(float(bank_deg[np.abs(bank_deg).argmax()]), 1) + 0.0 if len(bank_deg) else None


def _course_in_room(track: Track) -> dict[str, tuple[Floats, Floats]]:
    """A quadrotor has a course only while it travels, and its bank does not follow from its path."""
    samples = placed(track, origin_of(track))
    if len(sampled_s := samples["time_s"]) < 2:
        return {}
    steps = min(math.ceil(np.ptp(sampled_s) / _ROOM_STEP_S) + 1, _MOST_ROOM_STEPS)
    time_s = np.linspace(sampled_s[0], sampled_s[-1], steps)
    place_m = samples["north_m"] + 1j * samples["east_m"]
    moved_m = np.subtract(*(np.interp(time_s + side * _ROOM_REACH_S, sampled_s, place_m) for side in (1, -1)))
    brisk_m = np.quantile(np.abs(moved_m), 0.8)
    travels = np.abs(moved_m) > max(2 * _ROOM_REACH_S * QUADROTOR_THRESHOLDS.travel_mps, _SLOW_SHARE * brisk_m)
    course_deg = np.full(len(time_s), np.nan)
    course_deg[travels] = np.degrees(np.unwrap(np.angle(moved_m[travels])))
    return {"altitude_m": (sampled_s, samples["altitude_m"]), "course_deg": (time_s, course_deg)}
