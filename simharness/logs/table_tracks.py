"""A table's cells as tracks, one for each flight or aircraft."""

import math
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recognizers.contract import Floats, Track
from simharness.errors import InputError
from simharness.logs.cells import categories, check_degrees, numbers, refuse
from simharness.logs.columns import options
from simharness.logs.rounding import (
    lost_from_degrees,
    lost_from_times,
    rounded_to_seconds,
    thousands_taken_for_decimals,
)
from simharness.logs.source import NoPosition, Source
from simharness.logs.stamps import DAY_S, spread
from simharness.logs.table import Table
from simharness.logs.table_clock import Clock, is_count, read_clock
from simharness.logs.table_plan import Plan

Rows: TypeAlias = NDArray[np.intp] | slice

_TOTALS = ("total", "totals", "grand total", "sum", "average")
_TRUTH = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "1,0", "wahr", "vrai"), 1.0)
_TRUTH |= dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "0,0", "falsch", "faux"), 0.0)
_PAIR = r"^[\s\"(\[]*(?P<latitude>[^\s,;]+)[\s,;]+(?P<longitude>[^\s,;\")\]]+)[\s\")\]]*$"


def tracks_of(source: Source, table: Table, plan: Plan) -> dict[str, Track]:
    # In one call, since one column may show what a comma in another means.
    clocks = [column.name for column in plan.columns["time_s"] if column.is_settled]
    counts = [name for name in clocks[:1] if is_count(table.cells[name])]
    channels = [name for name in plan.numeric if name not in clocks]
    read = numbers(table, [*counts, *channels, *plan.loose], optional=plan.loose)
    if (name := plan.columns["altitude_m"][0].name) in read and table.header.separator in (";", "\t"):
        problem = "where the point seems to mark thousands. Save the numbers with no mark between thousands."
        refuse(table, name, thousands_taken_for_decimals(read[name]), problem)
    counted = {name: read.pop(name) for name in counts}
    values = _channels(source, table, plan, read)
    clock, rows = _timed_rows(source, table, plan, values, counted)
    source.dropped["no time"] += int(np.isfinite(values[plan.position[0]][np.isnan(clock.seconds)]).sum())
    source.notes.extend([clock.note] if clock.note else [])
    if missing := [name for name in source.columns if name not in table.header.names]:
        source.notes.append(f"--column names {', '.join(missing)}, which the table does not have.")
    tracks = {
        name: _track({"time_s": clock.seconds[some]} | {key: all[some] for key, all in values.items()}, clock, plan)
        for name, some in rows.items()
    }
    track = max(tracks.values(), key=lambda each: len(each["time_s"]))
    is_fine = plan.layout and clock.column.name == plan.layout.fine_clock
    if (is_fine or (plan.keeps_time and _shares_seconds(track))) and (lost := rounded_to_seconds(clock.seconds)):
        source.notes.append(f"{clock.column.name} {lost}")
    if "latitude" in plan.position and (lost := lost_from_degrees(*(track[key] for key in ("time_s", *plan.position)))):
        column = (plan.columns["latitude"] or plan.columns["position"])[0]
        raise table.fault(column.name, int(np.isfinite(values["latitude"]).argmax()), lost)
    is_own_layout = clock.column.name == "time_s" and "flight" not in plan.columns
    return {source.stem: track} if is_own_layout and len(tracks) == 1 else tracks


def _channels(source: Source, table: Table, plan: Plan, read: dict[str, Floats]) -> dict[str, Floats]:
    """Every channel but time: the position, the altitude, then the others."""
    read = {name: column for name, column in read.items() if not (np.isnan(column[0]) and np.isnan(column).all())}
    values = _pairs(table, plan.columns["position"][0].name) if "position" in plan.columns else {}
    names = dict.fromkeys(values, plan.columns["position"][0].name) if values else {}
    for channel in dict.fromkeys((*plan.position, "altitude_m", *plan.columns)):
        found = [column for column in plan.columns[channel] if column.name in read]
        if column := next((column for column in found if column.is_settled), None):
            own = read.pop(column.name) if column.given or channel in (*plan.position, "altitude_m") else None
            own = read[column.name] if own is None else own
            values[channel], names[channel] = own if column.factor == 1 else own * column.factor, column.name
        elif found and channel.endswith("_deg") and 1.1 * math.tau < np.nanmax(np.abs(read[found[0].name])) <= 360:
            values[channel] = read[found[0].name]  # too large for radians
        elif found and channel in ("roll_deg", "pitch_deg", "heading_deg", "altitude_m"):
            source.notes.append(f"{found[0].name} has no unit and is not used. Give {options(found[0])}.")
    for channel in plan.position:
        if channel not in values:
            raise NoPosition(f"{table.path} has no position: the column {plan.columns[channel][0].name} has no values.")
    if "latitude" in plan.position:
        check_degrees(table, values["latitude"], values["longitude"], (names["latitude"], names["longitude"]))
        values["longitude"][values["longitude"] > 180] -= 360
    head = {channel: values[channel] for channel in plan.position}
    head["altitude_m"] = (
        values["altitude_m"] if "altitude_m" in values else np.full(len(head[plan.position[0]]), np.nan)
    )
    if "on_ground" in plan.columns:
        texts, codes = categories(table, plan.columns["on_ground"][0].name)
        values["on_ground"] = np.array([_TRUTH.get(text.lower(), np.nan) for text in texts])[codes]
    if plan.layout and plan.layout.ground_is_zero:
        values["on_ground"] = (head["altitude_m"] == 0).astype(np.float64)
        head["altitude_m"] = np.where(values["on_ground"], np.nan, head["altitude_m"])
    return head | read | values | head


