"""A track made fit to draw: in order, on a plane, without spikes, with speed and bank, and thinned."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from recognizers.contract import Floats, Track
from simharness.limits.frozen import seems_frozen, unfrozen
from simharness.report.motion import estimated_bank_deg, estimated_motion, speed_in_room
from simharness.report.scale import ROOM, Scale

Origin: TypeAlias = tuple[float, float]  # latitude and longitude
Rows: TypeAlias = NDArray[np.intp]

_EARTH_RADIUS_M = 6_371_008.8
_MOST_SAMPLES_EXAMINED = 400_000
_MOST_FROZEN_SHARE = 0.05  # of a channel that is still charted
_SPIKE_REACH = 3  # samples on each side
_PLACE = ("east_m", "north_m", "altitude_m")
_CHANNELS = ("altitude_m", "airspeed_mps", "ground_speed_mps", "roll_deg", "pitch_deg", "heading_deg")
_VELOCITY = ("east_mps", "north_mps", "climb_mps")


class Drawable(NamedTuple):
    columns: dict[str, Floats]  # time_s, east_m, north_m, altitude_m, speed_mps, roll_deg, pitch_deg, heading_deg
    after_gap: NDArray[np.bool_]
    speed_name: str
    estimated: list[str]  # of "speed" and "bank"
    spikes: int


def origin_of(track: Track) -> Origin | None:
    """The middle of the track. None for a track that is already on a plane."""
    if "latitude" not in track or "longitude" not in track:
        return None
    stride = len(track["latitude"]) // 1000 + 1
    latitude, longitude = track["latitude"][::stride], track["longitude"][::stride]
    known = np.isfinite(latitude + longitude)
    if not known.any():
        return None
    # Taken on the unit circle, so that the date line is nowhere special.
    angle = np.radians(longitude[known])
    middle = np.arctan2(np.median(np.sin(angle)), np.median(np.cos(angle)))
    return float(np.median(latitude[known])), float(np.degrees(middle))


def placed(track: Track, origin: Origin | None) -> dict[str, Floats]:
    """The samples that have a time and a place, in order, with `east_m` and `north_m`."""
    count = len(track.get("time_s", ()))
    stride = count // _MOST_SAMPLES_EXAMINED + 1

    def column(name: str) -> Floats:
        values = np.asarray(track[name][::stride] if name in track else np.full(count, np.nan)[::stride], np.float64)
        return np.where(np.isfinite(values), values, np.nan)

    columns = {name: column(name) for name in ("time_s", "east_m", "north_m", *_CHANNELS, *_VELOCITY)}
    if origin:
        columns["east_m"], columns["north_m"] = _projected(column("latitude"), column("longitude"), origin)
    usable = np.flatnonzero(np.isfinite(columns["time_s"] + columns["east_m"] + columns["north_m"]))
    _, first = np.unique(columns["time_s"][usable], return_index=True)
    return _take(columns, usable[first])


def drawable(track: Track, origin: Origin | None, scale: Scale, most_samples: int) -> Drawable | None:
    """None if there are too few positions to draw."""
    columns = placed(track, origin)
    if len(columns["time_s"]) < 2:
        return None
    columns, spikes = _without_spikes(columns, scale)
    step_s = np.diff(columns["time_s"])
    after_gap = np.concatenate([[False], step_s > max(scale.least_gap_s, 10 * np.median(step_s))])
    return (_in_room if scale is ROOM else _in_airspace)(columns, after_gap, spikes, most_samples)


def _in_room(columns: dict[str, Floats], after_gap: NDArray[np.bool_], spikes: int, most_samples: int) -> Drawable:
    """A quadrotor's attitude does not follow from its path, and its course while it hovers is noise."""
    speed_mps = np.linalg.norm([columns[name] for name in _VELOCITY], axis=0)
    estimated = ["speed"] if np.isnan(speed_mps).all() else []
    columns["speed_mps"] = speed_in_room(columns, after_gap) if estimated else speed_mps
    spread = np.arange(0, len(after_gap), -(-len(after_gap) // most_samples))
    rows = _with_landmarks(spread, [columns[name] for name in (*_PLACE, "speed_mps")], after_gap)
    return Drawable(_take(columns, rows), after_gap[rows], "Speed", estimated, spikes)


def _in_airspace(columns: dict[str, Floats], after_gap: NDArray[np.bool_], spikes: int, most_samples: int) -> Drawable:
    measured = {name for name in _CHANNELS if not np.isnan(columns[name]).all()}
    if not (columns["airspeed_mps"] > 0).any():  # it only taxied
        measured.discard("airspeed_mps")
    motion = estimated_motion(columns, after_gap)
    suspects = [name for name in ("roll_deg", "ground_speed_mps") if seems_frozen(columns["time_s"], columns[name])]
    if "roll_deg" not in measured or "roll_deg" in suspects:
        motion["roll_deg"] = estimated_bank_deg(columns)
    for name in suspects:
        thawed = unfrozen(name, columns["time_s"], columns[name], motion[name])
        if np.isnan(thawed).sum() > np.isnan(columns[name]).sum() + _MOST_FROZEN_SHARE * len(thawed):
            measured.discard(name)
    columns |= {name: values for name, values in motion.items() if name not in measured}
    airspeed, ground_speed = columns.pop("airspeed_mps"), columns.pop("ground_speed_mps")
    columns["speed_mps"] = airspeed if "airspeed_mps" in measured else ground_speed
    sources = {"speed": {"airspeed_mps", "ground_speed_mps"}, "bank": {"roll_deg"}}
    estimated = [name for name, channels in sources.items() if not channels & measured]
    rows = _telling_rows(columns, motion["heading_deg"], after_gap, most_samples)
    speed_name = "Airspeed" if "airspeed_mps" in measured else "Ground speed"
    return Drawable(_take(columns, rows), after_gap[rows], speed_name, estimated, spikes)


def _take(columns: dict[str, Floats], rows: Rows) -> dict[str, Floats]:
    return {name: values[rows] for name, values in columns.items()}


def _projected(latitude: Floats, longitude: Floats, origin: Origin) -> tuple[Floats, Floats]:
    """Azimuthal equidistant: true to scale around the origin, and whole over the poles and the date line."""
    north, east, centre = np.radians(latitude), np.radians(longitude - origin[1]), np.radians(origin[0])
    across = np.cos(north) * np.sin(east)
    along = np.cos(centre) * np.sin(north) - np.sin(centre) * np.cos(north) * np.cos(east)
    up = np.sin(centre) * np.sin(north) + np.cos(centre) * np.cos(north) * np.cos(east)
    aside = np.maximum(np.hypot(across, along), 1e-15)
    scale_m = _EARTH_RADIUS_M * np.arctan2(aside, up) / aside
    return across * scale_m, along * scale_m


def _without_spikes(columns: dict[str, Floats], scale: Scale) -> tuple[dict[str, Floats], int]:
    """One wild sample would set the scale of every chart."""
    limits = zip(_PLACE, scale.least_spike_m, strict=True)
    wild = {name: _spikes(columns["time_s"], columns[name], least_m) for name, least_m in limits}
    columns["altitude_m"][wild["altitude_m"]] = np.nan
    misplaced = wild["east_m"] | wild["north_m"]
    if (~misplaced).sum() < 2:
        return columns, 0
    return _take(columns, np.flatnonzero(~misplaced)), int((misplaced | wild["altitude_m"]).sum())


def _spikes(time_s: Floats, values_m: Floats, least_m: float) -> NDArray[np.bool_]:
    """Samples farther from their neighbours' median than this flight's own speeds explain."""
    wild = np.isfinite(values_m)
    if wild.sum() <= 2 * _SPIKE_REACH:
        return np.zeros_like(wild)
    time_s, values_m = time_s[wild], values_m[wild]
    around_m, around_s = (
        sliding_window_view(np.pad(series, _SPIKE_REACH, mode="reflect"), 2 * _SPIKE_REACH + 1)
        for series in (values_m, time_s)
    )
    median_m = np.sort(around_m, axis=1)[:, _SPIKE_REACH]
    brisk_mps = np.quantile(np.abs(np.diff(median_m)) / np.diff(time_s), 0.95)
    reach_s = np.maximum(np.abs(time_s - around_s[:, 0]), np.abs(around_s[:, -1] - time_s))
    wild[wild] = np.abs(values_m - median_m) > least_m + 2 * brisk_mps * reach_s
    return wild


def _telling_rows(columns: dict[str, Floats], course_deg: Floats, after_gap: NDArray[np.bool_], most: int) -> Rows:
    """About `most` rows, crowded where the flight turns or changes height."""
    count = len(course_deg)
    if count <= most:
        return np.arange(count)
    turned = np.abs((np.diff(course_deg) + 180) % 360 - 180)
    # A parked aircraft's course is noise.
    moving = np.hypot(np.diff(columns["east_m"]), np.diff(columns["north_m"]))
    turned = turned * np.minimum(moving / max(float(moving.mean()), 1e-9) * 4, 1.0)
    changes = [(turned, 3.0), (np.ones(count - 1), 1.0), (np.abs(np.diff(columns["altitude_m"])), 0.5)]
    interest = sum(weight * np.nan_to_num(change) / max(np.nansum(change), 1.0) for change, weight in changes)
    progress = np.concatenate([[0.0], np.cumsum(interest)])
    spread = np.searchsorted(progress, np.linspace(0.0, progress[-1], most, endpoint=False))
    return _with_landmarks(spread, [columns[name] for name in ("altitude_m", "speed_mps", "roll_deg")], after_gap)


def _with_landmarks(rows: Rows, charted: list[Floats], after_gap: NDArray[np.bool_]) -> Rows:
    """These rows, the last, each chart's extremes and the edges of each gap."""
    charted = [values for values in charted if not np.isnan(values).all()]
    extremes = [int(pick(values)) for values in charted for pick in (np.nanargmin, np.nanargmax)]
    gaps = np.flatnonzero(after_gap)
    return np.unique(np.concatenate([rows, gaps - 1, gaps, [len(after_gap) - 1, *extremes]]))
