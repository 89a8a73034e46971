"""Run a recognizer over one flight."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from recognizers.contract import Announcement, Finding, Recognizer, Track, fold
from recognizers.guard import GuardedStream, declared_labels, guarded_findings, guarded_hindsight
from recognizers.thresholds import KINDS, QUADROTOR
from recognizers.vocabulary import Segment
from simharness.errors import InputError, blaming
from simharness.labels.sight import as_filmed
from simharness.limits.results import ALERT, SUMMARY
from simharness.limits.rules import Rules
from simharness.recording.video import Video
from simharness.report import FlightView
from simharness.report.findings import plain
from simharness.report.scale import ROOM, scale_of


def unreadable(recognizer: Recognizer, view: FlightView) -> str | None:
    """What keeps this recognizer from this flight, in words that follow the flight's name."""
    seen = view.observations or view.track
    if recognizer.frames:
        return "has no video, and the recognizer reads frames" if seen and not view.video else None
    if not seen:
        return "is a video, and this recognizer reads positions. Use one that reads frames"
    missing = [channel for channel in recognizer.channels if channel not in seen]
    return f"does not have {', '.join(missing)}, which the recognizer needs" if missing else None


def recognized(
    recognizer: Recognizer, view: FlightView, live: bool, source: Path | None = None, limits: Rules | None = None
) -> FlightView:
    """The flight with what the recognizer finds, and the truth to judge that by. `source` is a bare video's file."""
    view = replace(view, kind=view.kind or None)  # an imported video's may be unknown
    with blaming("The recognizer"):
        if recognizer.frames:
            view, said = _by_sight(recognizer, view, source)
            found = fold(said)
        else:
            found, said = _by_position(recognizer, view, live)
    view = replace(
        view, found=[segment._replace(flight=view.name) for segment in found], truth=truth_for(recognizer, view)
    )
    if limits:
        view = _inspected(view, limits, declared_labels(recognizer), said if live else None)
    return offline(view) if recognizer.frames and not live else view


def _inspected(
    view: FlightView, rules: Rules, labels: Sequence[str], said: Sequence[Announcement] | None
) -> FlightView:
    """Live, if there are announcements. These alerts take the place of any that a recording holds."""
    from simharness.limits.inspector import inspect, require_known_maneuvers  # these load kernels
    from simharness.limits.watch import replay

    require_known_maneuvers(rules, labels)
    seen, kind = view.observations or view.track, QUADROTOR if scale_of(view) is ROOM else view.kind
    found = inspect(rules, seen, view.found, labels, kind) if said is None else replay(rules, seen, said, labels, kind)
    events = [each for each in view.events if each.kind != ALERT and not each.detail.startswith(SUMMARY)]
    return replace(view, limits=found, events=events + [alert.event(view.name) for alert in found.alerts])


def truth_for(recognizer: Recognizer, view: FlightView) -> Sequence[Segment] | None:
    return as_filmed(view.truth, view.video) if view.truth and recognizer.frames else view.truth


def offline(view: FlightView) -> FlightView:
    """A recognizer of frames always runs as a stream, so hindsight only takes away the times of its announcements."""
    return replace(view, found=[segment._replace(detected_s=None) for segment in view.found])


def findings_in(recognizer: Recognizer, view: FlightView) -> list[Finding]:
    if recognizer.frames:
        return []
    with blaming("The recognizer"):
        findings = guarded_findings(recognizer, _seen(view), view.kind)
        json.dumps(list(map(plain, findings)), allow_nan=False)  # what cannot be shown fails here, under its name
    return findings


def _seen(view: FlightView) -> Track:
    """A copy, since a recognizer may work in place on samples that another will read."""
    return {name: np.array(values) for name, values in (view.observations or view.track).items()}


def _by_position(recognizer: Recognizer, view: FlightView, live: bool) -> tuple[list[Segment], list[Announcement]]:
    seen = _seen(view)
    if not len(seen["time_s"]):
        return [], []
    if not live:
        return guarded_hindsight(recognizer, seen, view.kind), []
    stream = GuardedStream(recognizer, view.kind)
    said = [*stream.push(seen), *stream.close()]
    return fold(said), said


def _by_sight(recognizer: Recognizer, view: FlightView, source: Path | None) -> tuple[FlightView, list[Announcement]]:
    from simharness.logs.video import read_video

    stream, announcements, times_s = GuardedStream(recognizer, view.kind), [], []
    for chunk in view.video.chunks() if view.video else read_video(source) if source else ():
        times_s += list(chunk["time_s"])
        announcements += stream.push(chunk)
    if source and not view.video:
        view = replace(view, video=Video(source, np.array(times_s), np.array(times_s)))
    return view, [*announcements, *stream.close()]


def kind_of(vehicle: str | None) -> str | None:
    if vehicle is None or vehicle in KINDS:
        return vehicle
    from simharness.vehicles.loading import load_vehicle

    try:
        return load_vehicle(vehicle).kind
    except InputError as error:
        raise InputError(f"{error} A kind will do too: {', '.join(KINDS)}.") from None
