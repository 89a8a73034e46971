"""KML, GPX, IGC and JSON logs, and what holds for every format that is not a table."""

import csv
import gzip
import json
import random
import zipfile

import format_files as files
import numpy as np
import pandas as pd
import pytest
from format_files import ALTITUDE_M, LATITUDE, LONGITUDE, POINTS, SAMPLES, START_S, TIME_S
from numpy.testing import assert_allclose, assert_array_equal

import simharness
from simharness.errors import InputError
from simharness.logs import NoPosition, open_log, read_log, samples

MIDNIGHT_S = 10 * 3600


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "log.csv").write_bytes(data if isinstance(data, bytes) else json.dumps(data).encode())
        return read_log(tmp_path / "log.csv")

    return read


@pytest.fixture
def only(read):
    def only(data):
        (track,) = read(data).values()
        return track

    return only


def assert_is_the_flight(track):
    assert_allclose(track["time_s"], TIME_S, atol=1e-6)
    assert_allclose(track["utc_s"] - START_S, TIME_S, atol=1e-3)
    assert_allclose([track["latitude"], track["longitude"]], [LATITUDE, LONGITUDE], atol=1e-6, rtol=0)
    assert_allclose(track["altitude_m"], ALTITUDE_M, atol=0.51)
    assert all(values.dtype == np.float64 for values in track.values())


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("name", SAMPLES)
def test_the_content_decides_the_format(only, name, pack):
    assert_is_the_flight(only(pack(SAMPLES[name])))


@pytest.mark.parametrize("name", ["kml", "gpx", "igc", "readsb", "playback", "traffic"])
def test_a_byte_order_mark_and_blank_sectors_change_nothing(only, name):
    assert_is_the_flight(only(b"\xef\xbb\xbf" + SAMPLES[name] + bytes(4096)))


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_files_are_read_or_refused_in_silence(read, capfd, name):
    draw, whole = random.Random(name), SAMPLES[name]
    for _ in range(40):
        data = bytearray(whole[: draw.randrange(1, len(whole))] if draw.random() < 0.3 else whole)
        for _ in range(draw.choice([0, 1, 3, 30])):
            at = draw.randrange(len(data) + 1)
            data[at : at + draw.choice([0, 1, 1, 9])] = draw.choice([draw.randbytes(1), b"\xff" * 9, b"9", b"\0"])
        try:
            tracks = read(bytes(data))
        except InputError as error:
            assert "log.csv" in str(error)
            continue
        for track in tracks.values():
            assert track["time_s"][0] == 0 and (np.diff(track["time_s"]) >= 0).all()
            assert {len(values) for values in track.values()} == {len(track["time_s"])}
            assert not any(np.isinf(values).any() for values in track.values())
    assert capfd.readouterr() == ("", "")


def test_adsb_exchange_ground_and_air_tracks_are_one_aircraft(read):
    taxi = files.kml_track([(time, lat, lon, 0) for time, lat, lon, _ in POINTS[:5]], "N123AB", mode="")
    flight, other = files.kml_track(POINTS[5:], "N123AB"), files.kml_track(name="D-EABC")
    tracks = read(files.kml(f"<Folder>{taxi}{flight}</Folder><Folder>{other}</Folder>"))
    assert list(tracks) == ["N123AB", "D-EABC"]
    assert_array_equal(tracks["N123AB"]["on_ground"], TIME_S < 5)
    assert_allclose(tracks["N123AB"]["altitude_m"], np.where(TIME_S < 5, np.nan, ALTITUDE_M))


def test_namesakes_that_fly_at_once_stay_apart(read):
    assert list(read(files.kml(2 * files.kml_track(name="N123AB")))) == ["N123AB-1", "N123AB-2"]


def test_foreflight_arrays_are_read_unless_no_sensor_fed_them(only):
    arrays = {"speed_kts": [-1, *range(19)], "bank": range(-10, 10), "pitch": [0.03] * 20, "course": [1, 2]}
    body = "".join(
        f'<gx:SimpleArrayData name="{name}">{"".join(f"<gx:value>{v}</gx:value>" for v in values)}</gx:SimpleArrayData>'
        for name, values in arrays.items()
    )
    track = only(files.kml(f"{files.kml_track()}<ExtendedData><SchemaData>{body}</SchemaData></ExtendedData>"))
    assert_allclose(track["ground_speed_mps"], np.array([np.nan, *range(19)]) * 1852 / 3600)
    assert_array_equal(track["roll_deg"], range(-10, 10))
    assert "pitch_deg" not in track and "track_deg" not in track


