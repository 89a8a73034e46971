import gc
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
from drawn import (
    BASICS,
    CIRCUIT_FROM_RUNWAY,
    LEAD,
    NEAR_MISSES,
    PATTERNS,
    assert_alike,
    flights,
    flown,
    in_metres,
    in_tier,
    labels,
    random_legs,
    rows,
    taxied,
)
from hypothesis import given
from hypothesis import strategies as st
from paths import Leg, mirrored, turn

from recognizers.checker import check_recognizer
from recognizers.contract import fold
from recognizers.rules import Rules
from recognizers.vocabulary import TIERS


def announced(track, kind="light"):
    stream = Rules().open(kind)
    return stream.push(track) + stream.close()


def live(track, kind="light"):
    return fold(announced(track, kind))


def test_it_keeps_the_contract():
    check_recognizer(Rules())


def test_an_unknown_kind_is_refused():
    with pytest.raises(ValueError, match="'blimp'; choose from drone"):
        Rules().open("blimp")


@pytest.mark.parametrize("recognize", [live, Rules().hindsight])
def test_basic_maneuvers_and_their_boundaries(recognize):
    found = recognize(flown(BASICS))
    assert labels(found, "vertical") == ["level", "climb", "level", "descent", "level"]
    assert labels(found, "lateral") == ["straight", "left_turn", "straight", "right_turn", "straight"]
    assert [s.end_s for s in in_tier(found, "vertical")] == pytest.approx([40, 80, 190, 230, 270], abs=1.5)
    assert [s.end_s for s in in_tier(found, "lateral")] == pytest.approx([120, 150, 190, 230, 270], abs=1.5)


def test_turns_and_slopes_are_announced_within_two_seconds():
    detected_s = {s.label: s.detected_s for s in live(flown(BASICS))}
    for label, start_s in {"climb": 40, "left_turn": 120, "right_turn": 190, "descent": 190}.items():
        assert start_s < detected_s[label] <= start_s + 2


@pytest.mark.parametrize("leg", [Leg(60, climb_mps=0.8), Leg(2, climb_mps=3), turn(45, 0.75), turn(6, 3.0)])
def test_what_is_too_gentle_or_too_brief_is_not_a_maneuver(leg):
    assert sorted(s.label for s in live(flown([LEAD, leg, LEAD]))) == ["level", "straight"]


def test_confidence_grows_with_the_margin():
    climbs = [in_tier(live(flown([Leg(60, climb_mps=rate)])), "vertical")[0] for rate in (1.2, 1.6, 5.0)]
    assert 0.5 < climbs[0].confidence < climbs[1].confidence < climbs[2].confidence == 1.0


@pytest.mark.parametrize(("kind", "speed_mps", "pace"), [("drone", 15, 4.0), ("light", 50, 1.0), ("fighter", 250, 0.5)])
@pytest.mark.parametrize("label", PATTERNS)
def test_each_pattern_at_each_size(label, kind, speed_mps, pace):
    legs = [leg._replace(seconds=leg.seconds / pace) for leg in [Leg(90), *PATTERNS[label], Leg(90)]]
    track = flown(legs, speed_mps=speed_mps)
    start_s, end_s = legs[0].seconds, track["time_s"][-1] - legs[-1].seconds
    slack_s = 3.0 + (60 / pace if label == "survey" else 0.0)  # its first and last lines run on into the cruise
    for found in (live(track, kind), live(track, None), Rules().hindsight(track)):
        (pattern,) = in_tier(found, "pattern")
        assert pattern.label == label
        assert (pattern.start_s, pattern.end_s) == pytest.approx((start_s, end_s), abs=slack_s)


@pytest.mark.parametrize("label", PATTERNS)
def test_a_flight_cut_to_one_pattern(label):
    assert labels(Rules().hindsight(flown(PATTERNS[label])), "pattern") == [label]


