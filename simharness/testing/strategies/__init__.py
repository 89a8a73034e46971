"""Hypothesis strategies for scenarios, flights and sensor faults. All that they draw is valid."""

from collections.abc import Sequence
from typing import Any

from recognizers.guard import declared_labels
from recognizers.vocabulary import LABELS
from simharness.errors import InputError, needs_extra, suggestion

with needs_extra("testing"):
    from hypothesis import strategies as st

from simharness.jobs.preflight import RecognizerLike
from simharness.plugins import load_recognizer
from simharness.sensors.models import channels_of
from simharness.testing.strategies import steps
from simharness.testing.strategies.cases import DrawnFlight, DrawnScenario
from simharness.testing.strategies.faults import Blank, Dropout, Fault, Freeze, Noise, Spike, Thinning

__all__ = [
    "Blank",
    "DrawnFlight",
    "DrawnScenario",
    "Dropout",
    "Fault",
    "Freeze",
    "Noise",
    "Spike",
    "Thinning",
    "flights",
    "scenarios",
    "sensor_faults",
]

AEROPLANES, QUADROTOR = ("c172", "drone", "b737", "f15"), "crazyflie"
MOMENTS = st.integers(1, 19).map(lambda twentieths: twentieths / 20)

_SPINS = ("c172",)
_SENSORS = {False: ("gnss", "perfect", "ahrs", "adsb", "radar"), True: ("lighthouse", "mocap")}
_HEADINGS = (None, *(f"{degrees} deg" for degrees in (90, 180, 270, 45, 135, 225, 315, 10, 350)))


def scenarios(
    recognizer: RecognizerLike | None = None,
    *,
    vehicles: str | Sequence[str] | None = None,
    labels: str | Sequence[str] | None = None,
    max_maneuvers: int = 3,
    clean: bool = False,
) -> st.SearchStrategy[DrawnScenario]:
    """Scenarios that show some of `labels`, by default the recognizer's, through a sensor that has its channels.

    `clean` leaves out all that is random in flight: turbulence, the pilot's wandering and the sensor's errors.
    """
    loaded = None if recognizer is None else load_recognizer(recognizer)
    if loaded and loaded.frames:
        raise InputError("Drawn flights have no video, and this recognizer reads frames.")
    if not isinstance(max_maneuvers, int) or max_maneuvers < 1:
        raise InputError(f"max_maneuvers must be 1 or more, not {max_maneuvers!r}.")
    wanted = _listed(labels) if labels is not None else declared_labels(loaded) if loaded else LABELS
    channels = set(loaded.channels if loaded else ())
    suited = []
    for vehicle in _vehicles(vehicles, wanted):
        indoors = vehicle == QUADROTOR
        names = steps.showing(steps.QUADROTOR if indoors else steps.AEROPLANE, wanted)
        names = [name for name in names if name != "spin" or vehicle in _SPINS]
        sensors = [each for each in _SENSORS[indoors] if channels <= set(channels_of(each, indoors))]
        if names and sensors:
            # The one quadrotor stands for a whole family, so it is drawn more often.
            suited += [_scenario(vehicle, names, sensors, max_maneuvers, clean)] * (2 if indoors else 1)
    if not suited:
        needs = f" with a sensor that gives {', '.join(sorted(channels))}" if channels else ""
        advice = "" if channels else " Say what else to fly, with labels=."
        raise InputError(f"None of these vehicles flies {', '.join(wanted) or 'no label'}{needs}.{advice}")
    return st.sampled_from(range(len(suited))).flatmap(suited.__getitem__)


def flights(recognizer: RecognizerLike | None = None, **options: Any) -> st.SearchStrategy[DrawnFlight]:
    """Those `scenarios`, flown and labelled. The recognizer says what to draw, and is not run."""
    return st.composite(lambda draw, drawn: DrawnFlight.of(draw(drawn)))(scenarios(recognizer, **options))


def sensor_faults(indoors: bool = False) -> st.SearchStrategy[Fault]:
    """Faults of a size that an aeroplane's logs have or, `indoors`, a quadrotor's."""
    seconds = st.sampled_from((0.1, 0.2, 0.5, 1, 3) if indoors else (2, 5, 10, 30, 120))
    return st.one_of(
        *(st.builds(fault, at=MOMENTS, seconds=seconds) for fault in (Dropout, Blank, Freeze)),
        st.builds(Spike, at=MOMENTS, metres=st.sampled_from((0.05, 0.5, 5) if indoors else (50, 500, 5000))),
        st.builds(
            Noise, metres=st.sampled_from((0.001, 0.003, 0.01) if indoors else (1, 3, 10)), seed=st.integers(0, 99)
        ),
        st.builds(Thinning, every=st.integers(2, 10)),
    )


def _listed(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _vehicles(given: str | Sequence[str] | None, labels: Sequence[str]) -> Sequence[str]:
    """Unless it is asked for, the quadrotor flies only for a label that no aeroplane does."""
    known = (*AEROPLANES, QUADROTOR)
    if given is None:
        own = (steps.showing(steps.QUADROTOR, [each]) and not steps.showing(steps.AEROPLANE, [each]) for each in labels)
        return known if any(own) else AEROPLANES
    for name in set(_listed(given)) - set(known):
        raise InputError(f"Scenarios are not drawn for the vehicle {name!r}. {suggestion(name, known)}")
    return _listed(given)


@st.composite
def _scenario(
    draw: st.DrawFn, vehicle: str, names: Sequence[str], sensors: Sequence[str], most: int, clean: bool
) -> DrawnScenario:
    indoors = vehicle == QUADROTOR
    maneuvers = draw(steps.maneuvers(steps.QUADROTOR if indoors else steps.AEROPLANE, names, most))
    parts = {"start": draw(steps.chosen({"heading": _HEADINGS}))}
    if not indoors and (wind := draw(st.sampled_from((None, "5 %", "10 %")))):
        parts["weather"] = {"wind_speed": wind} | draw(steps.chosen({"wind_from": _HEADINGS}))
    if clean:
        parts["sensor"] = {"type": sensors[0], "noise": 0}
    else:
        parts["weather"] = parts.get("weather", {}) | draw(steps.chosen({"turbulence": (None, "light")}))
        parts["pilot"] = draw(steps.chosen({"skill": (None, 0.8, 0.6)}))
        parts["sensor"] = draw(steps.chosen({"type": sensors, "noise": (None, 0, 2)}))
    data = {"seed": 0 if clean else draw(st.integers(0, 99)), "vehicle": vehicle, **parts}
    data["steps"] = steps.indoors(maneuvers) if indoors else steps.outdoors(maneuvers)
    return DrawnScenario.of({key: value for key, value in data.items() if value})
