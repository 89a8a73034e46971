"""Fly a scenario: in memory with `fly`, or recorded, scored and reported with `run`."""

import itertools
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from recognizers.guard import declared_labels
from recognizers.vocabulary import Segment
from simharness.errors import InputError, RigError
from simharness.jobs import cameras
from simharness.jobs.expectations import check_expectations
from simharness.jobs.journalled import fly_journalled, manifest_of
from simharness.jobs.junit import require_junit_path, write_junit
from simharness.jobs.preflight import USUAL, BackendLike, RecognizerLike, ScenarioLike, prepare, scenario_with
from simharness.jobs.reporting import command_line, run_report
from simharness.jobs.signalling import signal_scores
from simharness.jobs.trials import StoppedRunError, trial_of
from simharness.labels.sight import as_filmed
from simharness.loop import Loop, Sortie, Subscriber
from simharness.recording import layout
from simharness.recording.tables import Flight
from simharness.recording.video import video_of
from simharness.recording.writing import RecordingWriter, require_free
from simharness.report import Check, write_report
from simharness.scenario.plan import draw
from simharness.scoring import Scores, score

SUITE_NAME = "simharness"


@dataclass(frozen=True)
class Run:
    passed: bool
    recording: Path
    scores: Scores
    checks: list[Check]
    flight: Flight
    partner: Flight | None = None  # the second vehicle of a signal
    command: str | None = None  # flies it again, if that can be said on a command line

    @property
    def report(self) -> Path:
        return self.recording / layout.REPORT


def fly(
    scenario: ScenarioLike,
    *,
    backend: BackendLike = None,
    recognizer: RecognizerLike | None = USUAL,
    seed: int | None = None,
    number: int = 0,
    vehicle: Any = None,
    sensor: Any = None,
    **options: Any,
) -> Flight:
    """One labelled flight, with nothing written. `vehicle` and `sensor` replace the scenario's."""
    plan = draw(scenario_with(scenario, vehicle=vehicle, sensor=sensor), seed, number)
    sorties, _ = prepare(plan, backend, recognizer, **options)
    if source := cameras.camera_source(sorties[0], False, None):  # a recognizer's frames pass through a file
        with tempfile.TemporaryDirectory() as scratch:
            flights, stopped_by, _ = _record(sorties, source, Path(scratch))
        if stopped_by:
            raise stopped_by
        return replace(flights[0], frames=[])
    with Loop(sorties) as loop:
        while not loop.done:
            loop.step()
    return sorties[0].flight()


def run(
    scenario: ScenarioLike,
    *,
    backend: BackendLike = None,
    recognizer: RecognizerLike | None = None,
    seed: int | None = None,
    number: int = 0,
    vehicle: Any = None,
    sensor: Any = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    video: bool = False,
    camera: str | None = None,
    junit: str | Path | None = None,
    progress: Callable[[float, float], None] | None = None,
    **options: Any,
) -> Run:
    """Fly, record, score and report. `progress` hears the seconds flown and the most that are expected.

    Further options, such as `address` and `pilot`, are those of the command line.

    When the rig fails or the run is interrupted, what was flown is recorded and reported before the error is raised.
    """
    if isinstance(out, str) and "://" in out:
        raise InputError("A run is journalled as it flies, so --out must be a folder on this computer.")
    started_s = time.perf_counter()
    asked = {"vehicle": vehicle, "sensor": sensor, "video": video or None, "camera": camera, **options}
    sorties, expected_s, source = clear(
        scenario, backend=backend, recognizer=recognizer, seed=seed, number=number, **asked
    )
    sortie = sorties[0]
    if out is not None:
        require_free(Path(out), overwrite)
    if junit is not None:
        require_junit_path(junit)

    def conclude(ending: Run | RigError) -> None:
        if junit is not None:
            trial = trial_of(sortie.plan.scenario.name, sortie.plan.seed, time.perf_counter() - started_s, ending)
            write_junit(junit, SUITE_NAME, [trial.case()])

    watchers = [lambda _: progress(sortie.pilot.time_s, expected_s)] if progress else []
    try:
        with _blaming_the_disk():
            flights, stopped_by, folder = _record(sorties, source, Path(out) if out else None, overwrite, watchers)
            command = command_line(scenario, sortie, number=number or None, **asked)
            result = replace(_judge(sorties, flights, folder), command=command)
            write_report(result.report, run_report(sortie.plan, result, command))
        _raise_if_stopped(result, stopped_by)
    except RigError as error:
        conclude(error)
        raise
    conclude(result)
    return result


