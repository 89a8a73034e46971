"""Hold one quantity against its bound over one span of a flight."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recognizers.cleaning import SHORTEST_GAP_S
from recognizers.compiled import kernel
from recognizers.contract import Floats
from simharness.limits.quantities import QUANTITIES
from simharness.limits.readings import Readings, Series
from simharness.limits.results import Alert, Grade, Verdict
from simharness.limits.rules import Bound

REARM_S = 5.0  # back inside for less than this, it is still the same alert
AROUND_S = 5.0  # how far from a maneuver's ends its entry and its roll-out may be read

_HELD_S, _QUADROTOR_HELD_S = 1.0, 0.3
_MEASURED_SAMPLES, _ESTIMATED_SAMPLES = 2, 3  # one misplaced fix bends the path at the steps on both sides
_SETTLING_S, _SETTLING_SHARE = 10.0, 0.25  # the most that reaching a target, or leaving it, may take
_MOST_MISSING_SHARE = 0.1
_ROLL_S = 1.0  # a turn's label begins and ends at some bank, and wings are level about this much further out


class Span(NamedTuple):
    label: str
    start_s: float
    end_s: float


class Limit:
    """One bound of one rule."""

    def __init__(self, rule: str, quantity: str, bound: Bound[float], readings: Readings) -> None:
        self.name, self.quantity, self._readings = f"{rule}.{quantity}", quantity, readings
        self._kind = kind = QUANTITIES[quantity]
        self.held_s = bound.for_ if bound.for_ is not None else _QUADROTOR_HELD_S if readings.hovers else _HELD_S
        self.is_tolerance = bound.within is not None
        self._target = None if bound.of is None else bound.of * kind.per_si
        self._is_difference = self.is_tolerance and (bound.of is None or kind.channel == "heading_deg")
        if bound.within is None:
            self._least = -math.inf if bound.min is None else bound.min * kind.per_si
            self._most = math.inf if bound.max is None else bound.max * kind.per_si
            edges = (("least", self._least), ("most", self._most))
            self.allowed = " and ".join(f"at {word} {self._text(edge)}" for word, edge in edges if math.isfinite(edge))
        else:
            middle, within = 0.0 if self._is_difference else self._target or 0.0, bound.within * kind.per_si
            self._least, self._most = middle - within, middle + within
            self.allowed = f"{'entry' if self._target is None else self._text(self._target)} ± {self._text(within)}"

    def alerts(self, span: Span, known_s: float) -> list[Alert]:
        """A tolerance gives one at most."""
        return self._alerts(span, self._series(span, known_s))

    def grade(self, span: Span, known_s: float) -> Grade:
        series = self._series(span, known_s)
        if alerts := self._alerts(span, series):
            worst = min(alerts, key=lambda alert: alert.margin)
            return self._grade(span, "exceeded", worst.value, worst.estimated)
        excess = self._excess(series.values)
        rows = self._held(series, excess + series.doubts)[1]
        if not len(rows := rows[rows >= 0]):
            return self.unchecked(span, self._lack(span, known_s))
        row = rows[(excess + series.doubts)[rows].argmax()]
        value, estimated = float(series.values[row]), bool(series.estimated.any())
        if excess[row] + series.doubts[row] > 0:
            windy = (
                " Airspeed needs smooth positions, and a circle nearby to show the wind."
                if self.quantity == "airspeed"
                else ""
            )
            return self._grade(span, "unchecked", value, estimated, f"The estimate is too rough to tell.{windy}")
        if self.quantity != "roll_out" and _is_patchy(span, series.time_s):
            return self._grade(span, "unchecked", value, estimated, "Samples are missing.")
        return self._grade(span, "met", value, estimated)

    def unchecked(self, span: Span, reason: str) -> Grade:
        return Grade(self.name, *span, "unchecked", None, self._kind.unit, None, False, "", self.allowed, reason)

    def describes(self, span: Span, known_s: float) -> bool | None:
        """As a rule's `when`. None where it cannot be told."""
        series = self._series(span, known_s)
        if not len(series.values):
            return None
        if self.is_tolerance:
            return not self._alerts(span, series)
        return bool(self._least <= np.median(series.values) <= self._most)

    def _series(self, span: Span, known_s: float) -> Series:
        """What must lie between the least and the most."""
        if not self.is_tolerance:
            return self._readings.series(self.quantity, span.start_s, span.end_s, known_s)
        wide = self._readings.series(self.quantity, span.start_s - AROUND_S, span.end_s + AROUND_S, known_s)
        if self.quantity == "roll_out":
            return self._roll_out(span, wide)
        series = wide.only((wide.time_s >= span.start_s) & (wide.time_s <= span.end_s))
        if self._target is None:
            entry, doubt = _at(wide, span.start_s)
            if len(series.doubts):  # a lost receiver drifts back smoothly, so an entry may look better than it is
                doubt = max(doubt, float(np.quantile(series.doubts, 0.9)))
            series = series._replace(values=series.values - entry, doubts=np.maximum(series.doubts, doubt))
            return series.only(slice(0 if math.isnan(entry) else None))
        if self.quantity == "heading":
            series = series._replace(values=_wrapped(series.values - self._target))
        return self._settled(span, series)

    def _roll_out(self, span: Span, headings: Series) -> Series:
        """One value, positive where it turned too far."""
        ends_deg, doubts_deg = np.array([_at(headings, span.start_s - _ROLL_S), _at(headings, span.end_s + _ROLL_S)]).T
        past_deg = _wrapped(np.abs(np.diff(ends_deg)) - (self._target or 0.0))
        series = Series(
            np.array([span.end_s]), past_deg, doubts_deg.max(keepdims=True), np.array([headings.estimated.any()])
        )
        return series.only(np.isfinite(past_deg))

    def _settled(self, span: Span, series: Series) -> Series:
        """Without the roll-in before it first is in the band, or the roll-out after it last is, unless those drag."""
        allowance_s = min(_SETTLING_S, _SETTLING_SHARE * (span.end_s - span.start_s))
        inside_s = series.time_s[self._excess(series.values) <= 0]
        from_s = inside_s.min(initial=span.start_s + allowance_s)
        to_s = inside_s.max(initial=span.end_s - allowance_s)
        return series.only((series.time_s >= from_s) & (series.time_s <= to_s))

    def _alerts(self, span: Span, series: Series) -> list[Alert]:
        excess = self._excess(series.values) - series.doubts
        if not (excess > 0).any():
            return []
        firsts, rows = self._held(series, excess)
        if not len(lasts := np.flatnonzero((rows >= 0) & (excess[rows] > 0))):
            return []
        apart = series.time_s[firsts[lasts[1:]]] - series.time_s[lasts[:-1]] > REARM_S
        alerts = []
        for stretch in [lasts] if self.is_tolerance else np.split(lasts, np.flatnonzero(apart) + 1):
            row = rows[stretch][excess[rows[stretch]].argmax()]
            start_s, end_s = float(series.time_s[firsts[stretch[0]]]), float(series.time_s[stretch[-1]])
            facts = self._facts(series.values[row], bool(series.estimated[row]))
            alerts.append(Alert(self.name, span.label, start_s, end_s, *facts))
        return alerts

    def _held(self, series: Series, excess: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        if self.quantity == "roll_out":  # which is a median already
            return np.arange(len(excess)), np.arange(len(excess))
        samples = np.where(series.estimated, _ESTIMATED_SAMPLES, _MEASURED_SAMPLES)
        return _held(np.ascontiguousarray(series.time_s), excess, samples, self.held_s)

    def _excess(self, values: Floats) -> Floats:
        return np.maximum(values - self._most, self._least - values)

    def _grade(self, span: Span, verdict: Verdict, value: float, estimated: bool, reason: str = "") -> Grade:
        label, start_s, end_s = span
        return Grade(self.name, label, start_s, end_s, verdict, *self._facts(value, estimated), reason)

    def _facts(self, value: float, estimated: bool) -> tuple[float, str, float, bool, str, str]:
        margin, flown = min(self._most - value, value - self._least), self._text(value, "+" * self._is_difference)
        return round(float(value), 3), self._kind.unit, round(float(margin), 3), estimated, flown, self.allowed

    def _text(self, value: float, sign: str = "") -> str:
        return self._kind.text(float(value), self._readings.hovers, sign)

    def _lack(self, span: Span, known_s: float) -> str:
        if len(self._readings.series(self.quantity, span.start_s - AROUND_S, span.end_s + AROUND_S, known_s).time_s):
            return "There are too few samples."
        return f"There is no {self._kind.channel}, and position does not tell it."


def _at(series: Series, time_s: float) -> tuple[float, float]:
    """The median value and doubt of the nearest three samples, or NaN if none is near."""
    apart_s = np.abs(series.time_s - time_s)
    if apart_s.min(initial=math.inf) > AROUND_S:
        return math.nan, math.nan
    nearest = series.only(np.argsort(apart_s, kind="stable")[:3])
    return float(np.median(nearest.values)), float(np.median(nearest.doubts))


def _wrapped(angles_deg: Floats) -> Floats:
    return (angles_deg + 180.0) % 360.0 - 180.0


def _is_patchy(span: Span, time_s: Floats) -> bool:
    steps_s = np.diff(time_s, prepend=span.start_s, append=span.end_s)
    return bool(steps_s[steps_s > SHORTEST_GAP_S].sum() > _MOST_MISSING_SHARE * (span.end_s - span.start_s))


@kernel
def _held(
    time_s: Floats, excess: Floats, samples: NDArray[np.int64], held_s: float
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Of the shortest window that ends at each row and is long enough: its first row, and its mildest or else -1."""
    firsts, mildest = np.arange(len(time_s)), np.full(len(time_s), -1, np.intp)
    for last in range(len(time_s)):
        first = row = last
        while last - first + 1 < samples[last] or time_s[last] - time_s[first] < held_s - 1e-3:
            if first == 0 or time_s[first] - time_s[first - 1] > SHORTEST_GAP_S:
                row = -1
                break
            first -= 1
            row = first if excess[first] < excess[row] else row
        firsts[last], mildest[last] = first, row
    return firsts, mildest
