"""PX4's ULog."""

from collections.abc import Iterator

import numpy as np

from recognizers.contract import Floats, Track
from simharness.logs.autopilot import LEAST_3D_FIX, Fields, Parsed, Series, merged, series, to_utc_s, vehicle, velocity
from simharness.logs.channels import angles_deg
from simharness.logs.resets import without_resets
from simharness.logs.samples import Description, checked, listed, parsed_once
from simharness.logs.source import Source

FORMAT = "PX4 ULog"

_MAGIC = b"ULog\x01\x12\x35"
_GLOBAL, _LOCAL = "vehicle_global_position", "vehicle_local_position"
_ATTITUDE, _LANDED = "vehicle_attitude", "vehicle_land_detected"
_RECEIVERS = ("vehicle_gps_position", "sensor_gps")
_AIRSPEEDS = ("airspeed_validated", "airspeed")


class _Topic(Fields):
    @property
    def time_s(self) -> Floats:
        return self["timestamp"] / 1e6

    def where(self, flag: str, values: Floats) -> Floats:
        return np.where(self[flag] != 0, values, np.nan)


def recognizes(source: Source) -> bool:
    return source.data.startswith(_MAGIC)


def read(source: Source) -> dict[str, Track]:
    return _parsed(source).tracks


def describe(source: Source) -> Description:
    return _parsed(source).description


@parsed_once
def _parsed(source: Source) -> Parsed:
    from simharness.logs.ulog_topics import contents  # loads numba

    wanted = (_GLOBAL, _LOCAL, _ATTITUDE, _LANDED, *_RECEIVERS, *_AIRSPEEDS)
    log = contents(source, wanted)
    topics = {name: _Topic(log.topics.get(name, {})) for name in wanted}
    receivers = [topics[name] for name in _RECEIVERS]
    positions = [_global(topics[_GLOBAL]), *map(_received, receivers), _local(topics[_LOCAL])]
    to_utc = to_utc_s(
        np.concatenate([gps.time_s + np.nan_to_num(gps["timestamp_time_relative"]) / 1e6 for gps in receivers]),
        np.concatenate([np.where(gps["fix_type"] > 1, gps["time_utc_usec"] / 1e6, np.nan) for gps in receivers]),
    )
    track = merged(source, positions, _others(topics), to_utc)
    if resets := np.count_nonzero(np.diff(np.nan_to_num(topics[_LOCAL]["z_reset_counter"]))):
        source.notes.append(f"The estimator reset its height {resets} time(s), so heights near then are unsure.")
    description = vehicle(log.settings.get("MAV_TYPE"))
    description["simulated"] = "SITL" in str(log.settings.get("ver_hw")) or bool(log.settings.get("SYS_HITL"))
    return Parsed(checked(source, {source.stem: track} if track else {}, listed("topics", log.names)), description)


def _global(topic: _Topic) -> Series:
    channels = {
        "latitude": topic["lat"],
        "longitude": topic["lon"],
        "altitude_m": topic.where("alt_valid", topic["alt"]),
    }
    return _estimate(topic, channels, "lat_lon", "alt")


def _local(topic: _Topic) -> Series:
    channels = {"east_m": topic["y"], "north_m": topic["x"], "altitude_m": topic.where("z_valid", -topic["z"])}
    return _estimate(topic, channels, "xy", "z")


def _estimate(topic: _Topic, channels: dict[str, Floats], across: str, up: str) -> Series:
    """`across` and `up` begin the names of the fields that vouch for the position and count its resets."""
    counters = {axis: np.nan_to_num(topic[f"{axis}_reset_counter"]) for axis in (across, up)}
    first, second, _ = channels.values()
    time_s, kept = series(
        topic.time_s, channels | counters, (topic[f"{across}_valid"] != 0) & np.isfinite(first + second)
    )
    if "longitude" in kept:
        kept["longitude"] = np.unwrap(kept["longitude"], period=360)
    smooth = {
        name: without_resets(time_s, kept[name], kept[up if name == "altitude_m" else across]) for name in channels
    }
    return Series(time_s, smooth)


def _received(gps: _Topic) -> Series:
    """PX4 1.15 renamed the fields, and changed them from whole numbers to degrees and metres."""
    if "latitude_deg" in gps:
        place = gps["latitude_deg"], gps["longitude_deg"], gps["altitude_msl_m"]
    else:
        place = gps["lat"] / 1e7, gps["lon"] / 1e7, gps["alt"] / 1e3
    channels = dict(zip(("latitude", "longitude", "altitude_m"), place, strict=True))
    return series(gps.time_s, channels, (gps["fix_type"] >= LEAST_3D_FIX) & np.isfinite(place[0]))


def _others(topics: dict[str, _Topic]) -> Iterator[Series]:
    attitude, local = topics[_ATTITUDE], topics[_LOCAL]
    roll, pitch, yaw = angles_deg(*(attitude[f"q[{index}]"] for index in range(4)))
    yield series(attitude.time_s, {"roll_deg": roll, "pitch_deg": pitch, "heading_deg": yaw})
    north_mps, down_mps = local.where("v_xy_valid", local["vx"]), local.where("v_z_valid", local["vz"])
    yield series(
        local.time_s, velocity(north_mps, local["vy"], down_mps) | {"heading_deg": np.degrees(local["heading"])}
    )
    for gps in (topics[name] for name in _RECEIVERS):
        speeds = velocity(gps["vel_n_m_s"], gps["vel_e_m_s"], gps["vel_d_m_s"])
        yield series(gps.time_s, speeds, gps["fix_type"] >= LEAST_3D_FIX)
    for air in (topics[name] for name in _AIRSPEEDS):
        speeds = {"airspeed_mps": air["indicated_airspeed_m_s"], "true_airspeed_mps": air["true_airspeed_m_s"]}
        yield series(air.time_s, speeds)
    yield series(topics[_LANDED].time_s, {"on_ground": np.sign(topics[_LANDED]["landed"])})
