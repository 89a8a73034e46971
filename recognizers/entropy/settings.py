"""The settings of `entropy`, which docs/entropy.md explains."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from recognizers.entropy.measures import EVIDENCE
from recognizers.entropy.signals import WANDER
from recognizers.entropy.trends import KEYS
from recognizers.learning import TrainingError

_RANGES = {"window_s": (3, 600), "clusters": (1, 50), "population": (2, 1000), "generations": (0, 1000)}


@dataclass(eq=False)
class Settings:
    classes: tuple[str, ...] = ()  # by default every pattern in the labels
    keys: tuple[str, ...] = ("plunge", "turn", "altitude")
    window_s: int = 5
    clustered: tuple[str, ...] = ("slope", "pitch", "roll", "load")
    clusters: int = 7
    population: int = 12
    generations: int = 8
    fused: tuple[str, ...] = ("speed", "altitude", "roll", "pitch")
    naming: Literal["runs", "clusters"] = "runs"
    evidence: Literal["entropy", "recurrence", "path"] = "path"
    least_chance: float = 0.2

    def check(self) -> None:
        choices: dict[str, Collection[str]] = {"keys": KEYS, "clustered": WANDER, "fused": WANDER, "evidence": EVIDENCE}
        for name, known in (choices | {"naming": ("runs", "clusters")}).items():
            value = getattr(self, name)
            if not value or not set([value] if name in ("evidence", "naming") else value) <= set(known):
                raise TrainingError(f"{name} is {value!r}. Choose from {', '.join(known)}.")
        for name, (least, most) in _RANGES.items():
            if not isinstance(value := getattr(self, name), int) or not least <= value <= most:
                raise TrainingError(f"{name} is {value!r}. It must be a whole number from {least} to {most}.")
        if not 0.0 < self.least_chance <= 1.0:
            raise TrainingError(f"least_chance is {self.least_chance}. It must be above 0, and at most 1.")
