"""Windows cut from labelled flights, and batches of them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from recognizers.augmentation import mirrored_label
from recognizers.clips import Clip, cleaned, clips_of
from recognizers.contract import Track
from recognizers.learning import LabelledFlight
from recognizers.learning.contract import seed_of
from recognizers.learning.files import Arrays
from recognizers.learning.wear import log_uniform, worn
from recognizers.mmts.maps import Raster, picture_of
from recognizers.mmts.series import CHANNELS, series_of, turned_rad
from recognizers.mmts.settings import Settings
from recognizers.thresholds import QUADROTOR
from recognizers.vocabulary import UNSCORED, tier_of

IGNORED = -100  # torch's mark for a point that teaches nothing
_LEAST_SAMPLES = 8
_MOSTLY = 0.8  # of a maneuver, for a window to show it
_ENOUGH_TURNING_RAD = 2 * math.tau  # two laps or five lines show a pattern, however long it goes on
_WINDOWS_OF_A_WEAR = 4


class Batch(NamedTuple):
    series: NDArray[Any]
    images: NDArray[np.uint8]
    allowed: NDArray[np.bool_]  # the classes that are right answers; the first is `none`
    marks: NDArray[Any]  # the class of each token


def inputs_of(clips: Sequence[Track], settings: Settings, raster: Raster | None) -> tuple[NDArray[Any], NDArray[Any]]:
    """The sequences and the images, which are empty for a network that reads none."""
    size = settings.image_size * settings.reads_image
    series = np.empty((len(clips), len(CHANNELS), settings.points), np.float32)
    images = np.empty((len(clips), size, size, 3), np.uint8)
    for row, clip in enumerate(clips):
        series[row] = series_of(clip, settings.points)
        images[row] = picture_of(clip, size, raster) if size else 0
    return series, images


@dataclass(frozen=True)
class Cutter:
    """Makes a `Batch` of some flights' windows, with the class and length of each of their clips."""

    settings: Settings
    raster: Raster | None
    windows: int  # of a flight

    def __call__(self, flights: Sequence[LabelledFlight]) -> Arrays:
        classes, lengths = list(self.settings.patterns), []
        lessons: list[tuple[Track, Any, Any]] = []
        for flight in flights:
            track = cleaned(flight.track, flight.kind) if flight.track else {"time_s": np.empty(0)}
            if len(track["time_s"]) >= _LEAST_SAMPLES:
                clips = [each for each in clips_of(flight, classes) if each.end_s > each.start_s]
                lengths += [(classes.index(each.label), each.end_s - each.start_s) for each in clips]
                lessons += self._lessons(flight, track, clips)
        tracks, allowed, marks = zip(*lessons, strict=True) if lessons else ((), (), ())
        batch = Batch(
            *inputs_of(tracks, self.settings, self.raster),
            np.array(allowed, bool).reshape(-1, len(classes) + 1),
            np.array(marks, np.int16).reshape(-1, self.settings.points // self.settings.patch),
        )
        return batch._asdict() | {"lengths": np.array(lengths, float).reshape(-1, 2)}

    def _lessons(self, flight: LabelledFlight, track: Track, clips: Sequence[Clip]) -> Iterator[tuple[Track, Any, Any]]:
        random, tiers = np.random.default_rng(seed_of(flight.name)), set(map(tier_of, self.settings.patterns))
        doubts = [each for each in flight.labels if each.label == UNSCORED and each.tier in tiers]
        # Maneuvers of other names are the hardest examples of `none`.
        anchors = [(each.start_s, each.end_s) for each in flight.labels if each.tier in tiers] + [
            (each.start_s, each.end_s) for each in clips
        ]
        first_s, last_s, seen = track["time_s"][0], track["time_s"][-1], track
        for number in range(self.windows):
            if number % _WINDOWS_OF_A_WEAR == 0 and number and self.settings.augment and flight.kind != QUADROTOR:
                seen = _worn(track, random)
            span_s = _drawn(anchors, first_s, last_s, random) if number else (first_s, last_s)
            window = Clip(flight.name, "", *span_s).of(seen)
            if len(window["time_s"]) >= _LEAST_SAMPLES and not any(
                each.start_s < span_s[1] and each.end_s > span_s[0] for each in doubts
            ):
                yield window, *self._answers(window, clips)

    def _answers(self, window: Track, clips: Sequence[Clip]) -> tuple[Any, Any]:
        """Too small a part of a maneuver may be given its name or none."""
        classes, (start_s, end_s) = list(self.settings.patterns), window["time_s"][[0, -1]]
        tokens = self.settings.points // self.settings.patch
        middles_s = start_s + (np.arange(tokens) + 0.5) / tokens * (end_s - start_s)
        shown, touched, marks = np.zeros(len(classes) + 1, bool), np.arange(len(classes) + 1) == 0, np.zeros(tokens)
        for clip in clips:
            share = (min(clip.end_s, end_s) - max(clip.start_s, start_s)) / (clip.end_s - clip.start_s)
            if share > 0:
                place = classes.index(clip.label) + 1
                is_shown = share >= _MOSTLY or turned_rad(clip.of(window)) >= _ENOUGH_TURNING_RAD
                (shown if is_shown else touched)[place] = True
                marks[(middles_s >= clip.start_s) & (middles_s <= clip.end_s)] = place if is_shown else IGNORED
        return shown if shown.any() else touched, marks


def _drawn(
    anchors: Sequence[tuple[float, float]], first_s: float, last_s: float, random: Generator
) -> tuple[float, float]:
    """Mostly around a maneuver, and otherwise anywhere."""
    if anchors and random.random() < 0.75:
        start_s, end_s = anchors[int(random.integers(len(anchors)))]
        spare_s = (end_s - start_s) * (log_uniform(random, 0.6, 6.0) - 1.0)
        before_s = spare_s * random.uniform(-0.1, 1.1)
        return start_s - before_s, end_s + spare_s - before_s
    if anchors and random.random() < 0.3:
        length_s = np.ptp(anchors[int(random.integers(len(anchors)))]) * random.uniform(1.0, 3.0)
    else:
        length_s = (last_s - first_s) * log_uniform(random, 0.12, 1.0)
    start_s = first_s + random.random() * (last_s - first_s - length_s)
    return start_s, start_s + length_s


def _worn(track: Track, random: Generator) -> Track:
    local = dict(cleaned(worn({name: track[name] for name in ("time_s", "east_m", "north_m", "altitude_m")}, random)))
    if "latitude" in track:
        for name in ("latitude", "longitude"):
            local[name] = np.interp(local["time_s"], track["time_s"], np.unwrap(track[name], period=360.0))
    return local


class Lessons:
    """The windows of many blocks of flights, which stay in their blocks so that no image is held twice."""

    def __init__(self, blocks: Sequence[Arrays], settings: Settings) -> None:
        self._blocks, self._settings = blocks, settings
        self._places = [(block, row) for block in blocks for row in range(len(block["allowed"]))]
        self._mirrors = all(mirrored_label(name) == name for name in settings.patterns)

    def __len__(self) -> int:
        return len(self._places)

    def counts(self) -> NDArray[np.intp]:
        """How many windows have each class as their one right answer."""
        allowed = np.concatenate([block["allowed"] for block in self._blocks])
        return allowed[allowed.sum(axis=1) == 1].sum(axis=0)  # type: ignore[no-any-return]

    def clips(self) -> list[Clip]:
        lengths = np.concatenate([block["lengths"] for block in self._blocks])
        return [Clip("", self._settings.patterns[int(place)], 0.0, length_s) for place, length_s in lengths]

    def batch(self, numbers: Any) -> Batch:
        places = [self._places[number] for number in numbers]
        return Batch(*(np.stack([block[name][row] for block, row in places]) for name in Batch._fields))

    def drawn(self, random: Generator) -> Batch:
        batch = self.batch(random.integers(len(self), size=self._settings.batch))
        for series, image in zip(batch.series, batch.images, strict=True) if self._settings.augment else ():
            vary(series, image, int(random.integers(4)), self._mirrors and random.random() < 0.5)
        return batch


def vary(series: NDArray[Any], image: NDArray[np.uint8], quarters: int, mirror: bool) -> None:
    """Turn both inputs to the left and then swap east and west, in place. That costs far less than drawing anew."""
    for _ in range(quarters):
        series[:4] = series[[1, 0, 3, 2]]
        series[0:4:2] *= -1
    series[0:5:2] *= -1 if mirror else 1
    image[:] = np.rot90(image, quarters)[:, :: -1 if mirror else 1]
