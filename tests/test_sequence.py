import gc
import subprocess
import sys
import tracemalloc
from itertools import pairwise
from pathlib import Path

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
from hypothesis import given, settings
from hypothesis import strategies as st
from paths import Leg, mirrored, turn

import simharness
from recognizers import check_recognizer, fold
from recognizers.sequence import SHIPPED, Sequence
from recognizers.vocabulary import TIERS

SEQUENCE = Sequence()
few = settings(max_examples=8)


def announced(track, kind="light"):
    stream = SEQUENCE.open(kind)
    return stream.push(track) + stream.close()


def live(track, kind="light"):
    return fold(announced(track, kind))


def scores_on(flown_flights, recognize=SEQUENCE.hindsight, only=None):
    found = [
        each._replace(flight=flight.name)
        for flight in flown_flights
        for each in recognize({name: flight.observations[name] for name in only or flight.observations}, flight.kind)
    ]
    return simharness.score([label for flight in flown_flights for label in flight.labels], found), found


def fleet(count, **options):
    return [
        simharness.fly("fleet", backend="synthetic", recognizer=None, seed=5, number=n, **options) for n in range(count)
    ]


def test_it_keeps_the_contract():
    check_recognizer(Sequence())


def test_its_weights_are_small_and_run_without_torch():
    assert sum(each.stat().st_size for each in SHIPPED.iterdir()) < 2_000_000
    code = """
import sys
sys.modules.update(torch=None, onnxruntime=None)
from recognizers.checker import drawn_flights
from recognizers.sequence import Sequence
print(*{each.label for each in Sequence().hindsight(drawn_flights()["holding"])})
"""
    assert "hold" in subprocess.run([sys.executable, "-c", code], check=True, capture_output=True).stdout.decode()


@pytest.mark.parametrize("recognize", [live, SEQUENCE.hindsight])
def test_basic_maneuvers_and_their_boundaries(recognize):
    found = recognize(flown(BASICS))
    assert labels(found, "vertical") == ["level", "climb", "level", "descent", "level"]
    assert labels(found, "lateral") == ["straight", "left_turn", "straight", "right_turn", "straight"]
    assert [s.end_s for s in in_tier(found, "vertical")] == pytest.approx([40, 80, 190, 230, 270], abs=2.1)
    assert [s.end_s for s in in_tier(found, "lateral")] == pytest.approx([120, 150, 190, 230, 270], abs=2.1)


def test_a_turn_is_announced_and_closed_within_seconds():
    said = [each for each in announced(flown([LEAD, turn(-90), Leg(200)])) if each.label == "left_turn"]
    assert 40 < said[0].at_s <= 44
    assert 70 < next(each.at_s for each in said if each.event == "closed") <= 75


@pytest.mark.parametrize(("speed_mps", "pace"), [(15, 4.0), (50, 1.0), (250, 0.5)])
@pytest.mark.parametrize("label", PATTERNS)
def test_each_pattern_at_each_size(label, speed_mps, pace):
    legs = [leg._replace(seconds=leg.seconds / pace) for leg in [Leg(90), *PATTERNS[label], Leg(90)]]
    track = flown(legs, speed_mps=speed_mps)
    (pattern,) = in_tier(SEQUENCE.hindsight(track), "pattern")
    start_s, end_s = legs[0].seconds, track["time_s"][-1] - legs[-1].seconds
    assert pattern.label == label
    first_s, inner_s, outer_s, last_s = sorted([pattern.start_s, pattern.end_s, start_s, end_s])
    assert outer_s - inner_s > 0.6 * (last_s - first_s) and pattern.start_s < end_s and start_s < pattern.end_s


@pytest.mark.parametrize("label", PATTERNS)
def test_a_flight_cut_to_one_pattern(label):
    assert labels(SEQUENCE.hindsight(flown(PATTERNS[label])), "pattern") == [label]


@pytest.mark.parametrize("name", NEAR_MISSES)
def test_near_misses_are_no_pattern(name):
    assert labels(live(flown([LEAD, *NEAR_MISSES[name], LEAD])), "pattern") == []


def test_an_orbit_is_not_announced_before_it_is_nearly_round():
    (orbit,) = in_tier(live(flown([LEAD, turn(500), LEAD])), "pattern")
    assert 220 < 3 * (orbit.detected_s - LEAD.seconds) < 380


@pytest.mark.parametrize("recognize", [live, SEQUENCE.hindsight])
def test_circuits_are_parted_by_the_runway_and_the_ground_gives_nothing(recognize):
    roll = Leg(17)
    found = recognize(taxied(in_metres([roll, *CIRCUIT_FROM_RUNWAY, roll, *CIRCUIT_FROM_RUNWAY, roll], speed_mps=35.0)))
    assert labels(found, "pattern") == ["circuit", "circuit"]
    assert not [s for s in found for rolling_s in (-30, 12, 328, 645, 700) if s.start_s < rolling_s < s.end_s]
    assert recognize(flown([LEAD, turn(360, 10.0), LEAD], speed_mps=7.0)) == []


@pytest.mark.parametrize("recognize", [live, SEQUENCE.hindsight])
@pytest.mark.parametrize("resumes_s", [200, 500])
def test_nothing_spans_a_gap(recognize, resumes_s):
    track = flown([Leg(600, climb_mps=3)])
    found = recognize(rows(track, (track["time_s"] <= 100) | (track["time_s"] >= resumes_s)))
    assert sorted((s.start_s, s.end_s) for s in found) == [(0, 100)] * 2 + [(resumes_s, 600)] * 2


def test_without_altitude_there_is_no_vertical_tier():
    track = flown([LEAD, turn(360), LEAD])
    track["altitude_m"][:] = np.nan
    assert {s.label for s in live(track)} == {"straight", "right_turn", "orbit"}


