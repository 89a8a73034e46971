"""Generate a dataset: many flights in one recording, which is finished by running the same command again."""

import hashlib
import inspect
import json
import shlex
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

from simharness.backends.contract import Backend
from simharness.errors import InputError, RigError, blaming
from simharness.jobs import cameras
from simharness.jobs.card import write_card
from simharness.jobs.generation.campaign import Campaign
from simharness.jobs.generation.flying import fly_batch, plans_of
from simharness.jobs.generation.recipe import Batch, Recipe, for_backend
from simharness.jobs.generation.summary import Generation, summarize
from simharness.jobs.generation.takes import reject_bad_takes
from simharness.jobs.journalled import fly_journalled, manifest_of
from simharness.jobs.preflight import RecognizerLike, ScenarioLike, scenario_with
from simharness.jobs.workers import Workers
from simharness.loop import Loop, labelled
from simharness.plugins import BACKENDS, RECOGNIZERS
from simharness.recording import layout
from simharness.recording.reading import open_recording
from simharness.recording.shards import Shard, json_bytes
from simharness.recording.writing import RecordingWriter, holds_recording, require_free

MOST_FLIGHTS = 10_000_000
_BATTERY_WAIT_S = 600.0


def generate(
    *scenarios: ScenarioLike,
    out: str | Path,
    flights: int | None = None,
    clips_per_class: int | None = None,
    backend: str | type[Backend] | None = None,
    recognizer: RecognizerLike | None = None,
    seed: int | None = None,
    vehicle: Any = None,
    sensor: Any = None,
    video: bool = False,
    camera: str | None = None,
    balance: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
    overwrite: bool = False,
    progress: Callable[[float, float], None] = lambda done, total: None,
    tell: Callable[[str], None] = lambda message: None,
    **options: Any,
) -> Generation:
    """Fly and record many draws of the scenarios. `progress` hears the flights or clips done, and `tell` advice.

    Further options, such as `address`, are those of `run`.
    """
    _require_amount(len(scenarios), flights, clips_per_class, balance)
    flights, clips_per_class = flights and int(flights), clips_per_class and int(clips_per_class)
    loaded = []
    for each in scenarios:
        scenario, left_out = for_backend(scenario_with(each, vehicle=vehicle, sensor=sensor), backend)
        loaded.append(scenario)
        if left_out:
            tell(f"{scenario.name}: left out {', '.join(left_out)}, which {BACKENDS.name_of(backend)} cannot fly.")
    options = {name: value for name, value in options.items() if value is not None}
    if backend == "crazyflie":
        options.setdefault("battery_wait", _BATTERY_WAIT_S)
    recipe = Recipe(
        loaded, loaded[0].seed if seed is None else seed, backend, recognizer, video, camera, balance, options
    )
    folder = layout.folder_at(out)
    if recipe.live and (cluster or (workers or 1) > 1 or layout.is_remote(folder)):
        raise InputError("A live backend flies one flight at a time, into a folder on this computer.")
    recipe.columns  # noqa: B018 (worked out once, before the recipe goes to the workers)
    campaign = Campaign(recipe, clips_per_class, folder) if clips_per_class else None
    batches = recipe.batches(range(flights or 0))
    asked = {
        "flights": flights,
        "clips_per_class": clips_per_class,
        "backend": backend and BACKENDS.name_of(backend),
        "recognizer": recognizer and RECOGNIZERS.name_of(recognizer),
        "video": video or camera is not None,
        "balance": balance,
    }
    manifest = manifest_of(loaded, recipe.seed, len(batches)) | {
        "generation": asked | {"recognizer_source": recognizer and _source_checksum(recognizer)}
    }
    manifest["command"] = _command(scenarios, {**asked, "seed": recipe.seed, "vehicle": vehicle, "sensor": sensor})
    try:
        resuming = _resumes(folder, manifest, overwrite)
        store = blaming(f"Writing to {folder}") if layout.is_remote(folder) else nullcontext()
        with store, Workers(workers, cluster) as pool, RecordingWriter(folder) as writer:
            _begin(writer, manifest, overwrite, resuming, recipe)
            if campaign:
                campaign.run(
                    partial(_fly, recipe, writer, pool, lambda *_: None if recipe.live else progress(*_)),
                    tell,
                    progress,
                )
                manifest["shards"] = campaign.shards
            else:
                _fly(recipe, writer, pool, progress, batches)
            writer.write_manifest(manifest, complete=True)
            write_card(folder)
            made = summarize(folder, campaign.missing if campaign else {})
    except OSError as error:
        cause = error.strerror or error
        raise RigError(
            f"{folder} cannot be written: {cause}. What is finished is kept, and the same command goes on."
        ) from error
    if made.failed_flights == made.flights:
        raise RigError(f"Every flight in {folder} failed. {made.examples[0]}")
    return made


def _source_checksum(recognizer: RecognizerLike) -> str | None:
    """Of the file that defines it, so that a set is not finished by another version than it began with."""
    found = RECOGNIZERS.find(recognizer)
    with suppress(OSError, TypeError):  # as for a class that was typed in
        file = getattr(found, "source_file", None) or inspect.getfile(found if isinstance(found, type) else type(found))
        return hashlib.sha256(Path(file).read_bytes()).hexdigest()
    return None


