"""Add footage that was recorded elsewhere to a recording."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from recognizers.contract import images_of
from recognizers.thresholds import QUADROTOR
from simharness.errors import InputError, RigError, suggestion
from simharness.logs.video import read_video
from simharness.recording.reading import Recording, open_recording
from simharness.recording.tables import Flight
from simharness.recording.video import Rgb
from simharness.recording.writing import RecordingWriter
from simharness.sensors.cameras.alignment import align, contradicted, sightings_in


@dataclass(frozen=True)
class Attachment:
    flight: str
    start_s: float  # the flight time of the footage's first frame
    frames: int  # those that fall within the flight


def attach(
    recording: str | Path,
    video: str | Path,
    *,
    flight: str | None = None,
    start_s: float | None = None,
    progress: Callable[[float, float], None] | None = None,
) -> Attachment:
    """Copy the part of a video that shows a flight into its recording. Nothing that is there already is changed."""
    opened, video = open_recording(recording), Path(video)
    filmed = _flight(opened, flight)
    first_s, last_s = filmed.span_s
    if start_s is None:
        start_s = _start_by_motion(filmed, video)
    try:
        with RecordingWriter(opened.folder) as writer:
            shard = writer.new_attachment()
            with writer.video(shard, filmed.name) as copy:
                for own_s, picture in _frames(video):
                    if (time_s := own_s + start_s) > last_s:
                        break
                    if time_s >= first_s:
                        copy.add(picture, time_s)
                    if progress:
                        progress(max(time_s - first_s, 0), filmed.duration_s)
            if not copy.frames:
                raise InputError(f"Starting at {start_s:g} s, no frame of {video} falls within the flight.")
            writer.commit_attachment(shard, copy.frames)
    except OSError as error:
        raise RigError(f"The recording cannot be written: {error}.") from error
    return Attachment(filmed.name, start_s, len(copy.frames))


def _flight(recording: Recording, name: str | None) -> Flight:
    if recording.journals():
        raise InputError(f"{recording.folder} has a flight in its journal. First run: simharness check --recover")
    names = list(recording.table("flights")["flight"])
    if name is None and len(names) != 1:
        raise InputError(f"{recording.folder} holds {len(names)} flights. Name the one in the video with --flight.")
    if name is not None and name not in names:
        raise InputError(f"{recording.folder} has no flight '{name}'. {suggestion(name, names[:20])}")
    return next(flight for flight in recording.flights() if name in (None, flight.name))


def _start_by_motion(flight: Flight, video: Path) -> float:
    advice = "Give the flight time of its first frame with --start."
    if flight.kind != QUADROTOR:
        raise InputError(f"Only a quadrotor's footage can be aligned by its motion. {advice}")
    sightings, (first_s, last_s) = sightings_in(_frames(video)), flight.span_s
    found = align(sightings, flight.telemetry, first_s - sightings[-1, 0], last_s) if len(sightings) else None
    if found is None or contradicted(sightings, flight.telemetry, found.offset_s):
        raise InputError(f"The motion in {video} does not match {flight.name} at any one time. {advice}")
    return found.offset_s


def _frames(video: Path) -> Iterator[tuple[float, Rgb]]:
    for chunk in read_video(video):
        yield from zip(map(float, chunk["time_s"]), images_of(chunk), strict=True)