@pytest.mark.parametrize("write", [lambda points: files.kml(files.kml_points(points)), files.playback])
def test_flightradar24_means_the_ground_by_altitude_0(only, write):
    track = only(write([(0, 47, -8, 0), *POINTS[1:]]))
    assert_array_equal(track["on_ground"], TIME_S == 0)
    assert_array_equal(np.isnan(track["altitude_m"]), TIME_S == 0)


def test_flightradar24_pop_ups_give_speed_and_track(only):
    track = only(SAMPLES["kml points"])
    assert (track["ground_speed_mps"][3], track["track_deg"][3]) == pytest.approx((46.3, 24))


def test_names_of_people_are_not_flight_names(read):
    people = ["Zoë Private", "zoe@example.org", "zoe84"]
    numbered = ["log-1", "log-2", "log-3"]
    assert list(read(files.kml("".join(files.kml_track(name=name) for name in people)))) == numbered
    assert list(read(files.gpx("".join(files.gpx_track(name=name) for name in people)))) == numbered
    assert list(read(files.igc())) == ["log"]
    assert list(read(files.traffic_records(flight_id="zoe@example.org"))) == ["log"]


def test_times_keep_their_fractions_and_lose_their_zones(only):
    """https://github.com/albar965/littlenavmap/issues/907"""
    times = ["2024-05-23T14:00:00.123456789Z", " 2024-05-23T16:00:00.6230000+02:00\n", "2024-05-23T14:00:01.25"]
    points = "".join(f'<trkpt lat="47" lon="8"><ele>5</ele><time>{time}</time></trkpt>' for time in times)
    track = only(files.gpx(f"<trk><trkseg>{points}</trkseg></trk>"))
    assert_allclose(track["utc_s"] - START_S, [0.123457, 0.623, 1.25], atol=2e-6)


def test_gpx_segments_are_joined_in_order_without_points_before_a_fix(only):
    """https://github.com/fhorinek/SkyDrop/issues/170"""
    assert_is_the_flight(only(files.gpx(files.gpx_track([(-START_S, 0, 0, 0)], POINTS[8:], POINTS[:8]))))


def test_a_cut_off_gpx_gives_its_whole_points_and_says_so(tmp_path, only):
    data = SAMPLES["gpx"]
    assert_allclose(only(data[: data.rindex(b"</ele>") - 3])["altitude_m"], ALTITUDE_M[:-1])
    assert any("cut off" in note for note in open_log(tmp_path / "log.csv").notes)


def test_xml_in_the_encoding_that_it_declares(only):
    text = files.kml(files.kml_track(name="Štefánik")).decode()
    for encoding in ("UTF-16", "windows-1250"):
        assert_is_the_flight(only(text.replace("UTF-8", encoding).encode(encoding)))


@pytest.mark.parametrize("scenario", ["demo", "mav-actions"])
def test_our_own_kml_reads_back(tmp_path, scenario):
    simharness.generate(scenario, flights=2, out=tmp_path / "set", backend="synthetic", workers=1)
    simharness.export(tmp_path / "set", to="kml", out=tmp_path / "set.kml")
    tracks = read_log(tmp_path / "set.kml")
    flown = dict(list(pd.read_parquet(tmp_path / "set" / "telemetry").groupby("flight", observed=True)))
    assert sorted(tracks) == sorted(flown)
    for name, track in tracks.items():
        place = ("latitude", "longitude") if scenario == "demo" else ("east_m", "north_m")
        for channel, tolerance in zip(
            (*place, "altitude_m"), [1e-6 if scenario == "demo" else 2e-3] * 2 + [0.01], strict=True
        ):
            time_s = flown[name]["time_s"] - flown[name]["time_s"].min()
            expected = np.interp(track["time_s"], time_s, flown[name][channel])
            assert_allclose(track[channel], expected, atol=tolerance, rtol=0)


@pytest.mark.parametrize("second_date", [None, (3, "HFDTE240524"), (2, "HFDTE240524"), (4, "HFDTE230524")])
def test_igc_advances_the_day_once_at_midnight(only, second_date):
    """https://github.com/tumic0/GPXSee/issues/192"""
    offsets_s = np.array([-5400, -2, -1, 0, 1, 5400])
    lines = [files.igc_fix(MIDNIGHT_S + offset) for offset in offsets_s.tolist()]
    if second_date:
        lines.insert(*second_date)
    assert_array_equal(only(files.igc(lines))["utc_s"], START_S + MIDNIGHT_S + offsets_s)


def test_igc_flights_on_two_dates_keep_them(only):
    track = only(files.igc([files.igc_fix(0), "HFDTE260524", files.igc_fix(-3600)]))
    assert_array_equal(track["time_s"], [0, 71 * 3600])


@pytest.mark.parametrize("date", ["HFDTE230524", "HFDTEDATE:230524,01", "HFDTEDATE: 230524"])
def test_igc_has_two_forms_of_date(only, date):
    """https://github.com/XCSoar/XCSoar/issues/412"""
    assert_is_the_flight(only(files.igc(date=date)))


