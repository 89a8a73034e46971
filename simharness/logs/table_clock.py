"""The time of each row of a table, from numbers or from text."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recognizers.contract import Floats
from simharness.errors import InputError
from simharness.logs.cells import check_seconds, numbers
from simharness.logs.columns import Column, options
from simharness.logs.stamps import DAY_S, SPREADSHEET_1970_DAYS, stamps, timestamps_s
from simharness.logs.table import Table

_EPOCH_S = (6.3e8, 4.1e9)  # 1990 to 2100: too narrow for a count in one unit to pass for a count in another
_EPOCH_UNITS = {"seconds": 1.0, "milliseconds": 1e3, "microseconds": 1e6, "nanoseconds": 1e9}
_LONGEST_STEP_S = 600.0  # microseconds since a boot can look like seconds since 1970, but for their steps
_LONGEST_SERIAL_STEP_S = 75.0  # as seconds, such steps would be faster than 1 kHz
_ROWS_JUDGED = 2000


class Clock(NamedTuple):
    column: Column
    seconds: Floats
    is_utc: bool  # the seconds count from 1970
    wraps: bool = False  # at midnight
    note: str | None = None


def is_temporal(cells: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_timestamp(cells.type) or pa.types.is_duration(cells.type))


def is_count(cells: pa.ChunkedArray) -> bool:
    """Whether a column of times holds plain numbers."""
    if pa.types.is_string(cells.type):
        return not pc.any(pc.match_substring(cells[:_ROWS_JUDGED], ":")).as_py()
    return not is_temporal(cells)


def read_clock(table: Table, column: Column, date: Column | None, values: Floats | None) -> Clock:
    """`values` are the column's numbers, if they have been read."""
    cells = table.cells[column.name]
    if pa.types.is_duration(cells.type):
        return Clock(column, timestamps_s(cells), False)
    if pa.types.is_timestamp(cells.type):
        return Clock(column, timestamps_s(cells), True, note=None if cells.type.tz else _zone_note(column, date))
    if not is_count(cells):
        return _written(table, column, date)
    if values is None:
        values = numbers(table, [column.name])[column.name]
    if np.isnan(values[0]) and np.isnan(values).all():
        raise InputError(f"{table.path}: the column {column.name} has no values. Export the log again with them.")
    if not column.is_settled:
        return _by_size(table, column, values)
    seconds = values if column.factor == 1 else values * column.factor
    check_seconds(table, column.name, seconds, f"give --column {column.name}=time_ms")
    if column.unit == "days" and _is_epoch(serial_s := _serial_s(values)):
        return Clock(column, serial_s, True, note=_zone_note(column, date))
    return Clock(column, seconds, _is_epoch(seconds))


def _written(table: Table, column: Column, date: Column | None) -> Clock:
    order = next((one.unit for one in (column, date) if one and one.unit in ("dmy", "mdy")), "")
    read = stamps(table, column.name, date and date.name, order, np.ones(len(table.cells[column.name]), bool))
    note = None if read.zoned or not read.dated else _zone_note(column, date)
    if read.doubt:
        name, ours = (date.name, "date") if date else (column.name, "time")
        note = f"{read.doubt} To have UTC, give --column {name}={ours}_dmy or --column {name}={ours}_mdy."
    return Clock(column, read.seconds, read.dated, not read.dated, note)


def _zone_note(column: Column, date: Column | None) -> str | None:
    words = f"{column.name} {column.unit} {date.name if date else ''}"
    return (
        None if column.given or "utc" in words or "gmt" in words else f"{column.name} has no time zone: taken as UTC."
    )


def _by_size(table: Table, column: Column, values: Floats) -> Clock:
    """A count with no unit is read only where it can be nothing but a date."""
    step, says_so = 0.0, column.given or any(word in column.name for word in ("utc", "unix", "epoch"))
    with suppress(ValueError):  # all in one instant, which is found out later
        step = np.nanmin(np.diff(np.unique(values[np.isfinite(values)][:_ROWS_JUDGED])))
    for unit, per_second in _EPOCH_UNITS.items():
        if _is_epoch(values[np.isfinite(values)][:_ROWS_JUDGED] / per_second):
            if step / per_second > _LONGEST_STEP_S and not says_so and not _is_rounded(values):
                break
            note = None if says_so else f"{column.name} was read as {unit} since 1970."
            return Clock(column, values / per_second, True, note=note)
    if step * DAY_S < _LONGEST_SERIAL_STEP_S and _is_epoch(seconds := _serial_s(values)):
        return Clock(column, seconds, True, note=f"{column.name} was read as a spreadsheet's days, in UTC.")
    row = int(np.isfinite(values).argmax())
    raise table.fault(column.name, row, f"which has no unit. Give {options(column)} (or time_us, time_min, time_days).")


def _serial_s(days: Floats) -> Floats:
    return np.round((days - SPREADSHEET_1970_DAYS) * DAY_S, 3)


def _is_epoch(seconds: Floats) -> bool:
    some = seconds[:: len(seconds) // _ROWS_JUDGED + 1]
    return bool(2 * ((_EPOCH_S[0] < some) & (some < _EPOCH_S[1])).sum() > np.isfinite(some).sum())


def _is_rounded(values: Floats) -> bool:
    return 2 * len(np.unique(values[:_ROWS_JUDGED])) < len(values[:_ROWS_JUDGED])
