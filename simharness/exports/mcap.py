"""MCAP for Foxglove, with JSON messages. A message's time is its flight time."""

import base64
import heapq
import json
import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from recognizers.contract import Track
from simharness.errors import InputError, needs_extra
from simharness.exports import flights, foxglove
from simharness.exports.placing import safe_names
from simharness.recording.corrections import labels_of
from simharness.recording.tables import Flight
from simharness.recording.video import Video

Messages: TypeAlias = Iterable[tuple[float, str]]  # in order of time

_WORLD = "world"  # x east, y north, z up; a vehicle's own frame has x forward, y left, z up
_MOST_PATH_POSES = 2000
_STAMP = '{"timestamp":{"sec":%d,"nsec":%d},'
_VECTOR, _QUATERNION = '{"x":%.4f,"y":%.4f,"z":%.4f}', '{"x":%.7f,"y":%.7f,"z":%.7f,"w":%.7f}'


def write(path: Path, exported: Iterable[flights.Exported], several: bool) -> None:
    with needs_extra("export"):
        from mcap.writer import Writer

    with path.open("wb") as file:
        writer, schemas = Writer(file), {}
        writer.start(library="simharness")
        bodies: list[str] = []
        for flight, video in exported:
            flights.require_time_from_0(flight, "MCAP")
            body = safe_names([flight.name], [_WORLD, *bodies])[flight.name] if several else "vehicle"
            bodies.append(body)
            about = {name: str(value) for name, value in flight.setting._asdict().items() if name != "draws"}
            writer.add_metadata(flight.name, about | {"outcome": flight.outcome})
            streams = []
            for topic, schema, messages in _topics(flight, video, body):
                if (text := json.dumps(schema)) not in schemas:
                    schemas[text] = writer.register_schema(schema["title"], "jsonschema", text.encode())
                name = f"/{body}/{topic}" if several else f"/{topic}"
                streams.append(_on(writer.register_channel(name, "json", schemas[text]), messages))
            for time_ns, channel, message in heapq.merge(*streams):
                writer.add_message(channel, time_ns, message.encode(), time_ns)
        writer.finish()  # type: ignore[no-untyped-call]


def _on(channel: int, messages: Messages) -> Iterator[tuple[int, int, str]]:
    return ((_nanoseconds(time_s), channel, message) for time_s, message in messages)


def _nanoseconds(time_s: float) -> int:
    return max(round(time_s * 1e9), 0)


def _stamped(time_s: float, fields: str) -> tuple[float, str]:
    return time_s, _STAMP % divmod(_nanoseconds(time_s), 10**9) + fields + "}"


def _topics(flight: Flight, video: Video | None, body: str) -> Iterator[tuple[str, foxglove.Schema, Messages]]:
    if path := flights.path_of(flight):
        poses = np.column_stack([flights.in_metres(path), _quaternions(path)]).tolist()
        yield "tf", foxglove.TRANSFORM, _transforms(path, poses, body)
        yield "path", foxglove.PATH, [_whole_path(path, poses)]
        if not flights.in_a_room(path):
            yield "fix", foxglove.FIX, _fixes(path, body)
    for name, track in (("telemetry", flight.telemetry), ("observations", flight.observations)):
        if track:
            yield name, foxglove.channels(f"simharness.{name.title()}", track), _samples(track)
    for name, segments in (("labels", flight.labels), ("detections", flight.detections)):
        if segments:
            yield name, foxglove.STATE, [(at_s, json.dumps(tiers)) for at_s, tiers in flights.changes(segments)]
    if flight.labels:
        yield "segments", foxglove.SEGMENT, sorted((x.start_s, json.dumps(x._asdict())) for x in labels_of(flight))
    if video:
        yield "video", foxglove.VIDEO, _pictures(video)


def _quaternions(path: Track) -> Any:
    """A heading runs clockwise from north, and yaw the other way from east; pitch about the left wing is nose down."""
    if not flights.has_attitude(path):
        return np.tile([0.0, 0.0, 0.0, 1.0], (len(path["time_s"]), 1))
    halves = np.radians([path["roll_deg"], -path["pitch_deg"], 90 - path["heading_deg"]]) / 2
    (sin_r, sin_p, sin_y), (cos_r, cos_p, cos_y) = np.sin(halves), np.cos(halves)
    x = sin_r * cos_p * cos_y - cos_r * sin_p * sin_y
    y = cos_r * sin_p * cos_y + sin_r * cos_p * sin_y
    z = cos_r * cos_p * sin_y - sin_r * sin_p * cos_y
    return np.column_stack([x, y, z, cos_r * cos_p * cos_y + sin_r * sin_p * sin_y])


def _transforms(path: Track, poses: list[list[float]], body: str) -> Messages:
    form = f'"parent_frame_id":"{_WORLD}","child_frame_id":"{body}","translation":{_VECTOR},"rotation":{_QUATERNION}'
    return (_stamped(time_s, form % tuple(pose)) for time_s, pose in zip(path["time_s"].tolist(), poses, strict=True))


def _whole_path(path: Track, poses: list[list[float]]) -> tuple[float, str]:
    form = f'{{"position":{_VECTOR},"orientation":{_QUATERNION}}}'
    some = ",".join(form % tuple(pose) for pose in poses[:: math.ceil(len(poses) / _MOST_PATH_POSES)])
    return _stamped(float(path["time_s"][0]), f'"frame_id":"{_WORLD}","poses":[{some}]')


def _fixes(path: Track, body: str) -> Messages:
    form = f'"frame_id":"{body}","latitude":%.9f,"longitude":%.9f,"altitude":%.3f,'
    form += '"position_covariance":[0,0,0,0,0,0,0,0,0],"position_covariance_type":0'
    rows = np.column_stack([path[name] for name in ("time_s", "latitude", "longitude", "altitude_m")]).tolist()
    return (_stamped(row[0], form % tuple(row[1:])) for row in rows)


def _samples(track: Track) -> Messages:
    """JSON has no NaN. Filling in a form is several times faster than encoding each sample."""
    order = np.argsort(track["time_s"], kind="stable")
    values = np.column_stack(list(track.values()))[order]
    fields = [json.dumps(name).replace("%", "%%") + ":%.12g" for name in track]
    form, wholes = "{" + ",".join(fields) + "}", np.isfinite(values.sum(axis=1)).tolist()
    for time_s, row, whole in zip(track["time_s"][order].tolist(), values.tolist(), wholes, strict=True):
        if whole:
            yield time_s, form % tuple(row)
        else:
            yield time_s, json.dumps({name: each for name, each in zip(track, row, strict=True) if math.isfinite(each)})


def _pictures(video: Video) -> Messages:
    """The stored H.264 as it is. Foxglove takes Annex B with no B-frames, and a recording has none."""
    import av
    from av.bitstream import BitStreamFilterContext

    copied = 0
    with suppress(av.FFmpegError, OSError), video.path.open("rb") as file, av.open(file, "r", "mp4") as container:
        annex_b = BitStreamFilterContext("h264_mp4toannexb", container.streams.video[0])
        packets = (each for packet in container.demux(video=0) if packet.size for each in annex_b.filter(packet))
        for time_s, packet in zip(video.time_s.tolist(), packets, strict=False):
            data = base64.b64encode(bytes(packet)).decode()
            yield _stamped(time_s, f'"frame_id":"camera","format":"h264","data":"{data}"')
            copied += 1
    if copied < len(video):
        raise InputError(f"{video.path} is missing or damaged: it gives {copied} of its {len(video)} frames.")
