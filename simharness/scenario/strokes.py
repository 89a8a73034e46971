"""A quadrotor's steps as strokes: lines and arcs of its setpoint, each from where the last one ended.

Points and directions are arrays of east, north and up.
"""

import math
from collections.abc import Sequence
from enum import IntEnum
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recognizers.contract import Floats
from simharness.documents.units import resolved
from simharness.scenario import steps
from simharness.scenario.maneuvers import SIDES
from simharness.scenario.plan import Plan, Task
from simharness.scenario.route import UnflyableError

V_ASPECT = 2.2  # width to depth, as in the MAVR-Net authors' samples
_HOVER_S = 3.0
_VERTICAL_SPEED_MPS = 0.4
_SETTLE_S = 2.0  # after a take-off
_REST_S = 1.0  # after a landing
_PRESS_DOWN_M = 0.15  # a landing's setpoint goes this far below the floor, since the vehicle trails it
_NOWHERE = np.zeros(3)
_UP = np.array([0.0, 0.0, 1.0])


class Stage(IntEnum):
    FLY = 0
    TAKEOFF = 1
    LAND = 2
    PARKED = 3


class Stroke(NamedTuple):
    """At a share u of its time it has moved by u shift + sin(u angle) tangent + (1 - cos(u angle)) inward."""

    seconds: float
    stage: Stage = Stage.FLY
    shift: Floats = _NOWHERE
    angle_rad: float = 0.0
    tangent: Floats = _NOWHERE
    inward: Floats = _NOWHERE

    def offsets(self) -> Floats:
        """Points along it, enough to bound it, ending with its end."""
        shares = np.linspace(0, 1, 2 + math.ceil(min(self.angle_rad, math.tau) * 12))[:, None]
        angles = shares * min(self.angle_rad, math.tau)
        angles[-1] = self.angle_rad
        return np.asarray(shares * self.shift + np.sin(angles) * self.tangent + (1 - np.cos(angles)) * self.inward)


_TYPES = {"stage": "i8", "shift": "3f8", "tangent": "3f8", "inward": "3f8"}
_DTYPE = np.dtype([(name, _TYPES.get(name, "f8")) for name in Stroke._fields])


def stroke_array(strokes: Sequence[Stroke] | NDArray[Any]) -> NDArray[Any]:
    return np.array(strokes, dtype=_DTYPE)


class Spot(NamedTuple):
    """Where the setpoint is when a step begins."""

    east_m: float
    north_m: float
    altitude_m: float
    on_ground: bool

    @property
    def point(self) -> Floats:
        return np.array(self[:3])


def first_spot(plan: Plan) -> Spot:
    return Spot(plan.start.east, plan.start.north, plan.start_altitude_m, plan.starts_on_ground)


def repeats_until_heard(task: Task) -> bool:
    """With `until`, a shape is flown in whole laps, so that it ends where it began. Other steps are cut short."""
    return bool(task.until) and not isinstance(task.maneuver, steps.Hover | steps.Move)


def strokes_of(plan: Plan, task: Task, spot: Spot) -> list[Stroke]:
    step, pen = task.maneuver, _Pen(plan)
    if spot.on_ground != isinstance(step, steps.Takeoff):
        grounded = "It is on the ground here, so the step must be 'takeoff'."
        raise UnflyableError(grounded if spot.on_ground else "It is already in the air.")
    match step:
        case steps.Hover():
            return [Stroke(step.duration or (task.until.timeout if task.until else _HOVER_S))]
        case steps.Takeoff():
            rise = (resolved(step.height, plan.quadrotor.usual_height) - spot.altitude_m) * _UP
            return [pen.line(rise, step.speed, Stage.TAKEOFF), Stroke(_SETTLE_S, Stage.TAKEOFF)]
        case steps.Land():
            return [landing(spot.altitude_m, pen.speed_mps(step.speed, Stage.LAND)), Stroke(_REST_S, Stage.PARKED)]
        case steps.Move():
            return [pen.line(pen.move(step, spot), step.speed)]
        case steps.Action():
            corners = [_NOWHERE, *pen.corners(step), _NOWHERE]
            return [pen.line(end - start, step.speed) for start, end in pairwise(corners)] * (step.laps or 1)
        case steps.Orbit():
            return [pen.circle(step, 1, step.turns or 1)]
    assert isinstance(step, steps.FigureEight)
    return [*pen.loop(step, 1), *pen.loop(step, -1)] * (step.laps or 1)


