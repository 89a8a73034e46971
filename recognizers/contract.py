"""What a recognizer is, and how its announcements become segments."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from recognizers.vocabulary import LABELS, Segment

Floats: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]

# Samples of one flight, a column per channel: `time_s`, `latitude` and `longitude` (or `east_m` and `north_m`),
# `altitude_m`, and whatever else the sensor gives. A missing value is NaN. Live samples also have `received_s`.
# A recognizer of frames gets `time_s`, `received_s` and, in place of a position, what `images_of` gives.
Track: TypeAlias = Mapping[str, Floats]

Event: TypeAlias = Literal["opened", "revised", "closed", "withdrawn"]


class Announcement(NamedTuple):
    """What a stream now believes about one segment. It replaces every earlier announcement with the same `id`."""

    event: Event
    id: int
    tier: str
    label: str
    start_s: float
    end_s: float  # while the segment is open, how far it has got
    confidence: float
    at_s: float  # the `arrival_s` of the sample that caused it; of the last sample, in `close`


class Finding(NamedTuple):
    """Something in a flight that is worth showing and is not scored, such as a cluster of stretches that are alike."""

    name: str
    about: str  # a few words
    spans_s: Sequence[tuple[float, float]]  # where it occurs, the most typical first
    figures: Mapping[str, float]
    picture: NDArray[np.uint8] | None = None  # of the first span: by row and column, grey or RGB
    caption: str = ""


class Stream(ABC):
    """A recognizer's work on one flight."""

    @abstractmethod
    def push(self, chunk: Track) -> list[Announcement]:
        """Take the next samples, in the order that they arrived. How they are cut into chunks must not matter."""

    @abstractmethod
    def close(self) -> list[Announcement]:
        """The flight is over: close or withdraw every open segment."""


class Recognizer(ABC):
    """Names maneuvers. It holds no flight's state, so one instance serves any number of flights."""

    # Channels that it needs besides time and position.
    channels: Sequence[str] = ()
    # Whether it reads a camera's frames in place of the sensor's samples. It then always runs as a stream.
    frames: bool = False
    # Labels that it can answer, and the vocabulary's names for those that it calls something else.
    labels: Sequence[str] = LABELS
    label_map: Mapping[str, str] = MappingProxyType({})

    @abstractmethod
    def open(self, kind: str | None = None) -> Stream:
        """Start on a flight by this kind of vehicle (one of `KINDS`), or by an unknown one."""

    def hindsight(self, track: Track, kind: str | None = None) -> list[Segment]:
        """Segments of a whole flight, with `flight` left empty. Override it to make use of later samples."""
        stream = self.open(kind)
        return [segment._replace(detected_s=None) for segment in fold([*stream.push(track), *stream.close()])]

    def findings(self, track: Track, kind: str | None = None) -> list[Finding]:
        """What else `recognize` should show of a whole flight."""
        return []


def arrival_s(track: Track) -> Floats:
    """When each sample became known. Without `received_s` that is its own time, which never runs backwards."""
    return track["received_s"] if "received_s" in track else np.fmax.accumulate(track["time_s"])


def images_of(chunk: Track) -> NDArray[np.uint8]:
    """The chunk's frames, as an array of frame, row, column and red, green, blue."""
    return np.asarray(chunk["image"], np.uint8)


def fold(announcements: Iterable[Announcement], flight: str = "") -> list[Segment]:
    """The segments that stand after these announcements, in order of start."""
    standing: dict[int, Segment] = {}
    first_given_s: dict[tuple[int, str], float] = {}
    for said in announcements:
        if said.event == "withdrawn":
            standing.pop(said.id, None)
            continue
        detected_s = first_given_s.setdefault((said.id, said.label), said.at_s)
        standing[said.id] = Segment(
            flight, said.tier, said.label, said.start_s, said.end_s, said.confidence, detected_s
        )
    return sorted(standing.values(), key=lambda segment: (segment.start_s, segment.tier))
