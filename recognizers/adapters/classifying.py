"""A classifier of windows, as a recognizer. It gets them exactly as a dataset gives them to train on."""

import re
from collections.abc import Callable, Iterator, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from recognizers.adapters.answers import NO_LABEL, require_declared
from recognizers.adapters.looking import Adapter, Look, Pace, Reading, require_names, require_positive
from recognizers.contract import Floats, Singles, Track
from recognizers.guard import ContractError
from recognizers.ledger import Span
from recognizers.vocabulary import LABELS, tier_of
from recognizers.watchdog import still_working
from recognizers.windows import POSITION, feature_names, grid_s, local, resampled, rows_of

LAYOUT = ("window_s", "channels", "count", "rate_hz")  # what `layout_declared` takes
_LOOKS_IN_A_WINDOW = 10
_BATCH = 256
_ALWAYS_THERE = ("time_s", "altitude_m", *POSITION)
_FEATURE = re.compile(r"(\w+)@(\d+\.\d+)s")  # as `feature_names` writes them


class Classifier(NamedTuple):
    name: str
    features: int | None  # in a row, if it says
    classes: Sequence[Any] | None  # if it says
    classify: Callable[[Singles], tuple[Any, Any]]  # rows of features to a class and a confidence for each


class Layout(NamedTuple):
    """A row of features has each channel at the first of these times, then each at the second, and so on."""

    channels: Sequence[str]
    offsets_s: Floats


def layout_named(names: Sequence[str]) -> Layout | None:
    found = [match for name in names if (match := _FEATURE.fullmatch(name))]
    layout = Layout(list(dict.fromkeys(each[1] for each in found)), np.unique([float(each[2]) for each in found]))
    return layout if len(layout.offsets_s) > 1 and feature_names(*layout) == list(names) else None


def layout_declared(
    classifier: Classifier,
    window_s: float,
    channels: Sequence[str] = POSITION,
    count: int | None = None,
    rate_hz: float | None = None,
) -> Layout:
    """Without `count` or `rate_hz`, the number of features gives the count."""
    name, features = classifier.name, classifier.features
    require_names(name, channels=channels)
    require_positive(name, window_s=window_s, count=count, rate_hz=rate_hz)
    if count and rate_hz:
        raise ContractError(f"Declare the count or the rate_hz of {name}, not both.")
    if not (count or rate_hz or features):
        raise ContractError(f"{name} does not say how many features it takes. Declare its count or rate_hz.")
    if not rate_hz:
        count = int(count or (features or 0) // max(len(channels), 1))
    offsets_s = grid_s(0.0, window_s, count, rate_hz)
    if offsets_s is None or len(offsets_s) < 2 or features not in (None, len(offsets_s) * len(channels)):
        points = max(2, 0 if offsets_s is None else len(offsets_s))
        raise ContractError(
            f"{name} takes {features} features, which is not {points} points of {', '.join(channels)}. "
            "Declare the channels, and the count or rate_hz, that it was trained with."
        )
    return Layout(channels, offsets_s)


class WindowRecognizer(Adapter):
    """A window's class is given to the time from its middle on, until a later window says otherwise."""

    def __init__(
        self,
        classifier: Classifier,
        layout: Layout,
        *,
        labels: Sequence[str] | None = None,
        step_s: float | None = None,
        answer_timeout: float | None = None,
    ) -> None:
        self.__name__, self._classifier, self._layout = classifier.name, classifier, layout
        self._names = ClassNames(classifier, labels)
        needed = [channel for channel in layout.channels if channel not in _ALWAYS_THERE]
        self.declare(self._names.labels, needed, answer_timeout, step_s=step_s)
        window_s = float(layout.offsets_s[-1])
        step_s = step_s or window_s / _LOOKS_IN_A_WINDOW
        self.pace = Pace(step_s, window_s, (window_s + step_s) / 2, least_s=window_s)

    def read(self, looks: Sequence[Look], kind: str | None) -> Iterator[Reading]:
        for first in range(0, len(looks), _BATCH):
            still_working()
            batch = looks[first : first + _BATCH]
            features = np.array([self._features(look.rows) for look in batch])
            labels, confidences = self._names.classified(features)
            for look, label, confidence in zip(batch, labels, confidences, strict=True):
                if label in NO_LABEL:
                    yield {}
                    continue
                require_declared(self, label)
                yield {tier_of(label): [Span(label, look.from_s, float(look.rows["time_s"][-1]), confidence, True)]}

    def _features(self, rows: Track) -> Singles:
        (channels, offsets_s), end_s = self._layout, rows["time_s"][-1]
        start_s = end_s - offsets_s[-1]
        own = local(rows, rows_of(rows["time_s"], start_s, end_s, with_neighbours=True), start_s)
        unknown = np.full(len(own["time_s"]), np.nan)
        samples = resampled({name: own.get(name, unknown) for name in ("time_s", *channels)}, start_s + offsets_s)
        return np.stack([samples[name] for name in channels], axis=1, dtype=np.float32).ravel()


class ClassNames:
    """A classifier's answers as labels. A class that is a number is a place in the declared labels."""

    def __init__(self, classifier: Classifier, declared: Sequence[str] | None) -> None:
        require_names(classifier.name, labels=declared or ())
        self._classifier, self._declared = classifier, declared or ()
        known = None if classifier.classes is None else [self._name(each) for each in classifier.classes]
        self.labels = [name for name in declared or known or LABELS if name not in NO_LABEL]

    def classified(self, features: Singles) -> tuple[list[str], list[float]]:
        """A row with a missing value has no label."""
        labels, confidences = np.full(len(features), "", object), np.ones(len(features))
        if (sound := np.isfinite(features).all(axis=1)).any():
            name, rows = self._classifier.name, int(sound.sum())
            classes, sure = self._classifier.classify(features[sound])
            if np.size(classes) != rows:
                raise ContractError(f"{name} gave {np.size(classes)} answers for {rows} rows of features.")
            labels[sound], confidences[sound] = [self._name(each) for each in np.ravel(classes).tolist()], sure
        return labels.tolist(), confidences.round(4).tolist()  # the last digits may vary with the size of the batch

    def _name(self, given: Any) -> str:
        if isinstance(given, str):
            return str(given)
        if isinstance(given, Integral) and 0 <= int(given) < len(self._declared):
            return self._declared[int(given)]
        raise ContractError(
            f"{self._classifier.name} has the class {given}, which is not a name. "
            "Train it on labels, or declare labels with a name for each number from 0."
        )