CUTS = {
    "circuit from its first turn to its last": [
        turn(90, 6),
        Leg(25),
        turn(90, 6),
        Leg(110),
        turn(90, 6),
        Leg(25),
        turn(90, 6),
    ],
    "circuit of four sides and three corners": [
        Leg(100),
        turn(90, 6),
        Leg(25),
        turn(90, 6),
        Leg(100),
        turn(90, 6),
        Leg(25),
    ],
    "circuit from downwind to downwind": [
        Leg(55),
        *CIRCUIT_FROM_RUNWAY[5:],
        Leg(17),
        *CIRCUIT_FROM_RUNWAY[:4],
        Leg(55),
    ],
    "teardrop that is nearly round": [Leg(36), turn(236), Leg(36)],
    "teardrop with a base leg": [Leg(120), turn(105, 6), Leg(25), turn(105, 6), Leg(120)],
    "figure_eight with long legs": [Leg(35), turn(250, 6), Leg(30), turn(-250, 6), Leg(5)],
    "orbit that is not quite whole": [turn(305, 12)],
}


@pytest.mark.parametrize("recognize", [live, Rules().hindsight])
@pytest.mark.parametrize("name", CUTS)
def test_a_cut_needs_no_way_in_or_out(name, recognize):
    assert labels(recognize(flown(CUTS[name], speed_mps=35.0)), "pattern") == name.split()[:1]


@pytest.mark.parametrize("name", NEAR_MISSES)
def test_a_cut_near_miss_is_no_pattern_either(name):
    assert labels(live(flown(NEAR_MISSES[name])), "pattern") == []


@pytest.mark.parametrize("rate_hz", [1, 5, 20])
def test_a_thermal_is_one_orbit_at_any_logging_rate(rate_hz):
    """https://github.com/LK8000/LK8000/issues/1120: a buffer of 50 samples held less than a circle above 1 Hz."""
    track = in_metres([LEAD, turn(1440, 14, 2), LEAD], rate_hz, speed_mps=25.0)
    (orbit,) = in_tier(live(track | {"east_m": track["east_m"] + 6.0 * track["time_s"]}, "glider"), "pattern")
    assert orbit[2:5] == ("orbit", pytest.approx(40, abs=2), pytest.approx(143, abs=2))


@pytest.mark.parametrize(("degrees", "starts_s"), [(250, []), (360, [80])])
def test_a_turn_the_other_way_before_a_circle_adds_nothing_to_it(degrees, starts_s):
    """https://github.com/paparazzi/paparazzi/pull/441: it was counted as progress round the circle."""
    found = in_tier(live(flown([LEAD, turn(-120), turn(degrees), LEAD])), "pattern")
    assert [segment.start_s for segment in found if segment.label == "orbit"] == pytest.approx(starts_s, abs=2)


def test_a_descending_hold_is_a_descent_and_a_hold():
    """https://github.com/junzis/openap/issues/53: phases of flight had no place for holding."""
    found = live(flown([LEAD, *(leg._replace(climb_mps=-2) for leg in PATTERNS["hold"]), LEAD]))
    assert {each.label for each in found if each.start_s < 190 < each.end_s} == {"descent", "right_turn", "hold"}


def test_a_lap_from_overhead_that_ends_in_a_touchdown_is_a_circuit():
    lap = [turn(-180, 6, -3), Leg(60, climb_mps=-3), turn(-180, 6, -3), Leg(55, climb_mps=-3), Leg(17)]
    track = taxied(in_metres([LEAD, *lap], speed_mps=35.0))
    assert labels(live(rows(track, slice(60, None))), "pattern") == ["circuit"]


def test_a_paraglider_that_makes_little_way_into_the_wind_is_still_flying():
    track = in_metres([Leg(60, climb_mps=-1), Leg(120), turn(720, 20, 1), LEAD], speed_mps=10.0)
    found = live(track | {"north_m": track["north_m"] - 5.0 * track["time_s"]}, "glider")
    assert sum(each.end_s - each.start_s for each in in_tier(found, "vertical")) == pytest.approx(256, abs=2)
    assert labels(found, "pattern") == ["orbit"]


@pytest.mark.parametrize("label", [label for label in PATTERNS if label != "teardrop"])
def test_patterns_survive_wind_drift(label):
    track = in_metres([LEAD, *PATTERNS[label], LEAD])
    track["north_m"] += 7.0 * track["time_s"]
    track["east_m"] += 3.0 * track["time_s"]
    assert labels(live(track), "pattern") == [label]


