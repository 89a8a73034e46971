"""What the logs of PX4 and ArduPilot share: messages at rates of their own, put on the clock of the position."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from recognizers.contract import Floats, Track
from recognizers.thresholds import QUADROTOR
from simharness.logs.channels import resampled, wrapped
from simharness.logs.samples import Description, track_of
from simharness.logs.source import Source

LEAST_3D_FIX = 3
# Values of MAV_TYPE.
_MULTIROTORS = frozenset({2, 13, 14, 15, 29, 35, 43})
_HELICOPTERS = frozenset({3, 4})
_WINGED = frozenset({1, *range(19, 26)})
_LEAST_COVERAGE = 0.8
_MOST_STRAY_S = 60.0
_LEAST_BRIDGED_S = 2.5  # slow topics come once a second, and one may be lost
_EARLIEST_UTC_S = 1e9  # a clock that was never set counts from 1970, 1980 or 2000


class Fields(dict[str, Floats]):
    """The columns of one kind of message. They come and go with the firmware's version, so a missing one is NaN."""

    def __missing__(self, name: str) -> Floats:
        return np.full(len(next(iter(self.values()), ())), np.nan)


class Series(NamedTuple):
    """The channels of one kind of message, by the autopilot's clock."""

    time_s: Floats
    channels: dict[str, Floats]


class Parsed(NamedTuple):
    tracks: dict[str, Track]
    description: Description


def series(time_s: Floats, channels: Mapping[str, Floats], valid: NDArray[np.bool_] | bool = True) -> Series:
    """The valid samples in order. One whose stamp is far from all its neighbours' is damaged."""
    valid = valid & np.isfinite(time_s)
    if len(time_s) >= 5:
        usual_s = np.sort(sliding_window_view(np.pad(time_s, 2, mode="reflect"), 5), axis=1)[:, 2]
        valid &= np.abs(time_s - usual_s) <= _MOST_STRAY_S
    if "latitude" in channels:
        valid &= (channels["latitude"] != 0) | (channels["longitude"] != 0)
        valid &= (np.abs(channels["latitude"]) <= 90) & (np.abs(channels["longitude"]) <= 180)
    rows = np.flatnonzero(valid)
    rows = rows[np.argsort(time_s[rows], kind="stable")]
    return Series(time_s[rows], {name: values[rows] for name, values in channels.items()})


def velocity(north_mps: Floats, east_mps: Floats, down_mps: Floats) -> dict[str, Floats]:
    return {"ground_speed_mps": np.hypot(north_mps, east_mps), "climb_mps": -down_mps}


def to_utc_s(time_s: Floats, utc_s: Floats) -> float | None:
    """What to add to the autopilot's clock, from pairs of times."""
    known = (utc_s > _EARLIEST_UTC_S) & np.isfinite(utc_s - time_s)
    return float(np.median((utc_s - time_s)[known])) if known.any() else None


def vehicle(mav_type: object) -> Description:
    if mav_type in _MULTIROTORS or mav_type in _HELICOPTERS:
        return {"kind": QUADROTOR, "multirotor": mav_type in _MULTIROTORS}
    return {"kind": "drone", "multirotor": False} if mav_type in _WINGED else {}


def merged(source: Source, positions: list[Series], others: Iterable[Series], to_utc: float | None) -> Track | None:
    """Both come best first. The position is the first that covers most of the time that any of them does."""
    seconds = [len(np.unique(np.floor(position.time_s))) for position in positions]
    if not any(seconds):
        return None
    time_s, channels = next(
        position for position, count in zip(positions, seconds, strict=True) if count >= _LEAST_COVERAGE * max(seconds)
    )
    channels = dict(channels)
    for other in others:
        for name, values in other.channels.items():
            if name not in channels and np.isfinite(values).any():
                channels[name] = _at(time_s, other.time_s, values, name)
    return track_of(source, time_s, {name: wrapped(name, values) for name, values in channels.items()}, to_utc)


def _at(time_s: Floats, own_s: Floats, values: Floats, name: str) -> Floats:
    """A state holds until it changes, which may be to unknown."""
    if name != "on_ground":
        return resampled(name, own_s, values, time_s, _LEAST_BRIDGED_S)
    before = np.searchsorted(own_s, time_s, "right") - 1
    return np.where(before >= 0, values[before], np.nan)
