import csv
import gzip
import io
import random
import time
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_equal
from paths import Leg, telemetry, turn

from simharness.errors import InputError
from simharness.logs import NoPosition, open_log, read_log

FOOT_M, KNOT_MPS = 0.3048, 1852 / 3600
PLAIN = """flight,time_s,latitude,longitude,altitude_m
007,10.0,51.50,-0.120,1200.5
NA,0.0,48.10,11.500,800.0
007,11.5,51.51,-0.125,1201.5
NA,1.0,48.11,11.510,
007,13.0,51.52,-0.130,1202.5
"""


@pytest.fixture
def read(tmp_path):
    def read_content(content, name="log.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_log(path)

    return read_content


def rewritten(text, change=lambda rows: rows, **dialect):
    saved = io.StringIO()
    csv.writer(saved, **dialect).writerows(change(list(csv.reader(io.StringIO(text)))))
    return saved.getvalue()


def decimal_commas(rows):
    return [[cell.replace(".", ",") for cell in row] for row in rows]


SAVED_AS = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no final line end": str.rstrip,
    "semicolons": lambda text: rewritten(text, delimiter=";"),
    "tabs": lambda text: rewritten(text, delimiter="\t"),
    "decimal commas": lambda text: rewritten(text, decimal_commas, delimiter=";"),
    "quoted decimal commas": lambda text: rewritten(text, decimal_commas),
    "all quoted": lambda text: rewritten(text, quoting=csv.QUOTE_ALL),
    "title rows": lambda text: 'Altitude and time, "April\n\nsep=,\n' + text,
    "empty rows": lambda text: text.replace("\n", "\n\n  \n,,,,\n"),
    "spaces": lambda text: text.replace(",", " , "),
    "trailing separators": lambda text: text.replace("\n", ",\n"),
    "columns reversed": lambda text: rewritten(text, lambda rows: [row[::-1] for row in rows]),
    "cut-off last line": lambda text: text + text.splitlines()[-1][:14],
    "NUL padding": lambda text: text + "\0" * 500_000,
    "gzipped": lambda text: gzip.compress(text.encode()),
}


def test_interleaved_flights_keep_their_names_and_times(read):
    flights = read(PLAIN)
    assert list(flights) == ["007", "NA"]
    assert_equal(
        flights["NA"],
        {"time_s": [0, 1], "latitude": [48.1, 48.11], "longitude": [11.5, 11.51], "altitude_m": [800, np.nan]},
    )
    assert flights["007"]["time_s"].tolist() == [10, 11.5, 13]
    assert {column.dtype for column in flights["007"].values()} == {np.dtype("float64")}


def test_a_table_without_flights_is_named_after_its_file_and_keeps_numeric_channels(read):
    text = ",Time (s),EAST_M,North m,altitude_m,roll_deg,rpm,remark\n0,0,1,2,3,-4,2400,fine\n1,1,2,3,4,n/a,2410,\n"
    flights = read(gzip.compress(text.encode()), "lesson 1.2.csv.gz")
    channels = {"altitude_m": [3, 4], "roll_deg": [-4, np.nan], "rpm": [2400, 2410]}
    assert_equal(flights, {"lesson 1.2": {"time_s": [0, 1], "east_m": [1, 2], "north_m": [2, 3], **channels}})


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(read, way):
    assert_equal(read(SAVED_AS[way](PLAIN)), read(PLAIN))


def test_a_line_cut_inside_its_last_number_is_left_out(read):
    assert_equal(read(PLAIN + "007,14.5,51.53,-0.135,12"), read(PLAIN))


@given(order=st.permutations(range(8)))
def test_the_order_of_rows_makes_no_difference(tmp_path_factory, order):
    rows = [f"{second},{place},0,100" for place, second in enumerate([0, 1, 2, 2, 3, 5, 5, 6])]
    path = tmp_path_factory.mktemp("order") / "log.csv"
    path.write_text("\n".join(["time_s,east_m,north_m,altitude_m", *(rows[at] for at in order), ""]), encoding="utf-8")
    assert read_log(path)["log"]["east_m"].tolist() == list(range(8))


