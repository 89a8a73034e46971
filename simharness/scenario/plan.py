"""Draw one flight's plan from a scenario."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import pairwise
from numbers import Integral
from typing import Any, NamedTuple, TypeVar, get_args

from simharness.documents.fields import Field, Model
from simharness.documents.reading import Document, Place
from simharness.documents.units import resolved
from simharness.errors import InputError
from simharness.randomness import key_of, share_of
from simharness.scenario.camera import CameraSetup
from simharness.scenario.distributions import Distribution, pick
from simharness.scenario.schema import MOST_SEED, Arena, Pilot, Scenario, Sensor, Start, Weather
from simharness.scenario.steps import MOST_STEPS, If, Land, Maneuver, Step, Takeoff, Until
from simharness.vehicles.fixed_wing import FixedWing
from simharness.vehicles.quadrotor import Quadrotor
from simharness.vehicles.vehicle import Vehicle

M = TypeVar("M", bound=Model)


class Task(NamedTuple):
    """A maneuver with every value drawn."""

    place: Place
    maneuver: Maneuver
    until: Until | None
    before_landing: bool = False

    def describe(self) -> str:
        fields = fields_of(type(self.maneuver))
        given = [key for key in fields if key in self.maneuver.model_fields_set]
        parts = [
            f"{key} {fields[key].show(value)}" for key in given if (value := getattr(self.maneuver, key)) is not None
        ]
        return ", ".join(parts + ([f"until {self.until.describe()}"] if self.until else []))


class Branch(NamedTuple):
    place: Place
    condition: If
    then: "Sequence[Task | Branch]"
    otherwise: "Sequence[Task | Branch]"


@dataclass(frozen=True)
class Plan:
    """One flight, with nothing left to chance but what the recognizer says."""

    scenario: Scenario
    seed: int
    index: int
    vehicle: Vehicle
    start: Start
    weather: Weather
    pilot: Pilot
    sensor: Sensor
    arena: Arena
    camera: CameraSetup
    steps: Sequence[Task | Branch]
    draws: dict[str, Any]
    is_partner: bool = False  # the second vehicle of a signal
    shares: Mapping[str, float] = field(default_factory=dict)  # where in its distribution each draw fell

    @property
    def name(self) -> str:
        return f"{self.scenario.name}-{self.seed}-{self.index}" + ("-partner" if self.is_partner else "")

    @property
    def is_quadrotor(self) -> bool:
        return isinstance(self.vehicle, Quadrotor)

    @property
    def fixed_wing(self) -> FixedWing:
        assert isinstance(self.vehicle, FixedWing)
        return self.vehicle

    @property
    def quadrotor(self) -> Quadrotor:
        assert isinstance(self.vehicle, Quadrotor)
        return self.vehicle

    @property
    def starts_on_ground(self) -> bool:
        """A quadrotor needs no runway, so its first step tells."""
        first = next((step for step in self.walk() if isinstance(step, Task)), None)
        return bool(first and isinstance(first.maneuver, Takeoff) if self.is_quadrotor else self.start.runway)

    @property
    def start_altitude_m(self) -> float:
        if self.start.altitude is not None:
            return self.start.altitude
        return self.start.elevation + (0.0 if self.starts_on_ground else self.vehicle.usual_height)

    @property
    def start_airspeed_mps(self) -> float:
        return 0.0 if self.start.runway else resolved(self.start.airspeed, self.vehicle.cruise_speed)

    @cached_property
    def wind_mps(self) -> complex:
        """Where the air moves, as north + i east."""
        speed = resolved(self.weather.wind_speed, self.vehicle.cruise_speed)
        return -speed * complex(math.cos(self.weather.wind_from), math.sin(self.weather.wind_from))

    def key(self, purpose: str) -> int:
        own = self.is_partner and purpose != "scene"  # the two share a room
        return key_of(self.seed, self.index, f"partner.{purpose}" if own else purpose)

    def walk(self) -> Iterator[Task | Branch]:
        """Every step, on both sides of each branch."""
        waiting = list(reversed(self.steps))
        while waiting:
            yield (step := waiting.pop())
            if isinstance(step, Branch):
                waiting += reversed([*step.then, *step.otherwise])

    def mistake(self, place: Place, message: str) -> InputError:
        return self.scenario.document.mistake(place, message + (f" (seed {self.seed})" if self.draws else ""))


def draw(
    scenario: Scenario, seed: int | None = None, index: int = 0, shares: Mapping[str, float] | None = None
) -> Plan:
    """The plan of the flight with this index. Each value has its own random stream, named by its place.

    `shares` take the place of the streams that they name.
    """
    seed = scenario.seed if seed is None else seed
    if not isinstance(seed, Integral) or not 0 <= seed <= MOST_SEED:
        raise InputError(f"The seed {seed!r} is out of range: it must be a whole number from 0 to {MOST_SEED}.")
    dice = _Dice(int(seed), index, scenario.document, shares or {})
    vehicle, sensor = dice.value(scenario, "vehicle", "vehicle"), scenario.sensor
    if isinstance(vehicle, Quadrotor) and "type" not in sensor.model_fields_set:
        sensor = sensor.model_copy(update={"type": "lighthouse"})
    return Plan(
        scenario,
        int(seed),
        index,
        vehicle=vehicle,
        start=dice.model(scenario.start, "start"),
        weather=dice.model(scenario.weather, "weather"),
        pilot=dice.model(scenario.pilot, "pilot"),
        sensor=dice.model(sensor, "sensor"),
        arena=dice.model(scenario.arena, "arena"),
        camera=dice.model(scenario.camera, "camera"),
        steps=dice.steps(scenario.steps, ("steps",), "steps"),
        draws=dice.draws,
        shares=dice.shares,
    )


@cache
def fields_of(model: type[Model]) -> dict[str, Field]:
    annotations = {
        key: [*info.metadata, *(part for option in get_args(info.annotation) for part in get_args(option))]
        for key, info in model.model_fields.items()
    }
    return {key: part for key, parts in annotations.items() for part in parts if isinstance(part, Field)}


@dataclass
class _Dice:
    """A `place` is where a step stands in the file. Its `name` also tells one repetition from the next."""

    seed: int
    index: int
    document: Document
    given: Mapping[str, float]
    shares: dict[str, float] = field(default_factory=dict)
    draws: dict[str, Any] = field(default_factory=dict)
    steps_drawn: int = 0

    def share(self, name: str) -> float:
        self.shares[name] = self.given[name] if name in self.given else share_of(self.seed, self.index, name)
        return self.shares[name]

    def value(self, model: Model, key: str, name: str) -> Any:
        value = getattr(model, key)
        if isinstance(value, Distribution):
            value = value.at(self.share(name))
            self.draws[name] = value.name if isinstance(value, Vehicle) else value
        return value

    def model(self, model: M, name: str) -> M:
        drawn = {
            key: self.value(model, key, f"{name}.{key}")
            for key, value in vars(model).items()
            if isinstance(value, Distribution)
        }
        return model.model_copy(update=drawn) if drawn else model

    def steps(self, steps: Sequence[Step] | None, place: Place, name: str) -> list[Task | Branch]:
        drawn = [each for n, step in enumerate(steps or ()) for each in self.step(step, (*place, n), f"{name}[{n}]")]
        for n, (step, after) in enumerate(pairwise(drawn)):
            if isinstance(step, Task) and isinstance(after, Task) and isinstance(after.maneuver, Land):
                drawn[n] = step._replace(before_landing=True)
        return drawn

    def step(self, step: Step, place: Place, name: str) -> list[Task | Branch]:
        self.steps_drawn += 1
        if self.steps_drawn > MOST_STEPS:
            raise self.document.mistake(place, f"With its repeats the scenario has more than {MOST_STEPS} steps.")
        if maneuver := step.maneuver:
            until = self.model(step.until, f"{name}.until") if step.until else None
            return [Task((*place, maneuver.key), self.model(maneuver, f"{name}.{maneuver.key}"), until)]
        if step.repeat:
            rounds = range(self.value(step.repeat, "times", f"{name}.repeat.times"))
            inner = (*place, "repeat", "steps")
            return [drawn for n in rounds for drawn in self.steps(step.repeat.steps, inner, f"{name}.repeat[{n}]")]
        if step.if_:
            then = self.steps(step.then, (*place, "then"), f"{name}.then")
            otherwise = self.steps(step.else_, (*place, "else"), f"{name}.else")
            return [Branch((*place, "if"), self.model(step.if_, f"{name}.if"), then, otherwise)]
        if step.choice:
            key, options = "choice", step.choice
            order = [pick(self.share(f"{name}.choice"), step.weights or [1] * len(options))]
            self.draws[f"{name}.choice"] = order[0]
        elif step.shuffle:
            key, options = "shuffle", step.shuffle
            order = sorted(range(len(options)), key=lambda n: self.share(f"{name}.shuffle[{n}]"))
            self.draws[f"{name}.shuffle"] = order
        else:
            return self.steps(step.steps, (*place, "steps"), f"{name}.steps")
        return [drawn for n in order for drawn in self.step(options[n], (*place, key, n), f"{name}.{key}[{n}]")]
