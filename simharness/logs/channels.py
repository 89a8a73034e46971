"""What the logs of flight controllers need alike: one clock for all channels, and angles from quaternions."""

import numpy as np

from recognizers.contract import Floats

_MOST_PERIODS_BRIDGED = 5
_LOWEST_ANGLE = {"longitude": -180.0, "roll_deg": -180.0, "heading_deg": 0.0}


def resampled(channel: str, own_s: Floats, values: Floats, time_s: Floats, least_bridged_s: float = 0.0) -> Floats:
    """Between its known samples. NaN in a silence, except just after it begins and just before it ends."""
    known = np.isfinite(values)
    if not known.any():
        return np.full(len(time_s), np.nan)
    own_s, values = own_s[known], values[known]
    between = np.interp(time_s, own_s, np.unwrap(values, period=360) if channel in _LOWEST_ANGLE else values)
    period_s = np.median(np.diff(own_s)) if len(own_s) > 1 else 0.0
    edges_s, after = np.concatenate([[-np.inf], own_s, [np.inf]]), np.searchsorted(own_s, time_s)
    since_s, until_s = time_s - edges_s[after], edges_s[after + 1] - time_s
    near = np.minimum(since_s, until_s) <= max(least_bridged_s, period_s)
    bridged = since_s + until_s <= max(least_bridged_s, _MOST_PERIODS_BRIDGED * period_s)
    return np.where(near | bridged, between, np.nan)


def wrapped(channel: str, values: Floats) -> Floats:
    """An angle within its usual range, and any other channel as it is."""
    if channel not in _LOWEST_ANGLE:
        return values
    turns: Floats = np.floor((values - _LOWEST_ANGLE[channel]) / 360)
    return values - 360 * turns


def angles_deg(w: Floats, x: Floats, y: Floats, z: Floats) -> Floats:
    """Rows of roll, pitch and yaw, about the x, y and z of the quaternion's own frame."""
    roll = np.arctan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y))
    pitch = np.arcsin(np.clip(2 * (w * y - x * z), -1, 1))
    yaw = np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
    return np.degrees([roll, pitch, yaw])
