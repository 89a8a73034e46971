"""Where the messages of binary logs start. Each walk is linear in the file's size, whatever the damage."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from recognizers.compiled import kernel

Bytes = NDArray[np.uint8]
Offsets = NDArray[np.int64]

MAVLINK_1, MAVLINK_2 = 0xFE, 0xFD
DATAFLASH_FORMAT, DATAFLASH_FORMAT_BYTES = 0x80, 89


@kernel
def _byte(data: Bytes, at: int) -> int:
    return int(np.int64(data[at]))  # numba would keep it unsigned, and its sums with signed numbers would be floats


@kernel
def ulog_messages(data: Bytes, start: int, is_type: NDArray[np.bool_]) -> Offsets:
    """A message counts if another follows it, or the end does. After damage it takes three more to be believed."""
    found, count, needed = np.empty(len(data) // 4 + 1, np.int64), 0, 2
    while start + 3 < len(data):
        at, end, sound = start, start, 0
        while sound < needed and at + 3 < len(data):
            size = _byte(data, at) + 256 * _byte(data, at + 1)
            if size == 0 or not is_type[data[at + 2]]:
                break
            at += 3 + size
            end = at if sound == 0 else end
            sound += 1
        at_the_end = sound > 0 and at + 3 >= len(data) and (needed == 2 or at <= len(data))
        if end <= len(data) and (sound == needed or at_the_end):
            found[count] = start
            count, start, needed = count + 1, end, 2
        else:
            start, needed = start + 1, 4
    return found[:count]


@kernel
def dataflash_messages(data: Bytes) -> Offsets:
    """A message counts if its type has been defined. The first definition of a type holds."""
    found, count, start = np.empty(len(data) // 3 + 1, np.int64), 0, 0
    sizes = np.zeros(256, np.int64)
    sizes[DATAFLASH_FORMAT] = DATAFLASH_FORMAT_BYTES
    while start + 3 <= len(data):
        end = start + sizes[data[start + 2]]
        if data[start] != 0xA3 or data[start + 1] != 0x95 or end < start + 3 or end > len(data):
            start += 1
        elif end + 1 < len(data) and (data[end] != 0xA3 or data[end + 1] != 0x95):
            start += 1  # with no checksum, only the next header shows that this message is whole
        else:
            if data[start + 2] == DATAFLASH_FORMAT and sizes[data[start + 3]] == 0:
                sizes[data[start + 3]] = data[start + 4]
            found[count] = start
            count, start = count + 1, end
    return found[:count]


@kernel
def mavlink_packets(data: Bytes, seeds: NDArray[np.int64]) -> NDArray[np.int64]:
    """Rows of payload offset, payload size, message id and 256 * system + component, for packets with a right checksum.

    `seeds` has the checksum's last byte for each message id that is wanted, and -1 for the others.
    """
    found, count, start = np.empty((len(data) // 8 + 1, 4), np.int64), 0, 0
    while start + 8 <= len(data):
        message, payload, sender = -1, start, start
        if data[start] == MAVLINK_1:
            message, payload, sender = _byte(data, start + 5), start + 6, start + 3
        elif data[start] == MAVLINK_2 and start + 10 <= len(data) and data[start + 8] == 0 and data[start + 9] == 0:
            message, payload, sender = _byte(data, start + 7), start + 10, start + 5
        end = payload + _byte(data, start + 1)
        if message >= 0 and seeds[message] >= 0 and end + 2 <= len(data):
            crc = 0xFFFF
            for at in range(start + 1, end + 1):
                mixed = ((_byte(data, at) if at < end else seeds[message]) ^ crc) & 0xFF
                mixed = (mixed ^ (mixed << 4)) & 0xFF
                crc = (crc >> 8) ^ (mixed << 8) ^ (mixed << 3) ^ (mixed >> 4)
            if crc == _byte(data, end) + 256 * _byte(data, end + 1):
                row = found[count]
                row[0], row[1], row[2] = payload, end - payload, message
                row[3] = 256 * _byte(data, sender) + _byte(data, sender + 1)
                count, start = count + 1, end + 1
        start += 1
    return found[:count]


def records(data: Bytes, starts: Offsets, layout: np.dtype[Any], sizes: Offsets | None = None) -> NDArray[Any]:
    """The records at these offsets. Those with smaller `sizes` are filled up with zeros."""
    width = layout.itemsize
    sizes = np.full(len(starts), width) if sizes is None else np.minimum(sizes, width)
    return _rows(data, np.ascontiguousarray(starts), sizes, width).view(layout)[:, 0]


@kernel
def _rows(data: Bytes, starts: Offsets, sizes: Offsets, width: int) -> Bytes:
    rows = np.zeros((len(starts), width), np.uint8)
    for row in range(len(starts)):
        for column in range(min(sizes[row], len(data) - starts[row])):
            rows[row, column] = data[starts[row] + column]
    return rows