def clear(
    scenario: ScenarioLike,
    *,
    backend: BackendLike = None,
    recognizer: RecognizerLike | None = None,
    seed: int | None = None,
    number: int = 0,
    vehicle: Any = None,
    sensor: Any = None,
    video: bool | None = None,
    camera: str | None = None,
    **options: Any,
) -> tuple[list[Sortie], float, str | None]:
    """Refuse what `run` would, without touching the rig. Gives the sorties, their longest time, and what films them."""
    plan = draw(scenario_with(scenario, vehicle=vehicle, sensor=sensor), seed, number)
    chosen = USUAL if recognizer is None or recognizer == "" else recognizer
    sorties, expected_s = prepare(plan, backend, chosen, video or camera is not None, **options)
    return sorties, expected_s, cameras.camera_source(sorties[0], bool(video), camera)


@contextmanager
def _blaming_the_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RigError(f"The recording cannot be written: {error}.") from error


def _raise_if_stopped(result: Run, stopped_by: BaseException | None) -> None:
    if isinstance(stopped_by, RigError):
        error = StoppedRunError(f"{stopped_by}\nWhat was flown until then is in {result.recording}.")
        error.run = result
        raise error from stopped_by
    if stopped_by:
        raise stopped_by


def _record(
    sorties: Sequence[Sortie],
    source: str | None,
    folder: Path | None,
    overwrite: bool = False,
    watchers: Sequence[Subscriber] = (),
) -> tuple[list[Flight], BaseException | None, Path]:
    """The flights, what stopped them if anything did, and where they are."""
    plan = sorties[0].plan
    # A short block keeps the progress moving while frames are drawn, and vehicles that watch each other in step.
    loop = Loop(sorties, block_s=1) if source else Loop(sorties)
    loop.subscribers += watchers
    with (
        cameras.real_camera(source) as camera,
        loop,
        RecordingWriter(folder or new_folder(Path("recordings"), plan.scenario.name, plan.seed)) as writer,
    ):
        shards = [layout.shard_name(number) for number in range(len(sorties))]
        manifest = manifest_of([plan.scenario], plan.seed, len(shards))
        writer.begin(manifest, overwrite)
        flights, stopped_by = fly_journalled(loop, shards, writer, bool(source), camera)
        for shard, flight in zip(shards, flights, strict=True):
            writer.commit(shard, [flight])
        writer.write_manifest(manifest, complete=stopped_by is None)
    return flights, stopped_by, writer.folder


def _judge(sorties: Sequence[Sortie], flights: Sequence[Flight], folder: Path) -> Run:
    assert sorties[0].recognizer
    streams, scored = (
        [each.stream for each in sorties if each.stream],
        [each for each in flights if each.truth is not None],
    )
    scores = score(
        [label for flight in scored for label in _visible(flight, folder, sorties[0].reads_frames)],
        [detection for flight in scored for detection in flight.detections],
        declared_labels(sorties[0].recognizer),
        compute_s=sum(stream.compute_s for stream in streams),
        samples=sum(stream.samples for stream in streams),
    )
    if len(sorties) > 1:
        scores = cast(Scores, {**scores, **signal_scores(sorties)})
    steps = [step for each in flights for step in each.steps]
    checks = check_expectations(sorties[0].plan.scenario, scores, steps, flights)
    passed = flights[0].outcome == "completed" and all(check.met for check in checks)
    return Run(passed, folder, scores, checks, flights[0], flights[1] if flights[1:] else None)


def _visible(flight: Flight, folder: Path, by_sight: bool) -> list[Segment]:
    return as_filmed(flight.labels, video_of(folder, flight.frames)) if by_sight else flight.labels


def new_folder(parent: Path, name: str, seed: int) -> Path:
    parent.mkdir(parents=True, exist_ok=True)
    for each in folder_names(name, f"-{seed}"):
        with suppress(FileExistsError):
            (parent / each).mkdir()
            break
    return parent / each


def folder_names(name: str, ending: str = "") -> Iterator[str]:
    """A name that any file system takes, then the same with _2, _3 and so on."""
    stem = re.sub(r"[^\w-]+", "-", name)[:80] + ending
    return itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
