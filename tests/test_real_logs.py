"""What each real log holds, as its index and a look at its path and height say."""

import math
from collections import Counter
from itertools import product

import pytest

import simharness
from simharness.logs import NoPosition, open_log, read_log
from simharness.plugins import load_recognizer

RECOGNIZERS = ["rules", "sequence"]

ANY, SOME = (0, math.inf), (1, math.inf)
IN_PASSING = dict.fromkeys(("teardrop", "figure_eight", "s_turns"), (0, 4))  # a search for lift draws these too
# By file: how many flights, and the least and most of each pattern. Any other pattern is false.
LOGS = {
    "garmin-g1000-circuits.csv": (1, {"circuit": (4, 4), "orbit": (1, 1)}),  # it comes down to the runway four times
    "garmin-g1000-sr22.csv": (1, {}),
    "garmin-g1000-taxi-only.csv": (0, {}),
    "garmin-g3x.csv": (1, {"circuit": (1, 1)}),
    "gpx-steep-turns.gpx": (1, {"orbit": (9, 11)}),
    "gpx-circuits.gpx": (1, {"circuit": (7, 8)}),
    "foreflight-circuits.kml": (1, {"circuit": (13, 16)}),
    "skydemon-airwork.kml": (1, {"circuit": (10, 11), "figure_eight": (0, 1), "orbit": (0, 2)}),
    "skydemon-dropouts.kml": (1, {}),
    "flightaware.kml": (1, {}),
    "adsbx-racetracks.kml": (1, {"hold": SOME, "orbit": (0, 1)}),
    "flightradar24.csv": (1, {}),
    "flightradar24.json": (1, {}),
    "readsb-trace.json": (4, {}),
    "opensky.csv": (1, {"hold": (1, 1), "teardrop": (0, 1)}),
    "glider-midnight.igc": (1, {"orbit": (35, 70), **IN_PASSING}),
    "glider-two-flights.igc": (2, {"orbit": (35, 70), **IN_PASSING}),
    "px4-short-hop.ulg": (1, {}),
    "px4-no-gps.ulg": (1, {"orbit": SOME, "circuit": ANY, "figure_eight": ANY}),
    "px4-no-flight.ulg": (0, {}),
    "ardupilot-plane.tlog": (1, {}),
    "ardupilot-copter.bin": (1, {"hover": ANY}),
    "traffic-altitude-spikes.json.gz": (1, {}),
    "traffic-time-faults.json.gz": (1, {}),
    "traffic-tanker.json.gz": (1, {"hold": SOME, "orbit": (0, 1)}),
    "traffic-relay-orbits.json.gz": (1, {"orbit": SOME, "hold": (0, 3), "figure_eight": (0, 1), "teardrop": (0, 1)}),
    "traffic-sky-drawing.json.gz": (1, {"orbit": ANY, "circuit": (0, 6), "hold": (0, 2)}),  # its baubles have corners
    "crazyflie-circle.csv": (1, {"orbit": (1, 1), "hover": ANY}),
    "crazyflie-eight.csv": (1, {"figure_eight": (1, 1), "hover": ANY}),
    "crazyflie-failed-flight.csv": (1, {"hover": ANY, "left_right": (0, 1)}),
}
# By file: labels, and the least and most minutes that they cover together.
MINUTES = {
    "skydemon-airwork.kml": (("figure_eight", "orbit"), 1.5, 2.5),
    "adsbx-racetracks.kml": (("hold", "orbit"), 190, 235),
    "opensky.csv": (("hold",), 12, 28),
    "traffic-tanker.json.gz": (("hold", "orbit"), 75, 95),
    "traffic-relay-orbits.json.gz": (("hold", "orbit"), 330, 380),
    "traffic-altitude-spikes.json.gz": (("climb",), 0, 0),
    "ardupilot-plane.tlog": (("climb",), 0.5, 1.3),
}
MISREAD_BY_SEQUENCE = {
    "garmin-g3x.csv": "misses a three-sided circuit from one runway to another",
    "gpx-steep-turns.gpx": "joins steep turns that follow within 20 s",
    "skydemon-airwork.kml": "misses the join from overhead, and runs two circuits together",
    "adsbx-racetracks.kml": "takes a lap for a circuit, and the way in for a teardrop",
    "opensky.csv": "misses the one bent lap of the hold",
    "traffic-relay-orbits.json.gz": "takes some orbits for holds",
    "traffic-sky-drawing.json.gz": "takes parts of the drawing for holds",
    "crazyflie-failed-flight.csv": "sees actions in the swings",
}


@pytest.mark.parametrize("recognizer", RECOGNIZERS)
@pytest.mark.parametrize("log", LOGS)
def test_its_flights_and_patterns_are_found_and_no_others(real_data, log, recognizer, request):
    if recognizer == "sequence" and log in MISREAD_BY_SEQUENCE:
        request.applymarker(pytest.mark.xfail(reason=MISREAD_BY_SEQUENCE[log], raises=AssertionError, strict=True))
    found = simharness.recognize(real_data / "logs" / log, recognizer=recognizer)
    flights, limits = LOGS[log]
    counts = Counter(segment.label for segment in found.segments if segment.tier == "pattern")
    limits = dict.fromkeys(counts, (0, 0)) | limits
    assert {label: counts[label] for label, (least, most) in limits.items() if not least <= counts[label] <= most} == {}
    if log in MINUTES:
        labels, least, most = MINUTES[log]
        assert least <= sum(each.end_s - each.start_s for each in found.segments if each.label in labels) / 60 <= most
    assert (len(found.flights), bool(found.files[0].no_flight)) == (flights, not flights)


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("log", ["px4-short-hop.ulg", "ardupilot-copter.bin"])
def test_nothing_is_found_while_an_autopilot_says_that_it_is_on_the_ground(real_data, log, live):
    (track,) = read_log(real_data / "logs" / log).values()
    standing_s = track["time_s"][track["on_ground"] == 1]
    segments = simharness.recognize(real_data / "logs" / log, recognizer="rules", live=live).segments
    assert segments and len(standing_s)
    assert [each for each in segments if ((each.start_s < standing_s) & (standing_s < each.end_s)).any()] == []


def test_a_log_without_a_position_says_so(real_data):
    with pytest.raises(NoPosition, match="has no position"):
        simharness.recognize(real_data / "logs" / "crazyflie-usd-no-position")


@pytest.mark.parametrize("recognizer", RECOGNIZERS)
@pytest.mark.parametrize("log", ["garmin-g1000-circuits.csv", "gpx-circuits.gpx", "gpx-steep-turns.gpx"])
def test_each_circuit_and_steep_turn_is_named_when_it_is_cut_out(real_data, log, recognizer):
    (flight,), loaded = open_log(real_data / "logs" / log).flights, load_recognizer(recognizer)
    track = {name: flight.track[name] for name in ("time_s", "latitude", "longitude", "altitude_m")}
    patterns = [segment for segment in load_recognizer("rules").hindsight(track) if segment.tier == "pattern"]
    assert patterns
    for pattern, more_s in product(patterns, (-2, 0, 4)):
        rows = (track["time_s"] >= pattern.start_s - more_s) & (track["time_s"] <= pattern.end_s + more_s)
        found = loaded.hindsight({name: values[rows] for name, values in track.items()})
        assert [segment.label for segment in found if segment.tier == "pattern"] == [pattern.label], (pattern, more_s)
