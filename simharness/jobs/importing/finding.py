"""Find the videos under some sources, and what their folders or a label file say of each."""

import math
import os
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from recognizers.vocabulary import tier_of
from simharness.errors import InputError
from simharness.jobs.importing.label_file import LabelFile, is_label_file, path_parts, read_label_file
from simharness.jobs.importing.names import METADATA, NO_MANEUVER, PARTS, in_vocabulary
from simharness.jobs.log_files import as_text, files_under, unused
from simharness.logs.video import SUFFIXES, is_video
from simharness.recording.corrections import PERSON, Label, checked

_ONLY_VIDEOS = f"Videos end in {', '.join(SUFFIXES)}. Flight logs are imported apart from them, or by `import_logs`."


@dataclass
class Footage:
    path: Path
    flight: str
    folders: list[str]  # those above it that may name its class, outermost first
    part: str = ""
    scene: str = ""
    labels: list[Label] = field(default_factory=list)
    labelled: bool = False  # also where it is said to show no maneuver

    @property
    def shown(self) -> str:
        return as_text(self.path)


@dataclass
class Findings:
    videos: list[Footage] = field(default_factory=list)
    mapped: dict[str, str] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)

    def label(self, video: Footage, name: str, start_s: float = 0.0, end_s: float = math.inf) -> None:
        label = in_vocabulary(name) or name
        if label != name:
            self.mapped[name] = label
        video.labelled = True
        new = Label(tier_of(label), label, start_s, min(end_s, sys.float_info.max), 1.0, PERSON)
        if label != NO_MANEUVER and new not in video.labels:
            video.labels = checked([*video.labels, new])


def find(sources: Sequence[Path], labels: Path | None, out: Path) -> Findings:
    found, seen = Findings(), {out.resolve()}
    label_files = [labels] if labels else [each / METADATA for each in sources if is_label_file(each / METADATA)]
    seen.update(path.resolve() for path in label_files)
    for source in sources:
        if source.is_file() and not is_video(source):
            raise InputError(f"{source} is not a video. {_ONLY_VIDEOS} A label file goes after --labels.")
        for path in files_under(source, seen):
            if is_video(path):
                found.videos.append(_footage(path, source, several=len(sources) > 1))
            else:
                found.ignored.append(as_text(path))
    if not found.videos:
        raise InputError(f"There are no videos in {', '.join(map(str, sources))}. {_ONLY_VIDEOS}")
    taken: set[str] = set()
    for video in found.videos:
        video.flight = unused(video.flight, taken)
    for path in label_files:
        _apply(read_label_file(path), found)
    if labels and not any(video.labelled for video in found.videos):
        example = f" It has '{found.missing[0]}', and one of them is {found.videos[0].path}." if found.missing else ""
        raise InputError(f"{labels} gives none of these videos a label.{example}")
    for video in found.videos:
        if not labels and not video.labelled and video.folders:
            known = [name for name in video.folders if in_vocabulary(name)]
            try:
                found.label(video, known[0] if len(known) == 1 else video.folders[0])
            except InputError as error:
                raise InputError(f"{video.path.parent}: {error}") from None
    return found


def _footage(path: Path, source: Path, several: bool) -> Footage:
    """A source's own name counts where it is plainly a class or a part, as in `import clips/*`."""
    is_folder = path != source
    *folders, _ = map(as_text, path.relative_to(source).parts if is_folder else [path.name])
    own = as_text((source if is_folder else source.parent).resolve().name)
    flight = "/".join([*([own] if several and is_folder else []), *folders, as_text(path.stem)])
    part = next((PARTS[name.lower()] for name in (*folders, own) if name.lower() in PARTS), "")
    classes = [name for name in folders if name.lower() not in PARTS]
    if own.lower() not in PARTS and not classes and (in_vocabulary(own) or (several and is_folder)):
        classes = [own]
    return Footage(path, flight, classes, part)


def _apply(labels: LabelFile, found: Findings) -> None:
    """A row names a video by its path from the label file, or by any end of its path that no other shares."""
    by_path = {os.path.realpath(video.path): video for video in found.videos}
    by_ending: dict[tuple[str, ...], list[Footage]] = defaultdict(list)
    for video in found.videos:
        for path in (video.path.absolute(), video.path.absolute().with_suffix("")):
            parts = path_parts(as_text(path))
            for start in range(len(parts)):
                by_ending[parts[start:]].append(video)
    for number, row in labels.rows.items():
        exact = by_path.get(os.path.realpath(labels.table.path.parent / row.file.replace("\\", "/")))
        videos = [exact] if exact else by_ending.get(path_parts(row.file), [])
        if len(videos) > 1:
            raise labels.fault("file", number, f"which could be {videos[0].path} or {videos[1].path}. Add its folder.")
        if not videos:
            found.missing += [row.file] * (row.file not in found.missing[-1:])
            continue
        videos[0].part, videos[0].scene = row.part or videos[0].part, row.scene or videos[0].scene
        try:
            if row.label:
                found.label(videos[0], row.label, row.start_s, row.end_s)
        except InputError as error:
            raise labels.fault("label", number, f"which does not fit: {error}") from None
