"""Delimited text as devices and spreadsheets save it: find the header, split the cells, and know each row's line."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from pyarrow import csv as arrow_csv

from simharness.errors import InputError
from simharness.logs.source import Source

MAYBE_THOUSANDS = r"^[+-]?[1-9]\d{0,2},\d{3}$"

_SEPARATORS = ",;\t|"
_MOST_TITLE_LINES = 100
_MOST_DAMAGED_SHARE = 0.2
_LINE_END = re.compile(r"\r\n|\r|\n")
# JSON, XML and binary logs, which also name their fields; and rows of data, which only cost time.
_NOT_A_HEADER = re.compile(r'^\s*[\[{<]|":|[\x01-\x08]|\w\0\w\0|\d[.,]\d{3}')


class Header(NamedTuple):
    line: int  # from 1
    separator: str
    names: list[str]  # as `column_name` gives them
    width: int  # cells in a row of data


def column_name(cell: str) -> str:
    """One spelling for `time_s`, `TIME_S` and `Time (s)`."""
    return re.sub(r"[\W_]+", "_", cell.lower()).strip("_")


def find_header(
    source: Source, score: Callable[[Collection[str]], int], separators: str = _SEPARATORS
) -> Header | None:
    """The first of the opening lines whose names score highest, if any scores at all."""
    lines = _opening_lines(source.head)
    best, best_score = None, 0
    for index, separator, names in _lines_of_names(source.head, separators):
        if (points := score(names)) > best_score:
            width = _width(names, lines[index + 1 : index + 21], separator)
            best, best_score = Header(index + 1, separator, list(names), width), points
    return best


@lru_cache(maxsize=1)  # each reader of tables looks for its header in turn
def _lines_of_names(head: str, separators: str) -> list[tuple[int, str, tuple[str, ...]]]:
    found = []
    for index, line in enumerate(_opening_lines(head)[:_MOST_TITLE_LINES]):
        if not _NOT_A_HEADER.search(line):
            separator = max(separators, key=line.count)
            found.append((index, separator, tuple(column_name(cell) for cell in _split(line, separator))))
    return found


@lru_cache(maxsize=1)
def _opening_lines(head: str) -> list[str]:
    return _LINE_END.split(head, _MOST_TITLE_LINES + 20)[: _MOST_TITLE_LINES + 20]


def written_names(source: Source, header: Header) -> list[str]:
    """The header's names as the file spells them."""
    line = _LINE_END.split(source.head, header.line)[header.line - 1]
    return [cell.strip(' \t\xa0"') for cell in _split(line, header.separator)]


def has_rows(source: Source, header: Header) -> bool:
    return any(line.strip() for line in _LINE_END.split(source.head, header.line)[header.line :])


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator), [])


def _width(names: Sequence[str], lines: Sequence[str], separator: str) -> int:
    """A separator may trail the header alone, or the rows alone."""
    rows = [_split(line, separator) for line in lines if line.strip()]
    named = max(index for index, name in enumerate(names, 1) if name)
    widths = Counter(len(row) for row in rows if len(row) >= named and not "".join(row[len(names) :]).strip())
    return widths.most_common(1)[0][0] if widths else len(names)


@dataclass(frozen=True)
class Table:
    """The cells under a header: floats where they were plainly that, else text."""

    path: Path
    header: Header
    body: memoryview
    cells: dict[str, pa.ChunkedArray]
    decimal_mark: str = "."  # of the cells that are floats

    def fault(self, name: str, row: int, problem: str) -> InputError:
        """An error that points at one cell."""
        rows = (record for record in _records(self.path, self.header, self.body) if len(record[1]) == self.header.width)
        line, cells = next(islice(rows, row, None))
        value = cells[self.header.names.index(name)].strip()
        return InputError(f"{self.path}, line {line}: {name} is {value[:60]!r}, {problem}")


def read_table(
    source: Source, header: Header, numeric: Sequence[str], text: Sequence[str], damage_expected: bool = False
) -> Table:
    """The named columns. With `damage_expected`, a few rows of the wrong length are left out instead of refused."""
    types = dict.fromkeys(numeric, pa.float64()) | dict.fromkeys(text, pa.string())
    for name in types:
        if header.names.count(name) > 1:
            raise InputError(f"{source.path}, line {header.line}: two columns are called {name}. Rename or delete one.")
    body = _body(source, header)
    mark = _decimal_mark(source, header, numeric)
    try:
        columns = _parse(body, header, types, decimal_mark=mark)
    except pa.ArrowInvalid:
        mark = "."
        columns = _parse_untidy(source.path, body, header, list(types), damage_expected)
    if not columns.num_rows:
        raise InputError(f"{source.path} has no rows of data under its header on line {header.line}.")
    return Table(source.path, header, body, dict(zip(types, columns.columns, strict=True)), mark)


