"""A log's bytes, unpacked and within limits."""

import gzip
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from io import BufferedReader, BytesIO
from pathlib import Path
from typing import TypeVar

from simharness.errors import InputError

MAX_BYTES = 4 * 2**30
# Logs shrink to a fifth or a twentieth of their size; a gzip bomb shrinks to a thousandth.
MAX_EXPANSION = 250
_GZIP_MAGIC = b"\x1f\x8b"
_BLOCK_BYTES = 16 * 2**20
_HEAD_BYTES = 2**17

Flight = TypeVar("Flight")


class NoPosition(InputError):  # noqa: N818
    """A sound log of a known format, which holds no position."""


@dataclass(frozen=True)
class Source:
    path: Path
    data: bytes
    columns: Mapping[str, str] = field(default_factory=dict, compare=False)  # the user's names for a table's columns
    notes: list[str] = field(default_factory=list, compare=False)  # what a reader wants the user to know
    dropped: Counter[str] = field(default_factory=Counter, compare=False)  # rows that it left out, by reason

    @property
    def stem(self) -> str:
        """The name of a flight that has none of its own."""
        return Path(self.path.stem).stem if self.path.suffix.lower() == ".gz" else self.path.stem

    @cached_property
    def head(self) -> str:
        """Enough of the start to tell the format by."""
        return self.data.lstrip(b"\0")[:_HEAD_BYTES].decode("utf-8-sig", errors="replace")


def numbered(stem: str, flights: Sequence[Flight]) -> dict[str, Flight]:
    """Names for flights that have none of their own."""
    if len(flights) == 1:
        return {stem: flights[0]}
    return {f"{stem}-{number}": flight for number, flight in enumerate(flights, 1)}


def load(path: Path, columns: Mapping[str, str] | None = None) -> Source:
    try:
        _check_size(path, path.stat().st_size)
        with path.open("rb") as file:
            data = _unpack(path, file) if file.peek(2).startswith(_GZIP_MAGIC) else file.read()
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is a damaged or cut-off gzip file ({error}). Copy it again.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    if not data.lstrip(b"\0 \t\r\n\xef\xbb\xbf"):
        raise InputError(f"{path} is empty. Export or copy it again.")
    return Source(path, data, columns or {})


def _unpack(path: Path, file: BufferedReader) -> bytes:
    unpacked = BytesIO()
    with gzip.GzipFile(fileobj=file) as packed:
        while block := packed.read(_BLOCK_BYTES):
            unpacked.write(block)
            _check_size(path, unpacked.tell())
            if unpacked.tell() > _BLOCK_BYTES + MAX_EXPANSION * file.tell():
                raise InputError(
                    f"{path} unpacks to over {MAX_EXPANSION} times its size, which is unlike a flight log. "
                    "If you trust it, unpack it first."
                )
    return unpacked.getvalue()


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path} holds more than {MAX_BYTES // 2**30} GiB. Split it into smaller files.")