@pytest.mark.parametrize("label", PATTERNS)
def test_patterns_survive_radar_noise(label):
    track, random = in_metres([LEAD, *PATTERNS[label], LEAD], rate_hz=0.25, speed_mps=80.0), np.random.default_rng(1)
    for channel in ("east_m", "north_m"):
        track[channel] += random.normal(0.0, 20.0, len(track[channel]))
    assert labels(live(track), "pattern") == [label]


@pytest.mark.parametrize("name", NEAR_MISSES)
def test_near_misses_are_no_pattern(name):
    assert labels(live(flown([LEAD, *NEAR_MISSES[name], LEAD])), "pattern") == []


def test_the_way_out_of_a_hold_is_not_another_lap():
    legs = [LEAD, *PATTERNS["hold"][:4], Leg(50), turn(180), Leg(150), turn(-90), LEAD]
    (hold,) = in_tier(live(flown(legs)), "pattern")
    assert hold.end_s == pytest.approx(280, abs=3)


def test_a_turn_drawn_as_corners_by_interpolation_is_one_turn():
    reports = in_metres([Leg(100), turn(180, 1.8), Leg(100)], rate_hz=0.04, speed_mps=120.0)
    time_s = np.arange(0.0, 300.0, 5.0)
    track = {name: np.interp(time_s, reports["time_s"], column) for name, column in reports.items()}
    assert labels(live(track, "airliner"), "lateral") == ["straight", "right_turn", "straight"]


def test_a_teardrop_may_rejoin_its_outbound_line():
    legs = [Leg(90), turn(225), Leg(38), turn(-45), Leg(60)]
    assert labels(live(flown(legs)), "pattern") == ["teardrop"]


def test_an_orbit_is_announced_at_310_degrees_and_closed_soon_after_it_ends():
    said = [a for a in announced(flown([LEAD, turn(400, 4.0), Leg(300)])) if a.tier == "pattern"]
    assert 308 <= (said[0].at_s - LEAD.seconds) * 4.0 <= 322
    assert said[-1].event == "closed"
    assert said[-1].at_s - said[-1].end_s < 60


def test_an_orbit_is_revised_to_an_eight():
    said = [a for a in announced(flown([LEAD, *PATTERNS["figure_eight"], LEAD])) if a.tier == "pattern"]
    assert {a.id for a in said} == {said[0].id}
    assert (said[0].label, said[-1].label) == ("orbit", "figure_eight")


def test_an_eight_whose_second_loop_goes_on_is_two_orbits():
    assert labels(live(flown([LEAD, turn(360), turn(-720), LEAD])), "pattern") == ["orbit", "orbit"]


@pytest.mark.parametrize(("turn_deg", "speed_mps", "expected"), [(1440, 8.0, ["spin"]), (0, 30.0, [])])
def test_a_spin_is_steep_and_rotates(turn_deg, speed_mps, expected):
    track = flown([Leg(5), Leg(16, turn_deg, -45.0), Leg(5)], rate_hz=4.0, speed_mps=speed_mps)
    track["altitude_m"] += 3.0 * track["time_s"]
    assert labels(live(track, "drone"), "pattern") == expected


@pytest.mark.parametrize("kind", ["light", None])
def test_circuits_run_from_lift_off_to_touchdown(kind):
    roll = Leg(17)
    found = live(
        taxied(in_metres([roll, *CIRCUIT_FROM_RUNWAY, roll, *CIRCUIT_FROM_RUNWAY, roll], speed_mps=35.0)), kind
    )
    assert labels(found, "pattern") == ["circuit", "circuit"]
    bounds_s = [time_s for s in in_tier(found, "pattern") for time_s in (s.start_s, s.end_s)]
    assert bounds_s == pytest.approx([17, 320, 337, 640], abs=3)
    assert not [s for s in found for rolling_s in (12, 328, 645) if s.start_s < rolling_s < s.end_s]
    assert min(s.start_s for s in found) > 12
    assert max(s.end_s for s in found) < 645


def test_a_racetrack_that_comes_down_to_a_runway_is_a_circuit():
    legs = [Leg(40, climb_mps=4), turn(180, 6, 3), Leg(100), turn(180, 6, -3), Leg(50, climb_mps=-3)]
    assert labels(Rules().hindsight(flown(legs, speed_mps=35.0)), "pattern") == ["circuit"]


def test_taxiing_gives_nothing():
    track = flown([LEAD, turn(360, 10.0), LEAD, turn(-90, 10.0), LEAD], speed_mps=7.0)
    assert announced(track, None) == announced(track, "light") == Rules().hindsight(track) == []


