"""The CSV files that the Crazyflie client writes, one for each log block."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from recognizers.contract import Floats, Track
from simharness.errors import InputError
from simharness.logs.cells import numbers
from simharness.logs.cfclient_sessions import WRAP_S, Stretch, sessions
from simharness.logs.crazyflie import FACTS, POSITION_COLUMNS, Block, no_position, track_of
from simharness.logs.source import Source, load, numbered
from simharness.logs.table import Header, Table, find_header, has_rows, read_table, written_names

FORMAT = "cfclient's CSV, as one file or a folder"

_VARIABLE = re.compile(r"[A-Za-z]\w*\.[A-Za-z_0-9]+")
_STAMP = re.compile(r"\d{8}T\d\d-\d\d-\d\d")
_MOST_DISORDER_S = 1.0  # a reboot and a new connection take longer
_MOST_GAP_AT_WRAP_S = 60.0
_MOST_REBOOTS_PER_ROW = 0.1
_LEAST_STEP_MS = 0.5  # the firmware's fastest loop takes 1 ms
_REMEDY = "In cfclient, add {} to a log block and write it to file. If another block has them, give the whole folder."


def recognizes(source: Source) -> bool:
    return _header(source) is not None


def read(source: Source) -> dict[str, Track]:
    stretches = list(_stretches(source))
    if not stretches:
        raise InputError(f"{source.path} has no rows of data under its header. In cfclient, start the log block too.")
    flights = _flights(source.path, stretches)
    return numbered(source.stem, [track for _, track in flights])


def describe(source: Source) -> dict[str, str | bool]:
    return FACTS


def read_folder(folder: Path) -> dict[str, Track]:
    """The blocks in a session's folder, or in the folders of `logdata`. Other files are passed over."""
    paths = sorted(path for depth in ("*", "*/*") for path in folder.glob(depth) if _may_be_block(path))
    stretches = [stretch for path in paths for stretch in _stretches(load(path))]
    if not stretches:
        raise InputError(f"{folder} is a folder with no recording and no data from cfclient. Give one log file.")
    by_name: dict[str, list[Track]] = {}
    for first, track in _flights(folder, stretches):
        by_name.setdefault((folder.resolve() / first.path.parent.relative_to(folder)).name, []).append(track)
    return {name: track for stem, tracks in by_name.items() for name, track in numbered(stem, tracks).items()}


def _may_be_block(path: Path) -> bool:
    """The client leaves an empty file if it is killed before its first write."""
    return path.name.lower().endswith((".csv", ".csv.gz")) and path.is_file() and path.stat().st_size > 0


def _flights(path: Path, stretches: Sequence[Stretch]) -> list[tuple[Stretch, Track]]:
    joined = [(session[0], track_of([stretch.block for stretch in session])) for session in sessions(stretches)]
    if flights := [(first, track) for first, track in joined if track]:
        return flights
    raise no_position(path, [stretch.block for stretch in stretches], _REMEDY)


def _header(source: Source) -> Header | None:
    header = find_header(source, _likeness)
    if header is None or POSITION_COLUMNS.intersection(header.names):
        return header
    variables = sum(bool(_VARIABLE.fullmatch(name)) for name in written_names(source, header))
    return header if 2 * variables >= sum(map(bool, header.names)) else None


def _likeness(names: Collection[str]) -> int:
    return len(names) - 1 if "timestamp" in names and "time_s" not in names else 0


def _stretches(source: Source) -> Iterator[Stretch]:
    """A file's rows, split where the vehicle was restarted."""
    # The client ends every line, so one without an end was cut, perhaps inside its last number.
    source = Source(source.path, source.data[: max(map(source.data.rfind, (b"\n", b"\r"))) + 1])
    if not (header := _header(source)) or not has_rows(source, header):
        return
    written = dict(zip(header.names, written_names(source, header), strict=True))
    variables = [name for name, text in written.items() if name in POSITION_COLUMNS or _VARIABLE.fullmatch(text)]
    table = read_table(source, header, ["timestamp", *variables], [])
    columns = numbers(table, ["timestamp", *variables])
    rows = np.flatnonzero(~np.isnan(columns["timestamp"]))
    if not len(rows):
        raise InputError(f"{source.path}: the column Timestamp has no values. Use the file that cfclient wrote.")
    time_s, edges = _unwrapped(table, columns["timestamp"], rows)
    wall_s = _opened_s(source.path)
    for start, end in pairwise(edges):
        block = Block(time_s[start:end], {written[name]: columns[name][rows[start:end]] for name in variables})
        yield Stretch(source.path, wall_s, block)
        wall_s += np.ptp(block.time_s)


def _unwrapped(table: Table, stamps_ms: Floats, rows: NDArray[np.intp]) -> tuple[Floats, list[int]]:
    """The seconds of these rows, counting on past the end of the 24-bit clock, and the edges of each boot's rows."""
    time_s = stamps_ms[rows] / 1000
    step_s = np.diff(time_s, prepend=time_s[0])
    if len(rows) > 1 and 0 < 1000 * np.median(np.abs(step_s[1:])) < _LEAST_STEP_MS:
        raise table.fault("timestamp", int(rows[1]), "too close to its neighbours for milliseconds. Convert it.")
    wraps = np.round(-step_s / WRAP_S) * (np.abs(np.abs(step_s) - WRAP_S) < _MOST_GAP_AT_WRAP_S)
    rebooted = np.flatnonzero(step_s + wraps * WRAP_S < -_MOST_DISORDER_S)
    if len(rebooted) > max(1, _MOST_REBOOTS_PER_ROW * len(rows)):
        raise table.fault("timestamp", int(rows[rebooted[0]]), "and many more are out of order. Sort the rows by it.")
    return time_s + np.cumsum(wraps) * WRAP_S, [0, *rebooted.tolist(), len(rows)]


def _opened_s(path: Path) -> float:
    """When the client opened the file, by its name; NaN if it was renamed."""
    with suppress(IndexError, ValueError):
        return datetime.strptime(_STAMP.findall(path.name)[-1], "%Y%m%dT%H-%M-%S").replace(tzinfo=UTC).timestamp()
    return np.nan