def _require_amount(scenarios: int, flights: int | None, clips_per_class: int | None, balance: bool) -> None:
    if not scenarios:
        raise InputError("Name at least one scenario.")
    if (flights is None) == (clips_per_class is None):
        raise InputError("Say how much to fly, with --flights or with --clips-per-class.")
    if (
        not isinstance(amount := clips_per_class if flights is None else flights, Integral)
        or not 1 <= int(amount) <= MOST_FLIGHTS
    ):
        raise InputError(f"{amount!r} is out of range: it must be a whole number from 1 to {MOST_FLIGHTS:,}.")
    if balance and clips_per_class:
        raise InputError("--clips-per-class is balanced already. Leave out --balance.")


def _resumes(folder: Path, manifest: dict[str, Any], overwrite: bool) -> bool:
    """Whether the folder holds this very set, or a part of it."""
    if overwrite or not holds_recording(folder):
        require_free(folder, overwrite)
        return False
    found, wanted = open_recording(folder).manifest, json.loads(json.dumps(manifest))
    if "generation" not in found:
        require_free(folder, overwrite)
    differences = [name for name in ("scenarios", "seed") if found.get(name) != wanted[name]]
    differences += [name for name, value in wanted["generation"].items() if found["generation"].get(name) != value]
    differences += ["version"] * (found["software"]["simharness"] != wanted["software"]["simharness"])
    if differences:
        other = f"{folder} holds a set that was made with other values of: {', '.join(differences)}."
        raise InputError(f"{other} Choose another folder, or pass --overwrite.")
    return True


def _begin(writer: RecordingWriter, manifest: dict[str, Any], overwrite: bool, resuming: bool, recipe: Recipe) -> None:
    folder = writer.folder
    if resuming:
        recording = open_recording(folder)
        for shard, flight in recording.journals().items():
            flight.reason = "The run was killed."
            writer.commit(shard, [labelled(flight)], recipe.columns)
        # Running it again also mends it. A live flight cannot be had again, so it is left for `check` to name.
        mendable = recording.shards() if not recipe.live else []
        if damaged := [shard for shard in mendable if any(Shard(folder, shard).damage())]:
            writer.write_manifest(manifest, complete=False)
            for shard in damaged:
                layout.marker_file(folder, shard).unlink(missing_ok=True)
    elif layout.is_remote(folder) and not overwrite:
        # A store has no lock. Of two that begin at once only one makes the manifest, and the other must agree with it.
        try:
            with (folder / layout.MANIFEST).open("xb") as file:
                file.write(json_bytes({"format_version": layout.FORMAT_VERSION, "complete": False, **manifest}))
        except OSError:
            folder.fs.invalidate_cache()  # type: ignore[attr-defined]
            if not _resumes(folder, manifest, overwrite):
                raise
    else:
        writer.begin(manifest, overwrite)


def _fly(
    recipe: Recipe,
    writer: RecordingWriter,
    pool: Workers,
    progress: Callable[[float, float], None],
    batches: Sequence[Batch],
) -> None:
    """Those that are not committed yet."""
    folder = writer.folder
    committed = {path.stem for path in (folder / layout.COMMITS).glob("*.json")}
    due = [batch for batch in batches if batch.shard not in committed]
    total = sum(len(batch.numbers) for batch in batches)
    done = total - sum(len(batch.numbers) for batch in due)
    place = str(folder if layout.is_remote(folder) else folder.resolve())
    flown = (
        (_fly_live(recipe, writer, batch) for batch in due)
        if recipe.live
        else pool.each(partial(fly_batch, recipe, place=place), due)
    )
    for count in flown:
        done += count
        progress(done, total)


def _fly_live(recipe: Recipe, writer: RecordingWriter, batch: Batch) -> int:
    """After a failure a person should look at the rig, so the work stops there."""
    (plan,) = plans_of(recipe, batch)
    sorties, _ = recipe.sorties(plan)
    source = recipe.source(sorties[0])
    with cameras.real_camera(source) as camera, Loop(sorties, block_s=1) as loop:
        (flight,), stopped_by = fly_journalled(loop, [batch.shard], writer, bool(source), camera)
    if batch.takes:
        reject_bad_takes(flight, writer.folder)
    writer.commit(batch.shard, [flight], recipe.columns)
    if isinstance(stopped_by, RigError):
        raise RigError(
            f"{stopped_by}\nWhat was flown is in {writer.folder}, and the same command goes on."
        ) from stopped_by
    if stopped_by:
        raise stopped_by
    return 1


def _command(scenarios: Sequence[ScenarioLike], options: dict[str, Any]) -> str | None:
    """How to make the set again, if a command line can say it. A rig's address and camera are left out."""
    given = {
        name.replace("_", "-"): value for name, value in options.items() if value is not None and value is not False
    }
    if not all(isinstance(word, str | Path | int) for word in (*scenarios, *given.values())):
        return None
    flags = [f"--{name}" if value is True else f"--{name}={value}" for name, value in given.items()]
    return shlex.join(["simharness", "generate", *map(str, scenarios), *flags, "--out=DIR"])
