"""The one way from any reader's tracks to clean flights."""

from collections import Counter
from pathlib import Path

import numpy as np

from simharness.logs.log import Log, LogFlight, Reading


def cleaned_log(path: Path, reading: Reading) -> Log:
    dropped: Counter[str] = Counter()
    flights = []
    for name, raw in reading.tracks.items():
        east, north = ("longitude", "latitude") if "latitude" in raw else ("east_m", "north_m")
        placed = np.flatnonzero(np.isfinite(raw["time_s"] + raw[east] + raw[north]))
        rows = placed[np.unique(raw["time_s"][placed], return_index=True)[1]]
        dropped.update({"no position": len(raw["time_s"]) - len(placed), "repeated time": len(placed) - len(rows)})
        if len(rows):
            track = {channel: values[rows] for channel, values in raw.items()}
            start_utc_s = float(track["utc_s"][0] - track["time_s"][0]) if "utc_s" in track else None
            flights.append(LogFlight(name, track, raw, reading.kind, start_utc_s))
    return Log(
        path, reading.format, flights, dict(+dropped), reading.notes, None if flights else f"{path} holds no flight."
    )
