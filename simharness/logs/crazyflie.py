"""A Crazyflie's log variables, from blocks that each have their own timer, joined into one track."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recognizers.contract import Floats, Track
from recognizers.thresholds import QUADROTOR
from simharness.logs.channels import angles_deg, resampled, wrapped
from simharness.logs.source import NoPosition
from simharness.logs.table import column_name


class Block(NamedTuple):
    """Variables that were sampled together, by the firmware's names."""

    time_s: Floats
    values: dict[str, NDArray[Any]]


class _Series(NamedTuple):
    time_s: Floats
    values: Floats


def _names(group: str, members: str) -> tuple[str, ...]:
    return tuple(f"{group}.{member}" for member in members.split())


# The variables of each quantity, best first, with their factor to SI. The firmware's x is our east, and y our north.
_POSITIONS = {
    _names("stateEstimate", "x y z"): 1.0,
    _names("stateEstimateZ", "x y z"): 0.001,
    _names("kalman", "stateX stateY stateZ"): 1.0,
    _names("lighthouse", "x y z"): 1.0,
    _names("locSrv", "x y z"): 1.0,
}
_FURTHER: dict[tuple[str, ...], dict[tuple[str, ...], float]] = {
    ("east_mps", "north_mps", "climb_mps"): {
        _names("stateEstimate", "vx vy vz"): 1.0,
        _names("stateEstimateZ", "vx vy vz"): 0.001,
    },
    ("setpoint_east_m", "setpoint_north_m", "setpoint_altitude_m"): {
        _names("ctrltarget", "x y z"): 1.0,
        _names("ctrltargetZ", "x y z"): 0.001,
    },
    ("battery_v",): {("pm.vbat",): 1.0, ("pm.vbatMV",): 0.001},
}
_MEASUREMENTS = ("lighthouse.x", "locSrv.x")  # not estimates: all three are 0 until the first one is made
_ANGLE_GROUPS = ("stateEstimate", "stabilizer")
_QUATERNIONS = (_names("stateEstimate", "qx qy qz qw"), _names("kalman", "q1 q2 q3 q0"))
_PACKED_QUATERNION = "stateEstimateZ.quat"
FACTS: dict[str, str | bool] = {"kind": QUADROTOR, "multirotor": True}

_MOST_NAMES_LISTED = 12

POSITION_COLUMNS = frozenset(column_name(name) for names in _POSITIONS for name in names)


def track_of(blocks: Sequence[Block]) -> Track | None:
    """At the times of the position, counted from its first. None if there is no position."""
    if not (position := _position(blocks)):
        return None
    time_s = position[0].time_s
    found = dict(zip(("east_m", "north_m", "altitude_m"), position, strict=True)) | _attitude(blocks)
    for channels, choices in _FURTHER.items():
        present = (series for names, factor in choices.items() if (series := _all_of(blocks, names, factor)))
        found |= zip(channels, next(present, ()), strict=False)
    if yaw := found.pop("yaw_deg", None):  # counter-clockwise from x
        found["heading_deg"] = _Series(yaw.time_s, (90 - yaw.values) % 360)
    track = {channel: _at(series, time_s, channel) for channel, series in found.items()}
    return {"time_s": time_s - time_s[0], **track}


def no_position(path: Path, blocks: Sequence[Block], remedy: str) -> NoPosition:
    """`remedy` has {} where the variables to log go."""
    names = list(dict.fromkeys(name for block in blocks for name in block.values))
    more = len(names) - _MOST_NAMES_LISTED
    listed = ", ".join(names[:_MOST_NAMES_LISTED]) + (f" and {more} more" if more > 0 else "")
    unset = " Its position is always 0, as without a positioning system."
    best, *others = _POSITIONS
    return NoPosition(
        f"{path} has no position, so no maneuver can be recognized in it. It holds "
        f"{sum(len(block.time_s) for block in blocks):,} samples of {listed or 'no variable'}."
        f"{unset if any(_all_of(blocks, names) for names in _POSITIONS) else ''} "
        f"{remedy.format(f'{best[0]}, {best[1]} and {best[2]}')} "
        f"These will do too, each with its y and z: {', '.join(names[0] for names in others)}."
    )


