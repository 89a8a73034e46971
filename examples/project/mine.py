"""A recognizer of climbs, descents and turns, as one function over a table."""

import numpy as np

from recognizers import recognizer

ROWS = 6  # rates are taken over this many samples, which evens out a receiver's noise
GRAVITY_MPS2 = 9.81


@recognizer(labels=["climb", "descent", "level", "left_turn", "right_turn", "straight"], window_s=30)
def maneuvers(table):
    change = table[["time_s", "east_m", "north_m", "altitude_m"]].diff(ROWS)
    velocity_mps = (change.north_m + 1j * change.east_m) / change.time_s
    turn_rate = np.angle(velocity_mps * np.conj(velocity_mps.shift(ROWS // 2))) / table.time_s.diff(ROWS // 2)
    bank_deg = np.degrees(np.arctan(np.abs(velocity_mps) * turn_rate / GRAVITY_MPS2))
    climb_mps = change.altitude_m / change.time_s
    return {
        "vertical": np.select([climb_mps > 1, climb_mps < -1], ["climb", "descent"], "level"),
        "lateral": np.select([bank_deg > 5, bank_deg < -5], ["right_turn", "left_turn"], "straight"),
    }