def test_samples_with_arrival_times_stay_in_the_order_of_arrival(read):
    track = read("time_s,east_m,north_m,altitude_m,received_s\n2,0,0,0,3\n1,0,0,0,3\n0,0,0,0,4\n")["log"]
    assert track["time_s"].tolist() == [2, 1, 0]


def test_longitudes_past_180_come_round(read):
    assert read(PLAIN.replace("11.510", "350.0"))["NA"]["longitude"].tolist() == [11.5, -10]


def test_a_large_table_keeps_its_flights_apart_and_counts_its_lines(read):
    text = "flight,time_s,east_m,north_m,altitude_m\n" + "".join(
        f"f{row // 50_000}{row % 2},{row},{row},0,100\n" for row in range(150_000)
    )
    flights = read(text)
    assert list(flights) == ["f00", "f01", "f10", "f11", "f20", "f21"]
    assert_equal(flights["f21"]["east_m"], np.arange(100_001, 150_000, 2))
    with pytest.raises(InputError, match="line 150002: north_m is 'x'"):
        read(text + "f21,1,1,x,1\n")


def test_notes_of_several_lines_do_not_split_rows_anywhere_in_a_large_table(read):
    text = "time_s,east_m,north_m,altitude_m,note\n" + "".join(f'{row},0,0,0,"a\nb\nc"\n' for row in range(200_000))
    assert_equal(read(text)["log"]["time_s"], np.arange(200_000))


