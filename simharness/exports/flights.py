"""What the formats need of a flight: its path on the globe or in metres, its labels at each moment, and its video."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recognizers.contract import Floats, Track
from recognizers.geodesy import metres_per_degree, offset_m
from recognizers.vocabulary import TIERS, Segment
from simharness.datasets.dataset import Dataset
from simharness.errors import InputError
from simharness.recording.corrections import Label
from simharness.recording.shards import require_sound_video
from simharness.recording.tables import PROPOSED, Flight
from simharness.recording.video import Video

# Flights have no date, and Tacview and Google Earth need one.
START = datetime(2000, 1, 1, 12, tzinfo=UTC)
ATTITUDE = ("roll_deg", "pitch_deg", "heading_deg")


class Exported(NamedTuple):
    flight: Flight
    video: Video | None


def read(dataset: Dataset, samples: bool = True, videos: bool = False) -> Iterator[Exported]:
    for row in range(len(dataset)):
        recording, name, shard = dataset.locate(row)
        flight = recording.flight(name, shard, samples)
        video = recording.video(flight) if videos else None
        if video:
            require_sound_video(video.path)
        yield Exported(flight, video)


def path_of(flight: Flight, most_hz: float | None = None) -> Track:
    """The samples that have a position, in order and with the last one. Empty where there are none."""
    track = flight.telemetry or flight.observations
    needed = ("time_s", *(("east_m", "north_m") if in_a_room(track) else ("latitude", "longitude")), "altitude_m")
    if not all(name in track for name in needed):
        return {}
    rows = np.flatnonzero(np.isfinite([track[name] for name in needed]).all(axis=0))
    if not len(rows):
        return {}
    rows = rows[np.unique(track["time_s"][rows], return_index=True)[1]]
    if most_hz:
        firsts = np.unique(np.floor(track["time_s"][rows] * most_hz + 1e-6), return_index=True)[1]
        rows = rows[np.union1d(firsts, [len(rows) - 1])]
    return {name: values[rows] for name, values in track.items()}


def require_time_from_0(flight: Flight, form: str) -> None:
    if (first_s := flight.span_s[0]) < 0:
        raise InputError(
            f"'{flight.name}' begins at {first_s:g} s, and {form} has no time before 0. "
            "Export it as csv or kml, or shift time_s in its log and import that again."
        )


def in_a_room(track: Track) -> bool:
    return "latitude" not in track


def has_attitude(path: Track) -> bool:
    return all(name in path and np.isfinite(path[name]).all() for name in ATTITUDE)


def on_the_globe(path: Track) -> tuple[Floats, Floats]:
    """Longitude and latitude. A room stands at 0° N, 0° E, on flat sea that nobody takes for the real place."""
    if not in_a_room(path):
        return path["longitude"], path["latitude"]
    east_scale, north_scale = metres_per_degree(0.0)
    return path["east_m"] / east_scale, path["north_m"] / north_scale


def in_metres(path: Track) -> NDArray[np.float64]:
    """Rows of east, north and up: in the room, or else from where the flight began."""
    if in_a_room(path):
        return np.column_stack([path["east_m"], path["north_m"], path["altitude_m"]])
    places = list(zip(path["latitude"].tolist(), path["longitude"].tolist(), strict=True))
    offsets_m = [offset_m(*place, *places[0]) for place in places]
    return np.column_stack([offsets_m, path["altitude_m"] - path["altitude_m"][0]])


def labels_at(segments: Sequence[Segment], time_s: Floats) -> dict[str, NDArray[Any]]:
    """By tier, the label at each time, or an empty text."""
    tiers = {tier: np.full(len(time_s), "", object) for tier in TIERS}
    for each in segments:
        tiers[each.tier][(time_s >= each.start_s) & (time_s < each.end_s)] = each.label
    return tiers


def changes(segments: Sequence[Segment]) -> Iterator[tuple[float, dict[str, str]]]:
    """Each time at which a label begins or ends, with every tier's from then on."""
    time_s = np.unique([(each.start_s, each.end_s) for each in segments])
    tiers = labels_at(segments, time_s)
    for row, at_s in enumerate(time_s.tolist()):
        yield at_s, {tier: labels[row] for tier, labels in tiers.items()}


def title_of(label: Label) -> str:
    return f"{label.label} (proposed)" if label.origin == PROPOSED else label.label