def _position(blocks: Sequence[Block]) -> list[_Series]:
    for names, factor in _POSITIONS.items():
        if not (axes := _all_of(blocks, names, factor)):
            continue
        time_s = axes[0].time_s
        place = np.array([_at(axis, time_s) for axis in axes])
        if names[0] in _MEASUREMENTS:
            place[:, (place == 0).all(axis=0)] = np.nan
        if np.nan_to_num(place.sum(axis=0)).any():
            return [_Series(time_s, axis) for axis in place]
    return []


def _attitude(blocks: Sequence[Block]) -> dict[str, _Series]:
    """The firmware inverts the pitch of its right-handed frame, which makes it positive nose up, as ours is."""
    angles: dict[str, _Series] = {}
    for angle in ("roll", "pitch", "yaw"):
        logged = (series for group in _ANGLE_GROUPS for series in _all_of(blocks, [f"{group}.{angle}"]))
        if series := next(logged, None):
            angles[f"{angle}_deg"] = series
    if len(angles) == 3 or not (quaternion := _quaternion(blocks)):
        return angles
    time_s, (x, y, z, w) = quaternion
    roll, pitch, yaw = angles_deg(w, x, y, z)
    worked_out = {"roll_deg": roll, "pitch_deg": -pitch, "yaw_deg": yaw}
    return {name: _Series(time_s, values) for name, values in worked_out.items()} | angles


def _quaternion(blocks: Sequence[Block]) -> _Series | None:
    """With the rows x, y, z and w."""
    for names in _QUATERNIONS:
        if parts := _all_of(blocks, names):
            return _Series(parts[0].time_s, np.array([_at(part, parts[0].time_s) for part in parts]))
    packed = _all_of(blocks, [_PACKED_QUATERNION])
    return _Series(packed[0].time_s, _unpacked(packed[0].values)) if packed else None


def _unpacked(packed: Floats) -> Floats:
    """Two bits say which part is the largest. Each other part has a sign and nine bits, up to the root of a half."""
    known = (packed >= 0) & (packed < 2**32)
    bits = np.where(known, packed, 0).astype(np.int64)
    fields = bits[:, None] >> np.array([20, 10, 0])
    small = np.where(fields & 512, -1, 1) * (fields & 511) / 511 * np.sqrt(0.5)
    largest = np.arange(4) == (bits >> 30)[:, None]
    parts = np.empty(largest.shape)
    parts[~largest], parts[largest] = small.ravel(), np.sqrt(np.maximum(1 - (small**2).sum(axis=1), 0))
    return np.where(known, parts.T, np.nan)


def _all_of(blocks: Sequence[Block], names: Sequence[str], factor: float = 1.0) -> list[_Series]:
    """Each variable in order of time, from every block that has it; nothing unless all of them were logged."""
    found = []
    for wanted in map(column_name, names):
        parts = [
            (block.time_s, values)
            for block in blocks
            for name, values in block.values.items()
            if column_name(name) == wanted and len(values)
        ]
        if not parts:
            return []
        time_s, rows = np.unique(np.concatenate([time_s for time_s, _ in parts]), return_index=True)
        with np.errstate(invalid="ignore"):  # a damaged float may be a signalling NaN
            values = np.concatenate([values for _, values in parts], dtype=np.float64)[rows] * factor
        if not (known := np.isfinite(values)).any():
            return []
        found.append(_Series(time_s, np.where(known, values, np.nan)))
    return found


def _at(series: _Series, time_s: Floats, channel: str = "") -> Floats:
    if np.array_equal(series.time_s, time_s):
        return series.values
    return wrapped(channel, resampled(channel, *series, time_s))
