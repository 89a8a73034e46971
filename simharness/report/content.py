"""What a report is made from."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from recognizers.contract import Finding, Track
    from recognizers.vocabulary import Segment
    from simharness.limits.results import Inspection
    from simharness.recording.tables import Event, FlownStep
    from simharness.recording.video import Video
    from simharness.scoring import Scores


@dataclass(frozen=True)
class Check:
    """One line of a scenario's `expect`, as it turned out."""

    name: str
    value: float | None
    minimum: float | None
    maximum: float | None
    met: bool


class Measures(NamedTuple):
    """Of one maneuver. Angles are positive to the right, and None is unknown."""

    turned_deg: float | None
    height_change_m: float | None
    peak_bank_deg: float | None
    bank_estimated: bool  # from the path, where there is no roll


@dataclass(frozen=True)
class FlightView:
    """One flight. `track` is the true state, or a log's samples, or empty for a video alone."""

    name: str
    track: Track
    found: Sequence[Segment]
    truth: Sequence[Segment] | None = None
    steps: Sequence[FlownStep] = ()
    observations: Track | None = None
    events: Sequence[Event] = ()
    video: Video | None = None  # linked by its path from the page
    label_origin: str = "flown"  # or "person"; or "recognizer", where `truth` is only proposed
    kind: str | None = None  # of vehicle; without it, the size of the track sets the units
    origins: Sequence[str] = ()  # of each label in `truth`, where a person has corrected them
    start_utc_s: float | None = None  # seconds since 1970 where `time_s` is 0
    measures: Sequence[Measures] = ()  # of `found`, where they have been taken already
    findings: Sequence[Finding] = ()
    limits: Inspection | None = None


@dataclass(frozen=True)
class Report:
    title: str
    flights: Sequence[FlightView]
    facts: Mapping[str, str] = field(default_factory=dict)
    passed: bool | None = None  # None where there is no truth to judge by
    checks: Sequence[Check] = ()
    scores: Scores | None = None
    problem: str | None = None  # why the rig failed, or the recording is incomplete
    command: str | None = None  # how to repeat the run
    notes: Sequence[str] = ()  # what became of each log
