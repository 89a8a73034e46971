"""`bo_svm`: a support vector machine that names each sample from six channels. docs/bo_svm.md has the method."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, ClassVar, Literal, Self

import numpy as np

from recognizers.bo_svm.channels import CHANNELS, Sensing
from recognizers.bo_svm.examples import CLASSES, Drawing, is_own_label
from recognizers.bo_svm.fitting import fitted
from recognizers.bo_svm.machine import KERNELS as KERNELS
from recognizers.bo_svm.machine import Machine
from recognizers.bo_svm.scaling import Scaling
from recognizers.bo_svm.stream import Method, SampleStream, segments_of
from recognizers.bo_svm.tiers import Classifier, Tiers
from recognizers.contract import Stream, Track
from recognizers.learning import LabelledFlight, Model, Trainable, Training, TrainingError
from recognizers.learning.settings import check_settings
from recognizers.silent import Silent
from recognizers.thresholds import QUADROTOR
from recognizers.vocabulary import Segment

_LABELS: Sequence[str] = ("climb", "level_flight", "descent", "straight", "left_turn", "right_turn")
_LABEL_MAP: Mapping[str, str] = MappingProxyType({"level_flight": "level"})
_LIMITS = {
    "samples": (16, math.inf),
    "bollinger_sigmas": (0, 100),
    "position_share": (0, 1),
    "smoothing_s": (0, 30),
    "trials": (0, 1000),
    "folds": (2, 100),
    "search_samples": (16, math.inf),
    "window": (1, 1024),
    "hidden": (1, 4096),
    "epochs": (1, math.inf),
}


@dataclass(eq=False)
class BoSvm(Trainable):
    method: Literal["svm", "lstm", "cnn_bilstm"] = "svm"
    samples: int = 10_890  # to learn from: the paper's 70% of 15,557
    own_labels: tuple[str, ...] = ()  # further classes
    absolute: bool = False
    compress: bool = True
    bollinger_sigmas: float = 2.0
    position_share: float = 0.2
    smoothing_s: float = 1.5
    # The machine. `c` and `gamma` count only where there is no search.
    kernel: Literal["linear", "poly", "rbf", "sigmoid"] = "rbf"
    c: float = 1.0
    gamma: float = 0.25
    trials: int = 15
    folds: int = 3
    search_samples: int = 4000
    c_range: tuple[float, float] = (1.0, 100.0)
    gamma_range: tuple[float, float] = (0.01, 10.0)
    # The networks.
    window: int = 16
    hidden: int = 32
    epochs: int = 12

    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "small": {"trials": 15, "folds": 3, "search_samples": 4000, "gamma_range": (0.01, 10.0)}
        | {"hidden": 32, "epochs": 12},
        "paper": {"trials": 50, "folds": 10, "search_samples": 10_890, "gamma_range": (0.1, 1000.0)}
        | {"hidden": 128, "epochs": 50},
    }
    labels = _LABELS
    label_map = _LABEL_MAP

    def fit(self, flights: Sequence[LabelledFlight], training: Training | None = None) -> Self:
        self._check()
        return self.adopt(fitted(self, flights, training or Training()))

    def _check(self) -> None:
        check_settings(self, _LIMITS)
        for name in ("c", "gamma", "c_range", "gamma_range"):
            if not (np.diff([1e-9, *np.ravel(getattr(self, name)), 1e9]) >= 0.0).all():
                raise TrainingError(
                    f"{name} must be from 1e-9 to 1e9, a range in rising order, not {getattr(self, name)}."
                )
        if not all(map(is_own_label, self.own_labels)) or len(set(self.own_labels)) < len(self.own_labels):
            raise TrainingError(f"own_labels must name further classes, once each, not {', '.join(self.own_labels)}.")

    def drawing(self, seed: int = 0) -> Drawing:
        """What makes this recognizer's examples out of flights."""
        classes, width = (*CLASSES, *self.own_labels), 1 if self.method == "svm" else self.window
        return Drawing(
            classes, self.absolute, self.bollinger_sigmas, width, position_share=self.position_share, seed=seed
        )

    def adopt(self, model: Model) -> Self:
        self._check()
        classes = [str(name) for name in model.facts["classes"]]
        mean, deviation = (model.arrays[name].reshape(len(CHANNELS)) for name in ("mean", "deviation"))
        if not all(np.isfinite(values).all() for values in model.arrays.values()) or deviation.min() <= 0.0:
            raise ValueError("its weights are out of range")
        classifier = self._classifier(model, len(classes))
        classifier.margins(np.zeros((1, classifier.width, len(CHANNELS))))  # so that a misfit shows now
        self.tiers_ = Tiers(classifier, classes, Scaling(self.compress, self.absolute, mean, deviation))
        self._sensing = Sensing(tuple(model.facts["instruments"]), self.absolute)
        self.labels = tuple(label for own in self.tiers_.labels.values() for label in own)
        self.label_map = {name: ours for name, ours in _LABEL_MAP.items() if name in self.labels}
        return super().adopt(model)

    def open(self, kind: str | None = None) -> Stream:
        method = self._method()
        return Silent().open() if kind == QUADROTOR else SampleStream(method, kind)

    def hindsight(self, track: Track, kind: str | None = None) -> list[Segment]:
        return segments_of(self._method(), track, kind)

    def _method(self) -> Method:
        self.require_fitted()
        return Method(self.tiers_, self._sensing, self.smoothing_s)

    def _classifier(self, model: Model, classes: int) -> Classifier:
        if self.method == "svm":
            return Machine(model.arrays, classes, self.kernel, model.facts["gamma"])
        from recognizers.bo_svm.networks import Network

        return Network(model.arrays, (self.method, self.hidden, classes), self.window)
