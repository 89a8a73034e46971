"""Orbits and figure eights: looks back for a lap that closes now, and joins laps into spans."""

import math

from recognizers.compiled import kernel
from recognizers.contract import Floats
from recognizers.ledger import Span
from recognizers.rules.quadrotor.history import SPEED, TIME
from recognizers.rules.quadrotor.outlines import LEAST_EXTENT_M, NONE, ORBIT, apart_m, outline
from recognizers.thresholds import QUADROTOR_THRESHOLDS as LIMITS

_RETURNS = 3  # an eight passes its start once on the way
_NEAR = 0.25  # of a lap's extent: closer than this, it has come back
_CLOSED = 0.15  # a wider miss is the vehicle on its way in or out
_PAUSE_S, _LEAST_PACE_MPS = LIMITS.hover_least_s, LIMITS.travel_mps
_FLYING_START = 0.6  # the most misfit of an orbit that does not begin at rest
_REST_ROWS = 12


class Rounds:
    def __init__(self) -> None:
        self.spans: list[Span] = []

    def follow(self, rows: Floats, drift_m: float) -> None:
        """`rows` are a `History`'s. The vehicle may stray by `drift_m` without meaning to."""
        if rows[-1, SPEED] > 0.5 * _LEAST_PACE_MPS:
            circled_s = self.spans[-1].end_s if self.spans and self.spans[-1].label == "orbit" else -math.inf
            shape, start_s, end_s, misfit, miss = _latest_lap(rows, drift_m, circled_s)
            if shape != NONE:
                label = "orbit" if shape == ORBIT else "figure_eight"
                self._add(Span(label, start_s, end_s, 1.0 - 0.5 * misfit, True), miss)

    def _add(self, lap: Span, miss: float) -> None:
        spans, lap_s = self.spans, lap.end_s - lap.start_s
        while lap.label == "figure_eight" and spans and spans[-1].label == "orbit":
            if spans[-1].start_s < lap.start_s - 0.2 * lap_s:
                break
            lap = lap._replace(start_s=min(lap.start_s, spans.pop().start_s))
        if spans and spans[-1].label == lap.label and lap.start_s < spans[-1].end_s + 0.8 * _PAUSE_S:
            last = spans[-1]
            if miss < _CLOSED or lap.end_s > last.end_s + 0.25 * lap_s:
                spans[-1] = last._replace(
                    end_s=max(last.end_s, lap.end_s), confidence=max(last.confidence, lap.confidence)
                )
        elif not spans or spans[-1].end_s < lap.start_s + 0.55 * lap_s:
            spans.append(lap._replace(start_s=max(lap.start_s, spans[-1].end_s)) if spans else lap)


@kernel
def _latest_lap(rows: Floats, drift_m: float, circled_s: float) -> tuple[int, float, float, float, float]:
    """The shape, start, end, misfit and miss of a lap that closes at the last row. An eight beats an orbit."""
    found = (NONE, 0.0, 0.0, 0.0, 0.0)
    last, returns, nearest = len(rows) - 1, 0, -1
    extent_m, nearest_m = 0.0, math.inf
    for row in range(last - 1, -1, -1):
        away_m = apart_m(rows, row, last)
        extent_m = max(extent_m, away_m)
        if extent_m > 0.5 * LEAST_EXTENT_M and away_m < min(nearest_m, _NEAR * extent_m):
            nearest, nearest_m = row, away_m
        if nearest >= 0 and (away_m > 1.5 * _NEAR * extent_m or row == 0):
            first, final = _under_way(rows, nearest, last)
            if final > first + 8 and apart_m(rows, first, final) < 1.3 * _NEAR * extent_m:
                shape, misfit = outline(rows[first : final + 1], drift_m)
                # A fast star has loops that are nearly round. A lap that is flown into on the move must be rounder.
                doubtful = shape == ORBIT and misfit > _FLYING_START and rows[first, TIME] > circled_s
                if shape > found[0] and (not doubtful or _begins_at_rest(rows, first, final)):
                    found = (shape, rows[first, TIME], rows[final, TIME], misfit, nearest_m / extent_m)
            returns, nearest, nearest_m = returns + 1, -1, math.inf
            if returns == _RETURNS:
                break
    return found


@kernel
def _begins_at_rest(rows: Floats, first: int, last: int) -> bool:
    return bool(rows[max(0, first - _REST_ROWS) : first + 1, SPEED].mean() < 0.5 * rows[first:last, SPEED].mean())


@kernel
def _under_way(rows: Floats, first: int, last: int) -> tuple[int, int]:
    """The part of these rows that is flown at a pace, since the last pause."""
    pace_mps = (rows[first : last + 1, SPEED] ** 2).sum() / (rows[first : last + 1, SPEED].sum() + 1e-9)
    begun = moved = first
    for row in range(first, last + 1 if pace_mps > _LEAST_PACE_MPS else first):
        if rows[row, SPEED] > 0.45 * pace_mps:
            paused = row > moved + 1 and rows[row, TIME] - rows[moved, TIME] > _PAUSE_S
            if paused or rows[begun, SPEED] <= 0.45 * pace_mps:
                begun = row
            moved = row
    return begun, moved if rows[last, TIME] - rows[moved, TIME] < _PAUSE_S else begun
