"""Tables with other people's names, units and dates."""

import zipfile
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_equal
from paths import Leg, positions, telemetry, turn

from simharness.errors import InputError
from simharness.logs import NoPosition, open_log, read_log

FOOT_M, KNOT_MPS = 0.3048, 1852 / 3600
FLOWN = telemetry([Leg(40, 0, 2.0), turn(-90), Leg(40)], rate_hz=1, heading_deg=5)
START = datetime(2024, 3, 17, 12, 59, 30, tzinfo=UTC)
UTC_S = START.timestamp() + FLOWN["time_s"]
PLACE = {"lat": FLOWN["latitude"], "lng": FLOWN["longitude"], "alt_ft": FLOWN["altitude_m"] / FOOT_M}


def written(spelling, utc_s=UTC_S):
    return [datetime.fromtimestamp(second, UTC).strftime(spelling) for second in utc_s]


@pytest.fixture
def saved(tmp_path):
    def save(columns, **how):
        pd.DataFrame(columns).to_csv(tmp_path / "log.csv", index=False, **how)
        return tmp_path / "log.csv"

    return save


def assert_flown(track, dated=True):
    for name, values in positions(FLOWN).items():
        assert_allclose(track[name], values, atol=1e-7 if name.endswith("tude") else 2e-3, rtol=0, err_msg=name)
    assert_allclose(track["utc_s"], UTC_S, atol=2e-3, rtol=0) if dated else assert_equal("utc_s" in track, False)


CLOCKS = {
    "ISO": {"timestamp": written("%Y-%m-%dT%H:%M:%SZ")},
    "ISO with an offset": {"time": written("%Y-%m-%d %H:%M:%S.000+05:30", UTC_S + 19_800)},
    "no zone": {"Date/Time": written("%Y-%m-%d %H:%M:%S")},
    "day first": {"DateTime (UTC)": written("%d/%m/%Y %H:%M:%S")},
    "12 hours": {"time": written("%m/%d/%y %I:%M:%S %p")},
    "dots": {"time": written("%d.%m.%Y %H:%M:%S")},
    "in words": {"date": written("%a, %d %b %Y %H:%M:%S -0700", UTC_S - 25_200)},
    "two columns": {"Date": written("%Y/%m/%d"), "Time": written("%H:%M:%S")},
    "seconds": {"timestamp": UTC_S},
    "milliseconds": {"timestamp": (UTC_S * 1e3).astype(int)},
    "nanoseconds": {"ts": UTC_S.astype(np.int64) * 10**9},
    "a spreadsheet's days": {"time": UTC_S / 86400 + 25569},
    "a rounded one and a sound one": {"timestamp": "1.71E+09", "utc": written("%Y-%m-%dT%H:%M:%SZ")},
}


@pytest.mark.parametrize("clock", CLOCKS)
def test_times_may_be_written_in_many_ways(saved, clock):
    assert_flown(read_log(saved(CLOCKS[clock] | PLACE))["log"])


def test_times_of_day_run_on_past_midnight_in_any_order(saved):
    table = pd.DataFrame({"time": written("%H:%M:%S", UTC_S + 11 * 3600)} | PLACE)
    assert_flown(read_log(saved(table.sort_values("time")))["log"], dated=False)


@pytest.mark.parametrize(
    ("names", "factor"),
    [
        (("Latitude (°)", "Longitude (°)", "Altitude (ft)"), FOOT_M),
        (("LAT", "LON", "alt [m]"), 1),
        (("gpsLatitude", "gpsLongitude", "altitudeFeet"), FOOT_M),
        (("lat_deg", "long", "altitude_above_seaLevel(meters)"), 1),
    ],
)
def test_common_names_are_known(saved, names, factor):
    place = dict(zip(names, (FLOWN["latitude"], FLOWN["longitude"], FLOWN["altitude_m"] / factor), strict=True))
    assert_flown(read_log(saved({"time(millisecond)": 5000 + 1e3 * FLOWN["time_s"]} | place))["log"], dated=False)


