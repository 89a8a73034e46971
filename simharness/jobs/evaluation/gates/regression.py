"""Whether scores are worse than a baseline's by more than chance.

If two recognizers are equally good, it makes no difference which of a flight's two results is called the old one. So
they are exchanged at random, many times, which shows how far each figure moves by chance. All figures are judged
against the largest move of any of them (the maximum statistic of Westfall and Young), so comparing more figures does
not bring more false failures.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from recognizers.contract import Floats
from simharness.jobs.evaluation.counts import CELLS_AT_ONCE, LOWER_IS_BETTER, Counts
from simharness.jobs.evaluation.gates.baseline import ClassCounts, Entry, Record, Scored, counts_of
from simharness.jobs.evaluation.verdicts import Verdict, outcome_of

RISK = 0.01  # that an equally good recognizer fails
EXCHANGES = 2000
# Fewer flights can be exchanged in too few ways for anything to be as rare as the risk.
LEAST_FLIGHTS = 10
# Smaller losses do not matter, however steady they are.
_LEAST_LOSS = {"f1": 0.005, "accuracy": 0.005, "false_alarms_per_hour": 0.05, "median_delay_s": 0.25}
# A class is lost if it was found this often and this well, and now never is.
_LOST_HITS, _LOST_F1 = 3, 0.8


class _Piece(NamedTuple):
    """What is exchanged as one, with the other pieces of its group."""

    group: tuple[str, str]
    is_new: bool
    flight: str
    label: str | None  # None for the whole flight, and empty for its times alone


class Regression:
    def __init__(self, recognizer: str, old: Entry, new: Entry, seed: int) -> None:
        self._recognizer, self._old, self._new, self._seed = recognizer, old, new, seed
        self._labels = [label for label in new.live.labels if label in old.live.labels]
        before, now = (sorted(each.live.flights.keys() & each.offline.flights.keys()) for each in (old, new))
        self._shared = set(before) & set(now)
        if len(self._shared) >= min(LEAST_FLIGHTS, len(before), len(now)):
            before = now = sorted(self._shared)
        self._before, self._now = before, now
        self._small = min(len(before), len(now)) < LEAST_FLIGHTS

    @property
    def is_possible(self) -> bool:
        return bool(self._labels and self._now)

    def notes(self) -> Iterator[str]:
        before, now, name = len(self._old.live.flights), len(self._new.live.flights), self._recognizer
        if not (shared := len(self._shared)) == before == now:
            how = "Only those are compared" if self._before == self._now else "Other flights add noise"
            yield f"{name}: this run has {now:,} flights, the baseline {before:,}, and both {shared:,}. {how}."
        if self._small:
            yield f"{name}: with fewer than {LEAST_FLIGHTS} flights, only a broad loss can be told from noise."

    def verdicts(self) -> Iterator[Verdict]:
        pieces = self._pieces()
        moves = {(mode, name): pair for mode in self._new.modes for name, pair in self._figures(mode, pieces).items()}
        losses = np.array([_loss(name, *pair) for (_, name), pair in moves.items()]).reshape(-1, EXCHANGES)
        least = np.array([_LEAST_LOSS[_kind(name)] for _, name in moves])
        usual = np.maximum([_spread(each[~np.isnan(each)]) for each in losses], least / 3)
        largest = np.nan_to_num(losses / usual[:, None]).max(axis=0, initial=0)
        noises = np.maximum(usual * np.quantile(largest, 1 - RISK, method="higher"), least)
        for ((mode, name), (old, new)), loss, noise in zip(moves.items(), losses[:, 0], noises, strict=True):
            worse, lost = bool(loss > noise * (1 + 1e-9)), self._is_lost(mode, name, old[0], new[0])
            why = f"worse by {loss:.3g}, {'beyond' if worse else 'within'} the noise of {noise:.3g}"
            why = "none is found any more" if lost and not worse else why if loss > 0 else "no worse"
            message = f"{name} is {new[0]:.4g} and was {old[0]:.4g}: {why}."
            yield Verdict(self._recognizer, mode, "baseline", name, outcome_of(not (worse or lost)), message)

    def _pieces(self) -> list[_Piece]:
        """In order of group. In a small set, each class of each flight counts as a piece of evidence."""
        parts: Sequence[str | None] = ["", *self._labels] if self._small else [None]
        return sorted(
            _Piece((flight if flight in self._shared else "", label or ""), is_new, flight, label)
            for is_new, flights in ((False, self._before), (True, self._now))
            for flight in flights
            for label in parts
        )

    def _figures(self, mode: str, pieces: Sequence[_Piece]) -> dict[str, tuple[Floats, Floats]]:
        """Each figure, old and new: as it is, and then after each exchange."""
        records = self._old.modes[mode], self._new.modes[mode]
        own = [counts_of(_part(records[each.is_new], each), self._labels) for each in pieces]
        counts, cells = Counts(self._labels, {}), max(len(own), sum(len(each.delays_s) for each in own))
        old, new = (
            counts.weighted(own, (block == side for block in _sides(pieces, self._seed, cells)), class_delays=True)
            for side in (False, True)
        )
        # Time accuracy is stored for all labels together.
        kinds = _LEAST_LOSS.keys() - ([] if set(records[0].labels) == set(records[1].labels) else ["accuracy"])
        return {
            name: (old[name], new[name])
            for name in new
            if _kind(name) in kinds and not np.isnan(old[name][0] + new[name][0])
        }

    def _is_lost(self, mode: str, name: str, old: float, new: float) -> bool:
        if _kind(name) != "f1" or new > 0 or old == 0:
            return False
        label = name.removesuffix(".f1")
        hits = sum(each.hits for each in _of_class(self._old.modes[mode], self._before, label))
        flown = sum(each.flown for each in _of_class(self._new.modes[mode], self._now, label))
        return name == "f1" or bool(old >= _LOST_F1 and min(hits, flown) >= _LOST_HITS)


def _of_class(record: Record, flights: Sequence[str], label: str) -> list[ClassCounts]:
    return [record.flights[flight].classes.get(label, ClassCounts()) for flight in flights]


def _kind(name: str) -> str:
    return name.rpartition(".")[2]


def _loss(name: str, old: Floats, new: Floats) -> Floats:
    return new - old if _kind(name) in LOWER_IS_BETTER else old - new


def _spread(losses: Floats) -> float:
    """About a standard deviation. A median mostly stays and now and then jumps, which would drown the other figures."""
    return float(max(np.sqrt(np.mean(losses**2)), np.quantile(np.abs(losses), 1 - RISK / 2) / 2.5))


def _part(record: Record, piece: _Piece) -> Scored:
    whole = record.flights[piece.flight]
    if piece.label is None:
        return whole
    classes = {label: own for label, own in whole.classes.items() if label == piece.label}
    return Scored(seconds=(0, 0, 0) if piece.label else whole.seconds, classes=classes)


def _sides(pieces: Sequence[_Piece], seed: int, cells: int) -> Iterator[Floats]:
    """Which pieces count as new: as they are, and then shuffled within each group. A block at a time."""
    is_new = np.array([each.is_new for each in pieces], np.float64)
    numbers = {group: number for number, group in enumerate(dict.fromkeys(each.group for each in pieces))}
    groups = np.array([numbers[each.group] for each in pieces])
    yield is_new[None]
    random, block = np.random.default_rng(seed), max(1, CELLS_AT_ONCE // cells)
    for start in range(1, EXCHANGES, block):
        yield is_new[np.argsort(groups + random.random((min(block, EXCHANGES - start), len(pieces))), axis=1)]
