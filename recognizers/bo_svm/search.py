"""Bayesian optimisation: a Gaussian process, and expected improvement. It needs scikit-learn."""

import warnings
from collections.abc import Callable

import numpy as np
from scipy.stats import norm, qmc
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from recognizers.contract import Floats
from recognizers.learning import Training, files
from recognizers.learning.contract import seed_of

_OPENING = 5  # trials that are spread evenly, before there is anything to model
_CANDIDATES = 2000


def expected_improvement(mean: Floats, deviation: Floats, best: float) -> Floats:
    deviation = np.maximum(deviation, 1e-12)
    z = (mean - best) / deviation
    return np.asarray(deviation * (z * norm.cdf(z) + norm.pdf(z)))


def searched(score: Callable[[Floats], float], ranges: Floats, trials: int, training: Training) -> Floats:
    """A row for each trial: its point, within the ranges on a log scale, and then its score, which is to be high."""
    stored = training.checkpoints and training.checkpoints / "search.safetensors"
    tried = files.unpacked(stored)["tried"] if stored and stored.exists() else np.zeros((0, len(ranges) + 1))
    opening = qmc.LatinHypercube(len(ranges), seed=training.seed).random(_OPENING)
    low, high = np.log(ranges).T
    while len(tried) < trials:
        shares = opening[len(tried)] if len(tried) < _OPENING else _most_promising(tried, training.seed)
        tried = np.vstack([tried, [*shares, score(np.exp(low + shares * (high - low)))]])
        if stored:
            files.put(stored, files.packed({"tried": tried}))
        training.progress("Searching", len(tried), trials)
    return np.column_stack([np.exp(low + tried[:, :-1] * (high - low)), tried[:, -1]])


def _most_promising(tried: Floats, seed: int) -> Floats:
    points, scores = tried[:, :-1], tried[:, -1]
    shape = ConstantKernel() * Matern([0.3] * points.shape[1], (0.05, 5.0), nu=2.5) + WhiteKernel(1e-3, (1e-6, 1.0))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # few points may well reach a bound
        process = GaussianProcessRegressor(shape, normalize_y=True).fit(points, scores)
    candidates = np.random.default_rng(seed_of(seed, len(tried))).random((_CANDIDATES, points.shape[1]))
    mean, deviation = process.predict(candidates, return_std=True)
    return np.asarray(candidates[expected_improvement(mean, deviation, scores.max()).argmax()])
