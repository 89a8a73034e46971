"""Fly one batch on an embedded backend, and commit it. This is what a worker does."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from simharness.errors import InputError, RigError
from simharness.jobs import cameras
from simharness.jobs.generation.balancing import balanced_plans
from simharness.jobs.generation.recipe import Batch, Recipe
from simharness.jobs.generation.takes import plan_of_takes, reject_bad_takes
from simharness.jobs.journalled import ending_of
from simharness.loop import Loop
from simharness.plugins import BACKENDS
from simharness.recording import layout
from simharness.recording.columns import to_tables
from simharness.recording.shards import commit_shard
from simharness.recording.tables import Flight, Setting
from simharness.recording.writing import RecordingWriter
from simharness.scenario.plan import Plan

_BLOCK_S = 3600


def fly_batch(recipe: Recipe, batch: Batch, place: str) -> int:
    """Gives the number of draws. Doing it twice, even at once, leaves the same files."""
    folder = layout.folder_at(place)
    if not (folder / layout.MANIFEST).exists():
        raise RigError(f"A worker cannot see {place}. Write to a folder or a store that all workers share.")
    with tempfile.TemporaryDirectory() as scratch:
        studio = RecordingWriter(Path(scratch))
        flights = [each for plan in plans_of(recipe, batch) for each in flights_of(recipe, plan, studio, batch.shard)]
        for flight in flights if batch.takes else ():
            reject_bad_takes(flight, studio.folder)
        names = [flight.name for flight in flights]
        commit_shard(folder, batch.shard, to_tables(flights, recipe.columns), names, studio.folder)
    return len(batch.numbers)


def plans_of(recipe: Recipe, batch: Batch) -> Iterator[Plan]:
    if batch.takes:
        return (plan_of_takes(recipe, *each) for each in zip(batch.numbers, batch.takes, strict=True))
    return balanced_plans(recipe, batch.numbers) if recipe.balance else map(recipe.plan, batch.numbers)


def flights_of(recipe: Recipe, plan: Plan, studio: RecordingWriter, shard: str) -> list[Flight]:
    """A draw that cannot be flown, or that fails on the way, is kept with its reason."""
    stopped_by = None
    with ExitStack() as stack:
        try:
            sorties, _ = recipe.sorties(plan)
            filmed = recipe.source(sorties[0]) is not None
            loop = stack.enter_context(Loop(sorties, 1 if len(sorties) > 1 else _BLOCK_S))
        except (InputError, RigError) as refusal:
            return [Flight(_setting(recipe, plan), outcome="failed", reason=str(refusal))]
        films = cameras.films_of(sorties, [shard] * len(sorties), studio, None, journalled=False) if filmed else []
        for sortie, film in zip(sorties, films, strict=False):
            sortie.film = stack.enter_context(film)
        try:
            while not loop.done:
                loop.step()
        except RigError as error:
            stopped_by = error
    flights = [sortie.flight(*ending_of(stopped_by)) for sortie in sorties]
    for flight, film in zip(flights, films, strict=False):
        flight.frames = film.frames
        cameras.note_unseen(flight, studio.folder)
    return flights


def _setting(recipe: Recipe, plan: Plan) -> Setting:
    backend, vehicle = BACKENDS.name_of(recipe.backend or ""), plan.vehicle
    return Setting(
        plan.name,
        plan.scenario.name,
        plan.seed,
        vehicle.name,
        vehicle.kind,
        backend,
        plan.sensor.type,
        "",
        plan.draws,
        number=plan.index,
    )
