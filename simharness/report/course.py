"""An aeroplane's course, height and bank through a whole flight, from its positions."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from recognizers.cleaning import FIX, Cleaner
from recognizers.contract import Floats, Track
from recognizers.steps import steps_between
from recognizers.thresholds import GRAVITY_MPS2

_STEADY_S = 3.0  # a bank counts once it is held for about this long


def course_of(track: Track) -> dict[str, tuple[Floats, Floats]]:
    """Times and values: of `altitude_m`, of `course_deg` past full turns, and of the `bank_deg` of a balanced turn."""
    cleaner = Cleaner()
    fixes = np.concatenate([cleaner.push(track), cleaner.close()], dtype=FIX)
    rows = steps_between(fixes)
    bank_deg = np.degrees(np.arctan(rows["turn_mps2"] / GRAVITY_MPS2))
    if len(rows) > 4:  # one misplaced fix bends the path at three steps, to and fro
        reach = 2 if np.median(np.diff(rows["time_s"])) < _STEADY_S else 1
        bank_deg = np.median(sliding_window_view(np.pad(bank_deg, reach, mode="edge"), 2 * reach + 1), axis=1)
    return {
        "altitude_m": (fixes["time_s"], fixes["altitude_m"]),
        "course_deg": (rows["time_s"], np.unwrap(rows["track_deg"], period=360.0)),
        "bank_deg": (rows["time_s"], bank_deg),
    }
