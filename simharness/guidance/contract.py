"""What the guidance of every kind of vehicle offers to pilots and backends."""

from abc import ABC, abstractmethod
from enum import IntEnum
from typing import Any, Self

from numpy.typing import NDArray

from simharness.scenario.plan import Task
from simharness.vehicles.state import States


class Status(IntEnum):
    FLYING = 0
    FINISHED = 1
    OVERDUE = 2
    CRASHED = 3
    DIVERGED = 4


class Guidance(ABC):
    """The legs to fly, the law's memory and setpoints, and room for the state. `law` and `state` hold one record."""

    legs: NDArray[Any]
    law: NDArray[Any]
    state: States
    task: Task | None = None  # what the legs are for

    @property
    def status(self) -> Status:
        return Status(self.law["status"][0])

    def follow(self, legs: Any, task: Task | None = None) -> None:
        self.legs, self.task = self._array(legs), task
        self.law["leg"], self.law["leg_s"], self.law["status"] = 0, -1.0, Status.FLYING

    def take_orders(self, other: Self) -> None:
        """Follow what another guidance has been given."""
        self.follow(other.legs, other.task)

    @abstractmethod
    def steer(self, tick_s: float) -> bool:
        """Set the setpoints for the coming tick. False, with the reason in `status`, when there is nothing to fly."""

    @abstractmethod
    def hold(self) -> None:
        """Follow a leg that keeps the vehicle safe for as long as it takes."""

    @abstractmethod
    def _array(self, legs: Any) -> NDArray[Any]: ...
