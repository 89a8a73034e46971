"""The fixed-wing guidance law: legs and the true state in; bank, vertical speed and airspeed out."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from recognizers.compiled import Record, kernel
from recognizers.geodesy import offset_m, wrap_radians
from recognizers.thresholds import GRAVITY_MPS2
from simharness.guidance.contract import Guidance, Status
from simharness.randomness import wander
from simharness.scenario.legs import End, Leg, Phase, Steer, leg_array
from simharness.scenario.plan import Plan, Task
from simharness.scenario.route import LEVEL_OFF_S
from simharness.vehicles.state import STATE, States

ROLL_LAG_S = 0.35  # by which the bank follows its setpoint
# Under the 5 degrees that make a turn, so that holding a heading stays straight flight.
_CORRECTION_BANK_RAD = math.radians(3.0)
_ALTITUDE_TIME_S = 4.0
_FLARE_TIME_S = 4.0
_TOUCHDOWN_SINK_MPS = 0.25


_HANDLING = "roll_rate vertical_acceleration acceleration course_time_s flaps_up_mps flaps_down_mps sloppiness size"
_PROGRESS = "leg_s metres radians last_direction_rad altitude_offset_m last_time_s"
_SETPOINTS = "bank_rad bank_rate climb_mps climb_acceleration airspeed_mps course_rad flaps gear"
# While `direct` is set, `controls` take the autopilot's place: aileron, elevator, rudder and throttle, each from -1
# to 1 about its trim. They last only as long as the legs that they came with.
LAW = np.dtype(
    [(name, "f8") for name in f"{_HANDLING} {_PROGRESS} {_SETPOINTS}".split()]
    + [("controls", "f8", (4,))]
    + [(name, "i8") for name in ("key", "leg", "status", "phase", "direct")]
)


class FixedWingGuidance(Guidance):
    def __init__(self, plan: Plan) -> None:
        vehicle, runway = plan.fixed_wing, plan.fixed_wing.runway
        self.legs = leg_array([])
        self.state = np.zeros(1, STATE)
        self.law = law = np.zeros(1, LAW)
        law["roll_rate"] = vehicle.roll_rate
        law["vertical_acceleration"] = vehicle.usual_climb / LEVEL_OFF_S
        law["acceleration"] = vehicle.acceleration
        # Slow to roll or fast over the ground, it takes its time over a correction.
        law["course_time_s"] = max(1 + vehicle.usual_bank / vehicle.roll_rate, vehicle.cruise_speed / 30)
        law["flaps_up_mps"] = runway.pattern_speed if runway else 1.0
        law["flaps_down_mps"] = (runway.pattern_speed + runway.approach_speed) / 2 - 0.1 if runway else 0.0
        law["sloppiness"] = 1 - plan.pilot.skill
        law["size"] = min(1.0, vehicle.cruise_speed / 50)
        law["key"] = plan.key("pilot")
        law["airspeed_mps"] = plan.start_airspeed_mps
        law["status"] = Status.FINISHED

    def follow(self, legs: Any, task: Task | None = None) -> None:
        super().follow(legs, task)
        self.law["direct"] = False

    def take_orders(self, other: Self) -> None:
        super().take_orders(other)
        self.law["direct"], self.law["controls"] = other.law["direct"], other.law["controls"]

    def steer(self, tick_s: float) -> bool:
        return _steer(self.law, self.legs, self.state, tick_s)

    def hold(self) -> None:
        law, on_ground = self.law[0], self.state["on_ground"][0]
        phase = Phase.BRAKE if on_ground else Phase.FLY
        self.follow(
            [Leg(Steer.BANK, End.SECONDS, math.inf, phase, flaps=law["flaps"], gear=max(law["gear"], on_ground))]
        )

    def _array(self, legs: Any) -> NDArray[Any]:
        return leg_array(legs)


@kernel
def _steer(laws: NDArray[Any], legs: NDArray[Any], states: States, tick_s: float) -> bool:
    return steer(laws[0], legs, states[0], tick_s)


@kernel
def clip(value: float, least: float, most: float) -> float:
    return min(max(value, least), most)


@kernel
def steer(law: Record, legs: NDArray[Any], state: Record, tick_s: float) -> bool:
    """Set the setpoints for the coming tick. False, with the reason in `law.status`, when there is nothing to fly."""
    if not is_finite(state):
        law.status = Status.DIVERGED
    while law.status == Status.FLYING:
        leg = legs[law.leg]
        cross_track_m, path_course_rad = _track_progress(law, leg, state)
        if _hit_the_ground(leg, state):
            law.status = Status.CRASHED
        elif _is_over(law, leg, state):
            law.leg, law.leg_s = law.leg + 1, -1.0
            if law.leg == len(legs):
                law.status = Status.FINISHED
        elif law.leg_s > leg.timeout_s:
            law.status = Status.OVERDUE
        else:
            law.phase, law.gear = leg.phase, leg.gear
            _set_bank(law, leg, state, _wanted_bank_rad(law, leg, state, cross_track_m, path_course_rad), tick_s)
            _set_climb(law, leg, state, tick_s)
            _set_airspeed(law, leg, state, tick_s)
            return True
    return False


@kernel
def is_finite(state: Record) -> bool:
    place = state.latitude + state.longitude + state.altitude_m
    return math.isfinite(place + state.roll_rad + state.airspeed_mps + state.load_factor_g)


@kernel
def _hit_the_ground(leg: Record, state: Record) -> bool:
    if Phase.TAKEOFF <= leg.phase <= Phase.BRAKE:
        return bool(state.height_m < -0.5 or (state.on_ground > 0 and abs(state.roll_rad) > 0.5))
    return bool(state.on_ground > 0 or state.height_m < 0)


@kernel
def _track_progress(law: Record, leg: Record, state: Record) -> tuple[float, float]:
    """Bring time, distance and angle along the leg up to date. Gives the offset to a path's right, and its course."""
    elapsed_s, law.last_time_s = state.time_s - law.last_time_s, state.time_s
    if law.leg_s < 0:
        law.leg_s = law.metres = law.radians = elapsed_s = 0.0
        law.last_direction_rad = leg.course_rad
    law.leg_s += elapsed_s
    cross_track_m, direction_rad = 0.0, state.heading_rad
    if leg.end == End.RADIANS:  # in a turn the nose points inside the path
        direction_rad -= state.angle_of_attack_rad * math.sin(state.roll_rad)
    if leg.steer == Steer.PATH:
        east_m, north_m = offset_m(state.latitude, state.longitude, leg.latitude, leg.longitude)
        if leg.curvature_per_m == 0:
            sine, cosine = math.sin(leg.course_rad), math.cos(leg.course_rad)
            law.metres = east_m * sine + north_m * cosine
            return east_m * cosine - north_m * sine, leg.course_rad
        side = math.copysign(1.0, leg.curvature_per_m)
        direction_rad = math.atan2(east_m, north_m) + side * math.pi / 2
        cross_track_m = 1 / leg.curvature_per_m - side * math.sqrt(east_m**2 + north_m**2)
    law.radians += wrap_radians(direction_rad - law.last_direction_rad)
    law.last_direction_rad = direction_rad
    if leg.steer == Steer.PATH:
        law.metres = law.radians / leg.curvature_per_m
    else:
        law.metres += _ground_speed_mps(state) * elapsed_s
    return cross_track_m, direction_rad


