"""When each row of a Garmin log was measured.

The rows are one second apart, but their stamps come from another clock and are cut to whole seconds. While the two
clocks tick together the stamps repeat and skip, although the positions show steady steps. Rows do go missing too.
"""

import numpy as np
from numpy.typing import NDArray

from recognizers.contract import Floats, Track
from simharness.logs.cells import categories, refuse
from simharness.logs.stamps import DAY_S, Stamps, offsets_s, spread, stamps
from simharness.logs.table import Table

CLOCK_COLUMNS = ("lcl_date", "lcl_time", "utcofst", "utc_date", "utc_time")

_METRES_PER_DEGREE = 111_200.0
_LEAST_SPEED_MPS = 10.0  # slower than this, the distance between fixes says little about the time between them
_MOST_CORRECTION_S = 60.0  # a longer step back is a row out of order, not the clock being set
_DRIFT_WINDOW = 121


def read_stamps(table: Table, wanted: NDArray[np.bool_]) -> Stamps:
    """The wanted rows' stamps, NaN in the others and where there is none. Those that are `dated` are in UTC."""
    zone = "lcl" if "lcl_time" in table.cells else "utc"
    name, date = f"{zone}_time", f"{zone}_date" if f"{zone}_date" in table.cells else None
    read = stamps(table, name, date, "", wanted)
    seconds, wanted = read.seconds, np.isfinite(read.seconds)
    if wanted.sum() > 1 and not (seconds[wanted] % 60).any():
        refuse(table, name, wanted, "and all the times have lost their seconds. Save them as hh:mm:ss.")
    if not read.dated:
        seconds[wanted] = np.unwrap(seconds[wanted], period=DAY_S)
    if zone == "utc" or read.zoned:
        return read
    if "utcofst" not in table.cells:
        return read._replace(dated=False)
    texts, codes = categories(table, "utcofst")
    used = [code for code in np.unique(codes[wanted]) if texts[code] and "\ufffd" not in texts[code]]
    offset_s = np.full(len(texts), np.nan)
    offset_s[used] = offsets_s([texts[code] for code in used])
    if len(used) < 2 and np.isnan(offset_s).all():  # how a spreadsheet spelt a steady offset matters only for UTC
        return read._replace(dated=False)
    unread = wanted & np.isin(codes, used) & np.isnan(offset_s[codes])
    refuse(table, "utcofst", unread, "which cannot be read. Save it as +hh:mm.")
    return read._replace(seconds=seconds - offset_s[codes])


def fitted_times(stamps: Floats, track: Track) -> tuple[NDArray[np.intp], Floats]:
    """The rows in the order that they were logged, and their times from the first."""
    order = _logged_order(stamps, track)
    steps = np.diff(stamps[order])
    usual_s = np.median(steps) if len(steps) else 1.0
    steps[steps < 0] = usual_s  # the clock was set
    clock_s = np.concatenate([[0.0], np.cumsum(steps)])
    if usual_s == 0:
        return order, spread(clock_s)
    if usual_s != 1 or "ground_speed_mps" not in track or not len(steps):
        return order, clock_s
    speed_mps = track["ground_speed_mps"][order]
    speed_mps = (speed_mps[1:] + speed_mps[:-1]) / 2
    flown_s = np.round(_distance_m(track, order[:-1], order[1:]) / np.maximum(speed_mps, _LEAST_SPEED_MPS))
    # A missing row can show in the stamps one row before or after it shows in the positions.
    doubted = np.convolve(steps != 1, np.ones(3))[1:-1] > 0
    refit = doubted & (speed_mps > _LEAST_SPEED_MPS) & (steps <= 3) & (flown_s <= 3)
    time_s = np.concatenate([[0.0], np.cumsum(np.where(refit, flown_s, steps))])
    return order, time_s + _drift_s(clock_s - time_s)


def _logged_order(stamps: Floats, track: Track) -> NDArray[np.intp]:
    """The file's order, unless a spreadsheet has reversed or sorted the rows."""
    rows = np.arange(len(stamps))
    for order in (rows, rows[::-1]):
        steps = np.diff(stamps[order])
        if (steps < 0).sum() <= 0.01 * len(steps) and (steps >= -_MOST_CORRECTION_S).all():
            break
    else:
        order = np.argsort(stamps, kind="stable")
    # Of two rows with one stamp, the earlier lies nearer to the row before them.
    steps = np.diff(stamps[order])
    pair = 1 + np.flatnonzero((steps[1:-1] == 0) & (steps[:-2] > 0) & (steps[2:] > 0))
    before, first, second = order[pair - 1], order[pair], order[pair + 1]
    swap = _distance_m(track, before, second) + _LEAST_SPEED_MPS < _distance_m(track, before, first)
    order[pair[swap]], order[pair[swap] + 1] = second[swap], first[swap]
    return order


def _distance_m(track: Track, start: NDArray[np.intp], end: NDArray[np.intp]) -> Floats:
    latitude, longitude = track["latitude"], track["longitude"]
    east = ((longitude[end] - longitude[start] + 180) % 360 - 180) * np.cos(np.radians(latitude[start]))
    return np.asarray(np.hypot(east, latitude[end] - latitude[start]) * _METRES_PER_DEGREE, np.float64)


def _drift_s(lag_s: Floats) -> Floats:
    """A smooth correction that keeps the fitted times within about a second of the stamps."""
    window = np.ones(_DRIFT_WINDOW) / _DRIFT_WINDOW
    smooth_s = np.convolve(np.pad(lag_s, _DRIFT_WINDOW // 2, mode="edge"), window, mode="valid")
    drift_s = np.round(smooth_s - np.clip(smooth_s, -1, 1), 6)
    return np.asarray(drift_s - drift_s[0], np.float64)