@few
@given(flights, st.floats(-70, 70), st.floats(-180, 180) | st.just(179.999), st.floats(0, 360), st.floats(1, 20))
def test_place_heading_and_rate_change_nothing(legs, latitude, longitude, heading_deg, rate_hz):
    elsewhere = flown(legs, rate_hz, place=(latitude, longitude), heading_deg=heading_deg)
    assert_alike(SEQUENCE.hindsight(elsewhere), SEQUENCE.hindsight(flown(legs)), within_s=30.0)


@few
@given(flights)
def test_a_mirrored_flight_swaps_left_and_right(legs):
    swap = {"left_turn": "right_turn", "right_turn": "left_turn"}
    swapped = [s._replace(label=swap.get(s.label, s.label)) for s in SEQUENCE.hindsight(flown(mirrored(legs)))]
    assert_alike(swapped, SEQUENCE.hindsight(flown(legs)), within_s=45.0)


@few
@given(random_legs, st.integers(1, 50))
def test_any_flight_in_any_chunks_gives_the_same_separate_segments(legs, size):
    track, stream = flown(legs), SEQUENCE.open()
    starts = range(0, len(track["time_s"]), size)
    said = [a for start in starts for a in stream.push(rows(track, slice(start, start + size)))] + stream.close()
    assert said == announced(track, None)
    for tier in TIERS:
        assert all(one.end_s <= other.start_s for one, other in pairwise(in_tier(fold(said), tier)))


@few
@given(random_legs)
def test_a_track_cut_at_an_announcement_gives_it_too(legs):
    track = flown(legs)
    for segment in live(track)[::3]:
        again = live(rows(track, track["time_s"] <= segment.detected_s))
        assert (segment.label, segment.detected_s) in [(s.label, s.detected_s) for s in again]


def test_hours_of_holding_are_one_segment_in_flat_memory():
    lap, stream, said, used = rows(in_metres(PATTERNS["hold"][:4]), slice(0, -1)), SEQUENCE.open("light"), [], []
    for number in range(26):
        said += [a for a in stream.push({**lap, "time_s": lap["time_s"] + 240.0 * number}) if a.tier == "pattern"][-1:]
        if number == 15:
            tracemalloc.start()
        if number in (20, 25):
            gc.collect()
            used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert [(each.label, each.start_s < 30, each.end_s > 6100) for each in fold(said[1:])] == [("hold", True, True)]
    assert used[1] - used[0] < 10_000


def test_a_long_flight_is_read_in_blocks_with_no_seam():
    found = SEQUENCE.hindsight(flown(PATTERNS["hold"] * 20))
    assert labels(found, "pattern") == ["hold"]
    assert labels(found, "vertical") == ["level"]
    assert labels(found, "lateral") == ["right_turn", "straight"] * 80


def test_confidences_say_how_often_segments_are_right():
    flown_flights = fleet(40, sensor={"type": "adsb", "gaps": 0, "noise": 2})
    truth = [label for flight in flown_flights for label in flight.labels]
    found = scores_on(flown_flights)[1]
    for low, high in ((0.0, 0.85), (0.85, 1.0)):
        own = [each for each in found if low < each.confidence <= high]
        scores = simharness.score(truth, own)
        right = scores["hits"] / (scores["hits"] + scores["false_alarms"])
        assert right == pytest.approx(np.mean([each.confidence for each in own]), abs=0.15 if low == 0 else 0.04)


def test_attitude_helps_where_positions_are_poor():
    flown_flights, random = fleet(15, sensor={"type": "ahrs", "rate": "0.5 Hz"}), np.random.default_rng(0)
    for seen in (flight.observations for flight in flown_flights):
        for name, error in (("latitude", 2e-4), ("longitude", 2e-4), ("altitude_m", 8.0)):
            seen[name] = seen[name] + random.normal(0.0, error, len(seen[name]))
    position = ("time_s", "latitude", "longitude", "altitude_m")
    with_it, without = (scores_on(flown_flights, only=only)[0] for only in (None, position))
    assert 1 - with_it["accuracy"] < 0.85 * (1 - without["accuracy"])


@pytest.mark.parametrize(("scenario", "least"), [("mav-actions", 0.9), ("circuits", 0.9), ("spin", 0.8), ("demo", 0.9)])
def test_it_flies_in_closed_loop(scenario, least):
    flight = simharness.fly(scenario, backend="synthetic", recognizer="sequence")
    scores = simharness.score(flight.labels, flight.detections)
    assert min(scores["f1"], scores["tiers"]["pattern"]["f1"]) >= least
    assert "timed_out" not in [step.outcome for step in flight.steps]


def test_a_quadrotor_is_told_by_its_track():
    flight = simharness.fly("mav-actions", recognizer=None)
    for recognize in (live, SEQUENCE.hindsight):
        assert {"v_shape", "inverted_v", "left_right", "up_down"} <= set(
            labels(recognize(flight.observations, None), "pattern")
        )


def test_a_model_of_format_version_1_still_answers_as_it_did():
    """What the networks are shown is part of the format, so a change there needs a migration."""
    old = Sequence.load(Path(__file__).parent / "models" / "sequence-1")
    indoors = simharness.fly("mav-actions", recognizer=None)
    assert scores_on(fleet(6, sensor="gnss"), old.hindsight)[0]["f1"] > 0.9
    assert scores_on([indoors], old.hindsight)[0]["f1"] > 0.75
    assert labels(old.hindsight(flown([LEAD, *PATTERNS["figure_eight"], LEAD])), "pattern") == ["figure_eight"]
