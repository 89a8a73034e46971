"""The agent flies a commanded maneuver."""

import math
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from recognizers.contract import Singles
from simharness.backends.contract import Backend
from simharness.backends.synthetic import Synthetic
from simharness.envs.aeroplane import AeroplaneSeat
from simharness.envs.base import ScenarioEnv, step_seconds
from simharness.envs.command import commanded_steps, lead_in_pilot
from simharness.envs.quadrotor import QuadrotorSeat
from simharness.envs.seat import MOST_OBSERVED, UNSAFE, Seat
from simharness.envs.sortie import AgentSortie, fly_out
from simharness.errors import InputError, suggestion
from simharness.guidance.contract import Status
from simharness.jobs.preflight import ScenarioLike

_ROUNDING_S = 1e-6


class FlyEnv(ScenarioEnv[Singles]):
    """Each step earns up to 1 for being where the script would be. See docs/environments.md."""

    def __init__(
        self,
        scenario: ScenarioLike,
        backend: str | type[Backend] = "synthetic",
        action: str = "setpoints",
        rate: float | None = None,
        **options: Any,
    ) -> None:
        super().__init__(scenario, backend, options)
        plan, rig = self._sample.plan, self._sample.backend
        self._family: type[AeroplaneSeat | QuadrotorSeat] = QuadrotorSeat if plan.is_quadrotor else AeroplaneSeat
        if rig.by_hand or rig.takes == "nothing":
            raise InputError(f"The backend {rig.name} takes no orders here, so an agent cannot fly it.")
        if action not in (kinds := list(self._family.actions)):
            raise InputError(f"The {plan.vehicle.name} takes no action '{action}'. {suggestion(action, kinds)}")
        if action == "controls" and rig.takes != "controls":
            raise InputError(f"The backend {rig.name} takes setpoints only. For controls, use jsbsim or xplane.")
        commanded_steps(plan)
        least_hz, usual_hz, most_hz = self._family.rates_hz
        self.step_s = step_seconds(usual_hz if rate is None else rate, least_hz, most_hz)
        self._action, self._live = action, rig.live
        self.action_names, self.observation_names = self._family.actions[action], self._family.observations
        self._action_shape = (len(self.action_names),)
        self.action_space = Box(-1.0, 1.0, self._action_shape)
        self.observation_space = Box(-MOST_OBSERVED, MOST_OBSERVED, (len(self.observation_names),))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Singles, dict[str, Any]]:
        cleared = self._next_sortie(seed, options)
        commanded_steps(cleared.plan)
        cleared.backend.episodic = True
        if self._live:  # so that nothing is compiled or refused while the vehicle is in the air
            rehearsal = AgentSortie(cleared.plan, Synthetic(), new_pilot=lead_in_pilot)
            rehearsal.start()
            self._hand_over(rehearsal)[0].act(np.zeros(self._action_shape))
        self._agents = AgentSortie(cleared.plan, cleared.backend, new_pilot=lead_in_pilot)
        self._start(self._agents)
        with self._ending_on_error():
            self._seat, observation = self._hand_over(self._agents)
        self._steps = 0
        return observation, {"seed": cleared.plan.seed}

    def step(self, action: Singles) -> tuple[Singles, float, bool, bool, dict[str, Any]]:
        self._require_running()
        seat, sortie = self._seat, self._agents
        if self._live:  # the control thread takes up only legs that are new, and goes on reading the old
            seat.guidance.follow(seat.guidance.legs)
        try:
            numbers = np.array(action, np.float64)
        except (TypeError, ValueError):
            numbers = np.empty(0)
        if numbers.shape != self._action_shape or not seat.act(numbers):
            raise InputError(
                f"An action is a finite number for each of {', '.join(self.action_names)}, not {action!r}."
            )
        if self._live:
            time_s = self._fly_live()
        else:
            self._steps += 1
            time_s = seat.start_s + self._steps * self.step_s
            try:
                sortie.fly(time_s)
            except BaseException:  # entering a `with` on every step would take a tenth of its time
                with self._ending_on_error():
                    raise
        observation = np.empty(len(self.observation_names), np.float32)
        reward = seat.observe(observation)
        if reward == UNSAFE or (self._live and seat.guidance.status in (Status.CRASHED, Status.DIVERGED)):
            if self._live:  # if a failsafe has brought it here, this raises its reason, and the agent is not blamed
                seat.guidance.hold()
                self._fly_live()
            self._end("failed", seat.unsafe)
            return observation, 0.0, True, False, {"outcome": "unsafe"}
        if time_s > seat.end_s - _ROUNDING_S:
            self._end("completed")
            return observation, reward, True, False, {"outcome": "completed"}
        if self._live and sortie.battery_is_low:
            self._end("interrupted", "The battery is low.")
            return observation, reward, False, True, {"outcome": "battery_low"}
        return observation, reward, False, False, {}

    def _hand_over(self, sortie: AgentSortie) -> tuple[Seat, Singles]:
        fly_out(sortie)
        seat = self._family(sortie, self.step_s, self._action)
        seat.observe(observation := np.empty(len(self.observation_names), np.float32))
        return seat, observation

    def _fly_live(self) -> float:
        """The rig does not wait, so a slow agent misses steps."""
        start_s, pilot = self._seat.start_s, self._agents.pilot
        steps = math.floor((pilot.time_s - start_s) / self.step_s + _ROUNDING_S) + 1
        with self._ending_on_error():
            self._agents.fly_live(start_s + steps * self.step_s)
        return pilot.time_s
