"""A track that was cut to one pattern. It may begin anywhere in it, and lacks the way in and out that closes a lap."""

import cmath
import math
from itertools import pairwise

from recognizers.rules.laps import LONGEST_CIRCUIT_S, SQUARE_DEG, rises_and_falls
from recognizers.rules.legs import Leg, Mark, Pattern
from recognizers.rules.lines import drop
from recognizers.thresholds import EIGHT_LOOP_DEG, ORBIT_LEAST_DEG, TEARDROP_TURN_DEG

_LOST_DEG = 25.0  # of a turn, at each end of a track: smoothing sees no further
_CORNER_DEG = 35.0
_MOST_COUNTER_DEG = 75.0  # the other way, as to rejoin a line
_ROUND_SHARE = 0.7  # of the time, turning
_MOST_LAP_DEG = 480.0
_CLOSED_SHARE = 0.2  # of its length, between the ends of an arc of 300 degrees
_SURENESS = 0.6  # its ends were not seen


def cut_pattern(legs: list[Leg], heights: list[Mark]) -> Pattern | None:
    """The pattern that these legs, which are a whole track, amount to."""
    whole = Leg(0, legs[0].start, legs[-1].end)
    if whole.seconds > 1.5 * LONGEST_CIRCUIT_S:
        return None
    label = _label(legs, heights, abs(whole.end.place_m - whole.start.place_m) / whole.length_m)
    return Pattern(label, whole.start.time_s, whole.end.time_s, _SURENESS, 0.0, 0.0) if label else None


def _label(legs: list[Leg], heights: list[Mark], open_share: float) -> str | None:
    (other_deg, _), (turned_deg, side) = sorted((_swing_deg(legs, side), side) for side in (-1, 1))
    closed = open_share < _CLOSED_SHARE
    if other_deg > EIGHT_LOOP_DEG[0] - _LOST_DEG:
        reversals = sum(one != other for one, other in pairwise(leg.side for leg in legs if _is_corner(leg)))
        return "figure_eight" if closed and reversals <= 2 else None
    if other_deg > _MOST_COUNTER_DEG or turned_deg > _MOST_LAP_DEG:
        return None
    corners = [index for index, leg in enumerate(legs) if leg.side == side and _is_corner(leg)]
    if corners and open_share < 1.5 * _CLOSED_SHARE and _is_teardrop(legs, corners[0], corners[-1]):
        return "teardrop"
    turning_s = sum(leg.seconds for leg in legs if leg.side or leg.turn_deg > _CORNER_DEG)  # or too gently to count
    if turning_s > _ROUND_SHARE * sum(leg.seconds for leg in legs):
        return "orbit" if closed and turned_deg > ORBIT_LEAST_DEG - 2.0 * _LOST_DEG else None
    return _lap(legs, heights, turned_deg, open_share) if len(corners) > 1 else None


def _is_corner(leg: Leg) -> bool:
    return bool(leg.side) and leg.turn_deg > _CORNER_DEG


def _swing_deg(legs: list[Leg], side: int) -> float:
    """The most that the track turns to this side between any two moments."""
    most_deg, least_deg = 0.0, side * legs[0].start.track_deg
    for track_deg in (side * leg.end.track_deg for leg in legs):
        most_deg, least_deg = max(most_deg, track_deg - least_deg), min(least_deg, track_deg)
    return most_deg


def _is_teardrop(legs: list[Leg], first: int, last: int) -> bool:
    """Its turn may have a short base leg in it, and its way back any corrections."""
    outbound = max((leg for leg in legs[:first] if not leg.side), key=lambda leg: leg.length_m, default=None)
    if outbound is None or last == len(legs) - 1:
        return False
    if sum(leg.length_m for leg in legs[first:last] if not leg.side) > 0.5 * outbound.length_m:
        return False
    turn = Leg(legs[first].side, outbound.end, legs[last].end)
    limits_deg = 180.0, TEARDROP_TURN_DEG[1] + 0.5 * _LOST_DEG
    return drop(outbound, turn, Leg(0, turn.end, legs[-1].end), limits_deg) is not None


def _lap(legs: list[Leg], heights: list[Mark], turned_deg: float, open_share: float) -> str | None:
    lines = [leg for leg in legs if not leg.side]
    axis = max(lines, key=lambda leg: leg.length_m)
    angles_deg = [axis.angle_to(line) for line in lines]
    square_s = [line.seconds for line, angle in zip(lines, angles_deg, strict=True) if abs(angle - 90.0) < SQUARE_DEG]
    start, end = legs[0].start, legs[-1].end
    closed = open_share < (_CLOSED_SHARE if turned_deg > ORBIT_LEAST_DEG else 0.5 * _CLOSED_SHARE)
    if turned_deg > 360.0 - 2.0 * _LOST_DEG and not closed:  # cut to its turns, so the side that closes it is missing
        missing = Leg(0, end, start)
        askew_deg = abs(math.degrees(cmath.phase(missing.direction / cmath.rect(1.0, math.radians(start.track_deg)))))
        if (
            max(askew_deg / 2.0, 180.0 - axis.angle_to(missing)) > _LOST_DEG
            or abs(start.place_m - end.place_m) > 1.6 * axis.length_m
        ):
            return None
    elif not closed or turned_deg < 270.0 - _LOST_DEG or max(angles_deg) < 180.0 - SQUARE_DEG:
        return None
    if rises_and_falls(legs, heights, end.time_s) or sum(square_s) > 0.15 * sum(
        leg.seconds for leg in legs if leg.side
    ):
        return "circuit"
    return "hold" if max(angles_deg) > 180.0 - SQUARE_DEG and turned_deg > ORBIT_LEAST_DEG else None
