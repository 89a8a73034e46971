"""The list of records that the traffic library writes, of one aircraft or many."""

import re
from typing import Any

import numpy as np

from recognizers.contract import Floats, Track
from simharness.documents.units import FOOT_M, KNOT_MPS
from simharness.errors import InputError
from simharness.logs import json_values, markup
from simharness.logs.samples import checked, collector_paused, dated_track, listed, named
from simharness.logs.source import Source

FORMAT = "the traffic library's JSON"

_CHANNELS = {
    "latitude": ("latitude", 1.0),
    "longitude": ("longitude", 1.0),
    "altitude_m": ("altitude", FOOT_M),
    "ground_speed_mps": ("groundspeed", KNOT_MPS),
    "track_deg": ("track", 1.0),
    "climb_mps": ("vertical_rate", FOOT_M / 60),
    "roll_deg": ("roll", 1.0),
    "airspeed_mps": ("IAS", KNOT_MPS),
    "true_airspeed_mps": ("TAS", KNOT_MPS),
    "on_ground": ("onground", 1.0),
}
# Its altitudes are feet, which only these keys vouch for.
_OWN_KEYS = frozenset({"icao24", "flight_id", "callsign", "groundspeed"})
_BY_COLUMN = r'\s*\{\s*"[^"]*"\s*:\s*\{\s*"\d+"\s*:'  # what pandas writes unless it is told to write records
_OPENING = re.compile(rf"\s*\[\s*[\[\]{{]|{_BY_COLUMN}")
_MOST_SECONDS = 1e11  # as milliseconds this is 1973, and as seconds the year 5138


def recognizes(source: Source) -> bool:
    """Any list of records or table of columns is taken, so that other JSON is told what it lacks."""
    return bool(_OPENING.match(source.head)) or json_values.opens_with(source, "{", "timestamp", "icao24")


@collector_paused()
def read(source: Source) -> dict[str, Track]:
    records = _records(source)
    keys = set().union(*records)
    if records and ("timestamp" not in keys or keys.isdisjoint(_OWN_KEYS)):
        raise InputError(
            f"{source.path} is JSON with {listed('keys', sorted(keys))}, not the traffic library's timestamp and "
            "icao24, so its units are unknown. Save it as CSV, with columns such as time_s and altitude_m."
        )

    def column(key: str) -> Floats:
        if key not in keys:
            return np.full(len(records), np.nan)
        return json_values.numbers(source, [record.get(key) for record in records], key)

    channels = {channel: column(key) * factor for channel, (key, factor) in _CHANNELS.items()}
    geometric_m, utc_s = column("geoaltitude") * FOOT_M, _times_s(source, records, "timestamp")
    if "last_position" in keys:  # a record repeats the last position that was heard
        heard_s = _times_s(source, records, "last_position")
        utc_s = np.where(np.isnan(heard_s), utc_s, heard_s)
    by_name: dict[str, list[Track]] = {}
    for identity, rows in _aircraft(records).items():
        own = {name: values[rows] for name, values in channels.items()}
        if np.isnan(own["altitude_m"]).all():
            own["altitude_m"] = geometric_m[rows]
        if track := dated_track(source, utc_s[rows], own):
            by_name.setdefault(_name(records, rows, identity) or source.stem, []).append(track)
    return checked(source, named(source, by_name), listed("keys", sorted(keys)))


def _records(source: Source) -> list[dict[str, Any]]:
    if not re.match(_BY_COLUMN, source.head):
        document = json_values.parse(source, lines=json_values.opens_with(source, "{"))
        return json_values.rows(source, document, dict, "the JSON")
    columns = json_values.parse(source)
    json_values.rows(source, list(columns.values()), dict, "the JSON")
    records: dict[str, dict[str, Any]] = {}
    for key, column in columns.items():
        for index, value in column.items():
            records.setdefault(index, {})[key] = value
    return list(records.values())


def _aircraft(records: list[dict[str, Any]]) -> dict[str, list[int]]:
    groups: dict[str, list[int]] = {}
    for row, record in enumerate(records):
        identity = record.get("flight_id")
        if identity is None:
            identity = record.get("icao24") or record.get("callsign") or ""
        groups.setdefault(str(identity), []).append(row)
    return groups


def _name(records: list[dict[str, Any]], rows: list[int], identity: str) -> str:
    """The flight's own id, or else the callsign if the aircraft keeps to one."""
    callsigns = {sign.strip() for row in rows if isinstance(sign := records[row].get("callsign"), str)} - {""}
    by_callsign = len(callsigns) == 1 and records[rows[0]].get("flight_id") is None
    return json_values.name_of(*(callsigns if by_callsign else ()), identity)


def _times_s(source: Source, records: list[dict[str, Any]], key: str) -> Floats:
    """pandas writes milliseconds unless it is asked for seconds, smaller units or ISO dates."""
    values = [record.get(key) for record in records]
    if set(map(type, values)) <= {str, type(None)}:
        return markup.times_s(source, values)
    times = json_values.numbers(source, values, key)
    for _ in range(3):
        times = np.where(times > _MOST_SECONDS, times / 1000, times)
    return times
