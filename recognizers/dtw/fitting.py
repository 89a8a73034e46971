"""From a few labelled examples to templates, each with the radius within which a flight counts as like it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from recognizers.augmentation import mirrored_label
from recognizers.clips import NONE, Clip, cleaned, clips_of, spans_of
from recognizers.contract import Floats, Track
from recognizers.dtw.matching import Matcher
from recognizers.dtw.outline import VECTORS, WHOLE, Path, shapes_of
from recognizers.dtw.rates import HOVER, SHAPE, aspect_of, rates_of
from recognizers.dtw.variants import foils, ways_of
from recognizers.learning import LabelledFlight, Model, Training, TrainingError
from recognizers.learning.contract import seed_of
from recognizers.scale import scale_of
from recognizers.vocabulary import UNSCORED, tier_of

if TYPE_CHECKING:
    from recognizers.dtw import Dtw

_LEAST_SAMPLES = {SHAPE: 12, HOVER: 4, "vertical": 4, "lateral": 6}
_IN_ANY_PLANE = ("orbit", "figure_eight")  # by the vocabulary, for a quadrotor
# These were chosen on simulated flights, by segment F1.
_FOILS_WITHIN = 3  # of the aimless shapes come nearer than "chance"
_CHANCE_RANGE = (0.03, 0.3)
_SHARE_OF_CHANCE = {False: 0.35, True: 0.7}  # a shape's radius, outdoors and indoors
_CROWDING = 0.15  # the power of a class's number of examples by which their radii shrink
_RATE_RADIUS = 0.3  # a little over the squared distance from level flight to the limit of a climb


class Example(NamedTuple):
    clip: Clip
    track: Track
    indoors: bool


def fitted(settings: "Dtw", flights: Sequence[LabelledFlight], training: Training) -> Model:
    examples = _chosen(settings, flights, training)
    classes = sorted({each.clip.label for each in examples})
    if missing := [name for name in settings.labels_wanted if name not in classes]:
        raise TrainingError(f"These flights have no usable example of {missing[0]}. {_usable(classes)}")
    if not examples:
        raise TrainingError(f"These flights have no usable example. {_usable(classes)}")
    if len({each.indoors for each in examples}) > 1:
        raise TrainingError("The examples are of both aeroplanes and quadrotors. Train a model for each.")
    indoors, templates = examples[0].indoors, defaultdict(list)
    for example in examples:
        for label, template in _templates(example, settings.mirror):
            if label in classes:
                templates[aspect_of(label)].append((classes.index(label), template))
    arrays: dict[str, Floats] = {}
    counts = np.unique([each.clip.label for each in examples], return_counts=True)[1]
    for aspect, own in templates.items():
        places, values = map(np.array, zip(*own, strict=True))
        radii = np.full(len(own), _RATE_RADIUS)
        if aspect == SHAPE:
            radii = _radii(settings, values, indoors) / counts[places] ** _CROWDING
        arrays |= {f"{aspect}.templates": values, f"{aspect}.classes": places, f"{aspect}.radii": radii}
    clips = [each.clip for each in examples]
    listed = [[clip.label, clip.flight, float(clip.start_s), float(clip.end_s)] for clip in clips]
    paths = [Path.of(each.track) for each in examples if aspect_of(each.clip.label) == SHAPE]
    straightest = max((float(path.straightness(WHOLE)[0]) for path in paths), default=0.0)
    facts = {"classes": classes, "spans": spans_of(clips), "indoors": indoors, "straightest": straightest}
    return Model(arrays, facts | {"examples": listed})


def _usable(classes: Sequence[str]) -> str:
    need = f"A pattern needs {_LEAST_SAMPLES[SHAPE]} positions with no gap, and a quadrotor's turns are not learned."
    return f"{need} They have {', '.join(classes)}." if classes else need


def _chosen(settings: "Dtw", flights: Sequence[LabelledFlight], training: Training) -> list[Example]:
    """Of each class, some at random. Flights are read again for those, so that only their labels are ever all held."""
    found = defaultdict(list)
    for number, flight in enumerate(flights):
        names = set(settings.labels_wanted or {each.label for each in flight.labels} - {UNSCORED, NONE})
        for tier in sorted({tier_of(name) for name in names}) if flight.track else ():
            for clip in clips_of(flight, sorted(name for name in names if tier_of(name) == tier)):
                found[clip.label].append((seed_of(training.seed, clip.flight, float(clip.start_s)), number, clip))
        training.progress("Reading labels", number + 1, len(flights))
    examples: list[Example] = []
    for _, own in sorted(found.items()):
        tried = (_example(flights[number], clip) for _, number, clip in sorted(own)[: 20 * settings.examples])
        examples += islice(filter(None, tried), settings.examples)
    return examples


def _example(flight: LabelledFlight, clip: Clip) -> Example | None:
    indoors, aspect = scale_of(flight.track, flight.kind).indoors, aspect_of(clip.label)
    track = clip.of(cleaned(flight.track, "quadrotor" if indoors else flight.kind))
    if len(track["time_s"]) < _LEAST_SAMPLES[aspect] or track["after_gap"][1:].any():
        return None
    is_described = Path.of(track).length_m > 0.0 if aspect == SHAPE else aspect in rates_of(track, indoors)
    return Example(clip, track, indoors) if is_described else None


def _templates(example: Example, mirror: bool) -> Iterator[tuple[str, Floats]]:
    label, aspect = example.clip.label, aspect_of(example.clip.label)
    if aspect == SHAPE:
        ways = np.array(list(ways_of(Path.of(example.track), example.indoors and label in _IN_ANY_PLANE)))
        yield from ((label, shape) for shape in shapes_of(ways))
        yield from ((mirrored_label(label), shape) for shape in shapes_of(ways * [-1, 1, 1]) if mirror)
    else:
        yield label, (rates := rates_of(example.track, example.indoors)[aspect])
        if mirror and aspect == "lateral":
            yield mirrored_label(label), -rates


def _radii(settings: "Dtw", templates: Floats, indoors: bool) -> Floats:
    """One example says nothing of its class's spread, but aimless flight shows how near chance alone comes."""
    chance, (least, most) = [], _CHANCE_RANGE
    for template in templates:
        matcher = Matcher(template[None], VECTORS, settings.band, settings.penalty)
        nearest = np.sort(matcher.matches(foils(indoors), np.array([most]), 10 * _FOILS_WITHIN).distances)
        chance.append(max(nearest[_FOILS_WITHIN], least) if len(nearest) > _FOILS_WITHIN else most)
    return np.asarray(_SHARE_OF_CHANCE[indoors] * np.array(chance))
