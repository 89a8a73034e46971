"""What is learned from: each labelled clip, and windows round it such as a live stream will look at."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from recognizers.clips import NONE, Clip, clips_of
from recognizers.clips.cutting import LEAST_SAMPLES
from recognizers.contract import images_of
from recognizers.learning import LabelledFlight
from recognizers.learning.contract import Footage, seed_of
from recognizers.learning.files import Arrays
from recognizers.learning.wear import log_uniform
from recognizers.mavr.views import FRAMES, rows_for, views_of
from recognizers.tracker.watcher import shrunk
from recognizers.vocabulary import UNSCORED, tier_of

_SURE, _DOUBTFUL = 0.7, 0.5  # intersection over union, of a window and a clip
_WITHIN = 0.9  # of a window; so much of it inside a clip may be one lap of several
_MOST_UNSCORED = 0.35
_IDLE_S = (2.5, 8.0)  # the shortest stretch without a maneuver that is an example, and the longest piece of one
_MOST_IDLE = 8  # pieces of one stretch
_LENGTHS = (0.35, 2.0)  # of a window, in that of its clip


class Window(NamedTuple):
    start_s: float
    end_s: float
    allowed: frozenset[str]  # the answers that are right


def clips_in(flight: LabelledFlight, classes: Sequence[str]) -> list[Clip]:
    """Those that the video shows."""
    if not flight.video:
        return []
    clips = clips_of(flight._replace(track={}), classes)
    return [clip for clip in clips if len(_rows_in(flight.video, clip.start_s, clip.end_s)) >= LEAST_SAMPLES]


def windows_in(flight: LabelledFlight, classes: Sequence[str], count: int) -> Iterator[Window]:
    """`count` further windows for each maneuver. They follow from the flight's name alone."""
    random, clips = np.random.default_rng(seed_of(flight.name)), clips_in(flight, classes)
    tiers = {tier_of(name) for name in classes}
    unscored = [
        Clip(flight.name, UNSCORED, each.start_s, each.end_s)
        for each in flight.labels
        if each.label == UNSCORED and each.tier in tiers
    ]
    for clip in clips:
        if clip.label == NONE:
            yield from _idle(clip, random) if len(clips) == 1 or clip.end_s - clip.start_s > _IDLE_S[0] else ()
            continue
        yield Window(clip.start_s, clip.end_s, frozenset({clip.label}))
        for _ in range(count):
            half_s = log_uniform(random, *_LENGTHS) * (clip.end_s - clip.start_s) / 2
            middle_s = random.uniform(clip.start_s - half_s / 2, clip.end_s + half_s / 2)
            start_s, end_s = np.clip([middle_s - half_s, middle_s + half_s], *flight.video.time_s[[0, -1]])  # type: ignore[union-attr]
            if sum(_shared_s(each, start_s, end_s) for each in unscored) < _MOST_UNSCORED * (end_s - start_s):
                yield Window(start_s, end_s, _allowed(clips, start_s, end_s))


def _idle(clip: Clip, random: Generator) -> Iterator[Window]:
    pieces = math.ceil((clip.end_s - clip.start_s) / _IDLE_S[1])
    edges_s = np.linspace(clip.start_s, clip.end_s, pieces + 1)
    for piece in random.permutation(pieces)[:_MOST_IDLE]:
        yield Window(edges_s[piece], edges_s[piece + 1], frozenset({NONE}))


def _allowed(clips: Sequence[Clip], start_s: float, end_s: float) -> frozenset[str]:
    allowed, length_s = {NONE}, end_s - start_s
    for clip in (each for each in clips if each.label != NONE):
        shared_s = _shared_s(clip, start_s, end_s)
        overlap = shared_s / (length_s + clip.end_s - clip.start_s - shared_s)
        if overlap >= _SURE:
            return frozenset({clip.label})
        if overlap > _DOUBTFUL or shared_s > _WITHIN * length_s:
            allowed.add(clip.label)
    return frozenset(allowed)


def _shared_s(clip: Clip, start_s: float, end_s: float) -> float:
    return max(min(clip.end_s, end_s) - max(clip.start_s, start_s), 0.0)


def _rows_in(video: Footage, start_s: float, end_s: float) -> NDArray[np.intp]:
    """But for those of a paused simulator, which share one time."""
    time_s = video.time_s
    return np.flatnonzero((start_s <= time_s) & (time_s <= end_s) & (np.diff(time_s, prepend=-np.inf) > 0.0))


def examples_of(flights: Sequence[LabelledFlight], classes: Sequence[str], count: int, size: int, crop: bool) -> Arrays:
    """`views` and `allowed`, with a row for each window."""
    seen = [
        each
        for flight in flights
        if flight.video
        for each in _viewed(flight.video, list(windows_in(flight, classes, count)), size, crop)
    ]
    allowed = [[name in window.allowed for name in classes] for window, _ in seen]
    return {
        "views": np.array([views for _, views in seen], np.uint8).reshape(-1, 6, FRAMES, size, size),
        "allowed": np.array(allowed, bool).reshape(-1, len(classes)),
    }


def _viewed(video: Footage, windows: list[Window], size: int, crop: bool) -> Iterator[tuple[Window, NDArray[np.uint8]]]:
    """The video is decoded once, and a frame is kept only until the last window that needs it."""
    spans = [
        (each, rows) for each in windows if len(rows := _rows_in(video, each.start_s, each.end_s)) >= LEAST_SAMPLES
    ]
    spans.sort(key=lambda span: span[1][-1])
    needs = [rows[rows_for(video.time_s[rows])].ravel().tolist() for _, rows in spans]
    last_use = {row: place for place, needed in enumerate(needs) for row in needed}
    frames = enumerate(image for chunk in video.chunks() for image in images_of(chunk))
    kept: dict[int, NDArray[np.uint8]] = {}
    for place, ((window, rows), needed) in enumerate(zip(spans, needs, strict=True)):
        while not kept.keys() >= set(needed):
            row, image = next(frames)
            if row in last_use:
                kept[row] = shrunk(image)
        yield window, views_of(video.time_s[rows], [kept[row] for row in needed], size, crop)
        kept = {row: picture for row, picture in kept.items() if last_use[row] > place}
