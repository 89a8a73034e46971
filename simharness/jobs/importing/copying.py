"""Copy some videos into one shard of a recording. This is what a worker does."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from recognizers.contract import images_of
from recognizers.vocabulary import Segment
from simharness.errors import InputError
from simharness.jobs.importing.finding import Footage
from simharness.jobs.log_files import as_text
from simharness.logs.video import read_video
from simharness.recording import layout
from simharness.recording.columns import to_tables
from simharness.recording.corrections import PERSON
from simharness.recording.shards import commit_shard
from simharness.recording.tables import PROPOSED, Flight, Frame, Setting
from simharness.recording.video import VideoWriter

_ROUNDING_S = 1.0  # people note times to the second
_OPEN_END_S = 1e300


@dataclass
class Copied:
    durations_s: dict[str, float] = field(default_factory=dict)  # by flight
    labels: list[str] = field(default_factory=list)
    damaged: list[str] = field(default_factory=list)
    unlabelled: list[str] = field(default_factory=list)
    overruns: list[str] = field(default_factory=list)


def copy_shard(folder: Path, kind: str, shard: tuple[str, Sequence[Footage]]) -> tuple[str, Copied]:
    (name, videos), flights, copied = shard, [], Copied()
    for number, video in enumerate(videos):
        file = layout.video_name(name, number)
        try:
            frames = _frames(video, folder, file)
        except InputError as error:
            (folder / file).unlink(missing_ok=True)
            copied.damaged.append(as_text(str(error)))
            continue
        labels = _labels_within(video, frames[-1].wall_s, copied.overruns)
        # Where nobody has said what a video shows, there is no truth to score against.
        known = bool(labels) or (video.labelled and not video.labels)
        setting = Setting(video.flight, "import", 0, "", kind, "import", "", "", {}, pilot="", scene=video.scene)
        setting = setting._replace(label_origin=PERSON if known else PROPOSED)
        flights.append(Flight(setting, labels=labels, outcome="completed", frames=frames))
        copied.durations_s[video.flight] = flights[-1].duration_s
        copied.labels += [label.label for label in labels]
        copied.unlabelled += [] if known else [video.shown]
    commit_shard(folder, name, to_tables(flights), [flight.name for flight in flights])
    return name, copied


def _frames(video: Footage, folder: Path, file: str) -> list[Frame]:
    with VideoWriter(folder, file, video.flight) as writer:
        for chunk in read_video(video.path):
            for time_s, picture in zip(chunk["time_s"].tolist(), images_of(chunk), strict=True):
                writer.add(picture, time_s)
    if len(writer.frames) < 2:
        raise InputError(f"{video.shown} is a single picture.")
    return writer.frames


def _labels_within(video: Footage, duration_s: float, overruns: list[str]) -> list[Segment]:
    labels = []
    for label in video.labels:
        lasts = f"{video.shown} lasts {duration_s:.1f} s, so '{label.label}'"
        if label.start_s >= duration_s:
            overruns.append(f"{lasts} from {label.start_s:g} s is left out.")
            continue
        if duration_s + _ROUNDING_S < label.end_s < _OPEN_END_S:
            overruns.append(f"{lasts} ends there and not at {label.end_s:g} s.")
        labels.append(Segment(video.flight, label.tier, label.label, label.start_s, min(label.end_s, duration_s)))
    return labels
