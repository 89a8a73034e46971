"""All that decides what a generated set holds, and the batches of flights that it is made in."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from simharness.backends.contract import Backend
from simharness.errors import InputError
from simharness.jobs.cameras import RENDERED, camera_source
from simharness.jobs.preflight import USUAL, RecognizerLike, prepare
from simharness.loop import Sortie
from simharness.plugins import BACKENDS
from simharness.recording import layout
from simharness.recording.columns import Columns
from simharness.recording.video import RECEIVED
from simharness.scenario.distributions import Distribution
from simharness.scenario.plan import Branch, Plan, draw
from simharness.scenario.schema import Scenario
from simharness.scenario.signals import signal_of
from simharness.sensors.models import channels_of
from simharness.vehicles.fixed_wing import FixedWing
from simharness.vehicles.state import QUADROTOR_STATE, STATE, column_names

_TRIALS = 12
_LEAST_SHARDS = 16  # so that a small set still spreads over several cores
# What a shard holds at most, which bounds both a worker's memory and what a kill costs.
_SHARD_SAMPLES = 110_000
_SHARD_FRAMES = 6_000


class Batch(NamedTuple):
    """The flights of one shard. In a campaign each flies the `takes` that are given for it."""

    shard: str
    numbers: Sequence[int]
    takes: Sequence[Sequence[str]] = ()


@dataclass(frozen=True)
class Recipe:
    scenarios: Sequence[Scenario]
    seed: int
    backend: str | type[Backend] | None = None
    recognizer: RecognizerLike | None = None
    video: bool = False
    camera: str | None = None
    balance: bool = False
    options: Mapping[str, Any] = field(default_factory=dict)

    def plan(self, number: int) -> Plan:
        """The scenarios take turns."""
        return draw(self.scenarios[number % len(self.scenarios)], self.seed, number)

    def sorties(self, plan: Plan) -> tuple[list[Sortie], float]:
        """A recognizer runs only if one is named, or if the flight depends on it."""
        listens = (
            plan.scenario.limits
            or signal_of(plan)
            or any(isinstance(step, Branch) or step.until for step in plan.walk())
        )
        filmed = self.video or self.camera is not None
        return prepare(plan, self.backend, self.recognizer or (USUAL if listens else None), filmed, **self.options)

    def source(self, sortie: Sortie) -> str | None:
        return camera_source(sortie, self.video, self.camera)

    @cached_property
    def trials(self) -> list[tuple[Sortie, float]]:
        """Some first flights, cleared but not flown. Raises InputError for a scenario of which none can be."""
        cleared = []
        for first in range(len(self.scenarios)):
            own, refusals = [], []
            for turn in range(_TRIALS):
                try:
                    (sortie, *_), seconds = self.sorties(self.plan(first + turn * len(self.scenarios)))
                    own.append((sortie, seconds))
                except InputError as refusal:
                    refusals.append(refusal)
            if not own:
                raise refusals[0]
            self.source(own[0][0])
            cleared += own
        return cleared

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "trials"}

    def batches(self, numbers: range, first_shard: int = 0) -> list[Batch]:
        """Their size follows from the recipe alone, so that the number of workers changes nothing."""
        shares = [self._share_of_a_shard(*trial) for trial in self.trials]
        size = max(1, min(int(len(shares) / sum(shares)), math.ceil(len(numbers) / _LEAST_SHARDS)))
        if self.live:
            size = 1
        starts = enumerate(range(0, len(numbers), size), first_shard)
        return [Batch(layout.shard_name(shard), numbers[start : start + size]) for shard, start in starts]

    @property
    def live(self) -> bool:
        return self.trials[0][0].backend.live

    @cached_property
    def columns(self) -> Columns:
        """Those that any flight may have, so that all shards share one schema."""
        telemetry: list[str] = []
        observations: list[str] = []
        for scenario in self.scenarios:
            for indoors in {not isinstance(vehicle, FixedWing) for vehicle in _options(scenario.vehicle)}:
                telemetry += column_names(QUADROTOR_STATE if indoors else STATE)
                observations += [name for each in _options(scenario.sensor.type) for name in channels_of(each, indoors)]
        frames: list[str] = []
        if sources := {self.source(sortie) for sortie, _ in self.trials[::_TRIALS]} - {None}:
            from simharness.sensors.cameras.staged import COLUMNS

            frames = list(COLUMNS) if RENDERED in sources else [RECEIVED]
        return {
            "telemetry": sorted(set(telemetry), key=_usual_order),
            "observations": sorted(set(observations), key=_usual_order),
            "frames": frames,
        }

    def _share_of_a_shard(self, sortie: Sortie, seconds: float) -> float:
        plan = sortie.plan
        samples = seconds * (100 if plan.is_quadrotor else max(10, plan.sensor.rate or 0))
        frames = seconds * plan.camera.frame_rate * (self.video or sortie.reads_frames)
        return max(samples / _SHARD_SAMPLES, frames / _SHARD_FRAMES, 1e-3)


def for_backend(scenario: Scenario, backend: str | type[Backend] | None) -> tuple[Scenario, list[str]]:
    """The scenario without the vehicles that this backend has no model of, and their names."""
    choice: Any = scenario.vehicle
    if backend is None or not isinstance(choice, Distribution):
        return scenario, []
    loaded = BACKENDS.find(backend)
    able = [
        isinstance(each, loaded.flies) and (loaded.name != "jsbsim" or each.jsbsim is not None)
        for each in choice.values
    ]
    if all(able) or not any(able):
        return scenario, []
    weights = choice.weights and tuple(weight for weight, flies in zip(choice.weights, able, strict=True) if flies)
    kept = Distribution(
        "choice", tuple(each for each, flies in zip(choice.values, able, strict=True) if flies), weights
    )
    return scenario.model_copy(update={"vehicle": kept}), [
        each.name for each in choice.values if each not in kept.values
    ]


def _options(value: Any) -> Iterator[Any]:
    yield from value.values if isinstance(value, Distribution) else [value]


def _usual_order(column: str) -> int:
    return ["time_s", "received_s", *column_names(STATE), *column_names(QUADROTOR_STATE)].index(column)
