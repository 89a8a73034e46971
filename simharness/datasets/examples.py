"""A lazy sequence of labelled stretches of flights, and its ways out to pandas, scikit-learn and torch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recognizers.augmentation import Augmentation, Variation
from recognizers.thresholds import QUADROTOR
from recognizers.windows import POSITION, feature_names
from simharness.datasets.example import Example, Shelf
from simharness.datasets.sampling import Form
from simharness.errors import InputError, needs_extra
from simharness.randomness import key_of

if TYPE_CHECKING:
    from simharness.datasets.dataset import Dataset
    from simharness.datasets.tensors import TorchExamples

SPAN = np.dtype([("row", "i4"), ("label", "i4"), ("start_s", "f8"), ("end_s", "f8")])


class Arrays(NamedTuple):
    X: NDArray[Any]
    y: NDArray[np.str_]
    groups: NDArray[np.intp] | None


@dataclass(frozen=True, eq=False, repr=False)
class Examples(Sequence[Example]):
    """Holds only where each example lies. `classes` is the same for every part of a dataset."""

    dataset: "Dataset"
    _spans: NDArray[np.void]
    classes: tuple[str, ...]
    _form: Form
    _augmentation: Augmentation | None = None
    _seed: int = 0
    _epoch: int = 0
    _shelf: Shelf = field(default_factory=Shelf)

    def __len__(self) -> int:
        return len(self._spans)

    def __iter__(self) -> Iterator[Example]:
        return (self[index] for index in range(len(self)))

    @overload
    def __getitem__(self, index: int) -> Example: ...
    @overload
    def __getitem__(self, index: "slice | Sequence[int] | NDArray[Any] | pd.Series[Any]") -> "Examples": ...
    def __getitem__(self, index: Any) -> "Example | Examples":
        """One example; or with a slice, a mask or a list of places, those examples."""
        if isinstance(index, slice) or np.ndim(index):
            return replace(self, _spans=self._spans[index])
        index = range(len(self))[index]
        row, code, start_s, end_s = self._spans[index].item()
        variation = Variation(self.classes[code])
        if self._augmentation:
            random = np.random.default_rng(key_of(self._seed, self._epoch, index))
            indoors = self.dataset.flights["kind"].iat[row] == QUADROTOR
            variation = self._augmentation.draw(random, variation.label, self.classes, indoors)
        name = self.dataset.locate(row)[1]
        return Example(name, variation.label, start_s, end_s, variation, self._form, self.dataset, self._shelf)

    def __repr__(self) -> str:
        return f"<{len(self)} {'augmented ' if self._augmentation else ''}examples: {self.counts()}>"

    def spans(self) -> pd.DataFrame:
        """A row for each example, as it was flown, without reading any."""
        return pd.DataFrame(
            {
                "flight": self.dataset.flights["flight"].to_numpy()[self._spans["row"]],
                "label": np.array(self.classes, object)[self._spans["label"]],
                "start_s": self._spans["start_s"],
                "end_s": self._spans["end_s"],
            }
        )

    def counts(self) -> dict[str, int]:
        counts = np.bincount(self._spans["label"], minlength=len(self.classes))
        return dict(zip(self.classes, counts.tolist(), strict=True))

    def balanced(self, per_class: int | None = None, seed: int = 0) -> "Examples":
        """As many of each class that there is as of the rarest; or `per_class`, repeating those that have fewer."""
        if per_class is not None and not (isinstance(per_class, Integral) and per_class > 0):
            raise InputError(f"per_class must be a whole number above 0, not {per_class!r}.")
        members = [np.flatnonzero(self._spans["label"] == code) for code in np.unique(self._spans["label"])]
        count = per_class or min(map(len, members), default=0)
        random = np.random.default_rng(key_of(int(seed), "balanced"))
        chosen = [np.resize(random.permutation(own), count) for own in members]
        return self[np.sort(np.concatenate(chosen))] if chosen else self

    def augmented(self, augmentation: Augmentation | None = None, seed: int = 0) -> "Examples":
        """Each is varied anew in each epoch. Only examples that were cut from `part("train")` can be."""
        dataset = self.dataset
        if dataset.trains is None or len(dataset.part("train", dataset.trains)) < len(dataset):
            raise InputError(
                'Only training examples can be augmented. Split the dataset, and cut them from its part("train").'
            )
        return replace(self, _augmentation=augmentation or Augmentation(), _seed=int(seed))

    def at_epoch(self, epoch: int) -> "Examples":
        return replace(self, _epoch=int(epoch))

    def to_pandas(self) -> pd.DataFrame:
        """A row for each sample, with the number of its `example`, its flight and its label; all in memory."""
        examples = [(each.flight, each.label, each.samples) for each in self]
        lengths = [len(samples.get("time_s", ())) for *_, samples in examples]
        heads = pd.DataFrame([each[:2] for each in examples], columns=["flight", "label"])
        columns = {
            name: np.concatenate(
                [each[2].get(name, np.full(length, np.nan)) for each, length in zip(examples, lengths, strict=True)]
            )
            for name in dict.fromkeys(name for *_, samples in examples for name in samples)
        }
        return heads.loc[heads.index.repeat(lengths)].reset_index(names="example").assign(**columns)

    def to_numpy(self, channels: Sequence[str] = POSITION, flat: bool = True, by: str = "flight") -> Arrays:
        """`X` has each example's `array`, as one row if it is `flat`. `groups` are those that a split `by` that keeps.

        Augmented examples have no groups, since cross-validation would test on them.
        """
        if not len(self):
            raise InputError("There are no examples to put in an array.")
        first, labels = self[0].array(channels), []
        arrays = np.empty((len(self), *first.shape), first.dtype)
        for index, example in enumerate(self):
            if (array := example.array(channels)).shape != first.shape:
                raise InputError(
                    f"Examples of the shapes {first.shape} and {array.shape} cannot be stacked. "
                    "Cut them with a count, or windows with a rate_hz; and videos with a frame_size."
                )
            arrays[index] = array
            labels.append(example.label)
        groups = None if self._augmentation else self.dataset.groups(by)[self._spans["row"]]
        return Arrays(arrays.reshape(len(self), -1) if flat else arrays, np.array(labels), groups)

    def to_table(
        self, channels: Sequence[str] = POSITION, by: str = "flight"
    ) -> tuple[pd.DataFrame, NDArray[np.str_], NDArray[np.intp] | None]:
        """As `to_numpy`, with a name for each column of `X`. An estimator that is fitted on it is a recognizer."""
        channels = [channels] if isinstance(channels, str) else channels
        lengths_s = self._spans["end_s"] - self._spans["start_s"]
        offsets_s = self._form.grid_s(0.0, float(lengths_s.max(initial=0.0)))
        if offsets_s is None or self._form.source == "video" or not np.allclose(lengths_s, lengths_s[:1]):
            raise InputError("A table needs windows of samples, cut with a count or a rate_hz.")
        features, labels, groups = self.to_numpy(channels, by=by)
        return pd.DataFrame(features, columns=feature_names(channels, offsets_s)), labels, groups

    def to_torch(self, channels: Sequence[str] = POSITION) -> "TorchExamples":
        """A lazy torch Dataset of each example's `array` and the place of its label in `classes`."""
        with needs_extra("train"):
            from simharness.datasets.tensors import TorchExamples
        return TorchExamples(self, channels)
