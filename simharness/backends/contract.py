"""What a backend is."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar, Literal, NamedTuple

from simharness.guidance.contract import Guidance
from simharness.recording.tables import Event
from simharness.scenario.plan import Plan
from simharness.vehicles.fixed_wing import FixedWing
from simharness.vehicles.state import States
from simharness.vehicles.vehicle import Vehicle

_LEAST_SAMPLE_HZ = 10
_MOST_SAMPLE_HZ = 100
_LEAST_TICK_HZ = 20


class Backend(ABC):
    """Flies one flight. The constructor takes no required argument and does no I/O."""

    name: ClassVar[str]
    takes: ClassVar[Literal["setpoints", "controls", "nothing"]]
    flies: ClassVar[tuple[type[Vehicle], ...]] = (FixedWing,)
    deterministic: ClassVar[bool] = True
    live: ClassVar[bool] = False  # runs on a clock of its own, so `advance` may return early
    by_hand = False  # a person has the controls
    episodic = False  # one of very many short flights, so a quick start is worth more than an exact one

    def adapt(self, plan: Plan) -> Plan:
        """The plan as this backend and its options would have it, without touching the rig."""
        return plan

    def check(self, plan: Plan) -> None:  # noqa: B027 (optional)
        """Raise `plan.mistake(...)` if this backend cannot fly the plan."""

    def prepare(self, plan: Plan) -> Plan:
        """Get the rig ready. Gives the plan with the start, vehicle and weather that the rig really has."""
        return plan

    @abstractmethod
    def start(self, plan: Plan, guidance: Guidance) -> States:
        """Put the vehicle at the plan's start. Gives the sample at time 0, and leaves it in `guidance.state`."""

    @abstractmethod
    def advance(self, until_s: float) -> States:
        """Fly until this time, or until `steer` has nothing to fly. Gives the new samples, all of them finite.

        `guidance.state` is left at the present. Unless it is live, there is a sample at every whole second.
        """

    def take_events(self) -> list[Event]:
        """What has happened since the last call."""
        return []

    def close(self) -> None:  # noqa: B027 (optional)
        """Let go of whatever `start` took. Safe to call twice, or without `start`."""


def rates(plan: Plan) -> tuple[int, int]:
    """Ticks of the law in a second, and ticks in a sample. Samples come at a multiple of the sensor's rate."""
    sensor_hz = plan.sensor.rate or 1.0
    fitting = (hz for hz in range(_LEAST_SAMPLE_HZ, _MOST_SAMPLE_HZ + 1) if abs(math.remainder(hz, sensor_hz)) < 1e-9)
    sample_hz = next(fitting, max(_LEAST_SAMPLE_HZ, math.ceil(sensor_hz)))
    ticks_per_sample = math.ceil(_LEAST_TICK_HZ / sample_hz)
    return sample_hz * ticks_per_sample, ticks_per_sample


class Finding(NamedTuple):
    """One line of `simharness doctor`."""

    topic: str
    ok: bool | None  # None: neither good nor bad
    found: str
    advice: str = ""
