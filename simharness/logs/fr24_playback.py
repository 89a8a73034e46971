"""The JSON behind Flightradar24's playback of a flight."""

import numpy as np

from recognizers.contract import Floats, Track
from simharness.documents.units import FOOT_M, KNOT_MPS
from simharness.logs import json_values
from simharness.logs.json_values import at
from simharness.logs.samples import checked, collector_paused, dated_track
from simharness.logs.source import Source

FORMAT = "Flightradar24 playback JSON"


def recognizes(source: Source) -> bool:
    return json_values.opens_with(source, "{", "result", "response", "flight")


@collector_paused()
def read(source: Source) -> dict[str, Track]:
    flight = at(json_values.parse(source), "result", "response", "data", "flight")
    points = json_values.rows(source, at(flight, "track") or [], dict, '"track"')

    def column(*keys: str) -> Floats:
        return json_values.numbers(source, [at(point, *keys) for point in points], keys[0])

    feet = column("altitude", "feet")
    channels = {
        "latitude": column("latitude"),
        "longitude": column("longitude"),
        "altitude_m": np.where(feet == 0, np.nan, feet * FOOT_M),  # 0 means on the ground, at any elevation
        "ground_speed_mps": column("speed", "kts") * KNOT_MPS,
        "track_deg": column("heading"),
        "climb_mps": column("verticalSpeed", "fpm") * (FOOT_M / 60),
        "on_ground": np.where(np.isnan(feet), np.nan, feet == 0),
    }
    track = dated_track(source, column("timestamp"), channels)
    name = json_values.name_of(at(flight, "identification", "callsign")) or source.stem
    return checked(source, {name: track} if track else {}, "a reply from Flightradar24 without a track")
