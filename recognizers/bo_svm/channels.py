"""The six channels, four times a second: from the instruments where a flight has them, and else from its positions."""

import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recognizers.bo_svm.motion import STATE, follow
from recognizers.cleaning import FIX, Records, judged
from recognizers.contract import Floats, Track
from recognizers.kinds import infer_kind
from recognizers.smoothing import MOTION
from recognizers.thresholds import FIXED_WING_KINDS, GRAVITY_MPS2, QUADROTOR

STEP_S = 0.25
CHANNELS = ("airspeed", "pitch", "roll", "yaw", "altitude", "climb")
AIRSPEED, PITCH, ROLL, YAW, ALTITUDE, CLIMB = range(len(CHANNELS))
INSTRUMENTS = ("airspeed_mps", "pitch_deg", "roll_deg", "heading_deg", "climb_mps")

_YAW_REACH_S = 0.5  # each way, for its rate
_THINNED_S = 0.75  # samples so soon after the last fix are no fixes themselves, but the flight lasts until them
_KEPT_FIXES = 40  # before the last settled one: more than the widest window of `smooth`
_LEAST_MPS = 3.0  # a pitot tube that reads less is blocked or absent
_MOST = np.array([math.inf, 1000.0, 90.0, 360.0, 720.0, 1000.0])  # of time and each instrument; more is a fault


class Sensing(NamedTuple):
    """Unless `absolute`, yaw and altitude are given as the bank and the climb that their change implies."""

    instruments: Collection[str] = INSTRUMENTS
    absolute: bool = False

    def readings(self, chunk: Track) -> Floats:
        """A row for each sample: its time, and each instrument or NaN."""
        rows = np.full((len(chunk["time_s"]) if chunk else 0, len(_MOST)), math.nan)
        for column, name in enumerate(("time_s", *INSTRUMENTS)):
            if name in chunk and (name == "time_s" or name in self.instruments):
                rows[:, column] = chunk[name]
        return np.where(np.abs(rows) <= _MOST, rows, math.nan)


class Samples(NamedTuple):
    time_s: Floats  # of the middle of each step
    values: Floats  # a column for each channel. Climb is NaN where nothing tells it.
    final: int  # how many of them later fixes cannot change


