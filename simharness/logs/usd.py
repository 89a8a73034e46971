"""The binary log that the Crazyflie's micro SD card deck writes."""

import re
import zlib
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from recognizers.contract import Track
from simharness.errors import InputError
from simharness.logs.crazyflie import FACTS, Block, no_position, track_of
from simharness.logs.source import Source

FORMAT = "the Crazyflie uSD deck's binary log"

_MAGIC = 0xBC
_CLOCKS = {1: ("<u4", 1e3), 2: ("<u8", 1e6)}  # by version: the type of a record's time, and its ticks in a second
_KIND = re.compile(rb"(..)([^\0]*)\0(..)", re.DOTALL)
_VARIABLE = re.compile(rb"([^\0]+)\(([bBhHiIef])\)\0")
_CRC_BYTES = 4
_REMEDY = "Add {} under on:fixedFrequency in the card's config.txt, and fly again."


class _Kind(NamedTuple):
    name: str
    variables: list[str]
    record: np.dtype[Any]  # the id, the time, then the variables


def recognizes(source: Source) -> bool:
    return source.data[0] == _MAGIC and source.data[2:3] == b"\0"


def read(source: Source) -> dict[str, Track]:
    blocks = list(events(source).values())
    if not blocks:
        raise InputError(f"{source.path} has no records under its header. Set usd.logging to 1 before the flight.")
    if track := track_of(blocks):
        return {source.stem: track}
    raise no_position(source.path, blocks, _REMEDY)


def describe(source: Source) -> dict[str, str | bool]:
    return FACTS


def events(source: Source) -> dict[str, Block]:
    """Every variable of each kind of event that occurred, with times in seconds since the vehicle's boot."""
    from simharness.logs.usd_records import record_starts

    version = source.data[1]
    if version not in _CLOCKS:
        raise InputError(f"{source.path} is a uSD log of version {version}. Only versions 1 and 2 can be read.")
    clock, ticks_per_s = _CLOCKS[version]
    kinds, header_end = _header(source, clock)
    sizes = np.zeros(2**16, np.int64)
    sizes[list(kinds)] = [kind.record.itemsize for kind in kinds.values()]
    data = _without_padding(source.data, int(sizes.max()) + _CRC_BYTES)
    octets = np.frombuffer(data, np.uint8)
    starts, ids, end = record_starts(octets, header_end, sizes)
    _check_ending(source, data, end, kinds)
    blocks = {}
    for number, kind in kinds.items():
        if len(own := starts[ids == number]):
            records = sliding_window_view(octets, kind.record.itemsize)[own].view(kind.record)[:, 0]
            values = {name: records[f"f{place}"] for place, name in enumerate(kind.variables, 2)}
            blocks[kind.name] = Block(records["f1"] / ticks_per_s, values)
    return blocks


def _header(source: Source, clock: str) -> tuple[dict[int, _Kind], int]:
    """The kinds of event by id, and where the records start."""
    at = 5

    def take(pattern: re.Pattern[bytes]) -> tuple[bytes, ...]:
        nonlocal at
        if not (match := pattern.match(source.data, at)):
            raise InputError(f"{source.path} is a uSD log whose header is cut or damaged at byte {at}. Copy it again.")
        at = match.end()
        return match.groups()

    kinds = {}
    for _ in range(int.from_bytes(source.data[3:at], "little")):
        number, name, count = take(_KIND)
        variables = [take(_VARIABLE) for _ in range(int.from_bytes(count, "little"))]
        record = np.dtype(",".join(["<u2", clock, *(f"<{letter.decode()}" for _, letter in variables)]))
        names = [variable.decode(errors="replace") for variable, _ in variables]
        kinds[int.from_bytes(number, "little")] = _Kind(name.decode(errors="replace"), names, record)
    return kinds, at


def _without_padding(data: bytes, longest: int) -> bytes:
    """A file that was recovered after a power loss ends in blank sectors, which would pass for records."""
    if data[-1] in b"\0\xff" and data.endswith(data[-1:] * longest):
        return data.rstrip(data[-1:])
    return data


def _check_ending(source: Source, data: bytes, end: int, kinds: Collection[int]) -> None:
    """After the last whole record comes the checksum or, where the power was lost, part of it or of a record."""
    rest = data[end:]
    if len(rest) < _CRC_BYTES or int.from_bytes(rest[:2], "little") in kinds:
        return
    if len(rest) > _CRC_BYTES:
        problem = f"is damaged at byte {end:,} of {len(data):,}, where no record starts"
    elif int.from_bytes(rest, "little") != zlib.crc32(memoryview(data)[:end]):
        problem = "has a wrong checksum (CRC), so some of its values are damaged"
    else:
        return
    raise InputError(
        f"{source.path} {problem}. Copy it from the card again. To read it unchecked, keep its first {end} bytes."
    )
