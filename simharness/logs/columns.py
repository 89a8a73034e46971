"""What the name of a table's column says: which quantity it holds, and in which unit."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from simharness.documents.units import UNITS
from simharness.errors import InputError, suggestion
from simharness.logs.table import column_name

IGNORE = "ignore"


def _squashed(units: Mapping[str, float]) -> dict[str, float]:
    return {column_name(unit).replace("_", ""): factor for unit, factor in units.items()}


_LENGTH = _squashed(UNITS["length"])
_SPEED = _squashed(UNITS["speed"]) | {"kmph": UNITS["speed"]["km/h"], "fps": UNITS["speed"]["ft/s"]}
_ANGLE = dict.fromkeys(("deg", "degs", "degree", "degrees"), 1.0) | dict.fromkeys(("rad", "radians"), 180 / math.pi)
_COORDINATE = _ANGLE | {"": 1.0, "dd": 1.0, "e7": 1e-7}
_DATE_ORDERS = dict.fromkeys(("dmy", "mdy"), math.nan)
_TIME = (
    _squashed(UNITS["duration"])
    | {"secs": 1.0, "days": 86400.0}
    | dict.fromkeys(("msec", "millis", "millisecond", "milliseconds"), 1e-3)
    | dict.fromkeys(("us", "usec", "microseconds"), 1e-6)
    | dict.fromkeys(("ns", "nanoseconds"), 1e-9)
    | dict.fromkeys(("utc", "gmt", "z", "iso", "hhmmss"), math.nan)
    | _DATE_ORDERS
)
_NONE = {"": 1.0}

# Each channel's units and other names, best first and without their underscores.
_CHANNELS: dict[str, tuple[Mapping[str, float], str]] = {
    "time_s": (
        _TIME,
        "time timestamp datetime utc utctime utctimestamp utcdatetime unixtime unixtimestamp epoch epochtime gpstime "
        "isotime localtime timeofday elapsed elapsedtime flighttime ts t",
    ),
    "date": (_DATE_ORDERS | dict.fromkeys(("utc", "yyyymmdd"), math.nan), "date utcdate localdate gpsdate day"),
    "latitude": (_COORDINATE, "latitude lat gpslatitude gpslat positionlat"),
    "longitude": (_COORDINATE, "longitude lon lng long gpslongitude gpslon gpslng gpslong positionlong"),
    "position": (_NONE, "position latlon latlng latlong"),
    "east_m": (_LENGTH, "east easting"),
    "north_m": (_LENGTH, "north northing"),
    "altitude_m": (
        _LENGTH,
        "altitude alt altitudemsl altmsl mslaltitude altitudeamsl altitudeabovesealevel gpsaltitude gpsalt altgps "
        "baroaltitude baroalt altbaro pressurealtitude geoaltitude geoalt altgeom elevation ele "
        "height heightabovetakeoff relativealtitude relativealt",
    ),
    "roll_deg": (_ANGLE, "roll bank rollangle bankangle"),
    "pitch_deg": (_ANGLE, "pitch pitchangle"),
    "heading_deg": (_ANGLE, "heading hdg trueheading"),
    "track_deg": (_ANGLE, "track course trk truetrack"),
    "airspeed_mps": (_SPEED, "airspeed ias indicatedairspeed"),
    "true_airspeed_mps": (_SPEED, "trueairspeed tas"),
    "ground_speed_mps": (_SPEED, "groundspeed gs speed"),
    "climb_mps": (_SPEED, "climb climbrate verticalrate verticalspeed vertrate vs"),
    "on_ground": (_NONE, "onground isonground"),
    "received_s": (_TIME, "received"),
    "flight": (_NONE, "flight"),
    "aircraft": (_NONE, "flightid aircraft aircraftid icao24 hex icao registration tailnumber tail callsign"),
}
_STEMS = {stem: (channel, rank) for channel, (_, stems) in _CHANNELS.items() for rank, stem in enumerate(stems.split())}
_FIRST_HEIGHT = _STEMS["height"][1]


class Column(NamedTuple):
    name: str  # in the table
    channel: str
    unit: str
    factor: float  # to the channel's unit; NaN where the name does not tell
    rank: int  # among the names of its channel
    given: bool = False  # by the user or a known layout

    @property
    def is_settled(self) -> bool:
        return not math.isnan(self.factor)


@lru_cache(maxsize=4096)
def meaning(name: str) -> Column | None:
    """`name` is spelt as `column_name` gives it."""
    squashed = name.replace("_", "")
    for cut in range(len(squashed), 0, -1):
        stem, unit = squashed[:cut], squashed[cut:]
        # One letter is a unit only where it stands apart: `times` is not `time_s`.
        if stem in _STEMS and (len(unit) != 1 or name.endswith(f"_{unit}")):
            channel, rank = _STEMS[stem]
            units = _CHANNELS[channel][0]
            if not unit or unit in units:
                return Column(name, channel, unit, units.get(unit, math.nan), rank)
    return None


def checked_mapping(columns: Mapping[str, str]) -> dict[str, str]:
    """The user's mapping in one spelling."""
    mapping = {column_name(theirs): column_name(ours) for theirs, ours in columns.items()}
    for theirs, ours in mapping.items():
        column = meaning(ours)
        if column is None and ours != IGNORE:
            advice = suggestion(ours, [*_CHANNELS, "altitude_ft", "time", "time_ms", IGNORE])
            raise InputError(f"--column {theirs}={ours}: '{ours}' is not a known column or unit. {advice}")
        if column and not column.is_settled and column.channel not in ("time_s", "date"):
            raise InputError(f"--column {theirs}={ours} needs a unit. Give {options(column._replace(name=theirs))}.")
    return mapping


def candidates(names: list[str], mapping: Mapping[str, str]) -> dict[str, list[Column]]:
    """For each channel the columns that may hold it, best first."""
    order = {name: rank for rank, name in enumerate(mapping)}
    found: dict[str, list[Column]] = {}
    for name in dict.fromkeys(names):
        if column := meaning(mapping.get(name, name)):
            column = column._replace(name=name, rank=order.get(name, column.rank), given=name in mapping)
            found.setdefault(column.channel, []).append(column)
    for channel, columns in found.items():
        found[channel] = sorted([column for column in columns if column.given] or columns, key=_preference)
    return found


def _preference(column: Column) -> tuple[bool, ...] | tuple[int, ...]:
    if column.given:
        return (column.rank,)
    # Height above the ground does not stand in for an altitude that only lacks its unit.
    is_height = column.channel == "altitude_m" and column.rank >= _FIRST_HEIGHT
    return column.name != column.channel, is_height, not column.is_settled, column.rank


def options(column: Column) -> str:
    """The options that would settle a column's unit."""
    stem, _, unit = column.channel.rpartition("_")
    usual = {"m": ("m", "ft"), "deg": ("deg", "rad"), "mps": ("mps", "kt"), "s": ("s", "ms")}
    units = ("mps", "fpm") if stem == "climb" else usual.get(unit, ())
    choices = [f"{stem}_{unit}" for unit in units] or [column.channel]
    return " or ".join(f"--column {column.name}={choice}" for choice in choices)
