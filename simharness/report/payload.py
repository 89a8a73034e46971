"""The data that the page's scripts draw, in the units that they show."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import numpy as np

from recognizers.contract import Floats, Track
from recognizers.vocabulary import GROUPS, TIERS, UNSCORED, Segment, tier_of
from simharness.recording.tables import PROPOSED
from simharness.report.content import FlightView, Measures, Report
from simharness.report.drawable import Drawable, Origin, drawable, origin_of, placed
from simharness.report.findings import plain
from simharness.report.markup import counted, spoken
from simharness.report.measures import Gauge
from simharness.report.palette import NAMES, QUIET, SIGNS, colour_of
from simharness.report.scale import ROOM, Scale, scale_of, span_s

if TYPE_CHECKING:
    from simharness.recording.video import Video

_NAUTICAL_MILE_M = 1852.0
# A sample costs about 50 bytes of the file.
_SAMPLES_PER_PAGE = 100_000
_SAMPLES_PER_FLIGHT = (2_500, 30_000)
_LEAST_SAMPLES = 100
_UNPLAYABLE = (".gif", ".avi")  # no browser's player takes these; it tells of others itself


def page_payload(report: Report) -> dict[str, Any]:
    segments = [segment for flight in report.flights for segment in (*flight.found, *(flight.truth or ()))]
    labels = dict.fromkeys(
        (*(label for labels in TIERS.values() for label in labels), *(one.label for one in segments))
    )
    return {
        "flights": [[flight.name, _patterns(flight)] for flight in report.flights],
        "tiers": list(dict.fromkeys((*TIERS, *(segment.tier for segment in segments)))),
        "scored": list(report.scores["tiers"]) if report.scores else None,
        "colours": [[label, colour_of(label)] for label in labels],
        "groups": list(GROUPS.items()),
        "names": list(NAMES.items()),
        "signs": list(SIGNS.items()),
        "quiet": QUIET,
        "unscored": UNSCORED,
    }


def flight_payloads(flights: Sequence[FlightView], page_folder: Path) -> Iterator[dict[str, Any]]:
    scales = [scale_of(flight) for flight in flights]
    wanted = list(map(_samples_wanted, flights, scales))
    share = min(1.0, _SAMPLES_PER_PAGE / max(sum(wanted), 1))
    for flight, scale, samples in zip(flights, scales, wanted, strict=True):
        video = _video(flight.video, page_folder) if flight.video else None
        yield _flight(flight, scale, max(round(samples * share), _LEAST_SAMPLES)) | {"video": video}


def _video(video: "Video", page_folder: Path) -> dict[str, Any]:
    path, url = str(video.path), video.path.resolve().as_uri()
    with suppress(ValueError):  # no relative path leads to another drive
        path = Path(os.path.relpath(video.path.resolve(), page_folder.resolve())).as_posix()
        url = quote(path)
    return {
        "path": path,
        "url": None if video.path.suffix.lower() in _UNPLAYABLE else url,
        "time": _rounded(video.time_s, 3),
        "position": _rounded(video.position_s, 4),
    }


def _patterns(flight: FlightView) -> str:
    labels = (segment.label for segment in flight.found if tier_of(segment.label) == "pattern")
    return ", ".join(map(spoken, dict.fromkeys(labels)))


def _samples_wanted(flight: FlightView, scale: Scale) -> int:
    wanted = int(np.clip(span_s(flight) * scale.samples_per_s, *_SAMPLES_PER_FLIGHT))
    return min(len(flight.track.get("time_s", ())), wanted)


def _flight(flight: FlightView, scale: Scale, most_samples: int) -> dict[str, Any]:
    origin = origin_of(flight.track)
    drawn = drawable(flight.track, origin, scale, most_samples)
    gauge = cache(lambda: Gauge(flight))

    def measured(segments: Sequence[Segment]) -> Sequence[Measures]:
        return [gauge().measure(segment) for segment in segments]

    return {
        "found": _segments(flight.found, flight.measures or measured(flight.found)),
        "truth": None if flight.truth is None else _segments(flight.truth, measured(flight.truth), flight.origins),
        "findings": list(map(plain, flight.findings)),
        "startUtc": flight.start_utc_s,
        "steps": [
            {"name": step.name, "description": step.description, "outcome": step.outcome, "reason": step.reason}
            | {"start": _finite(step.start_s), "end": _finite(step.end_s)}
            for step in flight.steps
        ],
        "events": [
            {"kind": event.kind, "count": int(event.count), "detail": event.detail, "wall": _finite(event.wall_s)}
            | {"start": _finite(event.start_s), "end": _finite(event.end_s)}
            for event in sorted(flight.events, key=lambda event: event.start_s)
        ],
        "truthName": "Proposed" if flight.label_origin == PROPOSED else "Truth",
        "room": scale is ROOM,
        **(_samples(flight, drawn, origin, scale, most_samples) if drawn else {"samples": None, "notes": []}),
    }


def _samples(
    flight: FlightView, drawn: Drawable, origin: Origin | None, scale: Scale, most_samples: int
) -> dict[str, Any]:
    columns = drawn.columns
    size_m = max(np.ptp(columns["east_m"]), np.ptp(columns["north_m"]), 0.1)
    far = scale is not ROOM and size_m > 2 * _NAUTICAL_MILE_M
    unit, unit_m = ("NM", _NAUTICAL_MILE_M) if far else ("m", 1.0)
    digits = 3 if scale is ROOM else 5 - math.floor(math.log10(size_m / unit_m))
    chart_digits = 3 if scale is ROOM else 1 if far else 2

    def positions(samples: Track, stride: int = 1) -> dict[str, list[float | None]]:
        return {
            "time": _rounded(samples["time_s"][::stride], 3),
            "east": _rounded(samples["east_m"][::stride] / unit_m, digits),
            "north": _rounded(samples["north_m"][::stride] / unit_m, digits),
            "altitude": _rounded(samples["altitude_m"][::stride] / scale.height_m, chart_digits),
        }

    observed = placed(flight.observations, origin) if flight.observations else None
    return {
        "samples": {
            **positions(columns),
            "speed": _rounded(columns["speed_mps"] / scale.speed_mps, chart_digits),
            **{name: _rounded(columns[f"{name}_deg"], 1) for name in ("roll", "pitch", "heading")},
        },
        "observed": positions(observed, len(observed["time_s"]) // most_samples + 1) if observed else None,
        "afterGap": np.flatnonzero(drawn.after_gap).tolist(),
        "unit": unit,
        "heightUnit": scale.height_unit,
        "heightPerUnit": unit_m / scale.height_m,
        "speedUnit": scale.speed_unit,
        "speedName": drawn.speed_name,
        "estimated": drawn.estimated,
        "notes": _notes(drawn, origin),
    }


def _notes(drawn: Drawable, origin: Origin | None) -> list[str]:
    notes = []
    if origin:
        latitude, longitude = origin
        place = f"{abs(latitude):.4f}° {'NS'[latitude < 0]}, {abs(longitude):.4f}° {'EW'[longitude < 0]}"
        notes.append(f"Distances are from {place}.")
    if drawn.estimated:
        verb = "are" if len(drawn.estimated) > 1 else "is"
        notes.append(f"{' and '.join(drawn.estimated).capitalize()} {verb} estimated from position.")
    if drawn.spikes:
        notes.append(f"Not drawn: {counted(drawn.spikes, 'spike')} in position or altitude.")
    return notes


def _segments(
    segments: Sequence[Segment], measures: Sequence[Measures], origins: Sequence[str] = ()
) -> list[dict[str, Any]]:
    return [
        {"tier": segment.tier, "label": segment.label, "start": _finite(segment.start_s), "end": _finite(segment.end_s)}
        | {"confidence": _finite(segment.confidence), "announced": _finite(segment.detected_s)}
        | {"measures": measures[place]._asdict()}
        | ({"origin": origins[place]} if origins else {})
        for place, segment in sorted(enumerate(segments), key=lambda each: each[1].start_s)
    ]


def _finite(value: float | None) -> float | None:
    return round(float(value), 3) if value is not None and math.isfinite(value) else None


def _rounded(values: Floats, digits: int) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in np.round(values, digits).tolist()]
