"""Patterns made of long lines: teardrop and survey. Each is looked for at the end of the legs."""

import math
from itertools import pairwise

from recognizers.rules.legs import Leg, Pattern, confidence
from recognizers.rules.loops import whole_turn
from recognizers.thresholds import SURVEY_LEAST_LINES, TEARDROP_TURN_DEG

_PARALLEL_DEG = 25.0  # lines flown by compass in a cross wind splay by twice the drift angle
_REJOINING_DEG = 70.0  # the turn the other way that puts a teardrop back on its outbound line
_SHORTEST_DROP = 0.7  # of the turn's width; at 240 degrees the legs meet after 0.87
_MOST_LEGS_BETWEEN = 7  # a procedure turn, with pauses


def teardrop(legs: list[Leg]) -> Pattern | None:
    """A line out, a turn of more than half a circle, and a way back that meets the line."""
    last = len(legs) - 2
    if legs[-1].side and last > 0 and not legs[last].side:
        last -= 1
    if last < 1 or not legs[last].side:
        return None
    if legs[-1].side and (legs[-1].side == legs[last].side or legs[-1].turn_deg > _REJOINING_DEG):
        return None
    turn, first = whole_turn(legs, last)
    if not first or legs[first - 1].side:
        return None
    return drop(legs[first - 1], turn, Leg(0, turn.end, legs[-1].end), TEARDROP_TURN_DEG)


def drop(outbound: Leg, turn: Leg, inbound: Leg, limits_deg: tuple[float, float]) -> Pattern | None:
    """The teardrop that these three make, if they do."""
    least_deg, most_deg = limits_deg
    margin_deg = min(turn.turn_deg - least_deg, most_deg - turn.turn_deg)
    width_m = 2.0 * turn.length_m / math.radians(max(turn.turn_deg, 1.0))
    if margin_deg < 0.0 or outbound.length_m < _SHORTEST_DROP * width_m:
        return None
    leaves, reaches = outbound.locate(inbound.start.place_m), outbound.locate(inbound.end.place_m)
    closed = 1.0 - reaches.imag / leaves.imag if leaves.imag else 0.0  # 1 where it crosses the outbound line
    if closed < 0.6:
        return None
    crossing_m = leaves.real + (reaches.real - leaves.real) / closed
    if crossing_m < -0.5 * outbound.length_m:
        return None
    # The legs may run on far beyond the drop itself, which begins and ends where they meet.
    start_s, end_s = outbound.time_at(crossing_m), inbound.time_at(inbound.length_m / closed)
    sureness = confidence(margin_deg / 10.0, (closed - 0.6) / 0.3)
    # It may yet turn out to be the first two lines of a survey, whose others are as long.
    return Pattern("teardrop", start_s, end_s, sureness, 1.5 * outbound.seconds, 2.0 * (end_s - start_s))


def survey(legs: list[Leg]) -> Pattern | None:
    """Parallel lines, flown to and fro, that work across an area."""
    lines, index = [legs[-1]], len(legs) - 1
    while len(lines) <= SURVEY_LEAST_LINES and (index := _previous_line(legs, index)) >= 0:
        lines.insert(0, legs[index])
    if len(lines) < SURVEY_LEAST_LINES:
        return None
    axis = lines[-2]
    offsets_m = [axis.locate(0.5 * (line.start.place_m + line.end.place_m)).imag for line in lines]
    if _sweeps(offsets_m[-SURVEY_LEAST_LINES:], axis.length_m):
        lines = lines[-SURVEY_LEAST_LINES:]
    elif len(lines) == SURVEY_LEAST_LINES or not _spirals(offsets_m, axis.length_m):
        return None
    # The first and last lines may run on from, or into, the way to the area, so only the others give its size.
    if min(line.length_m for line in lines) < 0.4 * max(line.length_m for line in lines[1:-1]):
        return None
    line_s = max(line.seconds for line in lines[1:-1])
    start_s = max(lines[0].start.time_s, lines[0].end.time_s - 1.5 * line_s)
    end_s = min(lines[-1].end.time_s, lines[-1].start.time_s + 1.5 * line_s)
    splay_deg = max(180.0 - one.angle_to(other) for one, other in pairwise(lines))
    turn_s = lines[-1].start.time_s - axis.end.time_s
    sureness = confidence(1.25 - 1.25 * splay_deg / _PARALLEL_DEG)
    return Pattern("survey", start_s, end_s, sureness, 1.5 * line_s, 2.0 * (line_s + turn_s))


def _previous_line(legs: list[Leg], index: int) -> int:
    """The index of the line that leg `index` doubles back along, or -1."""
    line, longest_between_m = legs[index], 0.0
    for earlier in range(index - 2, max(index - 2 - _MOST_LEGS_BETWEEN, -1), -1):
        other = legs[earlier]
        if other.side:
            continue
        shorter_m = min(line.length_m, other.length_m)
        between_m = line.start.distance_m - other.end.distance_m
        comparable = shorter_m > max(0.25 * between_m, longest_between_m)
        if comparable and line.angle_to(other) > 180.0 - _PARALLEL_DEG:
            near_m, far_m = line.locate(other.end.place_m).real, line.locate(other.start.place_m).real
            return earlier if min(far_m, line.length_m) - max(near_m, 0.0) > 0.4 * shorter_m else -1
        longest_between_m = max(longest_between_m, other.length_m)
    return -1


def _sweeps(offsets_m: list[float], length_m: float) -> bool:
    """Each line lies beyond the one before."""
    steps_m = [after - before for before, after in pairwise(offsets_m)]
    return min(steps_m) > 0.003 * length_m or max(steps_m) < -0.003 * length_m


def _spirals(offsets_m: list[float], length_m: float) -> bool:
    """Long, thin racetracks that move sideways with every lap, as flown where lines are too close to turn between."""
    width_m = max(abs(after - before) for before, after in pairwise(offsets_m))
    steps_m = [after - before for before, after in zip(offsets_m, offsets_m[2:], strict=False)]
    return length_m > 3.0 * width_m and (min(steps_m) > 0.12 * width_m or max(steps_m) < -0.12 * width_m)
