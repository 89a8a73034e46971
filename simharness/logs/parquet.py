"""A Parquet table, read by the names of its columns as a CSV table is."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from recognizers.contract import Track
from simharness.errors import InputError
from simharness.logs.source import MAX_BYTES, Source
from simharness.logs.table import Header, Table, arrow_file, column_name
from simharness.logs.table_clock import is_temporal
from simharness.logs.table_plan import Plan, plan_for
from simharness.logs.table_tracks import tracks_of

FORMAT = "Parquet with the same columns as a CSV table"


class _Table(Table):
    def fault(self, name: str, row: int, problem: str) -> InputError:
        return InputError(f"{self.path}, row {row + 1}: {name} is {str(self.cells[name][row])[:60]!r}, {problem}")


def recognizes(source: Source) -> bool:
    return source.data.startswith(b"PAR1")


def read(source: Source) -> dict[str, Track]:
    with _opened(source) as file:
        plan = _plan(source, file)
        names = [column_name(name) for name in file.schema_arrow.names]
        written = dict(zip(names, file.schema_arrow, strict=True))
        loose = [name for name in plan.loose if not pa.types.is_nested(written[name].type)]
        wanted = [*plan.numeric, *plan.text, *loose]
        if twice := [name for name in wanted if names.count(name) > 1]:
            raise InputError(f"{source.path}: two columns are called {twice[0]}. Rename or delete one.")
        if not file.metadata.num_rows:
            raise InputError(f"{source.path} has no rows of data.")
        if 8 * file.metadata.num_rows * len(wanted) > MAX_BYTES:
            raise InputError(f"{source.path} holds more than {MAX_BYTES // 2**30} GiB. Split it into smaller files.")
        columns = file.read([written[name].name for name in wanted])
        clocks = [column.name for column in plan.columns["time_s"]]
        cells = {name: _cells(columns[written[name].name], name in clocks) for name in wanted}
    table = _Table(source.path, Header(0, "", names, len(names)), memoryview(b""), cells)
    return tracks_of(source, table, replace(plan, loose=loose))


def describe(source: Source) -> dict[str, str | bool]:
    with _opened(source) as file:
        return _plan(source, file).facts("Parquet")


@contextmanager
def _opened(source: Source) -> Iterator["pa.parquet.ParquetFile"]:
    from pyarrow import parquet

    try:
        yield parquet.ParquetFile(arrow_file(source.data))
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{source.path} cannot be read as a Parquet table ({error}). Export it again.") from None


def _plan(source: Source, file: "pa.parquet.ParquetFile") -> Plan:
    return plan_for(source, [column_name(name) for name in file.schema_arrow.names], str(source.path))


def _cells(column: pa.ChunkedArray, is_clock: bool) -> pa.ChunkedArray:
    """Numbers, a clock's timestamps or durations, or text."""
    kind = column.type
    if pa.types.is_floating(kind) or pa.types.is_integer(kind) or (is_clock and is_temporal(column)):
        return column
    return pc.cast(column, pa.string())