class Stretch:
    """An unbroken run of fixes."""

    def __init__(self, start_s: float, kind: str | None, sensing: Sensing) -> None:
        self.start_s, self._absolute, self._done = start_s, sensing.absolute, 0
        self._state = np.zeros(1, STATE)
        self._state["kind"], self._state["infers_kind"] = FIXED_WING_KINDS.index(kind or "light"), kind is None
        self._fixes, self._motion = np.zeros(0, FIX), np.zeros(0, MOTION)
        self._readings = np.zeros((0, len(_MOST)))
        self._changes = [[-math.inf, 0.0]]

    @property
    def kind(self) -> str:
        return FIXED_WING_KINDS[int(self._state["kind"][0])]

    def is_aloft(self, time_s: Floats) -> NDArray[np.bool_]:
        since_s, flies = np.transpose(self._changes)
        return np.asarray(flies[np.searchsorted(since_s, time_s, "right") - 1] > 0.0)

    def extend(self, fixes: Records, readings: Floats, ending: bool) -> Samples:
        """All the samples that were not final before."""
        known = len(self._fixes)
        self._fixes, self._motion = _joined(self._fixes, fixes), _joined(self._motion, np.zeros(len(fixes), MOTION))
        self._changes += follow(self._state, self._fixes, known, ending, self._motion).tolist()
        end_s, settled = float(self._fixes["time_s"][-1]), int(self._state["settled"][0])
        readings = readings[readings[:, 0] <= end_s + _THINNED_S * ending]
        end_s, readings = readings[:, 0].max(initial=end_s), np.concatenate([self._readings, readings])
        self._readings = readings[np.unique(readings[:, 0], return_index=True)[1]]
        time_s = self.start_s + STEP_S * (np.arange(self._done, int((end_s - self.start_s) / STEP_S)) + 0.5)
        if not len(time_s):
            return Samples(time_s, np.zeros((0, len(CHANNELS))), 0)
        final_s = math.inf if ending else self._motion["turn_start_s"][settled] if settled else -math.inf
        samples = Samples(time_s, self._values(time_s), int(np.searchsorted(time_s, final_s)))
        self._done += samples.final
        self._forget(max(settled - _KEPT_FIXES, 0), final_s - 2.0 * _YAW_REACH_S)
        return samples

    def _forget(self, fixes: int, before_s: float) -> None:
        self._fixes, self._motion = self._fixes[fixes:], self._motion[fixes:]
        self._state["settled"] -= fixes
        self._readings = self._readings[max(int(np.searchsorted(self._readings[:, 0], before_s)) - 1, 0) :]

    def _values(self, time_s: Floats) -> Floats:
        rows = self._motion[1:]
        ground_mps, slope_mps, altitude_m, track_deg = (
            np.interp(time_s, rows["time_s"], rows[name])
            for name in ("speed_mps", "climb_mps", "altitude_m", "track_deg")
        )
        turns = rows[1:] if len(rows) > 1 else rows  # the first step has none before it to turn from
        bank_deg = _bank_deg(np.interp(time_s, 0.5 * (turns["turn_start_s"] + turns["time_s"]), turns["turn_mps2"]))
        airspeed_mps, pitch_deg, roll_deg, climb_mps = (
            self._read(time_s, self._readings[:, column]) for column in (1, 2, 3, 5)
        )
        climb_mps = _or(climb_mps, slope_mps)
        rise_mps = _or(climb_mps, 0.0)
        airspeed_mps = np.where(airspeed_mps > _LEAST_MPS, airspeed_mps, np.hypot(ground_mps, rise_mps))
        # Headings as points on a circle have no jump at north.
        bearings = np.exp(1j * np.radians(self._readings[:, 4]))
        if self._absolute:
            yaw = _or(np.angle(self._read(time_s, bearings), deg=True), track_deg) % 360.0
            altitude = _or(altitude_m, 0.0)
        else:
            before, after = (self._read(time_s + shift_s, bearings) for shift_s in (-_YAW_REACH_S, _YAW_REACH_S))
            yaw = _or(_bank_deg(airspeed_mps * np.angle(after * before.conj()) / (2.0 * _YAW_REACH_S)), bank_deg)
            altitude = _or(slope_mps, rise_mps)
        pitch_deg = _or(pitch_deg, np.degrees(np.arctan2(rise_mps, ground_mps)))
        return np.column_stack([airspeed_mps, pitch_deg, _or(roll_deg, bank_deg), yaw, altitude, climb_mps])

    def _read(self, time_s: Floats, values: Floats) -> Floats:
        return np.interp(time_s, self._readings[:, 0], values) if len(values) else time_s * math.nan


def stretches_of(track: Track, kind: str | None, sensing: Sensing) -> Iterator[tuple[Stretch, Samples]]:
    """Of a whole flight. A quadrotor has none, since its bank and pitch do not mean what an aeroplane's do."""
    if kind == QUADROTOR or not track:
        return
    fixes, readings = judged(track)[0], sensing.readings(track)
    kind = kind or infer_kind(fixes)
    for own in np.split(fixes, np.flatnonzero(fixes["after_gap"])):
        if len(own) > 1:
            stretch, (first, last) = Stretch(float(own["time_s"][0]), kind, sensing), own["sample"][[0, -1]]
            rows = slice(first, None if last == fixes["sample"][-1] else last + 1)
            yield stretch, stretch.extend(own, readings[rows], ending=True)


def _joined(one: Records, other: Records) -> Records:
    """As bytes, which is several times faster than as records."""
    return np.concatenate([one.view(np.uint8), other.view(np.uint8)]).view(one.dtype)


def _or(values: Floats, otherwise: Floats | float) -> Floats:
    return np.where(np.isfinite(values), values, otherwise)


def _bank_deg(sideways_mps2: Floats) -> Floats:
    return np.degrees(np.arctan(sideways_mps2 / GRAVITY_MPS2))
