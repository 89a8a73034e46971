"""Every real log gives the flights that it holds."""

import csv

import numpy as np
import pandas as pd
import pytest

from recognizers.rules import Rules
from simharness.errors import InputError
from simharness.logs import NoPosition, open_log

# The minutes of each flight with its ground runs, and the range of the true altitude, read off plots of the logs.
FLIGHTS = {
    "adsbx-racetracks.kml": ([292], 250, 9470),
    "ardupilot-copter.bin": ([4.1], 5, 45),
    "ardupilot-plane.tlog": ([2.3], 590, 700),
    "crazyflie-circle.csv": ([0.45], 0, 1.2),
    "crazyflie-eight.csv": ([0.41], 0, 1.2),
    "crazyflie-failed-flight.csv": ([0.54], 0, 0.2),
    "flightaware.kml": ([112], -20, 10670),
    "flightradar24.csv": ([84], 30, 12200),
    "flightradar24.json": ([84], 30, 12200),
    "foreflight-circuits.kml": ([91], -5, 345),
    "garmin-g1000-circuits.csv": ([61], 20, 1255),
    "garmin-g1000-sr22.csv": ([37], 90, 1385),
    "garmin-g3x.csv": ([6], -2, 370),
    "glider-midnight.igc": ([260], 350, 1795),
    "glider-two-flights.igc": ([181, 69], 85, 1080),
    "gpx-circuits.gpx": ([41], 50, 385),
    "gpx-steep-turns.gpx": ([42], 55, 1005),
    "opensky.csv": ([259], -25, 5500),
    "px4-no-gps.ulg": ([4.3], -60, 65),
    "px4-short-hop.ulg": ([1], 55, 71),
    "readsb-trace.json": ([240, 167, 136, 101], 50, 11290),
    "skydemon-airwork.kml": ([93], 100, 900),
    "skydemon-dropouts.kml": ([97], 130, 1800),
    "traffic-altitude-spikes.json.gz": ([14], 510, 4330),
    "traffic-relay-orbits.json.gz": ([397], 450, 7335),
    "traffic-sky-drawing.json.gz": ([321], 0, 13120),
    "traffic-tanker.json.gz": ([168], 210, 8720),
    "traffic-time-faults.json.gz": ([141], 105, 11600),
}
NO_FLIGHT = ["garmin-g1000-taxi-only.csv", "px4-no-flight.ulg"]
NO_POSITION = "crazyflie-usd-no-position"


def test_every_log_is_listed(real_data):
    names = pd.read_csv(real_data / "logs" / "INDEX.tsv", sep="\t")["file"]
    assert {name for name in names if not name.endswith(".mp4")} == {*FLIGHTS, *NO_FLIGHT, NO_POSITION}


@pytest.mark.parametrize("name", FLIGHTS)
def test_a_log_gives_its_flights_without_their_spikes(real_data, name):
    minutes, lowest_m, highest_m = FLIGHTS[name]
    tracks = [flight.track for flight in open_log(real_data / "logs" / name).flights]
    assert [np.ptp(track["time_s"]) / 60 for track in tracks] == pytest.approx(minutes, rel=0.1)
    assert all((np.diff(track["time_s"]) > 0).all() for track in tracks)
    altitude_m = np.concatenate([track["altitude_m"] for track in tracks])
    assert lowest_m <= np.nanmin(altitude_m) and np.nanmax(altitude_m) <= highest_m
    assert np.isnan(altitude_m).mean() < 0.15


@pytest.mark.parametrize("name", NO_FLIGHT)
def test_a_log_on_the_ground_says_so(real_data, name):
    log = open_log(real_data / "logs" / name)
    assert log.flights == []
    assert log.dropped["on the ground"] > 30
    assert "holds no flight" in log.no_flight


def test_a_log_with_no_position_says_so(real_data):
    with pytest.raises(NoPosition, match=r"has no position.*acc\.x"):
        open_log(real_data / "logs" / NO_POSITION)


def test_an_indoor_table_loses_no_sample(real_data):
    path = real_data / "real" / "indoor" / "tracks.csv.gz"
    assert sum(len(flight.track["time_s"]) for flight in open_log(path).flights) == len(pd.read_csv(path))


def resaved(path, to, changes):
    """With a title, empty rows, a byte-order mark, semicolons and decimal commas."""
    with path.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))[:1500]
    for row in rows:
        row |= {name: change(row[name]) for name, change in changes.items()}
        row |= {name: cell.replace(".", ",") for name, cell in row.items() if name not in ("Position", "UTC")}
    with to.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows([["My flight"], [], list(rows[0]), *(row.values() for row in rows)])
    return to


def rounded(cell):
    return f"{float(cell):.2E}"


def test_flightradar24_survives_a_spreadsheet_or_says_why_not(real_data, tmp_path):
    def segments(path):
        return Rules().hindsight(open_log(path).flights[0].track)

    def dates(spelling):
        return {"Timestamp": rounded, "UTC": lambda cell: pd.Timestamp(cell).strftime(spelling)}

    original, copy = real_data / "logs" / "flightradar24.csv", tmp_path / "copy.csv"
    assert segments(resaved(original, copy, dates("%d/%m/%Y %H:%M:%S"))) == segments(original)
    with pytest.raises(InputError, match=r"line 4: timestamp is '1,70E\+09'.*were rounded"):
        open_log(resaved(original, copy, dates("%d/%m/%Y %H:%M")))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (dict.fromkeys(("time", "lastposupdate"), rounded), "were rounded"),
        (dict.fromkeys(("lat", "lon"), lambda cell: f"{float(cell):.2f}"), "lost their decimals"),
    ],
)
def test_opensky_says_what_a_spreadsheet_cost_it(real_data, tmp_path, changes, cause):
    with pytest.raises(InputError, match=cause):
        open_log(resaved(real_data / "logs" / "opensky.csv", tmp_path / "copy.csv", changes))
