"""What a quadrotor is doing from moment to moment: climbing, turning or hovering.

Each follower takes one `Motion` at a time, and gives the spans that it has not yet given as closed.
"""

import cmath
import math
from collections import deque

from recognizers.ledger import Span
from recognizers.room_fixes import Point
from recognizers.rules.quadrotor.motion import Motion
from recognizers.thresholds import QUADROTOR_THRESHOLDS as LIMITS

_TRACK_LAG_S = 0.6
_DRIFT_S = 2.5
_CALM_FIXES = 300


class Switch:
    """Which side of a limit a rate is on: -1, 0 or 1. A new side must outweigh the old one for the sustain time."""

    def __init__(self, limit: float, sustain_s: float) -> None:
        self.limit, self._sustain_s = limit, sustain_s
        self.side: int | None = None
        self.since_s = math.nan
        self._leads = dict.fromkeys((-1, 0, 1), (0.0, math.nan))

    def changes(self, rate: float, time_s: float, step_s: float) -> bool:
        ratio = rate / self.limit
        fits = {side: max(-1.0, min(4 * margin, 1.0)) for side, margin in ((1, ratio - 1), (-1, -ratio - 1))}
        fits[0] = -max(fits.values())
        standing = -1.0 if self.side is None else fits[self.side]
        for side, (lead_s, began_s) in self._leads.items():
            gain_s = 0.5 * (fits[side] - standing) * step_s
            self._leads[side] = (max(0.0, lead_s + gain_s), began_s if lead_s else time_s - 0.5 * step_s)
        side = max(self._leads, key=self._leads.__getitem__)
        if self._leads[side][0] < self._sustain_s:
            return False
        self.side, self.since_s = side, self._leads[side][1]
        self._leads = dict.fromkeys(self._leads, (0.0, math.nan))
        return True


class Slopes:
    def __init__(self, start_s: float) -> None:
        self._switch = Switch(LIMITS.climb_mps, 0.85 * LIMITS.vertical_sustain_s)
        self._start_s = start_s
        self._open: list[Span] = []

    def follow(self, now: Motion) -> list[Span]:
        switch, closed = self._switch, []
        if switch.changes(now.velocity_mps[2], now.time_s, now.step_s):
            closed = [span._replace(end_s=switch.since_s, closed=True) for span in self._open]
            start_s = switch.since_s if closed else self._start_s
            self._open = [Span(("level", "climb", "descent")[switch.side or 0], start_s, now.time_s, 1.0, False)]
        self._open = [span._replace(end_s=now.time_s) for span in self._open]
        return closed + self._open


class Turns:
    """Only travel over the ground has a track. A stop or a reversal ends it."""

    def __init__(self) -> None:
        self._travel: _Travel | None = None

    def follow(self, now: Motion) -> list[Span]:
        velocity_mps, travel = complex(now.velocity_mps[1], now.velocity_mps[0]), self._travel
        if abs(velocity_mps) > LIMITS.travel_mps and not (travel and (velocity_mps / travel.velocity_mps).real < 0):
            self._travel = travel or _Travel(now, velocity_mps)
            return self._travel.follow(now, velocity_mps)
        self._travel = None
        return [span._replace(closed=True) for span in travel.spans] if travel else []


class _Travel:
    def __init__(self, first: Motion, velocity_mps: complex) -> None:
        self.velocity_mps = self._mean_mps = velocity_mps
        self.spans: list[Span] = []
        self._first = first
        self._switch = Switch(1 / LIMITS.turn_radius_m, 0.85 * LIMITS.lateral_sustain_s)
        self._tracks: deque[tuple[float, float]] = deque([(first.time_s, 0.0)], maxlen=100)
        self._turn_from_rad = 0.0

    def follow(self, now: Motion, velocity_mps: complex) -> list[Span]:
        mean_mps = self._mean_mps + (velocity_mps - self._mean_mps) * (1 - math.exp(-now.step_s / _TRACK_LAG_S))
        turned_rad = cmath.phase(mean_mps / self._mean_mps)
        self.velocity_mps, self._mean_mps = velocity_mps, mean_mps
        track_rad, switch = self._tracks[-1][1] + turned_rad, self._switch
        self._tracks.append((now.time_s, track_rad))
        if switch.changes(turned_rad / (abs(velocity_mps) * now.step_s), now.time_s, now.step_s):
            self._turn_from_rad = min(self._tracks, key=lambda each: abs(each[0] - switch.since_s))[1]
        if not self.spans and math.dist(now.place_m[:2], self._first.place_m[:2]) < LIMITS.least_travel_m:
            return []
        last = self.spans[0] if self.spans else Span("straight", self._first.time_s, now.time_s, 1.0, False)
        turning = switch.side and abs(track_rad - self._turn_from_rad) >= math.radians(LIMITS.least_turn_deg)
        label = ("straight", "right_turn", "left_turn")[switch.side or 0] if turning else "straight"
        closed = []
        if label != last.label:
            start_s = switch.since_s - _TRACK_LAG_S
            if start_s - last.start_s >= LIMITS.lateral_sustain_s:
                closed, last = [last._replace(end_s=start_s, closed=True)], last._replace(start_s=start_s)
        self.spans = [last._replace(label=label, end_s=now.time_s)]
        return closed + self.spans


class Hovers:
    """The limit on speed rises in a flight whose calmest moments are restless."""

    def __init__(self) -> None:
        self.spans: list[Span] = []  # the last is open while it lasts
        self._switch = Switch(LIMITS.hover_mps[0], 0.45 * LIMITS.hover_least_s)
        self._calm_mps: deque[float] = deque(maxlen=_CALM_FIXES)
        self._left_m: Point | None = None  # where the last hover ended, until the vehicle has gone far from there

    @property
    def drift_m(self) -> float:
        """How much further than a steady vehicle this one strays."""
        return _DRIFT_S * (self._switch.limit - LIMITS.hover_mps[0])

    def follow(self, now: Motion) -> None:
        speed_mps, switch = math.hypot(*now.velocity_mps), self._switch
        steady_mps, restless_mps = LIMITS.hover_mps
        if speed_mps < 1.2 * steady_mps:
            self._calm_mps.append(speed_mps)
            calmest_mps = sorted(self._calm_mps)[len(self._calm_mps) // 5]
            switch.limit = min(max(3.5 * calmest_mps, steady_mps), restless_mps)
        switch.changes(speed_mps, now.time_s, now.step_s)
        if self._left_m and math.dist(now.place_m, self._left_m) > LIMITS.lurch_s * switch.limit:
            self._left_m = None
        last = self.spans[-1] if self.spans else None
        if switch.side != 0:
            if last and not last.closed:
                self.spans[-1] = last._replace(end_s=switch.since_s, closed=True)
            return
        if last and (self._left_m or not last.closed):
            self.spans[-1] = last._replace(end_s=now.time_s, closed=False)
        else:
            self.spans.append(Span("hover", switch.since_s, now.time_s, 1.0, False))
        if speed_mps < switch.limit:
            self._left_m = now.place_m
