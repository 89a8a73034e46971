"""Changes to a flight that should make no difference to what is recognized in it."""

from typing import Any, NamedTuple

from hypothesis import strategies as st

from recognizers.augmentation import mirrored_label
from simharness.testing.strategies import MOMENTS, QUADROTOR, DrawnScenario, Dropout


class Change(NamedTuple):
    words: str  # that follow "the flight"
    scenario: DrawnScenario
    dropout: Dropout | None = None
    mirrors: bool = False


def mirror(scenario: DrawnScenario) -> st.SearchStrategy[Change]:
    data = _turned(scenario, -1, 0)
    for keys in (keys for step in data["steps"] for keys in step.values() if "direction" in keys):
        keys["direction"] = mirrored_label(keys["direction"])
    return st.just(Change("is mirrored", DrawnScenario.of(data), mirrors=True))


def heading(scenario: DrawnScenario) -> st.SearchStrategy[Change]:
    def turned(degrees: int) -> Change:
        return Change(f"is turned by {degrees} degrees", DrawnScenario.of(_turned(scenario, 1, degrees)))

    return st.sampled_from((180, 90, 270, 45, 135, 225, 315, 1, 359)).map(turned)


def place(scenario: DrawnScenario) -> st.SearchStrategy[Change]:
    """Among the places are those where a longitude changes its sign, and where a degree of it is short."""

    def in_room(east_m: int, north_m: int) -> Change:
        spot = {"east": f"{east_m} m", "north": f"{north_m} m"}
        return Change(f"is moved {east_m} m east and {north_m} m north", _with(scenario, start=spot, arena=spot))

    def on_earth(latitude: float, longitude: float) -> Change:
        spot = {"latitude": latitude, "longitude": longitude}
        return Change(f"is moved to latitude {latitude}, longitude {longitude}", _with(scenario, start=spot))

    if _is_indoors(scenario):
        return st.builds(in_room, st.sampled_from((2, -2, 30, -300)), st.sampled_from((0, 2, -2, -30, 300)))
    return st.builds(on_earth, st.sampled_from((0, -35, 60, -60, 80)), st.sampled_from((0, -120, 180, -179.99, 10)))


def sample_rate(scenario: DrawnScenario) -> st.SearchStrategy[Change]:
    def sampled(hertz: float) -> Change:
        return Change(f"is sampled at {hertz} Hz", _with(scenario, sensor={"rate": f"{hertz} Hz"}))

    return st.sampled_from((100, 25, 10) if _is_indoors(scenario) else (2, 5, 0.5, 10)).map(sampled)


def dropout(scenario: DrawnScenario) -> st.SearchStrategy[Change]:
    def interrupted(at: float, seconds: float) -> Change:
        return Change(f"loses its samples for {seconds} s, {at:.0%} of the way in", scenario, Dropout(at, seconds))

    return st.builds(interrupted, MOMENTS, st.sampled_from((0.1, 0.2, 0.4) if _is_indoors(scenario) else (2, 4, 8)))


def noise(scenario: DrawnScenario) -> st.SearchStrategy[Change]:
    def noisy(factor: float, seed: int) -> Change:
        changed = _with(scenario, sensor={"noise": factor}).to_dict() | ({"seed": seed} if seed else {})
        return Change(f"has {factor} times its sensor's usual errors", DrawnScenario.of(changed))

    return st.builds(noisy, st.sampled_from((1, 2)), st.integers(0, 99))


def _is_indoors(scenario: DrawnScenario) -> bool:
    return scenario.vehicle.name == QUADROTOR


def _with(scenario: DrawnScenario, **parts: dict[str, Any]) -> DrawnScenario:
    data = scenario.to_dict()
    return DrawnScenario.of(data | {key: data.get(key, {}) | part for key, part in parts.items()})


def _turned(scenario: DrawnScenario, sign: int, degrees: int) -> dict[str, Any]:
    """The wind turns with it."""
    data = scenario.to_dict()
    for part, key in (("start", "heading"), *([("weather", "wind_from")] if "weather" in data else [])):
        before = float(data.get(part, {}).get(key, "0").split()[0])
        if (after := (sign * before + degrees) % 360) != before:
            data[part] = data.get(part, {}) | {key: f"{after:g} deg"}
    return data
