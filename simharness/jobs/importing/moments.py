"""The times in a label file, as people and spreadsheets write them, and where they fall in a flight."""

import math
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from simharness.errors import InputError

_DAY_S = 86_400.0
_LEAST_EPOCH_S = 1e8
_SECONDS = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")
_CLOCK = r"(?:(?P<hours>\d+):)?(?P<minutes>\d+):(?P<seconds>[0-5]\d(?:[.,]\d+)?)"
_MOMENT = re.compile(
    rf"(?:(?P<date>\w{{1,9}}[-/., ]+\w{{1,9}}[-/., ]+\d{{1,4}})[T, ]\s*)?{_CLOCK}\s*(?P<half>[AP]M)?\s*"
    r"(?P<zone>Z|UTC|GMT|(?:UTC)?(?P<sign>[+-])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?",
    re.IGNORECASE,
)
_DATES = (
    "%Y-%m-%d",
    *(
        f"{day}-{year}"
        for month in ("%m", "%b", "%B")
        for day in (f"%d-{month}", f"{month}-%d")
        for year in ("%Y", "%y")
    ),
)
_FORMS = "Write seconds, 1:15.5 or 1:02:15 for the time in the log, or 2024-05-23 14:03:22 for UTC."


class Timed(NamedTuple):
    """A flight's clock."""

    first_s: float
    last_s: float
    start_utc_s: float | None  # where it reads 0

    def told(self) -> str:
        told = f"from {self.first_s:.0f} to {self.last_s:.0f} s"
        if self.start_utc_s is None:
            return told
        first, last = (datetime.fromtimestamp(self.start_utc_s + each, UTC) for each in self[:2] if each is not None)
        return f"{told} ({first:%Y-%m-%d %H:%M:%S} to {last:%H:%M:%S} UTC)"


class Moment(NamedTuple):
    text: str
    seconds: tuple[float, ...]  # two for a date such as 01/02/2024
    in_utc: bool
    daily: bool = False  # a time of day, without a date


def moment_of(text: str, in_utc: bool) -> Moment:
    """`in_utc` is what the column's name says. An error's words follow the cell's value."""
    if _MAYBE_THOUSANDS.fullmatch(text):
        raise InputError("where the comma could mark decimals or thousands. Write it with a point, or with no mark.")
    if _SECONDS.fullmatch(text):
        seconds = float(text.replace(",", "."))
        if not math.isfinite(seconds) or (in_utc and seconds < _LEAST_EPOCH_S):
            raise InputError(f"which is not a time{' in UTC' * in_utc}. {_FORMS}")
        return Moment(text, (seconds,), in_utc)
    if not (parts := _MOMENT.fullmatch(text)) or (parts["hours"] and int(parts["minutes"]) > 59):
        raise InputError(f"which is not a time. {_FORMS}")
    hours = int(parts["hours"] or 0)
    if parts["half"]:
        hours = hours % 12 + 12 * (parts["half"].upper() == "PM")
    seconds = 3600 * hours + 60 * int(parts["minutes"]) + float(parts["seconds"].replace(",", "."))
    if not (in_utc or parts["date"] or parts["half"] or parts["zone"]):
        return Moment(text, (seconds,), False)
    if not parts["hours"]:
        raise InputError("which has no seconds. Format the column as yyyy-mm-dd hh:mm:ss, and save it again.")
    if parts["sign"]:
        seconds -= int(parts["sign"] + "1") * (3600 * int(parts["zone_hours"]) + 60 * int(parts["zone_minutes"] or 0))
    if not parts["date"]:
        return Moment(text, (seconds,), True, daily=True)
    if not (days_s := _midnights_s(parts["date"])):
        raise InputError(f"which is not a date. {_FORMS}")
    return Moment(text, tuple(day_s + seconds for day_s in days_s), True)


def _midnights_s(date: str) -> set[float]:
    """Every day that it could mean. The flights' own dates choose among them."""
    days_s = set()
    for form in _DATES:
        with suppress(ValueError):
            days_s.add(datetime.strptime(re.sub(r"[-/., ]+", "-", date), form).replace(tzinfo=UTC).timestamp())
    return days_s


def within(flight: Timed, start: Moment | None, end: Moment | None) -> tuple[float, float] | None:
    """The span on the flight's clock, infinite where it is open, or None unless the two share some time."""
    if flight.start_utc_s is None and any(each and each.in_utc for each in (start, end)):
        return None
    middle_s = 0.5 * (flight.first_s + flight.last_s)
    start_s = _on_clock(flight, start, middle_s) if start else -math.inf
    end_s = _on_clock(flight, end, start_s if start else middle_s) if end else math.inf
    if end_s <= start_s:
        raise InputError("which is not before the end.")
    return (start_s, end_s) if start_s < flight.last_s and end_s > flight.first_s else None


def _on_clock(flight: Timed, moment: Moment, near_s: float) -> float:
    """A number too large for this clock counts from 1970."""
    since_1970 = moment.seconds[0] > _LEAST_EPOCH_S > flight.last_s
    zero_s = (flight.start_utc_s or 0.0) if moment.in_utc or since_1970 else 0.0
    time_s = min((each - zero_s for each in moment.seconds), key=lambda each: abs(each - near_s))
    return time_s + _DAY_S * round((near_s - time_s) / _DAY_S) if moment.daily else time_s