def test_a_mapping_names_columns_and_units(saved):
    columns = {"Zeit": 1e3 * FLOWN["time_s"], "Breite": PLACE["lat"], "Länge": PLACE["lng"], "Höhe": PLACE["alt_ft"]}
    mapping = {"Zeit": "time_ms", "breite": "latitude", "Länge": "lon", "Höhe": "altitude_ft", "Q": "roll_rad"}
    path = saved(columns | {"Q": np.radians(FLOWN["roll_deg"]), "alt_m": 0.0}, sep=";", decimal=",")
    track = read_log(path, mapping)["log"]
    assert_flown(track, dated=False)
    assert_allclose(track["roll_deg"], FLOWN["roll_deg"])


def test_a_mapping_takes_a_table_from_the_format_that_it_resembles(saved):
    path = saved({"Timestamp": UTC_S, "gps.y": PLACE["lat"], "gps.x": PLACE["lng"], "gps.z": FLOWN["altitude_m"]})
    assert_flown(read_log(path, {"gps.y": "latitude", "gps.x": "longitude", "gps.z": "altitude_m"})["log"])


@pytest.mark.parametrize(
    ("mapping", "message"),
    [({"h": "altitude"}, "needs a unit.*h=altitude_m"), ({"h": "altitude_fet"}, "Did you mean 'altitude_ft'")],
)
def test_a_wrong_mapping_is_refused(saved, mapping, message):
    with pytest.raises(InputError, match=message):
        read_log(saved({"timestamp": UTC_S} | PLACE), mapping)


def test_an_angle_with_no_unit_is_used_only_if_it_cannot_be_radians(saved):
    log = open_log(saved({"timestamp": UTC_S, "roll": FLOWN["roll_deg"], "pitch": FLOWN["pitch_deg"]} | PLACE))
    assert_allclose(log.flights[0].track["roll_deg"], FLOWN["roll_deg"])
    assert "pitch_deg" not in log.flights[0].track
    assert "--column pitch=pitch_deg or --column pitch=pitch_rad" in " ".join(log.notes)


def test_one_doubtful_date_costs_only_utc(saved):
    path = saved({"time": written("03/04/2024 %H:%M:%S")} | PLACE)
    assert_flown(read_log(path)["log"], dated=False)
    assert "--column time=time_dmy" in " ".join(open_log(path).notes)
    assert open_log(path, {"time": "time_dmy"}).flights[0].start_utc_s == START.replace(month=4, day=3).timestamp()


def test_a_flight_over_midnight_tells_the_day_from_the_month(saved):
    utc_s = UTC_S - 15 * 86400 + 11 * 3600
    assert_equal(read_log(saved({"time": written("%d/%m/%Y %H:%M:%S", utc_s)} | PLACE))["log"]["utc_s"], utc_s)


