"""Check every rule over the maneuvers of one flight."""

import math
from collections.abc import Iterable, Iterator, Sequence

from recognizers.contract import Track, fold
from recognizers.vocabulary import Segment, matches
from simharness.documents.reading import Document, Place
from simharness.errors import suggestion
from simharness.limits.judging import REARM_S, Limit, Span
from simharness.limits.readings import Readings
from simharness.limits.results import Alert, Grade, Inspection
from simharness.limits.rules import ALWAYS, KNOWN_MANEUVERS, Bounds, Rules


class BoundRule:
    """A rule, set to one flight's readings."""

    def __init__(self, rules: Rules, name: str, readings: Readings) -> None:
        def limits(bounds: Bounds | None) -> list[Limit]:
            return [Limit(name, *each, readings) for each in bounds.bounds.items()] if bounds else []

        self.maneuvers = rules.maneuvers(name)
        self.limits, self._conditions = limits(rules.root[name]), limits(rules.root[name].when)

    def covers(self, label: str) -> bool:
        return any(matches(label, each) for each in self.maneuvers)

    def applies(self, span: Span, known_s: float) -> bool | None:
        answers = {condition.describes(span, known_s) for condition in self._conditions}
        return False if False in answers else None if None in answers else True


class Inspector:
    """`labels` are those that the recognizer can answer."""

    def __init__(self, rules: Rules, labels: Sequence[str], kind: str | None) -> None:
        parts = [bounds for rule in rules.root.values() for bounds in (rule, rule.when) if bounds]
        self.readings = Readings({quantity for bounds in parts for quantity in bounds.bounds}, kind)
        self.rules = [BoundRule(rules, name, self.readings) for name in rules.root]
        self.alerts: list[Alert] = []
        self._labels = labels

    def note(self, alert: Alert) -> bool:
        """Whether it is new, and not more of an earlier one."""
        for place, old in reversed(list(enumerate(self.alerts))):
            if old.limit == alert.limit and max(alert.start_s - old.end_s, old.start_s - alert.end_s) <= REARM_S:
                self.alerts[place] = min(old, alert, key=lambda each: each.margin)._replace(
                    start_s=min(old.start_s, alert.start_s), end_s=max(old.end_s, alert.end_s), raised_s=old.raised_s
                )
                return False
        self.alerts.append(alert)
        return True

    def conclude(self, segments: Iterable[Segment], raised_s: float | None = None) -> Inspection:
        """Grade these maneuvers, and note whatever has not been alerted to yet."""
        spans = sorted((Span(each.label, each.start_s, each.end_s) for each in segments), key=lambda span: span.start_s)
        grades = [grade for rule in self.rules for grade in self._grades(rule, spans, raised_s)]
        allowed = {limit.name: limit.allowed for rule in self.rules for limit in rule.limits}
        return Inspection(allowed, grades, sorted(self.alerts, key=lambda alert: alert.start_s))

    def _grades(self, rule: BoundRule, spans: Sequence[Span], raised_s: float | None) -> Iterator[Grade]:
        for label in rule.maneuvers:
            if reason := self._blindness(label):
                yield from (limit.unchecked(Span(label, 0.0, 0.0), reason) for limit in rule.limits)
        for span in (span for span in spans if rule.covers(span.label)):
            if (applies := rule.applies(span, math.inf)) is None:
                yield from (limit.unchecked(span, "Its 'when' cannot be told.") for limit in rule.limits)
            for limit in rule.limits if applies else ():
                yield (grade := limit.grade(span, math.inf))
                for alert in limit.alerts(span, math.inf) if grade.verdict == "exceeded" else ():
                    self.note(alert._replace(raised_s=raised_s))

    def _blindness(self, label: str) -> str | None:
        if label == ALWAYS:
            return "There are no samples." if self.readings.latest_s == -math.inf else None
        if any(matches(label, each) for each in self._labels):
            return None
        return f"The recognizer never answers '{label}'." if self._labels else "No recognizer was running."


def inspect(
    rules: Rules, track: Track, segments: Sequence[Segment], labels: Sequence[str], kind: str | None
) -> Inspection:
    """With hindsight."""
    inspector = Inspector(rules, labels, kind)
    aloft = fold(inspector.readings.push(track) + inspector.readings.close())
    inspector.readings.drop_frozen()
    return inspector.conclude([*aloft, *segments])


def require_known_maneuvers(rules: Rules, labels: Sequence[str], within: Document | None = None) -> None:
    """A label of the user's own must be one of the recognizer's. `within` is a scenario that holds the rules."""
    known = [*KNOWN_MANEUVERS, *labels]
    for name in rules.root:
        for label in (label for label in rules.maneuvers(name) if label not in known):
            place: Place = (name, "during") if rules.document or not within else ("limits", name, "during")
            unknown = f"'{label}' is not a maneuver or a label of the recognizer. {suggestion(label, known)}"
            raise (rules.document or within or Document()).mistake(place, unknown)
