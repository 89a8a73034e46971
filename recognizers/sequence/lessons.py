"""Labelled flights as what the networks learn from: worn, mirrored, stretched and cut in many ways."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from recognizers.augmentation import mirrored, mirrored_label
from recognizers.contract import Floats, Singles, Track
from recognizers.geodesy import local_m
from recognizers.learning import LabelledFlight
from recognizers.learning.contract import seed_of
from recognizers.learning.files import Arrays
from recognizers.learning.wear import log_uniform, wander, worn
from recognizers.scale import Scale, scale_of
from recognizers.sequence.cells import NO_ALTITUDE
from recognizers.sequence.description import INSTRUMENTS, Stretch, whole_stretches
from recognizers.sequence.reading import TIERS_OF
from recognizers.vocabulary import GROUPS, LABELS, UNSCORED, Segment

IGNORED, NONE = -1, 0
# Stretching a flight moves its turns and climbs across their limits, so then it teaches only patterns.
VARIETIES = ("whole", "stretched", "clips", "stretched")
_CLIPS = 3
_MOST_CELLS = 600  # of one lesson: more flights teach more than longer ones do
# The turning after which a pattern that is cut short is one all the same.
_ENOUGH_DEG = {"orbit": 315, "hold": 365, "circuit": 345, "figure_eight": 600, "s_turns": 500, "survey": 900}
_AT_ONCE = ("spin", "hover")


class Lesson(NamedTuple):
    """One unbroken sequence, with a row for each step."""

    features: NDArray[np.float16]
    targets: NDArray[np.int16]  # a column for each tier
    seconds: NDArray[np.float32]
    turned_deg: NDArray[np.float32]


def cut_short(label: str, share: float, turned_deg: float) -> bool | None:
    """Whether this share of a pattern's time, with so much turning, is still that pattern. None if that is moot."""
    if label in _AT_ONCE or share >= 0.92 or turned_deg >= _ENOUGH_DEG.get(label, math.inf):
        return True
    return False if share < 0.75 and turned_deg < (250.0 if label in _ENOUGH_DEG else 170.0) else None


def lessons_in(seed: int, copies: int, flights: Sequence[LabelledFlight]) -> Arrays:
    """Several lessons from each flight, joined into a few arrays. Targets count within `labels`, from 1."""
    labels: dict[str, int] = {}
    lessons: defaultdict[str, list[Lesson]] = defaultdict(list)
    for flight in flights:
        if len(flight.track.get("time_s", ())) < 2 or not flight.labels:
            continue
        for segment in flight.labels:
            for label in (segment.label, _opposite(segment.label)):
                labels.setdefault(label, len(labels) + 1)
        scale, track = scale_of(flight.track, flight.kind), _local(flight.track)
        for copy in range(copies if len(track["time_s"]) > 1 else 0):
            random = np.random.default_rng(seed_of(seed, flight.name, copy))
            for name, lesson in _lessons(
                flight._replace(track=track), scale, VARIETIES[copy % len(VARIETIES)], labels, random
            ):
                lessons[f"{scale.name}.{name}"].append(lesson)
    arrays = {"labels": np.frombuffer(json.dumps(list(labels)).encode(), np.uint8)}
    for name, own in lessons.items():
        arrays[f"{name}.ends"] = np.cumsum([len(lesson.seconds) for lesson in own])
        for column, key in enumerate(Lesson._fields):
            arrays[f"{name}.{key}"] = np.concatenate([lesson[column] for lesson in own])
    return arrays


def labels_in(block: Arrays, name: str) -> set[str]:
    """Those that the network `name` meets in a block."""
    labels = json.loads(block["labels"].tobytes())
    return {labels[number - 1] for number in np.unique(block.get(f"{name}.targets", ())) if number > 0}


def unpacked(block: Arrays, name: str, classes: Sequence[Sequence[str]]) -> list[Lesson]:
    """The lessons for one network, whose targets count within each tier's `classes`."""
    if f"{name}.ends" not in block:
        return []
    features, targets, *rest = (block[f"{name}.{key}"] for key in Lesson._fields)
    labels, targets = json.loads(block["labels"].tobytes()), targets.copy()
    for column, own in enumerate(classes):
        numbers = [NONE, *(own.index(label) + 1 if label in own else IGNORED for label in labels), IGNORED]
        targets[:, column] = np.array(numbers)[targets[:, column]]
    parts = (np.split(each, block[f"{name}.ends"][:-1]) for each in (features, targets, *rest))
    return [Lesson(*each) for each in zip(*parts, strict=True)]


def _opposite(label: str) -> str:
    return mirrored_label(label) if label in LABELS else label


def _local(track: Track) -> Track:
    place = ("longitude", "latitude") if "latitude" in track else ("east_m", "north_m")
    rows = np.flatnonzero(np.isfinite(track["time_s"] + track[place[0]] + track[place[1]]))
    rows = rows[np.unique(track["time_s"][rows], return_index=True)[1]]
    east, north = track[place[0]][rows], track[place[1]][rows]
    east_m, north_m = local_m(north, east) if "latitude" in track else (east, north)
    further = {name: track[name][rows] for name in ("time_s", "altitude_m", *INSTRUMENTS) if name in track}
    return {"east_m": east_m, "north_m": north_m, "altitude_m": np.full(len(rows), math.nan), **further}


