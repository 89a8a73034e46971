"""An agent in an aeroplane: it sets bank, vertical speed and airspeed, or moves the controls."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recognizers.compiled import Record, kernel
from recognizers.contract import Floats, Singles
from recognizers.geodesy import offset_m, wrap_radians
from simharness.envs.seat import CLOCK, UNSAFE, Seat, finish, wanted_at
from simharness.envs.sortie import AgentSortie
from simharness.guidance.autopilot import between
from simharness.guidance.contract import Status
from simharness.guidance.law import clip, is_finite
from simharness.scenario.legs import End, Leg, Steer
from simharness.scenario.route import STALL_MARGIN
from simharness.vehicles.state import States

_ENVELOPE = ("max_bank", "max_climb", "max_descent", "cruise_speed", "max_speed", "usual_height", "clearance_m")
_TASK = np.dtype([(name, "f8") for name in (*CLOCK, *_ENVELOPE, "least_speed", "direct")])

_SETPOINTS = ("bank", "climb", "airspeed")
_OWN = (*_SETPOINTS, "pitch", "angle_of_attack", "sideslip", "roll_rate", "pitch_rate", "yaw_rate", "load", "height")
_ERRORS = ("ahead", "right", "above", "course_error")
_PREVIEWS_S = (0, 1, 3, 10)
_FIRST_ERROR, _FIRST_PREVIEW = len(_OWN), len(_OWN) + len(_ERRORS)

_GRACE_S = 1.0  # past its step; then a live backend's autopilot levels the wings
# Each of these errors alone halves the reward. The height is the 100 ft of a private pilot's test.
_PLACE_TOLERANCE_S = 2.0  # at cruise speed
_HEIGHT_TOLERANCE_M = 30.0
_COURSE_TOLERANCE_RAD = math.radians(20)
_OVERSPEED = 1.25


class AeroplaneSeat(Seat):
    observations = (
        *_OWN,
        *_ERRORS,
        *(f"wanted_{name}_{seconds}s" for seconds in _PREVIEWS_S for name in _SETPOINTS),
        "time_left",
    )
    actions = {"setpoints": _SETPOINTS, "controls": ("aileron", "elevator", "rudder", "throttle")}  # noqa: RUF012
    rates_hz = (0.5, 5.0, 20.0)
    unsafe = "It came too near the ground, rolled past the vertical or flew too fast."

    def __init__(self, sortie: AgentSortie, step_s: float, action: str) -> None:
        vehicle, guidance, task = sortie.plan.fixed_wing, sortie.pilot.guidance, np.zeros(1, _TASK)
        for name in _ENVELOPE:
            task[name] = getattr(vehicle, name)
        task["least_speed"], task["direct"] = STALL_MARGIN * vehicle.stall_speed, action == "controls"
        state = guidance.state[0]
        start = {
            "latitude": float(state["latitude"]),
            "longitude": float(state["longitude"]),
            "altitude": float(state["altitude_m"]),
            "heading": float(state["heading_rad"]) if sortie.pilot.steps else sortie.plan.start.heading,
            "airspeed": float(guidance.law["airspeed_mps"][0]),
            "runway": False,
        }
        super().__init__(sortie, task, start)
        guidance.follow([Leg(Steer.BANK, End.SECONDS, step_s + _GRACE_S)])

    def act(self, action: Floats) -> bool:
        return _act(self.task, action, self.guidance.law, self.guidance.legs)

    def observe(self, observation: Singles) -> float:
        return _observe(self.task, self.path, self.guidance.state, observation)


@kernel
def _act(tasks: NDArray[Any], action: Floats, laws: NDArray[Any], legs: NDArray[Any]) -> bool:
    task, law, leg = tasks[0], laws[0], legs[0]
    if not math.isfinite(action.sum()):
        return False
    law.leg, law.leg_s, law.status, law.direct = 0, -1.0, Status.FLYING, task.direct
    if law.direct:
        for axis in range(4):
            law.controls[axis] = action[axis]
    else:
        leg.bank_rad = clip(action[0], -1.0, 1.0) * task.max_bank
        leg.climb_mps = between(action[1], -task.max_descent, 0.0, task.max_climb)
        leg.airspeed_mps = between(action[2], task.least_speed, task.cruise_speed, task.max_speed)
    return True


@kernel
def _observe(tasks: NDArray[Any], path: States, states: States, observation: Singles) -> float:
    task, state = tasks[0], states[0]
    _as_setpoints(task, state, observation, 0)
    observation[3], observation[4], observation[5] = state.pitch_rad, state.angle_of_attack_rad, state.sideslip_rad
    observation[6], observation[7] = state.roll_rate_radps, state.pitch_rate_radps
    observation[8], observation[9] = state.yaw_rate_radps, state.load_factor_g - 1
    observation[10] = state.height_m / task.usual_height
    for index, seconds in enumerate(_PREVIEWS_S):
        _as_setpoints(task, wanted_at(task, path, state.time_s + seconds), observation, _FIRST_PREVIEW + 3 * index)
    ahead, right, above, course_rad = _errors(task, state, wanted_at(task, path, state.time_s))
    for index, error in enumerate((ahead, right, above, course_rad)):
        observation[_FIRST_ERROR + index] = error
    finish(task, state.time_s, observation)
    low = state.on_ground > 0 or state.height_m < 0.5 * task.clearance_m
    if low or abs(state.roll_rad) > math.pi / 2 or state.airspeed_mps > _OVERSPEED * task.max_speed:
        return UNSAFE
    return (
        1 / (1 + ahead**2 + right**2 + above**2 + (course_rad / _COURSE_TOLERANCE_RAD) ** 2)
        if is_finite(state)
        else UNSAFE
    )


@kernel
def _errors(task: Record, state: Record, wanted: Record) -> tuple[float, float, float, float]:
    """Where it should be, in tolerances along and across its own course, and how far it should turn."""
    east_m, north_m = offset_m(wanted.latitude, wanted.longitude, state.latitude, state.longitude)
    course_rad, tolerance_m = math.atan2(state.east_mps, state.north_mps), _PLACE_TOLERANCE_S * task.cruise_speed
    sine, cosine = math.sin(course_rad), math.cos(course_rad)
    return (
        (east_m * sine + north_m * cosine) / tolerance_m,
        (east_m * cosine - north_m * sine) / tolerance_m,
        (wanted.altitude_m - state.altitude_m) / min(_HEIGHT_TOLERANCE_M, 0.3 * tolerance_m),
        wrap_radians(math.atan2(wanted.east_mps, wanted.north_mps) - course_rad),
    )


@kernel
def _as_setpoints(task: Record, state: Record, observation: Singles, first: int) -> None:
    """The action that asks for this state's bank, vertical speed and airspeed."""
    observation[first] = state.roll_rad / task.max_bank
    observation[first + 1] = state.climb_mps / (task.max_climb if state.climb_mps > 0 else task.max_descent)
    faster_mps = state.airspeed_mps - task.cruise_speed
    range_mps = task.max_speed - task.cruise_speed if faster_mps > 0 else task.cruise_speed - task.least_speed
    observation[first + 2] = faster_mps / range_mps
