"""Limits in the report: how each fared, and each maneuver's grades."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from simharness.limits.results import Grade, Tally, tallies, verdict_of
from simharness.report.content import FlightView
from simharness.report.markup import Html, chip, duration, spoken, table, tag

_MOST_ROWS = 300  # of one rule
_TONES = {"met": "good", "exceeded": "bad", "unchecked": "doubtful"}
_SIGNS = {"met": "\N{CHECK MARK}", "exceeded": "\N{BALLOT X}", "unchecked": "?"}
_FOOTNOTE = (
    "Each figure is the worst that was held; with a sign, it is the difference from the entry. "
    "~ marks an estimate from position, and ? what could not be checked. Alerts are among the events of each flight."
)


def limits_section(flights: Sequence[FlightView]) -> Html:
    if not (rows := tallies([flight.limits for flight in flights if flight.limits])):
        return Html()
    by_rule: defaultdict[str, list[Tally]] = defaultdict(list)
    for tally in rows:
        by_rule[tally.limit.partition(".")[0]].append(tally)
    unflown = [rule for rule, own in by_rule.items() if all(tally.verdict == "not flown" for tally in own)]
    parts = [part for rule, own in by_rule.items() if rule not in unflown for part in _rule(rule, own, flights)]
    note = f"Not flown, and so not checked: {', '.join(map(spoken, unflown))}. " if unflown else ""
    return tag("section", tag("h2", "Limits"), *parts, tag("p", note + _FOOTNOTE, class_="note"), id="limits")


def _rule(rule: str, limits: Sequence[Tally], flights: Sequence[FlightView]) -> list[Html]:
    several, rows, passed = len(flights) > 1, [], 0
    for flight in flights:
        maneuvers: defaultdict[tuple[float, float, str], list[Grade]] = defaultdict(list)
        for grade in flight.limits.grades if flight.limits else ():
            if grade.limit.partition(".")[0] == rule:
                maneuvers[grade.start_s, grade.end_s, grade.label].append(grade)
        zero_s = _zero_s(flight)
        for (start_s, end_s, label), grades in maneuvers.items():
            verdict = verdict_of(grade.verdict for grade in grades)
            passed += verdict == "met"
            times = [_clock(start_s - zero_s), duration(end_s - start_s)] if end_s > start_s else ["", ""]
            cells = [*[flight.name] * several, chip(label), *times, *map(_cell, grades), _toned(verdict, verdict)]
            rows.append(tag("tr", *(tag("td", cell) for cell in cells)))
    headings = [Html(tag("span", _quantity(each)) + tag("small", each.allowed)) for each in limits]
    notes = [f"{_quantity(each)}: {each.reason}" for each in limits if each.reason]
    if len(rows) > _MOST_ROWS:
        notes.append(f"The first {_MOST_ROWS} are shown, and --json gives all.")
    return [
        tag("h3", spoken(rule).capitalize(), tag("small", f"{passed:,} of {len(rows):,} met")),
        table(
            [*["Flight"] * several, "Maneuver", "Start", "Duration", *headings, "Result"], rows[:_MOST_ROWS], "grades"
        ),
        *(tag("p", note, class_="note") for note in notes),
    ]


def _quantity(tally: Tally) -> str:
    return spoken(tally.limit.partition(".")[2]).capitalize()


def _cell(grade: Grade) -> Html:
    return _toned(grade.verdict, f"{'~' * grade.estimated}{grade.flown} {_SIGNS[grade.verdict]}")


def _toned(verdict: str, text: str) -> Html:
    return tag("span", text, class_=_TONES[verdict])


def _zero_s(flight: FlightView) -> float:
    first_s = float(next(iter(flight.track.get("time_s", ())), 0.0))
    return first_s if abs(first_s) > 1e6 else 0.0  # a table may count from 1970


def _clock(seconds: float) -> str:
    minutes, second = divmod(max(round(seconds), 0), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes}:{second:02}"