@kernel
def _is_over(law: Record, leg: Record, state: Record) -> bool:
    if leg.end == End.SECONDS:
        over = law.leg_s >= leg.amount - 1e-6
    elif leg.end == End.METRES:
        over = law.metres >= leg.amount
    elif leg.end == End.RADIANS:
        over = law.radians * math.copysign(1.0, leg.bank_rad) >= leg.amount - _roll_out_rad(law, leg, state)
    elif leg.end == End.ALTITUDE:
        over = (leg.altitude_m + law.altitude_offset_m - state.altitude_m) * leg.amount < 2.0
    elif leg.end == End.AIRSPEED:
        near_mps = 0.02 * leg.airspeed_mps * (1 + 2 * law.sloppiness)
        over = law.airspeed_mps == leg.airspeed_mps and abs(state.airspeed_mps - leg.airspeed_mps) < near_mps
    elif leg.end == End.HEIGHT:
        over = state.height_m > leg.amount
    elif leg.end == End.TOUCHDOWN:
        over = state.on_ground > 0
    elif leg.end == End.STOPPED:
        over = _ground_speed_mps(state) < 0.5
    else:
        over = state.climb_mps > leg.climb_mps - 1.0
    return bool(over)


@kernel
def _roll_out_rad(law: Record, leg: Record, state: Record) -> float:
    """How much further it turns while rolling level."""
    if leg.phase == Phase.SPIN:
        return 0.0
    bank_rad = abs(law.bank_rad)
    turned = -math.log(math.cos(bank_rad)) / law.roll_rate + math.tan(bank_rad) * (ROLL_LAG_S - _lateness_s(law, state))
    return float(GRAVITY_MPS2 / state.true_airspeed_mps * turned)


