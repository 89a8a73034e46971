"""A flight's channels at 1 Hz, as the paper's logs have them. Those that it lacks are estimated from position."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from scipy.ndimage import maximum_filter1d

from recognizers.cleaning import Records, judged
from recognizers.contract import Floats, Track
from recognizers.kinds import LIMITS
from recognizers.steps import steps_between
from recognizers.thresholds import FIXED_WING_KINDS, GRAVITY_MPS2, QUADROTOR

# One unbroken time in the air: `time_s`, `east_m`, `north_m`, `course` and each channel, with angles in degrees.
Spell: TypeAlias = dict[str, Floats]

MEASURED = {"speed": "airspeed_mps", "roll": "roll_deg", "pitch": "pitch_deg", "load": "load_factor_g"}
# How far each channel strays in steady flight. Fusion takes that for its error.
WANDER = {"speed": 3.0, "altitude": 20.0, "slope": 1.5, "pitch": 3.0, "roll": 2.0, "load": 0.1}

_SHORTEST_S = 10
_SLOW_S = 15  # a stall into the wind may be slower than taxiing for a moment


def spells_of(track: Track, kind: str | None) -> list[Spell]:
    if not len(track.get("time_s", ())):
        return []
    fixes = judged(track)[0]
    return list(spells_among(fixes, {name: track[name][fixes["sample"]] for name in measured_in(track)}, kind))


def measured_in(track: Track) -> list[str]:
    return [name for name in MEASURED.values() if name in track]


def spells_among(fixes: Records, readings: Track, kind: str | None) -> Iterator[Spell]:
    """`readings` has a value for each fix."""
    if kind == QUADROTOR:
        return
    taxi_mps = LIMITS["taxi_mps"][FIXED_WING_KINDS.index(kind or "light")]
    for rows in np.split(np.arange(len(fixes)), np.flatnonzero(fixes["after_gap"])):
        if len(rows) > 3:
            whole, speed_mps = _on_grid(fixes[rows], {name: values[rows] for name, values in readings.items()})
            flying = maximum_filter1d(speed_mps, _SLOW_S) > taxi_mps
            for start, end in np.flatnonzero(np.diff(flying, prepend=False, append=False)).reshape(-1, 2):
                if end - start >= _SHORTEST_S:
                    yield {name: values[start:end] for name, values in whole.items()}


def _on_grid(fixes: Records, readings: Track) -> tuple[Spell, Floats]:
    """The channels at whole seconds, and the speed along the path."""
    steps, time_s = steps_between(fixes), np.arange(np.ceil(fixes["time_s"][0]), fixes["time_s"][-1])

    def of(times_s: Floats, values: Floats) -> Floats:
        known = np.isfinite(values)
        return np.interp(time_s, times_s[known], values[known]) if known.any() else np.zeros_like(time_s)

    ground_mps, climb_mps, turn_mps2, course = (
        of(steps["time_s"], steps[name]) for name in ("speed_mps", "climb_mps", "turn_mps2", "track_deg")
    )
    speed_mps, slope = np.hypot(ground_mps, climb_mps), np.degrees(np.arctan2(climb_mps, ground_mps))
    spell = {
        "time_s": time_s,
        **{name: of(fixes["time_s"], fixes[name]) for name in ("east_m", "north_m")},
        "altitude": of(fixes["time_s"], fixes["altitude_m"]),
        "course": course,
        "turn": np.cumsum(turn_mps2),  # its slope is the same for any aircraft at one bank
        "slope": slope,
        "speed": speed_mps,
        "pitch": slope,
        "roll": np.degrees(np.arctan(turn_mps2 / GRAVITY_MPS2)),
        "load": np.hypot(1.0, turn_mps2 / GRAVITY_MPS2),
    }
    for channel, name in MEASURED.items():
        if name in readings and (known := np.isfinite(readings[name])).any():
            has_reading = of(fixes["time_s"], known.astype(float)) > 0.5
            spell[channel] = np.where(has_reading, of(fixes["time_s"], readings[name]), spell[channel])
    return spell, speed_mps
