"""Motion from position alone, as it becomes known. A row never changes, so chunks make no difference."""

import math

import numpy as np

from recognizers.cleaning import FIX, Cleaner, Records
from recognizers.compiled import Record, kernel
from recognizers.contract import Track, arrival_s
from recognizers.ground import AIRBORNE, GROUND, UNKNOWN, follow_ground
from recognizers.kinds import LIMITS, infer_kind
from recognizers.smoothing import MOTION, half_widths_s, smooth
from recognizers.thresholds import FIXED_WING_KINDS, QUADROTOR
from simharness.limits.growing import Growing

_TIMES = ("time_s", "known_s", "end_s", "since_s")  # `since_s` is when it last took off or landed
_VALUES = ("altitude_m", "speed_mps", "track_deg", "climb_mps", "turn_mps2", "up_mps2")
_NOISES = ("speed_noise_mps", "climb_noise_mps", "turn_noise_mps2", "up_noise_mps2")
ROW = np.dtype(
    [*((name, "f8") for name in _TIMES + _VALUES + _NOISES), ("flying", "?"), ("after_gap", "?")], align=True
)

_STATE = np.dtype([(name, "i8") for name in ("seen", "first", "step", "rows")])
_ROUGH_STEPS = 8  # how far back unevenness in speed casts doubt on a row
_LOST_SHARE = 0.1  # of the speed: scatter beyond this is a lost receiver, whose errors do not average out
_SLOWEST_MPS = 10.0  # so that a hover does not look lost
_ROOM_BASE_S = 0.25  # over which a rate is taken in a room: millimetres of jitter then leave about 1 cm/s


class Motion:
    """Outdoors, where each row waits for the few seconds of fixes that smooth it."""

    def __init__(self, kind: str | None) -> None:
        self.rows = Growing(ROW)
        self._kind, self._cleaner = kind, Cleaner(hovers=kind == QUADROTOR)
        self._fixes, self._smoothed = Growing(FIX), Growing(MOTION)
        self._state, self._ground = np.zeros(1, _STATE), np.zeros(1, GROUND)

    def push(self, chunk: Track) -> None:
        self._follow(self._cleaner.push(chunk), math.nan)

    def close(self) -> None:
        self._follow(self._cleaner.close(), self._cleaner.latest_s)

    def _follow(self, fixes: Records, closed_s: float) -> None:
        if not self._fixes.count:
            kind = self._kind if self._kind in FIXED_WING_KINDS else infer_kind(fixes) or "light"
            for name in ("taxi_mps", "powered"):
                self._ground[name] = LIMITS[name][FIXED_WING_KINDS.index(kind)]
        self._fixes.extend(len(fixes))[:] = fixes
        for each in (self._smoothed, self.rows):
            each.reserve(self._fixes.count)
        _follow(self._state, self._ground, self._fixes.rows, self._smoothed.room, self.rows.room, closed_s)
        self.rows.count = int(self._state["rows"][0])


class RoomMotion:
    """A quadrotor's speed and climb, which change too quickly for the smoothing that suits an aeroplane."""

    def __init__(self) -> None:
        self.rows = Growing(ROW)
        self._recent = np.empty((5, 0))

    def push(self, chunk: Track) -> None:
        """Takes samples that are in order of time."""
        altitude_m = chunk.get("altitude_m", np.full(len(chunk["time_s"]), np.nan))
        new = np.array([chunk["time_s"], arrival_s(chunk), chunk["east_m"], chunk["north_m"], altitude_m])
        samples = np.concatenate([self._recent, new[:, np.isfinite(new[:4]).all(axis=0)]], axis=1)
        bases = np.searchsorted(samples[0], samples[0] - _ROOM_BASE_S, "right") - 1
        ends = np.flatnonzero((bases >= 0) & (np.arange(len(bases)) >= self._recent.shape[1]))
        seconds, _, east_m, north_m, up_m = samples[:, ends] - samples[:, bases[ends]]
        rows = self.rows.extend(len(ends))
        rows["time_s"], rows["known_s"] = samples[0, ends] - seconds / 2, samples[1, ends]
        rows["speed_mps"], rows["climb_mps"] = np.hypot(east_m, north_m) / seconds, up_m / seconds
        self._recent = samples[:, max(bases[-1], 0) if len(bases) else 0 :]

    def close(self) -> None:
        pass


