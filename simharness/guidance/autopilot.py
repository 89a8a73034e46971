"""Setpoints to stick, rudder and throttle, for simulators that take controls.

Each axis asks for a rate and divides by what a full deflection gives, so a few figures describe an airframe, and
integrators absorb the error in those. Controls are positive for right roll, nose up and right yaw.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recognizers.compiled import Record, kernel
from recognizers.geodesy import wrap_radians
from recognizers.thresholds import GRAVITY_MPS2
from simharness.guidance.law import ROLL_LAG_S, clip
from simharness.scenario.legs import Phase
from simharness.vehicles.fixed_wing import FixedWing

CONTROLS = ("aileron", "elevator", "rudder", "throttle", "flaps", "gear", "brake")
_AIRFRAME = "roll_power pitch_power yaw_gain throttle_power stall_drag cruise_mps stall_mps rotate_mps"
_TRIMS = "aileron_trim elevator_trim rudder_trim throttle_trim bank_rad last_airspeed_mps"
AUTOPILOT = np.dtype([(name, "f8") for name in (*CONTROLS, *f"{_AIRFRAME} {_TRIMS}".split())])

_STALL_ANGLE_RAD = 0.25
_ROTATION_PITCH_RAD = math.radians(11)


def new_autopilot(vehicle: FixedWing, **trims: float) -> NDArray[Any]:
    """`trims` are the controls that hold the aircraft steady now, so that it takes over without a jolt."""
    pilot = np.zeros(1, AUTOPILOT)
    power = vehicle.control_power
    pilot["roll_power"], pilot["pitch_power"], pilot["throttle_power"] = power.roll, power.pitch, power.throttle
    pilot["cruise_mps"], pilot["stall_mps"] = vehicle.cruise_speed, vehicle.stall_speed
    pilot["stall_drag"], pilot["yaw_gain"] = vehicle.stall_drag, 1.0
    pilot["rotate_mps"] = vehicle.runway.rotate_speed if vehicle.runway else 0.0
    for control, trim in trims.items():
        pilot[control] = pilot[f"{control}_trim"] = trim
    return pilot


@kernel
def control(pilot: Record, law: Record, state: Record, tick_s: float) -> None:
    pilot.flaps, pilot.gear, pilot.brake = law.flaps, law.gear, 0.0
    if law.phase == Phase.BRAKE:
        pilot.brake = 0.6 if state.east_mps**2 + state.north_mps**2 > 25 else 1.0
    if law.direct:
        _pass_on(pilot, law, state)
    elif law.phase == Phase.SPIN:
        side = math.copysign(1.0, law.bank_rad)
        pilot.aileron, pilot.elevator, pilot.rudder, pilot.throttle = 0.0, 1.0, side, 0.0
    elif law.phase == Phase.RECOVER and state.angle_of_attack_rad > 1.3 * _STALL_ANGLE_RAD:
        pilot.aileron, pilot.elevator, pilot.rudder = 0.0, -0.3, clip(-3 * state.yaw_rate_radps, -1.0, 1.0)
        pilot.aileron_trim = pilot.elevator_trim = pilot.rudder_trim = pilot.bank_rad = 0.0
    else:
        # The surfaces bite in proportion to airspeed.
        bite = clip(state.airspeed_mps / pilot.cruise_mps, 0.4, 2.0)
        _roll(pilot, law, state, bite, tick_s)
        _pitch(pilot, law, state, bite, tick_s)
        _yaw(pilot, law, state, bite, tick_s)
        _throttle(pilot, law, state, tick_s)


@kernel
def _pass_on(pilot: Record, law: Record, state: Record) -> None:
    """Someone else flies. It keeps up with the bank, so as to take over smoothly."""
    pilot.aileron = between(law.controls[0], -1.0, pilot.aileron_trim, 1.0)
    pilot.elevator = between(law.controls[1], -1.0, pilot.elevator_trim, 1.0)
    pilot.rudder = between(law.controls[2], -1.0, pilot.rudder_trim, 1.0)
    pilot.throttle = between(law.controls[3], 0.0, pilot.throttle_trim, 1.0)
    pilot.bank_rad = state.roll_rad


@kernel
def between(share: float, least: float, middle: float, most: float) -> float:
    """The least at a share of -1, the middle at 0 and the most at 1."""
    return middle + clip(share, -1.0, 1.0) * (most - middle if share > 0 else middle - least)


@kernel
def _roll(pilot: Record, law: Record, state: Record, bite: float, tick_s: float) -> None:
    rate = (law.bank_rad - pilot.bank_rad) / ROLL_LAG_S
    pilot.bank_rad += rate * tick_s
    error_rad = clip(wrap_radians(pilot.bank_rad - state.roll_rad), -0.4, 0.4)
    rate += 1.8 * error_rad
    power = pilot.roll_power * bite
    if state.on_ground == 0:
        pilot.aileron_trim = clip(pilot.aileron_trim + 0.8 * error_rad / power * tick_s, -0.5, 0.5)
    pilot.aileron = clip(pilot.aileron_trim + (rate + 0.7 * (rate - state.roll_rate_radps)) / power, -1.0, 1.0)


@kernel
def _pitch(pilot: Record, law: Record, state: Record, bite: float, tick_s: float) -> None:
    if state.on_ground > 0 or law.phase == Phase.COAST or law.phase == Phase.BRAKE:  # a skip is not flown
        rotating = law.phase == Phase.TAKEOFF and state.airspeed_mps > pilot.rotate_mps
        if not rotating:
            pilot.elevator = pilot.elevator_trim = 0.0
            return
        rate = clip(_ROTATION_PITCH_RAD - state.pitch_rad, -0.05, 0.05)
    else:
        rate = _pitch_rate(pilot, law, state)
    power = pilot.pitch_power * bite
    error = rate - state.pitch_rate_radps
    pilot.elevator_trim = clip(pilot.elevator_trim + 1.2 * error / power * tick_s, -1.0, 1.0)
    pilot.elevator = clip(pilot.elevator_trim + (0.5 * rate + 0.7 * error) / power, -1.0, 1.0)


@kernel
def _pitch_rate(pilot: Record, law: Record, state: Record) -> float:
    """The rate that holds the wanted load, plus what brings the wing to the angle that gives it."""
    upright = max(0.2, math.cos(state.roll_rad))
    # Height is given up before the wing stalls.
    safe_mps = min(1.1 * pilot.stall_mps / math.sqrt(upright), law.airspeed_mps - 3.0)
    climb_mps = law.climb_mps - max(0.0, safe_mps - state.airspeed_mps)
    upward_mps2 = law.climb_acceleration + 0.6 * (climb_mps - state.climb_mps)
    level = math.cos(state.pitch_rad - state.angle_of_attack_rad)
    angle_per_g = min(_STALL_ANGLE_RAD, _STALL_ANGLE_RAD * (pilot.stall_mps / max(state.airspeed_mps, 1.0)) ** 2)
    load_g = (level + clip(upward_mps2 / GRAVITY_MPS2, -0.7, 2.0)) / upright
    if law.phase == Phase.RECOVER:
        load_g = min(load_g, 0.85 * _STALL_ANGLE_RAD / angle_per_g, 4.0)
    steady = GRAVITY_MPS2 / state.true_airspeed_mps * (load_g - level * math.cos(state.roll_rad))
    return float(steady + 1.2 * angle_per_g * (load_g - state.load_factor_g))


@kernel
def _yaw(pilot: Record, law: Record, state: Record, bite: float, tick_s: float) -> None:
    if state.on_ground > 0:
        speed_mps = math.sqrt(state.east_mps**2 + state.north_mps**2)
        track_rad = math.atan2(state.east_mps, state.north_mps) if speed_mps > 3 else state.heading_rad
        error_rad = 0.5 * (wrap_radians(law.course_rad - state.heading_rad) + wrap_radians(law.course_rad - track_rad))
        # The same steering angle turns it faster the faster it rolls.
        steering = (8.0 * error_rad - 3.0 * state.yaw_rate_radps) / max(1.0, speed_mps / 40)
        pilot.rudder_trim = clip(pilot.rudder_trim + 2.0 * error_rad * tick_s, -0.5, 0.5)
        pilot.rudder = clip(pilot.rudder_trim + steering, -1.0, 1.0)
        return
    # A roll about the flight path, not about the nose, needs some yaw.
    rolling = state.roll_rate_radps * state.angle_of_attack_rad
    unwanted = state.yaw_rate_radps - rolling - GRAVITY_MPS2 * math.sin(state.roll_rad) / state.true_airspeed_mps
    pilot.rudder_trim = clip(pilot.rudder_trim + 1.5 * pilot.yaw_gain * state.sideslip_rad * tick_s, -0.5, 0.5)
    pilot.rudder = clip(
        pilot.rudder_trim + pilot.yaw_gain * (4.0 * state.sideslip_rad - 3.5 * unwanted / bite), -1.0, 1.0
    )


@kernel
def _throttle(pilot: Record, law: Record, state: Record, tick_s: float) -> None:
    speeding_up = clip((law.airspeed_mps - pilot.last_airspeed_mps) / tick_s, -law.acceleration, law.acceleration)
    pilot.last_airspeed_mps = law.airspeed_mps
    flaring = law.phase == Phase.LAND and state.height_m < 0.08 * state.airspeed_mps
    if law.phase == Phase.TAKEOFF or (law.phase == Phase.RECOVER and state.pitch_rad > -0.5):
        pilot.throttle, pilot.throttle_trim = 1.0, 0.6
    elif flaring or (law.phase != Phase.FLY and law.phase != Phase.LAND):
        pilot.throttle = 0.0
    else:
        error_mps = law.airspeed_mps - state.airspeed_mps
        wanted_mps2 = speeding_up + GRAVITY_MPS2 * law.climb_mps / state.true_airspeed_mps + 0.4 * error_mps
        lift_share = (pilot.stall_mps / max(state.airspeed_mps, pilot.stall_mps)) ** 2
        # Most of a turn's extra drag. Too much would be worse: a jet is slow to get back the thrust that it gives up.
        wanted_mps2 += GRAVITY_MPS2 * pilot.stall_drag * lift_share * 1.5 * (1 / math.cos(law.bank_rad) - 1)
        throttle = pilot.throttle_trim + wanted_mps2 / pilot.throttle_power
        pilot.throttle = clip(throttle, 0.0, 1.0)
        if pilot.throttle == throttle:
            pilot.throttle_trim += 0.04 * error_mps / pilot.throttle_power * tick_s


@kernel
def control_once(pilots: NDArray[Any], laws: NDArray[Any], states: NDArray[Any], tick_s: float) -> None:
    """`control`, for callers outside a kernel."""
    control(pilots[0], laws[0], states[0], tick_s)
