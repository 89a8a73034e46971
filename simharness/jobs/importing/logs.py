"""Turn flight logs into a recording."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from recognizers.vocabulary import UNSCORED, Segment
from simharness.datasets.dataset import open_dataset
from simharness.errors import InputError, blaming
from simharness.jobs import logged
from simharness.jobs.importing.destination import destination, store_split, writing
from simharness.jobs.importing.log_labels import Labelled, LogLabels, Remarks
from simharness.jobs.importing.moments import Timed
from simharness.jobs.journalled import manifest_of
from simharness.jobs.log_files import LogFile, Reading, find_logs, name_apart, opened, worth_workers
from simharness.jobs.recognizing.flights import kind_of
from simharness.jobs.workers import Workers
from simharness.recording import layout
from simharness.recording.columns import SAMPLE_TABLES
from simharness.recording.corrections import PERSON
from simharness.recording.tables import PROPOSED, Flight, Setting

# UTC is kept with the flight, and a cleaned track is in order of time and not of arrival.
_NOT_STORED = ("utc_s", "received_s")
_SHARD_SAMPLES, _MOST_FLIGHTS_IN_A_SHARD = 200_000, 50
_MOST_FAULTS_SHOWN = 20


@dataclass(frozen=True)
class LogImport:
    recording: Path
    flights: int
    duration_s: float
    labels: dict[str, int]  # how many segments of each
    mapped: dict[str, str]  # names that were taken for labels of the vocabulary
    split: dict[str, int]  # how many flights are in each part; empty where none was stored
    files: list[Reading]
    unlabelled: list[str]  # flights that were imported without a label
    missing: list[str]  # named in the label file, and not found
    overruns: list[str]  # a sentence for each label that does not lie within its flight
    leaks: list[str]  # a sentence for each flight that is in two parts
    ignored: list[str]  # files that are not logs


class _Held(NamedTuple):
    """A flight whose samples wait on the disk, since nothing is written before every name and column is known."""

    flight: Labelled
    kind: str
    channels: list[str]
    samples: int
    file: Path


def import_logs(
    *sources: str | Path,
    out: str | Path,
    labels: str | Path | None = None,
    columns: Mapping[str, str] | None = None,
    vehicle: str | None = None,
    workers: int | None = None,
    overwrite: bool = False,
    progress: Callable[[float, float], None] = lambda done, total: None,
) -> LogImport:
    """Each flight in these logs and folders is cleaned and stored, with the labels that the file `labels` gives it."""
    paths, kind = [Path(each) for each in sources], kind_of(vehicle)
    folder = destination(paths, out, overwrite)
    table = None if labels is None else LogLabels(Path(labels))
    files, ignored = find_logs(paths, [folder, *([] if labels is None else [Path(labels)])])
    workers = 1 if workers is None and not worth_workers(files) else workers
    with TemporaryDirectory(prefix="simharness-") as scratch, Workers(workers) as pool:
        work, results = partial(_hold, Path(scratch), columns, kind, len(files) == 1), {}
        for place, result in pool.each(work, list(enumerate(files))):
            results[place] = result
            progress(len(results), len(files))
        readings = [(file, reading) for place, file in enumerate(files) if (reading := results[place][0])]
        ignored += [file.path.as_posix() for place, file in enumerate(files) if not results[place][0]]
        if not (held := [each for place in range(len(files)) for each in results[place][1]]):
            faults = [reading.error or reading.no_flight or "" for _, reading in readings[:_MOST_FAULTS_SHOWN]]
            raise InputError("\n".join([f"There are no flights in {', '.join(map(str, paths))}.", *faults]))
        name_apart(readings)
        for each, name in zip(held, (name for _, reading in readings for name in reading.flights), strict=True):
            each.flight.name = name
        flights = [each.flight for each in held]
        if table:
            table.apply(flights)
        remarks, shards = table.remarks if table else Remarks(), list(_shards(held))
        manifest = manifest_of([], 0, len(shards))
        shared = dict.fromkeys(SAMPLE_TABLES, tuple(dict.fromkeys(name for each in held for name in each.channels)))
        with writing(folder, manifest, overwrite) as writer:
            for number, shard in enumerate(shards):
                writer.commit(layout.shard_name(number), [_flight(each, vehicle or "") for each in shard], shared)
            counts = Counter(each.label for flight in flights for each in flight.labels if each.label != UNSCORED)
            made = LogImport(
                folder,
                len(flights),
                sum(flight.timed.last_s - flight.timed.first_s for flight in flights),
                dict(counts.most_common()),
                remarks.mapped,
                store_split(folder, {flight.name: flight.part for flight in flights}),
                [reading for _, reading in readings],
                [flight.name for flight in flights if not (flight.labels or flight.empty)],
                remarks.missing,
                remarks.overruns,
                open_dataset(folder).leaks(),
                sorted(ignored),
            )
            notes = vars(remarks) | {"unlabelled": made.unlabelled, "files": list(map(vars, made.files))}
            writer.write_manifest(manifest | {"import": notes}, complete=True)
    return made


def _hold(
    scratch: Path, columns: Mapping[str, str] | None, kind: str | None, only: bool, piece: tuple[int, LogFile]
) -> tuple[int, tuple[Reading | None, list[_Held]]]:
    (place, file), held = piece, []
    reading, flights = opened(file, columns, kind, alone=only and file.named)
    if reading is None:
        return place, (None, [])
    for number, flight in enumerate(flights):
        channels, time_s = [name for name in flight.track if name not in _NOT_STORED], flight.track["time_s"]
        with blaming(f"Keeping the samples of {file.path} in {scratch}"):
            np.save(path := scratch / f"{place}-{number}.npy", [flight.track[name] for name in channels])
        name, timed = reading.flights[number], Timed(float(time_s[0]), float(time_s[-1]), flight.start_utc_s)
        held.append(_Held(Labelled(name, name, reading.path, timed), flight.kind or "", channels, len(time_s), path))
    return place, (reading, held)


def _shards(held: Sequence[_Held]) -> Iterator[list[_Held]]:
    shard: list[_Held] = []
    for each in held:
        if len(shard) == _MOST_FLIGHTS_IN_A_SHARD or sum(one.samples for one in shard) > _SHARD_SAMPLES:
            yield shard
            shard = []
        shard.append(each)
    yield shard


def _flight(held: _Held, vehicle: str) -> Flight:
    """The cleaned samples are also the telemetry: they are all that is known of the true state."""
    own, track = held.flight, dict(zip(held.channels, np.load(held.file), strict=True))
    draws = {} if own.timed.start_utc_s is None else {logged.START_UTC: own.timed.start_utc_s}
    origin = PERSON if own.labels or own.empty else PROPOSED
    setting = Setting(own.name, "import", 0, vehicle, held.kind, logged.BACKEND, "", "", draws, "", origin, 0, own.path)
    labels = [Segment(own.name, *each[:5]) for each in own.with_blanks()]
    return Flight(setting, track, track, labels=labels, outcome="completed")
