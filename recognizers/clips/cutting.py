"""The labelled clips in a flight."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from recognizers.cleaning import FIX, Cleaner, Records
from recognizers.contract import Floats, Track
from recognizers.learning import LabelledFlight
from recognizers.thresholds import QUADROTOR
from recognizers.vocabulary import TIERS, UNSCORED, Segment, matches, tier_of

NONE = "none"  # the class of a clip that shows none of the others
LEAST_SAMPLES = 4  # in a clip that a recognizer is shown
_MOST_MIXED = 0.3  # of a clip's time, under a class of a higher tier
_RANKS = {tier: rank for rank, tier in enumerate(TIERS)}


class Clip(NamedTuple):
    flight: str
    label: str
    start_s: float
    end_s: float

    def of(self, track: Track) -> Track:
        rows = slice(
            np.searchsorted(track["time_s"], self.start_s), np.searchsorted(track["time_s"], self.end_s, "right")
        )
        return {name: values[rows] for name, values in track.items()}


def clips_of(flight: LabelledFlight, classes: Collection[str]) -> Iterator[Clip]:
    """Each segment of these classes and, if `none` is one, each stretch without any.

    A pattern outranks a turn, and a turn a slope: the turns of an orbit are no clips of their own. Nor
    are those of a borderline orbit. Time that a person left unlabelled, which has no confidence, outranks nothing.
    """
    tiers = {tier_of(name) for name in classes if name != NONE}
    unscored = [each for each in flight.labels if each.label == UNSCORED and each.tier in tiers]
    named = [(each, name) for each in flight.labels if (name := class_of(each.label, classes))]
    rivals = [each for each, _ in named if each.label != "straight"] + [each for each in unscored if each.confidence]
    for segment, name in named:
        above = [other for other in rivals if _RANKS[other.tier] > _RANKS[segment.tier]]
        if sum(_shared_s(segment, other) for other in above) <= _MOST_MIXED * (segment.end_s - segment.start_s):
            yield Clip(flight.name, name, segment.start_s, segment.end_s)
    time_s = flight.video.time_s if flight.video and not flight.track else flight.track.get("time_s", ())
    if NONE in classes and len(time_s):
        taken = [each for each, _ in named] + unscored
        free_s = float(np.nanmin(time_s))
        for start_s, end_s in [*sorted((each.start_s, each.end_s) for each in taken), (float(np.nanmax(time_s)),) * 2]:
            if start_s > free_s:
                yield Clip(flight.name, NONE, free_s, start_s)
            free_s = max(free_s, end_s)


def class_of(label: str, classes: Collection[str]) -> str | None:
    return label if label in classes else next((name for name in classes if matches(name, label)), None)


def _shared_s(one: Segment, other: Segment) -> float:
    return max(min(one.end_s, other.end_s) - max(one.start_s, other.start_s), 0.0)


def cleaner_for(kind: str | None) -> Cleaner:
    return Cleaner(0.075, hovers=True) if kind == QUADROTOR else Cleaner()


def track_of(fixes: Records, in_degrees: bool) -> dict[str, Floats]:
    """With `east_m` and `north_m` from the flight's first fix, and `after_gap`. An altitude spike is NaN."""
    track = {name: fixes[name].astype(float) for name in ("time_s", "east_m", "north_m", "altitude_m", "after_gap")}
    return track | (
        {"latitude": fixes["given_north"].copy(), "longitude": fixes["given_east"].copy()} if in_degrees else {}
    )


def cleaned(track: Track, kind: str | None = None, channels: Collection[str] = ()) -> Track:
    """A whole flight as the adapter shows it to a recognizer, with those of these channels that it has."""
    cleaner = cleaner_for(kind)
    fixes = np.concatenate([cleaner.push(track), cleaner.close()], dtype=FIX)
    return track_of(fixes, "latitude" in track) | {
        name: track[name][fixes["sample"]] for name in channels if name in track
    }
