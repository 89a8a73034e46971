"""What the classifiers learn from: the views of labelled clips, and of windows that cut across the labels."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.random import Generator

from recognizers.augmentation import Augmentation, mirrored_label, shifted
from recognizers.clips import Clip, cleaned
from recognizers.clips.cutting import LEAST_SAMPLES, class_of
from recognizers.contract import Floats, Track
from recognizers.dualview.library import drawable_clips, is_drawable
from recognizers.dualview.views import Lens, placed
from recognizers.learning import LabelledFlight
from recognizers.learning.contract import seed_of
from recognizers.learning.files import Arrays
from recognizers.learning.wear import log_uniform, worn
from recognizers.thresholds import QUADROTOR
from recognizers.vocabulary import GROUPS, LABELS, UNSCORED, Segment, matches, tier_of

Augmenting: TypeAlias = Literal["none", "paper", "full"]

_MOST_UNSCORED = 0.25  # of a window, for its tier to teach anything
# With less of a pattern or of a loiter's lap than the first, a window shows none. Up to the second, it is in doubt.
_PART_SEEN = (0.7, 0.85)
_SHARE_NEAR_CLIPS = 0.7  # of the windows


@dataclass(frozen=True)
class Teacher:
    """Gives each example's `curves`, the `shares` of its time under each class, and which of those are `known`."""

    lens: Lens
    classes: tuple[str, ...]
    augmentation: Augmenting
    copies: int
    windows: float  # for each labelled clip
    window_range_s: tuple[float, float]
    seed: int

    def __call__(self, flights: Sequence[LabelledFlight]) -> Arrays:
        examples = [each for flight in flights if flight.track for each in self._examples(flight)]
        if not examples:
            return {}
        columns = zip(("curves", "shares", "known"), zip(*examples, strict=True), strict=True)
        return {name: np.array(values, np.float32) for name, values in columns}

    def _examples(self, flight: LabelledFlight) -> Iterator[tuple[np.ndarray, Floats, Floats]]:
        flight = flight._replace(track=cleaned(flight.track, flight.kind))
        if len(flight.track["time_s"]) < LEAST_SAMPLES:
            return
        random, turning = np.random.default_rng(seed_of(self.seed, flight.name)), _turning(flight.track)
        for copy in range(1 if self.augmentation == "none" else 1 + self.copies):
            own = varied(flight, self.classes, self.augmentation, random) if copy else flight
            clips = list(drawable_clips(own, self.classes))
            # A person who names a clip says that it is nothing else, so there unlabelled time is not unknown.
            labelled = [each for each in own.labels if each.label != UNSCORED or each.confidence > 0]
            for clip, samples in clips:
                yield self.lens.curves(samples), *self._truth(clip, labelled, turning)
            for window in self._windows([clip for clip, _ in clips], own.track["time_s"], random):
                if is_drawable(samples := window.of(own.track)):
                    seen = window._replace(start_s=samples["time_s"][0], end_s=samples["time_s"][-1])
                    if (truth := self._truth(seen, own.labels, turning))[1].any():
                        yield self.lens.curves(samples), *truth

    def _windows(self, clips: Sequence[Clip], time_s: Floats, random: Generator) -> Iterator[Clip]:
        for _ in range(round(self.windows * max(len(clips), 1)) if len(time_s) else 0):
            if clips and random.random() < _SHARE_NEAR_CLIPS:
                _, _, start_s, end_s = clips[int(random.integers(len(clips)))]
                length_s = (end_s - start_s) * log_uniform(random, 0.3, 2.0)
            else:
                start_s, end_s, length_s = time_s[0], time_s[-1], log_uniform(random, *self.window_range_s)
            middle_s = random.uniform(start_s, end_s)
            yield Clip("", "", middle_s - length_s / 2, middle_s + length_s / 2)

    def _truth(self, clip: Clip, labels: Sequence[Segment], turning: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
        shares, doubted = np.zeros(len(self.classes)), dict.fromkeys(map(tier_of, self.classes), 0.0)
        for segment in labels:
            start_s, end_s = max(segment.start_s, clip.start_s), min(segment.end_s, clip.end_s)
            if end_s <= start_s or segment.tier not in doubted:
                continue
            seen = (end_s - start_s) / (segment.end_s - segment.start_s) if segment.tier == "pattern" else 1.0
            if matches(segment.label, "loiter"):
                seen = max(seen, float(np.ptp(np.interp([start_s, end_s], *turning))) / math.tau)
            share = (end_s - start_s) / (clip.end_s - clip.start_s)
            name = class_of(segment.label, self.classes)
            if segment.label == UNSCORED or (name and _PART_SEEN[0] < seen < _PART_SEEN[1]):
                doubted[segment.tier] += share
            elif name and seen >= _PART_SEEN[1]:
                shares[self.classes.index(name)] += share
        return shares, np.array([doubted[tier_of(name)] <= _MOST_UNSCORED for name in self.classes], float)


def varied(flight: LabelledFlight, classes: Sequence[str], how: Augmenting, random: Generator) -> LabelledFlight:
    """A cleaned flight, shifted and thinned as in the paper or, with `full`, also turned, mirrored and worn."""
    # Nothing tells what a user's own maneuver becomes in a mirror.
    symmetric = all(name in (*LABELS, *GROUPS) and mirrored_label(name) in classes for name in classes)
    full, indoors = how == "full", flight.kind == QUADROTOR
    variation = Augmentation(rotate=full, mirror=full and symmetric).draw(random, "", indoors=indoors)
    track: Track = {name: flight.track[name] for name in ("time_s", "east_m", "north_m", "altitude_m")}
    track = shifted(track, -track["east_m"][0], -track["north_m"][0])
    track = variation.of_track(worn(track, random) if full and not indoors else track)
    if "latitude" in flight.track:
        track = {**track, **placed(track, flight.track["latitude"][0], flight.track["longitude"][0])}
    labels = [each._replace(label=mirrored_label(each.label)) if variation.mirror else each for each in flight.labels]
    return flight._replace(track=cleaned(track, flight.kind), labels=labels)


def _turning(track: Track) -> tuple[Floats, Floats]:
    """Times, and the direction of travel in radians, which keeps counting beyond a full turn."""
    direction = np.unwrap(np.arctan2(np.diff(track["east_m"]), np.diff(track["north_m"])))
    return (track["time_s"][1:] + track["time_s"][:-1]) / 2, direction
