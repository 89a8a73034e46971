"""The path as a list of turns and lines, which is what patterns are made of."""

import cmath
import math
from typing import NamedTuple

_CORRECTION_DEG = 20.0  # a smaller turn does not end a line
_LINE_BEND_DEG = 30.0  # unless the line would bend by more than this in all
_UPWIND_SHARE = 0.25  # of a turn's rate: a track that still turns so fast is no line, however little bank that takes


class Mark(NamedTuple):
    """Where the aircraft is at one moment."""

    time_s: float
    place_m: complex  # north + 1j * east, so that its phase is a bearing
    altitude_m: float
    track_deg: float  # keeps counting beyond a full turn
    distance_m: float


class Leg:
    """A stretch of path. `side` is -1 for a left turn, 1 for a right turn and 0 for a line."""

    __slots__ = ("end", "length_m", "seconds", "side", "start", "turn_deg")

    def __init__(self, side: int, start: Mark, end: Mark) -> None:
        self.side, self.start, self.end = side, start, end
        self.seconds = max(end.time_s - start.time_s, 1e-3)
        self.length_m = max(end.distance_m - start.distance_m, 1e-3)
        self.turn_deg = abs(end.track_deg - start.track_deg)

    @property
    def direction(self) -> complex:
        chord_m = self.end.place_m - self.start.place_m
        return chord_m / abs(chord_m) if chord_m else cmath.rect(1.0, math.radians(self.end.track_deg))

    def locate(self, place_m: complex) -> complex:
        """A place as seen from the start of this line: ahead + 1j * to the right."""
        return (place_m - self.start.place_m) / self.direction

    def angle_to(self, other: "Leg") -> float:
        """Between two lines, from 0 to 180 degrees."""
        return abs(math.degrees(cmath.phase(other.direction / self.direction)))

    def time_at(self, ahead_m: float) -> float:
        return self.start.time_s + self.seconds * min(max(ahead_m / self.length_m, 0.0), 1.0)


def append_leg(legs: list[Leg], side: int, start: Mark, end: Mark) -> None:
    """Add a run of the lateral tier. A line absorbs small corrections, and a turn its slow, upwind side."""
    if not side and legs and legs[-1].side:
        turned_deg, usual_dps = legs[-1].side * (end.track_deg - start.track_deg), legs[-1].turn_deg / legs[-1].seconds
        if turned_deg > max(_LINE_BEND_DEG, _UPWIND_SHARE * usual_dps * (end.time_s - start.time_s)):
            side = legs[-1].side
    if legs and legs[-1].side == 0 and abs(end.track_deg - start.track_deg) < _CORRECTION_DEG:
        side = 0 if abs(end.track_deg - legs[-1].start.track_deg) < _LINE_BEND_DEG else side
    if legs and legs[-1].side == side:
        start = legs.pop().start
    legs.append(Leg(side, start, end))


def turning_share(legs: list[Leg]) -> float:
    return sum(leg.seconds for leg in legs if leg.side) / sum(leg.seconds for leg in legs)


class Pattern(NamedTuple):
    """A pattern that ends with the newest leg, and how long it is worth waiting for more of it."""

    label: str
    start_s: float
    end_s: float
    confidence: float
    pause_s: float  # the longest line that could come next
    patience_s: float  # the longest that any continuation could take to show
    side: int = 0  # of an orbit


def confidence(*margins: float) -> float:
    """0.5 at a threshold, rising to 1 when every margin is clear. Each is in units of what counts as clear."""
    return 0.5 + 0.5 * min(max(min(margins), 0.0), 1.0)