@kernel
def _lateness_s(law: Record, state: Record) -> float:
    if law.sloppiness == 0:
        return 0.0
    return float(law.sloppiness * law.size * (1.2 + wander(law.key, state.time_s / 20)))


@kernel
def _wanted_bank_rad(law: Record, leg: Record, state: Record, cross_track_m: float, path_course_rad: float) -> float:
    unsteadiness = law.sloppiness * wander(law.key + 1, state.time_s / 5) if law.sloppiness else 0.0
    if leg.steer == Steer.BANK:
        return float(leg.bank_rad + min(abs(leg.bank_rad), 0.5) * 0.3 * unsteadiness)
    speed_mps = _ground_speed_mps(state)
    if leg.steer == Steer.HEADING:
        drift_rad = 0.1 * law.sloppiness * wander(law.key + 2, state.time_s / 30) if law.sloppiness else 0.0
        rate = wrap_radians(leg.course_rad + drift_rad - state.heading_rad) / (1.5 * law.course_time_s)
        correction_rad = clip(rate * speed_mps / GRAVITY_MPS2, -_CORRECTION_BANK_RAD, _CORRECTION_BANK_RAD)
        return float(correction_rad + 0.03 * unsteadiness)
    if law.sloppiness and leg.phase == Phase.FLY:
        cross_track_m += law.sloppiness * 0.8 * speed_mps * wander(law.key + 2, state.time_s / 30)
    lookahead_m = 4 * (1.0 if state.on_ground > 0 else law.course_time_s) * max(speed_mps, 5.0)
    law.course_rad = path_course_rad - math.atan(cross_track_m / lookahead_m)
    course_rad = math.atan2(state.east_mps, state.north_mps)
    # In a crosswind only part of the lift turns the track.
    lift_mps2 = GRAVITY_MPS2 * max(0.5, math.cos(course_rad - state.heading_rad))
    rate = speed_mps * _curvature_ahead(law, leg, state, speed_mps**2 / lift_mps2)
    rate += wrap_radians(law.course_rad - course_rad) / law.course_time_s
    bank_rad = math.atan(rate * speed_mps / lift_mps2)
    bank_rad += (0.03 + 0.2 * min(abs(bank_rad), 0.5)) * unsteadiness
    most_rad = min(leg.bank_rad, 0.02 + 0.01 * state.height_m / law.size)  # keeps the wing tips off the ground
    return clip(bank_rad, -most_rad, most_rad)


