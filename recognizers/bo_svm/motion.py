"""Smooths an unbroken run of fixes, and notes when the aircraft leaves the ground and comes back to it."""

import numpy as np

from recognizers.compiled import Record, kernel
from recognizers.contract import Floats
from recognizers.ground import AIRBORNE, GROUND, follow_ground
from recognizers.kinds import LIMITS, follow_kind
from recognizers.smoothing import smooth

STATE = np.dtype(
    [
        ("settled", "i8"),  # the last row of motion that later fixes cannot change
        ("kind", "i8"),
        ("infers_kind", "?"),
        ("speed_mps", "f8"),
        ("cruise_mps", "f8"),
        ("ground", GROUND),
    ],
    align=True,
)
_WARM_UP = 4  # fixes, before which their noise is not known


@kernel
def follow(states: Record, fixes: Record, known: int, ending: bool, motion: Record) -> Floats:
    """Writes `motion` up to the last fix, of which `known` are old. Returns rows of a time and whether it flies."""
    state, newest = states[0], len(fixes) - 1
    changes, count = np.empty((len(fixes), 2)), 0
    for last in range(min(max(known, _WARM_UP), newest), len(fixes)):
        for step in range(state.settled + 1, last + 1):
            is_final = smooth(fixes, 0, last, step, motion) and last >= _WARM_UP
            if step == state.settled + 1 and (is_final or (ending and last == newest)):
                state.settled, ground = step, state.ground
                ground.taxi_mps, ground.powered = LIMITS[state.kind].taxi_mps, LIMITS[state.kind].powered
                if follow_ground(ground, motion[step]):
                    changes[count, 0], changes[count, 1] = ground.since_s, ground.phase == AIRBORNE
                    count += 1
                if ground.phase == AIRBORNE and state.infers_kind:
                    follow_kind(state, motion[step])
            elif last < newest:
                break
    return changes[:count]
