"""The telemetry log of a ground station: MAVLink packets, each behind the time at which it was written."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from recognizers.contract import Floats, Track
from simharness.errors import InputError
from simharness.logs.autopilot import LEAST_3D_FIX, Fields, Parsed, Series, merged, series, to_utc_s, vehicle, velocity
from simharness.logs.samples import Description, checked, listed, parsed_once
from simharness.logs.source import Source, numbered

FORMAT = "MAVLink .tlog"

_CLOCKED = ("ATTITUDE", "SYSTEM_TIME", "LOCAL_POSITION_NED", "GLOBAL_POSITION_INT")
_SIMULATED = ("SIMSTATE", "SIM_STATE", "HIL_STATE_QUATERNION")
_WANTED = ("HEARTBEAT", "GPS_RAW_INT", "VFR_HUD", "EXTENDED_SYS_STATE", *_CLOCKED)
_STAMP_BYTES = 8
_RECORD = re.compile(rb"(?=\0.{7}[\xfd\xfe])", re.DOTALL)
_STANDBY, _HIL_FLAG = 3, 32
_MOST_DISORDER_S = 5.0  # two links can deliver the same packets, one later than the other
_MOST_BOOTS = 50
_LEAST_CLOCK_SHARE = 0.25
_LEAST_UNIX_US = 1e15

_Messages = dict[str, Fields]  # each with "at", its place in the file


def recognizes(source: Source) -> bool:
    """Three records in a row, near the start."""
    return any(_records_follow(source.data, match.start()) for match in _RECORD.finditer(source.data, 0, 2**12))


def read(source: Source) -> dict[str, Track]:
    return _parsed(source).tracks


def describe(source: Source) -> Description:
    return _parsed(source).description


def _records_follow(data: bytes, start: int) -> bool:
    for _ in range(3):
        if not _RECORD.match(data, start) or len(head := data[start + _STAMP_BYTES : start + _STAMP_BYTES + 3]) < 3:
            return False
        magic, size, flags = head
        start += _STAMP_BYTES + size + (8 if magic == 0xFE else 12 + 13 * (flags & 1))
    return True


@parsed_once
def _parsed(source: Source) -> Parsed:
    from simharness.logs.tlog_messages import contents  # loads numba

    autopilots, heard = contents(source, _WANTED, _SIMULATED)
    by_system: dict[int, list[Track]] = {}
    descriptions: list[Description] = []
    for system, messages in autopilots.items():
        if tracks := [track for boot in _boots(source, messages) if (track := _track(source, boot))]:
            by_system[system] = tracks
            descriptions.append(_description(messages))
    named: dict[str, Track] = {}
    for system, tracks in by_system.items():
        named |= numbered(source.stem if len(by_system) == 1 else f"{source.stem}-system{system}", tracks)
    checked(source, named, f"no fix, and {listed('flight messages', heard)}")
    agreed = all(each == descriptions[0] for each in descriptions)
    return Parsed(named, descriptions[0] if agreed else {})


def _boots(source: Source, messages: _Messages) -> Iterator[_Messages]:
    """The messages of each boot, with "time_s". One that carries no time takes it from its neighbours."""
    # Older ArduCopter stamps its position with the time of the last fix, so that clock comes late in the list.
    clocks = [(messages[name]["at"], messages[name]["time_boot_ms"] / 1e3) for name in _CLOCKED]
    clocks.append((messages["GPS_RAW_INT"]["at"], messages["GPS_RAW_INT"]["time_usec"] / 1e6))
    most = max(len(at) for at, _ in clocks)
    at, time_s = next(clock for clock in clocks if len(clock[0]) >= _LEAST_CLOCK_SHARE * most)
    firsts = (np.flatnonzero(np.diff(time_s) < -_MOST_DISORDER_S) + 1).tolist()
    if len(firsts) > _MOST_BOOTS:
        raise InputError(
            f"{source.path} has a clock that steps back {len(firsts)} times, as if two vehicles shared one system id. "
            "Use the log from the vehicle."
        )
    for first, end in pairwise([0, *firsts, len(at)] if len(at) else []):
        # What lies between two boots' stamps could belong to either.
        span = (at[first] if first else 0, at[end - 1] + 1 if end < len(at) else np.inf)
        boot = {}
        for name, fields in messages.items():
            rows = slice(*np.searchsorted(fields["at"], span))
            own = boot[name] = Fields({field: values[rows] for field, values in fields.items()})
            near_s = np.interp(own["at"], at[first:end], time_s[first:end])
            own["time_s"] = own["time_boot_ms"] / 1e3 if name in _CLOCKED else near_s
        yield boot


def _track(source: Source, messages: _Messages) -> Track | None:
    attitude, clock, local, fused = (messages[name] for name in _CLOCKED)
    gps, panel, beats = messages["GPS_RAW_INT"], messages["VFR_HUD"], messages["HEARTBEAT"]
    fixed = gps["fix_type"] >= LEAST_3D_FIX
    # The receiver's stamp counts from the boot or from 1970, as the firmware likes.
    gps_s, from_1970 = gps["time_usec"] / 1e6, fixed & (gps["time_usec"] > _LEAST_UNIX_US)
    gps_to_utc = to_utc_s(gps["time_s"][from_1970], gps_s[from_1970])
    gps_s = np.where(gps_s > 0, gps_s - from_1970 * (gps_to_utc or 0.0), gps["time_s"])
    speed_mps = np.where(gps["vel"] < 2**16 - 1, gps["vel"] / 100, np.nan)
    positions = [
        _fused(fused),
        series(gps_s, _place(gps) | {"ground_speed_mps": speed_mps}, fixed),
        _local(local),
    ]
    angles = {"roll_deg": attitude["roll"], "pitch_deg": attitude["pitch"], "heading_deg": attitude["yaw"]}
    landed = messages["EXTENDED_SYS_STATE"]["landed_state"]
    others = [
        series(attitude["time_s"], {name: np.degrees(radians) for name, radians in angles.items()}),
        series(panel["time_s"], {"airspeed_mps": panel["airspeed"]}, bool(panel["airspeed"].any())),
        series(panel["time_s"], {"climb_mps": panel["climb"]}),
        series(messages["EXTENDED_SYS_STATE"]["time_s"], {"on_ground": 1.0 * (landed == 1)}, landed > 0),
        series(beats["time_s"], {"on_ground": np.where(beats["system_status"] == _STANDBY, 1.0, np.nan)}),
    ]
    to_utc = to_utc_s(clock["time_s"], clock["time_unix_usec"] / 1e6)
    return merged(source, positions, others, gps_to_utc if to_utc is None else to_utc)


def _place(fields: Fields) -> dict[str, Floats]:
    return {"latitude": fields["lat"] / 1e7, "longitude": fields["lon"] / 1e7, "altitude_m": fields["alt"] / 1e3}


def _fused(fields: Fields) -> Series:
    position = series(fields["time_s"], _place(fields) | velocity(*(fields[name] / 100 for name in ("vx", "vy", "vz"))))
    climb_mps = position.channels["climb_mps"]
    # Until 2018 ArduPilot sent vz positive up: https://github.com/ArduPilot/ardupilot/pull/7672
    if np.diff(position.channels["altitude_m"]) @ climb_mps[1:] < 0:
        climb_mps *= -1
    return position


def _local(fields: Fields) -> Series:
    channels = {"east_m": fields["y"], "north_m": fields["x"], "altitude_m": -fields["z"]}
    estimated = (fields["x"] != 0) | (fields["y"] != 0)
    return series(fields["time_s"], channels | velocity(fields["vx"], fields["vy"], fields["vz"]), estimated)


def _description(messages: _Messages) -> Description:
    beats = messages["HEARTBEAT"]
    description = vehicle(int(beats["type"][-1]) if len(beats["type"]) else None)
    in_the_loop = bool((beats["base_mode"].astype(int) & _HIL_FLAG).any())
    description["simulated"] = in_the_loop or any(len(messages[name]["at"]) for name in _SIMULATED)
    return description
