"""`dtw`: the nearest template by dynamic time warping, from one example of each class. docs/dtw.md has the method."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from recognizers.clips import ClipRecognizer
from recognizers.contract import Floats, Stream, Track
from recognizers.dtw.fitting import fitted
from recognizers.dtw.matching import Matcher
from recognizers.dtw.outline import POINTS, VECTORS, WHOLE, Path, shapes_of
from recognizers.dtw.rates import HOVER, SHAPE, STEPS, aspect_of, rates_of
from recognizers.dtw.warping import distance
from recognizers.learning import LabelledFlight, Model, Training, TrainingError
from recognizers.learning.settings import check_settings
from recognizers.silent import Silent
from recognizers.thresholds import QUADROTOR, QUADROTOR_THRESHOLDS

__all__ = ["Dtw", "TrainingError", "distance"]

_LIMITS = {"examples": (1, 1000), "band": (0, POINTS), "penalty": (0, 1), "tolerance": (0.01, 100), "pace": (1, 30)}
_RUNG = 1.5  # from one length of window to the next
_SHORTEST_S = {False: 12.0, True: 1.2}  # window, outdoors and indoors
_SPARSEST_S = {False: 140.0, True: 2.0}  # holds enough samples for a rate at the longest step
_RATE_SAMPLES = range(5, 9)  # a window with more leaves rates to a shorter one
_RATE_EXTENT = (0.2, 0.8)  # of a window; a rate is seen while it still fills only most of one
_LEAST_PATH_M = 3.0 * QUADROTOR_THRESHOLDS.least_extent_m  # a hover wanders less
_STRAIGHTER = 0.1  # a part that is straighter than every example by more than this is not compared
_SHORTLIST = 16  # pairs of a part and a template, which are warped
# The parts of a window in which a shape is sought. Shorter ones are left to the next window down.
_PARTS = np.array(
    [
        (start, start + length)
        for length in np.geomspace(0.53, 1.0, 7)
        for start in np.linspace(0.0, 1.0 - length, 1 + round((1.0 - length) / (0.08 * length)))
    ]
)


class _Templates(NamedTuple):
    matcher: Matcher
    classes: NDArray[np.int64]
    radii: Floats


@dataclass(eq=False)
class Dtw(ClipRecognizer):
    labels_wanted: tuple[str, ...] = ()  # by default all that the flights have
    examples: int = 5  # of each class, at most
    tolerance: float = 1.0  # a factor on each template's radius
    pace: float = 4.0  # a maneuver may take this many times as long as the examples, or as short
    mirror: bool = True
    band: int = 6
    penalty: float = 0.0005

    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"small": {"examples": 5}, "one": {"examples": 1}}

    def fit(self, flights: Sequence[LabelledFlight], training: Training | None = None) -> Self:
        check_settings(self, _LIMITS)
        return self.adopt(fitted(self, flights, training or Training()))

    def adopt(self, model: Model) -> Self:
        check_settings(self, _LIMITS)
        super().adopt(model)
        self._indoors, self._templates = bool(model.facts["indoors"]), {}
        for aspect in dict.fromkeys(map(aspect_of, self.classes)):
            values, classes, radii = (model.arrays[f"{aspect}.{name}"] for name in ("templates", "classes", "radii"))
            size = shapes_of(np.zeros((1, POINTS + 1, 3))).shape[1:] if aspect == SHAPE else (STEPS, 1)
            places = {place for place, name in enumerate(self.classes) if aspect_of(name) == aspect}
            fits = values.shape == (*radii.shape, *size) == (*classes.shape, *size) and set(classes.tolist()) == places
            if not fits or not np.isfinite(values).all() or not (radii > 0.0).all():
                raise ValueError("its templates do not fit its classes")
            matcher = Matcher(values.astype(float), VECTORS * (aspect == SHAPE), self.band, self.penalty)
            self._templates[aspect] = _Templates(matcher, classes.astype(np.int64), self.tolerance * radii)
        self._straightest = float(model.facts["straightest"]) + _STRAIGHTER
        self._allow_for_pace()
        return self

    def _allow_for_pace(self) -> None:
        """One example says little about how long its class takes, so every shape is sought at all their lengths."""
        shapes = [span_s for name, span_s in self.spans_s.items() if aspect_of(name) == SHAPE]
        rate_s = _SHORTEST_S[self._indoors]
        self._shapes_from_s = max(min((low_s / self.pace for low_s, *_ in shapes), default=math.inf), 2.0 * rate_s)
        from_s = self._shapes_from_s if len(shapes) == len(self.classes) else rate_s
        to_s = max(_SPARSEST_S[self._indoors], 2.0 * from_s, *(high_s * self.pace for *_, high_s in shapes))
        self._windows_s = (from_s * _RUNG ** np.arange(int(math.log(to_s / from_s, _RUNG)) + 1)).tolist()
        self.spans_s = {name: [from_s, from_s, to_s / 2.0] for name in self.classes}  # the adapter keeps twice that

    def windows_s(self) -> dict[float, list[int]]:
        return {length_s: list(range(len(self.classes))) for length_s in self._windows_s}

    def open(self, kind: str | None = None) -> Stream:
        """It knows only the family of vehicles that its examples came from."""
        self.require_fitted()
        if kind is not None and (kind == QUADROTOR) != self._indoors:
            return Silent().open()
        return super().open(QUADROTOR if self._indoors else kind)

    def name_of(self, clip: Track) -> str:
        """The class of the nearest template, however far, for a whole clip as `cleaned` gives it.

        This is the classic classifier. It compares shapes or, in a model with none, the rates of one tier.
        """
        self.require_fitted()
        aspect = SHAPE if SHAPE in self._templates else next(iter(self._templates))
        own = self._templates[aspect]
        query = (
            shapes_of(Path.of(clip).points(WHOLE)) if aspect == SHAPE else rates_of(clip, self._indoors)[aspect][None]
        )
        found = own.matcher.matches(query, np.full(len(own.radii), math.inf), len(own.radii))
        return self.classes[int(own.classes[found.templates[found.distances.argmin()]])]

    def chances(self, clips: Sequence[Track]) -> Floats:
        return self.sightings(clips)[0]

    def sightings(self, clips: Sequence[Track]) -> tuple[Floats, Floats]:
        self.require_fitted()
        chances = np.zeros((len(clips), len(self.classes)))
        extents = np.tile(_RATE_EXTENT, (len(clips), len(self.classes), 1))
        for clip, own, extent in zip(clips, chances, extents, strict=True):
            if len(time_s := clip["time_s"]) < _RATE_SAMPLES.start:
                continue
            if time_s[-1] - time_s[0] < _SHORTEST_S[self._indoors] + 0.01 or len(time_s) in _RATE_SAMPLES:
                self._see_rates(clip, own)
            if time_s[-1] - time_s[0] > 0.8 * self._shapes_from_s and len(time_s) > _RATE_SAMPLES.stop:
                self._see_shape(clip, own, extent)
        return chances, extents

    def _see_rates(self, clip: Track, chances: Floats) -> None:
        for aspect, rates in rates_of(clip, self._indoors).items() if set(self._templates) != {SHAPE} else ():
            if own := self._templates.get(aspect):
                _, places, distances = own.matcher.matches(rates[None], own.radii, _SHORTLIST)
                if len(places):
                    place, worth = places[distances.argmin()], 0.02 if aspect == HOVER else 0.5  # shapes outrank it
                    chances[own.classes[place]] = 0.5 + worth * (1.0 - distances.min() / own.radii[place])

    def _see_shape(self, clip: Track, chances: Floats, extents: Floats) -> None:
        """The part of the clip that a template explains best, where a long part counts for more than a short one."""
        path, own = Path.of(clip), self._templates[SHAPE]
        if path.length_m < _LEAST_PATH_M:
            return
        tried = _PARTS[path.straightness(_PARTS) < self._straightest]
        if not len(tried):
            return
        shapes, lengths = shapes_of(path.points(tried)), tried[:, 1:] - tried[:, :1]
        parts, places, distances = own.matcher.matches(shapes, own.radii, _SHORTLIST, lengths * own.radii)
        if len(parts):
            likeness = 1.0 - distances / own.radii[places]
            best, time_s = (likeness * lengths[parts, 0]).argmax(), clip["time_s"]
            place, times_s = own.classes[places[best]], path.times_s(tried[parts[best]])
            evidence = likeness[best] * (times_s[1] - times_s[0]) / self._shapes_from_s
            chances[place] = 1.0 - 0.5 / (1.0 + evidence)
            extents[place] = (times_s - time_s[0]) / (time_s[-1] - time_s[0])