def test_igc_distrusts_what_comes_before_a_fix(only):
    """https://github.com/fhorinek/SkyDrop/issues/170"""
    lines = [files.igc_fix(-14 * 3600, 0, 0, valid="V"), files.igc_fix(-9, valid="V"), *map(files.igc_fix, range(3))]
    track = only(files.igc(lines, date="HFDTE010170"))
    assert_array_equal(track["time_s"], range(3))
    assert "utc_s" not in track


@pytest.mark.parametrize(("pressure", "gnss", "read_m"), [((-5, 9), (1, 2), (-5, 9)), ((0, 0), (1, 2), (1, 2))])
def test_igc_prefers_pressure_altitude_where_there_is_one(only, pressure, gnss, read_m):
    lines = [files.igc_fix(time, pressure=pressure[time], gnss=gnss[time]) for time in range(2)]
    assert_array_equal(only(files.igc(lines))["altitude_m"], read_m)


def test_igc_extensions_and_kind(tmp_path, only):
    lines = ["I043636LAD3737TDS3842TAS4345HDT", files.igc_fix(0, -47.0, more="5209036270"), files.igc_fix(1)]
    track = only(files.igc(lines))
    assert track["latitude"][0] == pytest.approx(-47 - 0.0005 / 60, abs=1e-10)
    assert_allclose(track["time_s"], [0, 0.8], atol=1e-6)
    assert_allclose([track["true_airspeed_mps"], track["heading_deg"]], [[25.1, np.nan], [270, np.nan]])
    only(files.igc([files.igc_fix(time, 47 + time * 3e-4, pressure=500 + time) for time in range(300)]))
    assert [flight.kind for flight in open_log(tmp_path / "log.csv").flights] == ["glider"]


def test_readsb_ground_nulls_and_the_rarer_kind_of_altitude(only):
    """https://github.com/wiedehopf/airspy-conf/issues/4: a claim of ground is no altitude of 0."""
    track = only(
        files.readsb(
            [
                [0, 47, 8, 1000, 360, 24, 1, -600, {"true_heading": 20}, "adsb_icao", 1500, 0, 180, -7.5],
                [1, 47, 8, "ground", 360, 24, 0, None, None],
                [2, 47, 8, None, None, None, 0, None, None],
                [3, 47, 8, 1500, 360, 24, 8, 0, None],
                [4, 47, 8, 1000, 360, 24, 2, 0, None],
            ]
        )
    )
    assert_allclose(track["altitude_m"], [304.8, np.nan, np.nan, np.nan, 304.8])
    assert_array_equal(track["on_ground"], [0, 1, np.nan, 0, 0])
    first = {"ground_speed_mps": 185.2, "climb_mps": -3.048, "airspeed_mps": 92.6, "roll_deg": -7.5, "heading_deg": 20}
    assert {name: track[name][0] for name in first} == pytest.approx(first)


def test_traffic_aircraft_are_told_apart(read):
    fleets = [
        files.traffic_records(icao24="aaa111", callsign="ONE1  "),
        files.traffic_records(icao24="bbb222", callsign=None),
        files.traffic_records(icao24="bbb222", flight_id="its own"),
    ]
    tracks = read([record for moment in reversed(list(zip(*fleets, strict=True))) for record in moment])
    assert list(tracks) == ["ONE1", "bbb222", "its own"]
    for track in tracks.values():
        assert_is_the_flight(track)


@pytest.mark.parametrize(
    "options",
    [
        {"date_format": "iso"},
        {"orient": "records", "date_format": "iso", "indent": 2},
        {"orient": "records", "date_format": "iso", "lines": True},
    ],
)
def test_traffic_as_pandas_writes_it(only, options):
    table = pd.DataFrame(files.traffic_records())
    table["timestamp"] = pd.to_datetime(table["timestamp"], unit="ms", utc=True)
    assert_is_the_flight(only(table.to_json(**options).encode()))


@pytest.mark.parametrize("factor", [1e-3, 1e6])
def test_traffic_positions_take_the_time_at_which_they_were_heard(only, factor):
    records = files.traffic_records()
    late = [
        each | {"timestamp": each["timestamp"] + 700, "last_position": each["timestamp"] * factor} for each in records
    ]
    assert_is_the_flight(only(late))


