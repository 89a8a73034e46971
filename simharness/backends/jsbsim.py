"""JSBSim's flight dynamics under our autopilot."""

import math
import struct
from operator import call
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recognizers.compiled import Record, kernel
from recognizers.contract import Floats
from simharness.backends.air import gust_mps, new_air
from simharness.backends.airframe import CLEAR_OF_GROUND_M, STATE_FACTORS, Airframe, aircraft_file
from simharness.backends.contract import Backend, rates
from simharness.documents.units import FOOT_M
from simharness.errors import InputError
from simharness.guidance.autopilot import control, new_autopilot
from simharness.guidance.contract import Guidance, Status
from simharness.guidance.law import steer
from simharness.scenario.plan import Plan, Task
from simharness.scenario.route import first_situation
from simharness.vehicles.state import FIELDS, STATE, States

_RUNWAY_STEP_HZ = 120  # landing gear is stiffer than anything in the air
_NEAR_GROUND_M = 20.0
_SAMPLE_NOT_FINITE = -1
_HEIGHT, _TRUE_AIRSPEED = FIELDS.index("height_m"), FIELDS.index("true_airspeed_mps")
_write_readings = struct.Struct(f"{len(STATE_FACTORS)}d").pack_into  # faster than numpy reads a list

# What `lay_out` writes, in order. The first group changes on every tick, the last only near a runway.
_STICK = ("fcs/aileron-cmd-norm", "fcs/elevator-cmd-norm", "fcs/rudder-cmd-norm")
_GUSTS = ("atmosphere/gust-east-fps", "atmosphere/gust-north-fps", "atmosphere/gust-down-fps")
_RUNWAY = (
    "fcs/flap-cmd-norm",
    "gear/gear-cmd-norm",
    "fcs/steer-cmd-norm",
    "fcs/left-brake-cmd-norm",
    "fcs/right-brake-cmd-norm",
)
_THROTTLE = len(_STICK) + len(_GUSTS) + len(_RUNWAY)


