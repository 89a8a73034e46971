"""The CSV that Garmin's G1000, G3X and G5 write to their cards."""

from collections.abc import Collection

import numpy as np

from recognizers.contract import Floats, Track
from simharness.errors import InputError
from simharness.logs.cells import check_degrees, numbers
from simharness.logs.garmin_clock import CLOCK_COLUMNS, fitted_times, read_stamps
from simharness.logs.rounding import lost_from_degrees
from simharness.logs.source import NoPosition, Source
from simharness.logs.table import Header, find_header, read_table

FORMAT = "Garmin G1000, G3X and G5 CSV"

_FOOT_M = 0.3048
_KNOT_MPS = 1852 / 3600
# Each channel's factor to SI and its columns, best first. Garmin logs these units whatever the display shows.
_CHANNELS = {
    "latitude": (1.0, ("latitude",)),
    "longitude": (1.0, ("longitude",)),
    "altitude_m": (_FOOT_M, ("altmsl", "altgps", "altind", "altb")),
    "roll_deg": (1.0, ("roll",)),
    "pitch_deg": (1.0, ("pitch",)),
    "heading_deg": (1.0, ("hdg",)),
    "airspeed_mps": (_KNOT_MPS, ("ias",)),
    "true_airspeed_mps": (_KNOT_MPS, ("tas",)),
    "climb_mps": (_FOOT_M / 60, ("vspd",)),
    "ground_speed_mps": (_KNOT_MPS, ("gndspd",)),
}
_NUMBER_COLUMNS = (*(name for _, names in _CHANNELS.values() for name in names), "magvar")
_OWN_NAMES = {"lcl_date", "lcl_time", "utcofst", "utc_date", "altmsl", "altgps", "altind", "altb", "gndspd", "vspd"}


def recognizes(source: Source) -> bool:
    return find_header(source, _likeness) is not None


def read(source: Source) -> dict[str, Track]:
    header = find_header(source, _likeness)
    assert header is not None
    _check_header(source, header)
    numeric = [name for name in _NUMBER_COLUMNS if name in header.names]
    clock = [name for name in CLOCK_COLUMNS if name in header.names]
    table = read_table(source, header, numeric, clock, damage_expected=True)
    columns = numbers(table, numeric)
    check_degrees(table, columns["latitude"], columns["longitude"])
    track = _channels(columns, "utc_time" in header.names)
    # Before the first fix the clock is the unit's own, and may be seconds or years out.
    fixed = np.hypot(columns["latitude"], columns["longitude"]) > 0
    stamps = read_stamps(table, fixed)
    rows = np.flatnonzero(np.isfinite(stamps.seconds))
    if not len(rows):
        raise NoPosition(
            f"{source.path} has no position: the GPS never had a fix. It holds {len(fixed):,} rows of instruments."
        )
    if "altitude_m" not in track:
        raise InputError(f"{source.path} has no values in AltMSL, AltGPS, AltInd or AltB. Use the log from the card.")
    order, time_s = fitted_times(stamps.seconds[rows], {name: values[rows] for name, values in track.items()})
    source.dropped.update({"no position": int((~fixed).sum()), "no time": int(fixed.sum()) - len(rows)})
    rows = rows[order]
    if lost := lost_from_degrees(time_s, track["latitude"][rows], track["longitude"][rows]):
        raise table.fault("latitude", int(rows[0]), lost)
    track = {"time_s": time_s, **{name: values[rows] for name, values in track.items()}}
    if stamps.dated:
        track["utc_s"] = time_s + np.median(stamps.seconds[rows] - time_s)
    elif stamps.doubt:
        source.notes.append(f"{stamps.doubt} To have UTC, use the log from the card.")
    return {source.stem: track}


def _likeness(names: Collection[str]) -> int:
    points = len(_OWN_NAMES.intersection(names))
    return points if points > 1 and "time_s" not in names else 0


def _check_header(source: Source, header: Header) -> None:
    for label, names in (
        ("Lcl Time", {"lcl_time", "utc_time"}),
        ("Latitude", {"latitude"}),
        ("Longitude", {"longitude"}),
    ):
        if names.isdisjoint(header.names):
            raise InputError(
                f"{source.path}, line {header.line}: this Garmin log has no column {label}. Use the log from the card."
            )


def _channels(columns: dict[str, Floats], west_is_positive: bool) -> dict[str, Floats]:
    filled = {name: values for name, values in columns.items() if not np.isnan(values).all()}
    track = {}
    for channel, (factor, names) in _CHANNELS.items():
        if name := next((name for name in names if name in filled), None):
            track[channel] = filled[name] * factor
    if "heading_deg" in track:
        # HDG is magnetic. The G3X, which has a UTC Time column, gives MagVar the opposite sign to the G1000's.
        variation_deg = np.nan_to_num(filled.get("magvar", 0.0)) * (-1 if west_is_positive else 1)
        track["heading_deg"] = (track["heading_deg"] + variation_deg) % 360
    return track
