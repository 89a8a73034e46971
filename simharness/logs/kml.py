"""KML and KMZ with times: tracks, or one placemark for each point."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from recognizers.contract import Floats, Track
from simharness.documents.units import KNOT_MPS
from simharness.errors import InputError
from simharness.logs import kmz, markup
from simharness.logs.samples import checked, collector_paused, dated_track, named
from simharness.logs.source import Source

FORMAT = "KML and KMZ"

# ForeFlight's arrays, each with its channel, its factor to SI and the least value that is not a mark for "unknown".
_ARRAYS = {
    "speed_kts": ("ground_speed_mps", KNOT_MPS, 0.0),
    "course": ("track_deg", 1.0, 0.0),
    "bank": ("roll_deg", 1.0, -180.0),
    "pitch": ("pitch_deg", 1.0, -180.0),
}
# Flightradar24's pop-up, where "Heading" is the track.
_POP_UP = {
    label: re.compile(rf"{label}:(?:\s|</?\w{{1,4}}>){{0,20}}(-?\d[\d,]{{0,8}}) ?{unit}")
    for label, unit in (("Altitude", "ft"), ("Speed", "kt"), ("Heading", "(?:&deg;|°)"))
}
# A callsign, a registration or one of our flights. Any other name may be a person's.
_IDENTIFIER = re.compile(r"[A-Z0-9]{1,2}-[A-Z]{3,4}|(?=.*\d)[A-Z0-9-]{2,12}|[\w-]{1,80}-\d+")
_ROOM_DEG = 0.005
_POSITION = ("longitude", "latitude", "altitude_m")


class _Piece(NamedTuple):
    name: str
    utc_s: Floats
    channels: dict[str, Floats]
    clamped: bool  # drawn on the ground, whatever its altitudes


def recognizes(source: Source) -> bool:
    return kmz.is_kmz(source) or markup.root_name(source) == "kml"


@collector_paused()
def read(source: Source) -> dict[str, Track]:
    if kmz.is_kmz(source) and markup.root_name(source := kmz.unpacked(source)) != "kml":
        raise InputError(f"{source.path} is a KMZ whose main document is not KML. Export it again.")
    root, cut_off = markup.parse(source)
    if cut_off:
        raise InputError(f"{source.path} is cut off before the end of its KML. Export or copy it again.")
    folders = list(_folders(root))
    aircraft = [pieces for folder in folders for pieces in _tracks(source, folder)]
    aircraft = aircraft or [[piece] for folder in folders if (piece := _points(source, folder))]
    by_name: dict[str, list[Track]] = {}
    for pieces in aircraft:
        if track := _joined(source, pieces):
            known = len(aircraft) > 1 and _IDENTIFIER.fullmatch(pieces[0].name)
            by_name.setdefault(pieces[0].name if known else source.stem, []).append(track)
    if not by_name and root.find(".//{*}LineString") is not None:
        raise InputError(f"{source.path} holds a line without times. Export the flight as a track with time stamps.")
    links = root.find(".//{*}NetworkLink") is not None
    holds = "links to other files, which are not followed" if links else "no timed points"
    return checked(source, named(source, by_name), holds)


def _folders(root: Element) -> Iterator[Element]:
    waiting = [root]
    while waiting:
        yield (folder := waiting.pop())
        waiting += [child for child in reversed(folder) if markup.local_name(child) in ("Document", "Folder")]


def _tracks(source: Source, folder: Element) -> Iterator[list[_Piece]]:
    """Each aircraft's pieces: those of one name in a folder, unless they fly at the same time."""
    found = [
        (placemark.findtext("{*}name", "").strip(), track)
        for placemark in folder.iterfind("{*}Placemark")
        for track in placemark.iterfind(".//{*}Track")
    ]
    by_name: dict[str, list[_Piece]] = {}
    for name, track in found:
        # ForeFlight puts the arrays beside the placemark, and not in the track.
        piece = _piece(source, name, track, [track, folder] if len(found) == 1 else [track])
        if np.isfinite(piece.utc_s).any():
            by_name.setdefault(name, []).append(piece)
    for pieces in by_name.values():
        spans = sorted((np.nanmin(piece.utc_s), np.nanmax(piece.utc_s)) for piece in pieces)
        together = any(later[0] < earlier[1] for earlier, later in pairwise(spans))
        yield from ([piece] for piece in pieces) if together else [pieces]


