"""What loggers, feeds and tracking sites do to a track after the sensor, drawn at random for training.

Tracks are in local metres. None of this changes what was flown.
"""

import math

import numpy as np
from numpy.random import Generator

from recognizers.contract import Floats, Track

_PLACE = ("east_m", "north_m")
_ALTITUDE_STEPS_M = (0.3048, 1.0, 7.62, 7.62, 7.62, 30.48)


def worn(track: Track, random: Generator, share: float = 0.55) -> Track:
    """Only about this share of tracks is worn, and none that is sparse already is thinned."""
    if len(track["time_s"]) < 10:
        return track
    track = _with_other_instruments(track, random)
    if np.mean(np.diff(track["time_s"])) < 1.5 and random.random() < share:
        track = _logged(track, random)
    return _with_altitude_faults(track, random) if random.random() < 0.15 * share else track


def _logged(track: Track, random: Generator) -> Track:
    for wear, chance in ((_with_phone_errors, 0.25), (_with_wrong_stamps, 0.3), (_stepped, 0.6)):
        track = wear(track, random) if random.random() < chance else track
    luck = random.random()
    return _sparse(track, random) if luck < 0.55 else _filled_in(track, random) if luck < 0.8 else track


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
        if name in track:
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
    jitter_m = log_uniform(random, 0.5, 15.0) * (random.random() < (0.6 if "roll_deg" in track else 0.15))
    errors_m = (size_m * wander(time_s, over_s, random) + random.normal(0.0, jitter_m, len(time_s)) for _ in range(3))
    return {**track, **{name: track[name] + next(errors_m) for name in (*_PLACE, "altitude_m")}}


def _with_wrong_stamps(track: Track, random: Generator) -> Track:
    """Whole seconds, and receivers whose delays differ, move a position along the path."""
    time_s = track["time_s"]
    error_s = random.uniform(-1.0, 1.0, len(time_s)) * log_uniform(random, 0.1, 1.5)
    error_s += (random.random(len(time_s)) < random.choice([0.0, 0.01, 0.04])) * random.normal(0.0, 5.0, len(time_s))
    return {**track, **{name: np.interp(time_s - error_s, time_s, track[name]) for name in _PLACE}}


def _with_altitude_faults(track: Track, random: Generator) -> Track:
    """Bursts of spikes, of zeros, or of no altitude at all."""
    time_s, altitude_m = track["time_s"], track["altitude_m"]
    bursts = wander(time_s, log_uniform(random, 5.0, 200.0), random) > random.uniform(0.5, 1.8)
    faulty = bursts & (random.random(len(time_s)) < random.uniform(0.05, 0.45))
    spikes_m = altitude_m + log_uniform(random, 40.0, 3000.0) * random.normal(random.normal(), 0.7, len(time_s))
    rows, wrong_m = ((faulty, spikes_m), (faulty, spikes_m), (faulty, 0.0), (bursts, math.nan))[random.integers(4)]
    return {**track, "altitude_m": np.where(rows, wrong_m, altitude_m)}


def _stepped(track: Track, random: Generator) -> Track:
    step_m, grid_m = random.choice(_ALTITUDE_STEPS_M), random.choice([0.01, 0.1, 1.1, 1.85, 5.0])
    rounded = {name: grid_m * np.round(track[name] / grid_m) for name in _PLACE}
    return {**track, **rounded, "altitude_m": step_m * np.round(track["altitude_m"] / step_m)}


def _sparse(track: Track, random: Generator) -> Track:
    """Fewer reports, evenly spaced or not."""
    time_s = track["time_s"]
    step_s = min(random.choice([2, 3, 4, 5, 5, 5, 5, 8, 10, 10, 15, 20, 20, 25, 30, 30]), _longest_step_s(track))
    steps_s = step_s * (1.0 + random.choice([0.0, 0.0, 0.3, 0.7]) * random.uniform(-1.0, 1.0, len(time_s)))
    rows = np.unique(np.searchsorted(time_s, time_s[0] + np.cumsum(steps_s) - steps_s[0] - 1e-3))
    return {name: values[rows[rows < len(time_s)]] for name, values in track.items()}


def _filled_in(track: Track, random: Generator) -> Track:
    """An even grid, on which lost reports are replaced along straight lines and the others may be old."""
    time_s, step_s = track["time_s"], random.choice([1.0, 5.0, 5.0, 5.0, 10.0])
    grid_s, longest_s = np.arange(time_s[0], time_s[-1] + 1e-3, step_s), _longest_step_s(track)
    usual_s, spread = log_uniform(random, 0.2, 1.0) * longest_s, random.choice([0.15, 0.6, 0.6])
    skips = np.ceil(np.minimum(usual_s * random.lognormal(0.0, spread, len(grid_s)), 2.0 * longest_s) / step_s)
    rows = (np.cumsum(skips) - skips[0]).astype(int)
    if len(heard_s := grid_s[rows[rows < len(grid_s)]]) < 3:
        return track
    from_s = heard_s - np.diff(heard_s, prepend=heard_s[0]) * random.choice([0.0, 0.25, 0.6]) * random.random(
        len(heard_s)
    )
    # A slow receiver's report puts the aircraft back where it has been.
    from_s -= (random.random(len(from_s)) < random.choice([0.0, 0.0, 0.12])) * random.uniform(
        0.0, longest_s, len(from_s)
    )
    grid_s = grid_s[grid_s <= heard_s[-1]]
    filled = {name: np.interp(grid_s, heard_s, np.interp(from_s, time_s, track[name])) for name in _PLACE}
    # Altitude comes in other messages, which are heard further off.
    altitude_s = heard_s if random.random() < 0.5 else grid_s
    altitude_m = np.interp(grid_s, altitude_s, np.interp(altitude_s, time_s, track["altitude_m"]))
    return {"time_s": grid_s, **filled, "altitude_m": altitude_m}


def _longest_step_s(track: Track) -> float:
    """A slow aircraft flies a whole circle in a few seconds."""
    speed_mps = np.median(np.hypot(*(np.diff(track[name]) for name in _PLACE)) / np.diff(track["time_s"]))
    return float(min(max(0.45 * speed_mps, 4.0), 36.0))
