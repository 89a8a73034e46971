"""The agent is the recognizer."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete

from recognizers.contract import Singles
from recognizers.vocabulary import ACTIONS, GROUPS, LABELS, TIERS
from simharness.backends.contract import Backend, rates
from simharness.backends.synthetic.quadrotor import TICK_HZ
from simharness.envs.base import ScenarioEnv, step_seconds
from simharness.envs.sortie import MOMENT_S, fly_out
from simharness.envs.verdict import judge
from simharness.envs.window import FLAGS, MOST_VALUE, PLACE, Window
from simharness.errors import InputError, suggestion
from simharness.guidance.pilot import free_step
from simharness.jobs.preflight import ScenarioLike
from simharness.scenario.distributions import Distribution
from simharness.sensors.models import ATTITUDE_CHANNELS, channels_of

WAIT = 0

_AEROPLANE_LABELS = tuple(label for label in TIERS["pattern"] if label not in ("hover", *ACTIONS))
_QUADROTOR_LABELS = (*ACTIONS, "orbit", "figure_eight")
_AEROPLANE_HZ, _QUADROTOR_HZ = 1.0, 5.0
_LEAST_HZ, _MOST_HZ = 0.01, 10.0
_MOST_ROWS = 100_000


class RecognizeEnv(ScenarioEnv[np.int64]):
    """The script flies. The agent waits, or names the first maneuver and so ends the episode.

    Labels are measured in hindsight, so the rest is then flown unseen. Until then there is no truth that could leak.
    """

    def __init__(
        self,
        scenario: ScenarioLike,
        backend: str | type[Backend] = "synthetic",
        labels: Sequence[str] | None = None,
        rate: float | None = None,
        window: int = 64,
        **options: Any,
    ) -> None:
        super().__init__(scenario, backend, options)
        plan, indoors = self._sample.plan, self._sample.plan.is_quadrotor
        if step := free_step(plan):
            raise plan.mistake(step.place, "A free flight has no planned end, so an answer could not be judged.")
        if not (isinstance(window, int) and 1 <= window <= _MOST_ROWS):
            raise InputError(f"The window must be from 1 to {_MOST_ROWS} samples, not {window!r}.")
        usual_labels, usual_hz = (_QUADROTOR_LABELS, _QUADROTOR_HZ) if indoors else (_AEROPLANE_LABELS, _AEROPLANE_HZ)
        self.labels = usual_labels if labels is None else _checked(labels)
        self.step_s = step_seconds(usual_hz if rate is None else rate, _LEAST_HZ, _MOST_HZ)
        varies = isinstance(self.scenario.sensor.type, Distribution)
        more = () if varies else [name for name in channels_of(plan.sensor.type, indoors) if name in ATTITUDE_CHANNELS]
        self.action_names, self.observation_names = ("wait", *self.labels), (*FLAGS, *PLACE, *more)
        self._rows = window
        self.action_space = Discrete(len(self.action_names))
        self.observation_space = Box(-MOST_VALUE, MOST_VALUE, (window, len(self.observation_names)))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Singles, dict[str, Any]]:
        self._start(self._next_sortie(seed, options))
        self._window, self._steps = Window(self._rows, self.observation_names), 0
        self._watch()
        return self._window.take(), {}  # not even the seed, from which the plan could be drawn again

    def step(self, action: np.int64) -> tuple[Singles, float, bool, bool, dict[str, Any]]:
        sortie = self._require_running()
        if not (np.ndim(action) == 0 and action in range(len(self.action_names))):
            raise InputError(f"An action is 0 to wait, or from 1 to {len(self.labels)} for a label, not {action!r}.")
        if action == WAIT and not sortie.pilot.done:
            self._watch()
            return self._window.take(), 0.0, False, False, {}
        with self._ending_on_error():
            if sortie.backend.live and not sortie.pilot.done:  # the rig flew on while the agent thought
                sortie.advance(sortie.pilot.time_s + MOMENT_S, self._window)
            answer, at_s = None if action == WAIT else self.action_names[int(action)], sortie.pilot.time_s
            fly_out(sortie)
        self._end("completed")
        outcome, reward, truth = judge(answer, at_s, self.labels, self.flight().labels)
        info: dict[str, Any] = {"outcome": outcome, "truth": truth.label if truth else "", "seed": sortie.plan.seed}
        if truth and answer:
            info["delay_s"] = at_s - truth.start_s
        return self._window.take(), reward, True, False, info

    def _watch(self) -> None:
        sortie = self._require_running()
        self._steps = max(self._steps, math.floor(sortie.pilot.time_s / self.step_s)) + 1
        # An embedded backend stops only on a tick, and the loop would wait for ever for a time between two.
        tick_hz = TICK_HZ if sortie.plan.is_quadrotor else rates(sortie.plan)[0]
        with self._ending_on_error():
            sortie.advance(round(self._steps * self.step_s * tick_hz) / tick_hz, self._window)


def _checked(labels: Sequence[str]) -> tuple[str, ...]:
    if isinstance(labels, str) or not labels:
        raise InputError(f"'labels' must be a list of labels, such as ['orbit', 'hold'], not {labels!r}.")
    for label in labels:
        if label not in (known := (*LABELS, *GROUPS)):
            raise InputError(f"'{label}' is not a label. {suggestion(label, known)}")
    return tuple(dict.fromkeys(labels))
