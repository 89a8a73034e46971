"""Which camera films a run, and how late its frames are."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import takewhile
from pathlib import Path

from simharness.backends.live import LiveBackend
from simharness.errors import InputError
from simharness.jobs.signalling import watch_each_other
from simharness.labels.sight import unseen
from simharness.loop import Sortie
from simharness.recording.tables import Event, Flight
from simharness.recording.video import RECEIVED, video_of
from simharness.recording.writing import RecordingWriter
from simharness.scenario.plan import Plan
from simharness.sensors.cameras import Camera, Filming, open_camera
from simharness.sensors.cameras.alignment import align, sightings_in
from simharness.sensors.cameras.film import Film

RENDERED = "rendered"
DELAYS_S = (-0.1, 3.0)  # telemetry is a little late too, and a stream may be buffered for seconds
_CALIBRATION_S = 60.0


def camera_source(sortie: Sortie, video: bool, camera: str | None) -> str | None:
    """What films the flight, if anything does."""
    backend = sortie.backend
    if not (video or sortie.reads_frames) and camera is None:
        return None
    if camera is None and backend.live and sortie.plan.is_quadrotor:
        raise InputError(f"Say what films it: --camera with a device or a stream's URL, or --camera {RENDERED}.")
    source = ("screen" if backend.live else RENDERED) if camera is None else camera.strip()
    if source == RENDERED:
        require_renderable(sortie.plan)
    elif not backend.live:
        raise InputError(f"{backend.name} runs faster than any real camera. Leave out --camera, and it is rendered.")
    return source


def require_renderable(plan: Plan) -> None:
    from simharness.sensors.cameras.rendering import check_camera

    check_camera(plan)


def real_camera(source: str | None) -> AbstractContextManager[Camera | None]:
    return nullcontext() if source in (None, RENDERED) else open_camera(str(source))


def films_of(
    sorties: Sequence[Sortie],
    shards: Sequence[str],
    writer: RecordingWriter,
    camera: Camera | None,
    journalled: bool = True,
) -> Sequence[Film]:
    """For sorties that have started: by the real camera, or else rendered."""
    first = sorties[0]
    if camera:
        assert isinstance(first.backend, LiveBackend)
        clock = first.backend.relay.flight_time_s
        return [Filming(camera, writer, shards[0], first.setting.flight, clock, first.reads_frames)]
    from simharness.sensors.cameras.staged import StagedFilm, scene_of

    for sortie in sorties:
        sortie.setting = sortie.setting._replace(scene=scene_of(sortie.plan))
    videos = [
        writer.video(shard, each.setting.flight, live=journalled) for each, shard in zip(sorties, shards, strict=True)
    ]
    for video in videos if first.reads_frames else ():
        video.keep_for_watching()
    return watch_each_other(sorties, videos) if len(sorties) > 1 else [StagedFilm(first.plan, videos[0])]


def take_out_delay(flight: Flight, folder: Path, reads_frames: bool) -> str:
    """Move a real camera's frames from when they arrived to when they were taken. Gives a sentence about it."""
    found = None
    if (video := video_of(folder, flight.frames)) and flight.telemetry:
        early = takewhile(
            lambda frame: frame[0] < video.time_s[0] + _CALIBRATION_S, zip(video.time_s, video, strict=True)
        )
        found = align(sightings_in(early), flight.telemetry, -DELAYS_S[1], -DELAYS_S[0])
    if found is None:
        return "The camera's delay is in its frames' times: the motion in the picture was not enough to measure it."
    shift_s = found.offset_s
    flight.frames = [
        row
        if row.time_s is None
        else row._replace(time_s=row.time_s + shift_s, extra={**row.extra, RECEIVED: row.time_s})
        for row in flight.frames
    ]
    if reads_frames:
        flight.announcements = [
            said._replace(start_s=said.start_s + shift_s, end_s=said.end_s + shift_s) for said in flight.announcements
        ]
    return (
        f"The camera's delay was {-1000 * shift_s:.0f} ms against the telemetry, and is taken out of its frames' times."
    )


def note_unseen(flight: Flight, folder: Path) -> None:
    if missed := unseen(flight.labels, video_of(folder, flight.frames)):
        first = f"the first is the {missed[0].label} at {missed[0].start_s:.0f} s"
        note(flight, f"{len(missed)} maneuver(s) left the picture or were not filmed; {first}.")


def note(flight: Flight, text: str) -> None:
    flight.events.append(Event(flight.name, "note", flight.span_s[1], flight.span_s[1], detail=text))
