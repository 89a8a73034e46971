"""Airspeed from position. Around a circle at a steady airspeed, the ground velocity goes round the wind."""

import numpy as np

from recognizers.cleaning import Records
from recognizers.compiled import kernel
from recognizers.contract import Floats
from recognizers.thresholds import ORBIT_LEAST_DEG
from simharness.limits.growing import Growing
from simharness.vehicles.atmosphere import true_airspeed_mps

_WIND = np.dtype([(name, "f8") for name in ("time_s", "known_s", "altitude_m")] + [("mps", "c16")])
_TURNING_MPS2 = 0.85  # 5 degrees of bank
_LEAST_ROWS = 6
_MOST_MISS_SHARE = 0.05  # of the airspeed: with more scatter it was not steady
# A circle's say falls by a factor of e over each of these, and it has none beyond `_REACH` of them.
_FADE_S, _FADE_M, _REACH = 200.0, 150.0, 6.0
_KNOWN_DOUBT_MPS = 1.0
_UNKNOWN_DOUBT_SHARE = 0.35  # of the ground speed: a strong wind for any kind of aircraft


class Wind:
    def __init__(self) -> None:
        self._circles = Growing(_WIND)
        self._first = self._seen = 0

    def follow(self, rows: Records) -> None:
        """`rows` are all the motion so far."""
        turn_mps2, track_deg = rows["turn_mps2"], rows["track_deg"]
        for last in range(self._seen, len(rows)):
            if not turn_mps2[last] * np.sign(turn_mps2[self._first]) > _TURNING_MPS2:
                self._first = last
            elif abs(track_deg[last] - track_deg[self._first]) >= ORBIT_LEAST_DEG:
                self._fit(rows[self._first : last + 1])
                self._first = last
        self._seen = len(rows)

    def airspeed(self, rows: Records, known_s: float) -> tuple[Floats, Floats]:
        """Calibrated, in the standard atmosphere, and its doubt. Far from any circle, the air is taken to be calm."""
        circles, altitude_m = self._circles.between(-np.inf, np.inf, known_s), np.nan_to_num(rows["altitude_m"])
        apart = np.abs(rows["time_s"][:, None] - circles["time_s"]) / _FADE_S
        apart += np.abs(altitude_m[:, None] - circles["altitude_m"]) / _FADE_M
        weights = np.where(apart < _REACH, np.exp(-apart), 0.0)
        total = weights.sum(axis=1)
        wind_mps = weights @ circles["mps"] / np.where(total > 0, total, 1.0)
        doubt_mps = np.where(total > 0, _KNOWN_DOUBT_MPS, _UNKNOWN_DOUBT_SHARE * rows["speed_mps"])
        return _calibrated_mps(np.abs(_velocity_mps(rows) - wind_mps), altitude_m), doubt_mps

    def _fit(self, rows: Records) -> None:
        if len(rows) < _LEAST_ROWS:
            return
        velocity = _velocity_mps(rows)
        terms = np.column_stack([2 * velocity.real, 2 * velocity.imag, np.ones(len(rows))])
        wind_mps = complex(*np.linalg.lstsq(terms, np.abs(velocity) ** 2)[0][:2])
        airspeed_mps = np.abs(velocity - wind_mps)
        if airspeed_mps.std() < _MOST_MISS_SHARE * airspeed_mps.mean():
            altitude_m = np.nan_to_num(rows["altitude_m"]).mean()
            self._circles.extend(1)[0] = rows["time_s"].mean(), rows["known_s"][-1], altitude_m, wind_mps


def _velocity_mps(rows: Records) -> np.typing.NDArray[np.complex128]:
    return np.asarray(rows["speed_mps"] * np.exp(1j * np.radians(rows["track_deg"])))


@kernel
def _calibrated_mps(true_mps: Floats, altitude_m: Floats) -> Floats:
    calibrated_mps = true_mps + 0.01
    for row in range(len(true_mps)):
        for _ in range(3):
            calibrated_mps[row] *= (true_mps[row] + 0.01) / true_airspeed_mps(calibrated_mps[row], altitude_m[row])
    return calibrated_mps
