"""What a recording holds about one flight, and how that maps to table rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np

from recognizers.contract import Announcement, Track, fold
from recognizers.vocabulary import UNSCORED, Segment

if TYPE_CHECKING:
    from simharness.limits.results import Inspection

StepOutcome: TypeAlias = Literal["done", "recognized", "alerted", "timed_out", "failed", "marked", "rejected"]
FlightOutcome: TypeAlias = Literal["completed", "failed", "interrupted"]

PROPOSED = "recognizer"  # the origin of a label that nobody has accepted


class FlownStep(NamedTuple):
    """A step of the plan, as it turned out."""

    flight: str
    index: int  # type: ignore[assignment]
    name: str
    description: str
    start_s: float
    end_s: float
    outcome: StepOutcome
    reason: str = ""


class Event(NamedTuple):
    """Something that happened to a live flight, such as a pause, lost packets, a button or an alert."""

    flight: str
    kind: str
    start_s: float
    end_s: float  # flight time stands still in a pause, so see `wall_s`
    wall_s: float = 0.0
    count: int = 1  # type: ignore[assignment]
    detail: str = ""


class Frame(NamedTuple):
    """A picture that a camera took."""

    flight: str
    frame: int | None  # its number in the file; None where it was dropped
    time_s: float | None  # None where it was taken after the last telemetry
    wall_s: float  # from the flight's first picture
    file: str  # within the recording
    extra: Mapping[str, float]  # further columns
    mask: str | None = None  # of the vehicle in a rendered picture, as `Mask.text` writes it


class Setting(NamedTuple):
    """What was known about a flight before it began."""

    flight: str
    scenario: str
    seed: int
    vehicle: str
    kind: str
    backend: str
    sensor: str
    recognizer: str
    draws: Mapping[str, Any]
    pilot: str = "script"
    label_origin: str = "flown"  # or "recognizer", where labels are only proposed; or "person"
    number: int = 0  # with the scenario and the seed, it says which draw this is
    scene: str = ""  # the same for flights that were rendered in the same room or against the same photo


class News(NamedTuple):
    """What one flight has added since its last news."""

    flight: str
    telemetry: Track | None = None
    observations: Track | None = None
    announcements: Sequence[Announcement] = ()
    steps: Sequence[FlownStep] = ()
    events: Sequence[Event] = ()
    frames: Sequence[Frame] = ()


@dataclass
class Flight:
    """Everything about one flight."""

    setting: Setting
    telemetry: Track = field(default_factory=dict)
    observations: Track = field(default_factory=dict)
    announcements: list[Announcement] = field(default_factory=list)
    steps: list[FlownStep] = field(default_factory=list)
    labels: list[Segment] = field(default_factory=list)
    outcome: FlightOutcome = "interrupted"
    reason: str = ""
    events: list[Event] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)
    origins: list[str] | None = None  # of each label, where a person has corrected them
    # Of a flight just flown under limits. A recording keeps the alerts, among its events.
    limits: "Inspection | None" = field(default=None, compare=False)

    @property
    def name(self) -> str:
        return self.setting.flight

    @property
    def kind(self) -> str:
        return self.setting.kind

    @property
    def span_s(self) -> tuple[float, float]:
        """Its first and last time. A flight that came from a log keeps the log's clock."""
        if len(time_s := self.telemetry.get("time_s", np.empty(0))):
            return float(time_s[0]), float(time_s[-1])
        return 0.0, max((row.time_s or 0.0 for row in self.frames), default=0.0)

    @property
    def duration_s(self) -> float:
        first_s, last_s = self.span_s
        return last_s - first_s

    @property
    def truth(self) -> list[Segment] | None:
        """The labels, less any that are only proposed, which no recognizer is scored against."""
        if self.origins is None:
            return None if self.setting.label_origin == PROPOSED else self.labels
        pairs = zip(self.labels, self.origins, strict=True)
        return [label._replace(label=UNSCORED) if origin == PROPOSED else label for label, origin in pairs]

    @property
    def detections(self) -> list[Segment]:
        return fold(self.announcements, self.name)


def joined(chunks: Sequence[Track]) -> Track:
    if len(chunks) == 1:
        return chunks[0]
    return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]} if chunks else {}
