"""What a search found."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

PAGE = "falsify.html"


@dataclass(frozen=True)
class Failure:
    number: int  # its place in the search, from 0
    flight: str  # its name in the recording
    kind: str
    group: int  # from 1
    start_s: float  # of the fault, in the recorded flight
    end_s: float
    draws: dict[str, Any]
    scenario: Path
    shrunk: bool
    command: str | None  # flies it again; None where a command line cannot name the recognizer or the backend
    problem: str  # how the recognizer failed, if it did


@dataclass(frozen=True)
class Group:
    number: int
    kind: str
    failures: int
    where: dict[str, str]  # the ranges of the values that tell most
    scenario: Path
    command: str | None


@dataclass(frozen=True)
class Falsification:
    passed: bool
    recording: Path
    report: Path
    flights: int
    invalid_flights: int
    shrinking_flights: int
    groups: list[Group]
    failures: list[Failure]
