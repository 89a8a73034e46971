"""Tests that a recognizer keeps the contract. It says nothing about how often the answers are right."""

import copy
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from typing import Any

import numpy as np

from recognizers.adapters import Adaptable, adapted
from recognizers.contract import Announcement, Floats, Recognizer, Track, arrival_s, fold
from recognizers.guard import ContractError, GuardedStream, declared_labels, guarded_hindsight, name_of
from recognizers.thresholds import GRAVITY_MPS2
from recognizers.vocabulary import Segment

__all__ = ["ContractError", "check_recognizer", "drawn_flights", "drawn_videos"]

_DRAWN_CHANNELS = ("roll_deg", "pitch_deg", "heading_deg", "airspeed_mps", "climb_mps")
_POSITION = ("time_s", "latitude", "longitude", "altitude_m")
_CHUNK_SIZES = (1, 7, 100)
_WHOLE = 2**62
_ROUNDING = 1e-6

# Seconds, degrees to the right, and metres per second upwards.
_AIRWORK = [(30, 0, 0), (30, 0, 4), (20, -90, 0), (20, 0, 0), (60, 360, 0), (60, -360, 0), (30, 0, -4), (60, 340, 0)]
_HOLDING = [(40, 0, -3), *[(60, -180, 0), (60, 0, 0)] * 4, (30, 90, 3), (60, 0, 3)]

# Seconds, and then pixels from the left and from the top.
_V_AND_UP = [(0, 30, 30), (1, 30, 30), (2.5, 62, 58), (4, 94, 30), (5.5, 62, 58), (7, 30, 30), (9, 30, 30), (10, 30, 8)]
_LEFT_RIGHT = [(0, 48, 40), (1.5, 80, 40), (4.5, 16, 40), (7.5, 80, 40), (10.5, 16, 40), (12, 48, 40)]


def check_recognizer(recognizer: Adaptable, tracks: Sequence[Track] = (), kind: str = "light") -> None:
    """Raise `ContractError` at the first breach of the contract.

    It is tried on `drawn_flights` and on your own `tracks`, which it needs if it declares other channels than those.
    A recognizer of frames is tried on `drawn_videos` instead.
    """
    recognizer = adapted(recognizer)
    _check_declarations(recognizer)
    flights = _flights(recognizer, tracks)
    unused = _copy_if_possible(recognizer)
    said = {}
    for name, track in flights.items():
        with _explained(f"push {name} in one chunk, and close the stream"):
            said[name] = _run(recognizer, track, kind)
            _check_within_flight(fold(said[name]), track)
    _check_isolation(unused, flights, said, kind)
    for name, track in flights.items():
        _check_causality(recognizer, name, track, said[name], kind)
        for size in _CHUNK_SIZES:
            with _explained(f"push {name} in one chunk, and to a new stream in chunks of {size}"):
                _check_same(said[name], _run(recognizer, track, kind, size), "Chunk size changes the announcements")
        for any_kind in (kind, None):
            _check_short_flights(recognizer, name, track, any_kind)
            with _explained(f"call hindsight on {name}, with kind={any_kind!r}"):
                _check_hindsight(recognizer, track, any_kind)
    _check_interleaving(recognizer, flights, kind)


def drawn_flights(channels: Sequence[str] = ()) -> dict[str, Track]:
    """The checker's own flights: one live at 2 Hz that ends in a turn, and an uneven log with a gap."""
    airwork = _draw(_AIRWORK, np.arange(0.0, 310.0, 0.5), 40.0, 116.0)
    airwork["received_s"] = airwork["time_s"] + 0.25
    uneven_s = np.cumsum(np.random.default_rng(0).uniform(1.0, 4.0, 235))
    holding = _draw(_HOLDING, uneven_s[(uneven_s < 400.0) | (uneven_s > 470.0)], -17.0, 179.99)
    holding["time_s"] += 5000.0
    wanted = {*_POSITION, "received_s", *channels}
    flights = {"airwork": airwork, "holding": holding}
    return {name: {key: track[key] for key in track if key in wanted} for name, track in flights.items()}


def drawn_videos() -> dict[str, Track]:
    """A dark bar that flies in front of a wall: live at 10 Hz, and at another size with uneven times and a gap."""
    live = _film(_V_AND_UP, np.arange(0.0, 10.0, 0.1), 128, 96)
    live["received_s"] = live["time_s"] + 0.25
    uneven_s = np.cumsum(np.random.default_rng(0).uniform(0.03, 0.15, 115))
    uneven = _film(_LEFT_RIGHT, uneven_s[(uneven_s < 7.8) | (uneven_s > 9.0)], 97, 73)
    uneven["time_s"] += 5000.0
    return {"live": live, "uneven": uneven}


