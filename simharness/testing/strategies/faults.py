"""What goes wrong between a sensor and a recognizer. Each fault is called with a track, and gives a new one.

`at` is a share of the track's duration, so that one fault suits any flight.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from recognizers.contract import Floats, Track
from recognizers.geodesy import metres_per_degree


@dataclass(frozen=True)
class _Stretch:
    at: float
    seconds: float

    def span_s(self, track: Track) -> tuple[float, float]:
        first_s, last_s = track["time_s"][[0, -1]].tolist()
        start_s = first_s + self.at * (last_s - first_s)
        return start_s, start_s + self.seconds

    def _within(self, track: Track) -> NDArray[np.bool_]:
        start_s, end_s = self.span_s(track)
        return (track["time_s"] > start_s) & (track["time_s"] <= end_s)


class Dropout(_Stretch):
    """No samples come."""

    def __call__(self, track: Track) -> Track:
        kept = ~self._within(track)
        return {name: values[kept] for name, values in track.items()}


class Blank(_Stretch):
    """Samples come, with NaN for every reading."""

    def __call__(self, track: Track) -> Track:
        within = self._within(track)
        return {**track, **{name: np.where(within, np.nan, track[name]) for name in _readings(track)}}


class Freeze(_Stretch):
    """Samples repeat the last readings."""

    def __call__(self, track: Track) -> Track:
        rows = np.maximum.accumulate(np.where(self._within(track), 0, np.arange(len(track["time_s"]))))
        return {**track, **{name: track[name][rows] for name in _readings(track)}}


@dataclass(frozen=True)
class Spike:
    """One sample is this far off to the east, to the north and upwards."""

    at: float
    metres: float

    def __call__(self, track: Track) -> Track:
        errors_m = np.zeros((3, len(track["time_s"])))
        errors_m[:, round(self.at * (errors_m.shape[1] - 1))] = self.metres
        return _displaced(track, errors_m)


@dataclass(frozen=True)
class Noise:
    """Each position has a new error, with this standard deviation on each axis."""

    metres: float
    seed: int = 0

    def __call__(self, track: Track) -> Track:
        return _displaced(track, np.random.default_rng(self.seed).normal(0, self.metres, (3, len(track["time_s"]))))


@dataclass(frozen=True)
class Thinning:
    """Only one sample in so many comes."""

    every: int

    def __call__(self, track: Track) -> Track:
        return {name: values[:: self.every].copy() for name, values in track.items()}


Fault: TypeAlias = Dropout | Blank | Freeze | Spike | Noise | Thinning


def _readings(track: Track) -> list[str]:
    return [name for name in track if name not in ("time_s", "received_s")]


def _displaced(track: Track, errors_m: Floats) -> Track:
    east_m, north_m, up_m = errors_m
    moved = {"altitude_m": track["altitude_m"] + up_m}
    if "east_m" in track:
        return {**track, **moved, "east_m": track["east_m"] + east_m, "north_m": track["north_m"] + north_m}
    east_scale, north_scale = metres_per_degree(float(np.nanmean(track["latitude"])))
    longitude = track["longitude"] + east_m / east_scale
    longitude -= 360 * np.round(longitude / 360)
    return {**track, **moved, "longitude": longitude, "latitude": track["latitude"] + north_m / north_scale}
