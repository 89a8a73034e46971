"""Make a failing flight's scenario as small and plain as it can be while it fails in the same way."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeAlias

from simharness.documents.reading import Place
from simharness.errors import InputError
from simharness.jobs.expectations import check_expectations
from simharness.scenario.plan import draw
from simharness.scenario.schema import load_scenario
from simharness.search.flying import Steered, try_plan
from simharness.search.judging import Judge
from simharness.search.pinning import PARTS, pinned
from simharness.search.trials import Fault, Trial

Data: TypeAlias = dict[str, Any]
Edit: TypeAlias = tuple[Place, Any]  # None takes it out

_MOST_FLIGHTS, _MOST_FILMS = 120, 16  # for one failure
_AMOUNTS = ("duration", "distance", "laps", "turns", "count", "lines")


def as_found(recipe: Steered, trial: Trial, rounded: bool = False) -> Data:
    plan = replace(recipe, shares={trial.number: trial.shares}).plan(trial.number)
    data = pinned(plan, rounded) | {"expect": {**trial.faults[0].expect, "failed_steps": {"max": 0}}}
    return {key: value for key, value in data.items() if key != "name"}


def shrink(recipe: Steered, judge: Judge, trial: Trial) -> tuple[int, Data, int]:
    """The trial's number, its smallest scenario, and the flights that this took."""
    data, rounded = as_found(recipe, trial), as_found(recipe, trial, rounded=True)
    most = _MOST_FILMS if judge.by_sight else _MOST_FLIGHTS
    shrinker = _Shrinker(data, lambda each: _fails(recipe, judge, trial.faults[0], each), most)
    roundings = [(place, _at(rounded, place)) for place in _values(data)]
    shrinker.attempt(roundings)
    while shrinker.bisect([(("steps", at), None) for at, step in enumerate(shrinker.data["steps"]) if step]):
        pass
    shrinker.bisect([(place, None) for place in _values(shrinker.data)])
    shrinker.bisect(roundings)
    while shrinker.bisect(list(_halvings(shrinker.data))):
        pass
    return trial.number, _without_holes(shrinker.data), shrinker.flights


def _fails(recipe: Steered, judge: Judge, fault: Fault, data: Data) -> bool:
    """In the same way, and so that `run` says so too. Raises InputError for what is no scenario."""
    scenario = load_scenario(data)
    if fault.what == "late" and fault.end_s:
        judge = replace(judge, max_delay_s=next(iter(fault.expect.values()))["max"])
    trial, scores = try_plan(recipe, replace(judge, strict=bool(fault.end_s)), draw(scenario))
    if fault.kind not in {each.kind for each in trial.faults}:
        return False
    return scores is None or not all(check.met for check in check_expectations(scenario, scores, ()))


class _Shrinker:
    """What is taken out leaves a hole until the end, so that the places of the rest stay as they were."""

    def __init__(self, data: Data, fails: Callable[[Data], bool], most_flights: int) -> None:
        self.data, self.flights = data, 0
        self._fails, self._most_flights = fails, most_flights

    def attempt(self, edits: Sequence[Edit]) -> bool:
        edited = copy.deepcopy(self.data)
        for place, value in edits:
            if _at(edited, place) is not None:
                _at(edited, place[:-1])[place[-1]] = value
        if edited == self.data or self.flights >= self._most_flights:
            return False
        with suppress(InputError):
            fails = self._fails(_without_holes(edited))
            self.flights += 1
            self.data = edited if fails else self.data
        return self.data is edited

    def bisect(self, edits: Sequence[Edit]) -> bool:
        """Keep as many of the edits as it can, and say whether that is any. The later half goes first."""
        if (kept := self.attempt(edits)) or len(edits) < 2:
            return kept
        half = len(edits) // 2
        return self.bisect(edits[half:]) | self.bisect(edits[:half])


def _at(data: Any, place: Place) -> Any:
    for part in place:
        data = None if data is None else data[part]
    return data


def _values(data: Data) -> list[Place]:
    places: list[Place] = [(part, key) for part in PARTS for key in data.get(part, ())]
    for at, step in enumerate(data["steps"]):
        places += [
            ("steps", at, name, key) for name, keys in (step or {}).items() if isinstance(keys, dict) for key in keys
        ]
    return [place for place in places if _at(data, place) is not None]


def _halvings(data: Data) -> Iterator[Edit]:
    for place in _values(data):
        number, _, unit = str(_at(data, place)).partition(" ")
        if place[0] == "steps" and place[-1] in _AMOUNTS and (half := round(float(number) / 2)) >= 1:
            yield place, f"{half} {unit}" if unit else half


def _without_holes(data: Data) -> Data:
    def filled(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: filled(each) for key, each in part.items() if each is not None}
        return [filled(each) for each in part if each is not None] if isinstance(part, list) else part

    return {key: part for key, part in filled(data).items() if part != {}}
