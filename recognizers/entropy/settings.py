"""The settings of `entropy`, which docs/entropy.md explains."""

from dataclasses import dataclass
from typing import Literal

from recognizers.entropy.signals import WANDER
from recognizers.entropy.trends import KEYS
from recognizers.learning import TrainingError
from recognizers.learning.settings import check_settings

_RANGES = {
    "window_s": (3, 600),
    "clusters": (1, 50),
    "population": (2, 1000),
    "generations": (0, 1000),
    "least_chance": (0.001, 1),
}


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
        check_settings(self, _RANGES)
        for name, known in (("keys", KEYS), ("clustered", WANDER), ("fused", WANDER)):
            if not (value := getattr(self, name)) or not set(value) <= set(known):
                raise TrainingError(f"{name} is {value!r}. Choose from {', '.join(known)}.")