REFUSED = {
    "bare altitude": (
        {"timestamp": UTC_S, "alt_ft": None, "Altitude": 1.0, "height_m": 1.0},
        "--column altitude=altitude_m or --column altitude=altitude_ft",
    ),
    "bare time": ({"time": FLOWN["time_s"]}, "line 2: time is '0.0'.*--column time=time_s or --column time=time_ms"),
    "microseconds since a boot": ({"timestamp": 1e9 + 1e5 * FLOWN["time_s"]}, "has no unit"),
    "axes": ({"time_s": 0, "lat": None, "lng": None, "x_m": UTC_S, "y_m": 0}, "--column x_m=east_m"),
    "day or month": (
        {"time": [*written("03/04/2024 %H:%M:%S")[:50], *written("05/04/2024 %H:%M:%S")[50:]]},
        "line 2: .*day or the month.*--column time=time_dmy",
    ),
    "no such date": ({"time": written("31/13/2024 %H:%M:%S")}, "line 2: .*date cannot be read"),
    "lost seconds": ({"time": written("%m/%d/%Y %H:%M")}, "line 2: time is '03/17/2024 12:59'.*lost their seconds"),
    "lost hours": ({"time": written("%M:%S.0")}, "line 2: time is '59:30.0', which is not a time"),
    "rounded epoch": ({"timestamp": "1.7E+09"}, "line 2: timestamp is '1.7E.09'.*were rounded"),
    "lost decimals": (
        {"timestamp": UTC_S, "lat": PLACE["lat"].round(2), "lng": PLACE["lng"].round(2)},
        "line 2: lat is '40.0'.*lost their decimals: 2 are left",
    ),
    "lost point": ({"timestamp": UTC_S, "lat": (PLACE["lat"] * 1e6).astype(int)}, "line 2: lat .*decimal mark"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_what_would_need_a_guess_is_refused_with_its_cause(saved, case):
    changes, message = REFUSED[case]
    with pytest.raises(InputError, match=message):
        read_log(saved({name: values for name, values in (PLACE | changes).items() if values is not None}))


def test_a_point_between_thousands_is_not_taken_for_a_decimal_mark(saved):
    altitudes = [f"{feet:,}".replace(",", ".") for feet in range(0, 25 * len(UTC_S), 25)]
    with pytest.raises(InputError, match=r"line 42: alt_ft is '1\.000'.*mark thousands"):
        read_log(saved({"timestamp": UTC_S} | PLACE | {"alt_ft": altitudes}, sep=";"))


def test_a_table_with_no_position_says_what_it_holds(saved):
    with pytest.raises(NoPosition, match=r"no position.*timestamp, alt_ft, rpm"):
        read_log(saved({"timestamp": UTC_S, "alt_ft": 0, "rpm": 2400}))


def test_samples_a_minute_apart_need_no_seconds(saved):
    track = read_log(saved({"time": written("%Y-%m-%d %H:%M", 60 * FLOWN["time_s"] + UTC_S[0])} | PLACE))["log"]
    assert_equal(track["time_s"], 60 * FLOWN["time_s"])


@pytest.mark.parametrize("spelling", ["%Y-%m-%dT%H:%M:%S.%fZ", "%d.%m.%Y %H:%M:%S,%f", "%Y-%m-%dT%H:%M:%SZ"])
def test_speed_does_not_jitter_where_a_second_has_several_rows(saved, spelling):
    """https://github.com/albar965/littlenavmap/issues/907"""
    flown = telemetry([Leg(30)], rate_hz=4)
    place = {name: flown[name] for name in ("latitude", "longitude", "altitude_m")}
    track = read_log(saved({"time": written(spelling, UTC_S[0] + flown["time_s"])} | place))["log"]
    assert_allclose(track["time_s"], flown["time_s"], atol=1e-6)


def test_aircraft_are_told_apart_and_each_has_its_own_clock(saved):
    first = pd.DataFrame({"timestamp": UTC_S, "icao24": "00e123", "callsign": "A"} | PLACE)
    second = first.assign(timestamp=UTC_S + 20, icao24="3c6444", lat=first["lat"] + 1)
    tracks = read_log(saved(pd.concat([first, second]).sort_values("timestamp")))
    assert list(tracks) == ["00e123", "3c6444"]
    assert_flown(tracks["00e123"])
    assert (tracks["3c6444"]["time_s"][0], tracks["3c6444"]["utc_s"][0]) == (0, UTC_S[20])


def test_opensky_has_metres_and_a_time_for_each_position(saved):
    columns = {"time": UTC_S + 1.5, "icao24": "484506", "lat": PLACE["lat"], "lon": PLACE["lng"], "velocity": 50.0}
    columns |= {"onground": "FALSE", "baroaltitude": FLOWN["altitude_m"], "geoaltitude": 0.0, "lastposupdate": UTC_S}
    path = saved(pd.DataFrame(columns).sample(frac=1, random_state=0))
    track = read_log(path)["484506"]
    assert_flown(track)
    assert (track["on_ground"].max(), track["ground_speed_mps"][0]) == (0, 50)
    assert open_log(path).format == "OpenSky state vectors CSV"


def test_seconds_that_a_spreadsheet_may_have_rounded_are_named(saved):
    opensky = {"time": UTC_S, "icao24": "a", "lat": PLACE["lat"], "lon": PLACE["lng"], "baroaltitude": 900}
    for name, exact_s, columns in (("lastposupdate", UTC_S - 0.3, opensky), ("time_s", UTC_S / 4, PLACE)):
        assert open_log(saved({name: exact_s} | columns)).notes == []
        assert f"{name} has only whole seconds" in open_log(saved({name: exact_s.round()} | columns)).notes[0]


def test_a_table_of_our_own_columns_keeps_its_files_name_unless_it_has_several_aircraft(saved):
    table = pd.DataFrame(positions(FLOWN)).assign(registration="N1")
    assert list(read_log(saved(table))) == ["log"]
    assert list(read_log(saved(pd.concat([table, table.assign(registration="N2")])))) == ["N1", "N2"]


def test_a_workbook_is_refused_with_the_way_out(tmp_path):
    with zipfile.ZipFile(tmp_path / "log.xlsx", "w") as workbook:
        workbook.writestr("xl/workbook.xml", "<workbook/>")
    with pytest.raises(InputError, match="Save the sheet as CSV"):
        read_log(tmp_path / "log.xlsx")


def test_the_opensky_apis_states_are_timed_by_their_position(saved):
    columns = {"icao24": "3c6444", "callsign": "DLH9LF  ", "origin_country": "Germany", "time_position": UTC_S}
    columns |= {"last_contact": UTC_S + 4, "longitude": PLACE["lng"], "latitude": PLACE["lat"]}
    columns |= {"baro_altitude": FLOWN["altitude_m"], "on_ground": False, "velocity": 50.0, "true_track": 5.0}
    columns |= {"vertical_rate": 2.0, "sensors": "", "geo_altitude": FLOWN["altitude_m"] + 60, "squawk": "1000"}
    track = read_log(path := saved(columns))["3c6444"]
    assert_flown(track)
    assert [track[name][0] for name in ("on_ground", "ground_speed_mps", "track_deg", "climb_mps")] == [0, 50, 5, 2]
    assert ("squawk" in track, open_log(path).format) == (False, "OpenSky API states CSV")


@pytest.mark.parametrize("writer", ["to_csv", "to_parquet"])
def test_arrows_threads_are_given_no_memory_of_pythons(tmp_path, monkeypatch, writer):
    """To let go of it they need the interpreter, and they abort one that is exiting."""
    getattr(traffic(), writer)(tmp_path / "log", index=False)
    given, reader = [], pa.BufferReader
    monkeypatch.setattr(pa, "BufferReader", lambda data: given.append(data) or reader(data))
    assert_flown(read_log(tmp_path / "log")["3b7777"])
    assert given and all(isinstance(data, pa.Buffer) and data.is_mutable for data in given)


def test_flightradar24_has_feet_and_calls_the_ground_zero(saved):
    columns = {"Timestamp": UTC_S.astype(int), "UTC": written("%Y-%m-%dT%H:%M:%SZ"), "Callsign": "JAL516"}
    columns["Position"] = [f"{lat},{lon}" for lat, lon in zip(PLACE["lat"], PLACE["lng"], strict=True)]
    columns |= {"Altitude": PLACE["alt_ft"], "Speed": 100, "Direction": 5}
    assert_flown(read_log(saved(columns))["JAL516"])
    track = read_log(saved(columns | {"Altitude": 0}))["JAL516"]
    assert np.isnan(track["altitude_m"]).all()
    assert (track["on_ground"].min(), track["ground_speed_mps"][0]) == (1, 100 * KNOT_MPS)


def traffic():
    columns = {"timestamp": pd.to_datetime(UTC_S, unit="s", utc=True), "icao24": "3b7777", "onground": False}
    columns |= {"latitude": PLACE["lat"], "longitude": PLACE["lng"], "altitude": PLACE["alt_ft"], "groundspeed": 97}
    return pd.DataFrame(columns | {"vertical_rate": FLOWN["climb_mps"] * 60 / FOOT_M})


def test_the_traffic_librarys_columns_read_alike_from_csv_and_parquet(saved, tmp_path):
    traffic().astype({"icao24": "category"}).to_parquet(tmp_path / "log.parquet")
    tracks = read_log(tmp_path / "log.parquet")
    assert_flown(tracks["3b7777"])
    assert_allclose(tracks["3b7777"]["climb_mps"], FLOWN["climb_mps"])
    assert_equal(read_log(saved(traffic())), tracks)


def test_parquet_of_any_types_is_read_and_its_faults_are_placed(tmp_path):
    path = tmp_path / "log.parquet"
    table = pd.DataFrame({"flight": 7, "elapsed": pd.to_timedelta(FLOWN["time_s"], unit="s"), "note": "a"} | PLACE)
    table.assign(tags=[[1]] * len(table)).to_parquet(path)
    assert_flown(read_log(path)["7"], dated=False)
    table.assign(lat=table["lat"].where(table.index != 4, 400)).to_parquet(path)
    with pytest.raises(InputError, match=r"row 5: lat is '400\.0', outside"):
        read_log(path)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="cannot be read as a Parquet table"):
        read_log(path)
