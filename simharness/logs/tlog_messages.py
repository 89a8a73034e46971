"""Chosen messages of a .tlog, decoded by pymavlink's definitions, all of one kind at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simharness.errors import needs_extra
from simharness.logs import framing
from simharness.logs.autopilot import Fields
from simharness.logs.source import Source

_OFFSET, _SIZE, _MESSAGE, _SENDER = range(4)
_NO_AUTOPILOT, _AUTOPILOT_COMPONENT = 8, 1
_NOT_VEHICLES = (5, 6, 18, 26, 27, 30)  # antenna tracker, ground station, companion computer, gimbal, ADS-B, camera


def contents(
    source: Source, decoded: Sequence[str], located: Sequence[str]
) -> tuple[dict[int, dict[str, Fields]], list[str]]:
    """The messages of each system's autopilot, each with its offset "at", and which of those asked for anyone sent."""
    with needs_extra("logs"):
        from pymavlink.dialects.v20 import ardupilotmega as dialect

    kinds = {name: dialect.mavlink_map[getattr(dialect, f"MAVLINK_MSG_ID_{name}")] for name in (*decoded, *located)}
    seeds = np.full(256, -1, np.int64)
    for kind in kinds.values():
        seeds[kind.id] = kind.crc_extra
    data = np.frombuffer(source.data, np.uint8)
    packets = framing.mavlink_packets(data, seeds)
    autopilots = {}
    for system, sender in _autopilots(packets, _decoded(data, packets, dialect.MAVLink_heartbeat_message)).items():
        own = packets[packets[:, _SENDER] == sender]
        autopilots[system] = {name: _decoded(data, own, kinds[name]) for name in decoded} | {
            name: Fields(at=own[own[:, _MESSAGE] == kinds[name].id, _OFFSET].astype(np.float64)) for name in located
        }
    return autopilots, [name for name, kind in kinds.items() if kind.id in packets[:, _MESSAGE]]


def _decoded(data: framing.Bytes, packets: NDArray[np.int64], kind: Any) -> Fields:
    """For a kind of message that has no array."""
    own = packets[packets[:, _MESSAGE] == kind.id]
    codes = zip(kind.ordered_fieldnames, kind.unpacker.format.removeprefix("<"), strict=True)
    layout = np.dtype([(name, f"<{code}") for name, code in codes])
    records = framing.records(data, own[:, _OFFSET], layout, own[:, _SIZE])
    columns = {"at": own[:, _OFFSET], "sender": own[:, _SENDER]} | {
        name: records[name] for name in kind.ordered_fieldnames
    }
    return Fields({name: values.astype(np.float64) for name, values in columns.items()})


def _autopilots(packets: NDArray[np.int64], beats: Fields) -> dict[int, int]:
    """Each system's autopilot. Cameras, gimbals and ground stations have heartbeats too, and may send positions."""
    flies = (beats["autopilot"] != _NO_AUTOPILOT) & ~np.isin(beats["type"], _NOT_VEHICLES)
    flying, beating = set(beats["sender"][flies].tolist()), set(beats["sender"].tolist())
    senders: dict[int, int] = {}
    for sender in np.unique(packets[:, _SENDER]).tolist():
        system, component = divmod(sender, 256)
        if sender in flying or (sender not in beating and component == _AUTOPILOT_COMPONENT):
            senders.setdefault(system, sender)
    return senders
