"""`entropy`: cuts a flight at changes of trend, clusters the pieces, and names maneuvers by their complexity.

After "A General Framework for Flight Maneuvers Automatic Recognition". docs/entropy.md has our reading of it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Self

from recognizers.contract import Finding, Stream, Track
from recognizers.entropy.complexity import approximate_entropy
from recognizers.entropy.discovery import discovered
from recognizers.entropy.fitting import fitted
from recognizers.entropy.reading import Reader
from recognizers.entropy.settings import Settings
from recognizers.entropy.signals import spells_of
from recognizers.entropy.stream import EntropyStream
from recognizers.learning import LabelledFlight, Model, Trainable, Training, files
from recognizers.vocabulary import Segment

__all__ = ["Entropy", "approximate_entropy"]

SHIPPED = Path(__file__).with_name("shipped")


@dataclass(eq=False)
class Entropy(Settings, Trainable):
    """With the default settings, a new one has the shipped library. `fit` always starts afresh."""

    needs_labels: ClassVar[bool] = False
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "small": asdict(Settings()),
        "paper": {
            "keys": ("load",),
            "window_s": 54,
            "clustered": ("speed", "altitude", "pitch", "roll", "load"),
            "naming": "clusters",
            "evidence": "entropy",
        },
    }

    def __post_init__(self) -> None:
        if asdict(self) == asdict(Settings(least_chance=self.least_chance)) and SHIPPED.exists():
            self.adopt(_shipped())

    def adopt(self, model: Model) -> Self:
        self.check()
        self._reader = Reader(Settings(**self.get_params()), model)
        self.labels = self._reader.classes
        return super().adopt(model)

    def fit(self, flights: Sequence[LabelledFlight], training: Training | None = None) -> Self:
        return self.adopt(fitted(Settings(**self.get_params()), flights, training or Training()))

    def open(self, kind: str | None = None) -> Stream:
        self.require_fitted()
        return EntropyStream(self._reader, kind)

    def hindsight(self, track: Track, kind: str | None = None) -> list[Segment]:
        self.require_fitted()
        spans = (span for spell in spells_of(track, kind) for span in self._reader.read(spell))
        return [Segment("", "pattern", *span[:4]) for span in spans]

    def findings(self, track: Track, kind: str | None = None) -> list[Finding]:
        self.require_fitted()
        return discovered(self._reader, spells_of(track, kind))


@cache
def _shipped() -> Model:
    description = files.read_description(SHIPPED)
    return Model(files.read_arrays(SHIPPED, description["sha256"]), description["facts"])
