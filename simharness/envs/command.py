"""What the agent is asked to fly: the scenario's steps, as a faultless script flies them in smooth air."""

from dataclasses import replace
from itertools import takewhile
from typing import Any, NamedTuple

from simharness.backends.synthetic import Synthetic
from simharness.envs.sortie import AgentSortie, fly_out
from simharness.guidance.pilot import ScriptedPilot
from simharness.guidance.scripted import scripted_pilot
from simharness.recording.tables import FlownStep
from simharness.scenario.plan import Branch, Plan, Task
from simharness.vehicles.state import States

_NOT_FOR_AGENTS = ("takeoff", "land", "touch_and_go", "spin")


class Command(NamedTuple):
    path: States  # evenly spaced in time, from 0
    steps: list[FlownStep]  # on the clock of the agent's flight


def lead_in_pilot(plan: Plan) -> ScriptedPilot:
    """It takes off, if need be. It has full skill, since the law would add a poor pilot's errors to the agent's."""
    return scripted_pilot(_faultless(replace(plan, steps=_lead_in(plan))))


def commanded_steps(plan: Plan) -> list[Task | Branch]:
    """Those between the take-off and the landing."""
    steps = list(plan.steps[len(_lead_in(plan)) :])
    if steps and isinstance(steps[-1], Task) and steps[-1].maneuver.key == "land":
        steps.pop()
    if not steps:
        raise plan.mistake(("steps",), "The script takes off and lands, which leaves the agent nothing to fly.")
    for step in replace(plan, steps=steps).walk():
        if isinstance(step, Task) and step.maneuver.key in _NOT_FOR_AGENTS:
            allowed = "A scenario may begin with 'takeoff' and end with 'land'."
            raise plan.mistake(step.place, f"An agent cannot be commanded to fly '{step.maneuver.key}'. {allowed}")
    return [step._replace(before_landing=False) if isinstance(step, Task) else step for step in steps]


def command_for(sortie: AgentSortie, start: dict[str, Any]) -> Command:
    """`start` is where the agent takes over, by the keys of a scenario's start."""
    plan, pilot = sortie.plan, sortie.pilot
    ideal = replace(
        _faultless(plan),
        steps=commanded_steps(plan),
        start=plan.start.model_copy(update=start),
        weather=plan.weather.model_copy(update={"turbulence": "none"}),
    )
    model = AgentSortie(ideal, Synthetic())
    model.start()
    fly_out(model)
    path, first, now_s = model.states(), len(pilot.steps), pilot.time_s
    if len(path) < 2:
        raise plan.mistake(("steps",), "The steps take no time, which leaves the agent nothing to fly.")
    steps = [
        step._replace(index=first + step.index, start_s=now_s + step.start_s, end_s=now_s + step.end_s)
        for step in model.pilot.steps
    ]
    return Command(path, steps)


def _lead_in(plan: Plan) -> list[Task | Branch]:
    """With the steps that a backend has added to reach the start."""
    return list(
        takewhile(
            lambda step: isinstance(step, Task) and (step.maneuver.key == "takeoff" or step.place == ("start",)),
            plan.steps,
        )
    )


def _faultless(plan: Plan) -> Plan:
    return replace(plan, pilot=plan.pilot.model_copy(update={"skill": 1.0}))
