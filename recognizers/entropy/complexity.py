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
_LEAST_STRIP, _MOST_STRIPS = 512, 32
_LINE = 4  # points. Resampled series are smooth, so shorter lines are everywhere.


def approximate_entropy(values: ArrayLike, dimension: int = 2, tolerance: float | None = None, delay: int = 1) -> float:
    """Pincus's ApEn, with self-matches. The tolerance is by default 0.2 standard deviations."""
    series = np.ascontiguousarray(values, float)
    if min(dimension, delay) < 1 or series.ndim != 1 or len(series) <= dimension * delay:
        raise ValueError(f"Dimension {dimension} and delay {delay} do not fit a series of shape {series.shape}.")
    if not np.isfinite(series).all() or not (tolerance is None or tolerance >= 0.0):
        raise ValueError("Approximate entropy needs finite values, and a tolerance of 0 or more.")
    tolerance = _TOLERANCE * series.std() if tolerance is None else tolerance
    return _entropy(series, _order(series), dimension, delay, float(tolerance))


def entropies(rows: Floats, embedding: Embedding) -> Floats:
    rows = np.ascontiguousarray(rows)
    each = zip(rows, _order(rows), _TOLERANCE * rows.std(1), strict=True)
    return np.array([_entropy(row, order, *embedding, tolerance) for row, order, tolerance in each])


def _order(values: Floats) -> Record:
    """In the narrowest type that holds a count of them."""
    return np.argsort(values).astype(np.uint16 if values.shape[-1] < 2**16 else np.uint32)


@kernel
def _entropy(values: Floats, order: Record, dimension: int, delay: int, tolerance: float) -> float:
    """The values near any one are a range of ranks, so vectors are compared by small integers, many at a time.

    They are sorted into strips by their first value, and within a strip by their second, which rules out most pairs.
    """
    count, second = len(values), min(dimension - 1, 1) * delay
    shorter, longer = count - (dimension - 1) * delay, count - dimension * delay
    ranks, firsts, widths = _ranges(values, order, tolerance)
    size = max(int(widths.mean()) // 2, count // _MOST_STRIPS, _LEAST_STRIP)
    places, below = _strips(order, ranks, size, second, shorter)
    vectors = np.full((dimension + 1, count), count, order.dtype)  # beyond the end, a rank that is in no range
    for axis in range(dimension + 1):
        for row, place in enumerate(places):
            if place + axis * delay < count:
                vectors[axis, row] = ranks[place + axis * delay]
    alive, total = np.ones(count, order.dtype), 0.0
    for place in places:
        beyond, matches, further = min(place + dimension * delay, count - 1), 0, 0
        ranges = firsts[place], widths[place], firsts[beyond], widths[beyond]
        low, width = np.int64(firsts[place + second]), np.int64(widths[place + second])
        for strip in range(np.int64(ranges[0]) // size, (np.int64(ranges[0]) + np.int64(ranges[1]) - 1) // size + 1):
            own = slice(below[strip, low], below[strip, low + width])
            if dimension > 2:
                alive[own] = 1
            for axis in range(2, dimension):
                _keep_within(alive[own], vectors[axis, own], firsts[place + axis * delay], widths[place + axis * delay])
            found = _matches(alive[own], vectors[0, own], vectors[dimension, own], ranges)
            matches, further = matches + found[0], further + found[1]
        total += math.log(matches / shorter) / shorter
        total -= math.log(further / longer) / longer if place < longer else 0.0
    return total


@kernel
def _ranges(values: Floats, order: Record, tolerance: float) -> tuple[Record, Record, Record]:
    """Each value's rank, the first rank within the tolerance of it, and how many are."""
    ranks, firsts, widths = np.empty_like(order), np.empty_like(order), np.empty_like(order)
    ordered, low, high = values[order], 0, 0
    for rank, place in enumerate(order):
        while ordered[rank] - ordered[low] > tolerance:
            low += 1
        while high < len(order) and ordered[high] - ordered[rank] <= tolerance:
            high += 1
        ranks[place], firsts[place], widths[place] = rank, low, high - low
    return ranks, firsts, widths


@kernel
def _strips(order: Record, ranks: Record, size: int, second: int, vectors: int) -> tuple[Record, Record]:
    """The vectors' places in sorted order and, by strip and rank, the first row whose second value has that rank."""
    places, below = np.empty(vectors, np.int64), np.empty(((len(order) - 1) // size + 1, len(order) + 1), order.dtype)
    strips, row = np.full(len(order), -1), 0
    for rank in range(len(order)):
        if 0 <= np.int64(order[rank]) - second < vectors:
            strips[rank] = ranks[np.int64(order[rank]) - second] // size
    for strip in range(len(below)):
        for rank in range(len(order)):
            below[strip, rank] = row
            if strips[rank] == strip:
                places[row], row = np.int64(order[rank]) - second, row + 1
        below[strip, -1] = row
    return places, below


@kernel
def _keep_within(alive: Record, ranks: Record, first: Record, width: Record) -> None:
    """A rank below the first wraps round, so one comparison does. The casts keep numba from widening to 64 bits."""
    small = ranks.dtype.type
    for place in range(len(ranks)):
        alive[place] &= small(small(ranks[place] - first) < width)


@kernel
def _matches(alive: Record, starts: Record, beyonds: Record, ranges: Record) -> tuple[int, int]:
    """How many are also within range on the first axis, and on the one beyond the last too."""
    small = starts.dtype.type
    matches = further = small(0)
    for place in range(len(starts)):
        near = small(alive[place] & small(small(starts[place] - ranges[0]) < ranges[1]))
        matches = small(matches + near)
        further = small(further + (near & small(small(beyonds[place] - ranges[2]) < ranges[3])))
    return matches, further


def recurrence_plots(rows: Floats, embedding: Embedding) -> NDArray[np.bool_]:
    """By row: whether the trajectory at one time is near where it is at another, along every axis."""
    scaled = (rows / np.maximum(rows.std(1, keepdims=True), 1e-12)).astype(np.float32)
    near = np.abs(scaled[:, :, None] - scaled[:, None, :]) <= _RADIUS
    size = rows.shape[1] - (embedding.dimension - 1) * embedding.delay
    plots: NDArray[np.bool_] = near[:, :size, :size].copy()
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
