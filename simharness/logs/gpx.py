"""GPX tracks, from phones, watches and flight apps."""

from xml.etree.ElementTree import Element

from recognizers.contract import Track
from simharness.errors import InputError
from simharness.logs import markup
from simharness.logs.samples import checked, collector_paused, dated_track
from simharness.logs.source import Source, numbered

FORMAT = "GPX"

# GPX 1.0 defines these. The extensions of 1.1 are left alone, since their units vary with the writer.
_CHANNELS = {"altitude_m": "ele", "ground_speed_mps": "speed", "track_deg": "course"}


def recognizes(source: Source) -> bool:
    return markup.root_name(source) == "gpx"


@collector_paused()
def read(source: Source) -> dict[str, Track]:
    root, cut_off = markup.parse(source)
    space = root.tag.removesuffix(markup.local_name(root))
    paths = [list(path.iter(f"{space}trkpt")) for path in root.findall(f"{space}trk")]
    if cut_off and paths:  # a logger that lost power: all but the last point are whole
        del paths[-1][-1:]
    tracks = [track for points in paths if points and (track := _track(source, points, space))]
    if not tracks and cut_off:
        raise InputError(f"{source.path} is cut off before its first whole point. Export or copy it again.")
    if cut_off:
        source.notes.append("The file is cut off, and was read as far as its last whole point.")
    untimed = any(paths) and root.find(f".//{space}trkpt/{space}time") is None
    if not tracks and (untimed or root.find(f"{space}rte") is not None):
        raise InputError(f"{source.path} holds a route without times. Export the recorded track, not the plan.")
    holds = "waypoints but no track" if root.find(f"{space}wpt") is not None else "no track point with a fix"
    return checked(source, numbered(source.stem, tracks), holds)


def _track(source: Source, points: list[Element], space: str) -> Track | None:
    def texts(name: str) -> list[str | None]:
        tag = space + name
        return [point.findtext(tag) for point in points]

    points = [point for point, fix in zip(points, texts("fix"), strict=True) if fix != "none"]
    channels = {
        "latitude": markup.numbers(source, [point.get("lat") for point in points], "lat"),
        "longitude": markup.numbers(source, [point.get("lon") for point in points], "lon"),
        **{channel: markup.numbers(source, texts(name), name) for channel, name in _CHANNELS.items()},
    }
    return dated_track(source, markup.times_s(source, texts("time")), channels)
