"""The one way from any reader's tracks to clean flights."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from recognizers.contract import Floats, Track
from recognizers.room import is_in_room
from recognizers.thresholds import QUADROTOR, QUADROTOR_THRESHOLDS
from simharness.logs.airborne import Steps, believed, steps_of
from simharness.logs.flights import Span, flights, freezes, rises_on_the_spot
from simharness.logs.log import Log, LogFlight, Reading
from simharness.logs.sifting import sifted
from simharness.logs.source import NoPosition, numbered

_WHOLE: Span = (-np.inf, np.inf)
_MOST_NAMES_LISTED = 5


def cleaned_log(path: Path, reading: Reading) -> Log:
    dropped: Counter[str] = Counter(reading.dropped)
    gaps_s: list[float] = []
    found: dict[str, LogFlight] = {}
    flightless = []
    for stem, raw in reading.tracks.items():
        own = list(_flights_of(raw, reading, dropped, gaps_s))
        flightless += [] if own else [stem]
        for name, flight in numbered(stem, own).items():
            while name in found or (name != stem and name in reading.tracks):
                name += "+"
            found[name] = replace(flight, name=name)
    if not found and not dropped["on the ground"]:
        raise NoPosition(f"{path} has no position. It holds {dropped.total():,} samples from before a fix.")
    notes = [*reading.notes, *_notes(reading, gaps_s, flightless if found else [])]
    no_flight = None if found else f"{path} holds no flight: the aircraft stays on the ground."
    return Log(path, reading.format, list(found.values()), dict(+dropped), notes, no_flight)


def _flights_of(raw: Track, reading: Reading, dropped: Counter[str], gaps_s: list[float]) -> Iterator[LogFlight]:
    track, sound, fixes = sifted(raw, dropped)
    if not len(fixes):
        return
    time_s, steps = track["time_s"], steps_of(fixes, reading.kind)
    if hovers := reading.kind == QUADROTOR or reading.multirotor:
        spans = [_WHOLE] if reading.own_flights or _moves(track, sound) else []
    else:
        if "on_ground" in track:
            claimed, track["on_ground"] = track["on_ground"], believed(steps, time_s, track["on_ground"])
            dropped["false ground flag"] += int((sound & (claimed == 1) & (track["on_ground"] != 1)).sum())
        for start_s, end_s in freezes(steps):
            frozen = slice(np.searchsorted(time_s, start_s, "right"), np.searchsorted(time_s, end_s))
            dropped["frozen position"] += int(sound[frozen].sum())
            sound[frozen] = False
        hovers = not reading.own_flights and reading.kind is None and _hovers(steps, track)
        spans = [_WHOLE] if reading.own_flights or hovers else flights(steps)
    dropped["on the ground"] += int(np.count_nonzero(sound))
    if hovers and not reading.own_flights and "on_ground" in track:
        # Outdoors, only the log's own word tells standing from hovering.
        sound, raw = sound & (track["on_ground"] != 1), _chosen(raw, raw["on_ground"] != 1)
        spans = spans if sound.any() else []
    for start_s, end_s in spans:
        rows = slice(np.searchsorted(time_s, start_s), np.searchsorted(time_s, end_s, "right"))
        flown = _chosen({name: values[rows] for name, values in track.items()}, sound[rows])
        dropped["on the ground"] -= len(flown["time_s"])
        first_s, last_s = flown["time_s"][[0, -1]]
        within = (steps.fixes["time_s"][:-1] >= first_s) & (steps.fixes["time_s"][1:] <= last_s)
        gaps_s += steps.seconds[within & steps.fixes["after_gap"][1:] & ~steps.grounded].tolist()
        as_read = raw
        if not reading.own_flights:
            as_read = _chosen(raw, (raw["time_s"] >= first_s) & (raw["time_s"] <= last_s))
        yield LogFlight("", flown, as_read, reading.kind, _start_utc_s(flown))


def _moves(track: Track, sound: NDArray[np.bool_]) -> bool:
    lengths = [track[name][sound] for name in ("east_m", "north_m", "altitude_m") if name in track]
    moved = any(np.fmax.reduce(one) - np.fmin.reduce(one) > QUADROTOR_THRESHOLDS.least_extent_m for one in lengths)
    return moved or ("latitude" in track and bool(np.ptp(track["latitude"][sound])))


def _hovers(steps: Steps, track: Track) -> bool:
    """Whether a vehicle of unknown kind is a multirotor, whose stops say nothing of the ground."""
    return steps.kind in (None, "drone") and (rises_on_the_spot(steps) or is_in_room(track))


def _chosen(track: Track, rows: NDArray[np.bool_]) -> Track:
    return track if rows.all() else {name: values[rows] for name, values in track.items()}


def _start_utc_s(track: Track) -> float | None:
    starts_s: Floats = track["utc_s"] - track["time_s"] if "utc_s" in track else np.empty(0)
    known = np.isfinite(starts_s)
    return float(starts_s[known.argmax()]) if known.any() else None


def _notes(reading: Reading, gaps_s: list[float], flightless: list[str]) -> Iterator[str]:
    if reading.simulated:
        yield "The log comes from a simulation."
    if gaps_s:
        yield f"Gaps in flight: {len(gaps_s):,}, the longest of {max(gaps_s):,.0f} s."
    if flightless:
        more = len(flightless) - _MOST_NAMES_LISTED
        yield f"No flight in: {', '.join(flightless[:_MOST_NAMES_LISTED])}{f' and {more:,} more' if more > 0 else ''}."
