"""What can be limited: the channel that measures it, and its units."""

import math
from typing import NamedTuple

from simharness.documents.units import FOOT_M, KNOT_MPS


class Kind(NamedTuple):
    channel: str
    unit: str  # of the channel, and of results
    pilots_unit: str
    pilots_size: float = 1.0
    digits: int = 1

    @property
    def per_si(self) -> float:
        return math.degrees(1) if self.unit.startswith("deg") else 1.0

    def text(self, value: float, indoors: bool, sign: str = "") -> str:
        if indoors and self.unit in ("m", "m/s"):
            return f"{round(value, 2):{sign}zg} {self.unit}"
        return f"{round(value / self.pilots_size, self.digits):{sign}z,g}{self.pilots_unit}"


_ANGLE, _SPEED = ("deg", "\N{DEGREE SIGN}"), ("m/s", " kt", KNOT_MPS)
_CLIMB = Kind("climb_mps", "m/s", " ft/min", FOOT_M / 60, 0)

QUANTITIES = {
    "bank": Kind("roll_deg", *_ANGLE),
    "pitch": Kind("pitch_deg", *_ANGLE),
    "turn_rate": Kind("turn_rate_dps", "deg/s", "\N{DEGREE SIGN}/s"),
    "climb_rate": _CLIMB,
    "descent_rate": _CLIMB,
    "airspeed": Kind("airspeed_mps", *_SPEED),
    "ground_speed": Kind("ground_speed_mps", *_SPEED),
    "load_factor": Kind("load_factor_g", "g", " g", digits=2),
    "altitude": Kind("altitude_m", "m", " ft", FOOT_M, 0),
    "heading": Kind("heading_deg", *_ANGLE),
    "roll_out": Kind("heading_deg", *_ANGLE),
}
