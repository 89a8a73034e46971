"""`sequence`: small networks, trained in simulation, that name all three tiers. docs/sequence.md has the method."""

from collections import abc
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Self

from recognizers.cleaning import judged
from recognizers.contract import Stream, Track
from recognizers.kinds import infer_kind
from recognizers.learning import LabelledFlight, Model, Trainable, Training, files
from recognizers.room import AnyVehicleStream
from recognizers.scale import INDOORS, OUTDOORS, SCALES, Scale, scale_of
from recognizers.sequence.reading import Part
from recognizers.sequence.stream import SequenceStream, segments_of
from recognizers.thresholds import QUADROTOR
from recognizers.vocabulary import LABELS, Segment

SHIPPED = Path(__file__).with_name("shipped")


@dataclass(eq=False)
class Sequence(Trainable):
    """A new one has the shipped weights. `fit` adapts the weights that it has, unless `warm_start` is false."""

    warm_start: bool = True
    practice_flights: int = 1500
    epochs: int = 12
    steps: int = 100  # in an epoch, for each network of aeroplanes; those of quadrotors take a third
    learning_rate: float = 1e-3

    presets: ClassVar[abc.Mapping[str, abc.Mapping[str, Any]]] = {
        "adapt": {"warm_start": True, "practice_flights": 1500, "epochs": 12, "steps": 100, "learning_rate": 1e-3},
        "scratch": {
            "warm_start": False,
            "practice_flights": 28_000,
            "epochs": 30,
            "steps": 800,
            "learning_rate": 4e-3,
        },
    }

    def __post_init__(self) -> None:
        self.adopt(_shipped())

    def adopt(self, model: Model) -> Self:
        self._parts = {
            scale.name: (Part.of(model, scale, "states"), Part.of(model, scale, "patterns")) for scale in SCALES
        }
        own = [label for _, patterns in self._parts.values() for label in patterns.decodings[0].labels]
        self.labels = tuple(dict.fromkeys([*LABELS, *own]))
        return super().adopt(model)

    def fit(self, flights: abc.Sequence[LabelledFlight], training: Training | None = None) -> Self:
        from recognizers.sequence.fitting import fitted

        return self.adopt(fitted(self, flights, training or Training()))

    def open(self, kind: str | None = None) -> Stream:
        if kind is None:
            return AnyVehicleStream(self._open(None, OUTDOORS), self._open(QUADROTOR, INDOORS))
        return self._open(kind, INDOORS if kind == QUADROTOR else OUTDOORS)

    def hindsight(self, track: Track, kind: str | None = None) -> list[Segment]:
        scale = scale_of(track, kind)
        if kind is None and not scale.indoors:
            kind = infer_kind(judged(track)[0])
        return segments_of(self._parts[scale.name], track, kind, scale)

    def _open(self, kind: str | None, scale: Scale) -> SequenceStream:
        return SequenceStream(self._parts[scale.name], kind, scale)


@cache
def _shipped() -> Model:
    description = files.read_description(SHIPPED)
    return Model(files.read_arrays(SHIPPED, description["sha256"]), description["facts"])
