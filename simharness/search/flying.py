"""Fly one point of the search, and judge it. This is what a worker does."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from simharness.errors import InputError
from simharness.jobs.generation.flying import flights_of
from simharness.jobs.generation.recipe import Recipe
from simharness.labels.sight import as_filmed
from simharness.recording import layout
from simharness.recording.video import video_of
from simharness.recording.writing import RecordingWriter
from simharness.scenario.plan import Plan, draw
from simharness.scenario.schema import MOST_SEED
from simharness.scoring import Scores
from simharness.search.judging import Judge, why_invalid
from simharness.search.trials import Fault, Trial

MOST_FLIGHTS = 100_000


@dataclass(frozen=True)
class Steered(Recipe):
    """Flights whose shares may be given. Each has a seed of its own, since a file can name a seed but not a number."""

    shares: Mapping[int, Mapping[str, float]] = field(default_factory=dict)

    def plan(self, number: int) -> Plan:
        seed = ((self.seed + 1) * MOST_FLIGHTS + number) % MOST_SEED
        return draw(self.scenarios[0], seed, 0, self.shares.get(number))


def try_point(recipe: Steered, judge: Judge, point: tuple[int, Mapping[str, float]]) -> Trial:
    number, shares = point
    try:
        plan = replace(recipe, shares={number: shares}).plan(number)
    except InputError as refusal:
        return Trial(number, shares, invalid=str(refusal))
    return try_plan(recipe, judge, plan, number)[0]


def try_plan(recipe: Recipe, judge: Judge, plan: Plan, number: int = 0) -> tuple[Trial, Scores | None]:
    with tempfile.TemporaryDirectory() as scratch:
        (flight,) = flights_of(recipe, plan, RecordingWriter(Path(scratch)), layout.shard_name(0))
        by_sight = judge.by_sight and flight.frames
        truth = as_filmed(flight.labels, video_of(Path(scratch), flight.frames)) if by_sight else flight.labels
    trial = Trial(number, plan.shares, plan.draws)
    if flight.outcome == "failed" and flight.telemetry and flight.reason.startswith("The recognizer"):
        return replace(trial, faults=[Fault("crashed", "", end_s=flight.duration_s)], problem=flight.reason), None
    if invalid := why_invalid(flight):
        return replace(trial, invalid=invalid), None
    scores, faults, strains = judge.verdict(plan.scenario, flight, truth)
    return replace(trial, invalid="" if strains else "Nothing in it is scored.", faults=faults, strains=strains), scores
