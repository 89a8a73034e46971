"""The lazy sequences of flights that a recognizer is trained on: a dataset's, and practice flown on demand."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self, overload

import numpy as np

from recognizers.learning import LabelledFlight
from recognizers.vocabulary import TIERS, UNSCORED, Segment
from simharness.datasets import splits
from simharness.datasets.dataset import Dataset
from simharness.errors import InputError, RigError
from simharness.jobs.running import fly
from simharness.labels.sight import as_filmed
from simharness.recording.reading import Recording
from simharness.recording.video import video_of
from simharness.scenario.schema import SHIPPED, Scenario, load_scenario

# Each practice scenario, with its share of the flights.
_PRACTICE = {
    "lessons/air": 20,
    "fleet": 6,
    "lessons/slopes": 8,
    "lessons/arrivals": 4,
    "lessons/runway": 5,
    "lessons/survey": 5,
    "lessons/thermals": 2,
    "lessons/spin": 1,
    "lessons/indoors": 8,
    "indoor-airwork": 1,
}
_TURNS = (
    np.random.default_rng(0).permutation([name for name, share in _PRACTICE.items() for _ in range(share)]).tolist()
)
_VALIDATION_SHARE = 0.15


@dataclass(frozen=True)
class _Lazy(Sequence[LabelledFlight]):
    keys: Sequence[Any]

    def __len__(self) -> int:
        return len(self.keys)

    @overload
    def __getitem__(self, place: int) -> LabelledFlight: ...
    @overload
    def __getitem__(self, place: slice) -> Self: ...
    def __getitem__(self, place: int | slice) -> LabelledFlight | Self:
        return replace(self, keys=self.keys[place]) if isinstance(place, slice) else self._read(self.keys[place])

    def _read(self, key: Any) -> LabelledFlight:
        raise NotImplementedError


@dataclass(frozen=True)
class Stored(_Lazy):
    """Its keys are each flight's recording, name and shard."""

    by_sight: bool = False

    @classmethod
    def of(cls, dataset: Dataset, by_sight: bool = False) -> Self:
        return cls([dataset.locate(row) for row in range(len(dataset))], by_sight)

    def _read(self, key: tuple[Recording, str, str]) -> LabelledFlight:
        recording, name, shard = key
        flight = recording.flight(name, shard, samples=False)
        video, truth = video_of(recording.folder, flight.frames), flight.truth or []
        if self.by_sight:
            if video and flight.truth is None:  # unlike a video that is known to show nothing
                truth = [Segment(name, tier, UNSCORED, video.time_s[0], video.time_s[-1], 0.0) for tier in TIERS]
            return LabelledFlight(name, {}, as_filmed(truth, video) if video else [], flight.kind or None, video)
        return LabelledFlight(name, recording.track("observations", name, shard), truth, flight.kind or None, video)


@dataclass(frozen=True)
class Practice(_Lazy):
    """Its keys are the numbers of draws, which are flown on `synthetic`. One that cannot be flown is empty."""

    seed: int = 0

    def _read(self, key: int) -> LabelledFlight:
        scenario = _scenario(_TURNS[key % len(_TURNS)])
        try:
            flight = fly(scenario, backend="synthetic", recognizer=None, seed=self.seed, number=key)
        except (InputError, RigError):
            return LabelledFlight(f"practice-{key}", {}, [])
        return LabelledFlight(f"practice-{key}", flight.observations, flight.labels, flight.kind)


@cache
def _scenario(name: str) -> Scenario:
    return load_scenario(SHIPPED / f"{name}.yaml")


def parts_of(dataset: Dataset, split: str, seed: int) -> tuple[Dataset, Dataset, int]:
    """The flights to learn from, those to validate on, and how many are left out. A test part is never used.

    Where no split names a validation part, some of the others are held out, with all that is tied to them.
    """
    divided = dataset.flights["recording"].isin(splits.stored(dataset, split))
    if split != "default" and not divided.all():
        dataset.part("train", split)  # says which recording lacks it
    with_split, train = dataset.filter(divided), dataset.filter(~divided)
    validation = with_split.part("validation", split) if len(with_split) else with_split
    train += with_split.part("train", split) if len(with_split) else with_split
    if not len(validation) and len(train):
        groups = train.groups()
        order = np.random.default_rng(seed).permutation(np.unique(groups))
        held = np.isin(groups, order[: int(_VALIDATION_SHARE * len(order))])
        train, validation = (train.filter(lambda _, mask=mask: mask) for mask in (~held, held))  # type: ignore[misc]
    return train, validation, len(dataset) - len(train) - len(validation)
