"""Steps that every vehicle of a family can fly, well clear of the borders between labels.

Choices are listed simplest first, which is where they shrink to. None leaves a key to its default.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from hypothesis import strategies as st

from recognizers.vocabulary import matches

Step: TypeAlias = dict[str, dict[str, Any]]


class Kind(NamedTuple):
    labels: tuple[str, ...]  # that it is flown to show
    keys: Mapping[str, Sequence[Any]]


_LOWEST, _HIGHEST, _SPIN_LOSS = 35, 130, 65  # percent of the usual height
_SIDES = ("left", "right")
_TURNING = {"direction": _SIDES, "bank": (None, "85 %", "110 %")}
_SLOPE = {"by": ("30 %", "20 %"), "rate": (None, "110 %")}
_TURNS = ("left_turn", "right_turn", "straight")
AEROPLANE = {
    "turn": Kind(_TURNS, {**_TURNING, "angle": ("90 deg", "60 deg", "120 deg")}),
    "climb": Kind(("climb", "level"), _SLOPE),
    "descend": Kind(("descent", "level"), _SLOPE),
    "orbit": Kind(("orbit",), {**_TURNING, "turns": (2, 1.5, 3)}),
    "figure_eight": Kind(("figure_eight",), _TURNING),
    "s_turns": Kind(("s_turns",), {**_TURNING, "count": (None, 5)}),
    "teardrop": Kind(("teardrop",), _TURNING),
    "hold": Kind(("hold",), {**_TURNING, "laps": (2, 3)}),
    "circuit": Kind(("circuit",), {**_TURNING, "laps": (None, 2)}),
    "survey": Kind(("survey",), {**_TURNING, "lines": (None, 6)}),
    "spin": Kind(("spin",), {"direction": _SIDES}),
}

_SHAPE = {"size": (None, "0.4 m", "0.5 m"), "speed": (None, "0.3 m/s")}
_CYCLE = {"direction": _SIDES, **_SHAPE, "laps": (None, 2)}
_ROUND = {"direction": _SIDES, **_SHAPE, "plane": (None, "front")}
QUADROTOR = {
    "up_down": Kind(("up_down", "climb", "descent", "level", "hover"), {**_CYCLE, "direction": ("up", "down")}),
    "left_right": Kind(("left_right", "hover"), _CYCLE),
    "v_shape": Kind(("v_shape",), _CYCLE),
    "inverted_v": Kind(("inverted_v",), _CYCLE),
    "orbit": Kind(("orbit", *_TURNS), {**_ROUND, "turns": (2, 1.5)}),
    "figure_eight": Kind(("figure_eight",), _ROUND),
}


def showing(kinds: Mapping[str, Kind], labels: Sequence[str]) -> list[str]:
    return [name for name, kind in kinds.items() if any(matches(own, each) for own in kind.labels for each in labels)]


def chosen(keys: Mapping[str, Sequence[Any]]) -> st.SearchStrategy[dict[str, Any]]:
    """One value for each key, less those that are left to their defaults."""
    values = st.fixed_dictionaries({key: st.sampled_from(choices) for key, choices in keys.items()})
    return values.map(lambda drawn: {key: drawn[key] for key in keys if drawn[key] is not None})


def maneuvers(kinds: Mapping[str, Kind], names: Sequence[str], most: int) -> st.SearchStrategy[list[Step]]:
    one = st.sampled_from(names).flatmap(lambda name: chosen(kinds[name].keys).map(lambda keys: {name: keys}))
    return st.lists(one, min_size=1, max_size=most)


def outdoors(steps: Sequence[Step]) -> list[Step]:
    """With straight flight around each, and a climb or a descent put in where one would end too low or too high."""
    flown: list[Step] = [{"straight": {"duration": "40 s"}}]
    height = 100  # percent of the vehicle's usual one
    for step in steps:
        ((name, keys),) = step.items()
        by = int(keys.get("by", "0").split()[0])
        change = {"climb": by, "descend": -by, "spin": -_SPIN_LOSS}.get(name, 0)
        if not _LOWEST <= height + change <= _HIGHEST:
            flown += [{"climb" if height < 100 else "descend": {"by": f"{abs(100 - height)} %"}}, flown[0]]
            height = 100
        flown += [step, flown[0]]
        height += change
    return flown


def indoors(steps: Sequence[Step]) -> list[Step]:
    """Each shape ends where it began, so all stay in the room."""
    rest: Step = {"hover": {"duration": "4 s"}}
    return [{"takeoff": {"height": "1.5 m"}}, rest, *(each for step in steps for each in (step, rest))]