MISTAKES = {
    "bare altitude": (
        PLAIN.replace("altitude_m", "altitude"),
        "line 1.*--column altitude=altitude_m or --column altitude=altitude_ft",
    ),
    "misspelt": (PLAIN.replace("longitude", "lnogitude"), "--column lnogitude=longitude"),
    "missing": ("time_s,longitude,altitude_m\n0,1,2\n", r"There is no column latitude\. "),
    "twice": (PLAIN.replace("flight", "Latitude"), "two columns are called latitude"),
    "latitude": (PLAIN.replace("51.51", "151.51"), "line 4: latitude is '151.51', outside -90 to 90.*swapped"),
    "text": (
        "Title\n\n" + PLAIN.replace("\nNA,1.0", "\n\n \nNA,1 s"),
        "line 9: time_s is '1 s', which is not a number",
    ),
    "text in a channel": ("time_s,east_m,north_m,altitude_m,roll_deg\n0,0,0,0,#REF!\n", "line 2: roll_deg is '#REF!'"),
    "infinity": (PLAIN.replace("800.0", "inf"), "line 3: altitude_m is 'inf'"),
    "milliseconds": (PLAIN.replace("13.0", "1700000000000"), "line 6: time_s.*--column time_s=time_ms"),
    "comma of two meanings": (
        PLAIN.replace("800.0", '"1,800"'),
        "line 3: altitude_m is '1,800'.*decimals or thousands",
    ),
    "point of two meanings": ("time_s;east_m;north_m;altitude_m\n0,5;1;2;1.200\n", "line 2: altitude_m is '1.200'"),
    "short row": (PLAIN.replace("48.10,", ""), "line 3: .* has 4 cells, but the table has 5"),
    "bare decimal commas": (PLAIN.replace(".", ","), "line 2: .* has 9 cells"),
    "open quote": ('time_s,east_m,north_m,altitude_m,note\n0,0,0,0,"a\n1,0,0,0,b\n', "line 2: a cell does not end"),
    "unnamed row": (PLAIN.replace("NA,1.0", ",1.0"), "line 5: flight is '', but other rows name theirs"),
    "totals": (PLAIN + "Total,35.5,80,22,4404\n", "line 7: .*row of totals"),
    "name not in UTF-8": (PLAIN.replace("NA", "Zoë").encode("cp1252"), "line 3: flight.*CSV UTF-8"),
    "no times": ("time_s,east_m,north_m,altitude_m\n,1,2,3\n", "time_s has no values"),
    "header only": (PLAIN.splitlines()[0], "no rows of data"),
    "empty": ("\ufeff\r\n", "is empty"),
    "cut-off gzip": (gzip.compress(PLAIN.encode())[:-12], "damaged or cut-off gzip"),
    "UTF-16": (PLAIN.encode("utf-16"), "as UTF-8 text"),
    "other XML": (
        '<places><place lat="1" lon="2" time="0"/></places>',
        "not in a format.*Garmin.*CSV with the columns",
    ),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_named_with_its_place_and_its_fix(read, mistake):
    content, message = MISTAKES[mistake]
    with pytest.raises(InputError, match=rf"log\.csv.*{message}"):
        read(content)


def test_a_folder_and_a_missing_file_are_refused(tmp_path):
    with pytest.raises(InputError, match="is a folder"):
        read_log(tmp_path)
    with pytest.raises(InputError, match=r"gone\.csv cannot be read"):
        read_log(tmp_path / "gone.csv")


def test_a_gzip_bomb_is_refused_long_before_it_is_unpacked(read):
    twenty_gigabytes = gzip.compress(b"0,0,0,0\n" * 2**21) * 1280
    started = time.process_time()
    with pytest.raises(InputError, match="times its size"):
        read(twenty_gigabytes)
    assert time.process_time() - started < 2


FLOWN = telemetry([Leg(60, 0, 2.0), turn(-90), Leg(60)], rate_hz=1, heading_deg=5)
LAYOUTS = {
    "G1000": (
        '#airframe_info, log_version="1.03", airframe_name="Trainer",\n#yyy-mm-dd, hh:mm:ss, hh:mm, ident, degrees\n',
        "  Lcl Date, Lcl Time, UTCOfst, AtvWpt, Latitude, Longitude, AltB, AltMSL, IAS, TAS, GndSpd, VSpd, "
        "Pitch, Roll, HDG, MagVar, GPSfix",
    ),
    "G3X": (
        '#airframe_info,product="GDU 460"\nDate (yyyy-mm-dd),Time (hh:mm:ss),UTC Time (hh:mm:ss),Latitude (deg)\n',
        "Lcl Date,Lcl Time,UTC Time,UTCOfst,Latitude,Longitude,AltGPS,,GndSpd,HDG,,AltInd,VSpd,IAS,TAS,"
        "Pitch,Roll,MagVar,",
    ),
    "G5": (
        '#info,log_version="1.00"\nUTC Date (yyyy-mm-dd),UTC Time (hh:mm:ss)\n',
        "UTC Date,UTC Time,GPS Fix Status,Latitude,Longitude,AltGPS,GndSpd,HDG,MagVar,AltMSL,VSpd,IAS,Pitch,Roll",
    ),
}


def garmin(layout="G1000", flown=FLOWN, stamps_s=None, clock="%Y-%m-%d %H:%M:%S", changed=lambda row: {}):
    """A log that crosses midnight into 1 February, where the variation is 12 degrees east."""
    preamble, header = LAYOUTS[layout]
    lines = []
    for row, stamp_s in enumerate(flown["time_s"] if stamps_s is None else stamps_s):
        state = {name: values[row] for name, values in flown.items()}
        date, hour = (datetime(2024, 1, 31, 23, 59) + timedelta(seconds=float(stamp_s))).strftime(clock).split(" ", 1)
        cells = {"Lcl Date": date, "UTC Date": date, "Lcl Time": hour, "UTC Time": hour, "UTCOfst": "+00:00"}
        cells |= dict.fromkeys(("AltMSL", "AltGPS"), f"{state['altitude_m'] / FOOT_M:.2f}")
        cells |= dict.fromkeys(("IAS", "GndSpd"), f"{state['airspeed_mps'] / KNOT_MPS:.3f}")
        cells |= {"Latitude": f"{state['latitude']:+.7f}", "Longitude": f"{state['longitude']:+.7f}"}
        cells |= {"Roll": f"{state['roll_deg']:.3f}", "Pitch": f"{state['pitch_deg']:.3f}", "AtvWpt": "KOAK"}
        cells |= {"HDG": f"{(state['heading_deg'] - 12) % 360:.3f}", "MagVar": "12.0" if layout == "G1000" else "-12.0"}
        cells |= {"VSpd": f"{state['climb_mps'] * 60 / FOOT_M:.2f}", **changed(row)}
        lines.append(",".join(cells.get(name.strip(), "1").rjust(len(name)) for name in header.split(",")))
    return preamble + "\n".join([header, *lines, ""])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_garmin_log_gives_the_flight_in_si_units(read, layout):
    """The G5's headers are the subject of https://github.com/ericberman/MyFlightbookWeb/issues/187."""
    track = read(garmin(layout), "log_240131.csv")["log_240131"]
    assert_equal(track["utc_s"], datetime(2024, 1, 31, 23, 59, tzinfo=UTC).timestamp() + FLOWN["time_s"])
    for name in ("time_s", "altitude_m", "roll_deg", "pitch_deg", "heading_deg", "airspeed_mps", "climb_mps"):
        assert_allclose(track[name], FLOWN[name], atol=0.01, err_msg=name)
    assert_allclose(track["longitude"], FLOWN["longitude"], atol=1e-7, rtol=0)


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_garmin_log_reads_the_same_however_it_was_saved(read, way):
    # A spreadsheet pads the rows above the header to the table's width.
    text = garmin().replace("degrees\n", "degrees" + "," * 12 + "\n").replace('"Trainer",', '"Trainer"' + "," * 14)
    assert_equal(read(SAVED_AS[way](text)), read(garmin()))


@pytest.mark.parametrize(
    "clock",
    ["%d/%m/%Y %H:%M:%S", "%m/%d/%y %I:%M:%S %p", "%Y/%m/%d %H:%M:%S", "%d.%m.%Y %H:%M:%S", "%d-%b-%y %H:%M:%S"],
)
def test_dates_may_be_spelt_in_any_order(read, clock):
    assert_equal(read(garmin(clock=clock)), read(garmin()))


def test_time_starts_at_the_first_fix_whatever_the_clock_said_before(read):
    before = [{"Lcl Date": "", "Lcl Time": "", "Latitude": "", "Longitude": ""}, {"Latitude": "", "Longitude": ""}]
    before.append({"Lcl Date": "1970-01-01", "Latitude": "0", "Longitude": "0"})
    track = read(garmin(changed=lambda row: before[row] if row < 3 else {}))["log"]
    assert_equal(track["time_s"], FLOWN["time_s"][:-3])
    assert track["altitude_m"][0] == pytest.approx(FLOWN["altitude_m"][3], abs=0.01)


def test_a_change_of_time_zone_is_no_jump(read):
    later = FLOWN["time_s"] >= 80
    text = garmin(
        stamps_s=FLOWN["time_s"] - 5400 * later, changed=lambda row: {"UTCOfst": "-01:30" if later[row] else "+00:00"}
    )
    assert_equal(read(text), read(garmin()))


JITTERED_S = FLOWN["time_s"] + np.isin(FLOWN["time_s"], [5, 9, 10, 11, 40, *range(70, 120)])


@pytest.mark.parametrize(
    "stamps_s", [JITTERED_S, FLOWN["time_s"] - 4 * (FLOWN["time_s"] > 30)], ids=["jitter", "set back"]
)
def test_steady_rows_get_steady_times(read, stamps_s):
    track, steady = read(garmin(stamps_s=stamps_s))["log"], read(garmin())["log"]
    assert_equal(track.pop("utc_s") - steady.pop("utc_s"), np.median(stamps_s - FLOWN["time_s"]))
    assert_equal(track, steady)


def test_missing_rows_stay_missing(read):
    flown = {name: np.delete(values, [20, *range(100, 130)]) for name, values in FLOWN.items()}
    stamps_s = flown["time_s"].copy()
    stamps_s[19] += 1  # the stamps skip one row before the positions do
    assert_equal(read(garmin(flown=flown, stamps_s=stamps_s))["log"]["time_s"], flown["time_s"])


@pytest.mark.parametrize(("rate_hz", "tolerance_s"), [(5, 1e-9), (0.95, 3)])
def test_other_rates_follow_the_clock(read, rate_hz, tolerance_s):
    flown = telemetry([Leg(400)], rate_hz=rate_hz)
    assert_allclose(read(garmin(flown=flown))["log"]["time_s"], flown["time_s"], atol=tolerance_s)


@pytest.mark.parametrize("arrange", [reversed, lambda rows: sorted(rows, key=lambda row: row.split(",")[5])])
def test_a_garmin_log_sorted_another_way_is_the_same_flight(read, arrange):
    lines = garmin(stamps_s=JITTERED_S).splitlines(keepends=True)
    assert_equal(read("".join([*lines[:3], *arrange(lines[3:])])), read(garmin()))


def test_damage_on_the_card_costs_only_the_damaged_values(read):
    lines = garmin(changed=lambda row: {"Roll": "?", "AtvWpt": "?"} if row == 10 else {}).encode().splitlines(True)
    lines[53] = lines[53][:30] + b"\0" * 4000 + b"\n"
    track = read(b"".join(lines).replace(b"?", b"\xff\x80"))["log"]
    assert_equal(track["time_s"], np.delete(FLOWN["time_s"], 50))
    assert np.flatnonzero(np.isnan(track["roll_deg"])).tolist() == [10]


GARMIN_MISTAKES = {
    "no seconds": (lambda: garmin(clock="%Y-%m-%d %H:%M"), "line 4: lcl_time is '23:59'.*hh:mm:ss"),
    "no column": (lambda: garmin().replace(" Longitude", " Other"), "line 3: .*no column Longitude"),
    "date": (
        lambda: garmin(changed=lambda row: {"Lcl Date": "####"} if row == 7 else {}),
        "line 11: lcl_date is '####'",
    ),
}


@pytest.mark.parametrize("mistake", GARMIN_MISTAKES)
def test_an_unusable_garmin_log_says_why(read, mistake):
    text, message = GARMIN_MISTAKES[mistake]
    with pytest.raises(InputError, match=message):
        read(text())


def test_rows_before_the_first_fix_are_counted(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text(garmin(changed=lambda row: {"Latitude": ""} if row < 7 else {}), encoding="utf-8")
    assert open_log(path).dropped == {"no position": 7}


def test_a_garmin_log_with_no_fix_has_no_position(read):
    with pytest.raises(NoPosition, match="never had a fix"):
        read(garmin(changed=lambda row: {"Latitude": ""}))


@settings(max_examples=300)
@given(seed=st.integers(0, 2**32), original=st.sampled_from([PLAIN, garmin()]))
def test_a_mangled_log_gives_flights_or_an_input_error(tmp_path_factory, seed, original):
    rng, data = random.Random(seed), bytearray(original.encode())
    for _ in range(rng.randint(1, 5)):
        at = rng.randrange(len(data) + 1)
        insert = rng.choice(
            [b"", b'"', b",", b"\n", b"\r", b"\0", b"\xff", b"-", b"e999", b";", b":", "\u0663".encode()]
        )
        data[at : at + rng.choice([0, 1, 8, 10**6])] = insert
    path = tmp_path_factory.getbasetemp() / "mangled.csv"
    path.write_bytes(data)
    try:
        flights = read_log(path)
    except InputError as error:
        assert "mangled.csv" in str(error)
    else:
        for track in flights.values():
            assert {len(values) for values in track.values()} == {len(track["time_s"])}
            assert (np.diff(track["time_s"]) >= 0).all()


@pytest.mark.parametrize(
    ("name", "minutes", "highest_m"),
    [("g1000-circuits", 76.9, 1250), ("g1000-sr22", 46.0, 1382), ("g1000-taxi-only", 5.3, 7), ("g3x", 17.6, 354)],
)
def test_real_garmin_logs_have_times_that_fit_their_positions(real_data, name, minutes, highest_m):
    (track,) = read_log(real_data / "logs" / f"garmin-{name}.csv").values()
    assert track["time_s"][-1] / 60 == pytest.approx(minutes, abs=0.06)
    assert np.nanmax(track["altitude_m"]) == pytest.approx(highest_m, rel=0.04, abs=1)  # GPS against barometric
    east, north = np.diff(track["longitude"]) * np.cos(np.radians(track["latitude"][1:])), np.diff(track["latitude"])
    flying = track["ground_speed_mps"][1:] > 30
    speed_mps = (111_200 * np.hypot(east, north) / np.diff(track["time_s"]))[flying]
    assert_allclose(speed_mps, track["ground_speed_mps"][1:][flying], rtol=0.2)
    crab_deg = (np.degrees(np.arctan2(east, north)) - track["heading_deg"][1:] + 180) % 360 - 180
    assert not flying.any() or abs(np.median(crab_deg[flying])) < 4