def _film(corners: Sequence[tuple[float, int, int]], time_s: Floats, width: int, height: int) -> dict[str, Any]:
    dice, (corner_s, *places) = np.random.default_rng(width), np.transpose(corners)
    wall = dice.integers(120, 220, (height // 12 + 1, width // 12 + 1, 3)).repeat(12, 0).repeat(12, 1)
    images = (wall[:height, :width] + dice.integers(0, 4, (len(time_s), height, width, 3))).astype(np.uint8)
    for image, x, y in zip(images, *(np.interp(time_s, corner_s, each).astype(int) for each in places), strict=True):
        image[y - 2 : y + 3, x - 6 : x + 7] = 30
    return {"time_s": time_s, "image": images}


def _draw(legs: Sequence[tuple[int, int, int]], time_s: Floats, latitude: float, longitude: float) -> dict[str, Floats]:
    speed_mps, step_s, degree_m = 50.0, 0.1, 111_200.0
    seconds, degrees, climbs_mps = np.array(legs, dtype=float).T
    fine_s = np.arange(0.0, seconds.sum(), step_s)
    leg = np.searchsorted(np.cumsum(seconds), fine_s, side="right")
    rate_rps, climb_mps = np.radians(degrees / seconds)[leg], climbs_mps[leg]
    heading_rad = np.cumsum(rate_rps) * step_s
    north_east_m = np.cumsum(np.exp(1j * heading_rad)) * speed_mps * step_s
    fine = {
        "time_s": fine_s,
        "latitude": latitude + north_east_m.real / degree_m,
        "longitude": longitude + north_east_m.imag / (degree_m * math.cos(math.radians(latitude))),
        "altitude_m": 1500.0 + np.cumsum(climb_mps) * step_s,
        "roll_deg": np.degrees(np.arctan(speed_mps * rate_rps / GRAVITY_MPS2)),
        "pitch_deg": np.degrees(np.arctan2(climb_mps, speed_mps)),
        "heading_deg": np.degrees(heading_rad),
        "airspeed_mps": np.hypot(speed_mps, climb_mps),
        "climb_mps": climb_mps,
    }
    track = {name: np.interp(time_s, fine_s, column) for name, column in fine.items()}
    track["heading_deg"] %= 360.0
    track["longitude"] = (track["longitude"] + 180.0) % 360.0 - 180.0
    return track


def _flights(recognizer: Recognizer, tracks: Sequence[Track]) -> dict[str, Track]:
    """The flights to try, each under the expression that gives it."""
    channels = list(recognizer.channels)
    flights = {f"tracks[{index}]": track for index, track in enumerate(tracks)}
    needed = ["image"] if recognizer.frames else channels
    for name, track in flights.items():
        if missing := [channel for channel in ("time_s", *needed) if channel not in track]:
            raise ContractError(f"{name} lacks {', '.join(missing)}, which the recognizer needs.")
    if recognizer.frames:
        return flights | {
            f"recognizers.checker.drawn_videos()[{name!r}]": each for name, each in drawn_videos().items()
        }
    undrawn = [channel for channel in channels if channel not in (*_POSITION, *_DRAWN_CHANNELS)]
    if undrawn and not tracks:
        raise ContractError(f"The checker cannot draw {', '.join(undrawn)}. Give it your own flights as `tracks`.")
    for name, track in {} if undrawn else drawn_flights(channels).items():
        flights[f"recognizers.checker.drawn_flights({channels or ''})[{name!r}]"] = track
    return flights


def _check_declarations(recognizer: object) -> None:
    if not isinstance(recognizer, Recognizer):
        raise ContractError(f"{recognizer!r} is not an instance of recognizers.contract.Recognizer.")
    name, channels = name_of(recognizer), recognizer.channels
    if isinstance(channels, str) or not all(isinstance(channel, str) for channel in channels):
        raise ContractError(f"{name}.channels is {channels!r}. It must be a sequence of names, such as ('roll_deg',).")
    declared_labels(recognizer)
    if len(set(recognizer.labels)) < len(recognizer.labels):
        raise ContractError(f"{name}.labels names a label twice: {recognizer.labels!r}.")
    if strays := [label for label in recognizer.label_map if label not in recognizer.labels]:
        raise ContractError(f"{name}.label_map translates {strays}, which {name}.labels does not hold.")


def _check_isolation(
    recognizer: Recognizer, flights: Mapping[str, Track], said: Mapping[str, list[Announcement]], kind: str
) -> None:
    for name in [*reversed(list(flights)), *flights]:
        with _explained(f"push {name} to a new recognizer, and to one that has seen other flights"):
            again = _run(recognizer, flights[name], kind)
            _check_same(said[name], again, "State leaks between flights, or the answers are random")


def _check_causality(recognizer: Recognizer, name: str, track: Track, said: list[Announcement], kind: str) -> None:
    arrivals = arrival_s(track)
    for samples in sorted({len(arrivals) * fifths // 5 for fifths in range(1, 5)} - {0}):
        with _explained(f"push {name} in one chunk, and only its first {samples} samples to a new stream"):
            early = GuardedStream(recognizer, kind, strict=True).push(_rows(track, 0, samples))
            before, after = ([each for each in run if each.at_s < arrivals[samples]] for run in (early, said))
            _check_same(before, after, "Later samples change earlier announcements")


def _check_short_flights(recognizer: Recognizer, name: str, track: Track, kind: str | None) -> None:
    with _explained(f"open a stream with kind={kind!r}, and close it at once"):
        GuardedStream(recognizer, kind, strict=True).close()
    for samples in (0, 1):
        with _explained(f"give push and hindsight the first {samples} samples of {name}, with kind={kind!r}"):
            stream = GuardedStream(recognizer, kind, strict=True)
            stream.push(_rows(track, 0, samples))
            stream.close()
            guarded_hindsight(recognizer, _rows(track, 0, samples), kind)


def _check_hindsight(recognizer: Recognizer, track: Track, kind: str | None) -> None:
    given = _rows(track, 0, _WHOLE)
    segments = guarded_hindsight(recognizer, given, kind)
    _check_unchanged(given, _rows(track, 0, _WHOLE))
    _check_within_flight(segments, track)


def _check_interleaving(recognizer: Recognizer, flights: Mapping[str, Track], kind: str) -> None:
    size = _CHUNK_SIZES[-1]
    tracks = [*flights.values()] * 2
    with _explained(f"open two streams each for {' and '.join(flights)}, and push {size} samples to each in turn"):
        alone = [_run(recognizer, track, kind, size) for track in tracks]
        streams = [GuardedStream(recognizer, kind, strict=True) for _ in tracks]
        together: list[list[Announcement]] = [[] for _ in tracks]
        try:
            for start in range(0, max(len(track["time_s"]) for track in tracks), size):
                for stream, track, said in zip(streams, tracks, together, strict=True):
                    said += stream.push(_rows(track, start, start + size))
            for stream, expected, said in zip(streams, alone, together, strict=True):
                _check_same(expected, said + stream.close(), "The announcements change")
        except Exception as error:
            raise ContractError(f"State leaks between streams that are open together. {error}") from error


def _run(recognizer: Recognizer, track: Track, kind: str, size: int = _WHOLE) -> list[Announcement]:
    stream, said = GuardedStream(recognizer, kind, strict=True), []
    for start in range(0, len(track["time_s"]), size):
        chunk = _rows(track, start, start + size)
        said += stream.push(chunk)
        _check_unchanged(chunk, _rows(track, start, start + size))
    return said + stream.close()


def _rows(track: Track, start: int, end: int) -> Track:
    return {name: np.array(column[start:end]) for name, column in track.items()}


def _check_unchanged(given: Track, original: Track) -> None:
    for name in {*given, *original}:
        if name not in given or name not in original or given[name].tobytes() != original[name].tobytes():
            raise ContractError(f"It modified its input ({name}), which others go on to use. Work on a copy.")


def _check_within_flight(segments: Sequence[Segment], track: Track) -> None:
    first_s, last_s = np.nanmin(track["time_s"], initial=np.inf), np.nanmax(arrival_s(track), initial=-np.inf)
    for segment in segments:
        if segment.start_s < first_s - 1.0 or segment.end_s > last_s + 1.0:
            raise ContractError(f"{segment} lies outside the flight, whose time_s runs from {first_s} to {last_s}.")


def _check_same(first: Sequence[Announcement], second: Sequence[Announcement], breach: str) -> None:
    for index, (one, other) in enumerate(zip_longest(first, second)):
        if one is None or other is None or one[:4] != other[:4] or not np.allclose(one[4:], other[4:], 0.0, _ROUNDING):
            raise ContractError(f"{breach}: announcement {index} is {one} one time and {other} the other.")


def _copy_if_possible(recognizer: Recognizer) -> Recognizer:
    """A copy shows what a recognizer keeps from its very first flight. Some models cannot be copied."""
    try:
        return copy.deepcopy(recognizer)
    except Exception:
        return recognizer


@contextmanager
def _explained(how: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        breach = error if isinstance(error, ContractError) else f"It raised {error!r}."
        raise ContractError(f"{breach}\nTo see it: {how}.") from error
