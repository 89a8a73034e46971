"""Pieces of plain text, for a terminal or a test's log."""

import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from simharness.recording.tables import Flight, FlownStep
    from simharness.report import Check


def inert(text: str) -> str:
    """A name out of a file may hold what would steer the terminal."""
    if text.isprintable():
        return text
    return "".join(ascii(each)[1:-1] if unicodedata.category(each) in ("Cc", "Cf") else each for each in text)


def clock(seconds: float) -> str:
    minutes, second = divmod(round(abs(seconds)), 60)
    hours, minute = divmod(minutes, 60)
    return ("-" if seconds < 0 else "") + (f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}")


def table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def limits_of(check: "Check") -> str:
    bounds = (("at least", check.minimum), ("at most", check.maximum))
    return ", ".join(f"{words} {limit:g}" for words, limit in bounds if limit is not None)


def number(value: float | None) -> str:
    return "-" if value is None else f"{round(value, 3):g}"


def checks_table(checks: Sequence["Check"]) -> str:
    return table([("met" if each.met else "MISSED", each.name, number(each.value), limits_of(each)) for each in checks])


def alerts_table(flight: "Flight") -> str:
    alerts = [each.event(flight.name) for each in flight.limits.alerts] if flight.limits else []
    return table([(clock(each.start_s), "alert", inert(each.detail)) for each in alerts])


def steps_table(steps: Sequence["FlownStep"]) -> str:
    outcomes = ["" if step.outcome == "done" else step.outcome.replace("_", " ") for step in steps]
    pairs = zip(steps, outcomes, strict=True)
    return table([(clock(step.start_s), step.name, step.description, outcome, step.reason) for step, outcome in pairs])
