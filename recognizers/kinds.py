"""Each kind of vehicle's limits as kernels read them, and the kind that a flight's speeds suggest."""

import math

import numpy as np

from recognizers.cleaning import Records
from recognizers.compiled import Record, kernel
from recognizers.thresholds import FIXED_WING_KINDS, GRAVITY_MPS2, THRESHOLDS

# Faster than each kind taxis, and slower than it flies into a strong wind. A glider is carried or pushed, and a
# paraglider may make little more way than that.
_TAXI_MPS = {"drone": 3.5, "glider": 2.5, "light": 13.0, "airliner": 20.0, "fighter": 20.0}

_DRONE_BELOW_MPS = 24.0  # a trainer's stall speed
_LIGHT_BELOW_MPS = 105.0  # the fastest piston singles
_AIRLINER_BELOW_MPS = 340.0  # a jet's cruise with a jet stream behind it
_DRONE, _LIGHT, _AIRLINER, _FIGHTER = (
    FIXED_WING_KINDS.index(kind) for kind in ("drone", "light", "airliner", "fighter")
)

LIMITS = np.array(
    [
        (
            limits.climb_mps,
            GRAVITY_MPS2 * math.tan(math.radians(limits.turn_bank_deg)),
            limits.vertical_sustain_s,
            limits.lateral_sustain_s,
            math.radians(limits.least_turn_deg),
            math.radians(limits.spin_rate_dps),
            _TAXI_MPS.get(kind, _TAXI_MPS["light"]),
            kind != "glider",
        )
        for kind, limits in THRESHOLDS.items()
    ],
    dtype=[
        ("climb_mps", "f8"),
        ("turn_mps2", "f8"),
        ("vertical_sustain_s", "f8"),
        ("lateral_sustain_s", "f8"),
        ("least_turn_rad", "f8"),
        ("spin_radps", "f8"),
        ("taxi_mps", "f8"),
        ("powered", "?"),
    ],
)


@kernel
def kind_at(cruise_mps: float) -> int:
    """The index in `FIXED_WING_KINDS` for a cruising speed."""
    if cruise_mps < _DRONE_BELOW_MPS:
        return _DRONE
    if cruise_mps < _LIGHT_BELOW_MPS:
        return _LIGHT
    return _AIRLINER if cruise_mps < _AIRLINER_BELOW_MPS else _FIGHTER


@kernel
def follow_kind(state: Record, row: Record) -> None:
    """Live: set the state's `kind` by its fastest minute in the air so far."""
    share = min((row.end_s - row.start_s) / 60.0, 1.0) if state.speed_mps > 0.0 else 1.0
    state.speed_mps += share * (row.speed_mps - state.speed_mps)
    state.cruise_mps = max(state.cruise_mps, state.speed_mps)
    state.kind = kind_at(state.cruise_mps)


def infer_kind(fixes: Records) -> str | None:
    """The kind that a whole flight's speeds suggest, or None if it hardly moves."""
    if len(fixes) < 2:
        return None
    sparse = fixes[np.unique(fixes["time_s"] // 5.0, return_index=True)[1]]  # long steps average out the noise
    speeds_mps = np.hypot(np.diff(sparse["east_m"]), np.diff(sparse["north_m"])) / np.diff(sparse["time_s"])
    moving = speeds_mps > _TAXI_MPS["drone"]
    if not moving.any():
        return None
    cruise_mps = float(np.quantile(speeds_mps[moving], 0.9))
    altitudes_m = sparse["altitude_m"][1:][moving]
    left_ground = np.fmax.reduce(altitudes_m) - np.fmin.reduce(altitudes_m) > 100.0
    return FIXED_WING_KINDS[kind_at(cruise_mps)] if left_ground or cruise_mps > _TAXI_MPS["light"] else None
