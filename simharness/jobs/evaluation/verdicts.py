"""What a gate has to say about one thing that it checked."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Verdict:
    recognizer: str
    mode: str  # empty where it is about both
    gate: Literal["scored", "expect", "baseline", "detections"]
    name: str  # of a figure, a flight or a file
    outcome: Literal["passed", "failure", "error"]
    message: str
    details: str = ""

    @property
    def title(self) -> str:
        return " ".join(filter(None, (self.mode, self.gate, self.name)))


def outcome_of(passed: bool) -> Literal["passed", "failure"]:
    return "passed" if passed else "failure"
