"""What the readers of formats other than tables share: from parsed samples to tracks."""

import gc
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from typing import TypedDict, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from recognizers.contract import Floats, Track
from simharness.errors import InputError
from simharness.logs.source import NoPosition, Source, numbered

Parsed = TypeVar("Parsed")

# Parsed, a document takes up to 100 bytes for each of its tags or values.
_MOST_DOCUMENT_MARKS = 40_000_000
_MOST_DOCUMENT_BYTES = 2**30
_UTC_RANGE_S = (0.0, 2.0**33)


class Description(TypedDict, total=False):
    """What a log says of its vehicle."""

    kind: str
    multirotor: bool
    simulated: bool


def parsed_once(parse: Callable[[Source], Parsed]) -> Callable[[Source], Parsed]:
    """Keep the result with the source, for `read` and `describe` to share."""

    @wraps(parse)
    def remembered(source: Source) -> Parsed:
        if parse.__module__ not in vars(source):
            with np.errstate(all="ignore"):  # damaged bytes make any float
                vars(source)[parse.__module__] = parse(source)
        return cast(Parsed, vars(source)[parse.__module__])

    return remembered


@contextmanager
def collector_paused() -> Iterator[None]:
    """A parsed document has no cycles, and searching it for them again and again takes longer than parsing it."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def check_document_size(source: Source, data: bytes, marks: bytes) -> None:
    if len(data) > _MOST_DOCUMENT_BYTES or (
        len(data) > _MOST_DOCUMENT_MARKS and sum(map(data.count, marks)) > _MOST_DOCUMENT_MARKS
    ):
        raise InputError(f"{source.path} is too large to parse in one piece. Split it, or save it as CSV or Parquet.")


def dated_track(source: Source, utc_s: Floats, channels: Mapping[str, Floats]) -> Track | None:
    """A track from samples that each carry their date."""
    if (wrong := (utc_s < _UTC_RANGE_S[0]) | (utc_s > _UTC_RANGE_S[1])).any() and not np.any(
        ~wrong & np.isfinite(utc_s)
    ):
        raise InputError(f"{source.path} has the time {utc_s[wrong][0]:g} s since 1970, which is no flight's date.")
    return track_of(source, np.where(wrong, np.nan, utc_s), channels, 0.0)


def track_of(source: Source, clock_s: Floats, channels: Mapping[str, Floats], to_utc_s: float | None) -> Track | None:
    """The timed samples in order, without channels that are never known. None if no sample has a position."""
    columns = {name: np.where(np.isfinite(values), values, np.nan) for name, values in channels.items()}
    timed = np.isfinite(clock_s)
    if "latitude" in columns:
        # Receivers give 0, 0 until their first fix, and their clock is not to be trusted before it.
        timed &= (columns["latitude"] != 0) | (columns["longitude"] != 0)
        placed = _on_the_globe(source, columns)
    else:
        placed = np.isfinite(columns["east_m"] + columns["north_m"])
    if not (timed & placed).any():
        return None
    rows = np.flatnonzero(timed)
    rows = rows[np.argsort(clock_s[rows], kind="stable")]
    track = {"time_s": clock_s[rows] - clock_s[rows[0]]}
    for name, values in columns.items():
        if name == "altitude_m" or not np.isnan(values[rows]).all():
            track[name] = values[rows]
    if to_utc_s is not None:
        track["utc_s"] = clock_s[rows] + to_utc_s
    return track


def checked(source: Source, tracks: dict[str, Track], holds: str) -> dict[str, Track]:
    """The tracks, unless there is none or none has heights. `holds` is what the file has in place of a position."""
    if not tracks:
        raise NoPosition(f"{source.path} has no position. It holds {holds}.")
    if all(
        np.isnan(track["altitude_m"]).all() and not np.any(track.get("on_ground") == 1) for track in tracks.values()
    ):
        raise InputError(f"{source.path} has positions but no altitudes. Export it again with altitudes.")
    return tracks


def named(source: Source, by_name: Mapping[str, list[Track]]) -> dict[str, Track]:
    """Tracks that share a name are numbered. If that would give one the name of another, all are."""
    tracks = {name: track for stem, some in by_name.items() for name, track in numbered(stem, some).items()}
    every = [track for some in by_name.values() for track in some]
    return tracks if len(tracks) == len(every) else numbered(source.stem, every)


def listed(what: str, names: list[str]) -> str:
    """For a message: `the topics a, b and 3 more`."""
    shown = ", ".join(name[:40] for name in names[:12])
    return f"the {what} {shown}{f' and {len(names) - 12} more' if len(names) > 12 else ''}" if names else f"no {what}"


def _on_the_globe(source: Source, columns: dict[str, Floats]) -> NDArray[np.bool_]:
    """Which samples have a place. A few impossible ones are blanked, as damage."""
    latitude, longitude = columns["latitude"], columns["longitude"]
    impossible = (np.abs(latitude) > 90) | (longitude < -180) | (longitude > 360)
    placed = np.isfinite(latitude) & np.isfinite(longitude) & ~impossible
    if impossible.sum() > placed.sum():
        first = impossible.argmax()
        raise InputError(
            f"{source.path} has latitude {latitude[first]:g} and longitude {longitude[first]:g}, which is no place. "
            "Check that they are in degrees and not swapped."
        )
    latitude[~placed] = longitude[~placed] = np.nan
    longitude[longitude > 180] -= 360
    return np.asarray(placed)
