"""ArduPilot's onboard log, the .bin file."""

import re
from collections.abc import Iterator

import numpy as np

from recognizers.contract import Floats, Track
from simharness.logs.autopilot import LEAST_3D_FIX, Fields, Parsed, Series, merged, series, to_utc_s, vehicle, velocity
from simharness.logs.samples import Description, checked, listed, parsed_once
from simharness.logs.source import Source

FORMAT = "ArduPilot .bin"

_DEFINITION = b"\xa3\x95\x80"
_FILTERS = ("XKF1", "NKF1", "EKF1")
_WANTED = ("POS", "GPS", "ATT", "ARSP", "STAT", "EV", *_FILTERS)
_FIRMWARE = re.compile(rb"(?:Ardu|APM:)(Plane|Copter) V")
_MAV_TYPES = {b"Plane": 1, b"Copter": 2}
_LANDED, _NOT_LANDED = 18, 28  # a copter's events
_GPS_EPOCH_S, _WEEK_S = 315_964_800, 604_800
# GPS time was 15 s ahead of UTC from 2009, and one more from each of July 2012, July 2015 and 2017.
_LEAPS_S = (1_341_100_800, 1_435_708_800, 1_483_228_800)


def recognizes(source: Source) -> bool:
    return source.data.startswith(_DEFINITION) or _DEFINITION + b"\x80YFMT\0" in source.data[: 2**14]


def read(source: Source) -> dict[str, Track]:
    return _parsed(source).tracks


def describe(source: Source) -> Description:
    return _parsed(source).description


@parsed_once
def _parsed(source: Source) -> Parsed:
    from simharness.logs.dataflash_messages import contents  # loads numba

    messages, names = contents(source, _WANTED)
    gps, fused = messages["GPS"], messages["POS"]
    fixed = gps["Status"] >= LEAST_3D_FIX
    gps_m = gps["Alt"]
    if fixed.any() and gps.get("RelAlt", np.zeros(0)).any():  # old firmware has no POS, and its estimate is here
        gps_m = gps["RelAlt"] + np.median((gps_m - gps["RelAlt"])[fixed])
    positions = [
        series(fused["time_s"], {"latitude": fused["Lat"], "longitude": fused["Lng"], "altitude_m": fused["Alt"]}),
        series(gps["time_s"], {"latitude": gps["Lat"], "longitude": gps["Lng"], "altitude_m": gps_m}, fixed),
        *(_local(messages[name]) for name in _FILTERS),
    ]
    track = merged(source, positions, _others(messages), to_utc_s(gps["time_s"][fixed], _utc_s(gps)[fixed]))
    firmware = _FIRMWARE.search(source.data)
    description = vehicle(_MAV_TYPES[firmware[1]] if firmware else None)
    description["simulated"] = "SIM" in names
    return Parsed(checked(source, {source.stem: track} if track else {}, listed("messages", names)), description)


def _local(fields: Fields) -> Series:
    channels = {"east_m": fields["PE"], "north_m": fields["PN"], "altitude_m": -fields["PD"]}
    # With nothing to aid it, the filter holds its position near 0.
    return series(fields["time_s"], channels, bool((np.hypot(fields["PE"], fields["PN"]) > 1).any()))


def _others(messages: dict[str, Fields]) -> Iterator[Series]:
    attitude, gps, air, status, events = (messages[name] for name in ("ATT", "GPS", "ARSP", "STAT", "EV"))
    angles = {"roll_deg": attitude["Roll"], "pitch_deg": attitude["Pitch"], "heading_deg": attitude["Yaw"]}
    yield series(attitude["time_s"], angles)
    for estimate in (messages[name] for name in _FILTERS):
        yield series(estimate["time_s"], velocity(estimate["VN"], estimate["VE"], estimate["VD"]))
    yield series(
        gps["time_s"], {"ground_speed_mps": gps["Spd"], "climb_mps": -gps["VZ"]}, gps["Status"] >= LEAST_3D_FIX
    )
    yield series(air["time_s"], {"airspeed_mps": air["Airspeed"]})
    yield series(status["time_s"], {"on_ground": 1 - np.sign(status["isFlying"])})
    time_s = events["time_s"]
    if "TimeUS" not in events and len(attitude["at"]):  # old events carry no time
        time_s = np.interp(events["at"], attitude["at"], attitude["time_s"])
    told = np.isin(events["Id"], (_LANDED, _NOT_LANDED)) & np.isfinite(time_s)
    yield Series(time_s[told], {"on_ground": 1.0 * (events["Id"][told] == _LANDED)})


def _utc_s(gps: Fields) -> Floats:
    week, of_week_ms = (gps["GWk"], gps["GMS"]) if "GWk" in gps else (gps["Week"], gps["TimeMS"])
    gps_s = _GPS_EPOCH_S + week * _WEEK_S + of_week_ms / 1e3
    return np.asarray(gps_s - 15 - np.searchsorted(_LEAPS_S, gps_s))
