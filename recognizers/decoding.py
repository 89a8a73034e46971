"""From a network's scores to runs of one label, each of a least length and each change at a price."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recognizers.compiled import kernel
from recognizers.contract import Floats, Singles

# The columns of a run. Its class is 0 where the tier has no label.
CLASS, START_S, END_S, SHARES, STEPS = range(5)
_MOST_DOUBT = 10.0  # no single step counts for more than this against a label


class Decoding(NamedTuple):
    """One tier's part of a model."""

    tier: str
    labels: tuple[str, ...]  # of the classes from 1 on
    least_steps: int
    change_cost: float
    calibration: tuple[float, float, float]  # weighs `evidence` into the odds that a run is a true segment

    def confidence(self, shares: float, steps: float) -> float:
        odds = sum(weight * each for weight, each in zip(self.calibration, evidence(shares, steps), strict=True))
        return 0.5 + 0.5 * math.tanh(0.5 * odds)


def evidence(shares: float, steps: float) -> tuple[float, float, float]:
    mean = min(max(shares / steps, 0.002), 0.998)
    return math.log(mean / (1.0 - mean)), math.log(min(steps, 60.0)), 1.0


def no_run(start_s: float) -> Floats:
    return np.array([-1.0, start_s, start_s, 0.0, 0.0])


@kernel
def decode(
    scores: Singles, ends_s: Floats, settled: Floats, settle: int, least: int, cost: float, eager: bool
) -> Floats:
    """The runs of these steps, of which the first goes on from the run `settled`.

    That run is then moved on by `settle` steps. If `eager`, the last run may be shorter than the others must be.
    """
    shares = _log_shares(scores)
    classes = _best_path(shares, int(settled[CLASS]), least, cost, eager)
    runs, count = np.empty((len(scores) + 1, 5)), 0
    runs[0] = settled
    for step in range(len(scores)):
        if classes[step] != runs[count, CLASS]:
            start_s = runs[count, END_S]
            count += runs[count, CLASS] >= 0
            runs[count, CLASS], runs[count, START_S], runs[count, SHARES], runs[count, STEPS] = (
                classes[step],
                start_s,
                0,
                0,
            )
        runs[count, END_S] = ends_s[step]
        runs[count, SHARES] += math.exp(shares[step, classes[step]])
        runs[count, STEPS] += 1
        if step + 1 == settle:
            settled[:] = runs[count]
    return runs[: count + 1]


@kernel
def _log_shares(scores: Singles) -> Floats:
    out = np.empty(scores.shape)
    for step in range(len(scores)):
        top, total = -math.inf, 0.0
        for label in range(scores.shape[1]):
            top = max(top, scores[step, label])
        for label in range(scores.shape[1]):
            if scores[step, label] - top > -2.0 * _MOST_DOUBT:
                total += math.exp(scores[step, label] - top)
        offset = top + math.log(total)
        for label in range(scores.shape[1]):
            out[step, label] = max(scores[step, label] - offset, -_MOST_DOUBT)
    return out


@kernel
def _best_path(shares: Floats, before: int, least: int, cost: float, eager: bool) -> NDArray[np.int64]:
    """Viterbi's, in which a change of label jumps `least` steps at once."""
    steps, labels = shares.shape
    best, sums = np.zeros((steps + 1, labels)), np.zeros((steps + 1, labels))
    jumps, leaders = np.zeros((steps + 1, labels), np.int64), np.zeros(steps + 1, np.int64)
    if before >= 0:
        best[0], leaders[0] = -math.inf, before
        best[0, before] = 0.0
    for end in range(1, steps + 1):
        for label in range(labels):
            sums[end, label] = sums[end - 1, label] + shares[end - 1, label]
            best[end, label] = best[end - 1, label] + shares[end - 1, label]
            for jump in range(1 if eager and end == steps else least, min(least, end) + 1):
                start = end - jump
                changed = best[start, leaders[start]] - cost + sums[end, label] - sums[start, label]
                if changed > best[end, label]:
                    best[end, label], jumps[end, label] = changed, jump
            if best[end, label] > best[end, leaders[end]]:
                leaders[end] = label
    classes, end, label = np.empty(steps, np.int64), steps, int(leaders[steps])
    while end > 0:
        start = end - max(jumps[end, label], 1)
        classes[start:end] = label
        end, label = start, int(leaders[start]) if jumps[end, label] else label
    return classes
