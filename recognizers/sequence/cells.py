"""What the network of states sees: for each second, the turn and the climb over several spans that end with it."""

import math

import numpy as np

from recognizers.cleaning import SHORTEST_GAP_S, Records
from recognizers.compiled import Record, kernel
from recognizers.contract import Floats, Singles
from recognizers.geodesy import wrap_radians
from recognizers.thresholds import GRAVITY_MPS2

_SPANS_S = (1, 2, 4, 8, 16)
_RING = 64
_TURN_MPS2 = GRAVITY_MPS2 * math.tan(math.radians(5.0))
NO_ALTITUDE = 0  # the feature that says so
CELL_FEATURES = 16 + 4 * len(_SPANS_S)

_STATE = np.dtype(
    [
        ("cells", "i8"),
        ("origin_s", "f8"),
        ("time_s", "f8"),
        ("place_m", "3f8"),
        ("instruments", "2f8"),
        ("altitude_s", "f8"),
        ("track_rad", "f8"),
        ("step_s", "f8"),
    ],
    align=True,
)


class Cells:
    """Lays a grid of seconds over one unbroken run of fixes, so that their rate does not matter."""

    def __init__(self, first: Record, indoors: bool) -> None:
        self.origin_s, self._indoors = float(first["time_s"]), indoors
        self._state, self._ring = np.zeros(1, _STATE), np.zeros((_RING, 3))
        self._state["origin_s"], self._state["time_s"] = self.origin_s, math.nan
        self._state["altitude_s"], self._state["instruments"] = -math.inf, math.nan
        self.count = 0

    def extend(self, fixes: Records, instruments: Floats) -> Singles:
        """The new cells. `instruments` has each fix's roll in degrees and its climb, or NaN."""
        room = int(fixes["time_s"][-1] - self.origin_s) + 2 - self.count
        features = np.empty((room, CELL_FEATURES), np.float32)
        added = _extend(self._state, self._ring, fixes, instruments, self._indoors, features)
        self.count += added
        return features[:added]


@kernel
def _extend(states: Record, ring: Floats, fixes: Record, instruments: Floats, indoors: bool, out: Singles) -> int:
    state, added = states[0], 0
    for index in range(len(fixes)):
        fix, last_m = fixes[index], state.place_m
        if math.isnan(state.time_s):
            ring[0, 0], ring[0, 1] = fix.east_m, fix.north_m
        if not math.isnan(fix.altitude_m):
            if fix.time_s - state.altitude_s > 2.0 * SHORTEST_GAP_S + fix.time_s - state.time_s or state.cells == 0:
                base_m = last_m[2] if state.altitude_s > -math.inf and state.cells == 0 else fix.altitude_m
                ring[:, 2], last_m[2] = base_m, base_m  # the first altitude after none is no climb
            state.altitude_s = fix.time_s
        up_m = last_m[2] if math.isnan(fix.altitude_m) else fix.altitude_m
        if not math.isnan(state.time_s):
            step_s = fix.time_s - state.time_s
            east_m, north_m = fix.east_m - last_m[0], fix.north_m - last_m[1]
            track_rad = math.atan2(east_m, north_m)
            bend_radps = 2.0 * wrap_radians(track_rad - state.track_rad) / (step_s + state.step_s)
            bend = math.asinh(bend_radps * math.hypot(east_m, north_m) / step_s / _TURN_MPS2) if state.step_s else 0.0
            while state.origin_s + state.cells + 1 <= fix.time_s + 1e-6:
                state.cells += 1
                share = (state.origin_s + state.cells - state.time_s) / step_s
                place_m = ring[state.cells % _RING]
                place_m[0], place_m[1] = last_m[0] + share * east_m, last_m[1] + share * north_m
                place_m[2] = last_m[2] + share * (up_m - last_m[2])
                cell = out[added]
                cell[NO_ALTITUDE] = fix.time_s - state.altitude_s > SHORTEST_GAP_S + step_s
                cell[1], cell[2], cell[3], cell[4] = math.isnan(fix.altitude_m), fix.after_gap, fix.filled_in, bend
                cell[5], cell[6] = 0.5 * math.log(step_s), min(share, 1.0 - share) * math.log1p(step_s)
                cell[7] = 0.5 * math.log(fix.across_noise_m + 0.1)
                cell[8] = 0.5 * math.log(fix.vertical_noise_m + 0.1)
                cell[9] = math.asinh(place_m[2] / 10.0) if indoors else 0.5 * math.log(fix.along_noise_m + 0.1)
                roll_deg = state.instruments[0] + share * (instruments[index, 0] - state.instruments[0])
                climb_mps = state.instruments[1] + share * (instruments[index, 1] - state.instruments[1])
                _write_instruments(roll_deg, climb_mps, cell[10:])
                _write_motion(ring, state.cells, cell[14:])
                added += 1
            state.track_rad, state.step_s = track_rad, step_s
        state.time_s, last_m[0], last_m[1], last_m[2] = fix.time_s, fix.east_m, fix.north_m, up_m
        state.instruments[0], state.instruments[1] = instruments[index, 0], instruments[index, 1]
    return added


@kernel
def _write_instruments(roll_deg: float, climb_mps: float, out: Singles) -> None:
    out[0], out[1] = math.isfinite(roll_deg), math.isfinite(climb_mps)
    sideways_mps2 = GRAVITY_MPS2 * math.tan(math.radians(min(max(roll_deg, -80.0), 80.0)))
    out[2] = math.asinh(sideways_mps2 / _TURN_MPS2) if out[0] else 0.0
    out[3] = math.asinh(climb_mps) if out[1] else 0.0


@kernel
def _write_motion(ring: Floats, cell: int, out: Singles) -> None:
    now_m = ring[cell % _RING]
    for number in range(len(_SPANS_S)):
        span_s = min(_SPANS_S[number], max(cell // 2, 1))
        middle_m, first_m = ring[(cell - span_s) % _RING], ring[max(cell - 2 * span_s, 0) % _RING]
        east_m, north_m = now_m[0] - middle_m[0], now_m[1] - middle_m[1]
        was_east_m, was_north_m = middle_m[0] - first_m[0], middle_m[1] - first_m[1]
        turn_rad = math.atan2(east_m * was_north_m - north_m * was_east_m, east_m * was_east_m + north_m * was_north_m)
        speed_mps = math.sqrt(east_m**2 + north_m**2) / span_s
        speed_was_mps = math.sqrt(was_east_m**2 + was_north_m**2) / span_s
        turn_mps2 = 0.5 * (speed_mps + speed_was_mps) * turn_rad / span_s
        out[2 + 4 * number] = math.asinh(turn_mps2 / _TURN_MPS2)
        out[3 + 4 * number] = math.asinh((now_m[2] - middle_m[2]) / span_s)
        out[4 + 4 * number] = 0.5 * math.asinh(math.degrees(turn_rad) / (2.0 * span_s))
        out[5 + 4 * number] = 0.5 * math.asinh((speed_mps - speed_was_mps) / span_s) if cell > 1 else 0.0
        if number % 2:
            out[number // 2] = math.log(speed_mps + 0.2) - 3.0
