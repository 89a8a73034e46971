"""Drawn maneuvers that any recognizer of positions should name, and ways to compare its answers."""

import numpy as np
from hypothesis import strategies as st
from paths import Leg, positions, telemetry, turn

from recognizers.vocabulary import TIERS

LEAD = Leg(40)
BASICS = [LEAD, Leg(40, climb_mps=4), LEAD, turn(-90), LEAD, turn(120, climb_mps=-3), LEAD]
PATTERNS = {
    "orbit": [turn(720)],
    "hold": [turn(180), Leg(60)] * 4,
    "circuit": [turn(90, 6), Leg(35), turn(90, 6), Leg(80)] * 3 + [turn(90, 6), Leg(35), turn(90, 6)],
    "figure_eight": [turn(360), turn(-360)],
    "teardrop": [Leg(71), turn(210), Leg(71)],
    "s_turns": [turn(180), turn(-180), turn(180), turn(-180)],
    "survey": [Leg(120), turn(180, 6), Leg(120), turn(-180, 6)] * 2 + [Leg(120)],
}
NEAR_MISSES = {
    "three quarters of a circle": [turn(270)],
    "a course reversal": [turn(180)],
    "two half circles": [turn(180), turn(-180)],
    "a racetrack left before it closes": [turn(180), Leg(200), turn(180), Leg(5), turn(-90)],
    "a rectangle that does not close": [turn(90), Leg(30), turn(90), Leg(60), turn(90), Leg(200), turn(90)],
    "a triangle": [turn(120, 6), Leg(90)] * 3,
    "three lines": [Leg(120), turn(180, 6), Leg(120), turn(-180, 6), Leg(120)],
    "a teardrop that never comes back": [Leg(100), turn(200), Leg(10), turn(-90)],
}
CIRCUIT_FROM_RUNWAY = [
    *(Leg(40, climb_mps=4), turn(-90, 6, 4), Leg(15, climb_mps=4), turn(-90, 6), Leg(115)),
    *(turn(-90, 6, -3), Leg(15, climb_mps=-3), turn(-90, 6, -3), Leg(58, climb_mps=-2.5)),
]


def flown(legs, rate_hz=1.0, **options):
    return positions(telemetry(legs, rate_hz=rate_hz, **options))


def in_metres(legs, rate_hz=1.0, **options):
    track = flown(legs, rate_hz, place=(0.0, 0.0), **options)
    return {"east_m": track.pop("longitude") * 111_319.5, "north_m": track.pop("latitude") * 110_574.3, **track}


def rows(track, index):
    return {name: column[index] for name, column in track.items()}


def in_tier(segments, tier):
    return [segment for segment in segments if segment.tier == tier]


def labels(segments, tier):
    return [segment.label for segment in in_tier(segments, tier)]


def assert_alike(one, other, within_s):
    for tier in TIERS:
        assert labels(one, tier) == labels(other, tier)
        bounds_s = [[(s.start_s, s.end_s) for s in in_tier(segments, tier)] for segments in (one, other)]
        np.testing.assert_allclose(*bounds_s, rtol=0.0, atol=within_s)


flights = st.sampled_from([BASICS, *([LEAD, *legs, LEAD] for legs in PATTERNS.values())])


def taxied(track, seconds=60):
    """The track with a taxi at 5 m/s before and after it, along the runway, which points north."""
    taxi_s = np.arange(1.0, seconds + 1.0)
    ends = [(0, -taxi_s[::-1]), (-1, taxi_s)]
    rates = {"time_s": 1.0, "north_m": 5.0, "east_m": 0.0, "altitude_m": 0.0}
    before, after = ({name: track[name][end] + rates[name] * shift for name in rates} for end, shift in ends)
    return {name: np.concatenate([before[name], track[name], after[name]]) for name in rates}


random_legs = st.lists(
    st.builds(
        lambda seconds, dps, mps: Leg(seconds, seconds * dps, mps),
        *[st.floats(3, 70), st.sampled_from([0, 0, 1, 3, 6, 6, -3, -6]), st.sampled_from([0, 0, 1, 4, -4])],
    ),
    min_size=2,
    max_size=14,
)
