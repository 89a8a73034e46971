"""A quadrotor's pattern tier. An orbit or an eight comes before an action, and an action before a hover."""

from recognizers.cycles import CycleFinder
from recognizers.cycles import Span as Cycle
from recognizers.ledger import Span
from recognizers.room_fixes import Fix
from recognizers.rules.quadrotor.history import History
from recognizers.rules.quadrotor.motion import Motion
from recognizers.rules.quadrotor.rounds import Rounds
from recognizers.rules.quadrotor.states import Hovers
from recognizers.thresholds import QUADROTOR_THRESHOLDS as LIMITS

_LEAST_STROKE_M = 0.08
_NEAR_GROUND_S = 0.5  # an action this soon after lift-off, or before touchdown, is the take-off or the landing
_SETTLED_S = 3.0  # nothing reaches back across a hover this long
_MOST_OPEN = 4
_CLIPPED_SHARE = 0.8  # the actions on either side of a hover take a little of it


class Patterns:
    """For one stretch in the air."""

    def __init__(self, start_s: float, lifts_off: bool) -> None:
        self._rounds, self._hovers, self._finder = Rounds(), Hovers(), CycleFinder(_LEAST_STROKE_M)
        self._history = History()
        self._actions: dict[int, Span] = {}
        self._closed_s = start_s
        self._clear_s = start_s + _NEAR_GROUND_S if lifts_off else -float("inf")

    def follow(self, now: Motion, steady_fix: Fix, steady: Motion) -> list[Span]:
        """Round shapes are judged on the path as it is, since steadying would round off a star."""
        self._history.append(now)
        self._hovers.follow(steady)
        self._rounds.follow(self._history.rows, self._hovers.drift_m)
        self._note(self._finder.push(steady_fix.time_s, *steady_fix.place_m))
        spans = self._arranged()
        rested = [at for at, span in enumerate(spans) if span.label == "hover" and _seconds(span) > _SETTLED_S]
        final = max([0, len(spans) - _MOST_OPEN, *rested])
        final = min([final, *(at for at, span in enumerate(spans) if not span.closed)])
        if final:
            self._forget_until(spans[final - 1].end_s)
        return [span._replace(closed=at < final) for at, span in enumerate(spans)]

    def end(self, end_s: float, touches_down: bool) -> list[Span]:
        """An action that was announced on its way back stands if the track stops there."""
        self._note([cycle for cycle in self._finder.close() if touches_down or cycle.event != "withdrawn"])
        if touches_down:
            self._actions = {key: span for key, span in self._actions.items() if span.end_s < end_s - _NEAR_GROUND_S}
        return self._arranged()

    def _note(self, cycles: list[Cycle]) -> None:
        for cycle in cycles:
            drifted = self._history.extent_m(cycle.start_s, cycle.end_s) < _LEAST_STROKE_M + self._hovers.drift_m
            if (
                cycle.event == "withdrawn"
                or cycle.start_s < self._clear_s
                or (drifted and cycle.id not in self._actions)
            ):
                self._actions.pop(cycle.id, None)
            else:
                self._actions[cycle.id] = Span(*cycle[2:], closed=not cycle.is_open)

    def _arranged(self) -> list[Span]:
        placed: list[Span] = []
        for span in (*self._rounds.spans, *self._actions.values()):
            part = max(self._free_parts(span, placed), key=_seconds, default=None)
            if part and _seconds(part) > 0.5 * _seconds(span):
                placed.append(part)
        rests = [span for span in self._hovers.spans if _seconds(span) >= LIMITS.hover_least_s]
        parts = [part for span in rests for part in self._free_parts(span, placed)]
        hovers = [part for part in parts if _seconds(part) >= _CLIPPED_SHARE * LIMITS.hover_least_s]
        return sorted(placed + hovers, key=lambda span: span.start_s)

    def _free_parts(self, span: Span, placed: list[Span]) -> list[Span]:
        parts, from_s = [], max(span.start_s, self._closed_s)
        for other in sorted(placed, key=lambda each: each.start_s):
            if other.start_s < span.end_s and other.end_s > from_s:
                parts.append(span._replace(start_s=from_s, end_s=other.start_s, closed=True))
                from_s = other.end_s
        return [part for part in (*parts, span._replace(start_s=from_s)) if _seconds(part) > 0]

    def _forget_until(self, closed_s: float) -> None:
        self._closed_s = closed_s
        self._actions = {key: span for key, span in self._actions.items() if span.end_s > closed_s}
        for spans in (self._rounds.spans, self._hovers.spans):
            spans[:] = [span for span in spans if span.end_s > closed_s]


def _seconds(span: Span) -> float:
    return span.end_s - span.start_s
