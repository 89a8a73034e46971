"""Which steps and keys belong to aeroplanes, and which to quadrotors."""

from recognizers.vocabulary import ACTIONS
from simharness.errors import suggestion
from simharness.scenario.plan import Plan, Task
from simharness.scenario.steps import MANEUVERS

_QUADROTOR_STEPS = ("hover", "move", *ACTIONS, "signal")
_ROUND_KEYS = ("direction", "radius", "size", "speed", "plane")
# Of the steps that both fly, the keys that a quadrotor takes.
_SHARED_STEPS = {
    "takeoff": ("height", "speed"),
    "land": ("speed",),
    "orbit": (*_ROUND_KEYS, "turns"),
    "figure_eight": (*_ROUND_KEYS, "laps", "crossing"),
}
_QUADROTOR_KEYS = {"size", "speed", "plane"}
_QUADROTOR_START = {"east", "north"}
_ANY_START = {"altitude", "heading"}
_INDOOR_SENSORS = ("lighthouse", "mocap")


def require_own_family(plan: Plan) -> None:
    """Refuse what only the other kind of vehicle can do, so that no key is silently ignored."""
    other = f"is for {'aeroplanes' if plan.is_quadrotor else 'quadrotors'}, and the {plan.vehicle.name} is not one."
    for key in sorted(plan.start.model_fields_set - _ANY_START):
        if (key in _QUADROTOR_START) != plan.is_quadrotor:
            raise plan.mistake(("start", key), f"'{key}' {other}")
    if plan.arena.model_fields_set and not plan.is_quadrotor:
        raise plan.mistake(("arena",), f"'arena' {other}")
    if (sensor := plan.sensor.type) != "perfect" and (sensor in _INDOOR_SENSORS) != plan.is_quadrotor:
        raise plan.mistake(("sensor",), f"'{sensor}' {other}")
    for task in (step for step in plan.walk() if isinstance(step, Task)):
        name, given = task.maneuver.key, task.maneuver.model_fields_set
        if name not in (own := _steps_of(plan)):
            raise plan.mistake(task.place, f"'{name}' {other} {suggestion('', own)}")
        foreign = given - set(_SHARED_STEPS.get(name, given)) if plan.is_quadrotor else given & _QUADROTOR_KEYS
        if foreign:
            raise plan.mistake((*task.place, min(foreign)), f"'{min(foreign)}' {other}")


def _steps_of(plan: Plan) -> list[str]:
    if plan.is_quadrotor:
        return [*_SHARED_STEPS, *_QUADROTOR_STEPS]
    return [name for name in MANEUVERS if name not in _QUADROTOR_STEPS]
