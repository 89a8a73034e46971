"""What a flying agent sees and moves, for one family of vehicles."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from recognizers.compiled import Record, kernel
from recognizers.contract import Floats, Singles
from simharness.envs.command import command_for
from simharness.envs.sortie import AgentSortie
from simharness.guidance.law import clip
from simharness.vehicles.state import States

MOST_OBSERVED = 20.0  # observations are scaled to be near 1, and cut off here
UNSAFE = -1.0  # in place of a reward

# The fields that every family's task has.
CLOCK = ("start_s", "duration_s", "path_hz")


class Seat(ABC):
    """For one episode. A `task` is the one record that holds the figures which its kernels need."""

    observations: ClassVar[tuple[str, ...]]
    actions: ClassVar[dict[str, tuple[str, ...]]]  # by the kind of action
    rates_hz: ClassVar[tuple[float, float, float]]  # the least, the usual and the most
    unsafe: ClassVar[str]

    def __init__(self, sortie: AgentSortie, task: NDArray[Any], start: dict[str, Any]) -> None:
        self.guidance, self.task = sortie.pilot.guidance, task
        self.path, sortie.commanded = command_for(sortie, start)
        self.start_s, duration_s = sortie.pilot.time_s, float(self.path["time_s"][-1])
        self.end_s = self.start_s + duration_s
        task["start_s"], task["duration_s"] = self.start_s, duration_s
        task["path_hz"] = (len(self.path) - 1) / duration_s

    @abstractmethod
    def act(self, action: Floats) -> bool:
        """Write the action into the guidance's legs, and begin them afresh. False if it is not finite."""

    @abstractmethod
    def observe(self, observation: Singles) -> float:
        """Fill in the observation. Gives the reward, or `UNSAFE`."""


@kernel
def wanted_at(task: Record, path: States, time_s: float) -> Record:
    return path[int(clip((time_s - task.start_s) * task.path_hz + 0.5, 0.0, len(path) - 1.0))]


@kernel
def finish(task: Record, time_s: float, observation: Singles) -> None:
    """Put in the share of time that is left, and keep everything within the space."""
    observation[-1] = max(0.0, 1 - (time_s - task.start_s) / task.duration_s)
    for index, value in enumerate(observation):
        observation[index] = 0.0 if np.isnan(value) else clip(value, -MOST_OBSERVED, MOST_OBSERVED)