def _lessons(
    flight: LabelledFlight, scale: Scale, variety: str, numbers: dict[str, int], random: Generator
) -> Iterator[tuple[str, Lesson]]:
    track, labels = flight.track, list(flight.labels)
    # A user's own label may have a side that its name does not show.
    if random.random() < 0.5 and all(each.label in (*LABELS, *GROUPS, UNSCORED) for each in labels):
        track, labels = mirrored(track), [each._replace(label=_opposite(each.label)) for each in labels]
    if variety == "stretched":
        track, labels = _stretched(track, labels, scale, random)
    for _ in range(_CLIPS if variety == "clips" else 1):
        # A clip is cut out of what the logger left.
        seen = track if scale.indoors else worn(track, random, 0.8 if variety == "clips" else 0.5)
        if variety == "clips" or (variety == "stretched" and random.random() < 0.4):
            tier = random.choice(["lateral", "lateral", "vertical"]) if variety == "clips" else "pattern"
            seen = _cut(seen, [each for each in labels if each.tier == tier], scale, random)
        for name, steps, edges_s, turned_deg in _described(seen, flight.kind, scale):
            if len(steps) > 3 and (name, variety) != ("states", "stretched"):
                targets = np.stack([_targets(labels, tier, edges_s, turned_deg, numbers) for tier in TIERS_OF[name]], 1)
                lesson = Lesson(steps.astype("f2"), targets, np.diff(edges_s).astype("f4"), turned_deg.astype("f4"))
                lesson = _of_states(lesson, scale, random) if name == "states" else lesson
                if (lesson.targets != IGNORED).any():
                    yield name, lesson


def _described(track: Track, kind: str | None, scale: Scale) -> Iterator[tuple[str, Singles, Floats, Floats]]:
    """For each stretch and network: its name, the features, the steps' edges in seconds, and the turning so far."""
    for fixes, instruments in whole_stretches(track, scale):
        stretch = Stretch(fixes, kind, scale)
        (cells, pieces), last = stretch.extend(fixes, instruments), stretch.finish()[1]
        for name, parts in (("states", [cells]), ("patterns", [pieces, last])):
            features, ends_s, turned_deg = (np.concatenate(column) for column in zip(*parts, strict=True))
            yield name, features, np.concatenate([[stretch.start_s], ends_s]) * scale.second_s, turned_deg


def _of_states(lesson: Lesson, scale: Scale, random: Generator) -> Lesson:
    if not scale.indoors:  # there the ground is found by rule
        lesson.targets[lesson.targets == NONE] = IGNORED
    lesson.targets[lesson.features[:, NO_ALTITUDE] > 0, 0] = IGNORED
    start = max(min(int(random.integers(-_MOST_CELLS // 2, len(lesson.seconds))), len(lesson.seconds) - _MOST_CELLS), 0)
    return Lesson(*(each[start : start + _MOST_CELLS].copy() for each in lesson))  # type: ignore[arg-type]


def _cut(track: Track, labels: Sequence[Segment], scale: Scale, random: Generator) -> Track:
    """To one maneuver with little or nothing round it, or anywhere."""
    time_s, own = track["time_s"], [each for each in labels if each.label not in (UNSCORED, "straight", "level")]
    if own and random.random() < 0.75:
        _, _, _, start_s, end_s, *_ = own[random.integers(len(own))]
        early, late = (end_s - start_s) * random.uniform(-0.035, random.choice([0.03, 0.2]), 2)
        start_s, end_s = start_s - early, end_s + late
    else:
        start_s = random.uniform(time_s[0], time_s[-1])
        end_s = start_s + log_uniform(random, 25.0, 400.0) * scale.second_s
    rows = (time_s >= start_s) & (time_s <= end_s)
    return {name: values[rows] for name, values in track.items()}


def _stretched(track: Track, labels: Sequence[Segment], scale: Scale, random: Generator) -> tuple[Track, list[Segment]]:
    """Larger or smaller, faster or slower, a little out of shape, and less steady in height."""
    slower = log_uniform(random, 0.7, 1.5)
    larger, longer = slower * log_uniform(random, 0.8, 1.25), log_uniform(random, 1.0, 1.3 if scale.indoors else 1.12)
    places_m = (track["east_m"] + 1j * track["north_m"]) * np.exp(1j * random.uniform(0.0, math.tau)) * larger
    time_s, altitude_m = track["time_s"] * slower, track["altitude_m"] * larger
    if not scale.indoors and labels[0].start_s <= track["time_s"][0]:  # it begins in the air
        over_s = log_uniform(random, 20.0, 300.0)
        altitude_m = altitude_m + over_s * log_uniform(random, 0.03, 1.5) * wander(time_s, over_s, random)
    moved = {"time_s": time_s, "east_m": places_m.real * longer, "north_m": places_m.imag, "altitude_m": altitude_m}
    return moved, [each._replace(start_s=each.start_s * slower, end_s=each.end_s * slower) for each in labels]


def _targets(
    labels: Sequence[Segment], tier: str, edges_s: Floats, turned_deg: Floats, numbers: dict[str, int]
) -> NDArray[Any]:
    middles_s = 0.5 * (edges_s[1:] + edges_s[:-1])
    targets, before = np.full(len(middles_s), NONE, np.int16), ("", -1)
    for _, _, label, start_s, end_s, *_ in sorted(
        (each for each in labels if each.tier == tier), key=lambda each: each.start_s
    ):
        first, last = np.searchsorted(middles_s, (start_s, end_s))
        if first == last:
            continue
        stands: bool | None = None if label == UNSCORED or label in GROUPS else True
        if stands and tier == "pattern":
            share = (min(end_s, edges_s[-1]) - max(start_s, edges_s[0])) / (end_s - start_s)
            stands = cut_short(label, share, turned_deg[last - 1] - (turned_deg[first - 1] if first else 0.0))
        targets[first:last] = numbers[label] if stands else IGNORED if stands is None else NONE
        if stands and label == before[0] and first - before[1] < 2 < last - first:  # else the two would be found as one
            targets[first - 1 : first + 1] = NONE
        before = label, last
    return targets