def _piece(source: Source, name: str, track: Element, with_arrays: Sequence[Element]) -> _Piece:
    texts: dict[str, list[str | None]] = {}
    for child in track:
        texts.setdefault(child.tag, []).append(child.text)
    times, places = (
        [text for tag, some in texts.items() if tag.rpartition("}")[2] == wanted for text in some]
        for wanted in ("when", "coord")
    )
    if len(times) != len(places):
        raise InputError(
            f"{source.path} has a track with {len(times)} times for {len(places)} places. Export it again."
        )
    channels = _position(source, places)
    for array in (each for holder in with_arrays for each in holder.iterfind("{*}ExtendedData/*/{*}SimpleArrayData")):
        if (label := array.get("name", "")) in _ARRAYS and len(array) == len(times):
            channel, factor, least = _ARRAYS[label]
            values = markup.numbers(source, [value.text for value in array], label)
            if (values != values[:1]).any():  # without a sensor, ForeFlight repeats one bank and pitch throughout
                channels[channel] = np.where(values >= least, values * factor, np.nan)
    clamped = track.findtext("{*}altitudeMode", "clampToGround").strip() == "clampToGround"
    return _Piece(name, markup.times_s(source, times), channels, clamped)


def _points(source: Source, folder: Element) -> _Piece | None:
    space = folder.tag.removesuffix(markup.local_name(folder))
    times, places, pop_ups = [], [], []
    for placemark in folder.findall(f"{space}Placemark"):
        point, stamp = placemark.find(f"{space}Point"), placemark.find(f"{space}TimeStamp")
        stamp = placemark.find(f"{space}TimeSpan") if stamp is None else stamp
        if point is not None and stamp is not None:
            times.append(stamp.findtext(f"{space}when") or stamp.findtext(f"{space}begin"))
            places.append(point.findtext(f"{space}coordinates"))
            pop_ups.append(placemark.findtext(f"{space}description", ""))
    if len(times) < 2:
        return None
    channels = _position(source, places)
    feet, knots, degrees = (
        np.array([float(match[1].replace(",", "")) if (match := pattern.search(text)) else np.nan for text in pop_ups])
        for pattern in _POP_UP.values()
    )
    channels |= {
        "altitude_m": np.where(feet == 0, np.nan, channels["altitude_m"]),
        "ground_speed_mps": knots * KNOT_MPS,
        "track_deg": degrees,
        "on_ground": np.where(np.isnan(feet), np.nan, feet == 0),
    }
    return _Piece("", markup.times_s(source, times), channels, clamped=False)


def _position(source: Source, places: Sequence[str | None]) -> dict[str, Floats]:
    """Tracks part their numbers with spaces and points with commas. The altitude, or all three, may be missing."""
    rows = [(text or "").replace(",", " ").split() for text in places]
    for number, row in enumerate(rows, 1):
        if len(row) not in (0, 2, 3):
            raise InputError(
                f"{source.path}, point {number} has {places[number - 1]!r:.60} in place of longitude, latitude and "
                "altitude with decimal points."
            )
    return {
        name: markup.numbers(source, [row[index] if index < len(row) else None for row in rows], name)
        for index, name in enumerate(_POSITION)
    }


def _joined(source: Source, pieces: Sequence[_Piece]) -> Track | None:
    parts = [piece.channels for piece in pieces]
    if len({piece.clamped for piece in pieces}) > 1:  # as ADS-B Exchange tells ground from air
        for piece in pieces:
            piece.channels["on_ground"] = np.full(len(piece.utc_s), float(piece.clamped))
            if piece.clamped:
                piece.channels["altitude_m"][:] = np.nan
    names = dict.fromkeys(["latitude", *(name for part in parts for name in part)])
    channels = {
        name: np.concatenate([part.get(name, np.full(len(part["latitude"]), np.nan)) for part in parts])
        for name in names
    }
    if _in_a_room(channels):
        from recognizers.geodesy import metres_per_degree  # loads numba

        east_scale, north_scale = metres_per_degree(0.0)
        room = {"east_m": channels.pop("longitude") * east_scale, "north_m": channels.pop("latitude") * north_scale}
        channels = room | channels
    return dated_track(source, np.concatenate([piece.utc_s for piece in pieces]), channels)


def _in_a_room(channels: dict[str, Floats]) -> bool:
    """Our export puts an indoor flight at 0, 0. A receiver without a fix is there too, but does not move."""
    near = np.hypot(channels["latitude"], channels["longitude"]) < _ROOM_DEG
    return bool(near.all() and any(np.ptp(channels[name]) > 0 for name in _POSITION))
