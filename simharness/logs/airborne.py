"""When an aircraft was in the air: the recognizers' test of lift-off and touchdown, and the source's own word."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recognizers.cleaning import Records
from recognizers.compiled import Record, kernel
from recognizers.contract import Floats
from recognizers.ground import GROUND, GROUNDED, UNKNOWN, follow_ground
from recognizers.kinds import LIMITS, infer_kind
from recognizers.smoothing import MOTION, smooth
from recognizers.thresholds import FIXED_WING_KINDS
from simharness.logs.sifting import runs

_STEP_S, _ENOUGH_FIXES = 5.0, 300  # a longer track is followed in longer steps, which is as sure and faster
_FASTEST_ROLL_MPS = 100.0
_STANDING_MPS = 1.5
_NEAR_SLOW_S = 120.0  # longer than any roll along a runway
_AHEAD = 30  # fixes; more than the widest window of smoothing


class Steps(NamedTuple):
    """A track in steps of a few seconds. Step n leads from fix n to fix n + 1."""

    fixes: Records
    seconds: Floats
    speed_mps: Floats
    grounded: NDArray[np.bool_]
    taxi_mps: float
    kind: str | None  # given, or else inferred

    @property
    def standing(self) -> NDArray[np.bool_]:
        return self.grounded & (self.speed_mps < _STANDING_MPS)


def steps_of(fixes: Records, kind: str | None) -> Steps:
    """`fixes` must not be empty."""
    stride = max(min(int(_STEP_S / max(fixes["step_s"][len(fixes) // 2], 0.75)), len(fixes) // _ENOUGH_FIXES), 1)
    gaps = np.flatnonzero(fixes["after_gap"])
    chosen = np.zeros(len(fixes), bool)
    chosen[::stride] = chosen[gaps] = chosen[gaps - 1] = True
    fixes = fixes.take(np.flatnonzero(chosen))
    fixes["step_s"] *= stride
    kind = kind or infer_kind(fixes[::stride])
    ground, phases = np.zeros(1, GROUND), np.zeros(len(fixes), np.int8)
    limits = LIMITS[FIXED_WING_KINDS.index(kind if kind in FIXED_WING_KINDS else "light")]
    ground["taxi_mps"] = taxi_mps = float(limits["taxi_mps"])
    seconds = np.diff(fixes["time_s"])
    speed_mps = np.hypot(np.diff(fixes["east_m"]), np.diff(fixes["north_m"])) / seconds
    slow_s = np.append(fixes["time_s"][1:][speed_mps < 2 * taxi_mps], np.inf)
    _follow(fixes, slow_s, ground, np.zeros(2, MOTION), phases)
    grounded = np.where(phases[1:] == UNKNOWN, speed_mps < taxi_mps, phases[1:] == GROUNDED)
    return Steps(fixes, seconds, speed_mps, grounded, taxi_mps, kind)


def believed(steps: Steps, time_s: Floats, on_ground: Floats) -> Floats:
    """The source's flag, unknown where it claims the ground at speed with flight on both sides.

    The steps that it rightly puts on the ground are marked so.
    """
    on_ground, edges_s = on_ground.copy(), steps.fixes["time_s"]
    for start, end in runs(on_ground == 1) if len(steps.seconds) else ():
        first, last = np.searchsorted(edges_s, (time_s[start], time_s[end - 1]))
        near = slice(max(first - 1, 0), last + 1)
        slowest_mps = steps.speed_mps[near].min(initial=np.inf)
        at_an_end = start == 0 or end == len(on_ground) or steps.fixes["after_gap"][near.start + 1 : last + 2].any()
        if (
            slowest_mps < steps.taxi_mps
            or steps.grounded[near].any()
            or (at_an_end and slowest_mps < _FASTEST_ROLL_MPS)
        ):
            steps.grounded[first:last] |= steps.speed_mps[first:last] < _FASTEST_ROLL_MPS
        else:
            on_ground[start:end] = np.nan
    return on_ground


@kernel
def _follow(fixes: Record, slow_s: Floats, grounds: Record, motion: Record, phases: Record) -> None:
    """Write the phase of the step that ends at each fix. It stays `UNKNOWN` across a gap, and far from slow times."""
    ground, first, last, slow = grounds[0], 0, 0, 0
    for step in range(1, len(fixes)):
        while slow_s[slow] < fixes[step].time_s - _NEAR_SLOW_S:
            slow += 1
        if fixes[step].after_gap or slow_s[slow] > fixes[step].time_s + _NEAR_SLOW_S:
            first, ground.phase = step, UNKNOWN
            continue
        last = max(last, step)
        while last < min(step + _AHEAD, len(fixes) - 1) and not fixes[last + 1].after_gap:
            last += 1
        smooth(fixes, first, last, step, motion)
        changed = follow_ground(ground, motion[step % len(motion)])
        phases[step] = ground.phase
        earlier = step - 1
        while changed and earlier > first and fixes[earlier].time_s > ground.since_s:
            phases[earlier] = ground.phase
            earlier -= 1
