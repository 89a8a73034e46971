"""cfclient's CSV, the uSD deck's log and NanoBench's CSV. The files are written here, from the firmware's layouts."""

import gzip
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_equal
from scipy.spatial.transform import Rotation

import simharness
from simharness.errors import InputError
from simharness.logs import read_log, usd
from simharness.logs.source import load

WRAP_MS = 2**24
XYZ = ("stateEstimate.x", "stateEstimate.y", "stateEstimate.z")


def place(time_ms):
    time_s = np.asarray(time_ms) / 1000
    return np.array([np.sin(time_s), 0.5 * np.cos(time_s), 1 + 0.2 * np.sin(2 * time_s)])


def place_in(track):
    return np.array([track[name] for name in ("east_m", "north_m", "altitude_m")])


def position(time_ms, names=XYZ, factor=1):
    return dict(zip(names, factor * place(time_ms), strict=True))


def block(time_ms, variables):
    columns = [np.asarray(time_ms) % WRAP_MS, *(np.broadcast_to(each, len(time_ms)) for each in variables.values())]
    rows = [("Timestamp", *variables), *zip(*(column.tolist() for column in columns), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


@pytest.fixture
def save(tmp_path):
    def save_file(content, name="log"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save_file


def only(path):
    (track,) = read_log(path).values()
    return track


TIMES = np.arange(31_234, 41_234, 20)


@pytest.mark.parametrize(
    ("names", "factor"),
    [
        (XYZ, 1),
        (("stateEstimateZ.x", "stateEstimateZ.y", "stateEstimateZ.z"), 1000),
        (("kalman.stateX", "kalman.stateY", "kalman.stateZ"), 1),
        (("lighthouse.x", "lighthouse.y", "lighthouse.z"), 1),
        (("locSrv.x", "locSrv.y", "locSrv.z"), 1),
    ],
)
def test_each_source_of_position_gives_metres_from_the_first_sample(save, names, factor):
    flights = read_log(save(block(TIMES, position(TIMES, names, factor)), "Pose-20260301T10-00-00.csv"))
    track = flights["Pose-20260301T10-00-00"]
    assert_allclose(place_in(track), place(TIMES))
    assert_allclose(track["time_s"], (TIMES - TIMES[0]) / 1000, atol=1e-9)


def test_an_idle_estimator_is_passed_over_and_lighthouse_is_missing_until_its_first_fix(save):
    seen = {
        name: values * (TIMES[5] <= TIMES)
        for name, values in position(TIMES, [f"lighthouse.{a}" for a in "xyz"]).items()
    }
    track = only(save(block(TIMES, dict.fromkeys(XYZ, 0.0) | seen)))
    assert np.isnan(place_in(track)[:, :5]).all()
    assert_allclose(place_in(track)[:, 5:], place(TIMES[5:]))


def packed(quaternion):
    largest = int(np.abs(quaternion).argmax())
    bits = largest
    for part in np.delete(quaternion * np.sign(quaternion[largest]), largest):
        bits = bits * 1024 + 512 * int(part < 0) + round(511 * abs(part) * 2**0.5)
    return bits


@pytest.mark.parametrize("yaw", [0, 30, 170, -100])
@pytest.mark.parametrize("form", ["stateEstimate", "stabilizer", "quaternion", "kalman", "packed"])
def test_attitude_is_right_side_down_nose_up_and_a_compass_bearing(save, form, yaw):
    turn = Rotation.from_euler("ZYX", [yaw, 10, 5], degrees=True)
    nose, left = turn.apply([[1, 0, 0], [0, 1, 0]])
    assert nose[2] < 0 < left[2]
    variables = {
        "quaternion": dict(zip((f"stateEstimate.q{part}" for part in "xyzw"), turn.as_quat(), strict=True)),
        "kalman": dict(zip((f"kalman.q{part}" for part in "1230"), turn.as_quat(), strict=True)),
        "packed": {"stateEstimateZ.quat": packed(turn.as_quat())},
    }.get(form, {f"{form}.roll": 5.0, f"{form}.pitch": -10.0, f"{form}.yaw": yaw})
    track = only(save(block(TIMES, position(TIMES) | variables)))
    bearing = np.degrees(np.arctan2(nose[0], nose[1])) % 360
    assert [track[name][0] for name in ("roll_deg", "pitch_deg", "heading_deg")] == pytest.approx(
        [5, -10, bearing], abs=0.3
    )


def test_the_clock_wraps_within_a_flight_and_a_reboot_starts_another(save):
    before, after = np.arange(WRAP_MS - 3000, WRAP_MS + 20_000, 10), np.arange(6000, 9000, 10)
    before[[299, 300]] = before[[300, 299]]  # overtaken on the way, across the wrap
    both = np.concatenate([before, after])
    flights = read_log(save(block(both, position(both))))
    assert list(flights) == ["log-1", "log-2"]
    assert_allclose(np.diff(flights["log-1"]["time_s"]), 0.01, atol=1e-9)
    assert_allclose(place_in(flights["log-1"]), place(np.sort(before)))
    assert_allclose(place_in(flights["log-2"]), place(after))


def test_a_last_line_cut_anywhere_is_left_out(save):
    text = block(TIMES[:9], position(TIMES[:9]))
    for cut in range(1, len(text.splitlines()[-1]) + 1):
        assert_allclose(place_in(only(save(text[:-cut]))), place(TIMES[:8]))


def test_a_file_from_a_spreadsheet_reads_the_same(save):
    text = block(TIMES, position(TIMES))
    header, rows = text.replace(",", ";").split("\n", 1)
    saved = "\ufeffFlight 3\r\n" + f"{header}\n{rows.replace('.', ',')}".replace("\n", "\r\n")
    assert_equal(only(save(gzip.compress(saved.encode()))), only(save(text)))


@pytest.mark.parametrize("boot_ms", [20_000, WRAP_MS - 1500])
def test_a_folders_blocks_are_joined_by_time(save, boot_ms):
    fast, slow = boot_ms + np.arange(0, 10_000, 10), boot_ms + np.arange(2003, 8000, 100)

    def yaw(time_ms):
        return (170 + (time_ms - boot_ms) / 200 + 180) % 360 - 180

    x, y, z = position(fast).items()
    save(block(fast, dict([x, y])), "day/Across-20260301T10-00-00.csv")
    save(block(fast + 4, {z[0]: place(fast + 4)[2]}), "day/Up-20260301T10-00-00.csv")
    save(block(slow, {"stabilizer.yaw": yaw(slow), "pm.vbat": 3.9}), "day/Angles-20260301T10-00-02.csv")
    save("Timestamp,acc.x\n", "day/Never started-20260301T10-00-03.csv")
    save("", "day/Killed-20260301T10-00-03.csv")
    track = read_log(save("name,score\na,1\n", "day/notes.csv").parent)["day"]
    assert_allclose(place_in(track), place(fast), atol=0.002)
    logged = (fast >= slow[0]) & (fast <= slow[-1])
    assert_allclose(track["heading_deg"][logged], (90 - yaw(fast[logged])) % 360, atol=1e-6)
    assert_allclose(track["battery_v"][logged], 3.9)
    assert np.isnan(track["heading_deg"][(fast < slow[0] - 110) | (fast > slow[-1] + 110)]).all()


@pytest.mark.parametrize(
    ("name", "flights"),
    [
        ("{block}-20260301T10-0{n}-00.csv", ["logdata-1", "logdata-2", "logdata-3"]),
        ("{n}/{block}-20260301T10-00-00.csv", ["0", "1", "2"]),
        ("{block} {n}.csv", ["logdata-1", "logdata-2", "logdata-3"]),
    ],
)
def test_sessions_whose_clocks_overlap_are_separate_flights(save, tmp_path, name, flights):
    for n in range(3):
        times = TIMES + 1000 * n
        save(block(times, position(times)), "logdata/" + name.format(block="Pose", n=n))
        save(block(times + 3, {"stabilizer.roll": n}), "logdata/" + name.format(block="Tilt", n=n))
    read = read_log(tmp_path / "logdata")
    assert list(read) == flights
    for n, track in enumerate(read.values()):
        assert_allclose(place_in(track), place(TIMES + 1000 * n))
        assert_allclose(track["roll_deg"], n)


def test_a_block_from_a_later_session_is_not_lent_to_an_earlier_one(save):
    save(block(TIMES, position(TIMES)), "day/Pose-20260301T10-00-00.csv")
    folder = save(block(TIMES, {"stabilizer.roll": 7}), "day/Tilt-20260301T11-00-00.csv").parent
    assert "roll_deg" not in only(folder)


SHUFFLED = np.random.default_rng(0).permutation(TIMES)
MISTAKES = {
    "other variables": (block(TIMES, {"acc.x": 0.1, "pm.vbat": 4}), "no position.*500 samples of acc.x, pm.vbat"),
    "height alone": (block(TIMES, {"stateEstimate.z": 1}), "no position.*add stateEstimate.x, stateEstimate.y and"),
    "no positioning": (block(TIMES, dict.fromkeys(XYZ, 0.0)), "always 0"),
    "header only": (block([], position([])), "no rows of data"),
    "seconds": (block(TIMES / 1000, position(TIMES)), "line 3: timestamp .* milliseconds"),
    "shuffled": (block(SHUFFLED, position(SHUFFLED)), "out of order"),
    "text": (block(TIMES[:3], position(TIMES[:3])) + "31300,1,oops,1\n", "line 5: .*'oops'"),
    "NanoBench without height": ("t,px,py\n0,1,2\n", "no column pz"),
    "NanoBench rounded": ("t,px,py,pz\n" + "1772422003,1,2,3\n" * 30, "t has only whole seconds"),
    "NanoBench in nanoseconds": ("t,px,py,pz\n1772422003762881517,1,2,3\n", "too large for seconds"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_in_a_table_is_named(save, mistake):
    content, message = MISTAKES[mistake]
    with pytest.raises(InputError, match=message):
        read_log(save(content))


def card(version=2):
    """A header, and the records of three kinds of event in the order of their times."""
    kinds = {
        0xFFFF: ("fixedFrequency", ["motor.m1(H)", *(f"{name}(f)" for name in XYZ)]),
        0: ("estTOF", []),
        7: ("estPose", ["source(B)", "error(e)", "stabilizer.roll(f)"]),
        9: ("estFlow", ["motion.deltaX(h)"]),
    }
    header = struct.pack("<BHH", 0xBC, version, len(kinds))
    for number, (name, variables) in kinds.items():
        header += struct.pack(f"<H{len(name) + 1}sH", number, name.encode(), len(variables))
        header += "".join(f"{variable}\0" for variable in variables).encode()
    clock, ticks = ("I", 1) if version == 1 else ("Q", 1000)
    records = []
    for index, time_ms in enumerate(TIMES.tolist()):
        records.append(struct.pack(f"<H{clock}H3f", 0xFFFF, time_ms * ticks, index, *place(time_ms)))
        records += [struct.pack(f"<H{clock}", 0, (time_ms + 1) * ticks)] * (index % 3 == 0)
        records += [struct.pack(f"<H{clock}Bef", 7, (time_ms + 2) * ticks, 1, 0.5, time_ms / 1000)] * (index % 2)
    return header, records


def closed(header, records):
    data = header + b"".join(records)
    return data + struct.pack("<I", zlib.crc32(data))


HEADER, RECORDS = card()
WHOLE = closed(HEADER, RECORDS)


@pytest.mark.parametrize("version", [1, 2])
def test_a_cards_events_are_joined_by_time(save, version):
    path = save(closed(*card(version)), "log07")
    track = read_log(path)["log07"]
    assert_allclose(place_in(track), place(TIMES), atol=1e-6)
    assert_allclose(track["time_s"], (TIMES - TIMES[0]) / 1000, atol=1e-9)
    assert_allclose(track["roll_deg"][2:], TIMES[2:] / 1000 - 0.002, atol=1e-4)
    events = usd.events(load(path))
    assert {name: len(each.time_s) for name, each in events.items()} == {
        "fixedFrequency": 500,
        "estTOF": 167,
        "estPose": 250,
    }
    assert_equal(events["fixedFrequency"].values["motor.m1"], np.arange(500))
    assert_equal(events["estPose"].values["error"], 0.5)


@pytest.mark.parametrize("padding", [b"", b"\0" * 512, b"\xff" * 512])
def test_a_card_that_lost_power_gives_its_whole_records(save, padding):
    ends = len(HEADER) + np.cumsum([len(record) for record in RECORDS])
    position_ends = ends[[record.startswith(b"\xff\xff") for record in RECORDS]]
    for length in range(len(WHOLE) - 70, len(WHOLE) + 1):
        kept = TIMES[position_ends <= length]
        assert_allclose(place_in(only(save(WHOLE[:length] + padding))), place(kept), atol=1e-6)


def test_a_wrong_checksum_is_refused_with_a_way_to_read_on(save):
    damaged = bytearray(WHOLE)
    damaged[len(HEADER) + 13] ^= 1
    with pytest.raises(InputError, match=f"wrong checksum.*first {len(WHOLE) - 4} bytes"):
        read_log(save(damaged))
    assert len(only(save(damaged[:-4]))["time_s"]) == 500


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (closed(HEADER, [*RECORDS[:9], b"lost", *RECORDS[9:]]), "damaged at byte"),
        (WHOLE[:30], "header is cut or damaged"),
        (closed(HEADER, []), "no records"),
        (closed(*card(3)), "version 3"),
        (closed(HEADER, RECORDS[1:2]), "no position.*config.txt"),
    ],
    ids=["record", "header", "empty", "version", "no position"],
)
def test_a_fault_of_a_card_is_named(save, content, message):
    with pytest.raises(InputError, match=message):
        read_log(save(content))


@given(st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), max_size=6), st.integers(1, 600))
def test_a_damaged_card_is_read_or_refused(tmp_path_factory, changes, length):
    data, path = bytearray(WHOLE), tmp_path_factory.mktemp("card") / "log"
    for at, value in changes:
        data[at] = value
    path.write_bytes(data[:length])
    try:
        track = only(path)
    except InputError as error:
        assert str(path) in str(error)
    else:
        assert {len(values) for values in track.values()} == {len(track["time_s"])}


def test_a_real_card_parses_whole_and_says_which_variables_to_log(real_data):
    path = real_data / "logs" / "crazyflie-usd-no-position"
    (event,) = usd.events(load(path)).values()
    assert 50 * len(event.time_s) == pytest.approx(path.stat().st_size, abs=200)
    assert np.ptp(event.time_s) == pytest.approx(47, abs=1)
    assert np.median(event.values["acc.z"]) == pytest.approx(1, abs=0.15)
    with pytest.raises(InputError, match=r"has no position.*acc\.x.*Add stateEstimate\.x, stateEstimate\.y and"):
        simharness.recognize(path)


@pytest.mark.parametrize(("name", "across_m"), [("circle", 2.0), ("eight", 2.1), ("failed-flight", 1.0)])
def test_real_nanobench_flights(real_data, name, across_m):
    track = only(real_data / "logs" / f"crazyflie-{name}.csv")
    assert track["time_s"][0] == 0
    assert np.median(np.diff(track["time_s"])) == pytest.approx(0.01, abs=1e-5)
    assert np.ptp(track["east_m"]) == pytest.approx(across_m, rel=0.25)


@pytest.mark.parametrize(("name", "label"), [("circle", "orbit"), ("eight", "figure_eight")])
def test_real_nanobench_flights_are_recognized_as_they_are(real_data, name, label):
    segments = simharness.recognize(real_data / "logs" / f"crazyflie-{name}.csv").segments
    assert [each.label for each in segments if each.tier == "pattern" and each.label != "hover"] == [label]


def test_a_folder_from_cfclient_is_recognized(save):
    time_ms = np.arange(50_000, 66_000, 10)
    height = np.interp(time_ms, [56_000, 58_000, 60_000], [1, 1.4, 1])
    path = save(block(time_ms, dict(zip(XYZ, (0.2, 0.1, height), strict=True))), "day/Pose-20260301T10-00-00.csv")
    (action,) = [each for each in simharness.recognize(path.parent).segments if each.label == "up_down"]
    assert (action.flight, action.start_s, action.end_s) == (
        "day",
        pytest.approx(6, abs=0.6),
        pytest.approx(10, abs=0.6),
    )


def test_a_real_crazyflie_accelerates_the_way_that_its_attitude_leans(real_data, save):
    path = real_data / "logs" / "crazyflie-eight.csv"
    table = np.genfromtxt(path, delimiter=",", names=True)
    onboard = {
        f"stateEstimate.{name}": table[f"est_stateEstimate_{name}"] for name in ("x", "y", "z", "vx", "vy", "vz")
    }
    onboard |= {f"stateEstimate.{name}": table[f"att_stateEstimate_{name}"] for name in ("roll", "pitch", "yaw")}
    for track in only(path), only(save(block(10 * np.arange(len(table)), onboard))):
        flying = track["altitude_m"] > 0.7
        # As north + i east, in which a compass bearing is the angle.
        lean = (-track["pitch_deg"] + 1j * track["roll_deg"]) * np.exp(1j * np.radians(track["heading_deg"]))
        velocity = track["north_mps"] + 1j * track["east_mps"]
        change = np.roll(velocity, -20) - np.roll(velocity, 20)
        for part in np.real, np.imag:
            assert np.corrcoef(part(lean[flying]), part(change[flying]))[0, 1] > 0.7
