"""Patterns that come back to where they began: hold and circuit. Each is looked for at the end of the legs."""

import cmath
import math
from collections.abc import Iterator

from recognizers.rules.legs import Leg, Mark, Pattern, confidence, turning_share
from recognizers.thresholds import ORBIT_TURNING_SHARE

_LAP_DEG = (320.0, 480.0)  # a hold's entry may add to its first turn
_RUNWAY_LAP_DEG = (300.0, 420.0)
_COUNTER_TURN_DEG = 60.0  # an overshoot or a noise-abatement jog does not break a lap
_LOOP_DEG = 270.0  # one turn through more leaves no room for a downwind leg, and a thermal rises and falls too
_MOST_LEGS = 20
_CLOSED_SHARE = 0.1  # of the lap's length, between its two ends
_DRIFTED_SHARE = 0.22  # the same, for a lap flown by the clock in a wind
SQUARE_DEG = 35.0  # how far a side may be from parallel or square
_HIGHEST_CIRCUIT_M = 900.0  # jets fly theirs at 1,500 to 2,000 ft
LONGEST_CIRCUIT_S = 900.0


def _lap_starts(legs: list[Leg], limits_deg: tuple[float, float]) -> Iterator[int]:
    """Legs from whose start the track has gone about once round, without much of a turn the other way."""
    end_deg, side = legs[-1].end.track_deg, 0
    for index in range(len(legs) - 1, max(len(legs) - _MOST_LEGS, 0) - 1, -1):
        leg = legs[index]
        if leg.side and leg.turn_deg > _COUNTER_TURN_DEG:
            if leg.side == -side:
                return
            side = leg.side
        turned_deg = abs(end_deg - leg.start.track_deg)
        if turned_deg > limits_deg[1]:
            return
        if turned_deg >= limits_deg[0]:
            yield index


def _clear_height_m(length_m: float) -> float:
    """A change of height that is no accident on a lap this long."""
    return min(max(0.008 * length_m, 25.0), 120.0)


def _marks_along(legs: list[Leg], heights: list[Mark]) -> list[Mark]:
    start_s, end_s = legs[0].start.time_s, legs[-1].end.time_s
    marks = [legs[0].start, *(leg.end for leg in legs), *(mark for mark in heights if start_s < mark.time_s < end_s)]
    return sorted((mark for mark in marks if not math.isnan(mark.altitude_m)), key=lambda mark: mark.time_s)


def runway_circuit(legs: list[Leg], heights: list[Mark]) -> Pattern | None:
    """A lap that climbs from a low point and comes down towards it again. `heights` mark changes of slope."""
    starts = list(_lap_starts(legs, _RUNWAY_LAP_DEG))
    if not starts or turning_share(legs[starts[-1] :]) >= ORBIT_TURNING_SHARE:
        return None
    if any(leg.turn_deg > _LOOP_DEG for leg in legs[starts[-1] :]):
        return None
    final, marks = legs[-1], _marks_along(legs[starts[-1] :], heights)
    departure = [mark for mark in marks if mark.time_s <= legs[starts[0]].end.time_s]
    approach = [mark for mark in marks if mark.time_s >= final.start.time_s]
    if not departure or not approach:
        return None
    lift_off, touchdown = _first_lowest(departure[::-1]), _first_lowest(approach)
    top_m = max((m.altitude_m for m in marks if lift_off.time_s <= m.time_s <= touchdown.time_s), default=-math.inf)
    height_m, length_m = top_m - lift_off.altitude_m, touchdown.distance_m - lift_off.distance_m
    if not _clear_height_m(length_m) < height_m < _HIGHEST_CIRCUIT_M:
        return None
    # A climb, a lap and a descent in a row are no circuit: there the descent begins before the turn onto final.
    from_ground = lift_off.time_s - legs[0].start.time_s < 10.0
    if not from_ground and top_m - final.start.altitude_m < 0.1 * height_m:
        return None
    come_down = (top_m - touchdown.altitude_m) / height_m
    miss_m = (lift_off.place_m - touchdown.place_m) / cmath.rect(1.0, math.radians(touchdown.track_deg))
    lined_up = abs(miss_m.imag) < _CLOSED_SHARE * length_m and abs(miss_m.real) < 0.4 * length_m
    if not (lined_up and 0.35 < come_down < 1.5 and touchdown.time_s - lift_off.time_s < LONGEST_CIRCUIT_S):
        return None
    return Pattern("circuit", lift_off.time_s, touchdown.time_s, confidence((come_down - 0.35) / 0.5), 45.0, 45.0)


def _first_lowest(marks: list[Mark]) -> Mark:
    lowest_m = min(mark.altitude_m for mark in marks)
    return next(mark for mark in marks if mark.altitude_m < lowest_m + 5.0)  # a runway is not quite level


def airborne_lap(legs: list[Leg], heights: list[Mark], landed: bool, finished: bool = True) -> Pattern | None:
    """A racetrack or a rectangle, from the start of a turn back to that place. `landed` is where the legs end."""
    for index in _lap_starts(legs, _LAP_DEG):
        lap = legs[index:]
        if lap[0].side and lap[0].side != -lap[-1].side and max(leg.turn_deg for leg in lap) < 300.0 and len(lap) >= 3:
            found = _closed_lap(lap) or (None if finished else _closing_rectangle(lap))
            if found and landed and found.label != "orbit" and legs[-1].end.time_s - found.end_s < found.patience_s / 2:
                return found._replace(label="circuit", end_s=legs[-1].end.time_s)  # joined from overhead
            if found and not rises_and_falls(lap, heights, found.end_s):
                return found
    return None