class Jsbsim(Backend):
    """JSBSim flight dynamics under our autopilot; the default."""

    name = "jsbsim"
    takes = "controls"

    def check(self, plan: Plan) -> None:
        vehicle, elsewhere = plan.fixed_wing, "Fly it with --backend synthetic."
        if vehicle.jsbsim is None:
            raise plan.mistake(("vehicle",), f"The {vehicle.name} has no JSBSim model. {elsewhere}")
        try:
            aircraft_file(vehicle.jsbsim.model)
        except InputError as error:
            raise plan.mistake(("vehicle",), str(error)) from None
        for step in plan.walk():
            if isinstance(step, Task) and step.maneuver.key == "spin" and not vehicle.jsbsim.spins:
                raise plan.mistake(step.place, f"JSBSim's {vehicle.name} does not develop a spin. {elsewhere}")

    def start(self, plan: Plan, guidance: Guidance) -> States:
        assert plan.fixed_wing.jsbsim
        self._guidance, self._air, self._tick = guidance, new_air(plan), 0
        self._tick_hz, self._ticks_per_sample = rates(plan)
        self._step_hz = plan.fixed_wing.jsbsim.step_rate
        self._airframe = airframe = Airframe(plan.fixed_wing.jsbsim.model)
        trims = airframe.place(first_situation(plan), plan.start.elevation, plan.wind_mps, self.episodic)
        if self.episodic:
            airframe.rest_idle_models()
        self._autopilot = new_autopilot(plan.fixed_wing, **trims)
        may_land = plan.start.runway or self.by_hand
        used = [*_STICK, *(_GUSTS if self._air["gust_mps"][0] else ()), *(_RUNWAY if may_land else ())]
        order = [*_STICK, *_GUSTS, *_RUNWAY]
        self._setters = [(airframe.setter(name), order.index(name)) for name in used]
        self._setters += [(airframe.setter(f"fcs/throttle-cmd-norm[{n}]"), _THROTTLE) for n in airframe.engines]
        self._commands = np.zeros(_THROTTLE + 1)
        self._values = guidance.state.view("f8")
        self._exchange = _without_dispatch(_exchange)
        self._raw = np.empty(len(STATE_FACTORS))  # in JSBSim's units
        self._values[1:] = STATE_FACTORS * [get() for get in airframe.state_getters]
        return guidance.state.copy()

    def advance(self, until_s: float) -> States:
        guidance, raw, run = self._guidance, self._raw, self._airframe.fdm.run
        getters, setters, commands = self._airframe.state_getters, self._setters, self._commands.data
        tick, tick_hz, last_tick = self._tick, self._tick_hz, round(until_s * self._tick_hz)
        samples = np.empty(max(0, last_tick - tick) // self._ticks_per_sample + 1, STATE)
        arrays = (guidance.law, guidance.legs, guidance.state, self._autopilot, self._air, self._commands, raw, samples)
        first_tick, memory, exchange = tick, raw.data, self._exchange
        while (ticks := exchange(*arrays, first_tick, tick, last_tick, tick_hz, self._ticks_per_sample)) > 0:
            if tick % tick_hz == 0:
                self._each_second()
            for write, index in setters:
                write(commands[index])
            for _ in range(ticks * len(self._substeps)):
                run()
            tick += ticks
            _write_readings(memory, 0, *map(call, getters))
        self._tick = tick
        count = tick // self._ticks_per_sample - first_tick // self._ticks_per_sample
        return samples[: count - 1 if ticks == _SAMPLE_NOT_FINITE else count]

    def _each_second(self) -> None:
        self._airframe.lean()
        height_m, speed_mps = self._values.item(_HEIGHT), self._values.item(_TRUE_AIRSPEED)
        # Not even a vertical dive gets there before the next look.
        self._airframe.feel_for_ground(height_m < CLEAR_OF_GROUND_M + 2 * speed_mps)
        step_hz = max(self._step_hz, _RUNWAY_STEP_HZ) if height_m < _NEAR_GROUND_M else self._step_hz
        self._substeps = range(math.ceil(step_hz / self._tick_hz))
        self._airframe.fdm.set_dt(1 / (self._tick_hz * len(self._substeps)))


def _without_dispatch(compiled: Any) -> Any:
    """For a kernel whose arguments never change type. Once it is compiled, this spares checking them on each call."""
    signatures = getattr(compiled, "signatures", [])
    return compiled.get_overload(signatures[0]) if len(signatures) == 1 else compiled


@kernel
def _exchange(
    laws: NDArray[Any],
    legs: NDArray[Any],
    states: States,
    autopilots: NDArray[Any],
    airs: NDArray[Any],
    commands: Floats,
    raw: Floats,
    samples: States,
    first_tick: int,
    tick: int,
    last_tick: int,
    tick_hz: int,
    ticks_per_sample: int,
) -> int:
    """All the arithmetic between two runs of JSBSim, in one call: readings in, commands out.

    Gives the ticks for which the commands hold, or no more than 0 when it is time to stop.
    """
    law, state, pilot, air = laws[0], states[0], autopilots[0], airs[0]
    if tick > first_tick:
        values = states.view(np.float64)
        values[0] = tick / tick_hz
        for index in range(len(raw)):
            values[1 + index] = raw[index] * STATE_FACTORS[index]
        if tick % ticks_per_sample == 0:
            if not math.isfinite(values.sum()):
                law.status = Status.DIVERGED
                return _SAMPLE_NOT_FINITE
            samples[tick // ticks_per_sample - first_tick // ticks_per_sample - 1] = state
    if tick >= last_tick or not steer(law, legs, state, 1 / tick_hz):
        return 0
    control(pilot, law, state, 1 / tick_hz)
    lay_out(pilot, air, state, commands)
    # Without the autopilot, nothing needs the state before the next sample.
    return min(last_tick - tick, ticks_per_sample - tick % ticks_per_sample) if law.direct else 1


@kernel
def lay_out(pilot: Record, air: Record, state: Record, commands: Floats) -> None:
    """JSBSim's elevator and rudder are positive for nose down and left."""
    commands[0], commands[1], commands[2] = pilot.aileron, -pilot.elevator, -pilot.rudder
    if air.gust_mps:
        for axis in range(3):
            commands[3 + axis] = gust_mps(air, axis, state.time_s, state.height_m) / (-FOOT_M if axis == 2 else FOOT_M)
    commands[6], commands[7], commands[8] = pilot.flaps, pilot.gear, pilot.rudder
    commands[9] = commands[10] = pilot.brake
    commands[_THROTTLE] = pilot.throttle
