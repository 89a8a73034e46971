"""One tier's runs, put together from the changes that the engine reports."""

import math
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from recognizers.ledger import Span
from recognizers.rules.engine import SETTLED, Change
from recognizers.rules.legs import Mark, confidence
from recognizers.rules.runs import NOTHING, WITHIN
from recognizers.thresholds import GRAVITY_MPS2, Thresholds

_FLARE_S = 3.0  # a shorter run just before the ground or a gap is only the end of the run before it


class Run(NamedTuple):
    side: int
    certainty: int
    start: Mark
    end: Mark
    over: bool  # another run follows
    closed: bool  # and that one is settled
    landed: bool = False  # it ends in a touchdown


class Timeline:
    def __init__(self) -> None:
        self._current: list[Change] = []  # the settled run in progress, once there has been one

    def runs(self, changes: list[Change], now: Mark) -> list[Run]:
        """The runs that these changes close, then those that are still open."""
        settled = reduce(_with, (change for change in changes if change.certainty == SETTLED), self._current)
        self._current = settled[-1:]
        starts = reduce(_with, (change for change in changes if change.certainty != SETTLED), self._current)
        runs = [
            Run(one.side, SETTLED, one.start, after.start, True, True, after.landed) for one, after in pairwise(settled)
        ]
        runs += [
            Run(one.side, one.certainty, one.start, after.start, True, False, after.landed)
            for one, after in pairwise(starts)
        ]
        runs += [Run(last.side, last.certainty, last.start, now, False, False) for last in starts[-1:]]
        return [run for run in runs if run.side != NOTHING and run.end.time_s > run.start.time_s]


def _with(starts: list[Change], change: Change) -> list[Change]:
    """A change may be dated back over earlier ones, but not into a run that has been closed."""
    if not starts:
        return [change]
    reach_s = _FLARE_S if change.side == NOTHING else 0.0
    kept = [start for start in starts if start.start.time_s < change.start.time_s - reach_s]
    if len(kept) < len(starts) and (not kept or change.side == NOTHING):
        change = change._replace(start=starts[len(kept)].start)
    return kept if kept and kept[-1].side == change.side else [*kept, change]


def vertical_span(run: Run, limits: Thresholds) -> Span:
    seconds = run.end.time_s - run.start.time_s
    climb = (run.end.altitude_m - run.start.altitude_m) / seconds / limits.climb_mps
    if seconds > limits.vertical_sustain_s and climb * (run.side - WITHIN) < 0.0:  # a burst of spikes began it
        run = run._replace(side=WITHIN if abs(climb) < 1.0 else 2 * WITHIN - run.side)
    return _span(run, ("descent", "level", "climb"), abs(climb), seconds / limits.vertical_sustain_s)


def lateral_span(run: Run, limits: Thresholds) -> Span:
    seconds = run.end.time_s - run.start.time_s
    turned_deg, length_m = abs(run.end.track_deg - run.start.track_deg), run.end.distance_m - run.start.distance_m
    bank_deg = math.degrees(math.atan(math.radians(turned_deg) * length_m / seconds**2 / GRAVITY_MPS2))
    extent = seconds / limits.lateral_sustain_s
    if run.side != WITHIN:
        extent = min(extent, turned_deg / limits.least_turn_deg)
    return _span(run, ("left_turn", "straight", "right_turn"), bank_deg / limits.turn_bank_deg, extent)


def _span(run: Run, labels: tuple[str, ...], rate: float, extent: float) -> Span:
    """`rate` and `extent` are in multiples of their thresholds. A run too short to count yet gets less than 0.5."""
    margin = 1.0 - rate if run.side == WITHIN else rate - 1.0
    sureness = confidence(0.0 if math.isnan(margin) else margin, extent - 1.0) * min(extent, 1.0)
    return Span(labels[run.side], run.start.time_s, run.end.time_s, sureness, run.closed)