def rises_and_falls(lap: list[Leg], heights: list[Mark], end_s: float) -> bool:
    """Whether the lap dips to a runway, or climbs away from one and back. A hold only ever steps one way."""
    altitudes_m = [mark.altitude_m for mark in _marks_along(lap, heights) if mark.time_s <= end_s] or [0.0]
    ends_m = altitudes_m[0], altitudes_m[-1]
    beyond_m = max(max(altitudes_m) - max(ends_m), min(ends_m) - min(altitudes_m))
    return beyond_m > _clear_height_m(lap[-1].end.distance_m - lap[0].start.distance_m)


def _closing_rectangle(lap: list[Leg]) -> Pattern | None:
    """Four corners, and a side in progress that leads back to the first. If that side stops short, it is withdrawn."""
    last, lines = lap[-1], [leg for leg in lap[:-1] if not leg.side]
    ahead_m = last.locate(lap[0].start.place_m).real
    if last.side or len(lines) != 3 or not last.length_m < ahead_m < 1.2 * lines[1].length_m:
        return None
    there = last.end._replace(
        time_s=last.start.time_s + last.seconds * ahead_m / last.length_m,
        place_m=last.start.place_m + last.direction * ahead_m,
        distance_m=last.start.distance_m + ahead_m,
    )
    found = _closed_lap([*lap[:-1], Leg(0, last.start, there)])
    return found if found and found.label == "circuit" else None


def _closed_lap(lap: list[Leg]) -> Pattern | None:
    first, last = lap[0], lap[-1]
    origin_m = _place_on_turn(first, abs(last.end.track_deg - first.start.track_deg) - 360.0)
    end_s, miss_m, length_m = last.end.time_s, abs(origin_m - last.end.place_m), last.end.distance_m
    closed_share = _CLOSED_SHARE
    if not last.side:
        origin = last.locate(origin_m)
        ahead_m = min(max(origin.real, 0.0), last.length_m)
        end_s, miss_m, length_m = last.time_at(ahead_m), abs(origin - ahead_m), last.start.distance_m + ahead_m
        if last.seconds > 0.8 * max((leg.seconds for leg in lap[:-1] if not leg.side), default=math.inf):
            closed_share = min(_CLOSED_SHARE + _wind_share(lap), _DRIFTED_SHARE)
    length_m -= first.start.distance_m
    if miss_m > closed_share * length_m:
        return None
    lap_s, turning_s = end_s - first.start.time_s, sum(leg.seconds for leg in lap if leg.side)
    label = _shape(lap, turning_s / lap_s)
    if label is None:
        return None
    if label != "hold" and not last.side:
        end_s = last.start.time_s
    sureness = confidence(1.5 - 1.5 * miss_m / (closed_share * length_m))
    longest_s = max(leg.seconds for leg in lap[:-1])
    return Pattern(label, first.start.time_s, end_s, sureness, 2.0 * longest_s, lap_s)


def _wind_share(lap: list[Leg]) -> float:
    """The wind as a share of the airspeed, judged by how the ground speed varies round the lap."""
    speeds_mps = [leg.length_m / leg.seconds for leg in lap]
    return (max(speeds_mps) - min(speeds_mps)) / (max(speeds_mps) + min(speeds_mps))


def _place_on_turn(turn: Leg, after_deg: float) -> complex:
    angle = math.radians(min(max(after_deg, 0.0), turn.turn_deg))
    radius_m = turn.length_m / math.radians(max(turn.turn_deg, 1.0))
    chord_m = 2.0 * radius_m * math.sin(0.5 * angle)
    return turn.start.place_m + cmath.rect(chord_m, math.radians(turn.start.track_deg) + 0.5 * turn.side * angle)


def _shape(lap: list[Leg], turning: float) -> str | None:
    if turning >= ORBIT_TURNING_SHARE:
        return "orbit"
    lines = [leg for leg in lap if not leg.side]
    axis = max((leg for leg in lines if leg is not lap[-1]), key=lambda leg: leg.length_m, default=None)
    if axis is None:
        return None
    if lap[0].turn_deg > _LOOP_DEG and axis.seconds < 0.25 * lap[0].seconds:
        return None  # a loop with a pause in it, and the line that leaves it
    angles_deg = [axis.angle_to(line) for line in lines]
    square = [line for line, angle in zip(lines, angles_deg, strict=True) if abs(angle - 90.0) < SQUARE_DEG]
    if abs(lap[-1].end.track_deg - lap[0].start.track_deg) > 360.0 + SQUARE_DEG:  # that line is the way out
        square = [line for line in square if line is not lap[-1]]
    if max(angles_deg) < 180.0 - SQUARE_DEG:
        return "hold" if turning > 0.6 else None  # a triangle is nothing; a hold cut short may have one line
    turning_s = sum(leg.seconds for leg in lap if leg.side)
    both_ends = any(one.angle_to(other) > 90.0 for one in square for other in square)
    corners = sum(1 for leg in lap if leg.side and leg.turn_deg > 25.0)
    flat_ends = sum(line.seconds for line in square) > (0.08 if both_ends else 0.3) * turning_s
    return "circuit" if flat_ends and corners <= 5 else "hold"
