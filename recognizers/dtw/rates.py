"""A climb, a turn and a hover have no shape of their own, so they are described by a rate over time."""

import math

import numpy as np

from recognizers.contract import Floats, Track
from recognizers.dtw.outline import places_of
from recognizers.thresholds import GRAVITY_MPS2, QUADROTOR_THRESHOLDS, THRESHOLDS
from recognizers.vocabulary import tier_of

SHAPE, HOVER = "shape", "hover"
STEPS = 4
_LIMITS = THRESHOLDS["light"]


def aspect_of(label: str) -> str:
    """What tells this label from its rivals: `vertical`, `lateral` or `hover`, which are rates, or `shape`."""
    tier = tier_of(label)
    return tier if tier != "pattern" else HOVER if label == HOVER else SHAPE


def rates_of(clip: Track, indoors: bool) -> dict[str, Floats]:
    """Each aspect's column of rates, cut off at twice the label's limit: a steep climb is like a gentle one."""
    time_s, places_m = clip["time_s"], places_of(clip)

    def velocities(steps: int) -> Floats:
        marks_s = np.linspace(time_s[0], time_s[-1], steps + 1)
        marks_m = np.column_stack([np.interp(marks_s, time_s, axis) for axis in places_m.T])
        return np.asarray(np.diff(marks_m, axis=0) / (marks_s[1] - marks_s[0]))

    velocities_mps, shares = velocities(STEPS), {}
    if np.isfinite(clip["altitude_m"]).sum() > 1:
        shares["vertical"] = velocities_mps[:, 2] / (QUADROTOR_THRESHOLDS if indoors else _LIMITS).climb_mps
    if indoors:
        shares[HOVER] = np.linalg.norm(velocities_mps, axis=1) / QUADROTOR_THRESHOLDS.hover_mps[0]
    else:
        east_mps, north_mps, _ = velocities(STEPS + 1).T
        ways = north_mps + 1j * east_mps
        rates_radps = np.angle(ways[1:] * ways[:-1].conj()) * (STEPS + 1) / (time_s[-1] - time_s[0])
        shares["lateral"] = rates_radps * abs(ways[1:]) / (GRAVITY_MPS2 * math.tan(math.radians(_LIMITS.turn_bank_deg)))
    return {aspect: np.clip(own / 2.0, -1.0, 1.0)[:, None] / math.sqrt(STEPS) for aspect, own in shares.items()}
