"""Each flight's counts, and figures from them with intervals that resample whole flights."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from recognizers.contract import Floats
from recognizers.vocabulary import tier_of
from simharness.scoring import Tally
from simharness.scoring.tally import HIT_PERCENT

RESAMPLES = 1000
LEAST_FLIGHTS = 5  # with fewer, the resamples say little about other flights
LOWER_IS_BETTER = ("false_alarms_per_hour", "median_delay_s")
_ENDS_PERCENT = (2.5, 97.5)
CELLS_AT_ONCE = 500_000


class Estimate(TypedDict):
    """A figure and its 95% interval."""

    value: float | None
    low: float | None
    high: float | None


class FlightCounts(NamedTuple):
    by_label: Floats  # rows of hits, segments flown, false alarms, clips right and clips; a column for each label
    seconds: Floats  # right, judged and scored
    delays_s: Floats
    delayed: NDArray[np.intp]  # the column of each delay's label

    @classmethod
    def of(cls, tally: Tally) -> "FlightCounts":
        tiers = list(tally.tiers.values())
        classes = [(label, own, tier) for tier in tiers for label, own in tier.classes.items()]
        by_label = [
            (
                own.hits[HIT_PERCENT],
                own.flown,
                own.false_alarms[HIT_PERCENT],
                tier.clips[label, label],
                sum(count for (true, _), count in tier.clips.items() if true == label),
            )
            for label, own, tier in classes
        ]
        rows = [(label, row) for tier in tiers for label, row in tier.confusion_s.items()]
        right_s, judged_s = sum(row[label] for label, row in rows), sum(sum(row.values()) for _, row in rows)
        return cls(
            np.array(by_label, np.float64).T,
            np.array([right_s, judged_s, sum(tier.scored_s for tier in tiers) / len(tiers)]),
            np.array([delay_s for _, own, _ in classes for delay_s in own.delays_s]),
            np.repeat(np.arange(len(classes)), [len(own.delays_s) for _, own, _ in classes]),
        )

    @property
    def errors(self) -> tuple[int, int, int]:
        """Hits, misses and false alarms."""
        hits, flown, false_alarms = self.by_label[:3].sum(axis=1).astype(int).tolist()
        return hits, flown - hits, false_alarms


@dataclass(frozen=True)
class Counts:
    """Of one recognizer in one mode. `labels` are in the order of a tally's."""

    labels: Sequence[str]
    flights: Mapping[str, FlightCounts]

    def figures(self, flights: Sequence[str], seed: int) -> dict[str, Floats]:
        """Each figure of these flights as they are, and then of each resample. NaN where it is undefined.

        The resamples depend on the seed and the number of flights alone, so two recognizers' figures are paired.
        """
        own = [self.flights[name] for name in flights]
        return self.weighted(own, _weights(len(own), seed, max(len(own), sum(len(each.delays_s) for each in own))))

    def weighted(
        self, own: Sequence[FlightCounts], blocks: Iterable[Floats], class_delays: bool = False
    ) -> dict[str, Floats]:
        """Each figure for each row of weights, which says how often each of these flights counts."""
        by_label = np.array([each.by_label for each in own]).reshape(len(own), 5, len(self.labels))
        seconds = np.array([each.seconds for each in own]).reshape(len(own), 3)
        delays_s = np.concatenate([[], *(each.delays_s for each in own)])
        order = np.argsort(delays_s)
        owners = np.repeat(np.arange(len(own)), [len(each.delays_s) for each in own])
        delayed = np.concatenate([[], *(each.delayed for each in own)])[order]
        orders = {"": order}
        if class_delays:
            orders |= {f"{label}.": order[delayed == column] for column, label in enumerate(self.labels)}
        found = [
            self._sums(np.tensordot(weights, by_label, 1), weights @ seconds)
            | {
                f"{prefix}median_delay_s": _medians(delays_s[at], weights[:, owners[at]])
                for prefix, at in orders.items()
            }
            for weights in blocks
        ]
        return {name: np.concatenate([block[name] for block in found]) for name in found[0]}

    def _sums(self, by_label: Floats, seconds: Floats) -> dict[str, Floats]:
        hits, flown, false_alarms, right, clips = by_label.transpose(1, 0, 2)
        right_s, judged_s, scored_s = seconds.T
        tiers = np.array([tier_of(label) for label in self.labels])
        groups = {f"{label}.": np.array(self.labels) == label for label in self.labels}
        groups = {"": tiers == tiers} | groups | {f"{tier}.": tiers == tier for tier in tiers.tolist()}
        figures = {
            "accuracy": _ratio(right_s, judged_s),
            "false_alarms_per_hour": _ratio(3600 * false_alarms.sum(axis=1), scored_s),
        }
        recalls = right / np.maximum(clips, 1)
        for prefix, among in groups.items():
            figures[f"{prefix}f1"] = _ratio(2 * hits @ among, (flown + hits + false_alarms) @ among)
            figures[f"{prefix}clip_accuracy"] = _ratio(right @ among, clips @ among)
            if prefix[:-1] not in self.labels:
                figures[f"{prefix}balanced_clip_accuracy"] = _ratio(recalls @ among, np.sign(clips) @ among)
        return figures


def estimate(figure: Floats) -> Estimate:
    """From a figure and its resamples, of which those that leave it undefined are passed over."""
    if np.isnan(figure[0]):
        return {"value": None, "low": None, "high": None}
    resampled = figure[1:][~np.isnan(figure[1:])]
    low, high = np.percentile(resampled, _ENDS_PERCENT).tolist() if len(resampled) else (None, None)
    return {"value": float(figure[0]), "low": low, "high": high}


def _weights(flights: int, seed: int, cells: int) -> Iterator[Floats]:
    """How often each flight counts: once, and then as drawn with replacement. A block at a time, to bound memory."""
    yield np.ones((1, flights))
    if flights >= LEAST_FLIGHTS:
        random, block = np.random.default_rng(seed), max(1, CELLS_AT_ONCE // cells)
        for start in range(0, RESAMPLES, block):
            draws = (random.integers(flights, size=flights) for _ in range(min(block, RESAMPLES - start)))
            yield np.array([np.bincount(each, minlength=flights) for each in draws], np.float64)


def _medians(ordered: Floats, weights: Floats) -> Floats:
    """Of the values, each repeated as often as a row of weights says."""
    if not len(ordered):
        return np.full(len(weights), np.nan)
    passed = np.cumsum(weights, axis=1)
    half = passed[:, -1:] / 2
    middle = (ordered[np.argmax(passed >= half, axis=1)] + ordered[np.argmax(passed > half, axis=1)]) / 2
    return np.where(half[:, 0] > 0, middle, np.nan)


def _ratio(part: Floats, whole: Floats) -> Floats:
    ratio: Floats = np.divide(part, whole, out=np.full(len(part), np.nan), where=whole > 0)
    return ratio