@kernel
def _follow(
    states: Records, grounds: Records, fixes: Records, smoothed: Records, rows: Records, closed_s: float
) -> None:
    state, ground = states[0], grounds[0]
    for last in range(state.seen, len(fixes)):
        if fixes[last].after_gap:
            _settle(state, ground, fixes[:last], smoothed, rows, fixes[last].arrival_s)
            state.first, state.step, ground.phase = last, last + 1, UNKNOWN
        else:
            _settle(state, ground, fixes[: last + 1], smoothed, rows, math.nan)
    state.seen = len(fixes)
    if not math.isnan(closed_s):
        _settle(state, ground, fixes, smoothed, rows, closed_s)


@kernel
def _settle(state: Record, ground: Record, fixes: Records, smoothed: Records, rows: Records, ended_s: float) -> None:
    """Write the rows that are final; or all of them, if it is known at `ended_s` that these fixes have no sequel."""
    last = len(fixes) - 1
    while state.step <= last:
        if not smooth(fixes, state.first, last, state.step, smoothed) and math.isnan(ended_s):
            return
        step, before, row = smoothed[state.step], smoothed[state.step - 1], rows[state.rows]
        follow_ground(ground, step)
        row.time_s, row.end_s, row.since_s = step.time_s, step.end_s, ground.since_s
        row.known_s = fixes[last].arrival_s if math.isnan(ended_s) else ended_s
        row.flying, row.after_gap = ground.phase == AIRBORNE, state.step == state.first + 1
        row.altitude_m, row.speed_mps, row.track_deg = step.altitude_m, step.speed_mps, step.track_deg
        row.climb_mps, row.climb_noise_mps = step.climb_mps, step.climb_noise_mps
        row.turn_mps2 = math.nan if row.after_gap else step.turn_mps2
        row.up_mps2 = math.nan if row.after_gap else (step.climb_mps - before.climb_mps) / (step.time_s - before.time_s)
        row.up_noise_mps2 = 1.7 * step.climb_noise_mps / step.climb_blur_s  # as for the turn
        averaged = min(1.0, (step.end_s - step.start_s) / half_widths_s(fixes[last], step.speed_mps)[1])
        rough_mps = _roughness_mps(fixes[max(state.first, state.step - _ROUGH_STEPS) :]) * math.sqrt(averaged)
        wrong_share = rough_mps / max(step.speed_mps, _SLOWEST_MPS)
        wrong_share *= 1.0 + (wrong_share / _LOST_SHARE) ** 2
        row.speed_noise_mps = wrong_share * max(step.speed_mps, _SLOWEST_MPS)
        row.turn_noise_mps2 = math.hypot(step.turn_noise_mps2, wrong_share * step.turn_mps2)
        state.step, state.rows = state.step + 1, state.rows + 1


@kernel
def _roughness_mps(fixes: Records) -> float:
    """The scatter of these steps' speeds. A receiver that loses satellites in a steep bank is far worse than usual."""
    squares = older_mps = old_mps = 0.0
    for step in range(1, len(fixes)):
        one, other = fixes[step - 1], fixes[step]
        speed_mps = math.hypot(other.east_m - one.east_m, other.north_m - one.north_m) / (other.time_s - one.time_s)
        squares += (speed_mps - 2 * old_mps + older_mps) ** 2 / 6 if step > 2 else 0.0
        older_mps, old_mps = old_mps, speed_mps
    return math.sqrt(squares / max(len(fixes) - 3, 1))
