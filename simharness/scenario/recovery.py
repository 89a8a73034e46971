"""Steps that answer alerts: `until` and `if` with `alert`, and the scenario's `recovery`."""

from collections.abc import Sequence
from dataclasses import replace

from simharness.errors import suggestion
from simharness.limits.rules import names_for
from simharness.scenario.families import require_own_family
from simharness.scenario.plan import Branch, Plan, Task, draw
from simharness.scenario.steps import Free, Hover, Land, Move, Signal, Spin, Takeoff


def recovery_of(plan: Plan) -> list[Task]:
    if not (steps := plan.scenario.recovery):
        return []
    tasks = []
    for step in draw(plan.scenario.model_copy(update={"steps": steps}), plan.seed, plan.index).steps:
        place = ("recovery", *step.place[1:])
        if isinstance(step, Branch) or step.until or isinstance(step.maneuver, Takeoff | Spin | Signal | Free):
            raise plan.mistake(place, "A recovery is plain maneuvers, with no 'until', 'if', take-off, spin or signal.")
        tasks.append(step._replace(place=place))
    return tasks


def ends_the_flight(recovery: Sequence[Task]) -> bool:
    return bool(recovery) and recovery[-1].maneuver.key == "land"


def may_recover_after(task: Task) -> bool:
    is_traffic_pattern = task.maneuver.key == "circuit" and task.before_landing
    return task.maneuver.key not in ("land", "free") and not is_traffic_pattern


def may_break_off(plan: Plan, task: Task) -> bool:
    """For the recovery. A quadrotor finishes its shapes, as it does with `until`."""
    if plan.is_quadrotor:
        return isinstance(task.maneuver, Hover | Move) and may_recover_after(task)
    return may_recover_after(task) and not isinstance(task.maneuver, Takeoff | Land)


def require_answerable_alerts(plan: Plan) -> None:
    scenario = plan.scenario
    limits = scenario.limits.limits() if scenario.limits else []
    names = dict.fromkeys(name for limit in limits for name in names_for(limit))
    if scenario.recovery and not limits:
        raise plan.mistake(("recovery",), "A recovery follows an alert, so it needs 'limits'.")
    for step in plan.walk():
        condition = step.condition if isinstance(step, Branch) else step.until
        if condition and condition.alert is not None and condition.alert not in names:
            place = step.place if isinstance(step, Branch) else (*step.place[:-1], "until")
            advice = suggestion(condition.alert, names) if names else "The scenario has no 'limits'."
            raise plan.mistake((*place, "alert"), f"No limit is called '{condition.alert}'. {advice}")
        if scenario.recovery and isinstance(step, Task) and isinstance(step.maneuver, Signal | Free):
            raise plan.mistake(("recovery",), f"A flight with '{step.maneuver.key}' has no recovery.")
    if scenario.recovery:
        require_own_family(replace(plan, steps=recovery_of(plan)))
