"""A guess at one strain over the whole space, from the flights so far, so that few flights are wasted."""

import warnings
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import rankdata
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel

from recognizers.contract import Floats
from simharness.search.trials import Trial, common_names, points_of

_MOST_NAMES = 16
_MOST_FITTED, _MOST_KNOWN = 120, 400  # flights; the cost grows with the cube of their number
_REFIT_GROWTH = 1.5
_LEAST_FOR_SCALES = 24  # flights; from fewer, a value that matters is too often taken for one that does not
_USUAL_SCALE = 0.4
_OPTIMISM = 0.5  # standard deviations
_SHUNNING, _SHUNNED = 3.0, 0.3  # how much a known failure puts off, and how far in the unit cube


class Landscape:
    def __init__(self, strain: str) -> None:
        self.strain = strain
        self._fitted_on = 0

    def learn(self, trials: Sequence[Trial]) -> None:
        """From the valid flights."""
        if len(trials) >= _REFIT_GROWTH * self._fitted_on:
            self._fit_scales(trials)
        self._trials = trials = _thinned(trials, _MOST_KNOWN)
        self._points, self._heights = self._sample(trials)
        self._failed = np.array([trial.failed for trial in trials])
        self._model = GaussianProcessRegressor(self._kernel, optimizer=None).fit(self._points, self._heights)

    def promise(self, shares: Sequence[Mapping[str, float]]) -> Floats:
        """A failure that is known already is shunned, so that the search goes on to others."""
        points = points_of(shares, self._names)
        mean, deviation = self._model.predict(points, return_std=True)
        known = cdist(self._scaled(points), self._scaled(self._points[self._failed])).min(axis=1, initial=np.inf)
        return np.asarray(mean + _OPTIMISM * deviation - _SHUNNING * np.exp(-((known / _SHUNNED) ** 2)))

    def foothills(self) -> list[tuple[float, Trial]]:
        """Flights that passed, each with its worth as a start: high, and far from any higher one or any failure."""
        scaled, failed = self._scaled(self._points), self._failed
        above = (self._heights[None, :] > self._heights[:, None]) | failed[None, :]
        apart = np.where(above, cdist(scaled, scaled), 1.0).min(axis=1)
        worth = apart * rankdata(self._heights, "min") / len(failed)
        return [(float(each), trial) for each, trial in zip(worth, self._trials, strict=True) if not trial.failed]

    def _scaled(self, points: Floats) -> Floats:
        """So that a distance counts only the values that matter."""
        scales = np.atleast_1d(self._kernel.k1.length_scale)
        return np.asarray(points * scales.min() / scales)

    def _sample(self, trials: Sequence[Trial]) -> tuple[Floats, Floats]:
        return points_of([trial.shares for trial in trials], self._names), self._standard(trials)

    def _standard(self, trials: Sequence[Trial]) -> Floats:
        """The root brings out a faint rise, far from the failure that causes it."""
        strains = np.array([trial.strains[self.strain] for trial in trials])
        heights = np.sqrt(strains - strains.min())
        return np.asarray((heights - np.median(heights)) / (heights.std() or 1.0))

    def _fit_scales(self, trials: Sequence[Trial]) -> None:
        """Which values matter, and over what distance."""
        self._fitted_on, names = len(trials), common_names(trials) or [""]
        points, heights = points_of([trial.shares for trial in trials], names), self._standard(trials)
        bearing = np.abs((points - points.mean(axis=0)).T @ heights)
        self._names = [names[at] for at in np.argsort(-bearing, kind="stable")[:_MOST_NAMES]]
        self._kernel = RBF(np.full(len(self._names), _USUAL_SCALE), (0.2, 5.0)) + WhiteKernel(0.02, (0.005, 1.0))
        if len(trials) >= _LEAST_FOR_SCALES:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)  # a value that does not matter ends at its bound
                sample = self._sample(_thinned(trials, _MOST_FITTED))
                self._kernel = GaussianProcessRegressor(self._kernel).fit(*sample).kernel_


def _thinned(trials: Sequence[Trial], most: int) -> Sequence[Trial]:
    return [trials[at] for at in np.linspace(0, len(trials) - 1, min(most, len(trials))).round().astype(int)]
