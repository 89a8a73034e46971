"""Flight logs from other people's devices and programs, read into tracks."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

from recognizers.contract import Track
from simharness.errors import InputError
from simharness.logs import cfclient, garmin, nanobench, plain, usd, xplane
from simharness.logs.log import Log, LogFlight
from simharness.logs.source import NoPosition, Source, load

__all__ = ["READERS", "Log", "LogFlight", "NoPosition", "Reader", "open_log", "read_log"]


class Reader(Protocol):
    """A module that reads one format."""

    FORMAT: str

    def recognizes(self, source: Source) -> bool: ...

    def read(self, source: Source) -> dict[str, Track]: ...


# The first to recognize a file reads it, so the least particular comes last.
READERS: tuple[Reader, ...] = (usd, xplane, garmin, cfclient, nanobench, plain)


def read_log(path: str | Path, columns: Mapping[str, str] | None = None) -> dict[str, Track]:
    """A log's tracks as they were written, by name, in the file's order. The content decides the format.

    `columns` says what a table's columns hold, as in {"altitude": "altitude_ft"}. A folder is read as cfclient's.
    """
    return _read(Path(path), columns)[1]


def open_log(path: str | Path, columns: Mapping[str, str] | None = None, kind: str | None = None) -> Log:
    """A log's flights, cleaned. `kind` is the kind of vehicle, and overrules what the log says."""
    from simharness.logs.cleaning import cleaned_log  # loads numba

    format_name, tracks, facts = _read(Path(path), columns)
    return cleaned_log(Path(path), format_name, tracks, facts | ({"kind": kind} if kind else {}))


def _read(path: Path, columns: Mapping[str, str] | None) -> tuple[str, dict[str, Track], dict[str, Any]]:
    if path.is_dir():
        return cfclient.FORMAT, cfclient.read_folder(path), {"kind": "quadrotor"}
    source = load(path, columns)
    for reader in READERS:
        if reader.recognizes(source):
            return reader.FORMAT, reader.read(source), dict(getattr(reader, "describe", lambda _: {})(source))
    formats = "; ".join(reader.FORMAT for reader in READERS)
    raise InputError(f"{path} is not in a format that can be read. These are, as UTF-8 text or gzipped: {formats}.")
