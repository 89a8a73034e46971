"""From the channels' own units to what a classifier sees."""

from typing import NamedTuple, Self

import numpy as np

from recognizers.bo_svm.channels import ALTITUDE, CHANNELS, YAW
from recognizers.contract import Floats

# About where each channel begins to mean a maneuver. One z-score for a fighter's climb and a drone's would leave no
# room between a gentle climb and level flight, so beyond its knee a channel grows as a logarithm.
_KNEES = np.array([1.0, 5.0, 5.0, 5.0, 1.0, 1.0])


class Scaling(NamedTuple):
    compress: bool
    absolute: bool
    mean: Floats = np.zeros(len(CHANNELS))
    deviation: Floats = np.ones(len(CHANNELS))

    def __call__(self, values: Floats) -> Floats:
        squeezed = np.arcsinh(values / _KNEES) if self.compress else values
        if self.compress and self.absolute:
            squeezed[..., [YAW, ALTITUDE]] = values[..., [YAW, ALTITUDE]]
        return np.asarray((squeezed - self.mean) / self.deviation)

    def fitted(self, samples: Floats) -> Self:
        """The z-score of these. A channel that is all but constant is not blown up."""
        squeezed = self(samples)
        return self._replace(mean=squeezed.mean(axis=0), deviation=np.maximum(squeezed.std(axis=0), 0.5))
