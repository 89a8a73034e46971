"""The smoothed path as a few corners: one for each 15 degrees of a turn, and ever fewer along a line.

A shape then has about as many corners whatever its size and speed. This also finds the times on the ground and in gaps.
"""

import math

import numpy as np

from recognizers.cleaning import FIX, Records
from recognizers.compiled import Record, kernel
from recognizers.contract import Floats
from recognizers.geodesy import wrap_degrees
from recognizers.ground import AIRBORNE, GROUND, GROUNDED, UNKNOWN, follow_ground
from recognizers.kinds import LIMITS, follow_kind
from recognizers.smoothing import MOTION, smooth
from recognizers.thresholds import FIXED_WING_KINDS

CORNER = np.dtype(
    [
        (name, "f8")
        for name in (
            *("time_s", "east_m", "north_m", "up_m", "track_deg", "speed_mps", "climb_mps"),
            "distance_m",  # along the path
            "turned_deg",  # the sum of all turns, to either side
            "radius_m",  # of the latest turns: the one length that the shape has of its own
            "height_m",  # above the floor or the airfield; NaN where there is none nearby
            "aloft",  # 1 in the air, 0 in a gap, -1 on the ground
            *("step_s", "noise_m"),
        )
    ]
)

CORNER_DEG = 15.0
_KNEE_DEG = 4.0  # a line ends where the path last was this close to it
_LINE_GROWTH = 0.3  # each piece of a line takes this share of the time since the last turn
_LONGEST_PIECE_S = 60.0
_RING = 128
_WARM_UP = 4  # fixes, before which their noise is not known
_FIELD_RADIUS_M = 12_000.0

_STATE = np.dtype(
    [
        *((name, "i8") for name in ("first", "last", "settled", "kind", "corners", "changes")),
        *((name, "?") for name in ("infers_kind", "indoors", "begun", "was_moving")),
        *((name, "f8") for name in ("turned_s", "piece_s", "speed_mps", "cruise_mps")),
        ("ground", GROUND),
    ],
    align=True,
)
_LAST, _KNEE, _BEFORE, _AFTER, _NOW = range(5)  # the last corner, two rows of motion, and a point between those


class Outline:
    """Follows one unbroken run of fixes."""

    def __init__(self, kind: str | None, indoors: bool) -> None:
        self._state = np.zeros(1, _STATE)
        self._state["kind"] = FIXED_WING_KINDS.index(kind if kind in FIXED_WING_KINDS else "light")
        self._state["infers_kind"], self._state["indoors"], self._state["last"] = kind is None, indoors, -1
        self._fixes, self._motion, self._work = np.zeros(_RING, FIX), np.zeros(_RING, MOTION), np.zeros(5, CORNER)
        self._corners, self._changes = np.zeros(2048, CORNER), np.zeros((4 * _RING, 2))

    def extend(self, fixes: Records, ending: bool = False) -> tuple[list[Records], list[list[float]]]:
        """The new corners in pieces, and each time at which a stretch in the air begins (1) or ends (0)."""
        corners: list[Records] = []
        changes: list[list[float]] = []
        done = -1
        while done < len(fixes):
            arrays = self._fixes, self._motion, self._work, self._corners, self._changes
            done, added, changed = _extend(self._state, fixes, max(done, 0), ending, *arrays)
            corners += [self._corners[:added].copy()] if added else []
            changes += self._changes[:changed].tolist() if changed else []
        return corners, changes


