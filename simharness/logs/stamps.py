"""Dates and times of day, as devices and spreadsheets spell them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser
from numpy.typing import NDArray

from recognizers.contract import Floats
from simharness.logs.cells import MISSING, coded, floats, refuse
from simharness.logs.table import Table

DAY_S = 86400.0
SPREADSHEET_1970_DAYS = 25569

_STAMP = (
    r"(?i)^(?:(?P<date>.*?)[\sT,_]+|\s*)(?P<hour>[012]?\d):(?P<minute>[0-5]?\d)(?::(?P<second>[0-6]?\d(?:[.,]\d+)?))?"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?\s*(?P<zone>z|utc|gmt|(?:utc|gmt)?\s*[+-]\d\d?(?::?\d\d)?)?\s*$"
)
_OFFSET = re.compile(r"(?i)(?:z|utc|gmt)?\s*(?:([+-]?)(\d\d?)(?::?(\d\d))?(?::00)?)?")
_EITHER_ORDER = re.compile(r"\d\d?[/-]\d\d?[/-]\d+")
_OVER_MIDNIGHT_S = 3600.0


class Stamps(NamedTuple):
    seconds: Floats  # since 1970 if `dated`, else since some midnight; NaN where a row has none
    dated: bool
    zoned: bool  # the text gave its offset from UTC
    doubt: str | None = None  # why a date that was written is not known


def stamps(table: Table, name: str, date_name: str | None, order: str, wanted: NDArray[np.bool_]) -> Stamps:
    """The wanted rows' stamps, from a column of times, with their dates in it or in another.

    `order` is "dmy" or "mdy" where the user has said which. Times with no date start again at each midnight.
    """
    text = table.cells[name]
    for zone in ("UTC", None):
        with suppress(pa.ArrowInvalid):
            pc.cast(text[:50], pa.timestamp("ns", zone))  # failing on a whole column is slow
            seconds = timestamps_s(pc.cast(text, pa.timestamp("ns", zone)))
            return Stamps(np.where(wanted, seconds, np.nan), True, zone is not None)
    encoded = pc.dictionary_encode(text, null_encoding="encode").combine_chunks()
    texts, codes = encoded.dictionary, np.asarray(np.from_dlpack(encoded.indices), np.int32)
    parts = pc.extract_regex(texts, _STAMP)
    seconds = np.where(wanted, _time_of_day_s(parts)[codes], np.nan)
    if (unread := wanted & np.isnan(seconds)).any():
        blank = pc.fill_null(pc.match_substring_regex(pc.utf8_trim_whitespace(texts), MISSING), True)
        advice = "Save it as yyyy-mm-dd hh:mm:ss."
        refuse(table, name, unread & (floats(blank) == 0)[codes], f"which is not a time with seconds. {advice}")
    zones, zone_codes = coded(pc.struct_field(parts, "zone"))
    seconds -= offsets_s(zones)[zone_codes][codes]
    dates, date_codes = coded(pc.struct_field(parts, "date"))
    date_codes = date_codes[codes]
    if date_name and not any(dates):
        name, (dates, date_codes) = date_name, coded(table.cells[date_name])
    return _with_dates(table, name, seconds, dates, date_codes, order)._replace(zoned=any(zones))


def timestamps_s(column: pa.ChunkedArray) -> Floats:
    """Arrow's timestamps as seconds since 1970."""
    per_second = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}[column.type.unit]
    return floats(pc.cast(column, pa.int64())) / per_second


def offsets_s(texts: Sequence[str]) -> Floats:
    """Offsets from UTC, NaN for what is none."""
    found = [_OFFSET.fullmatch(text) for text in texts]
    return np.array(
        [float(f"{at[1] or ''}{3600 * int(at[2] or 0) + 60 * int(at[3] or 0)}") if at else np.nan for at in found]
    )


