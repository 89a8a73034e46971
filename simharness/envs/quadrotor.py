"""An agent in a quadrotor: it moves the position setpoint."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recognizers.compiled import kernel
from recognizers.contract import Floats, Singles
from simharness.envs.seat import CLOCK, UNSAFE, Seat, finish, wanted_at
from simharness.envs.sortie import AgentSortie
from simharness.guidance.contract import Status
from simharness.guidance.law import clip
from simharness.scenario.strokes import Stroke
from simharness.vehicles.state import States

# The setpoint is kept between the corners `least` and `most`.
_TASK = np.dtype(
    [(name, "f8") for name in (*CLOCK, "step_s", "max_speed", "usual_size")]
    + [(name, "f8", (3,)) for name in ("least", "most", "safe_least", "safe_most")]
)

_AXES = ("east", "north", "up")
_PREVIEWS_S = (0.0, 0.5, 1.0, 2.0)
_SETPOINT_MARGIN_M = 0.25  # from the walls, as for a script
# The setpoint slows so as to be this long from its bounds. The stock controller overshoots most in height.
_LEVEL_APPROACH_S, _VERTICAL_APPROACH_S = 0.5, 1.5
_SAFE_MARGIN_M = 0.15  # the episode ends before a Crazyflie's fence is reached
_TOLERANCE = 1 / 3  # of the usual size of a maneuver; this error halves the reward


class QuadrotorSeat(Seat):
    observations = (
        *(f"{name}_{axis}" for name in ("place", "velocity", "setpoint") for axis in _AXES),
        *(f"wanted_{axis}_{seconds:g}s" for seconds in _PREVIEWS_S for axis in _AXES),
        "time_left",
    )
    actions = {"setpoints": _AXES}  # noqa: RUF012
    rates_hz = (5.0, 10.0, 50.0)
    unsafe = "It came too near the floor, a wall or the ceiling."

    def __init__(self, sortie: AgentSortie, step_s: float, action: str) -> None:
        vehicle, arena, guidance = sortie.plan.quadrotor, sortie.plan.arena, sortie.pilot.guidance
        task = np.zeros(1, _TASK)
        task["step_s"], task["max_speed"], task["usual_size"] = step_s, vehicle.max_speed, vehicle.usual_size
        for least, most, margin_m, lowest_m in (
            ("least", "most", _SETPOINT_MARGIN_M, vehicle.clearance_m),
            ("safe_least", "safe_most", _SAFE_MARGIN_M, vehicle.clearance_m / 2),
        ):
            east_m, north_m = arena.width / 2 - margin_m, arena.length / 2 - margin_m
            task[least] = (arena.east - east_m, arena.north - north_m, lowest_m)
            task[most] = (arena.east + east_m, arena.north + north_m, arena.height - margin_m)
        start = dict(zip(("east", "north", "altitude"), guidance.law["planned"][0].tolist(), strict=True))
        super().__init__(sortie, task, start)
        guidance.follow([Stroke(0.0), Stroke(math.inf)])  # it hovers there until the next action comes

    def act(self, action: Floats) -> bool:
        return _act(self.task, action, self.guidance.law, self.guidance.legs)

    def observe(self, observation: Singles) -> float:
        return _observe(self.task, self.path, self.guidance.law, self.guidance.state, observation)


@kernel
def _act(tasks: NDArray[Any], action: Floats, laws: NDArray[Any], strokes: NDArray[Any]) -> bool:
    task, law, stroke = tasks[0], laws[0], strokes[0]
    if not math.isfinite(action.sum()):
        return False
    law.leg, law.leg_s, law.status = 0, -1.0, Status.FLYING
    for axis in range(3):
        approach_s = _VERTICAL_APPROACH_S if axis == 2 else _LEVEL_APPROACH_S
        least_mps = (task.least[axis] - law.planned[axis]) / approach_s
        most_mps = (task.most[axis] - law.planned[axis]) / approach_s
        stroke.shift[axis] = clip(clip(action[axis], -1.0, 1.0) * task.max_speed, least_mps, most_mps) * task.step_s
    return True


@kernel
def _observe(tasks: NDArray[Any], path: States, laws: NDArray[Any], states: States, observation: Singles) -> float:
    task, law, state = tasks[0], laws[0], states[0]
    place, velocity = (
        (state.east_m, state.north_m, state.altitude_m),
        (state.east_mps, state.north_mps, state.climb_mps),
    )
    safe, tolerance_m = state.on_ground == 0, _TOLERANCE * task.usual_size
    for axis in range(3):
        least_m, most_m = task.safe_least[axis], task.safe_most[axis]
        safe &= least_m <= place[axis] <= most_m
        observation[axis] = (2 * place[axis] - least_m - most_m) / (most_m - least_m)
        observation[3 + axis] = velocity[axis] / task.max_speed
        observation[6 + axis] = (law.planned[axis] - place[axis]) / task.usual_size
    for index, seconds in enumerate(_PREVIEWS_S):
        wanted = wanted_at(task, path, state.time_s + seconds)
        for axis, wanted_m in enumerate((wanted.east_m, wanted.north_m, wanted.altitude_m)):
            observation[9 + 3 * index + axis] = (wanted_m - place[axis]) / task.usual_size
    finish(task, state.time_s, observation)
    wanted = wanted_at(task, path, state.time_s)
    error_m2 = (wanted.east_m - place[0]) ** 2 + (wanted.north_m - place[1]) ** 2 + (wanted.altitude_m - place[2]) ** 2
    return float(1 / (1 + error_m2 / tolerance_m**2)) if safe else UNSAFE
