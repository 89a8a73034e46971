"""What the search knows of a flight that it has tried."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from recognizers.contract import Floats

_COMMON = 0.25  # of the flights


class Fault(NamedTuple):
    """One thing that a recognizer got wrong, and the limit on a score that shows it."""

    what: str  # missed, false_alarm, late, expectation or crashed
    label: str
    instead: str = ""  # what was said in place of a missed label, or flown during a false alarm
    at_gap: bool = False
    start_s: float = 0.0
    end_s: float = 0.0
    expect: Mapping[str, Mapping[str, float]] = {}

    @property
    def kind(self) -> str:
        """In words, and the same for faults that are alike."""
        label, instead = self.label, self.instead
        missed = "cut wrongly" if instead == label else f"taken for {instead}" if instead else "missed"
        words = {
            "missed": f"{label} {missed}",
            "false_alarm": f"{label} split" if instead == label else f"false {label}" + (instead and f" in {instead}"),
            "late": f"{label} late".strip(),
            "expectation": f"{label} not as expected",
            "crashed": "the recognizer failed",
        }
        return words[self.what] + " at a gap" * self.at_gap


@dataclass(frozen=True)
class Trial:
    number: int
    shares: Mapping[str, float]
    draws: Mapping[str, Any] = field(default_factory=dict)
    invalid: str = ""  # why it does not count
    faults: Sequence[Fault] = ()  # the gravest first; none unless the flight fails
    strains: Mapping[str, float] = field(default_factory=dict)  # each rises towards a failure
    problem: str = ""  # how the recognizer failed

    @property
    def failed(self) -> bool:
        return bool(self.faults)


def is_value(name: str) -> bool:
    """The other shares pick or order steps, so that a small change in one makes another flight altogether."""
    return not name.endswith((".choice", "]"))


def common_names(trials: Sequence[Trial]) -> list[str]:
    counts = Counter(name for trial in trials for name in trial.shares)
    return [name for name, count in counts.items() if count >= _COMMON * len(trials) and is_value(name)]


def points_of(shares: Sequence[Mapping[str, float]], names: Sequence[str]) -> Floats:
    """In the unit cube. A flight that does not draw a value stands in the middle of its range."""
    return np.array([[each.get(name, 0.5) for name in names] for each in shares]).reshape(len(shares), len(names))
