"""Everything that can be refused before take-off."""

from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

from recognizers.adapters import Adaptable
from recognizers.contract import Recognizer
from recognizers.guard import Timed, declared_labels
from recognizers.vocabulary import ACTIONS, GROUPS, matches
from simharness.backends.contract import Backend
from simharness.errors import InputError, RigError, blaming, suggestion
from simharness.jobs import signalling
from simharness.jobs.crew import crew
from simharness.jobs.expectations import require_known_figures
from simharness.loop import Sortie, warm_up
from simharness.plugins import RECOGNIZERS, default_recognizer, load_recognizer
from simharness.scenario.compiler import rehearse
from simharness.scenario.plan import Branch, Plan
from simharness.scenario.schema import Scenario, load_scenario
from simharness.scenario.signals import partner_of, signal_of
from simharness.sensors.models import MODELS, channels_of

ScenarioLike: TypeAlias = str | Path | dict[str, Any] | Scenario
BackendLike: TypeAlias = str | Backend | type[Backend] | None
RecognizerLike: TypeAlias = Adaptable

USUAL = "default"  # the recognizer that suits the flight


def scenario_with(scenario: ScenarioLike, **keys: Any) -> Scenario:
    changes = {key: value for key, value in keys.items() if value is not None}
    return load_scenario(scenario).changed(**changes) if changes else load_scenario(scenario)


def prepare(
    plan: Plan, backend: BackendLike, recognizer: RecognizerLike | None, filmed: bool = False, **options: Any
) -> tuple[list[Sortie], float]:
    """The sorties that are cleared to fly, and the longest that it should take. Options that are None are not given."""
    given = {name: value for name, value in options.items() if value is not None}
    answer_timeout, charge_compute = given.pop("answer_timeout", None), given.pop("charge_compute", None)
    on_jsbsim = not plan.is_quadrotor and plan.fixed_wing.jsbsim
    chosen, new_pilot = crew(plan, backend or ("jsbsim" if on_jsbsim else "synthetic"), **given)
    require_able(chosen, plan)
    plan = chosen.adapt(plan)
    chosen.check(plan)
    seconds, signals = rehearse(plan), signal_of(plan) is not None
    if recognizer == USUAL:
        recognizer = default_recognizer(frames=signals or (filmed and plan.is_quadrotor and _suits_tracker(plan)))
    loaded, name = None, ""
    if recognizer is not None:
        loaded, name = load_recognizer(recognizer, answer_timeout, charge_compute), RECOGNIZERS.name_of(recognizer)
        _require_channels(plan, loaded, name)
        _require_answerable(plan, declared_labels(loaded), name)
        require_known_figures(plan.scenario, declared_labels(loaded), signalling.FIGURES if signals else ())
        if chosen.live and loaded.frames:
            loaded = Timed(loaded)  # the loop warms it up without a guard of its own
        if charge_compute and not chosen.live:
            # Compiling and loading are not charged. What fails here fails again in flight, where it is recorded.
            with suppress(RigError), blaming("The recognizer"):
                warm_up(Timed(loaded, charge_compute=0), plan)
    sorties = [Sortie(plan, chosen, loaded, name, new_pilot)]
    return [*sorties, _partner(sorties[0], name)] if signals else sorties, seconds


def _suits_tracker(plan: Plan) -> bool:
    """It knows only the actions, so a scenario that asks about more is left to the positions."""
    try:
        _require_answerable(plan, ACTIONS, "")
        require_known_figures(plan.scenario, ACTIONS)
    except InputError:
        return False
    return True


def _partner(sender: Sortie, recognizer_name: str) -> Sortie:
    if sender.backend.live:
        raise InputError(f"A signal needs two vehicles with cameras, which {sender.backend.name} does not have.")
    if not sender.reads_frames:
        raise InputError("A signal is read from a camera, so it needs a recognizer of frames, such as 'tracker'.")
    plan = partner_of(sender.plan)
    try:
        rehearse(plan)
    except InputError as error:
        raise InputError(f"{error} This is the second vehicle, which stands ahead of the first.") from None
    return Sortie(plan, type(sender.backend)(), sender.recognizer, recognizer_name)


def require_able(backend: Backend, plan: Plan) -> None:
    if not isinstance(plan.vehicle, backend.flies):
        cannot = f"The backend {backend.name} cannot fly the {plan.vehicle.name}."
        raise plan.mistake(("vehicle",), f"{cannot} Fly it with --backend synthetic.")


def _require_channels(plan: Plan, recognizer: Recognizer, name: str) -> None:
    if missing := set(recognizer.channels) - set(channels_of(plan.sensor.type, plan.is_quadrotor)):
        able = [sensor for sensor in MODELS if missing <= set(channels_of(sensor, plan.is_quadrotor))]
        advice = f"Use '{able[0]}'." if able else "No sensor does."
        needs = f"The recognizer '{name}' needs {', '.join(sorted(missing))}"
        raise plan.mistake(("sensor",), f"{needs}, which '{plan.sensor.type}' does not give. {advice}")


def _require_answerable(plan: Plan, labels: tuple[str, ...], name: str) -> None:
    valid = [*labels, *(group for group in GROUPS if any(matches(group, label) for label in labels))]
    for step in plan.walk():
        condition = step.condition if isinstance(step, Branch) else step.until
        if condition and condition.recognized and not any(matches(condition.recognized, label) for label in labels):
            place = step.place if isinstance(step, Branch) else (*step.place[:-1], "until")
            never = f"The recognizer '{name}' never answers '{condition.recognized}'."
            raise plan.scenario.document.mistake(
                (*place, "recognized"), f"{never} {suggestion(condition.recognized, valid)}"
            )