@kernel
def _extend(
    states: Record,
    incoming: Record,
    done: int,
    ending: bool,
    fixes: Record,
    motion: Record,
    work: Record,
    corners: Record,
    changes: Floats,
) -> tuple[int, int, int]:
    """Takes fixes until half of the room for results is used."""
    state = states[0]
    state.corners = state.changes = 0
    for index in range(done, len(incoming) + 1):
        if 2 * state.corners > len(corners) or 2 * state.changes > len(changes):
            return min(index, len(incoming) - (index == len(incoming))), state.corners, state.changes
        is_end = index == len(incoming)
        breaks = ending if is_end else incoming[index].after_gap
        if not is_end and not breaks:
            state.last += 1
            fixes[state.last % _RING] = incoming[index]
        while state.settled < state.last and (breaks or state.last - state.first >= _WARM_UP):
            if not smooth(fixes, state.first, state.last, state.settled + 1, motion) and not breaks:
                break
            state.settled += 1
            row = motion[state.settled % _RING]
            _follow_ground(state, row, changes)
            _follow(state, row, fixes[state.settled % _RING], work, corners)
        if breaks and state.last >= 0:
            _note(state, fixes[state.last % _RING].time_s, False, changes)
            state.ground.phase = UNKNOWN
        if breaks and not is_end:
            state.first = state.settled = state.last = state.last + 1
            fixes[state.last % _RING] = incoming[index]
    if ending and state.begun and work[_AFTER].time_s > work[_LAST].time_s:
        _add_corner(state, work, _AFTER, False, corners)
    return len(incoming), state.corners, state.changes


@kernel
def _note(state: Record, time_s: float, flying: bool, changes: Floats) -> None:
    changes[state.changes, 0], changes[state.changes, 1] = time_s, flying
    state.changes += 1


@kernel
def _follow_ground(state: Record, row: Record, changes: Floats) -> None:
    ground = state.ground
    if state.indoors:  # there the network knows the floor
        if ground.phase == UNKNOWN:
            ground.phase = AIRBORNE
            _note(state, row.start_s, True, changes)
        return
    ground.taxi_mps, ground.powered = LIMITS[state.kind].taxi_mps, LIMITS[state.kind].powered
    if follow_ground(ground, row):
        _note(state, ground.since_s, ground.phase == AIRBORNE, changes)
    if ground.phase == AIRBORNE and state.infers_kind:
        follow_kind(state, row)


@kernel
def _follow(state: Record, row: Record, fix: Record, work: Record, corners: Record) -> None:
    work[_BEFORE] = work[_AFTER]
    before, after, now, ground = work[_BEFORE], work[_AFTER], work[_NOW], state.ground
    after.time_s, after.east_m, after.north_m, after.speed_mps = row.time_s, row.east_m, row.north_m, row.speed_mps
    after.up_m = before.up_m if math.isnan(row.altitude_m) else row.altitude_m
    after.climb_mps = 0.0 if math.isnan(row.climb_mps) else row.climb_mps
    after.track_deg = before.track_deg + wrap_degrees(row.track_deg - before.track_deg)
    after.aloft, after.step_s, after.noise_m = -1 if ground.phase == GROUNDED else 1, fix.step_s, fix.across_noise_m
    field_m = math.hypot(row.east_m - ground.field_east_m, row.north_m - ground.field_north_m)
    near_field = ground.knows_field and field_m < _FIELD_RADIUS_M
    after.height_m = after.up_m if state.indoors else after.up_m - ground.field_altitude_m if near_field else math.nan
    if not state.begun:
        after.radius_m = 50.0 if state.indoors else 30.0 + 0.25 * row.speed_mps**2
        work[_LAST], work[_KNEE] = after, after
        corners[state.corners] = after
        corners[state.corners].time_s = row.start_s
        state.corners += 1
        state.begun, state.turned_s = True, row.time_s
        state.piece_s = 3.0 if state.indoors else min(1.0 + row.speed_mps / 12.0, 15.0)
        state.was_moving = _is_moving(after, state.indoors)
        return
    elapsed_s, turn_deg = after.time_s - before.time_s, abs(after.track_deg - before.track_deg)
    chord_m = math.sqrt(
        (after.east_m - before.east_m) ** 2 + (after.north_m - before.north_m) ** 2 + (after.up_m - before.up_m) ** 2
    )
    after.distance_m = before.distance_m + chord_m
    # Sparse fixes are walked in small steps. Indoors a vehicle may reverse on the spot, which is no turn to walk.
    parts = 1 if state.indoors else int(min(max(turn_deg / 3.0, elapsed_s / 2.0), 4.0 * elapsed_s)) + 1
    for part in range(1, parts + 1):
        work[_NOW] = after
        back = 1.0 - part / parts
        now.time_s -= back * elapsed_s
        now.east_m += back * (before.east_m - after.east_m)
        now.north_m += back * (before.north_m - after.north_m)
        now.up_m += back * (before.up_m - after.up_m)
        now.track_deg += back * (before.track_deg - after.track_deg)
        now.speed_mps += back * (before.speed_mps - after.speed_mps)
        now.climb_mps += back * (before.climb_mps - after.climb_mps)
        now.distance_m -= back * chord_m
        if state.settled == state.first + 1:
            now.aloft = 0
        _walk(state, work, corners)