def _pairs(table: Table, name: str) -> dict[str, Floats]:
    """A column of "latitude,longitude"."""
    parts = pc.extract_regex(pc.cast(table.cells[name], pa.string()), _PAIR)
    unread = pc.and_(pc.is_null(parts), pc.match_substring_regex(pc.fill_null(table.cells[name], ""), r"\d"))
    if (row := pc.index(unread, True).as_py()) >= 0:
        raise table.fault(name, row, "which is not a latitude and a longitude. Write them as 51.4694,-2.3785.")
    halves = {channel: pc.struct_field(parts, channel) for channel in ("latitude", "longitude")}
    return {channel: numbers(replace(table, cells={name: half}), [name])[name] for channel, half in halves.items()}


def _timed_rows(
    source: Source, table: Table, plan: Plan, values: dict[str, Floats], counted: dict[str, Floats]
) -> tuple[Clock, dict[str, Rows]]:
    """The first of the table's clocks that can be used, and each aircraft's rows that it times."""
    refusals = []
    for column in plan.columns["time_s"]:
        try:
            clock = read_clock(table, column, plan.columns.get("date", [None])[0], counted.get(column.name))
            rows = _rows_by_name(table, plan, ~np.isnan(clock.seconds), source.stem)
            if not rows:
                raise InputError(f"{table.path}: the column {column.name} has no values. Export the log again.")
            longest = max(rows.values(), key=lambda some: some.stop - some.start if type(some) is slice else some.size)
            if lost := lost_from_times(clock.seconds[longest], *(values[key][longest] for key in plan.position)):
                raise table.fault(column.name, int(longest.start if isinstance(longest, slice) else longest[0]), lost)
            return clock, rows
        except InputError as refusal:
            refusals.append(refusal)
    raise refusals[0]


def _rows_by_name(table: Table, plan: Plan, timed: NDArray[np.bool_], unnamed: str) -> dict[str, Rows]:
    names, codes = [""], np.zeros(len(timed), np.int32)
    for column in plan.columns.get("flight") or plan.columns.get("aircraft", []):
        names, codes = categories(table, column.name)
        if any(names):
            _check_names(table, column.name, names, codes)
            if "" in names and column.channel == "flight":
                refuse(
                    table, column.name, timed & (codes == names.index("")), "but other rows name theirs. Fill it in."
                )
            elif "" in names and len(names) == 2:  # one aircraft, which did not always send its name
                names, codes = [max(names)], np.zeros_like(codes)
            break
    rows = None
    if not timed.all() or (codes[1:] < codes[:-1]).any():
        keys = codes[timed].astype(np.min_scalar_type(len(names)))  # small integers sort in linear time
        rows = np.flatnonzero(timed)[np.argsort(keys, kind="stable")]
        codes = codes[rows]
    edges = np.searchsorted(codes, np.arange(len(names) + 1, dtype=codes.dtype))
    # Where each flight's rows already lie together, a slice saves copying them.
    return {
        name or unnamed: slice(start, end) if rows is None else rows[start:end]
        for name, start, end in zip(names, edges[:-1], edges[1:], strict=True)
        if start < end
    }


def _check_names(table: Table, column: str, names: list[str], codes: NDArray[np.int32]) -> None:
    for code, name in enumerate(names):
        if "\N{REPLACEMENT CHARACTER}" in name:
            refuse(table, column, codes == code, "which is not UTF-8 text. Save the file as CSV UTF-8.")
        if name.lower() in _TOTALS and (codes == code).sum() == 1:
            refuse(table, column, codes == code, "so this looks like a spreadsheet's row of totals. Delete it.")


def _track(track: dict[str, Floats], clock: Clock, plan: Plan) -> Track:
    if clock.wraps:
        track["time_s"] = _past_midnight(track["time_s"])
    if not plan.keeps_time and not plan.layout and _shares_seconds(track):
        track["time_s"] = track["time_s"][0] + spread(track["time_s"])
    track = _in_order(track)
    if clock.is_utc:
        track["utc_s"] = track["time_s"]
    if not plan.keeps_time:
        start_s = track["time_s"].min()
        track |= {name: track[name] - start_s for name in ("time_s", "received_s") if name in track}
    return track


def _past_midnight(time_s: Floats) -> Floats:
    """Times of day, in any order. The day is cut where the longest pause is."""
    ordered = np.sort(time_s)
    pauses_s = np.diff(ordered, prepend=ordered[-1] - DAY_S)
    return np.where(time_s < ordered[pauses_s.argmax()], time_s + DAY_S, time_s)


def _shares_seconds(track: Track) -> bool:
    """Whether the rows are in order, and faster than a clock that counts whole seconds."""
    steps_s = np.diff(track["time_s"])
    if np.count_nonzero(steps_s) > 0.6 * len(steps_s) or (steps_s % 1).any() or (steps_s < 0).any():
        return False
    _, one, other, *_ = track.values()
    moves = (np.diff(one) != 0) | (np.diff(other) != 0)
    return bool(4 * (moves & (steps_s == 0)).sum() > moves.sum() > 0)


def _in_order(track: dict[str, Floats]) -> dict[str, Floats]:
    """Samples in the order of arrival where that is known, else of time, however the table was sorted."""
    clock = track.get("received_s", track["time_s"])
    if (clock[1:] > clock[:-1]).all():
        return track
    order = np.argsort(clock, kind="stable")
    if "received_s" not in track and (tied := np.diff(clock[order]) == 0).any():
        ties = np.flatnonzero(np.append(tied, False) | np.append(False, tied))
        order[ties] = order[ties][np.lexsort([values[order[ties]] for values in list(track.values())[3::-1]])]
    return {name: values[order] for name, values in track.items()}
