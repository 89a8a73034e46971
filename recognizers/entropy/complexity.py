"""Approximate entropy, recurrence plots, and what can be measured in those."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from recognizers.compiled import Record, kernel
from recognizers.contract import Floats
from recognizers.entropy.phase import Embedding

RECURRENCE = ("rate", "determinism", "diagonal", "laminarity", "trapping", "returns", "far rate", "farthest")

_TOLERANCE = 0.2  # in standard deviations, as is usual
_RADIUS = 0.5  # likewise, of a recurrence
_LINE = 4  # points. Resampled series are smooth, so shorter lines are everywhere.


def approximate_entropy(values: ArrayLike, dimension: int = 2, tolerance: float | None = None, delay: int = 1) -> float:
    """Pincus's ApEn, with self-matches. The tolerance is by default 0.2 standard deviations."""
    series = np.ascontiguousarray(values, float)
    if min(dimension, delay) < 1 or series.ndim != 1 or len(series) <= dimension * delay:
        raise ValueError(f"Dimension {dimension} and delay {delay} do not fit a series of shape {series.shape}.")
    if not np.isfinite(series).all() or not (tolerance is None or tolerance >= 0.0):
        raise ValueError("Approximate entropy needs finite values, and a tolerance of 0 or more.")
    tolerance = _TOLERANCE * series.std() if tolerance is None else tolerance
    return _entropy(series, np.argsort(series), dimension, delay, float(tolerance))


def entropies(rows: Floats, embedding: Embedding) -> Floats:
    rows = np.ascontiguousarray(rows)
    each = zip(rows, np.argsort(rows), _TOLERANCE * rows.std(1), strict=True)
    return np.array([_entropy(row, order, *embedding, tolerance) for row, order, tolerance in each])


@kernel
def _entropy(values: Floats, order: NDArray[np.intp], dimension: int, delay: int, tolerance: float) -> float:
    """The values near any one are a range of ranks. So vectors in order of their first value need only be compared
    within that range, and by small integers, many to an instruction."""
    count = len(values)
    firsts, widths = np.empty(count, np.uint32), np.empty(count, np.uint32)
    ranks = np.empty(count, np.uint32)
    low = high = 0
    for rank in range(count):
        while values[order[rank]] - values[order[low]] > tolerance:
            low += 1
        while high < count and values[order[high]] - values[order[rank]] <= tolerance:
            high += 1
        ranks[order[rank]], firsts[order[rank]], widths[order[rank]] = rank, low, high - low
    later = np.empty((dimension + 1, count), np.uint32)  # beyond the end, a rank that is in no range
    for axis in range(dimension + 1):
        for rank in range(count):
            place = order[rank] + axis * delay
            later[axis, rank] = ranks[place] if place < count else count
    shorter, longer = count - (dimension - 1) * delay, count - dimension * delay
    alive, total = np.empty(count, np.uint32), 0.0
    for place in order:
        if place < shorter:
            start, width = np.int64(firsts[place]), np.int64(widths[place])
            matches, own = width, alive[:width]
            own.fill(1)
            for axis in range(1, dimension + (place < longer)):
                if axis == dimension:
                    total += math.log(matches / shorter) / shorter
                other = place + axis * delay
                matches = _keep_within(later[axis, start : start + width], firsts[other], widths[other], own)
            total += -math.log(matches / longer) / longer if place < longer else math.log(matches / shorter) / shorter
    return total


@kernel
def _keep_within(ranks: Record, first: Record, width: Record, alive: Record) -> Record:
    """A rank below the first wraps round, so one comparison does. The casts keep numba from widening to 64 bits."""
    kept = np.uint32(0)
    for place in range(len(ranks)):
        alive[place] &= np.uint32(np.uint32(ranks[place] - first) < width)
        kept = np.uint32(kept + alive[place])
    return np.int64(kept)


def recurrence_plots(rows: Floats, embedding: Embedding) -> NDArray[np.bool_]:
    """By row: whether the trajectory at one time is near where it is at another, along every axis."""
    scaled = (rows / np.maximum(rows.std(1, keepdims=True), 1e-12)).astype(np.float32)
    near = np.abs(scaled[:, :, None] - scaled[:, None, :]) <= _RADIUS
    size = rows.shape[1] - (embedding.dimension - 1) * embedding.delay
    plots = near[:, :size, :size].copy()
    for shift in range(embedding.delay, embedding.dimension * embedding.delay, embedding.delay):
        plots &= near[:, shift : shift + size, shift : shift + size]
    return plots


def recurrence_measures(plots: NDArray[np.bool_]) -> Floats:
    """A column for each of `RECURRENCE`. Lengths are shares of the plot's side."""
    found = np.empty((len(plots), len(RECURRENCE)))
    for plot, row in zip(plots, found, strict=True):
        row[:] = _measures(plot)
    return found


@kernel
def _measures(plot: Record) -> tuple[float, ...]:
    size = len(plot)
    dots = diagonals = in_diagonals = columns = in_columns = visits = far = farthest = 0
    for lag in range(1, size):
        own, _, lines, in_lines = _lines(plot, 0, lag, 1)
        dots, diagonals, in_diagonals = dots + own, diagonals + lines, in_diagonals + in_lines
        far, farthest = far + own * (2 * lag >= size), lag if own else farthest
    for row in range(size):  # the plot is symmetric, so its rows stand for its columns
        _, runs, lines, in_lines = _lines(plot, row, 0, 0)
        visits, columns, in_columns = visits + runs, columns + lines, in_columns + in_lines
    return (
        2.0 * dots / (size * (size - 1)),
        in_diagonals / max(dots, 1),
        in_diagonals / max(diagonals, 1) / size,
        in_columns / (2 * dots + size),
        in_columns / max(columns, 1) / size,
        visits / size - 1.0,
        2.0 * far / (size // 2 * (size // 2 + 1)),
        farthest / size,
    )


@kernel
def _lines(plot: Record, row: int, column: int, slant: int) -> tuple[int, int, int, int]:
    """From this cell to the right edge: the dots, their runs, the runs that are lines, and the dots in those."""
    dots = runs = lines = in_lines = run = 0
    for step in range(len(plot) - column):
        run = (run + 1) * plot[row + slant * step, column + step]
        dots, runs, lines = dots + (run > 0), runs + (run == 1), lines + (run == _LINE)
        in_lines += (run > _LINE) + _LINE * (run == _LINE)
    return dots, runs, lines, in_lines