def landing(altitude_m: float, speed_mps: float = _VERTICAL_SPEED_MPS) -> Stroke:
    drop_m = max(altitude_m, 0.0) + _PRESS_DOWN_M
    return Stroke(drop_m / speed_mps, Stage.LAND, -drop_m * _UP)


def trace(strokes: Sequence[Stroke], spot: Spot) -> Floats:
    """Points that the setpoint passes, ending with its end."""
    parts = [spot.point[None]]
    for stroke in strokes:
        parts.append(parts[-1][-1] + stroke.offsets())
    return np.concatenate(parts)


class _Pen:
    """Left, right and forward are the vehicle's own, and its heading never changes."""

    def __init__(self, plan: Plan) -> None:
        self._vehicle = plan.quadrotor
        sine, cosine = math.sin(plan.start.heading), math.cos(plan.start.heading)
        right, forward = np.array([cosine, -sine, 0.0]), np.array([sine, cosine, 0.0])
        self._ways: dict[str, Floats] = {
            "right": right,
            "left": -right,
            "forward": forward,
            "back": -forward,
            "up": _UP,
            "down": -_UP,
        }
        self._planes = {"front": (right, _UP), "side": (forward, _UP), "level": (right, forward)}

    def speed_mps(self, asked: float | None, stage: Stage = Stage.FLY) -> float:
        vehicle = self._vehicle
        usual_mps = vehicle.cruise_speed if stage == Stage.FLY else min(_VERTICAL_SPEED_MPS, vehicle.max_speed)
        if (speed_mps := resolved(asked, usual_mps)) > vehicle.max_speed:
            most = f"{vehicle.max_speed:g} m/s"
            raise UnflyableError(f"The {vehicle.name} follows a setpoint at up to {most}, not {speed_mps:g}.", "speed")
        return speed_mps

    def line(self, shift: Floats, speed: float | None, stage: Stage = Stage.FLY) -> Stroke:
        return Stroke(float(np.linalg.norm(shift)) / self.speed_mps(speed, stage), stage, shift)

    def move(self, step: steps.Move, spot: Spot) -> Floats:
        if step.direction:
            return self._ways[step.direction] * resolved(step.size, self._vehicle.usual_size)
        asked = (step.east, step.north, step.altitude)
        return np.array([0.0 if to is None else to - now for to, now in zip(asked, spot.point, strict=True)])

    def corners(self, step: steps.Action) -> list[Floats]:
        size_m = resolved(step.size, self._vehicle.usual_size)
        if isinstance(step, steps.UpDown):
            return [size_m * self._ways[step.direction]]
        assert isinstance(step, steps.Sideways)
        across = size_m * SIDES[step.direction] * self._planes[step.plane][0]
        if isinstance(step, steps.LeftRight):
            return [across, -across]
        tip = across + (-1 if isinstance(step, steps.VShape) else 1) * 2 * size_m / V_ASPECT * _UP
        return [tip, 2 * across, tip]

    def circle(self, step: steps.Round, side: int, turns: float) -> Stroke:
        radius_m = resolved(step.radius or step.size, self._vehicle.usual_size)
        across, along = self._planes[step.plane]
        inward, angle_rad = radius_m * side * SIDES[step.direction or "right"] * across, math.tau * turns
        seconds = radius_m * angle_rad / self.speed_mps(step.speed)
        return Stroke(seconds, Stage.FLY, _NOWHERE, angle_rad, radius_m * along, inward)

    def loop(self, step: steps.FigureEight, side: int) -> list[Stroke]:
        """Half of an eight, from its middle and back."""
        if not step.crossing:
            return [self.circle(step, side, 1)]
        arc = self.circle(step, side, 1 - step.crossing / math.tau)
        sine, cosine = math.sin(step.crossing / 2), math.cos(step.crossing / 2)
        out, back = cosine * arc.tangent + sine * arc.inward, cosine * arc.tangent - sine * arc.inward
        arc = arc._replace(tangent=out, inward=cosine * arc.inward - sine * arc.tangent)
        return [self.line(out * sine / cosine, step.speed), arc, self.line(back * sine / cosine, step.speed)]