LAUGHS = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(12))
REFUSED = {
    "defines XML entities": f'<!DOCTYPE gpx [<!ENTITY e0 "ha">{LAUGHS}]><gpx>&e12;</gpx>'.encode(),
    "entities in a DOCTYPE": b'<!DOCTYPE kml [<!ENTITY other SYSTEM "other.xml">]><kml>&other;</kml>',
    "undefined entity": b'<!DOCTYPE kml SYSTEM "other.dtd"><kml>&other;</kml>',
    "nests its XML": b"<kml>" + b"<Folder>" * 100_000,
    "namespace is 9000 characters": b'<gpx><a xmlns="%b"/></gpx>' % (b"x" * 9000),
    "recursion limit": b"[" * 100_000,
    "unpacks to 4,000,000 bytes": files.kmz(b" " * 4_000_000),
    "not packed as a KMZ": files.kmz(SAMPLES["kml"], zipfile.ZIP_BZIP2),
    "cut-off KMZ": SAMPLES["kmz"][:-30],
    "not KML": files.kmz(b"words"),
    "cut off before the end": SAMPLES["kml"][:-200],
    "cut off before its first": SAMPLES["gpx"][:150],
    "cut-off JSON": SAMPLES["readsb"][:-200],
    "damaged XML: mismatched tag: line 2": SAMPLES["gpx"].replace(b"</ele>", b"</e>", 1),
    "19 times for 20 places": SAMPLES["kml"].replace(f"<when >{files.iso(3)}</when>".encode(), b""),
    "point 1 has '304,8' as ele": SAMPLES["gpx"].replace(b"304.8", b"304,8"),
    "point 1 has '-8,0 47.0 304.8'": SAMPLES["kml"].replace(b"-8.0 ", b"-8,0 "),
    "'05/23/2024T14:00:00Z' as a time": SAMPLES["gpx"].replace(b"2024-05-23", b"05/23/2024"),
    "'high' as altitude": files.traffic_records() + files.traffic_records(altitude="high"),
    "not swapped": files.gpx(files.gpx_track([(time, 153, -27, 9) for time in range(3)])),
    "line without times": files.kml(files.kml_points([])),
    "route without times": files.gpx('<rte><rtept lat="47" lon="8"/></rte>'),
    "no altitudes": SAMPLES["gpx"].replace(b"ele>", b"cmt>"),
    "units are unknown": [{"timestamp": 1, "latitude": 47, "longitude": 8, "altitude": 900}],
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refusals_name_the_cause(tmp_path, monkeypatch, read, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.xml").write_text(files.kml_track(), encoding="utf-8")
    (tmp_path / "other.dtd").write_text('<!ENTITY other "">', encoding="utf-8")
    with pytest.raises(InputError, match=cause):
        read(REFUSED[cause])


@pytest.mark.parametrize("name", ["gpx", "traffic"])
def test_a_document_too_large_for_memory_is_refused(read, monkeypatch, name):
    monkeypatch.setattr(samples, "_MOST_DOCUMENT_MARKS", 50)
    with pytest.raises(InputError, match="too large"):
        read(SAMPLES[name])


WITHOUT_POSITION = {
    "links to other files": files.kml("<NetworkLink><Link><href>other.kml</href></Link></NetworkLink>"),
    "waypoints": files.gpx('<wpt lat="47" lon="8"/>'),
    "no fix that is marked valid": files.igc([files.igc_fix(0, valid="V")]),
    "a trace of 0 points": files.readsb([]),
    "without a track": files.playback([]),
    "keys altitude, icao24, timestamp": [{"timestamp": 1e12, "icao24": "abc123", "altitude": 900}],
}


@pytest.mark.parametrize("holds", WITHOUT_POSITION)
def test_a_file_without_position_says_what_it_holds(tmp_path, read, holds):
    (tmp_path / "other.kml").write_bytes(SAMPLES["kml"])
    with pytest.raises(NoPosition, match=f"has no position. It holds .*{holds}"):
        read(WITHOUT_POSITION[holds])


def test_real_logs_match_their_index(real_data):
    with (real_data / "logs" / "INDEX.tsv").open(encoding="utf-8") as index:
        rows = [row for row in csv.DictReader(index, delimiter="\t") if row["minutes"] and ".csv" not in row["file"]]
    assert len(rows) >= 21
    # The index has the tlog's record stamps, the receivers' altitudes, and the height with its resets.
    minutes = {"ardupilot-plane.tlog": 9.8}
    slack_m = {"ardupilot-plane.tlog": 5, "ardupilot-copter.bin": 6}
    for row in rows:
        name = row["file"]
        (track,) = read_log(real_data / "logs" / name).values()
        assert track["time_s"][-1] / 60 == pytest.approx(minutes.get(name, float(row["minutes"])), abs=0.11), name
        if name != "px4-no-gps.ulg":
            highest_m = float(row["highest_raw_altitude_m"])
            assert np.nanmax(track["altitude_m"]) == pytest.approx(highest_m, abs=slack_m.get(name, 1)), name
