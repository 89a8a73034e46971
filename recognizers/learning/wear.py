"""What loggers, feeds and tracking sites do to a track after the sensor, drawn at random for training.

Tracks are in local metres. None of this changes what was flown.
"""

import math

import numpy as np
from numpy.random import Generator

from recognizers.contract import Floats, Track

_PLACE = ("east_m", "north_m")
_ALTITUDE_STEPS_M = (0.3048, 1.0, 7.62, 7.62, 7.62, 30.48)


def worn(track: Track, random: Generator) -> Track:
    """About half of all tracks come back as they were, and so does any that is sparse already."""
    track = _with_other_instruments(track, random)
    if len(track["time_s"]) < 10 or np.mean(np.diff(track["time_s"])) > 1.5 or random.random() < 0.45:
        return track
    for wear, share in ((_with_phone_errors, 0.25), (_with_wrong_stamps, 0.3), (_stepped, 0.6), (_sparse, 0.75)):
        track = wear(track, random) if random.random() < share else track
    return track


def log_uniform(random: Generator, low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))


def wander(time_s: Floats, over_s: float, random: Generator) -> Floats:
    """An error of about 1 that drifts over this time."""
    knots_s = np.arange(time_s[0] - over_s * random.random(), time_s[-1] + over_s, over_s)
    place = np.interp(time_s, knots_s, np.arange(len(knots_s)))
    eased = np.floor(place) + 0.5 - 0.5 * np.cos(math.pi * (place % 1.0))
    return np.interp(eased, np.arange(len(knots_s)), random.normal(size=len(knots_s)))


def _with_other_instruments(track: Track, random: Generator) -> Track:
    """Missing, late, offset or, as a multirotor's roll is, about something else."""
    track, time_s = dict(track), track["time_s"]
    for name, offset, lag_s in (("roll_deg", 1.0, 0.5), ("climb_mps", 0.05, 3.0)):
        if name in track and len(time_s) > 1:
            values, luck = track.pop(name), random.random()
            late = np.interp(time_s - random.uniform(0.0, lag_s), time_s, values) + random.normal(0.0, offset)
            if luck < 0.8:
                track[name] = values if luck < 0.4 else late
            elif luck < 0.86:
                track[name] = random.choice([0.0, 10.0 * offset]) * wander(time_s, 5.0, random)
    return track


def _with_phone_errors(track: Track, random: Generator) -> Track:
    time_s, size_m = track["time_s"], log_uniform(random, 0.3, 4.0)
    over_s = log_uniform(random, 3.0, 15.0) * max(size_m, 1.0)
    return {**track, **{name: track[name] + size_m * wander(time_s, over_s, random) for name in (*_PLACE, "altitude_m")}}


def _with_wrong_stamps(track: Track, random: Generator) -> Track:
    """Whole seconds, and receivers whose delays differ, move a position along the path."""
    time_s = track["time_s"]
    error_s = random.uniform(-1.0, 1.0, len(time_s)) * log_uniform(random, 0.1, 1.5)
    error_s += (random.random(len(time_s)) < random.choice([0.0, 0.01, 0.04])) * random.normal(0.0, 5.0, len(time_s))
    return {**track, **{name: np.interp(time_s - error_s, time_s, track[name]) for name in _PLACE}}


def _stepped(track: Track, random: Generator) -> Track:
    step_m, grid_m = random.choice(_ALTITUDE_STEPS_M), random.choice([0.01, 0.1, 1.1, 1.85, 5.0])
    rounded = {name: grid_m * np.round(track[name] / grid_m) for name in _PLACE}
    return {**track, **rounded, "altitude_m": step_m * np.round(track["altitude_m"] / step_m)}


def _sparse(track: Track, random: Generator) -> Track:
    """Fewer reports, evenly spaced or not. Some sites then fill in between them, along straight lines."""
    time_s = track["time_s"]
    speed_mps = np.median(np.hypot(*(np.diff(track[name]) for name in _PLACE)) / np.diff(time_s))
    longest_s = min(max(0.45 * speed_mps, 4.0), 36.0)  # a slow aircraft flies a whole circle in a few seconds
    step_s = min(random.choice([2, 3, 4, 5, 5, 5, 5, 8, 10, 10, 15, 20, 20, 25, 30, 30]), longest_s)
    steps_s = step_s * (1.0 + random.choice([0.0, 0.0, 0.3, 0.7]) * random.uniform(-1.0, 1.0, len(time_s)))
    rows = np.unique(np.searchsorted(time_s, time_s[0] + np.cumsum(steps_s) - steps_s[0] - 1e-3))
    sparse = {name: values[rows[rows < len(time_s)]] for name, values in track.items()}
    if step_s < 10.0 or random.random() < 0.65:
        return sparse
    filled_s = np.arange(sparse["time_s"][0], sparse["time_s"][-1] + 1e-3, random.choice([1.0, 5.0, 5.0, 5.0]))
    return {name: np.interp(filled_s, sparse["time_s"], values) for name, values in sparse.items()}
