"""Turn existing videos into a recording, whose flights have frames and labels but no telemetry."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from recognizers.thresholds import QUADROTOR
from recognizers.vocabulary import ACTIONS
from simharness.datasets.dataset import open_dataset
from simharness.errors import InputError
from simharness.jobs.importing.copying import copy_shard
from simharness.jobs.importing.destination import destination, store_split, writing
from simharness.jobs.importing.finding import Footage, find
from simharness.jobs.journalled import manifest_of
from simharness.jobs.workers import Workers
from simharness.logs.video import read_video
from simharness.recording import layout

_LEAST_SHARDS = 16  # so that a small set still spreads over several cores
_MOST_VIDEOS_IN_A_SHARD = 50
_MOST_FAULTS_SHOWN = 20


@dataclass(frozen=True)
class Import:
    recording: Path
    flights: int
    duration_s: float
    labels: dict[str, int]  # how many segments of each
    mapped: dict[str, str]  # names that were taken for labels of the vocabulary
    split: dict[str, int]  # how many flights are in each part; empty where none was stored
    damaged: list[str]  # a sentence for each video that was left out
    unlabelled: list[str]  # videos that were imported without a label
    missing: list[str]  # named in the label file, and not found
    overruns: list[str]  # a sentence for each label that runs past the end of its video
    outside_the_split: list[str]  # videos in no part, where others are in one
    leaks: list[str]  # a sentence for each video that is in two parts
    ignored: list[str]  # files that are not videos


def import_videos(
    *sources: str | Path,
    out: str | Path,
    labels: str | Path | None = None,
    workers: int | None = None,
    overwrite: bool = False,
    progress: Callable[[float, float], None] = lambda done, total: None,
) -> Import:
    """Each video in these files and folders becomes a flight, labelled by its folder or by the file `labels`."""
    paths = [Path(each) for each in sources]
    folder = destination(paths, out, overwrite)
    found = find(paths, None if labels is None else Path(labels), folder)
    _require_a_video(found.videos)
    size = min(math.ceil(len(found.videos) / _LEAST_SHARDS), _MOST_VIDEOS_IN_A_SHARD)
    starts = range(0, len(found.videos), size)
    shards = [(layout.shard_name(number), found.videos[start : start + size]) for number, start in enumerate(starts)]
    manifest = manifest_of([], 0, len(shards))
    kind = QUADROTOR if any(label.label in ACTIONS for video in found.videos for label in video.labels) else ""
    with Workers(workers) as pool, writing(folder, manifest, overwrite) as writer:
        by_shard = {}
        for shard, copied in pool.each(partial(copy_shard, folder.absolute(), kind), shards):
            by_shard[shard] = copied
            progress(len(by_shard), len(shards))
        copies = [by_shard[shard] for shard, _ in shards]
        durations_s = {name: seconds for each in copies for name, seconds in each.durations_s.items()}
        imported = [video for video in found.videos if video.flight in durations_s]
        split = store_split(folder, {video.flight: video.part for video in imported})
        result = Import(
            folder,
            len(imported),
            sum(durations_s.values()),
            dict(Counter(label for each in copies for label in each.labels).most_common()),
            found.mapped,
            split,
            [text for each in copies for text in each.damaged],
            [text for each in copies for text in each.unlabelled],
            found.missing,
            [text for each in copies for text in each.overruns],
            [video.shown for video in imported if split and not video.part],
            open_dataset(folder).leaks(),
            found.ignored,
        )
        notes = {name: getattr(result, name) for name in ("mapped", "damaged", "unlabelled", "missing", "overruns")}
        writer.write_manifest(manifest | {"import": notes}, complete=True)
    return result


def _require_a_video(videos: Sequence[Footage]) -> None:
    """One that reads to its end, before anything is replaced."""
    faults = []
    for video in videos:
        try:
            if sum(len(chunk["time_s"]) for chunk in read_video(video.path)) > 1:
                return
            faults.append(f"{video.shown} is a single picture.")
        except InputError as error:
            faults.append(str(error))
    raise InputError("\n".join([f"None of the {len(videos)} video(s) can be read.", *faults[:_MOST_FAULTS_SHOWN]]))
