"""Rehearse a quadrotor's plan, and refuse one that leaves its arena."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recognizers.contract import Floats
from recognizers.vocabulary import ACTIONS
from simharness.scenario.plan import Branch, Plan, Task
from simharness.scenario.recovery import ends_the_flight, may_break_off, may_recover_after, recovery_of
from simharness.scenario.route import UnflyableError
from simharness.scenario.signals import reply_to, spelling, symbols_of
from simharness.scenario.steps import Hover, Land, Move, Signal, Takeoff
from simharness.scenario.strokes import Spot, Stroke, first_spot, repeats_until_heard, strokes_of, trace

WANDER_M = 0.2  # how far a pilot of no skill lets the setpoint stray, along each axis
_WALL_CLEARANCE_M = 0.25  # for the vehicle's size, its overshoot and the error of its position
_OVERSHOOT_SHARE, _OVERSHOOT_S = 0.3, 0.75  # of a change of height, and at its speed
_USUAL_OVERSHOOT_M = 0.1  # which the clearances allow for


class Rehearsal(NamedTuple):
    seconds: float  # the longest that it should take
    stage: Floats  # two corners of the box around its maneuvers, without take-offs and landings


def rehearse_in_room(plan: Plan) -> Rehearsal:
    vehicle, start = plan.quadrotor, first_spot(plan)
    if abs(plan.wind_mps) > vehicle.max_wind:
        raise plan.mistake(("weather", "wind_speed"), f"The {vehicle.name} flies in up to {vehicle.max_wind:g} m/s.")
    if start.on_ground and start.altitude_m:
        raise plan.mistake(("start", "altitude"), "A flight that begins with 'takeoff' starts on the floor.")
    try:
        require_room(plan, start.point[None], flying=not start.on_ground)
    except UnflyableError as refusal:
        raise plan.mistake(("start",), str(refusal)) from None
    seen: dict[bool, list[Floats]] = {False: [start.point[None]], True: []}
    _, seconds = _rehearse(plan, plan.steps, [start], seen, recovery_of(plan))
    points = np.concatenate(seen[True] or seen[False])
    return Rehearsal(seconds, np.array([points.min(axis=0), points.max(axis=0)]))


def require_room(plan: Plan, points: Floats, flying: bool = True) -> None:
    arena, stray_m = plan.arena, WANDER_M * (1 - plan.pilot.skill)
    margin_m, lowest_m = _WALL_CLEARANCE_M + stray_m, plan.quadrotor.clearance_m
    for axis, name in enumerate(("east", "north", "altitude")):
        for point in points[[points[:, axis].argmin(), points[:, axis].argmax()]]:
            alone = np.where(np.arange(3) == axis, point, (arena.east, arena.north, 0.0))
            if arena.room_m(*alone) < margin_m - 1e-9:
                raise UnflyableError(
                    f"This would take the {plan.vehicle.name} to {name} {point[axis]:.2f} m. It must stay "
                    f"{margin_m:.2g} m inside the arena, which is {arena.width:g} by {arena.length:g} m around east "
                    f"{arena.east:g} m, north {arena.north:g} m, and {arena.height:g} m high."
                )
    if flying and (altitude_m := points[:, 2].min()) < lowest_m - 1e-9:
        raise UnflyableError(
            f"This would take the {plan.vehicle.name} down to {altitude_m:.2f} m. It must stay above {lowest_m:.2f} m."
        )


def _rehearse(
    plan: Plan,
    steps: Sequence[Task | Branch],
    spots: list[Spot],
    seen: dict[bool, list[Floats]],
    recovery: Sequence[Task] = (),
) -> tuple[list[Spot], float]:
    """`seen` gathers the points passed, by whether they are part of a maneuver."""
    seconds = 0.0
    for step in steps:
        if isinstance(step, Branch):
            sides = [_rehearse(plan, side, spots, seen, recovery) for side in (step.then, step.otherwise)]
            spots, seconds = _extremes(sides[0][0] + sides[1][0]), seconds + max(sides[0][1], sides[1][1])
            continue
        if isinstance(signal := step.maneuver, Signal):
            symbols = symbols_of(signal.message + reply_to(signal, signal.message))
            _rehearse(plan, spelling(step, ACTIONS), spots, seen)  # a misread message may call for any of them
            seconds += _rehearse(plan, spelling(step, symbols), spots, seen)[1]
            continue
        try:
            flown = [_fly(plan, step, spot, seen) for spot in spots]
        except UnflyableError as refusal:
            raise plan.mistake((*step.place, *filter(None, [refusal.key])), str(refusal)) from None
        may_stop_short = step.until and isinstance(step.maneuver, Move)
        broken_off = spots if recovery and may_break_off(plan, step) else []
        spots = _extremes([end for end, _ in flown] + (spots if may_stop_short else []))
        longest_s = max(each for _, each in flown)
        if step.until:
            longest_s = (
                step.until.timeout + longest_s if repeats_until_heard(step) else min(longest_s, step.until.timeout)
            )
        seconds += longest_s
        if recovery and may_recover_after(step):
            recovered, recovery_s = _rehearse(plan, recovery, _extremes(spots + broken_off), seen)
            spots, seconds = spots if ends_the_flight(recovery) else _extremes(spots + recovered), seconds + recovery_s
    return spots, seconds


def _fly(plan: Plan, task: Task, spot: Spot, seen: dict[bool, list[Floats]]) -> tuple[Spot, float]:
    strokes, step = strokes_of(plan, task, spot), task.maneuver
    seconds = sum(stroke.seconds for stroke in strokes)
    if isinstance(step, Land):
        return spot._replace(altitude_m=0.0, on_ground=True), seconds
    points = trace(strokes, spot)
    require_room(plan, points[-1:] if isinstance(step, Takeoff) else points)
    require_room(plan, _overshoots(strokes, spot), flying=not isinstance(step, Takeoff))
    if repeats_until_heard(task) and not np.allclose(points[0], points[-1]):
        raise UnflyableError("With 'until' it flies whole laps, so 'turns' must be a whole number.", "turns")
    seen[not isinstance(step, Takeoff | Move | Hover)].append(points)
    return Spot(float(points[-1, 0]), float(points[-1, 1]), float(points[-1, 2]), False), seconds


def _overshoots(strokes: Sequence[Stroke], spot: Spot) -> Floats:
    """The stock controller's integral carries the vehicle past the end of a long, quick climb or descent."""
    ends = spot.point + np.cumsum([stroke.offsets()[-1] for stroke in strokes], axis=0)
    for end, stroke in zip(ends, strokes, strict=True):
        if rise_m := stroke.shift[2]:
            past_m = abs(rise_m) * min(_OVERSHOOT_SHARE, _OVERSHOOT_S / stroke.seconds)
            end[2] += math.copysign(max(0.0, past_m - _USUAL_OVERSHOOT_M), rise_m)
    return np.asarray(ends)


def _extremes(spots: list[Spot]) -> list[Spot]:
    """The furthest in each direction stand for all, so that branches do not multiply."""
    groups = [[spot for spot in spots if spot.on_ground == on_ground] for on_ground in (False, True)]
    ordered = [sorted(group, key=lambda spot: spot[axis]) for group in groups if group for axis in range(3)]
    return list(dict.fromkeys(spot for each in ordered for spot in (each[0], each[-1])))
