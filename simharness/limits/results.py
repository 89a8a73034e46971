"""What checking a flight's limits gives."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from simharness.recording.tables import Event

ALERT = "alert"  # the kind of event
SUMMARY = "Limits: "  # begins the note that sums up a flight

Verdict: TypeAlias = Literal["met", "exceeded", "unchecked"]


class Grade(NamedTuple):
    """One limit over one maneuver."""

    limit: str  # the rule's name and the quantity, as in turn.bank
    label: str
    start_s: float
    end_s: float
    verdict: Verdict
    value: float | None  # the worst that was held; where the target is the entry, the difference from that
    unit: str
    margin: float | None  # from there to the limit; negative outside it
    estimated: bool
    flown: str  # the value and the limit in pilots' units
    allowed: str
    reason: str = ""  # why it is unchecked


class Alert(NamedTuple):
    """A stretch outside a limit, or a tolerance that a maneuver missed."""

    limit: str
    label: str
    start_s: float
    end_s: float
    value: float
    unit: str
    margin: float
    estimated: bool
    flown: str
    allowed: str
    raised_s: float | None = None  # when it was known live

    def event(self, flight: str) -> Event:
        parts = [f"{self.limit}: {self.flown}{' (estimated)' * self.estimated}", f"allowed {self.allowed}"]
        raised = [] if self.raised_s is None else [f"raised at {self.raised_s:.0f} s"]
        return Event(flight, ALERT, self.start_s, self.end_s, detail=", ".join(parts + raised))


class Tally(NamedTuple):
    """One limit over all its maneuvers."""

    limit: str
    allowed: str
    verdict: Verdict | Literal["not flown"]
    counts: str
    worst: Grade | None
    reason: str


@dataclass(frozen=True)
class Inspection:
    """Of one flight."""

    allowed: dict[str, str]  # by limit
    grades: list[Grade]
    alerts: list[Alert]

    @property
    def unchecked(self) -> list[str]:
        """The limits that could not be checked in some maneuver to which they apply."""
        return list(dict.fromkeys(grade.limit for grade in self.grades if grade.verdict == "unchecked"))


def within_limits(inspections: Sequence[Inspection]) -> bool | None:
    """None where there is no alert, yet something could not be checked, or nothing was."""
    if any(each.alerts for each in inspections):
        return False
    checked = any(each.grades for each in inspections) and not any(each.unchecked for each in inspections)
    return True if checked else None


def tallies(inspections: Sequence[Inspection]) -> list[Tally]:
    allowed = {limit: text for each in inspections for limit, text in each.allowed.items()}
    alerted = {alert.limit for each in inspections for alert in each.alerts}
    rows = []
    for limit, text in allowed.items():
        grades = [grade for each in inspections for grade in each.grades if grade.limit == limit]
        counts = Counter(grade.verdict for grade in grades)
        verdict = "exceeded" if limit in alerted else verdict_of(counts)
        judged = [grade for grade in grades if grade.verdict == verdict and grade.margin is not None]
        worst = min(judged, key=lambda grade: grade.margin or 0.0, default=None)
        reason = " ".join(dict.fromkeys(grade.reason for grade in grades if grade.reason))
        if limit in alerted and not counts["exceeded"]:
            reason = f"It was raised live, and the maneuver as finally recognized does not show it. {reason}".strip()
        told = ", ".join(f"{count} {word}" for word, count in sorted(counts.items()))
        rows.append(Tally(limit, text, verdict if grades or limit in alerted else "not flown", told, worst, reason))
    return rows


def verdict_of(verdicts: Iterable[Verdict]) -> Verdict:
    given = set(verdicts)
    return "exceeded" if "exceeded" in given else "unchecked" if "unchecked" in given else "met"


def summary(inspections: Sequence[Inspection]) -> str:
    alerts = Counter(alert.limit for each in inspections for alert in each.alerts)
    unchecked = dict.fromkeys(limit for each in inspections for limit in each.unchecked)
    if alerts:
        listed = ", ".join(f"{limit} {count}" for limit, count in alerts.items())
        said = f"{alerts.total()} alert{'s' * (alerts.total() > 1)}: {listed}."
    elif within_limits(inspections):
        said = "Within all limits."
    else:
        said = "No alerts." if unchecked else "No maneuver that has limits was found, so none was checked."
    return f"{said} Unchecked, wholly or in part: {', '.join(unchecked)}." if unchecked else said
