"""Chosen topics of a ULog, decoded by pyulog.

pyulog is handed only whole messages of those topics. On its own it steps through every message in Python, and a
damaged length or a nested definition can keep it busy without end.
"""

import re
import struct
from collections.abc import Collection
from contextlib import redirect_stdout
from io import BytesIO, StringIO
from typing import Any, NamedTuple

import numpy as np

from recognizers.contract import Floats
from simharness.errors import InputError, needs_extra
from simharness.logs import framing
from simharness.logs.source import Source

_HEADER_BYTES = 16
_FLAG_BYTES = 16  # what follows them are offsets into the whole file
_IS_TYPE = np.isin(np.arange(256), list(b"BFIMPQARDLCSO"))
_FLAT_FORMAT = re.compile(rb"\w+:(?:(?:u?int\d\d?_t|float|double|bool|char)(?:\[\d\d?\])? \w+;){1,300}")
_SETTING = re.compile(rb".\S+ (?:MAV_TYPE|SYS_HITL|ver_hw(?!_))", re.DOTALL)


class Contents(NamedTuple):
    topics: dict[str, dict[str, Floats]]  # the first instance of each
    settings: dict[str, Any]  # MAV_TYPE, SYS_HITL and ver_hw
    names: list[str]  # of all the topics that were logged


def contents(source: Source, wanted: Collection[str]) -> Contents:
    with needs_extra("logs"):
        from pyulog import ULog

    extract, names = _extract(source.data, wanted)
    try:
        with redirect_stdout(StringIO()):  # it prints its warnings
            log = ULog(BytesIO(extract))
    except Exception as error:  # which kinds it raises depends on its version
        raise InputError(f"{source.path} is a ULog that cannot be read: {error}. Copy it again.") from None
    topics = {
        topic.name: {field: values.astype(np.float64) for field, values in topic.data.items()}
        for topic in log.data_list
        if "timestamp" in topic.data
    }
    return Contents(topics, log.initial_parameters | log.msg_info_dict, names)


def _extract(data: bytes, wanted: Collection[str]) -> tuple[bytes, list[str]]:
    """A ULog of the wanted topics alone, and the names of all."""
    array = np.frombuffer(data, np.uint8)
    starts = framing.ulog_messages(array, _HEADER_BYTES, _IS_TYPE)
    heads = framing.records(array, starts, np.dtype([("size", "<u2"), ("type", "S1"), ("id", "<u2")]))

    def bodies(kind: bytes) -> list[bytes]:
        own = heads["type"] == kind
        spans = zip(starts[own].tolist(), heads["size"][own].tolist(), strict=True)
        return [data[start + 3 : start + 3 + size] for start, size in spans]

    def framed(kind: bytes, body: bytes) -> bytes:
        return struct.pack("<Hc", len(body), kind) + body

    formats = {body.partition(b":")[0].decode(errors="replace"): body for body in reversed(bodies(b"F"))}
    added = {body[3:].decode(errors="replace"): body for body in reversed(bodies(b"A")) if body[0] == 0}
    chosen = [name for name in wanted if name in added and _FLAT_FORMAT.fullmatch(formats.get(name, b""))]
    parts = [data[:_HEADER_BYTES]]
    if len(starts) and starts[0] == _HEADER_BYTES and heads["type"][0] == b"B":
        parts.append(framed(b"B", bodies(b"B")[0][:_FLAG_BYTES].ljust(40, b"\0")))
    parts += [framed(b"F", formats[name]) for name in chosen]
    parts += [framed(kind, body) for kind in (b"I", b"P") for body in bodies(kind) if _SETTING.match(body)]
    parts += [framed(b"A", added[name]) for name in chosen]
    is_data = heads["type"] == b"D"
    for name in chosen:
        own = np.flatnonzero(is_data & (heads["id"] == int.from_bytes(added[name][1:3], "little")))
        if len(own):
            size = int(np.bincount(heads["size"][own]).argmax())
            whole = starts[own[heads["size"][own] == size]]
            parts.append(framing.records(array, whole, np.dtype(f"V{size + 3}")).tobytes())
    return b"".join(parts), sorted(name for name in added if name.isidentifier())
