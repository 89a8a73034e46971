"""Find the logs among some paths, open each so that a bad one stops no other, and name their flights apart."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from simharness.errors import InputError, SimharnessError, blaming
from simharness.logs import READERS, LogFlight, NoPosition, cfclient, open_log
from simharness.logs.source import Source, load
from simharness.logs.video import is_video
from simharness.recording.writing import holds_recording

_CLUTTER = ("__macosx", "thumbs.db", "desktop.ini")
_NEVER_LOGS = (".html", ".htm", ".md", ".pdf", ".png", ".jpg", ".jpeg", ".heic", ".py")
_HEAD_BYTES = 2**14
# Workers take about two seconds to start, in which one core gets through about this much.
_WORTH_WORKERS_BYTES = 40 * 2**20
_BYTES_TO_OPEN = 2**16  # what any file costs, however small
_GZIP_RATIO = 8


class LogFile(NamedTuple):
    path: Path  # a file, or a folder of cfclient's
    named: bool  # by the user, and not just found in a folder
    title: str  # its path from the folder that it was found in
    work_bytes: int


@dataclass
class Reading:
    """What became of one file."""

    path: str
    format: str | None = None
    flights: list[str] = field(default_factory=list)
    dropped: dict[str, int] = field(default_factory=dict)  # samples, by reason
    notes: list[str] = field(default_factory=list)
    no_flight: str | None = None  # a sentence, where it holds no flight or no position
    error: str | None = None
    exit_status: int = 0

    def fail(self, error: SimharnessError) -> None:
        message = as_text(str(error))
        self.error = message if Path(self.path).name in message else f"{self.path}: {message}"
        self.exit_status, self.flights = error.exit_status, []

    def sentences(self) -> list[str]:
        dropped = ", ".join(f"{reason} {count:,}" for reason, count in self.dropped.items())
        return [*([f"Cleaning dropped: {dropped}."] if dropped else []), *self.notes]


def as_text(name: str | Path) -> str:
    """A file's name need not be valid text, and macOS stores accents apart."""
    return unicodedata.normalize("NFC", str(name).encode(errors="replace").decode())


def files_under(path: Path, seen: set[Path]) -> Iterator[Path]:
    """In order of name, following links, and each once. A recording among them is not entered."""
    if (real := Path(os.path.realpath(path))) in seen:
        return
    seen.add(real)
    if not path.is_dir() or holds_recording(path):
        yield path
        return
    try:
        children = sorted(path.iterdir())
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    for child in children:
        if not child.name.startswith(".") and child.name.lower() not in _CLUTTER:
            yield from files_under(child, seen)


def find_logs(sources: Sequence[Path], without: Sequence[Path] = ()) -> tuple[list[LogFile], list[str]]:
    """What was named, and what may be a log in the folders; then the rest of what the folders hold."""
    files, ignored, seen = [], [], {path.resolve() for path in without}
    for source in sources:
        paths = list(files_under(source, seen))
        blocks = {path for path in paths if path != source and _is_block(path)}
        sessions: dict[Path, int] = {}
        for path in sorted(blocks, key=lambda path: len(path.parts)):  # cfclient's reader looks two levels down
            folder = path.parent.parent if path.parent.parent in sessions else path.parent
            sessions[folder] = sessions.get(folder, 0) + _work_bytes(path)
        files += [LogFile(path, path == source, _title(path, source), size) for path, size in sessions.items()]
        for path in (path for path in paths if path not in blocks):
            if path == source or may_be_log(path):
                files.append(LogFile(path, path == source, _title(path, source), _work_bytes(path)))
            else:
                ignored.append(as_text(path))
    return files, ignored


def may_be_log(path: Path) -> bool:
    return path.is_file() and not is_video(path) and path.suffix.lower() not in _NEVER_LOGS


def in_a_known_format(path: Path, columns: Mapping[str, str] | None = None) -> bool:
    """A file that cannot even be loaded may be a log, so it counts."""
    try:
        source = load(path, columns)
        return any(reader.recognizes(source) for reader in READERS)
    except InputError:
        return True


def worth_workers(files: Sequence[LogFile]) -> bool:
    sizes = [file.work_bytes for file in files]
    return sum(sizes) - max(sizes, default=0) > _WORTH_WORKERS_BYTES / 2


def opened(
    file: LogFile, columns: Mapping[str, str] | None, kind: str | None, alone: bool
) -> tuple[Reading | None, list[LogFlight]]:
    """No reading for a file of another sort that lay in a folder. What is wrong with one that is `alone` is raised."""
    reading = Reading(as_text(file.path))
    try:
        with blaming(f"Reading {file.path}"):
            log = open_log(file.path, columns, kind)
    except SimharnessError as error:
        if alone:
            raise
        if isinstance(error, NoPosition):
            reading.no_flight = as_text(str(error))
        elif file.named or file.path.is_dir() or in_a_known_format(file.path, columns):
            reading.fail(error)
        else:
            return None, []
        return reading, []
    names, no_flight = [as_text(flight.name) for flight in log.flights], log.no_flight and as_text(log.no_flight)
    return Reading(reading.path, log.format, names, log.dropped, log.notes, no_flight), log.flights


def name_apart(readings: Sequence[tuple[LogFile, Reading]]) -> None:
    """A name that several files use gets each file's path before it, or in its place if that is where it came from."""
    uses = Counter(name for _, reading in readings for name in reading.flights)
    taken = {name for name, count in uses.items() if count == 1}
    titles = Counter(file.title for file, _ in readings)
    for file, reading in readings:
        title, stem = file.title if titles[file.title] == 1 else as_text(file.path.as_posix()), stem_of(file.path)
        for place, name in enumerate(reading.flights):
            if uses[name] > 1:
                longer = title + name.removeprefix(stem) if name.startswith(stem) else f"{title}/{name}"
                reading.flights[place] = unused(longer, taken)


def unused(name: str, taken: set[str]) -> str:
    """The name, with a number if need be. It is then taken."""
    free, number = name, 1
    while free in taken:
        free = f"{name}-{(number := number + 1)}"
    taken.add(free)
    return free


def stem_of(path: Path) -> str:
    return as_text(path.resolve().name if path.is_dir() else Source(path, b"").stem)


def _title(path: Path, source: Path) -> str:
    return as_text(path.absolute().name if path == source else path.relative_to(source).as_posix())


def _work_bytes(path: Path) -> int:
    with suppress(OSError):  # opening it tells what is wrong
        return _BYTES_TO_OPEN + path.stat().st_size * (_GZIP_RATIO if path.suffix.lower() == ".gz" else 1)
    return 0


def _is_block(path: Path) -> bool:
    """One of the files that cfclient writes for each part of a flight's variables."""
    with suppress(OSError, InputError):
        if path.name.lower().endswith(".csv.gz"):
            return cfclient.recognizes(load(path))
        if path.suffix.lower() == ".csv" and path.is_file():
            with path.open("rb") as file:
                return cfclient.recognizes(Source(path, file.read(_HEAD_BYTES)))
    return False
