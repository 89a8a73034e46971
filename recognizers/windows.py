"""A stretch of samples in the form that a model takes. Datasets and adapters both use it, so that they agree."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from recognizers.augmentation import BEARINGS, shifted
from recognizers.contract import Floats, Track
from recognizers.geodesy import local_m

POSITION = ("east_m", "north_m", "up_m")
_WRAPPING = (*BEARINGS, "roll_deg")
_SWITCHES = ("on_ground",)


def placed(track: Track) -> NDArray[np.bool_]:
    """Whether each sample has a time and a place."""
    places = (track[name] for name in ("latitude", "longitude", "east_m", "north_m") if name in track)
    return np.isfinite(sum(places, track["time_s"]))


def grid_s(start_s: float, end_s: float, count: int | None, rate_hz: float | None) -> Floats | None:
    if count:
        return np.linspace(start_s, end_s, count)
    if rate_hz:
        return start_s + np.arange(max(1, math.ceil((end_s - start_s) * rate_hz - 1e-6))) / rate_hz
    return None


def feature_names(channels: Sequence[str], offsets_s: Floats) -> list[str]:
    """Of a flattened window. They hold all that is needed to cut another like it."""
    return [f"{channel}@{offset_s:.6f}s" for offset_s in offsets_s for channel in channels]


def rows_of(time_s: Floats, start_s: float, end_s: float, with_neighbours: bool) -> slice:
    """Interpolating up to the ends needs the sample on either side."""
    if with_neighbours:
        return slice(
            max(int(np.searchsorted(time_s, start_s, "right")) - 1, 0), int(np.searchsorted(time_s, end_s)) + 1
        )
    return slice(int(np.searchsorted(time_s, start_s)), int(np.searchsorted(time_s, end_s)))


def local(track: Track, rows: slice, start_s: float) -> Track:
    """A copy of these rows, with `east_m`, `north_m` and `up_m` from where the vehicle was at the start."""
    own = {name: values[rows].copy() for name, values in track.items()}
    if "latitude" in own:
        own["east_m"], own["north_m"] = local_m(own.pop("latitude"), own.pop("longitude"))
    start = np.array([start_s])
    if "altitude_m" in own:
        own["up_m"] = own["altitude_m"] - _interpolated(start, own["time_s"], own["altitude_m"])
    return shifted(own, *(-np.interp(start_s, own["time_s"], own[name]) for name in ("east_m", "north_m")))


def resampled(track: Track, grid_s: Floats | None) -> Track:
    """Angles run on past a whole turn, so that nothing is interpolated the long way round."""
    track = {name: _unwrapped(values) if name in _WRAPPING else values for name, values in track.items()}
    if grid_s is None:
        return track
    time_s = track["time_s"]
    return {
        name: values[nearest(grid_s, time_s)] if name in _SWITCHES else _interpolated(grid_s, time_s, values)
        for name, values in track.items()
    } | {"time_s": grid_s}


def nearest(grid_s: Floats, time_s: Floats) -> NDArray[np.intp]:
    return np.searchsorted((time_s[1:] + time_s[:-1]) / 2, grid_s)


def _interpolated(grid_s: Floats, time_s: Floats, values: Floats) -> Floats:
    known = np.isfinite(values)
    return np.interp(grid_s, time_s[known], values[known]) if known.any() else np.full(len(grid_s), np.nan)


def _unwrapped(angles_deg: Floats) -> Floats:
    known, unwrapped = np.isfinite(angles_deg), angles_deg.copy()
    unwrapped[known] = np.unwrap(angles_deg[known], period=360.0)
    return unwrapped
