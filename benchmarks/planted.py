"""A recognizer of left turns that is perfect but for weaknesses that are planted in it, for testing a search.

Each is a ball in the cube of altitude, airspeed, heading and bank. The recognizer reads those from its samples.
"""

import math

import numpy as np

from recognizers.contract import Announcement, Recognizer, Stream
from simharness.documents.units import KNOT_MPS

SCENARIO = {
    "name": "planted",
    "vehicle": "c172",
    "start": {
        "altitude": {"uniform": ["500 m", "1500 m"]},
        "airspeed": {"uniform": ["80 kt", "105 kt"]},
        "heading": {"uniform": ["10 deg", "350 deg"]},
    },
    "sensor": {"type": "ahrs", "rate": "4 Hz", "noise": 0},
    "steps": [{"turn": {"direction": "left", "duration": "20 s", "bank": {"uniform": ["15 deg", "35 deg"]}}}],
}
NAMES = ("start.altitude", "start.airspeed", "start.heading", "steps[0].turn.bank")
MAX_DELAY_S = 15.0
# Towards the first and the last the confidence falls, and towards the second the delay grows.
KINDS = ("left_turn missed", "left_turn late", "left_turn taken for right_turn")
_FELT = 3.0  # radii from a weakness's centre, beyond which there is no sign of it
_SETTLED_S = 5.0


class Planted(Recognizer):
    channels = ("roll_deg", "airspeed_mps", "heading_deg")
    labels = ("left_turn", "right_turn")

    def __init__(self, seed=0, volume=0.001, kinds=KINDS):
        self.radius = (2 * volume / math.pi**2) ** 0.25
        generator = np.random.default_rng(seed)
        while True:
            centres = generator.uniform(self.radius, 1 - self.radius, (len(KINDS), len(NAMES)))
            if np.linalg.norm(centres - np.roll(centres, 1, axis=0), axis=1).min() > 2 * self.radius:
                break
        self.centres = {kind: centre for kind, centre in zip(KINDS, centres, strict=True) if kind in kinds}

    def nearness(self, kind, point):
        """0 from afar, and above 1 inside."""
        if kind not in self.centres:
            return 0.0
        return max(0.0, (_FELT - np.linalg.norm(point - self.centres[kind]) / self.radius) / (_FELT - 1))

    def open(self, kind=None):
        return _Turn(self)


class _Turn(Stream):
    def __init__(self, planted):
        self._planted, self._first, self._near, self._said = planted, None, None, None

    def push(self, chunk):
        self._first = self._first or {name: column[0] for name, column in chunk.items()}
        self._last_s, self._received_s = chunk["time_s"][-1], chunk["received_s"][-1]
        if self._near is None and len(roll := chunk["roll_deg"][chunk["time_s"] >= _SETTLED_S]):
            self._near = [self._planted.nearness(kind, _point(self._first, roll[0])) for kind in KINDS]
        if self._near is None or self._said or self._near[0] > 1:
            return []
        blind, slow, confused = self._near
        delay_s = MAX_DELAY_S + 2 if slow > 1 else _SETTLED_S + slow * (MAX_DELAY_S - 1 - _SETTLED_S)
        if not len(due := np.flatnonzero(chunk["time_s"] >= delay_s)):
            return []
        label, confidence = "right_turn" if confused > 1 else "left_turn", 1 - 0.5 * max(blind, confused)
        end_s, at_s = chunk["time_s"][due[0]], chunk["received_s"][due[0]]
        self._said = Announcement("opened", 0, "lateral", label, self._first["time_s"], end_s, confidence, at_s)
        return [self._said]

    def close(self):
        return [self._said._replace(event="closed", end_s=self._last_s, at_s=self._received_s)] if self._said else []


def _point(first, roll_deg):
    values = (first["altitude_m"], first["airspeed_mps"] / KNOT_MPS, first["heading_deg"], -roll_deg)
    return (np.array(values) - (500, 80, 10, 15)) / (1000, 25, 340, 20)
