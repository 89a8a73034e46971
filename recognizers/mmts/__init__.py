"""`mmts`: a track's sequence and its picture on a map, fused. docs/mmts.md has the method."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from recognizers.clips import NONE, ClipRecognizer
from recognizers.contract import Floats, Track
from recognizers.learning import LabelledFlight, Model, Training, TrainingError
from recognizers.mmts.settings import PAPER, Settings

if TYPE_CHECKING:
    from recognizers.mmts.maps import Image

_ROOM = 1.25  # a window is this much longer than a maneuver that it is to hold
_LEAST_SHARE = 0.2  # of a window; a shorter window places a smaller maneuver better
_MOST_WINDOWS = 8
_SHORTEST_WINDOW_S = 0.2
_CLIPS_AT_ONCE = 32


@dataclass(eq=False)
class Mmts(Settings, ClipRecognizer):
    """The paper's patrol is `survey`, its holding is `hold`, and direct flight is neither."""

    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "small": {name: value for name, value in asdict(Settings()).items() if name in PAPER},
        "paper": PAPER,
    }

    def fit(self, flights: Sequence[LabelledFlight], training: Training | None = None) -> Self:
        from recognizers.learning.networks import restored
        from recognizers.mmts.fitting import fitted
        from recognizers.mmts.maps import Raster
        from recognizers.mmts.networks import network_for

        settings, earlier = Settings(**self.get_params()), None
        settings.check()
        if self.warm_start:
            if not hasattr(self, "model_") or self.classes != [NONE, *self.patterns]:
                raise TrainingError("warm_start needs a model's folder of the same patterns in place of the name mmts.")
            try:
                earlier = restored(lambda: network_for(settings), self.model_.arrays)
            except ValueError:
                raise TrainingError("With warm_start, the network and its sizes must stay as they are.") from None
        raster = Raster.read(self.raster, self.raster_bounds) if self.raster else getattr(self, "_raster", None)
        return self.adopt(fitted(settings, raster, earlier, flights, training or Training()))

    def adopt(self, model: Model) -> Self:
        from recognizers.learning.networks import restored
        from recognizers.mmts.atlas import folder
        from recognizers.mmts.maps import Raster
        from recognizers.mmts.networks import network_for

        # The model holds its raster's pixels. A path in a stranger's settings must not be read by a later `fit`.
        self.raster = ""
        self.check()
        if model.facts["classes"] != [NONE, *self.patterns]:
            raise ValueError("its classes are not those of its settings")
        if not all(np.isfinite(each).all() for each in model.arrays.values()):
            raise ValueError("some of its weights are not numbers")
        self._raster: Raster | None = None
        if "raster.pixels" in model.arrays:
            self._raster = Raster(model.arrays["raster.pixels"], model.arrays["raster.bounds"]).checked()
        elif self.reads_image:
            folder()  # so that a missing package is named now, and not in flight
        self.network_ = restored(lambda: network_for(self), model.arrays)
        super().adopt(model)
        if min(self.windows_s()) < _SHORTEST_WINDOW_S:
            raise TrainingError("The labelled maneuvers are too short to be shapes. Times must be in seconds.")
        return self

    def picture(self, clip: Track) -> "Image":
        """The image that the network is shown."""
        from recognizers.mmts.maps import picture_of

        return picture_of(clip, self.image_size, getattr(self, "_raster", None))

    def chances(self, clips: Sequence[Track]) -> Floats:
        starts = range(0, len(clips), _CLIPS_AT_ONCE)
        parts = [self._answers(clips[start : start + _CLIPS_AT_ONCE])[0] for start in starts]
        return np.concatenate(parts) if parts else np.empty((0, len(self.classes)))

    def sightings(self, clips: Sequence[Track]) -> tuple[Floats, Floats]:
        """A maneuver lies where the tokens that it explains best outweigh the others by most."""
        chances, marks = self._answers(clips)
        extents = np.tile([0.0, 1.0], (len(clips), 1))
        for row, best in enumerate(chances.argmax(axis=1) if marks is not None else ()):
            assert marks is not None
            gains = np.cumsum([0.0, *(marks[row, :, best] - 0.5)])
            end = int(np.argmax(gains - np.minimum.accumulate(gains)))
            extents[row] = np.array([np.argmin(gains[: end + 1]), end]) / marks.shape[1]
        return chances * (np.diff(extents) >= _LEAST_SHARE), extents

    def windows_s(self) -> dict[float, list[int]]:
        """A hold or a survey may last minutes or hours, so each window is twice as long as the last."""
        longest_s = _ROOM * max(high for *_, high in self.spans_s.values())
        shortest_s = max(_ROOM * min(low for low, *_ in self.spans_s.values()), longest_s / 2 ** (_MOST_WINDOWS - 1))
        windows = {
            length_s: [
                self.classes.index(name)
                for name, (low, _, high) in self.spans_s.items()
                if low <= length_s < 2 * _ROOM * high
            ]
            for length_s in (shortest_s * 2**step for step in range(math.ceil(math.log2(longest_s / shortest_s)) + 1))
        }
        return {length_s: classes for length_s, classes in windows.items() if classes}

    def _answers(self, clips: Sequence[Track]) -> tuple[Floats, Floats | None]:
        self.require_fitted()
        import torch

        from recognizers.mmts.lessons import inputs_of

        with torch.inference_mode():
            logits, marks = self.network_(*map(torch.from_numpy, inputs_of(clips, self, self._raster)))
        return logits.double().softmax(-1).numpy(), None if marks is None else marks.double().softmax(-1).numpy()
