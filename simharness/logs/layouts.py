"""Tables whose names tell where they come from, and so which units they have."""

from collections.abc import Collection, Mapping
from typing import NamedTuple


class Layout(NamedTuple):
    name: str
    marks: str  # the columns that identify it
    columns: Mapping[str, str]  # as a user would map them; of two for one channel, the first is preferred
    ground_is_zero: bool = False  # an altitude of 0 means "on the ground", at any field
    fine_clock: str = ""  # a column of times that the source writes with fractions of a second


_LAYOUTS = (
    Layout(
        "OpenSky state vectors",
        "time icao24 lat lon baroaltitude",
        {
            # Rows repeat the last known position, which has a time of its own.
            "lastposupdate": "utc",
            "time": "utc",
            "icao24": "aircraft",
            "lat": "latitude",
            "lon": "longitude",
            "baroaltitude": "altitude_m",
            "geoaltitude": "altitude_m",
            "velocity": "ground_speed_mps",
            "heading": "track_deg",
            "vertrate": "climb_mps",
            "onground": "on_ground",
        },
        fine_clock="lastposupdate",
    ),
    Layout(
        "OpenSky API states",
        "icao24 time_position latitude longitude baro_altitude",
        {
            "time_position": "utc",
            "icao24": "aircraft",
            "baro_altitude": "altitude_m",
            "geo_altitude": "altitude_m",
            "velocity": "ground_speed_mps",
            "true_track": "track_deg",
            "vertical_rate": "climb_mps",
        },
    ),
    Layout(
        "Flightradar24",
        "callsign position altitude speed direction",
        {
            "timestamp": "utc",
            "utc": "utc",
            "altitude": "altitude_ft",
            "speed": "ground_speed_kt",
            "direction": "track_deg",
        },
        ground_is_zero=True,
    ),
    Layout(
        "The traffic library's",
        "timestamp icao24 latitude longitude altitude groundspeed",
        {
            "timestamp": "utc",
            "altitude": "altitude_ft",
            "geoaltitude": "altitude_ft",
            "groundspeed": "ground_speed_kt",
            "track": "track_deg",
            "vertical_rate": "climb_fpm",
            "roll": "roll_deg",
            "heading": "heading_deg",
            "ias": "airspeed_kt",
            "tas": "true_airspeed_kt",
        },
    ),
)


def layout_of(names: Collection[str]) -> Layout | None:
    if "time_s" in names:
        return None
    return next((layout for layout in _LAYOUTS if set(layout.marks.split()) <= set(names)), None)
