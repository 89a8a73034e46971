"""A log as it was read, and once it has been cleaned and cut into flights."""

from dataclasses import dataclass
from pathlib import Path

from recognizers.contract import Track


@dataclass(frozen=True)
class Reading:
    tracks: dict[str, Track]
    dropped: dict[str, int]
    notes: list[str]
    format: str
    kind: str | None = None
    multirotor: bool = False
    simulated: bool = False
    own_flights: bool = False  # the log's flights and times are to be kept as they are


@dataclass(frozen=True)
class LogFlight:
    name: str
    track: Track  # cleaned with hindsight
    raw: Track  # its samples as they were read, on the same clock
    kind: str | None  # as the user or the log gave it
    start_utc_s: float | None  # UTC where `time_s` is 0


@dataclass(frozen=True)
class Log:
    path: Path
    format: str
    flights: list[LogFlight]
    dropped: dict[str, int]  # samples, by reason
    notes: list[str]
    no_flight: str | None  # why there are no flights
