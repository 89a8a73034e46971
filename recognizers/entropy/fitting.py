"""Clusters the pieces of all flights and, where they have labels, builds the library."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from recognizers.contract import Floats
from recognizers.entropy.complexity import entropies
from recognizers.entropy.isodata import clustered, nearest, ranges_of, statistics_of, vectors_of
from recognizers.entropy.library import Library
from recognizers.entropy.measures import EVIDENCE, POINTS, measures_of
from recognizers.entropy.phase import Embedding, fused, series_of, shared_embedding
from recognizers.entropy.reading import runs_of, times_of
from recognizers.entropy.settings import Settings
from recognizers.entropy.signals import Spell, spells_of
from recognizers.entropy.trends import Bounds, pieces_of
from recognizers.learning import LabelledFlight, Model, Training, TrainingError
from recognizers.learning.files import Arrays
from recognizers.vocabulary import UNSCORED, Segment, matches, tier_of

_TRANSITIONAL = 0.02  # of all maneuvers' ends lie in the clusters that count as transitional, at most
_LEAST_OVERLAP = 0.5  # as in scores
_BEHIND = (0.8, 0.95)  # of the best overlap
_LONGER = 1.3  # than the longest example, a maneuver may be
_UNLABELLED_S = 600.0  # of a flight that a stream keeps, where no maneuver gives a length


def fitted(settings: Settings, flights: Sequence[LabelledFlight], training: Training) -> Model:
    settings.check()
    lengths_s = _lengths_s(settings, flights)
    classes = list(lengths_s)
    pieces = _joined(training.prepared("pieces", partial(_pieces, settings, classes), flights))
    if len(pieces.get("statistics", ())) < 2 * settings.clusters:
        raise TrainingError(
            f"These flights have too few changes of trend for {settings.clusters} clusters. "
            "Give it more flights of aeroplanes, with positions, or set fewer clusters."
        )
    ranges = ranges_of(pieces["statistics"])
    vectors = vectors_of(pieces["statistics"], ranges)
    centres, limits = clustered(vectors, settings.clusters, settings.population, settings.generations, training.seed)
    owners, embedding = nearest(vectors, centres), shared_embedding(pieces["series"])
    arrays = {"ranges": ranges, "centres": centres, "names": np.arange(len(centres))}
    longest_s = _LONGER * max(lengths_s.values()) if classes else _UNLABELLED_S
    facts = {"embedding": embedding, "thresholds": limits._asdict(), "longest_s": longest_s, "labelled": bool(classes)}
    if not classes:
        return Model(arrays, facts | {"classes": [f"cluster_{place + 1}" for place in range(len(centres))]})

    ends = np.bincount(owners, pieces["ends"], len(centres))
    rarest = np.argsort(ends)
    arrays["names"][:] = 0
    if settings.naming == "runs":
        arrays["names"][rarest[np.cumsum(ends[rarest]) <= _TRANSITIONAL * ends.sum()]] = -1
    draft = Model(arrays, facts | {"classes": classes})
    runs = _joined(training.prepared("runs", partial(_runs, settings, draft), flights))
    found = runs["fits"].any(0) if runs else np.zeros(len(classes), bool)
    if not found.any() or (settings.classes and not found.all()):
        missing = ", ".join(np.array(classes)[~found])
        raise TrainingError(f"No run of trends fits any label of {missing}. Try other keys, or a shorter window_s.")
    measures = runs["measures"][:, : EVIDENCE[settings.evidence]]
    library = Library.of(measures, runs["fits"][:, found], np.random.default_rng(training.seed))
    if settings.naming == "clusters":
        arrays["names"] = _names(library, owners, pieces, embedding)
    arrays |= {f"library.{name}": values for name, values in library._asdict().items()}
    return Model(arrays, facts | {"classes": np.array(classes)[found].tolist()})


def _names(library: Library, owners: Bounds, pieces: Arrays, embedding: Embedding) -> Bounds:
    """The paper's way: the class nearest to a cluster's mean entropy, unless it lies mostly between maneuvers."""
    counts, seconds = np.bincount(owners), pieces["seconds"]
    entropy = np.bincount(owners, entropies(fused(pieces["series"].astype(float)), embedding)) / counts
    between = np.bincount(owners, seconds * pieces["within"]) < 0.5 * np.bincount(owners, seconds)
    return np.where(between, -1, library.nearest_mean(entropy))


def _lengths_s(settings: Settings, flights: Sequence[LabelledFlight]) -> dict[str, float]:
    """Each class, with its longest example."""
    if wrong := [name for name in settings.classes if tier_of(name) != "pattern" or name in (UNSCORED, "none")]:
        raise TrainingError(f"'{wrong[0]}' cannot be a class: entropy names patterns, and labels of your own.")
    longest_s = dict.fromkeys(settings.classes, 0.0)
    for each in (each for flight in flights for each in flight.labels):
        if each.tier == "pattern" and each.label != UNSCORED:
            for name in (name for name in settings.classes or [each.label] if matches(name, each.label)):
                longest_s[name] = max(longest_s.get(name, 0.0), each.end_s - each.start_s)
    if missing := [name for name, length_s in longest_s.items() if length_s <= 0.0]:
        raise TrainingError(f"No flight has the label '{missing[0]}'.")
    return dict(sorted(longest_s.items()))


def _spells(settings: Settings, flights: Sequence[LabelledFlight]) -> Iterator[tuple[Sequence[Segment], Spell, Bounds]]:
    for flight in flights:
        for spell in spells_of(flight.track, flight.kind):
            yield flight.labels, spell, pieces_of(spell, settings.keys, settings.window_s)


def _pieces(settings: Settings, classes: Sequence[str], flights: Sequence[LabelledFlight]) -> Arrays:
    found: list[Arrays] = []
    for labels, spell, pieces in _spells(settings, flights):
        times_s = times_of(spell, pieces)
        own = [each for each in labels if any(matches(name, each.label) for name in classes)]
        shared_s = _shared_s(times_s, own)
        inside = shared_s > 0.5 * np.diff(times_s)
        ends = [rows[end] for rows in map(np.flatnonzero, inside.T) if len(rows) for end in (0, -1)]
        found.append(
            {
                "statistics": statistics_of(spell, pieces, settings.clustered),
                "series": series_of(spell, pieces, settings.fused, POINTS).astype(np.float32),
                "seconds": np.diff(times_s)[:, 0],
                "within": inside.sum(1) > 0,
                "ends": np.bincount(np.array(ends, int), minlength=len(pieces)),
            }
        )
    return _joined(found)


def _runs(settings: Settings, draft: Model, flights: Sequence[LabelledFlight]) -> Arrays:
    """Each run's measures, and how it fits each class. Flights without labels and unscored time teach nothing."""
    found, arrays, facts = [], draft.arrays, draft.facts
    for labels, spell, pieces in _spells(settings, [flight for flight in flights if flight.labels]):
        vectors = vectors_of(statistics_of(spell, pieces, settings.clustered), arrays["ranges"])
        runs = runs_of(pieces, arrays["names"][nearest(vectors, arrays["centres"])] >= 0, facts["longest_s"])
        if settings.naming == "clusters":  # only the maneuvers' own entropies are wanted
            spans_s = np.reshape([(each.start_s, each.end_s) for each in labels if each.tier == "pattern"], (-1, 2))
            runs = np.searchsorted(spell["time_s"], spans_s)
            runs = runs[runs[:, 1] - runs[:, 0] > 1]
        times_s = times_of(spell, runs)
        unscored = [each for each in labels if (each.tier, each.label) == ("pattern", UNSCORED)]
        scored = _shared_s(times_s, unscored).sum(1) <= 0.2 * np.diff(times_s)[:, 0]
        fits = [
            _fits(times_s[scored], [each for each in labels if matches(name, each.label)]) for name in facts["classes"]
        ]
        measures = measures_of(spell, runs[scored], settings.fused, facts["embedding"])
        found.append({"measures": measures, "fits": np.column_stack(fits)})
    return _joined(found)


def _shared_s(times_s: Floats, labels: Sequence[Segment]) -> Floats:
    """By stretch and label."""
    ends_s = np.minimum(times_s[:, 1:], [each.end_s for each in labels])
    return np.asarray(np.maximum(ends_s - np.maximum(times_s[:, :1], [each.start_s for each in labels]), 0.0))


def _fits(times_s: Floats, labels: Sequence[Segment]) -> Floats:
    """1 for the stretches that fit a label best, by intersection over union, and 0 for those that are well behind."""
    shared_s = _shared_s(times_s, labels)
    union_s = np.diff(times_s) + [each.end_s - each.start_s for each in labels] - shared_s
    overlaps = shared_s / union_s
    shares = overlaps * (overlaps >= _LEAST_OVERLAP) / overlaps.max(0, initial=_LEAST_OVERLAP)
    return np.asarray(np.interp(shares.max(1, initial=0.0), _BEHIND, [0.0, 1.0]))


def _joined(parts: Sequence[Arrays]) -> Arrays:
    parts = [each for each in parts if each]
    return {name: np.concatenate([each[name] for each in parts]) for name in parts[0]} if parts else {}
