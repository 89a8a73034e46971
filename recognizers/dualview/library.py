"""Which clips make up a maneuver library."""

from collections.abc import Collection, Iterable, Iterator

from recognizers.clips import Clip, clips_of
from recognizers.clips.cutting import LEAST_SAMPLES
from recognizers.contract import Track
from recognizers.learning import LabelledFlight
from recognizers.vocabulary import LABELS, UNSCORED, matches

PAPERS_CLASSES = ("climb", "descent", "left_turn", "right_turn", "loiter")


def usual_classes(labels: Iterable[str]) -> list[str]:
    """Those of the paper's five that occur among these labels, and then the user's own."""
    labels = set(labels)
    papers = [name for name in PAPERS_CLASSES if any(matches(name, label) for label in labels)]
    return papers + sorted(labels - {*LABELS, *PAPERS_CLASSES, UNSCORED, "none"})


def is_drawable(clip: Track) -> bool:
    return len(clip["time_s"]) >= LEAST_SAMPLES and not clip["after_gap"][1:].any()


def drawable_clips(flight: LabelledFlight, classes: Collection[str]) -> Iterator[tuple[Clip, Track]]:
    """Each with its samples. The flight's track has been `cleaned`."""
    return ((clip, own) for clip in clips_of(flight, classes) if is_drawable(own := clip.of(flight.track)))
