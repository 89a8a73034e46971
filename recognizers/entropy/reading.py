"""Names the maneuvers in a spell of flight by what a model has learned."""

from bisect import bisect_right
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from recognizers.contract import Floats
from recognizers.entropy.isodata import nearest, statistics_of, vectors_of
from recognizers.entropy.library import Index, Library
from recognizers.entropy.measures import EVIDENCE, POINTS, measures_of
from recognizers.entropy.phase import Embedding
from recognizers.entropy.settings import Settings
from recognizers.entropy.signals import Spell
from recognizers.entropy.trends import Bounds, pieces_of
from recognizers.learning import Model
from recognizers.ledger import Span

_MOST_PIECES = 40  # in a maneuver


def runs_of(pieces: Bounds, can_bound: NDArray[np.bool_], longest_s: float) -> Bounds:
    """Every run of pieces that may be a maneuver: it neither starts nor ends in transitional flight."""
    places = np.flatnonzero(can_bound)
    firsts, lasts = np.repeat(places, _MOST_PIECES), (places[:, None] + np.arange(_MOST_PIECES)).ravel()
    firsts, lasts = (each[np.isin(lasts, places)] for each in (firsts, lasts))
    runs = np.column_stack([pieces[firsts, 0], pieces[lasts, 1]])
    return np.asarray(runs[runs[:, 1] - runs[:, 0] <= longest_s])


def times_of(spell: Spell, bounds: Bounds) -> Floats:
    return np.asarray(spell["time_s"][np.minimum(bounds, len(spell["time_s"]) - 1)])


class Reader:
    """Raises ValueError or LookupError for a model that does not hold together."""

    def __init__(self, settings: Settings, model: Model) -> None:
        self.settings, arrays, facts = settings, model.arrays, model.facts
        self.classes = [str(name) for name in facts["classes"]]
        self.embedding = Embedding(*map(int, facts["embedding"]))
        self.longest_s = float(facts["longest_s"])
        self.ranges, self.centres = arrays["ranges"], arrays["centres"]
        self._names = arrays["names"].astype(int)  # each cluster's place in `classes`, or -1 if it is transitional
        self.library = Library(*(arrays[f"library.{name}"] for name in Library._fields)) if facts["labelled"] else None
        self._check(model)
        self._index = Index(self.library) if self.library and settings.naming == "runs" else None

    def _check(self, model: Model) -> None:
        classes, channels, clusters = len(self.classes), len(self.settings.clustered), len(self._names)
        wanted = {"ranges": (2, channels), "centres": (clusters, 2 * channels), "names": (clusters,)}
        if self.library:
            entries, measures = len(self.library.entries), EVIDENCE[self.settings.evidence]
            shapes = (classes, 3), (classes, measures), (entries, measures), (entries, classes)
            wanted |= {f"library.{name}": shape for name, shape in zip(Library._fields, shapes, strict=True)}
        if any(model.arrays[name].shape != shape for name, shape in wanted.items()) or self._names.max() >= classes:
            raise ValueError("its arrays do not fit its settings")
        dimension, delay = self.embedding
        if min(dimension, delay) < 1 or dimension * delay > POINTS // 2 or not 0.0 < self.longest_s < np.inf:
            raise ValueError("its embedding or its longest maneuver is out of range")

    def clusters_of(self, spell: Spell, pieces: Bounds) -> NDArray[np.intp]:
        return nearest(vectors_of(statistics_of(spell, pieces, self.settings.clustered), self.ranges), self.centres)

    def read(self, spell: Spell, known: dict[tuple[float, float], Floats] | None = None) -> list[Span]:
        """`known` holds the chances of runs that have been measured before, by their times, and gets the others."""
        pieces = pieces_of(spell, self.settings.keys, self.settings.window_s)
        names = self._names[self.clusters_of(spell, pieces)]
        if not self._index:
            return self._by_cluster(times_of(spell, pieces), names)
        runs, known = runs_of(pieces, names >= 0, self.longest_s), {} if known is None else known
        times_s = [(start_s, end_s) for start_s, end_s in times_of(spell, runs).tolist()]
        if new := [row for row, each in enumerate(times_s) if each not in known]:
            measures = measures_of(spell, runs[new], self.settings.fused, self.embedding)
            chances = self._index.chances(measures[:, : EVIDENCE[self.settings.evidence]])
            known.update(zip((times_s[row] for row in new), chances, strict=True))
        return self._best_apart(times_s, np.array([known[each] for each in times_s])) if times_s else []

    def _by_cluster(self, times_s: Floats, names: NDArray[np.int64]) -> list[Span]:
        groups = ((name, list(rows)) for name, rows in groupby(range(len(names)), names.__getitem__) if name >= 0)
        return [
            Span(self.classes[name], float(times_s[rows[0], 0]), float(times_s[rows[-1], 1]), 1.0, True)
            for name, rows in groups
        ]

    def _best_apart(self, times_s: list[tuple[float, float]], chances: Floats) -> list[Span]:
        """The runs that do not overlap and together explain the most time. A doubtful one counts for little."""
        best = chances.max(1)
        rows = sorted(np.flatnonzero(best >= self.settings.least_chance), key=lambda row: times_s[row][1])
        ends_s, plans = [times_s[row][1] for row in rows], [(0.0, list[Span]())]  # the best plan up to each end
        for row in rows:
            start_s, end_s = times_s[row]
            merit, spans = plans[bisect_right(ends_s, start_s, hi=len(plans) - 1)]
            span = Span(self.classes[chances[row].argmax()], start_s, end_s, float(best[row]), True)
            merit += span.confidence**2 * (end_s - start_s)
            plans.append((merit, [*spans, span]) if merit > plans[-1][0] else plans[-1])
        return plans[-1][1]