@kernel
def _walk(state: Record, work: Record, corners: Record) -> None:
    if state.corners + 3 > len(corners):
        return
    last, knee, now = work[_LAST], work[_KNEE], work[_NOW]
    moving = _is_moving(now, state.indoors)
    bend_deg = _bend_deg(last, now, state.indoors) if moving and state.was_moving else 0.0
    if bend_deg < _KNEE_DEG and moving == state.was_moving:
        work[_KNEE] = now
    piece_s = min(max(state.piece_s, _LINE_GROWTH * (last.time_s - state.turned_s)), _LONGEST_PIECE_S)
    if state.indoors and not moving:
        piece_s = min(piece_s, 10.0)
    if bend_deg >= CORNER_DEG or moving != state.was_moving:
        if knee.time_s - last.time_s > max(2.0, now.time_s - knee.time_s):
            _add_corner(state, work, _KNEE, False, corners)
        if bend_deg > 0.0:
            state.piece_s = min(max(2.0 * (now.time_s - last.time_s), 2.0), 20.0)
        else:
            state.piece_s = 3.0
        state.turned_s = now.time_s
        _add_corner(state, work, _NOW, bend_deg > 0.0, corners)
    elif now.time_s - last.time_s >= piece_s or now.aloft != last.aloft:
        _add_corner(state, work, _NOW, bend_deg > 0.5 * CORNER_DEG and piece_s <= 20.0, corners)
    state.was_moving = moving


@kernel
def _add_corner(state: Record, work: Record, slot: int, turning: bool, corners: Record) -> None:
    last, corner = work[_LAST], work[slot]
    corner.turned_deg, corner.radius_m = last.turned_deg, last.radius_m
    turn_deg = _bend_deg(last, corner, True) if state.indoors else abs(corner.track_deg - last.track_deg)
    if turning and turn_deg > 0.5 * CORNER_DEG:
        corner.turned_deg += turn_deg
        radius_m = (corner.distance_m - last.distance_m) / math.radians(turn_deg) + 1.0
        corner.radius_m *= (min(radius_m, 3.0 * last.radius_m) / last.radius_m) ** 0.15
    corners[state.corners] = corner
    work[_LAST], work[_KNEE] = corner, corner
    state.corners += 1


@kernel
def _is_moving(corner: Record, indoors: bool) -> bool:
    return bool(corner.speed_mps**2 + corner.climb_mps**2 > (1.0 if indoors else 9.0))


@kernel
def _bend_deg(one: Record, other: Record, indoors: bool) -> float:
    """The angle between two velocities. An aeroplane's slopes are slight, so they count for more."""
    gain = 1.0 if indoors else 1.5
    level = one.speed_mps * other.speed_mps * math.cos(math.radians(other.track_deg - one.track_deg))
    sizes = math.hypot(one.speed_mps, gain * one.climb_mps) * math.hypot(other.speed_mps, gain * other.climb_mps)
    cosine = (level + gain**2 * one.climb_mps * other.climb_mps) / (sizes + 1e-12)
    return math.degrees(math.acos(min(max(cosine, -1.0), 1.0)))
