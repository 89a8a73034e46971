"""A table's cells as numbers or as names. What could be read in two ways is refused."""

import unicodedata
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from recognizers.contract import Floats
from simharness.logs.table import MAYBE_THOUSANDS, Table

MISSING = r"^(?i:|nan|na|n/a|#n/a|null|none|-+)$|\x{fffd}"
_NUMBER = r"^[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?$"
_MOST_SECONDS = 1e11  # Unix time passed this in 1973 if counted in milliseconds


def numbers(table: Table, names: Sequence[str], optional: Collection[str] = ()) -> dict[str, Floats]:
    """Columns as floats, NaN where a value is missing. An `optional` one that holds text is left out."""
    values: dict[str, Floats] = {}
    untidy: dict[str, pa.ChunkedArray] = {}
    for name in names:
        with suppress(pa.ArrowInvalid):
            values[name] = floats(table.cells[name])
            continue
        text = _tidied(table.cells[name])
        row = _first(pc.invert(pc.match_substring_regex(text, _NUMBER)))
        if row is None:
            untidy[name] = text
        elif name not in optional:
            advice = "Write it without a unit or a mark between thousands, or leave the cell empty."
            raise table.fault(name, row, f"which is not a number. {advice}")
    _check_decimal_commas(table, untidy, [name for name in (*values, *untidy) if name not in optional])
    values |= {name: floats(pc.replace_substring(text, ",", ".")) for name, text in untidy.items()}
    for name, column in values.items():
        if name not in optional:
            refuse(table, name, np.isinf(column), "which is not a finite number. Correct it or leave the cell empty.")
    return {name: values[name] for name in names if name in values}


def categories(table: Table, name: str) -> tuple[list[str], NDArray[np.int32]]:
    """A column's distinct texts in order of appearance, and which of them each row has."""
    return coded(table.cells[name])


def coded(cells: pa.ChunkedArray | pa.Array) -> tuple[list[str], NDArray[np.int32]]:
    chunks = _chunks(pc.dictionary_encode(cells, null_encoding="encode"))
    dictionary = pc.cast(chunks[-1].dictionary, pa.string())
    texts = [unicodedata.normalize("NFC", (text or "").strip()) for text in dictionary.to_pylist()]
    distinct: dict[str, int] = {}
    merged = np.array([distinct.setdefault(text, len(distinct)) for text in texts], dtype=np.int32)
    codes = _joined([chunk.indices for chunk in chunks])
    return list(distinct), codes if len(distinct) == len(texts) else merged[codes]


def refuse(table: Table, name: str, wrong: NDArray[np.bool_], problem: str) -> None:
    """Stop at the first wrong row, if there is one."""
    if wrong.any():
        raise table.fault(name, int(wrong.argmax()), problem)


def check_seconds(table: Table, name: str, time_s: Floats, remedy: str = "divide it by 1000") -> None:
    advice = f"If it counts milliseconds, {remedy}."
    refuse(table, name, time_s > _MOST_SECONDS, f"which is too large for seconds. {advice}")


def check_degrees(
    table: Table, latitude: Floats, longitude: Floats, names: tuple[str, str] = ("latitude", "longitude")
) -> None:
    advice = "Give decimal degrees. Check for a lost decimal mark, a row of totals, or swapped columns."
    refuse(table, names[0], (latitude < -90) | (latitude > 90), f"outside -90 to 90. {advice}")
    refuse(table, names[1], (longitude < -180) | (longitude > 360), f"outside -180 to 360. {advice}")


def floats(cells: pa.ChunkedArray | pa.Array) -> Floats:
    return _joined(_chunks(pc.cast(cells, pa.float64(), safe=False)))


def _chunks(cells: pa.ChunkedArray | pa.Array) -> list[pa.Array]:
    return cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]


def _joined(chunks: Sequence[pa.Array]) -> NDArray[Any]:
    """`to_numpy` imports pandas, which takes longer than reading most logs, so it is kept for missing values."""
    return np.concatenate(
        [chunk.to_numpy(zero_copy_only=False) if chunk.null_count else np.from_dlpack(chunk) for chunk in chunks]
    )


def _tidied(text: pa.ChunkedArray) -> pa.ChunkedArray:
    text = pc.replace_substring(pc.utf8_trim(text, ' \t\xa0"'), "\N{MINUS SIGN}", "-")
    return pc.if_else(pc.match_substring_regex(text, MISSING), None, text)


def _first(mask: pa.ChunkedArray) -> int | None:
    row: int = pc.index(mask, True).as_py()
    return row if row >= 0 else None


def _check_decimal_commas(table: Table, untidy: dict[str, pa.ChunkedArray], needed: Sequence[str]) -> None:
    """A comma is a decimal mark if some value proves it and no other value has a point."""
    commas = {name: pc.match_substring(text, ",") for name, text in untidy.items() if name in needed}
    first = next(((name, row) for name, mask in commas.items() if (row := _first(mask)) is not None), None)
    proven = table.decimal_mark == ","
    if first is None and not proven:
        return
    advice = "Save the numbers with one kind of decimal mark and no mark between thousands."
    if (
        first
        and not proven
        and not any(
            pc.any(pc.and_not(mask, pc.match_substring_regex(untidy[name], MAYBE_THOUSANDS))).as_py()
            for name, mask in commas.items()
        )
    ):
        raise table.fault(*first, f"where the comma could mark decimals or thousands. {advice}")
    for name in needed:
        cells = table.cells[name]
        if pa.types.is_string(cells.type) and (row := _first(pc.match_substring(cells, "."))) is not None:
            raise table.fault(name, row, f"but other numbers have a decimal comma. {advice}")
