"""A table that gives videos their labels."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from recognizers.contract import Floats
from simharness.errors import InputError
from simharness.jobs.importing.names import PARTS
from simharness.jobs.importing.spreadsheets import as_meant
from simharness.logs.cells import categories, numbers, refuse
from simharness.logs.source import Source, load
from simharness.logs.table import Header, Table, find_header, read_table

_UNITS = ("", "_s", "_sec", "_secs", "_seconds", "_m_ss", "_mm_ss")
# By meaning, the names that a column may have. The first that is there counts.
COLUMNS = {
    "file": ("file", "file_name", "filename", "path", "file_path", "filepath", "video_path", "video", "clip"),
    "label": ("label", "class", "class_name", "action", "maneuver", "manoeuvre", "category"),
    "start": tuple(name + unit for name in ("start", "start_time", "begin", "from") for unit in _UNITS),
    "end": tuple(name + unit for name in ("end", "end_time", "stop", "to") for unit in _UNITS),
    "part": ("split", "subset"),
    "scene": ("scene",),
    "flight": ("flight",),
}
_CLOCK = re.compile(r"(?:(\d+):(?=[0-5]\d:))?(\d+):([0-5]\d(?:[.,]\d+)?)")
_FORMAT = "a CSV file in UTF-8 whose header names the columns file and label, and optionally start and end"


class Row(NamedTuple):
    file: str
    label: str  # empty where the file is listed without one
    start_s: float
    end_s: float  # infinite for the end of the video
    part: str
    scene: str


@dataclass(frozen=True)
class LabelFile:
    table: Table
    names: dict[str, str]  # of the columns, by meaning
    rows: dict[int, Row]  # by their place in the table

    def fault(self, column: str, row: int, problem: str) -> InputError:
        return self.table.fault(self.names[column], row, problem)


def is_label_file(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0 and find_header(load(path), _likeness) is not None


def read_label_file(path: Path) -> LabelFile:
    # A last line with no line end is whole here, whereas in a log it may have been cut off.
    source = Source(path, load(path).data + b"\n")
    if not (header := find_header(source, _likeness)):
        raise InputError(f"{path} is not a label file. That is {_FORMAT}.")
    names = columns_among(header.names, COLUMNS)
    _require_times(path, header, names)
    table = read_table(source, header, [], list(names.values()))
    texts = {key: texts_of(table, names.get(key)) for key in ("file", "label", "part", "scene", "flight")}
    start_s, end_s = _times(table, names)
    rows = {}
    for row, (file, label, part, scene, flight) in enumerate(zip(*texts.values(), strict=True)):
        if label and not file:
            raise table.fault(names["file"], row, "but the row has a label. Name the video in every row.")
        if part and part.lower() not in PARTS:
            raise table.fault(names["part"], row, "which is not train, validation or test.")
        if file:  # clips of one flight show one scene, and belong on one side of a split
            rows[row] = Row(file, label, start_s[row], end_s[row], PARTS.get(part.lower(), ""), scene or flight)
    return LabelFile(table, names, rows)


def columns_among(names: Collection[str], meanings: Mapping[str, Sequence[str]]) -> dict[str, str]:
    found = {key: next((name for name in known if name in names), None) for key, known in meanings.items()}
    return {key: name for key, name in found.items() if name}


def _likeness(names: Collection[str]) -> int:
    found = columns_among(names, COLUMNS)
    return len(found) if "file" in found and "label" in found else 0


def _require_times(path: Path, header: Header, names: dict[str, str]) -> None:
    """Times that went unread would stretch each label over its whole video."""
    for key in ("start", "end"):
        if key not in names and (alike := [name for name in header.names if re.search(rf"(^|_){key}", name)]):
            if alike == [f"flight_{key}_s"]:  # where an exported clip lay in its flight
                continue
            raise InputError(
                f"{path}, line {header.line}: if '{alike[0]}' is a time in the video, in seconds or m:ss, rename it "
                f"to {key}. If not, convert or delete it."
            )
    if ("start" in names) != ("end" in names):
        raise InputError(f"{path}, line {header.line}: give both of the columns start and end, or neither.")


def texts_of(table: Table, name: str | None) -> list[str]:
    if name is None:
        return [""] * len(next(iter(table.cells.values())))
    texts, codes = categories(table, name)
    garbled = np.array(["\N{REPLACEMENT CHARACTER}" in text for text in texts])
    refuse(table, name, garbled[codes], "which is not UTF-8 text. Save the file as CSV UTF-8.")
    return [as_meant(texts[code]) for code in codes]


def _times(table: Table, names: dict[str, str]) -> tuple[list[float], list[float]]:
    count = len(table.cells[names["file"]])
    if "start" not in names:
        return [0.0] * count, [np.inf] * count
    columns = [names["start"], names["end"]]
    minutes_s: dict[str, Floats] = {}
    seconds = {}
    for name in columns:
        cells = texts_of(table, name)
        clocks = [_CLOCK.fullmatch(cell) for cell in cells]
        wrong = np.array([":" in cell and not clock for cell, clock in zip(cells, clocks, strict=True)])
        refuse(table, name, wrong, "which is not a time such as 75.5 or 1:15.5.")
        minutes_s[name] = np.array([3600 * int(each[1] or 0) + 60 * int(each[2]) if each else 0.0 for each in clocks])
        rest = [clock[3] if clock else cell or None for cell, clock in zip(cells, clocks, strict=True)]
        seconds[name] = pa.chunked_array([rest], pa.string())
    values = numbers(replace(table, cells=seconds), columns)
    start_s = np.nan_to_num(values[columns[0]] + minutes_s[columns[0]], nan=0.0)
    end_s = np.nan_to_num(values[columns[1]] + minutes_s[columns[1]], nan=np.inf)
    refuse(table, columns[0], start_s < 0, "which is before the video begins.")
    refuse(table, columns[1], end_s <= start_s, "which is not after the start.")
    return start_s.tolist(), end_s.tolist()


def path_parts(path: str) -> tuple[str, ...]:
    """As a label file's path is compared with a real one."""
    return tuple(part for part in path.casefold().replace("\\", "/").split("/") if part not in ("", "."))
