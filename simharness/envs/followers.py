"""Simple controllers for the flying environments, as baselines. Each turns an observation into setpoints."""

import numpy as np

from recognizers.contract import Singles
from simharness.envs.aeroplane import AeroplaneSeat
from simharness.envs.quadrotor import QuadrotorSeat

_SETPOINT = QuadrotorSeat.observations.index("setpoint_east")
_WANTED_SOON = QuadrotorSeat.observations.index("wanted_east_0.5s")


def follow_aeroplane(observation: Singles) -> Singles:
    """Ask for what is wanted a moment from now, and correct in proportion to the errors."""
    seen = dict(zip(AeroplaneSeat.observations, observation.tolist(), strict=True))
    bank = (seen["wanted_bank_0s"] + seen["wanted_bank_1s"]) / 2 + 1.5 * seen["course_error"] + 0.25 * seen["right"]
    climb = seen["wanted_climb_1s"] + 0.7 * seen["above"]
    airspeed = seen["wanted_airspeed_3s"] + 0.4 * seen["ahead"]
    return np.clip(np.array([bank, climb, airspeed], np.float32), -1, 1)


def follow_quadrotor(observation: Singles) -> Singles:
    """The vehicle trails its setpoint by half a second, so lead it by that much."""
    return np.clip(2 * (observation[_WANTED_SOON:][:3] - observation[_SETPOINT:][:3]), -1, 1)
