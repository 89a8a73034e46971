"""TS-ISODATA: clusters pieces of flight by their statistics, under thresholds that a genetic search picks."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from recognizers.contract import Floats
from recognizers.entropy.signals import Spell
from recognizers.entropy.trends import Bounds

_ITERATIONS = 100  # the paper's I. Its L is 1: an iteration merges one pair.
_MOST_SEARCHED = 600  # pieces
_MUTATION = 0.15  # of a gene's range


class Thresholds(NamedTuple):
    members: int  # a smaller cluster is dissolved
    spread: float  # one with a larger standard deviation along any axis is split
    distance: float  # nearer centres are merged


def statistics_of(spell: Spell, bounds: Bounds, channels: Sequence[str]) -> Floats:
    """By piece and channel: the mean, the standard deviation, the least and the most. The pieces fill the spell."""
    values, starts, lengths = np.column_stack([spell[name] for name in channels]), bounds[:, 0], np.diff(bounds)
    means = np.add.reduceat(values, starts) / lengths
    deviations = np.sqrt(np.add.reduceat((values - means.repeat(lengths[:, 0], 0)) ** 2, starts) / lengths)
    return np.stack([means, deviations, np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)], 2)


def ranges_of(statistics: Floats) -> Floats:
    """Rows of each channel's least value and of its range."""
    least, most = statistics[:, :, 2].min(0), statistics[:, :, 3].max(0)
    return np.array([least, np.maximum(most - least, 1e-6)])


def vectors_of(statistics: Floats, ranges: Floats) -> Floats:
    """The means and deviations of channels that are scaled to run from -0.5 to 0.5."""
    return np.hstack([(statistics[:, :, 0] - ranges[0]) / ranges[1] - 0.5, statistics[:, :, 1] / ranges[1]])


def nearest(points: Floats, centres: Floats) -> NDArray[np.intp]:
    return np.asarray(cdist(points, centres, "sqeuclidean").argmin(1))


def isodata(points: Floats, centres: Floats, wanted: int, limits: Thresholds) -> Floats:
    """The centres that these grow into. Between half and twice the wanted number, it splits and merges by turns."""
    seen = set()
    for iteration in range(_ITERATIONS):
        sizes = np.bincount(nearest(points, centres), minlength=len(centres))
        owners = nearest(points, centres[sizes >= min(limits.members, sizes.max())])
        counts, centres = _centres(points, owners)
        if (state := (iteration % 2, owners.tobytes())) in seen or iteration == _ITERATIONS - 1:
            break
        seen.add(state)
        if 2 * len(centres) <= wanted or (iteration % 2 == 0 and len(centres) < 2 * wanted):
            spreads = np.sqrt(_centres((points - centres[owners]) ** 2, owners)[1])
            centres = _split(centres, spreads * (counts >= 2 * limits.members)[:, None], limits.spread)
        else:
            centres = _merged(centres, counts, limits.distance)
    return centres


def _centres(points: Floats, owners: NDArray[np.intp]) -> tuple[Floats, Floats]:
    members = (owners == np.arange(owners.max() + 1)[:, None]).astype(float)
    return members.sum(1), members @ points / members.sum(1, keepdims=True)


def _split(centres: Floats, spreads: Floats, limit: float) -> Floats:
    widest, axis = np.unravel_index(spreads.argmax(), spreads.shape)
    if spreads[widest, axis] <= limit:
        return centres
    step = 0.5 * spreads[widest, axis] * (np.arange(centres.shape[1]) == axis)
    return np.vstack([np.delete(centres, widest, 0), centres[widest] - step, centres[widest] + step])


def _merged(centres: Floats, counts: Floats, limit: float) -> Floats:
    distances = cdist(centres, centres) + np.diag(np.full(len(centres), np.inf))
    if distances.min() >= limit:
        return centres
    pair = list(np.unravel_index(distances.argmin(), distances.shape))
    return np.vstack([np.delete(centres, pair, 0), np.average(centres[pair], 0, counts[pair])])


def separation(points: Floats, centres: Floats) -> float:
    """The Calinski-Harabasz index: the variance between clusters over that within them."""
    owners = np.unique(nearest(points, centres), return_inverse=True)[1]
    counts, means = _centres(points, owners)
    within, between = ((points - means[owners]) ** 2).sum(), counts @ ((means - points.mean(0)) ** 2).sum(1)
    return float(between * (len(points) - len(means)) / (max(within, 1e-12) * max(len(means) - 1, 1)))


def evolved(
    fitness: Callable[[tuple[float, ...]], float], genes: int, size: int, generations: int, random: np.random.Generator
) -> tuple[float, ...]:
    """The fittest genes, each from 0 to 1: by tournaments of two, blending and mutation. The best always survives."""
    fitness, people = cache(fitness), random.random((size, genes))
    for _ in range(generations):
        people = np.array(sorted(map(tuple, people), key=fitness, reverse=True))
        mothers, fathers = people[random.integers(size, size=(2, 2, size - 1)).min(0)]
        children = mothers + random.uniform(-0.25, 1.25, mothers.shape) * (fathers - mothers)
        children += random.normal(0.0, _MUTATION, children.shape) * (random.random(children.shape) < 1 / genes)
        people = np.vstack([people[0], children.clip(0.0, 1.0)])
    return max(map(tuple, people), key=fitness)


def clustered(points: Floats, wanted: int, size: int, generations: int, seed: int) -> tuple[Floats, Thresholds]:
    """Centres, of the largest cluster first, and the thresholds that gave them.

    With no generations the thresholds are those that the paper found for its own logs.
    """
    random = np.random.default_rng(seed)
    some = random.permutation(points)[:_MOST_SEARCHED]
    radius = float(np.sqrt(points.var(0).sum()))

    def limits_of(genes: tuple[float, ...]) -> Thresholds:
        members = round(max(len(some) / (4 * wanted), 1.0) ** genes[0])
        return Thresholds(members, float(radius * 0.03 ** genes[1]), float(2.0 * radius * 0.03 ** genes[2]))

    def fitness(genes: tuple[float, ...]) -> float:
        centres = isodata(some, some[:wanted], wanted, limits_of(genes))
        # The index alone would part a few outliers from all the rest, or give each piece a cluster of its own.
        return separation(some, centres) * min(len(centres) / wanted, wanted / len(centres)) ** 2

    limits = limits_of(evolved(fitness, 3, size, generations, random)) if generations else Thresholds(1, 0.0373, 0.0043)
    centres = isodata(some, some[:wanted], wanted, limits)
    counts = np.bincount(nearest(points, centres), minlength=len(centres))
    return centres[np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]], limits
