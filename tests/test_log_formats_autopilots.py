"""The logs of PX4 and ArduPilot."""

import sys

import format_files as files
import numpy as np
import pytest
from format_files import ALTITUDE_M, BOOT_S, LATITUDE, LONGITUDE, POINTS, SAMPLES, START_S, TIME_S, packet
from numpy.testing import assert_allclose, assert_array_equal
from pymavlink import mavutil

from simharness.errors import InputError
from simharness.logs import NoPosition, dataflash, read_log, tlog, ulog
from simharness.logs.source import Source

AEROPLANE = {"kind": "drone", "multirotor": False, "simulated": False}
MULTIROTOR = {"kind": "quadrotor", "multirotor": True, "simulated": False}


@pytest.fixture
def source(tmp_path):
    return lambda data: Source(tmp_path / "log", data)


def local_position(up_m, resets=0, time_s=TIME_S):
    fields = {"float x": 10 * time_s, "float y": -time_s, "float z": -up_m, "bool xy_valid": 1}
    return {"vehicle_local_position": fields | {"uint8_t z_reset_counter": resets}}


@pytest.mark.parametrize("new", [False, True])
def test_ulog_has_two_sets_of_gps_fields(source, new):
    """https://github.com/PX4/pyulog/pull/119"""
    track = ulog.read(source(files.ulog(files.px4_gps(new))))["log"]
    assert_allclose([track["latitude"], track["longitude"]], [LATITUDE, LONGITUDE], atol=2e-7, rtol=0)
    assert_allclose(track["altitude_m"], ALTITUDE_M, atol=2e-3)


@pytest.mark.parametrize(("valid_s", "lift_m"), [(20, 7), (5, 0)])
def test_ulog_prefers_the_estimate_if_it_covers_the_flight(source, valid_s, lift_m):
    estimate = {"double lat": LATITUDE, "double lon": LONGITUDE, "float alt": ALTITUDE_M + 7}
    topics = files.px4_gps() | {"vehicle_global_position": estimate | {"bool lat_lon_valid": valid_s > TIME_S}}
    assert_allclose(ulog.read(source(files.ulog(topics)))["log"]["altitude_m"], ALTITUDE_M + lift_m, atol=1e-3)


def test_ulog_without_gps_has_a_local_position_attitude_and_landings(source):
    # Yaw -90 degrees, then roll 60 to the right.
    quaternion = np.array([np.cos(np.pi / 6), 0.5, -0.5, -np.cos(np.pi / 6)]) / np.sqrt(2)
    topics = local_position(TIME_S) | {
        "vehicle_attitude": {"float[4] q": np.tile(quaternion, (20, 1))},
        "vehicle_land_detected": {"bool landed": TIME_S < 5},
        "airspeed": {"float indicated_airspeed_m_s": 15},
    }
    track = ulog.read(source(files.ulog(topics)))["log"]
    expected = {"time_s": TIME_S, "east_m": -TIME_S, "north_m": 10 * TIME_S, "altitude_m": TIME_S}
    expected |= {"roll_deg": 60, "pitch_deg": 0, "heading_deg": 270, "airspeed_mps": 15, "on_ground": TIME_S < 5}
    assert set(track) == set(expected)
    for name, values in expected.items():
        assert_allclose(track[name], values, atol=1e-4, err_msg=name)


def test_a_reset_is_no_climb(source):
    log = source(files.ulog(local_position(TIME_S + 80 * (TIME_S >= 4), resets=TIME_S >= 4)))
    assert_allclose(ulog.read(log)["log"]["altitude_m"], TIME_S + 80)
    assert "reset its height 1 time" in log.notes[0]


