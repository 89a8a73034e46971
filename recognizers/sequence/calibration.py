"""Choose how a tier is decoded, and make its confidences true, on flights that the network has not learned from."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from recognizers.contract import Floats, Singles
from recognizers.decoding import Decoding, decode, evidence, no_run
from recognizers.sequence.lessons import IGNORED

_COSTS = (0.5, 1.0, 2.0, 3.0, 4.5, 6.0)
_LEAST_STEPS = {"vertical": (3, 5), "lateral": (2, 3), "pattern": (6, 8)}
_LEAST_WITH_HOVERS = (2, 4)
_PRIOR = np.array([1.0, 0.0, 0.0])  # where there are few runs, the network's own odds stand

# Each sequence's scores, targets and seconds.
Trials = Sequence[tuple[Singles, NDArray[np.int16], Singles]]


def calibrated(tier: str, labels: Sequence[str], trials: Trials) -> tuple[Decoding, float]:
    """The decoding with the best segment F1, and that F1."""
    lengths = _LEAST_WITH_HOVERS if "hover" in labels else _LEAST_STEPS[tier]
    tried = {(least, cost): _judged(trials, least, cost) for least in lengths for cost in _COSTS}
    (least, cost), (f1, evidences, hits) = max(tried.items(), key=lambda each: each[1][0])
    return Decoding(tier, tuple(labels), least, cost, _logistic(evidences, hits)), f1


def _judged(trials: Trials, least: int, cost: float) -> tuple[float, Floats, Floats]:
    """F1 at half overlap, and the evidence for each found run with whether it is a hit."""
    evidences, hits, flown = [], [], 0
    for scores, targets, seconds in trials:
        scored = targets != IGNORED
        clock_s, place = np.concatenate([[0.0], np.cumsum(seconds[scored])]), np.concatenate([[0], np.cumsum(scored)])
        classes = targets[scored]
        edges = np.flatnonzero(np.diff(classes, prepend=IGNORED, append=IGNORED))
        true, starts_s, ends_s = classes[edges[:-1]], clock_s[edges[:-1]], clock_s[edges[1:]]
        flown += int(np.count_nonzero(true))
        runs = decode(scores, np.arange(1.0, len(scores) + 1), no_run(0.0), 0, least, cost, False)
        for label, start, end, shares, steps in runs.tolist():
            first, last = place[int(start)], place[int(end)]
            if label and 2 * (last - first) >= steps:
                both_s = np.minimum(ends_s, clock_s[last]) - np.maximum(starts_s, clock_s[first])
                either_s = np.maximum(ends_s, clock_s[last]) - np.minimum(starts_s, clock_s[first])
                hits.append(((true == label) & (both_s > 0.5 * either_s)).any())
                evidences.append(evidence(shares, steps))
    return 2 * sum(hits) / max(flown + len(hits), 1), np.reshape(evidences, (-1, 3)), np.array(hits, float)


def _logistic(evidences: Floats, hits: Floats) -> tuple[float, float, float]:
    weights = np.zeros(3)
    for _ in range(30):  # Newton's method
        chances = 0.5 + 0.5 * np.tanh(0.5 * evidences @ weights)
        slope = evidences.T @ (chances - hits) + weights - _PRIOR
        weights -= np.linalg.solve((evidences.T * (chances * (1.0 - chances))) @ evidences + np.eye(3), slope)
    odds, length, base = weights.round(4).tolist()
    return odds, length, base
