"""From a flight's samples to what the two networks see. Training and recognizing both come this way."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from recognizers.cleaning import FIX, Cleaner, Records
from recognizers.contract import Floats, Singles, Track
from recognizers.room_fixes import Fix, Fixes
from recognizers.scale import INDOORS, Scale
from recognizers.sequence.cells import CELL_FEATURES, Cells
from recognizers.sequence.outline import CORNER, Outline
from recognizers.sequence.pieces import LOOK_BACK, PIECE_FEATURES, describe_pieces

INSTRUMENTS = ("roll_deg", "climb_mps")
# A shorter gap parts the segments, but what came before it still helps to name what follows.
_FORGOTTEN_AFTER_S = 240.0
_KEPT_SAMPLES = 1024  # a doubtful fix is released by the next good one
_ROOM_NOISE_M = 0.3  # sets the smoothing to about 0.2 s each way
_NO_FIXES = np.zeros(0, FIX)


class Steps(NamedTuple):
    """Cells or pieces, in order."""

    features: Singles
    ends_s: Floats
    turned_deg: Floats  # of pieces: how far the path has turned by then


_NO_CELLS = Steps(np.zeros((0, CELL_FEATURES), np.float32), np.zeros(0), np.zeros(0))
_NO_PIECES = Steps(np.zeros((0, PIECE_FEATURES), np.float32), np.zeros(0), np.zeros(0))


class Stretch:
    """Describes a run of fixes with no long gap. `flying` has the start and end of each time in the air."""

    def __init__(self, first: Records, kind: str | None, scale: Scale) -> None:
        self._cells, self._outline = Cells(first[0], scale.indoors), Outline(kind, scale.indoors)
        self._corners, self._indoors = np.zeros(0, CORNER), scale.indoors
        self.start_s = self.end_s = self._cells.origin_s
        self.flying: list[list[float]] = []

    def extend(self, fixes: Records, instruments: Floats) -> tuple[Steps, Steps]:
        cells = self._cells
        features = cells.extend(fixes, instruments)
        self.end_s = float(fixes["time_s"][-1])
        ends_s = cells.origin_s + np.arange(cells.count - len(features) + 1.0, cells.count + 1.0)
        return Steps(features, ends_s, np.zeros(len(ends_s))), self._pieces(fixes, ending=False)

    def finish(self) -> tuple[Steps, Steps]:
        return _NO_CELLS, self._pieces(_NO_FIXES, ending=True)

    def _pieces(self, fixes: Records, ending: bool) -> Steps:
        added, changes = self._outline.extend(fixes, ending)
        for time_s, flies in changes:
            aloft = bool(self.flying) and self.flying[-1][1] == math.inf
            if flies and not aloft:
                self.flying.append([time_s, math.inf])
            elif aloft and not flies:
                self.flying[-1][1] = time_s
        if not added:
            return _NO_PIECES
        kept = self._corners[-LOOK_BACK:]
        # Joined as plain numbers, which is several times faster than as records.
        self._corners = corners = np.concatenate([part.view(np.float64) for part in (kept, *added)]).view(CORNER)
        first = max(len(kept), 1)
        return Steps(
            describe_pieces(corners, first, self._indoors), corners["time_s"][first:], corners["turned_deg"][first:]
        )


class Intake:
    """Cleans one flight's samples into fixes in the scale's units, each with its instruments' readings."""

    def __init__(self, scale: Scale) -> None:
        self.source = Fixes() if scale.indoors else Cleaner()
        self._readings, self._samples = np.zeros((0, len(INSTRUMENTS))), 0

    @property
    def latest_s(self) -> float:
        return self.source.latest_s

    def push(self, chunk: Track) -> tuple[Records, Floats]:
        if isinstance(self.source, Fixes):
            return in_room_units(self.source.push(chunk), self.source)
        count = len(chunk["time_s"]) if chunk else 0
        self._samples += count
        if len(self._readings) or any(name in chunk for name in INSTRUMENTS):
            readings = np.full((count, len(INSTRUMENTS)), math.nan)
            for column, name in enumerate(INSTRUMENTS):
                readings[:, column] = chunk.get(name, math.nan)
            self._readings = np.concatenate([self._readings[-_KEPT_SAMPLES:], readings])
        return self._with_readings(self.source.push(chunk))

    def close(self) -> tuple[Records, Floats]:
        return self._with_readings(_NO_FIXES if isinstance(self.source, Fixes) else self.source.close())

    def _with_readings(self, fixes: Records) -> tuple[Records, Floats]:
        if not len(self._readings):
            return fixes, np.full((len(fixes), len(INSTRUMENTS)), math.nan)
        return fixes, self._readings.take(fixes["sample"] - self._samples + len(self._readings), 0, mode="clip")


def in_room_units(found: Iterable[Fix], source: Fixes) -> tuple[Records, Floats]:
    rows = [
        (fix.time_s, *fix.place_m[:2], fix.place_m[2] if source.has_altitude else math.nan, *fix[2:]) for fix in found
    ]
    fixes = np.zeros(len(rows), FIX)
    if rows:
        time_s, east_m, north_m, up_m, fixes["arrival_s"], fixes["after_gap"] = np.array(rows).T
        fixes["time_s"], fixes["step_s"], fixes["across_noise_m"] = time_s / INDOORS.second_s, 1.0, _ROOM_NOISE_M
        for name, values_m in (("east_m", east_m), ("north_m", north_m), ("altitude_m", up_m)):
            fixes[name] = values_m / INDOORS.metre_m
    return fixes, np.full((len(rows), len(INSTRUMENTS)), math.nan)


def is_long_gap(from_s: float, to_s: float) -> bool:
    return to_s - from_s > _FORGOTTEN_AFTER_S


def whole_stretches(track: Track, scale: Scale) -> Iterator[tuple[Records, Floats]]:
    """The fixes and readings of each stretch of a whole flight."""
    intake = Intake(scale)
    (fixes, readings), (last, last_readings) = intake.push(track), intake.close()
    if len(last):
        fixes, readings = np.concatenate([fixes, last], dtype=FIX), np.concatenate([readings, last_readings])
    cuts = np.flatnonzero(np.diff(fixes["time_s"]) > _FORGOTTEN_AFTER_S) + 1
    return (pair for pair in zip(np.split(fixes, cuts), np.split(readings, cuts), strict=True) if len(pair[0]) > 1)