def spread(clock_s: Floats) -> Floats:
    """Times from 0 for a device that logs several rows under each whole second."""
    _, first, which, count = np.unique(clock_s, return_index=True, return_inverse=True, return_counts=True)
    place = np.arange(len(clock_s)) - first[which]
    place[: count[0]] += max(int(np.median(count)) - count[0], 0)  # the log starts partway through a second
    time_s = clock_s + place / np.maximum(count, np.median(count))[which]
    return np.asarray(time_s - time_s[0], np.float64)


def _time_of_day_s(parts: pa.StructArray) -> Floats:
    def field(name: str) -> pa.Array:
        return pc.struct_field(parts, name)

    second = floats(pc.utf8_lpad(pc.replace_substring(field("second"), ",", "."), 1, "0"))
    halves, codes = coded(pc.utf8_lower(field("half")))
    hour, half = floats(field("hour")), np.array(halves)[codes]
    hour = np.where(half == "", np.where(hour > 24, np.nan, hour), hour % 12 + 12 * (half == "p"))
    return np.asarray(3600 * hour + 60 * floats(field("minute")) + second, np.float64)


def _with_dates(
    table: Table, name: str, seconds: Floats, dates: list[str], codes: NDArray[np.int32], order: str
) -> Stamps:
    counts = np.bincount(codes[np.isfinite(seconds)], minlength=len(dates))
    used = [code for code in np.flatnonzero(counts) if dates[code] and "\ufffd" not in dates[code]]
    if not used:
        return Stamps(seconds, False, False)
    readings = np.full((2, len(dates)), np.nan)
    for row, day_first in enumerate((order == "dmy", order != "mdy")):
        readings[row, used] = [_date_s(dates[code], day_first) for code in used]
    unread = np.isnan(readings[:, used]).sum(axis=1)
    best = readings[unread.argmin()]
    problem = "whose date cannot be read. Save it as yyyy-mm-dd."
    refuse(table, name, np.isfinite(seconds) & np.isin(codes, used) & np.isnan(best[codes]), problem)
    if unread.any() or np.array_equal(*readings[:, used]):
        return Stamps(seconds + best[codes], True, False)
    both = [seconds + reading[codes] for reading in readings]
    if len(continuous := [one for one in both if _runs_over_midnight(one)]) == 1:
        return Stamps(continuous[0], True, False)
    doubt = "where the day or the month could come first."
    if len(used) == 1:  # no maneuver depends on it
        return Stamps(both[0], False, False, f"The date is {dates[used[0]]}, {doubt}")
    ours = "time" if pc.any(pc.match_substring(table.cells[name], ":")).as_py() else "date"
    advice = (
        f"Save it as yyyy-mm-dd or, for a plain table, give --column {name}={ours}_dmy or --column {name}={ours}_mdy."
    )
    raise table.fault(name, int(np.isin(codes, used).argmax()), f"{doubt} {advice}")


def _runs_over_midnight(seconds: Floats) -> bool:
    ordered = np.sort(seconds[np.isfinite(seconds)])
    return bool(((np.diff(ordered // DAY_S) > 0) & (np.diff(ordered) < _OVER_MIDNIGHT_S)).any())


def _date_s(text: str, day_first: bool) -> float:
    """Seconds from 1970 to this date's midnight, or NaN if it is no date in this order."""
    if re.fullmatch(r"\d{5}", text):
        return (int(text) - SPREADSHEET_1970_DAYS) * DAY_S
    either = _EITHER_ORDER.match(text)
    if not either:
        day_first = not text[:4].isdigit()  # 01.02.2024 is February everywhere
    try:
        # dateutil fills in what is missing, so two defaults must give one date.
        day, again = (
            parser.parse(text, default=datetime(2000 + n, n, n), ignoretz=True, dayfirst=day_first).date()
            for n in (1, 3)
        )
    except (ValueError, ArithmeticError):
        return np.nan
    if day != again or (either and int(re.split("[/-]", text)[0]) != (day.day if day_first else day.month)):
        return np.nan
    return float((day - date(1970, 1, 1)).days * DAY_S)
