"""Labelled samples to learn from: the paper's classes, its Bollinger filter, and a draw from each flight."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d

from recognizers.bo_svm.channels import CHANNELS, CLIMB, INSTRUMENTS, YAW, Sensing, stretches_of
from recognizers.contract import Floats
from recognizers.learning import LabelledFlight
from recognizers.learning.contract import seed_of
from recognizers.vocabulary import UNSCORED, Segment, tier_of

CLASSES = ("climb", "level_flight", "turn", "descent")
SLOPES, TURN = ("climb", "level_flight", "descent"), "turn"
NO_CLASS = -1
_CLASS_OF = {"level": "level_flight", "left_turn": TURN, "right_turn": TURN}
_BAND_SAMPLES = 21  # 5 s. The paper gives no length, and 20 is Bollinger's own.


def classes_at(time_s: Floats, segments: Iterable[Segment], classes: Sequence[str] = CLASSES) -> NDArray[np.int64]:
    """Each moment's place in `classes`. A class of the user's outranks a turn, and a turn a slope."""
    ranked = []
    for segment in segments:
        name = _CLASS_OF.get(segment.label, segment.label)
        if name == UNSCORED and segment.tier != "pattern":
            ranked.append((1 if segment.tier == "vertical" else 3, NO_CLASS, segment))
        elif name in classes:
            ranked.append((0 if name in SLOPES else 2 if name == TURN else 4, classes.index(name), segment))
    found = np.full(len(time_s), NO_CLASS)
    for _, place, segment in sorted(ranked, key=lambda each: each[0]):
        found[np.searchsorted(time_s, segment.start_s) : np.searchsorted(time_s, segment.end_s)] = place
    return found


def is_own_label(name: str) -> bool:
    return bool(name) and tier_of(name) == "pattern" and name not in (*CLASSES, UNSCORED, "none")


def within_bands(values: Floats, sigmas: float, length: int = _BAND_SAMPLES) -> NDArray[np.bool_]:
    """Whether each row lies, in every column, within that many deviations of the mean of the rows around it."""
    values = values - values[:1]  # the variance is a difference of squares, which large values would drown
    mean, squares = (uniform_filter1d(each, length, axis=0, mode="nearest") for each in (values, values**2))
    return np.asarray(((values - mean) ** 2 <= sigmas**2 * (squares - mean**2) + 1e-6).all(axis=1))


def runs_of(values: Floats, width: int) -> Floats:
    """Each sample at the end of a run of `width`. The first one stands in for those before it."""
    padded = np.concatenate([np.repeat(values[:1], width - 1, axis=0), values])
    return sliding_window_view(padded, width, axis=0).transpose(0, 2, 1)


@dataclass(frozen=True)
class Drawing:
    """Draws up to `quota` samples from each flight, as `runs` with their `classes`, `flights` and `time_s`."""

    classes: Sequence[str] = CLASSES
    absolute: bool = False
    sigmas: float = 0.0  # no filter
    width: int = 1
    quota: int = 2**31
    position_share: float = 0.0  # of the samples, which are read as if the flight had no instruments
    seed: int = 0

    def __call__(self, flights: Sequence[LabelledFlight]) -> dict[str, NDArray[Any]]:
        parts = [(np.zeros((0, self.width, len(CHANNELS))), np.zeros(0, int), np.zeros(0), np.zeros(0, int))]
        seen = np.zeros(len(INSTRUMENTS), bool)
        for flight in flights:
            has = [bool(np.isfinite(flight.track.get(name, ())).any()) for name in INSTRUMENTS]
            bare = self.position_share if any(has) else 1.0
            seen |= np.array(has) & (bare < 1.0)
            for instruments, share in ((INSTRUMENTS, 1.0 - bare), ((), bare)):
                parts += self._drawn(flight, Sensing(instruments, self.absolute), share) if share else []
        columns = (np.concatenate(column) for column in zip(*parts, strict=True))
        return dict(zip(("runs", "classes", "time_s", "flights"), columns, strict=True)) | {"instruments": seen[None]}

    def _drawn(self, flight: LabelledFlight, sensing: Sensing, share: float) -> list[tuple[Any, Any, Any, Any]]:
        found = []
        for _, (time_s, values, _) in stretches_of(flight.track, flight.kind, sensing):
            classes = np.where(np.isnan(values[:, CLIMB]), NO_CLASS, classes_at(time_s, flight.labels, self.classes))
            if (usable := classes != NO_CLASS).any():
                values = np.nan_to_num(values)
                usable &= self._is_ordinary(values)
                found.append((runs_of(values, self.width), classes, time_s, np.flatnonzero(usable)))
        total = sum(len(rows) for *_, rows in found)
        random = np.random.default_rng(seed_of(self.seed, flight.name, sensing.instruments))
        drawn = []
        for runs, classes, time_s, rows in found:
            rows = rows[random.random(len(rows)) * total < share * min(self.quota, total)]
            drawn.append((runs[rows], classes[rows], time_s[rows], np.full(len(rows), seed_of(flight.name))))
        return drawn

    def _is_ordinary(self, values: Floats) -> NDArray[np.bool_]:
        if not self.sigmas:
            return np.ones(len(values), bool)
        unwrapped = values.copy()
        unwrapped[:, YAW] = np.unwrap(values[:, YAW], period=360.0)
        return within_bands(unwrapped, self.sigmas)
