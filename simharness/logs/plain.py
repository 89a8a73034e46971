"""A CSV table in the shared columns, with one flight or many."""

from collections.abc import Collection
from difflib import get_close_matches

import numpy as np
from numpy.typing import NDArray

from recognizers.contract import Floats, Track
from simharness.errors import InputError
from simharness.logs.cells import categories, check_degrees, check_seconds, numbers, refuse
from simharness.logs.source import Source
from simharness.logs.table import Header, Table, find_header, read_table

FORMAT = "CSV with the columns time_s, latitude and longitude (or east_m and north_m), altitude_m and optionally flight"

_GEOGRAPHIC = ("time_s", "latitude", "longitude", "altitude_m")
_LOCAL = ("time_s", "east_m", "north_m", "altitude_m")
# How other programs' names for these columns start. They find the header and shape the advice, and are never read.
_STEMS = {
    "time_s": "time",
    "latitude": "lat",
    "longitude": "lon",
    "east_m": "east",
    "north_m": "north",
    "altitude_m": "alt",
}
_UNITS = {"time_s": "seconds", "latitude": "decimal degrees", "longitude": "decimal degrees"}
# A column named with a unit is a channel, so text in it is a mistake; any other may be a note.
_CHANNEL_ENDINGS = ("_s", "_m", "_mps", "_mps2", "_deg", "_dps", "latitude", "longitude")
_TOTALS = ("total", "totals", "grand total", "sum", "average")


def recognizes(source: Source) -> bool:
    return find_header(source, _likeness) is not None


def read(source: Source) -> dict[str, Track]:
    header = find_header(source, _likeness)
    assert header is not None
    required = _required_columns(source, header)
    further = [name for name in header.names if name and name not in (*required, "flight")]
    channels = [name for name in further if name.endswith(_CHANNEL_ENDINGS)]
    notes = [name for name in further if name not in channels and further.count(name) == 1]
    table = read_table(source, header, [*required, *channels], [*notes, *({"flight"} & {*header.names})])
    columns = numbers(table, [*required, *channels, *notes], optional=notes)
    columns = {name: values for name, values in columns.items() if name in required or not np.isnan(values).all()}
    _check_values(table, columns, required)
    timed = ~np.isnan(columns["time_s"])
    return {
        name: _in_order({channel: values[rows] for channel, values in columns.items()})
        for name, rows in _rows_of_flights(table, timed, source.stem).items()
    }


def describe(source: Source) -> dict[str, bool]:
    return {"own_flights": True}


def _likeness(names: Collection[str]) -> int:
    """How much a line looks like the header. One near name is not enough: a title may have that."""
    near = sum(any(name.startswith(stem) for name in names) for stem in _STEMS.values())
    points = near + sum(name in names for name in (*_STEMS, "flight"))
    return points if points > 1 and near else 0


def _required_columns(source: Source, header: Header) -> tuple[str, ...]:
    required = max(
        _GEOGRAPHIC, _LOCAL, key=lambda names: (sum(name in header.names for name in names), _near(names, header))
    )
    others = [name for name in header.names if name and name not in (*required, "flight")]
    advice = [_advice(name, others) for name in required if name not in header.names]
    if advice:
        raise InputError(f"{source.path}, line {header.line}: {' '.join(advice)} The format is {FORMAT}.")
    return required


def _near(required: Collection[str], header: Header) -> int:
    return sum(name.startswith(_STEMS[wanted]) for wanted in required for name in header.names)


def _advice(missing: str, others: Collection[str]) -> str:
    rivals = tuple(stem for name, stem in _STEMS.items() if name != missing)
    others = [name for name in others if not name.startswith(rivals)]
    alike = [name for name in others if _STEMS[missing] in name] or get_close_matches(missing, others, cutoff=0.7)
    if not alike:
        return f"There is no column {missing}."
    alike.sort(key=lambda name: not name.startswith(_STEMS[missing]))
    unit = _UNITS.get(missing, "metres")
    return f"There is no column {missing}: if '{alike[0]}' is in {unit}, rename it to {missing}; if not, convert it."


def _check_values(table: Table, columns: dict[str, Floats], required: tuple[str, ...]) -> None:
    for name in required[:3]:
        if np.isnan(columns[name]).all():
            raise InputError(f"{table.path}: the column {name} has no values. Export the log again with them.")
    check_seconds(table, "time_s", columns["time_s"])
    if required == _GEOGRAPHIC:
        check_degrees(table, columns["latitude"], columns["longitude"])
        columns["longitude"][columns["longitude"] > 180] -= 360


def _rows_of_flights(table: Table, timed: NDArray[np.bool_], unnamed: str) -> dict[str, NDArray[np.intp] | slice]:
    names, codes = categories(table, "flight") if "flight" in table.cells else ([""], np.zeros(len(timed), np.int32))
    if names == [""]:
        names = [unnamed]
    elif "" in names:
        refuse(table, "flight", timed & (codes == names.index("")), "but other rows name theirs. Fill it in.")
    for code, name in enumerate(names):
        if "\N{REPLACEMENT CHARACTER}" in name and "flight" in table.cells:
            refuse(table, "flight", codes == code, "which is not UTF-8 text. Save the file as CSV UTF-8.")
        if name.lower() in _TOTALS and (codes == code).sum() == 1:
            refuse(table, "flight", codes == code, "so this looks like a spreadsheet's row of totals. Delete it.")
    rows = None
    if not timed.all() or (codes[1:] < codes[:-1]).any():
        rows = np.flatnonzero(timed)[np.argsort(codes[timed], kind="stable")]
        codes = codes[rows]
    edges = np.searchsorted(codes, np.arange(len(names) + 1, dtype=codes.dtype))
    # Where each flight's rows already lie together, a slice saves copying them.
    return {
        name: slice(start, end) if rows is None else rows[start:end]
        for name, start, end in zip(names, edges[:-1], edges[1:], strict=True)
        if start < end
    }


def _in_order(track: dict[str, Floats]) -> Track:
    """Samples in the order of arrival where that is known, else of time, however the table was sorted."""
    clock = track.get("received_s", track["time_s"])
    if (clock[1:] > clock[:-1]).all():
        return track
    order = np.argsort(clock, kind="stable")
    if "received_s" not in track and (np.diff(clock[order]) == 0).any():
        order = np.lexsort(list(track.values())[3::-1])
    return {name: values[order] for name, values in track.items()}
