"""The pattern tier: look for shapes at the end of the path, and join or choose between those that overlap."""

import math

from recognizers.ledger import Span
from recognizers.rules.cuts import cut_pattern
from recognizers.rules.engine import HINTED
from recognizers.rules.laps import airborne_lap, runway_circuit
from recognizers.rules.legs import Leg, Mark, Pattern, append_leg, confidence
from recognizers.rules.lines import survey, teardrop
from recognizers.rules.loops import turn_pattern
from recognizers.rules.runs import ABOVE, WITHIN
from recognizers.rules.timeline import Run

# Where two overlap, the later one here explains more of the path.
_RANKS = ("orbit", "teardrop", "s_turns", "hold", "figure_eight", "circuit", "survey", "spin")
_LAPS = {"hold", "circuit"}
_MOST_LEGS = 48  # five survey lines and the turns between them
_MOST_HEIGHTS = 64


class Patterns:
    """Shapes that end with a settled leg are kept. Those that end with a newer leg are looked for afresh each time."""

    def __init__(self) -> None:
        self._legs: list[Leg] = []
        self._heights: list[Mark] = []
        self._kept: list[Pattern] = []
        self._closed_s = -math.inf
        self._first_s = math.inf  # when the flight's first leg began

    def spans(self, vertical: list[Run], lateral: list[Run], spins: list[Run], ending: bool) -> list[Span]:
        """The patterns that are open, or close now. `ending` is the end of the flight."""
        self._heights += [run.end for run in vertical if run.closed]
        del self._heights[:-_MOST_HEIGHTS]
        heights = self._heights + [run.end for run in vertical if run.over and not run.closed]
        for run in lateral:
            if run.closed:
                self._kept = self._after(self._kept, self._legs, run, heights, finished=True)
        self._kept = self._with_spins(self._kept, [run for run in spins if run.closed])
        del self._legs[:-_MOST_LEGS]

        legs, found = self._legs.copy(), self._kept
        for run in _open_runs(lateral):
            found = self._after(found, legs, run, heights, finished=run.over or ending)
        found = self._with_spins(found, [run for run in spins if not run.closed])
        self._first_s = min(self._first_s, legs[0].start.time_s) if legs else self._first_s
        if ending and legs and legs[0].start.time_s == self._first_s and not found and self._closed_s == -math.inf:
            found = list(filter(None, [cut_pattern(legs, heights)]))
        broken = ending or not lateral or lateral[-1].closed  # by the ground or a gap
        if broken:
            self._legs.clear()
        return self._close(found, None if broken else legs[-1])

    def _after(
        self, found: list[Pattern], legs: list[Leg], run: Run, heights: list[Mark], finished: bool
    ) -> list[Pattern]:
        """Add the run to the legs, and what it completes to the patterns."""
        if legs and legs[-1].end.time_s < run.start.time_s:
            legs.clear()
        append_leg(legs, run.side - WITHIN, run.start, run.end)
        lap = runway_circuit(legs, heights) or airborne_lap(legs, heights, run.landed, finished)
        for shape in (lap, teardrop(legs), turn_pattern(legs, finished) if legs[-1].side else survey(legs)):
            if shape:
                found = self._with(found, shape)
        return found

    def _with_spins(self, found: list[Pattern], runs: list[Run]) -> list[Pattern]:
        for run in runs:
            if run.side == ABOVE:
                sureness = confidence((run.end.time_s - run.start.time_s) / 10.0)
                found = self._with(found, Pattern("spin", run.start.time_s, run.end.time_s, sureness, 10.0, 10.0))
        return found

    def _with(self, found: list[Pattern], shape: Pattern) -> list[Pattern]:
        if shape.label in _LAPS and _is_way_out(shape, found, self._closed_s):
            return found
        new = _outside(shape, -math.inf, self._closed_s)
        others: list[Pattern | None] = []
        for old in reversed(found):
            if new and new.side and new.side == old.side and new.start_s - old.end_s < 0.6 * new.pause_s:
                new = _joined(old, new)  # a pilot who centres a thermal flies straight for a moment
            elif new is None or old.end_s <= new.start_s or new.end_s <= old.start_s:
                others.append(old)
            elif old.label == new.label or {old.label, new.label} == _LAPS:
                new = _joined(old, new)
            elif _RANKS.index(new.label) > _RANKS.index(old.label):
                others.append(_outside(old, new.start_s, new.end_s))
            else:
                others.append(old)
                new = _outside(new, old.start_s, old.end_s)
        return sorted((one for one in (*others, new) if one), key=lambda one: one.start_s)

    def _close(self, found: list[Pattern], newest: Leg | None) -> list[Span]:
        spans = []
        closing = True
        for pattern in found:
            closing = closing and (newest is None or _is_over(pattern, newest))
            if closing:
                self._closed_s = pattern.end_s
            spans.append(Span(pattern.label, pattern.start_s, pattern.end_s, pattern.confidence, closing))
        self._kept = [rest for one in self._kept if (rest := _outside(one, -math.inf, self._closed_s))]
        return spans


def _open_runs(lateral: list[Run]) -> list[Run]:
    """The runs that are not closed. A mere hint is taken as more of the run before it."""
    runs = [run for run in lateral if not run.closed]
    if len(runs) > 1 and runs[-1].certainty == HINTED:
        hint = runs.pop()
        runs[-1] = runs[-1]._replace(end=hint.end if hint.side == WITHIN else hint.start, over=False)
    return runs


def _is_over(pattern: Pattern, newest: Leg) -> bool:
    waited_s = newest.end.time_s - pattern.end_s
    return waited_s > pattern.patience_s or (not newest.side and min(waited_s, newest.seconds) > pattern.pause_s)


def _is_way_out(lap: Pattern, found: list[Pattern], closed_s: float) -> bool:
    """A pattern's last turn, the leg that leaves it and any later reversal make a lap too, but not one of its laps."""
    if closed_s - lap.start_s > 0.1 * (lap.end_s - lap.start_s):
        return True
    return any(
        old.label in _LAPS and old.start_s < lap.start_s < old.end_s and lap.pause_s > 1.6 * old.pause_s
        for old in found
    )


def _joined(old: Pattern, new: Pattern) -> Pattern:
    """Overlapping laps are one segment, named after the first of them."""
    same_lap = new.start_s < old.start_s + 0.1 * (old.end_s - old.start_s)
    label = new.label if same_lap and new.label == "circuit" else old.label  # a rectangle's last side shows late
    return new._replace(label=label, start_s=min(old.start_s, new.start_s), end_s=max(old.end_s, new.end_s))


def _outside(pattern: Pattern, start_s: float, end_s: float) -> Pattern | None:
    """What a span leaves of a pattern, if that is most of it."""
    if pattern.start_s >= end_s:
        return pattern
    before_s, after_s = start_s - pattern.start_s, pattern.end_s - end_s
    if max(before_s, after_s) < 0.55 * (pattern.end_s - pattern.start_s):
        return None
    return pattern._replace(end_s=start_s) if before_s > after_s else pattern._replace(start_s=end_s)
