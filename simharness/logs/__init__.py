"""Flight logs from other people's devices and programs, read into tracks."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from recognizers.contract import Track
from recognizers.thresholds import KINDS, QUADROTOR
from simharness.errors import InputError, suggestion
from simharness.logs import (
    cfclient,
    dataflash,
    fr24_playback,
    garmin,
    gpx,
    igc,
    kml,
    nanobench,
    parquet,
    plain,
    readsb,
    tlog,
    traffic_json,
    ulog,
    usd,
    xplane,
)
from simharness.logs.columns import checked_mapping
from simharness.logs.log import Log, LogFlight, Reading
from simharness.logs.source import NoPosition, Source, load

__all__ = ["READERS", "Log", "LogFlight", "NoPosition", "Reader", "open_log", "read_log"]


class Reader(Protocol):
    """A module that reads one format. It may also have `describe(source)`, for the further fields of a `Reading`."""

    FORMAT: str

    def recognizes(self, source: Source) -> bool: ...

    def read(self, source: Source) -> dict[str, Track]: ...


# The first to recognize a file reads it, so the least particular comes last.
READERS: tuple[Reader, ...] = (
    *(parquet, usd, ulog, dataflash, tlog),
    *(kml, gpx, readsb, fr24_playback, traffic_json, igc),
    *(xplane, garmin, cfclient, nanobench, plain),
)
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


def read_log(path: str | Path, columns: Mapping[str, str] | None = None) -> dict[str, Track]:
    """A log's tracks as they were written, by name, in the file's order. The content decides the format.

    `columns` says what a table's columns hold, as in {"altitude": "altitude_ft"}. A folder is read as cfclient's.
    """
    return _read(Path(path), columns).tracks


def open_log(path: str | Path, columns: Mapping[str, str] | None = None, kind: str | None = None) -> Log:
    """A log's flights, cleaned. `kind` is the kind of vehicle, and overrules what the log says."""
    from simharness.logs.cleaning import cleaned_log  # loads numba

    if kind is not None and kind not in KINDS:
        raise InputError(f"'{kind}' is not a kind of vehicle. {suggestion(kind, KINDS)}")
    reading = _read(Path(path), columns)
    return cleaned_log(Path(path), replace(reading, kind=kind or reading.kind))


def _read(path: Path, columns: Mapping[str, str] | None) -> Reading:
    mapping = checked_mapping(columns or {})
    if path.is_dir():
        return Reading(cfclient.read_folder(path), {}, [], cfclient.FORMAT, kind=QUADROTOR)
    source = load(path, mapping)
    for reader in (plain,) if plain.is_mapped(source) else READERS:
        if reader.recognizes(source):
            tracks = reader.read(source)
            facts = reader.describe(source) if hasattr(reader, "describe") else {}
            return Reading(tracks, source.dropped, source.notes, **{"format": reader.FORMAT, **facts})
    if path.suffix.lower() in _WORKBOOKS:
        raise InputError(f"{path} is a spreadsheet's workbook. Save the sheet as CSV UTF-8.")
    formats = "; ".join(reader.FORMAT for reader in READERS)
    raise InputError(f"{path} is not in a format that can be read. These are, as UTF-8 text or gzipped: {formats}.")