def _decimal_mark(source: Source, header: Header, numeric: Sequence[str]) -> str:
    """A comma if the first rows prove it, which spares reading the numbers as text."""
    rows = (_split(line, header.separator) for line in _opening_lines(source.head)[header.line :][:20])
    cells = (
        cell for row in rows for name, cell in zip(header.names, row, strict=False) if "," in cell and name in numeric
    )
    return "," if any(not re.match(MAYBE_THOUSANDS, cell.strip()) for cell in cells) else "."


def _parse_untidy(path: Path, body: memoryview, header: Header, names: list[str], damage_expected: bool) -> pa.Table:
    """Every column as text, passing over empty rows."""
    ragged = 0

    def skip_ragged(row: arrow_csv.InvalidRow) -> str:
        nonlocal ragged
        if not row.text.strip(f" \t`\x1a{header.separator}"):
            return "skip"
        ragged += 1
        return "skip" if damage_expected and not _LINE_END.search(row.text) else "error"

    try:
        columns = _parse(body, header, dict.fromkeys(names, pa.string()), skip_ragged)
    except pa.ArrowInvalid as error:
        raise _ragged_row(path, header, body) or InputError(f"{path} is not a table: {error}") from None
    if ragged > _MOST_DAMAGED_SHARE * columns.num_rows and (refusal := _ragged_row(path, header, body)):
        raise refusal
    return columns


def _body(source: Source, header: Header) -> memoryview:
    """The whole lines under the header, as valid UTF-8. A card that loses power leaves NULs and half a line."""
    data = source.data.replace(b"\0", b"") if b"\0" in source.data else source.data
    if not data.isascii():
        data = data.decode("utf-8", errors="replace").encode()
    header_end = next(islice(re.finditer(rb"\r\n|\r|\n|\Z", data), header.line - 1, None)).end()
    body = memoryview(data)[header_end:]
    body = body[: len(body) - _cut_off_bytes(body, header)]
    if data.find(b'"', header_end) >= 0 and data.count(b'"', header_end, header_end + len(body)) % 2:
        # A quote that never closes would swallow the rest of the file without a word.
        for _ in _records(source.path, header, body, strict=True):
            pass
    return body


def _cut_off_bytes(body: memoryview, header: Header) -> int:
    """The length of a last line that stops short: it has no line end, and lacks cells or the end of its last one."""
    lines = _LINE_END.split(bytes(body[-(2**16) :]).decode("utf-8", errors="ignore"))
    if len(lines) < 2 or not lines[-1]:
        return 0
    above, last = (_split(line, header.separator) or [""] for line in lines[-2:])
    whole_part = re.split(r"[.,]", above[-1])[0]
    last_cell_cut = last[-1].strip() and last[-1] != whole_part and whole_part.startswith(last[-1])
    return len(lines[-1].encode()) if len(last) < header.width or last_cell_cut or lines[-1].count('"') % 2 else 0


def arrow_file(data: bytes | memoryview) -> pa.BufferReader:
    """A copy in Arrow's memory. A thread of Arrow's that lets go of Python's aborts an interpreter that is exiting."""
    copy = pa.allocate_buffer(len(data))
    pa.FixedSizeBufferWriter(copy).write(data)
    return pa.BufferReader(copy)


def _parse(
    body: memoryview,
    header: Header,
    types: dict[str, pa.DataType],
    on_ragged: Callable[..., str] | None = None,
    decimal_mark: str = ".",
) -> pa.Table:
    keys = [str(header.names.index(name)) for name in types]
    if not body:
        return pa.table({key: [] for key in keys})
    # A Python handler rules out threads, which may still hold it while the interpreter exits.
    careful = on_ragged is not None
    return arrow_csv.read_csv(
        arrow_file(body),
        arrow_csv.ReadOptions(column_names=[str(index) for index in range(header.width)], use_threads=not careful),
        arrow_csv.ParseOptions(delimiter=header.separator, newlines_in_values=careful, invalid_row_handler=on_ragged),
        arrow_csv.ConvertOptions(
            include_columns=keys,
            column_types=dict(zip(keys, types.values(), strict=True)),
            check_utf8=False,
            decimal_point=decimal_mark,
            null_values=[" " * width for width in range(16)],  # Garmin pads its empty cells
            strings_can_be_null=True,
        ),
    )


def _records(path: Path, header: Header, body: memoryview, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line that it starts on. Arrow does not count lines, so errors take this slow way."""
    text = io.TextIOWrapper(io.BytesIO(body), encoding="utf-8", newline="")
    reader = csv.reader(text, delimiter=header.separator, strict=strict)
    line = header.line + 1
    try:
        for cells in reader:
            yield line, cells
            line = header.line + reader.line_num + 1
    except csv.Error:
        raise InputError(f"{path}, line {line}: a cell does not end. Close its quote, or delete the line.") from None


def _ragged_row(path: Path, header: Header, body: memoryview) -> InputError | None:
    for line, cells in _records(path, header, body):
        if len(cells) != header.width and "".join(cells).strip():
            return InputError(
                f"{path}, line {line}: {header.separator.join(cells)[:80]!r} has {len(cells)} cells, but the table "
                f"has {header.width}. Complete or delete the line; put quotes around a cell with "
                f"{header.separator!r} in it."
            )
    return None