@kernel
def _curvature_ahead(law: Record, leg: Record, state: Record, radius_at_45_deg_m: float) -> float:
    """The next leg's, once it is time to start rolling for it."""
    if leg.end != End.METRES:
        return float(leg.curvature_per_m)
    now_rad = math.atan(radius_at_45_deg_m * leg.curvature_per_m)
    next_rad = math.atan(radius_at_45_deg_m * leg.next_curvature_per_m)
    lead_s = 0.5 * abs(next_rad - now_rad) / law.roll_rate + ROLL_LAG_S - 0.5 * _lateness_s(law, state)
    early = leg.amount - law.metres < lead_s * _ground_speed_mps(state)
    return float(leg.next_curvature_per_m if early else leg.curvature_per_m)


@kernel
def _set_bank(law: Record, leg: Record, state: Record, wanted_rad: float, tick_s: float) -> None:
    if leg.phase >= Phase.SPIN:
        law.bank_rad, law.bank_rate = leg.bank_rad, 0.0
        return
    law.bank_rate = clip((wanted_rad - law.bank_rad) / tick_s, -law.roll_rate, law.roll_rate)
    law.bank_rad += law.bank_rate * tick_s


@kernel
def _set_climb(law: Record, leg: Record, state: Record, tick_s: float) -> None:
    wanted_mps = leg.climb_mps
    if law.sloppiness:
        reach_m = law.sloppiness * min(25 * law.size, 0.08 * state.height_m)
        law.altitude_offset_m = reach_m * wander(law.key + 3, state.time_s / 45)
        wanted_mps *= 1 + 0.2 * law.sloppiness * wander(law.key + 4, state.time_s / 10)
    if not math.isnan(leg.altitude_m):
        glide_m = leg.slope * (leg.amount - law.metres) if leg.slope else 0.0
        error_m = leg.altitude_m + glide_m + law.altitude_offset_m - state.altitude_m
        braking_mps = math.sqrt(1.2 * law.vertical_acceleration * abs(error_m))
        closing_mps = math.copysign(min(abs(error_m) / _ALTITUDE_TIME_S, braking_mps), error_m)
        wanted_mps = clip(closing_mps - leg.slope * _ground_speed_mps(state), -wanted_mps, wanted_mps)
    if leg.phase == Phase.LAND:
        gentlest_mps = -_TOUCHDOWN_SINK_MPS - state.height_m / _FLARE_TIME_S
        wanted_mps = max(min(wanted_mps, 0.0 if glide_m > 5 else -3 * _TOUCHDOWN_SINK_MPS), gentlest_mps)
    if state.on_ground > 0 or leg.phase >= Phase.SPIN:
        law.climb_mps = 0.3 * wanted_mps if leg.phase == Phase.TAKEOFF else 0.0
    most = law.vertical_acceleration
    law.climb_acceleration = clip((wanted_mps - law.climb_mps) / max(tick_s, 0.3), -most, most)
    law.climb_mps += law.climb_acceleration * tick_s


@kernel
def _set_airspeed(law: Record, leg: Record, state: Record, tick_s: float) -> None:
    wanted_mps = law.airspeed_mps if math.isnan(leg.airspeed_mps) else leg.airspeed_mps
    if law.sloppiness and leg.end != End.AIRSPEED and not math.isnan(leg.airspeed_mps):
        wanted_mps *= 1 + 0.05 * law.sloppiness * wander(law.key + 5, state.time_s / 25)
    if leg.phase != Phase.FLY and leg.phase != Phase.LAND:  # the throttle is on a stop, so the setpoint follows
        law.airspeed_mps = state.airspeed_mps
    most_mps = law.acceleration * tick_s
    law.airspeed_mps = clip(wanted_mps, law.airspeed_mps - most_mps, law.airspeed_mps + most_mps)
    law.flaps = leg.flaps * clip(
        (law.flaps_up_mps - law.airspeed_mps) / (law.flaps_up_mps - law.flaps_down_mps), 0.0, 1.0
    )


@kernel
def _ground_speed_mps(state: Record) -> float:
    return math.sqrt(state.east_mps**2 + state.north_mps**2)
