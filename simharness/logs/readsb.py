"""The trace of one aircraft that readsb writes, and ADS-B Exchange and its kin serve."""

from itertools import zip_longest

import numpy as np

from recognizers.contract import Floats, Track
from simharness.documents.units import FOOT_M, KNOT_MPS
from simharness.errors import InputError
from simharness.logs import json_values
from simharness.logs.samples import checked, collector_paused, dated_track
from simharness.logs.source import Source

FORMAT = "readsb and ADS-B Exchange trace JSON"

# Files from before 2022 end at "details".
_FIELDS = (
    *("offset", "latitude", "longitude", "altitude", "speed", "track", "flags", "rate", "details"),
    *("source", "geometric altitude", "geometric rate", "airspeed", "roll"),
)
_GEOMETRIC_ALTITUDE = 8


def recognizes(source: Source) -> bool:
    return json_values.opens_with(source, "{", "icao", "trace")


@collector_paused()
def read(source: Source) -> dict[str, Track]:
    document = json_values.parse(source)
    rows = json_values.rows(source, document.get("trace"), list, '"trace"')
    start_s = json_values.numbers(source, [document.get("timestamp")], "timestamp")[0]
    if np.isnan(start_s):
        raise InputError(f'{source.path} has no "timestamp" for its trace to count from. Download it again.')
    fields = dict(zip(_FIELDS, zip_longest(*(row[: len(_FIELDS)] for row in rows)), strict=False))

    def column(name: str) -> Floats:
        return json_values.numbers(source, fields.get(name, [None] * len(rows)), name)

    on_ground = np.array([value == "ground" for value in fields.get("altitude", [None] * len(rows))], dtype=bool)
    if "altitude" in fields:
        fields["altitude"] = tuple(None if value == "ground" else value for value in fields["altitude"])
    feet = column("altitude")
    # The two kinds of altitude differ by hundreds of metres, so the rarer would look like jumps.
    geometric = np.nan_to_num(column("flags")) // _GEOMETRIC_ALTITUDE % 2 == 1
    mostly_geometric = 2 * np.sum(geometric & np.isfinite(feet)) > np.isfinite(feet).sum()
    details = fields.get("details", [None] * len(rows))
    channels = {
        "latitude": column("latitude"),
        "longitude": column("longitude"),
        "altitude_m": np.where(geometric == mostly_geometric, feet, np.nan) * FOOT_M,
        "ground_speed_mps": column("speed") * KNOT_MPS,
        "track_deg": column("track"),
        "climb_mps": column("rate") * (FOOT_M / 60),
        "airspeed_mps": column("airspeed") * KNOT_MPS,
        "roll_deg": column("roll"),
        "heading_deg": json_values.numbers(
            source, [json_values.at(each, "true_heading") for each in details], "heading"
        ),
        "on_ground": np.where(on_ground | np.isfinite(feet), on_ground, np.nan),
    }
    track = dated_track(source, start_s + column("offset"), channels)
    name = json_values.name_of(document.get("r"), document.get("icao")) or source.stem
    return checked(source, {name: track} if track else {}, f"a trace of {len(rows)} points")
