"""JSON within limits, and columns of numbers from it."""

import codecs
from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic_core import from_json

from recognizers.contract import Floats
from simharness.errors import InputError
from simharness.logs.samples import check_document_size
from simharness.logs.source import Source


def opens_with(source: Source, bracket: str, *keys: str) -> bool:
    """Whether the file starts as JSON does, and soon has all these keys."""
    head = source.head.lstrip()
    return head.startswith(bracket) and all(f'"{key}"' in head for key in keys)


def parse(source: Source, lines: bool = False) -> Any:
    """With `lines`, a list of the values on each line. The parser stops at 200 levels of nesting."""
    data = source.data.removeprefix(codecs.BOM_UTF8).strip(b"\0")
    check_document_size(source, data, b",[{")
    if lines:
        data = b"[%b]" % b",\n".join(line for line in data.splitlines() if line.strip())
    try:
        return from_json(data)
    except ValueError as error:
        raise InputError(f"{source.path} is damaged or cut-off JSON: {error}. Download it again.") from None


def at(value: Any, *keys: str) -> Any:
    """What lies under these keys, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def rows(source: Source, value: Any, kind: type, what: str) -> list[Any]:
    if not isinstance(value, list) or not set(map(type, value)) <= {kind}:
        raise InputError(f"{source.path}: {what} is not a list of points. Use the file as it was downloaded.")
    return value


def numbers(source: Source, values: Sequence[Any], what: str) -> Floats:
    """NaN for null."""
    try:
        return np.fromiter(values, np.float64, len(values))
    except (TypeError, ValueError, OverflowError):
        if len(values) > 1:  # halving finds the culprit
            middle = len(values) // 2
            numbers(source, values[:middle], what)
            numbers(source, values[middle:], what)
        raise InputError(f"{source.path} has {values[0]!r:.60} as {what}, which is not a number.") from None


def name_of(*candidates: Any) -> str:
    """The first that is text which can be printed, or a whole number."""
    names = (str(each).strip() for each in candidates if isinstance(each, str | int))
    return next((name for name in names if name and name.isprintable() and "@" not in name), "")
