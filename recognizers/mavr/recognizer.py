"""The recognizer and its settings. torch is imported only to train or to load a model."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray

from recognizers.clips import NONE, ClipRecognizer, spans_of
from recognizers.clips.cutting import LEAST_SAMPLES
from recognizers.contract import Floats, Track, images_of
from recognizers.learning import LabelledFlight, Model, Training, TrainingError
from recognizers.learning.contract import held_out
from recognizers.learning.settings import check_settings
from recognizers.mavr.examples import clips_in, examples_of
from recognizers.mavr.varying import Augmentation, scaled
from recognizers.mavr.views import CHANNELS, rows_for, views_of
from recognizers.tracker.watcher import shrunk
from recognizers.vocabulary import UNSCORED

_RANGES = {
    "size": (16, 448),
    "width": (1, 128),
    "halvings": (0, 3),
    "alignment": (0, 100),
    "entropy": (0, 100),
    "windows": (0, 100),
    "epochs": (1, math.inf),
    "steps": (0, math.inf),
    "batch": (2, 4096),
    "rate": (1e-9, 1),
}
_PAPER = {"size": 224, "width": 64, "halvings": 0, "crop": False, "augmentation": "mirror", "windows": 1}


@dataclass(eq=False)
class Mavr(ClipRecognizer):
    """Names a small vehicle's action from the colours, the optical flow and the motion masks of 16 frames."""

    architecture: Literal["mavr", "c3d"] = "mavr"
    views: str = "rgb,flow,mask"
    pyramid: bool = True
    attention: bool = True
    alignment: float = 0.5  # the weight of that loss
    entropy: float = 0.1  # and of the loss that spreads the attention
    size: int = 32  # of a view's side, in pixels
    width: int = 8  # the channels of a branch's first stage
    halvings: int = 2  # of the frames, within a branch
    crop: bool = True  # to where the vehicle moves
    augmentation: Augmentation = "all"
    actions: str = ""  # the labels to learn, with commas between; by default each pattern in the data but `hover`
    windows: int = 2  # learned from for each maneuver, besides its own clip
    epochs: int = 5
    steps: int = 0  # in an epoch; by default a pass over the examples
    batch: int = 32
    rate: float = 0.004

    frames = True
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "small": {},
        "paper": _PAPER | {"epochs": 25, "batch": 64, "rate": 0.0003},
    }

    @property
    def branches(self) -> list[str]:
        return _listed(self.views)

    def fit(self, flights: Sequence[LabelledFlight], training: Training | None = None) -> Self:
        from recognizers.learning.networks import arrays_of
        from recognizers.mavr.fitting import fitted

        self._require_sound_settings()
        training = training or Training()
        flights, checks = held_out(flights, training.validation)
        spans = self._spans_in(flights)
        classes = [*spans, NONE]
        prepare = partial(examples_of, classes=classes, count=self.windows, size=self.size, crop=self.crop)
        taught, held = training.prepared("clips", prepare, flights), training.prepared("checks", prepare, checks)
        network = fitted(self, classes, taught, held, training)
        return self.adopt(Model(arrays_of(network), {"classes": classes, "spans": spans}))

    def adopt(self, model: Model) -> Self:
        from recognizers.learning.networks import restored
        from recognizers.mavr.networks import network_for

        self._require_sound_settings()
        self.network_ = restored(partial(network_for, self, len(model.facts["classes"])), model.arrays)
        return super().adopt(model)

    def reduced(self, image: Any) -> Any:
        return shrunk(image)

    def windows_s(self) -> dict[float, list[int]]:
        """Each holds the longest of its classes, since part of an action is no action."""
        shared = super().windows_s().values()
        return {max(self.spans_s[self.classes[place]][1] for place in places): places for places in shared}

    def views_of(self, clip: Track) -> NDArray[np.uint8]:
        """Of a clip with `time_s` and `image`: red, green, blue, flow across, flow down and mask, for 16 frames."""
        pictures = [shrunk(images_of(clip)[row]) for row in rows_for(clip["time_s"]).ravel()]
        return views_of(clip["time_s"], pictures, self.size, self.crop)

    def chances(self, clips: Sequence[Track]) -> Floats:
        return self.chances_of([self.views_of(clip) for clip in clips])

    def chances_of(self, views: Sequence[NDArray[np.uint8]]) -> Floats:
        import torch

        self.require_fitted()
        answers = [self.network_(torch.from_numpy(scaled(each[None]))).logits[0] for each in views]
        return np.reshape([each.double().softmax(0).numpy() for each in answers], (-1, len(self.classes)))

    def _spans_in(self, flights: Sequence[LabelledFlight]) -> dict[str, list[float]]:
        clips, filmed = [], False
        for flight in flights:
            patterns = {each.label for each in flight.labels if each.tier == "pattern"} - {UNSCORED, "hover"}
            clips += clips_in(flight, _listed(self.actions) or sorted(patterns))
            filmed = filmed or bool(flight.video)
        if not filmed:
            raise TrainingError("mavr learns from video, and these flights have none. Generate them with --video.")
        spans = spans_of(clips)
        if missing := [name for name in _listed(self.actions) if name not in spans]:
            raise TrainingError(f"No video that it learns from shows '{missing[0]}'.")
        if len(spans) < 2:
            raise TrainingError(
                f"mavr needs clips of two classes or more, each of at least {LEAST_SAMPLES} frames, and these videos "
                f"have {f'only {min(spans)}' if spans else 'none'}. `hover` counts only if `actions` names it."
            )
        return spans

    def _require_sound_settings(self) -> None:
        check_settings(self, _RANGES)
        if not self.branches or len(set(self.branches) & set(CHANNELS)) < len(self.branches):
            raise TrainingError(f"views must be some of {', '.join(CHANNELS)}, each once, not '{self.views}'.")


def _listed(names: str) -> list[str]:
    return [name.strip() for name in names.split(",") if name.strip()]
