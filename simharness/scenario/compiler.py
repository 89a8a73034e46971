"""Compile a step to legs, and rehearse a whole plan before take-off."""

from collections.abc import Callable, Sequence
from typing import Any

from simharness.scenario import maneuvers, patterns, runway
from simharness.scenario.families import require_own_family
from simharness.scenario.plan import Branch, Plan, Task
from simharness.scenario.recovery import (
    ends_the_flight,
    may_break_off,
    may_recover_after,
    recovery_of,
    require_answerable_alerts,
)
from simharness.scenario.room import rehearse_in_room
from simharness.scenario.route import Route, Situation, UnflyableError, first_situation

MOST_HOURS = 48

_COMPILERS: dict[str, Callable[[Route, Any, float | None], None]] = {
    "straight": maneuvers.straight,
    "climb": maneuvers.slope,
    "descend": maneuvers.slope,
    "turn": maneuvers.turn,
    "speed": maneuvers.speed,
    "orbit": maneuvers.orbit,
    "spin": maneuvers.spin,
    "hold": patterns.hold,
    "figure_eight": patterns.figure_eight,
    "teardrop": patterns.teardrop,
    "s_turns": patterns.s_turns,
    "survey": patterns.survey,
    "circuit": runway.circuit,
    "takeoff": runway.takeoff,
    "touch_and_go": runway.touch_and_go,
    "land": runway.land,
    "free": maneuvers.free,
}


def compile_task(plan: Plan, task: Task, situation: Situation) -> Route:
    if situation.on_ground and task.maneuver.key not in ("takeoff", "free"):
        raise UnflyableError("It is on the ground here, so the step must be 'takeoff'.")
    route = Route(plan, situation, task.before_landing)
    _COMPILERS[task.maneuver.key](route, task.maneuver, task.until.timeout if task.until else None)
    return route


def rehearse(plan: Plan) -> float:
    """Refuse a plan that the vehicle cannot fly, whatever the recognizer says. Gives the longest it should take."""
    require_own_family(plan)
    require_answerable_alerts(plan)
    if plan.is_quadrotor:
        if (seconds := rehearse_in_room(plan).seconds) > MOST_HOURS * 3600:
            raise plan.mistake(("steps",), f"The flight is longer than {MOST_HOURS} hours.")
        return seconds
    start = first_situation(plan)
    if not start.on_ground:
        route = Route(plan, start)
        try:
            route.require_altitude("altitude")
            route.require_airspeed("airspeed")
        except UnflyableError as refusal:
            raise plan.mistake(("start", str(refusal.key)), str(refusal)) from None
    return _rehearse(plan, plan.steps, [start], 0.0, recovery_of(plan))[1]


def _rehearse(
    plan: Plan, steps: Sequence[Task | Branch], situations: list[Situation], seconds: float, recovery: Sequence[Task]
) -> tuple[list[Situation], float]:
    for step in steps:
        if isinstance(step, Branch):
            sides = [_rehearse(plan, side, situations, seconds, recovery) for side in (step.then, step.otherwise)]
            situations, seconds = _extremes(sides[0][0] + sides[1][0]), max(sides[0][1], sides[1][1])
            continue
        try:
            routes = [compile_task(plan, step, situation) for situation in situations]
        except UnflyableError as refusal:
            hint = (
                " Its 'until' may never be met: a shorter 'timeout' may do."
                if step.until and "would put" in str(refusal)
                else ""
            )
            raise plan.mistake((*step.place, *filter(None, [refusal.key])), f"{refusal}{hint}") from None
        # `until` may end a step anywhere from its start to its end.
        ends = [route.situation for route in routes]
        broken_off = ends + (situations if step.until or (recovery and may_break_off(plan, step)) else [])
        situations = _extremes(broken_off if step.until else ends)
        longest_s = max(route.seconds for route in routes)
        seconds += min(longest_s, step.until.timeout) if step.until else longest_s
        if recovery and may_recover_after(step):
            recovered, seconds = _rehearse(plan, recovery, _extremes(broken_off), seconds, ())
            situations = situations if ends_the_flight(recovery) else _extremes(situations + recovered)
        if seconds > MOST_HOURS * 3600:
            raise plan.mistake(step.place, f"By this step the flight is longer than {MOST_HOURS} hours.")
    return situations, seconds


def _extremes(situations: list[Situation]) -> list[Situation]:
    """The highest, lowest, fastest and slowest stand for all, so that branches do not multiply."""
    if len(situations) == 1:
        return situations
    airborne = [situation for situation in situations if not situation.on_ground]
    kept = [situation for situation in situations if situation.on_ground][:1]
    for field in ("altitude_m", "airspeed_mps") if airborne else ():
        ordered = sorted(airborne, key=lambda situation: getattr(situation, field))
        kept += [ordered[0], ordered[-1]]
    return list(dict.fromkeys(kept))
