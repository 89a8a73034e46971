"""One flight's way through `bo_svm`, live or in hindsight, with its smoothing over time."""

import math
from itertools import count
from typing import NamedTuple

import numpy as np

from recognizers.bo_svm.channels import CHANNELS, STEP_S, Samples, Sensing, Stretch, stretches_of
from recognizers.bo_svm.examples import runs_of
from recognizers.bo_svm.tiers import NEVER, SURE, Tiers
from recognizers.book import Belief, Book
from recognizers.cleaning import FIX, Cleaner, Records
from recognizers.contract import Announcement, Floats, Stream, Track
from recognizers.decoding import START_S, decode, no_run
from recognizers.ledger import Span
from recognizers.thresholds import THRESHOLDS
from recognizers.vocabulary import Segment

_GAIN = 2.0  # from a margin to a logit
_OPEN_STEPS = round(30.0 / STEP_S)  # live, so much may still be revised
_KEPT_READINGS = 4096  # between two fixes
_BLOCK = 16_384  # samples classified at once, which bounds the memory


class Method(NamedTuple):
    tiers: Tiers
    sensing: Sensing
    smoothing_s: float  # a change of label costs as much as this long a run of sure samples


class _Smoother:
    """The best path of labels through one stretch, in which each change has a price and each run a least length."""

    def __init__(self, method: Method, stretch: Stretch) -> None:
        self._method, self.stretch, labels = method, stretch, method.tiers.labels
        self._settled = {tier: no_run(stretch.start_s) for tier in labels}
        self._scores = {tier: np.zeros((0, 1 + len(own))) for tier, own in labels.items()}  # of final samples
        self._time_s, self._history = np.zeros(0), np.zeros((0, len(CHANNELS)))

    def beliefs(self, samples: Samples, ending: bool) -> list[Belief]:
        if not len(samples.time_s):
            return []
        tiers, values = self._method.tiers, np.concatenate([self._history, samples.values])
        runs = runs_of(values, tiers.classifier.width)[len(self._history) :]
        blocks = [tiers.scores(runs[start : start + _BLOCK]) for start in range(0, len(runs), _BLOCK)]
        time_s, final = np.concatenate([self._time_s, samples.time_s]), len(self._time_s) + samples.final
        settle, grounded, beliefs = max(final - _OPEN_STEPS, 0), ~self.stretch.is_aloft(time_s), []
        for tier, kept in self._scores.items():
            scores = np.concatenate([kept, *(block[tier] for block in blocks)])
            self._scores[tier] = scores[settle:final].copy()
            scores[grounded, 0] = -NEVER
            beliefs.append(self._belief(tier, scores, time_s + STEP_S / 2, settle, ending))
        self._time_s = time_s[settle:final]
        self._history = values[: len(self._history) + samples.final][-tiers.classifier.width :]
        return beliefs

    def _belief(self, tier: str, scores: Floats, ends_s: Floats, settle: int, ending: bool) -> Belief:
        limits, smoothing_s, settled = THRESHOLDS[self.stretch.kind], self._method.smoothing_s, self._settled[tier]
        least_s = limits.vertical_sustain_s if tier == "vertical" else limits.lateral_sustain_s
        least, cost = round(least_s / STEP_S) if smoothing_s else 1, 2.0 * SURE * _GAIN * smoothing_s / STEP_S
        runs = decode((_GAIN * scores).astype(np.float32), ends_s, settled, settle, least, cost, not ending).tolist()
        labels = self._method.tiers.labels[tier]
        spans = [
            Span(labels[int(place) - 1], start_s, end_s, min(shares / steps, 1.0), ending or end_s < ends_s[-1])
            for place, start_s, end_s, shares, steps in runs
            if place > 0
        ]
        return Belief(tier, spans, math.inf if ending else float(settled[START_S]))


def segments_of(method: Method, track: Track, kind: str | None) -> list[Segment]:
    segments = [
        Segment("", tier, *span[:-1])
        for stretch, samples in stretches_of(track, kind, method.sensing)
        for tier, spans, _ in _Smoother(method, stretch).beliefs(samples, ending=True)
        for span in spans
    ]
    return sorted(segments, key=lambda segment: (segment.start_s, segment.tier))


class SampleStream(Stream):
    """After each fix it believes about what it would answer if the flight ended there."""

    def __init__(self, method: Method, kind: str | None) -> None:
        self._method, self._kind, self._cleaner = method, kind, Cleaner()
        ids = count()
        self._books = {tier: Book(tier, ids) for tier in method.tiers.labels}
        self._smoother: _Smoother | None = None
        self._readings, self._first = method.sensing.readings({}), 0  # those not yet used, and the first one's number

    def push(self, chunk: Track) -> list[Announcement]:
        self._readings = np.concatenate([self._readings, self._method.sensing.readings(chunk)])
        said = self._follow(self._cleaner.push(chunk))
        self._take(self._first + len(self._readings) - 2 * _KEPT_READINGS)
        return said

    def close(self) -> list[Announcement]:
        at_s = self._cleaner.latest_s
        # What the last sample brought to light stands, so that a track cut there gives the same announcement.
        said = [each for book in self._books.values() if book.opened_s == at_s for each in book.seal(at_s)]
        said += self._follow(self._cleaner.close()) + self._finish(self._readings[-_KEPT_READINGS:], at_s)
        return said + [each for book in self._books.values() for each in book.seal(at_s)]

    def _take(self, before: int) -> Floats:
        taken, self._readings = np.split(self._readings, [max(before - self._first, 0)])
        self._first += len(taken)
        return taken[-_KEPT_READINGS:]

    def _follow(self, fixes: Records) -> list[Announcement]:
        said = []
        for row, (sample, time_s, at_s, after_gap) in enumerate(
            fixes[["sample", "time_s", "arrival_s", "after_gap"]].tolist()
        ):
            said += self._finish(self._readings[:0], at_s) if after_gap else []
            self._smoother = self._smoother or _Smoother(
                self._method, Stretch(time_s, self._kind, self._method.sensing)
            )
            said += self._tell(self._smoother, fixes[row : row + 1], self._take(sample + 1), at_s)
        return said

    def _finish(self, readings: Floats, at_s: float) -> list[Announcement]:
        smoother, self._smoother = self._smoother, None
        return self._tell(smoother, np.zeros(0, FIX), readings, at_s) if smoother else []

    def _tell(self, smoother: _Smoother, fixes: Records, readings: Floats, at_s: float) -> list[Announcement]:
        ending = not len(fixes)
        beliefs = smoother.beliefs(smoother.stretch.extend(fixes, readings, ending), ending)
        return [said for belief in beliefs for said in self._books[belief.tier].update(belief, at_s)]
