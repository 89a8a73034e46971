"""Fly what the optimiser asks for, round by round."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from recognizers.guard import declared_labels
from simharness.errors import InputError
from simharness.jobs.generation.recipe import Recipe
from simharness.jobs.workers import Workers
from simharness.scenario.signals import signal_of
from simharness.search.flying import Steered, try_point
from simharness.search.judging import Judge
from simharness.search.optimiser import Optimiser
from simharness.search.trials import Trial


def judge_for(recipe: Recipe, max_delay_s: float | None = None, strict: bool = False) -> Judge:
    """Refuses what cannot be searched."""
    sortie = recipe.trials[0][0]
    if recipe.live:
        raise InputError(f"A search needs many flights, and {sortie.backend.name} is live. Use synthetic or jsbsim.")
    if any(signal_of(each.plan) for each, _ in recipe.trials):
        raise InputError("A signal takes two vehicles, and a search flies one. Search its four actions as steps.")
    assert sortie.recognizer
    return Judge(declared_labels(sortie.recognizer), max_delay_s, strict, sortie.reads_frames)


def search(recipe: Steered, judge: Judge, flights: int, pool: Workers, random: bool = False) -> Iterator[Trial]:
    """The flights as they finish. With `random` every one is a fresh draw."""
    work, optimiser, flown = partial(try_point, replace(recipe), judge), Optimiser(recipe.seed), 0
    while flown < flights:
        asked = [{}] * flights if random else optimiser.ask()[: flights - flown]
        trials = []
        for trial in pool.each(work, list(enumerate(asked, flown))):
            trials.append(trial)
            yield trial
        if (flown := flown + len(trials)) < flights:
            optimiser.tell(sorted(trials, key=lambda trial: trial.number))
