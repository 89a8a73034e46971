"""What a recognizer that learns is, and what it learns from."""

import inspect
import zlib
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple, Protocol, Self

from recognizers.contract import Floats, Recognizer, Track
from recognizers.learning import files
from recognizers.learning.files import Arrays, ModelError
from recognizers.vocabulary import Segment

_FLIGHTS_IN_A_BLOCK = 100
_LEAST_BLOCKS = 8  # so that a small set still spreads over several cores


class TrainingError(ValueError):
    """These flights or settings cannot teach this recognizer. The message says why."""


class NotFittedError(ValueError):
    pass


class Footage(Protocol):
    """A flight's video, which is decoded when it is read."""

    @property
    def time_s(self) -> Floats: ...

    def chunks(self) -> Iterator[Track]: ...


class LabelledFlight(NamedTuple):
    """`track` is what a sensor gave, and is empty for a bare video. Spans labelled `unscored` teach nothing."""

    name: str
    track: Track
    labels: Sequence[Segment]
    kind: str | None = None
    video: Footage | None = None


class Model(NamedTuple):
    """All that a recognizer has learned. `facts` must suit JSON."""

    arrays: Arrays
    facts: Mapping[str, Any]


@dataclass
class Training:
    """How a `fit` is carried out. Sequences of flights may be lazy, and are only sliced and iterated."""

    validation: Sequence[LabelledFlight] = ()  # for early stopping and calibration; else `fit` holds some out
    practice: Sequence[LabelledFlight] = ()  # simulated flights, as many as `practice_flights` asks for
    seed: int = 0
    device: str | None = None  # torch's name; by default a GPU where there is one
    checkpoints: Path | None = None  # with a folder, the same `fit` goes on where it was stopped
    progress: Callable[[str, float, float], None] = lambda stage, done, total: None
    spread: Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]] = map  # may use all cores, in any order
    history: dict[str, list[dict[str, float]]] = field(default_factory=dict)  # each network's losses, by epoch

    def prepared(
        self, stage: str, prepare: Callable[[Sequence[LabelledFlight]], Arrays], flights: Sequence[LabelledFlight]
    ) -> list[Arrays]:
        """What `prepare` makes of each block of these flights, in order."""
        size = max(min(len(flights) // _LEAST_BLOCKS, _FLIGHTS_IN_A_BLOCK), 1)
        starts, done = range(0, len(flights), size), {}
        stored = {start: self.checkpoints / f"{stage}-{start}.safetensors" for start in starts if self.checkpoints}
        for start, path in stored.items():
            if path.exists():
                done[start] = files.unpacked(path)
        waiting = [(start, flights[start : start + size]) for start in starts if start not in done]
        for start, arrays in self.spread(partial(_numbered, prepare), waiting):
            done[start] = arrays
            if stored:
                files.put(stored[start], files.packed(arrays))
            self.progress(f"Preparing {stage}", len(done), len(starts))
        return [done[start] for start in starts]


def _numbered(work: Callable[[Any], Arrays], piece: tuple[int, Any]) -> tuple[int, Arrays]:
    return piece[0], work(piece[1])


class Trainable(Recognizer):
    """As in scikit-learn, the constructor only stores its settings, `fit` returns self, and `model_` is learned."""

    # Named groups of settings, for `train --preset`.
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = MappingProxyType({})
    # How many simulated flights of all maneuvers `train` should give it besides the user's.
    practice_flights: int = 0
    needs_labels: ClassVar[bool] = True
    model_: Model

    @abstractmethod
    def fit(self, flights: Sequence[LabelledFlight], training: Training | None = None) -> Self:
        """Learn, and end with `return self.adopt(Model(arrays, facts))`."""

    def adopt(self, model: Model) -> Self:
        """Take what was learned or loaded. Extend it to derive `labels`, or to check the arrays."""
        self.model_ = model
        return self

    def require_fitted(self) -> None:
        if not hasattr(self, "model_"):
            name = self.registered_name()
            raise NotFittedError(f"{name} has not been trained. Run `simharness train {name} DATASET --out MODEL`.")

    @classmethod
    def registered_name(cls) -> str:
        """What its folders call it: ours go by their module's name, and others as module:attribute."""
        package, _, rest = cls.__module__.partition(".")
        return rest.partition(".")[0] if package == "recognizers" else f"{cls.__module__}:{cls.__name__}"

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **settings: Any) -> Self:
        if unknown := settings.keys() - self.get_params().keys():
            raise TrainingError(f"'{min(unknown)}' is not a setting. These are: {', '.join(self.get_params())}.")
        vars(self).update(settings)
        return self

    def save(self, folder: str | Path) -> None:
        self.require_fitted()
        description = {"recognizer": self.registered_name(), "settings": self.get_params(), "facts": self.model_.facts}
        files.write_model(Path(folder), description, self.model_.arrays)

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        description = files.read_description(Path(folder))
        if description["recognizer"].rpartition(":")[2] != cls.registered_name().rpartition(":")[2]:
            raise ModelError(f"{folder} holds a model of {description['recognizer']}, not {cls.registered_name()}.")
        arrays = files.read_arrays(Path(folder), description["sha256"])
        try:
            return cls(**description["settings"]).adopt(Model(arrays, description["facts"]))
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise ModelError(f"{folder} is not a model that {cls.registered_name()} can use: {error!r}.") from error


def held_out(
    flights: Sequence[LabelledFlight], validation: Sequence[LabelledFlight]
) -> tuple[Sequence[LabelledFlight], Sequence[LabelledFlight]]:
    """The flights to learn from and to validate on. Without any of the second, a tenth is held out."""
    kept = len(flights) - len(flights) // 10
    return (flights, validation) if len(validation) else (flights[:kept], flights[kept:])


def seed_of(*parts: object) -> int:
    """A seed for one purpose, which is the same in every process."""
    return zlib.crc32(repr(parts).encode())
