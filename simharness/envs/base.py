"""What the environments share: each episode is one sortie, drawn from a scenario."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from numbers import Real
from typing import Any, Generic, TypeVar

import gymnasium
from gymnasium.envs.registration import EnvSpec

from recognizers.contract import Singles
from simharness.backends.contract import Backend
from simharness.errors import InputError, blaming
from simharness.jobs.preflight import ScenarioLike, prepare, scenario_with
from simharness.loop import Sortie
from simharness.recording.tables import Flight, FlightOutcome
from simharness.scenario.plan import Plan, draw
from simharness.scenario.schema import MOST_SEED
from simharness.scenario.signals import signal_of

Action = TypeVar("Action")


class ScenarioEnv(gymnasium.Env[Singles, Action], Generic[Action]):
    """The constructor touches no rig. A live one is held from `reset` to the end of the episode."""

    def __init__(self, scenario: ScenarioLike, backend: str | type[Backend], options: dict[str, Any]) -> None:
        if isinstance(backend, Backend):
            raise InputError("Give the backend's name or class, since each episode needs one of its own.")
        if options.pop("render_mode", None) is not None:
            raise InputError("These environments do not render. env.unwrapped.flight() gives what was flown.")
        self.scenario = scenario_with(scenario, **{key: options.pop(key, None) for key in ("vehicle", "sensor")})
        self._backend, self._options = backend, options
        self._sample = self._cleared(draw(self.scenario))  # never started; it tells what the spaces must be
        self._spec: EnvSpec | None = None
        self._sortie: Sortie | None = None
        self._flight: Flight | None = None
        self._ending: tuple[FlightOutcome, str] | None = None
        self._running = False

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        """One name serves every backend, so only now can it be said whether a seed repeats an episode."""
        self._spec = spec and replace(spec, nondeterministic=not self._sample.backend.deterministic)

    def flight(self) -> Flight:
        """The last episode, with its telemetry, the sensor's samples and the labels. It ends one that is under way."""
        if not self._sortie:
            raise gymnasium.error.ResetNeeded("Nothing has been flown yet.")
        self.close()
        assert self._ending
        self._flight = self._flight or self._sortie.flight(*self._ending)
        return self._flight

    def close(self) -> None:
        self._end("interrupted", "The episode was cut short.")

    def _next_sortie(self, seed: int | None, options: dict[str, Any] | None) -> Sortie:
        """A seed draws the plan that `simharness run --seed` does."""
        if options:
            raise InputError(f"reset takes no options, and was given {', '.join(map(str, options))}.")
        self.close()
        super().reset(seed=seed)
        self._sortie = self._flight = None
        plan = draw(self.scenario, int(self.np_random.integers(MOST_SEED)) if seed is None else seed % (MOST_SEED + 1))
        if plan.is_quadrotor != self._sample.plan.is_quadrotor:
            raise plan.mistake(("vehicle",), "An environment flies aeroplanes or quadrotors, not both.")
        return self._cleared(plan)

    def _cleared(self, plan: Plan) -> Sortie:
        if signal_of(plan):
            raise plan.mistake(("steps",), "A signal takes two vehicles, and an environment has one.")
        return prepare(plan, self._backend, None, **self._options)[0][0]

    def _start(self, sortie: Sortie) -> None:
        try:
            sortie.start()
        except BaseException:
            sortie.backend.close()
            raise
        self._sortie, self._running = sortie, True

    def _require_running(self) -> Sortie:
        if not (self._running and self._sortie):
            raise gymnasium.error.ResetNeeded("The episode is over. Call reset.")
        return self._sortie

    def _end(self, outcome: FlightOutcome, reason: str = "") -> None:
        """Letting go of the rig lands a Crazyflie, and gives X-Plane its controls back."""
        if self._running and self._sortie:
            self._running, self._ending = False, (outcome, reason)
            try:
                self._sortie.backend.close()
            finally:
                self._sortie.pilot.close()

    @contextmanager
    def _ending_on_error(self) -> Iterator[None]:
        try:
            with blaming("The backend"):
                yield
        except BaseException as error:
            self._end("failed" if isinstance(error, Exception) else "interrupted", str(error))
            raise


def step_seconds(rate: float, least_hz: float, most_hz: float) -> float:
    if not (isinstance(rate, Real) and least_hz <= rate <= most_hz):
        raise InputError(f"The rate must be from {least_hz:g} to {most_hz:g} steps a second, not {rate!r}.")
    return 1 / float(rate)