def test_nothing_spans_a_gap():
    track = flown([Leg(300, climb_mps=3)])
    found = live(rows(track, (track["time_s"] <= 100) | (track["time_s"] >= 200)))
    assert sorted((s.start_s, s.end_s) for s in found) == [(0, 100)] * 2 + [(200, 300)] * 2


def test_without_altitude_there_is_no_vertical_tier():
    track = flown([LEAD, turn(360), LEAD])
    track["altitude_m"][:] = np.nan
    assert {s.label for s in live(track)} == {"straight", "right_turn", "orbit"}


def test_faults_change_nothing():
    clean, track = flown(BASICS), flown(BASICS)
    track["altitude_m"][[20, 60, 61, 135]] = [9000.0, 0.0, 0.0, np.nan]
    track["latitude"][[30, 100, 140, 210]] += [0.5, 0.002, np.nan, -0.003]
    track["time_s"][[15, 70, 170]] = [14.0, 2.0, np.nan]
    for name in ("latitude", "longitude"):
        track[name][[96, 97]] = track[name][95]
    assert_alike(live(track), live(clean), within_s=1.5)


def test_irregular_steps_with_a_coarse_altimeter():
    track = flown([leg._replace(seconds=2 * leg.seconds) for leg in BASICS], speed_mps=120.0)
    steps = np.random.default_rng(0).choice([1, 2, 3, 5, 8, 15], 300)
    sparse = rows(track, np.isin(track["time_s"], [0, *np.cumsum(steps)]))
    sparse["altitude_m"] = np.round(sparse["altitude_m"] / 7.62) * 7.62
    assert_alike(live(sparse), live(track), within_s=15.0)


@given(flights)
def test_a_mirrored_flight_swaps_left_and_right(legs):
    swap = {"left_turn": "right_turn", "right_turn": "left_turn"}
    swapped = [s._replace(label=swap.get(s.label, s.label)) for s in live(flown(mirrored(legs)))]
    assert_alike(swapped, live(flown(legs)), within_s=0.5)


@given(flights, st.floats(-70, 70), st.floats(-180, 180) | st.just(179.999), st.floats(0, 360))
def test_place_and_heading_change_nothing(legs, latitude, longitude, heading_deg):
    elsewhere = flown(legs, place=(latitude, longitude), heading_deg=heading_deg)
    assert_alike(live(elsewhere), live(flown(legs)), within_s=1.0)


@given(flights, st.floats(1, 50))
def test_the_sample_rate_changes_nothing(legs, rate_hz):
    assert_alike(live(flown(legs, rate_hz)), live(flown(legs)), within_s=2.0)


@given(random_legs, st.integers(1, 50))
def test_any_flight_in_any_chunks_gives_the_same_separate_segments(legs, size):
    track, stream = flown(legs), Rules().open()
    starts = range(0, len(track["time_s"]), size)
    said = [a for start in starts for a in stream.push(rows(track, slice(start, start + size)))] + stream.close()
    assert said == announced(track, None)
    assert all(0.0 <= a.confidence <= 1.0 for a in said)
    for tier in TIERS:
        assert all(one.end_s <= other.start_s for one, other in pairwise(in_tier(fold(said), tier)))


@given(random_legs)
def test_a_track_cut_at_an_announcement_gives_it_too(legs):
    track = flown(legs)
    for segment in live(track):
        again = live(rows(track, track["time_s"] <= segment.detected_s))
        assert (segment.label, segment.detected_s) in [(s.label, s.detected_s) for s in again]


def test_hours_of_holding_are_one_segment_in_flat_memory():
    lap, stream, events, used = in_metres(PATTERNS["hold"][:4]), Rules().open("light"), [], []
    lap = rows(lap, slice(0, -1))
    stream.push(rows(lap, slice(0, 10)))  # compiling takes memory too
    tracemalloc.start()
    for number in range(60):
        said = stream.push({**lap, "time_s": lap["time_s"] + 240.0 * number})
        events += [a.event for a in said if a.tier == "pattern" and a.event != "revised"]
        if number in (29, 59):
            gc.collect()
            used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert events == ["opened"]
    assert used[1] - used[0] < 5000
