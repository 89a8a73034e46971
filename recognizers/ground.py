"""Tell flight from taxiing and from the take-off and landing rolls, with no terrain and no wheel switch."""

import math

import numpy as np

from recognizers.compiled import Record, kernel

UNKNOWN, GROUNDED, AIRBORNE = 0, 1, 2

GROUND = np.dtype(
    [
        ("taxi_mps", "f8"),  # faster than this is flight or a roll along the runway
        ("powered", "?"),  # a glider that passes the height of its launch is not on a touch-and-go
        ("phase", "i8"),
        ("presumed", "?"),  # to be airborne, from the first step's speed alone
        ("since_s", "f8"),
        ("flat_s", "f8"),  # the last time that the altitude was steady
        ("sinking_s", "f8"),  # the last time that it fell
        ("fast_s", "f8"),  # the last time above taxi speed
        ("slow_s", "f8"),
        ("knows_field", "?"),
        ("field_east_m", "f8"),
        ("field_north_m", "f8"),
        ("field_altitude_m", "f8"),
    ],
    align=True,
)

_FLAT_MPS = 0.5  # steeper than any runway's slope at the speeds of a roll
_LONGEST_ROLL_S = 70.0
_FIELD_RADIUS_M = 4000.0  # the longest runways
_FIELD_HEIGHT_M = 12.0  # altimeter drift and runway slope between take-off and landing
_CLEAR_HEIGHT_M = 30.0  # more than a parked receiver wanders
_MOVING_MPS = 3.0
_TOWED_MPS = 8.0  # behind a car
_SETTLING_S = 15.0  # a receiver's first fixes may leap about for this long


@kernel
def follow_ground(ground: Record, row: Record) -> bool:
    """Take one row of motion. Returns whether the phase changed, which it did at `since_s`."""
    phase = ground.phase
    if phase == UNKNOWN:
        ground.flat_s = ground.fast_s = ground.slow_s = row.start_s
        ground.sinking_s = -math.inf
    flat = not abs(row.climb_mps) > _FLAT_MPS + row.climb_noise_mps
    if flat:
        ground.flat_s = row.end_s
    elif row.climb_mps < 0.0:
        ground.sinking_s = row.end_s
    if row.speed_mps > ground.taxi_mps:
        ground.fast_s = row.end_s
    else:
        ground.slow_s = row.end_s

    if phase == UNKNOWN:
        flying = row.speed_mps > ground.taxi_mps and not (flat and abs(_height_m(ground, row)) < _FIELD_HEIGHT_M)
        ground.phase, ground.since_s = AIRBORNE if flying else GROUNDED, row.start_s
        ground.presumed = flying
    elif phase == GROUNDED and _has_lifted_off(ground, row):
        ground.phase, ground.since_s = AIRBORNE, max(ground.flat_s, ground.since_s, row.start_s - 20.0)
    elif phase == AIRBORNE and flat and _has_landed(ground, row):
        rolled = row.end_s - ground.sinking_s < _LONGEST_ROLL_S
        if not (
            ground.presumed
            and ground.fast_s - ground.since_s < _SETTLING_S
            and row.end_s - ground.since_s < _LONGEST_ROLL_S
        ):
            ground.since_s = max(ground.sinking_s if rolled else ground.fast_s, ground.since_s)
        ground.phase, ground.presumed = GROUNDED, False
    if ground.phase == GROUNDED and (flat or phase != GROUNDED or row.speed_mps < _MOVING_MPS):
        ground.knows_field = True
        ground.field_east_m, ground.field_north_m, ground.field_altitude_m = row.east_m, row.north_m, row.altitude_m
    return bool(ground.phase != phase)


@kernel
def _height_m(ground: Record, row: Record) -> float:
    """Above the place where the aircraft last stood, or NaN if that is not nearby."""
    distance_m = math.hypot(row.east_m - ground.field_east_m, row.north_m - ground.field_north_m)
    near = ground.knows_field and distance_m < _FIELD_RADIUS_M
    return float(row.altitude_m - ground.field_altitude_m) if near else math.nan


@kernel
def _has_lifted_off(ground: Record, row: Record) -> bool:
    height_m = row.altitude_m - ground.field_altitude_m
    if row.speed_mps <= ground.taxi_mps:  # a paraglider, or a drone in a head wind
        return bool(row.speed_mps > _MOVING_MPS and abs(height_m) > _CLEAR_HEIGHT_M)
    climbing = height_m > 3.0 + 2.0 * row.climb_noise_mps * row.climb_blur_s and row.climb_mps > 2.0 * _FLAT_MPS
    too_long = row.end_s - max(ground.slow_s, ground.since_s) > _LONGEST_ROLL_S and row.speed_mps > _TOWED_MPS
    return bool(climbing or too_long or abs(height_m) > _CLEAR_HEIGHT_M)


@kernel
def _has_landed(ground: Record, row: Record) -> bool:
    height_m, slow_for_s = _height_m(ground, row), row.end_s - ground.fast_s
    came_down = row.end_s - ground.sinking_s < _LONGEST_ROLL_S and ground.sinking_s > ground.since_s + 10.0
    if ground.powered and came_down and abs(height_m) < _FIELD_HEIGHT_M and row.end_s - ground.sinking_s >= 1.5:
        return True  # the only sign of a touch-and-go, which never slows to taxi speed
    if row.speed_mps < 0.5 * _MOVING_MPS and slow_for_s > 5.0:
        return True
    steady = abs(row.turn_mps2) < 1.0 + 2.0 * row.turn_noise_mps2  # circling in a wind is slow on one side, too
    return bool(steady and not height_m > 2.0 * _CLEAR_HEIGHT_M and slow_for_s > (5.0 if came_down else 60.0))