def test_the_drift_that_resets_undo_does_not_add_up(source):
    time_s = np.arange(0, 50, 0.1)
    data = files.ulog(local_position(30 + 5 * (time_s % 10), time_s // 10, time_s), time_s=time_s)
    assert np.ptp(ulog.read(source(data))["log"]["altitude_m"][:400]) < 3


def test_a_new_origin_takes_nothing_from_a_later_descent(source):
    time_s = np.arange(200.0)
    up_m = -time_s / 2
    data = files.ulog(
        local_position(up_m + 90 * (time_s > 0), 1 * (time_s > 0) + (time_s > 150), time_s), time_s=time_s
    )
    assert_allclose(np.diff(ulog.read(source(data))["log"]["altitude_m"])[1:], -0.5)


def test_ulog_definitions_that_would_take_for_ever_are_passed_over(source):
    nested = [b"inner:float[60000] x;", b"outer:inner[60000] y;", b"vehicle_attitude:outer[60000] z;"]
    bomb = b"".join(files.ulog_message(b"F", text) for text in nested) + files.ulog_message(
        b"A", b"\0\7\0vehicle_attitude"
    )
    assert_allclose(ulog.read(source(SAMPLES["ulog"] + bomb))["log"]["altitude_m"], ALTITUDE_M)


def test_a_ulog_of_a_future_kind_is_refused(source):
    data = bytearray(SAMPLES["ulog"])
    data[16 + 3 + 9] = 1
    with pytest.raises(InputError, match="incompatible"):
        ulog.read(source(bytes(data)))


@pytest.mark.parametrize(("reader", "name"), [(ulog, "ulog"), (tlog, "tlog"), (dataflash, "dataflash")])
def test_reading_goes_on_after_a_blank_sector_and_up_to_a_cut(source, reader, name):
    data = SAMPLES[name]
    middle = 2 * len(data) // 3
    track = reader.read(source(data[:middle] + bytes(512) + data[middle:-5]))["log"]
    assert len(track["time_s"]) >= 18 and track["time_s"][-1] >= 18
    assert_allclose(track["altitude_m"], ALTITUDE_M[track["time_s"].round().astype(int)], atol=0.01)


@pytest.mark.parametrize("link", [{"version": 1}, {}, {"signed": True}])
def test_tlog_goes_by_the_clock_in_its_messages(source, link):
    data = b"junk" + files.tlog(**link)
    assert tlog.recognizes(source(data))
    track = tlog.read(source(data))["log"]
    expected = {"time_s": TIME_S, "utc_s": START_S + TIME_S, "ground_speed_mps": 50, "climb_mps": 7.62}
    expected |= {"roll_deg": 28.648, "pitch_deg": 5.730, "heading_deg": 302.704}
    for name, values in expected.items():
        assert_allclose(track[name], values, atol=1e-3, rtol=0, err_msg=name)
    assert (track["on_ground"][:4] == 1).all() and np.isnan(track["on_ground"][5:]).all()


def test_tlog_of_old_firmware_has_its_climb_turned_round(source):
    """https://github.com/ArduPilot/ardupilot/pull/7672"""
    assert_allclose(tlog.read(source(files.tlog(vz=762)))["log"]["climb_mps"], 7.62)


def test_tlog_heeds_only_the_autopilot(source):
    """https://github.com/b14ckyy/Kite-GC/pull/43"""
    beside = [
        packet("heartbeat", component=100, type=30, autopilot=8, system_status=3),
        packet("heartbeat", component=154, type=26, autopilot=3, system_status=3),
        packet("attitude", component=154, roll=-1.0),
        packet("heartbeat", system=255, type=6, autopilot=8),
        packet("global_position_int", system=255, lat=1, lon=1),
    ]
    log = source(files.tlog(beside=b"".join(beside)))
    assert list(tlog.read(log)) == ["log"] and tlog.describe(log) == AEROPLANE
    for name, values in tlog.read(source(SAMPLES["tlog"]))["log"].items():
        assert_array_equal(tlog.read(log)["log"][name][5:], values[5:])


def test_tlog_has_a_track_for_each_vehicle_and_boot(source):
    log = source(files.tlog() + files.tlog(mav_type=2, system=7) + files.tlog(POINTS[:9]))
    tracks = tlog.read(log)
    assert list(tracks) == ["log-system1-1", "log-system1-2", "log-system7"]
    assert [track["time_s"][-1] for track in tracks.values()] == [18, 8, 19]
    assert tlog.describe(log) == {}


def test_two_vehicles_under_one_id_are_refused(source):
    with pytest.raises(InputError, match="shared one system id"):
        tlog.read(source(files.tlog([POINTS[0], POINTS[19]]) * 60))


@pytest.mark.parametrize("zero_s", [BOOT_S, START_S])
def test_tlog_falls_back_on_the_receiver_once_it_has_a_fix(source, zero_s):
    records = [
        packet("global_position_int", time_boot_ms=round(1e3 * (BOOT_S + time)))
        + packet("gps_raw_int", time_usec=round(1e6 * (zero_s + time)), fix_type=3 * (time > 2), lat=47, lon=8, alt=9)
        for time in range(20)
    ]
    track = tlog.read(source(b"".join(records)))["log"]
    assert_allclose(track["time_s"], range(17), atol=1e-3)
    assert ("utc_s" in track) == (zero_s == START_S)


def test_dataflash_channels(source):
    landings = {"EV": ("QB", "TimeUS,Id", [(0, 18), (105_000_000, 28), (106_000_000, 11), (118_000_000, 18)])}
    track = dataflash.read(source(files.dataflash(files.ardupilot_messages() | landings)))["log"]
    assert [track[name][9] for name in ("roll_deg", "pitch_deg", "heading_deg", "ground_speed_mps")] == [
        20,
        -5,
        350,
        50,
    ]
    assert_array_equal(track["on_ground"], (TIME_S < 5) | (TIME_S >= 18))


def test_dataflash_falls_back_on_the_receiver_in_use_and_then_on_the_filter(source):
    track = dataflash.read(source(files.dataflash({"GPS": files.ardupilot_messages()["GPS"]})))["log"]
    assert_allclose(track["latitude"], LATITUDE, atol=1e-7, rtol=0)
    rows = [(10**6 * time, core, time + 9 * core, -time, -3) for time in range(9) for core in (0, 1)]
    track = dataflash.read(source(files.dataflash({"XKF1": ("QBfff", "TimeUS,C,PN,PE,PD", rows)})))["log"]
    assert [track[name][-1] for name in ("east_m", "north_m", "altitude_m")] == [-8, 8, 3]


@pytest.mark.parametrize(
    ("reader", "data", "description"),
    [
        (ulog, SAMPLES["ulog"], AEROPLANE),
        (ulog, files.ulog(files.px4_gps(), 2, "PX4_SITL"), MULTIROTOR | {"simulated": True}),
        (tlog, files.tlog(mav_type=13), MULTIROTOR),
        (tlog, files.tlog(beside=packet("simstate")), AEROPLANE | {"simulated": True}),
        (tlog, files.tlog(mav_type=10), {"simulated": False}),
        (dataflash, SAMPLES["dataflash"], AEROPLANE),
        (dataflash, files.dataflash(files.ardupilot_messages(), "APM:Copter V3.3"), MULTIROTOR),
    ],
    ids=range(7),
)
def test_the_log_tells_the_kind_of_vehicle(source, reader, data, description):
    """https://github.com/goodrobots/maverick/issues/729"""
    assert reader.describe(source(data)) == description


@pytest.mark.parametrize(
    ("reader", "data", "holds"),
    [
        (ulog, files.ulog({"sensor_accel": {"float x": 1}}), "topics sensor_accel"),
        (tlog, files.tlog([(time, 0, 0, 0) for time in range(5)]), "no fix, and the flight messages HEARTBEAT"),
        (dataflash, files.dataflash({"ATT": files.ardupilot_messages()["ATT"]}), "messages ATT, FMT, MSG"),
    ],
    ids=range(3),
)
def test_a_log_without_position_says_what_it_holds(source, reader, data, holds):
    with pytest.raises(NoPosition, match=holds):
        reader.read(source(data))


@pytest.mark.parametrize(("reader", "name"), [(ulog, "ulog"), (tlog, "tlog"), (dataflash, "dataflash")])
def test_a_missing_extra_gives_the_command(source, monkeypatch, reader, name):
    for module in ("pyulog", "pymavlink.DFReader", "pymavlink.dialects.v20"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=r'pip install "\.\[logs\]"'):
        reader.read(source(SAMPLES[name]))


@pytest.mark.parametrize(
    ("name", "message", "field", "factor"),
    [("ardupilot-plane.tlog", "GLOBAL_POSITION_INT", "lat", 1e-7), ("ardupilot-copter.bin", "GPS", "Lat", 1)],
)
def test_real_ardupilot_logs_read_as_pymavlink_reads_them(real_data, monkeypatch, name, message, field, factor):
    monkeypatch.setenv("MAVLINK20", "1")  # it would set this for good
    log = mavutil.mavlink_connection(str(real_data / "logs" / name))
    latitudes = [getattr(each, field) * factor for each in iter(lambda: log.recv_match(type=message), None)]
    log.close()
    (track,) = read_log(real_data / "logs" / name).values()
    assert_allclose(track["latitude"], latitudes, atol=1e-10, rtol=0)
    assert np.corrcoef(np.gradient(track["altitude_m"]), np.nan_to_num(track["climb_mps"]))[0, 1] > 0.7


def test_the_real_log_with_estimator_switches_has_no_jumps(real_data):
    (track,) = read_log(real_data / "logs" / "px4-no-gps.ulg").values()
    assert "latitude" not in track
    assert max(np.abs(np.diff(track[name])).max() for name in ("east_m", "north_m", "altitude_m")) < 4  # 129 as logged
    assert abs(track["altitude_m"][-1] - track["altitude_m"][0]) < 40  # over 300 if the jumps alone are taken out
