"""Live: reads the recent part of the flight again every few seconds, and announces what has changed."""

import math
from itertools import count

import numpy as np

from recognizers.book import Belief, Book
from recognizers.cleaning import FIX, Cleaner, Records
from recognizers.contract import Announcement, Floats, Stream, Track
from recognizers.entropy.reading import Reader
from recognizers.entropy.signals import MEASURED, spells_among
from recognizers.ledger import Span

_LOOK_S = 10.0
_FORGET_S = 120.0  # at a time, since each new beginning makes new runs to measure
_SETTLING_S = 30.0  # smoothing changes no sample that is older


class EntropyStream(Stream):
    def __init__(self, reader: Reader, kind: str | None) -> None:
        self._reader, self._kind = reader, kind
        self._cleaner, self._book = Cleaner(), Book("pattern", count())
        self._fixes = np.zeros(0, FIX)
        self._readings = np.zeros((len(MEASURED), 0))  # of each sample from `_first_sample` on
        self._first_sample, self._look = 0, math.nan
        self._known: dict[tuple[float, float], Floats] = {}

    def push(self, chunk: Track) -> list[Announcement]:
        missing = np.full(len(chunk.get("time_s", ())), math.nan)
        self._readings = np.hstack([self._readings, [chunk.get(name, missing) for name in MEASURED.values()]])
        fixes, said, taken = self._cleaner.push(chunk), [], 0
        for row, look in enumerate((fixes["time_s"] // _LOOK_S).tolist()):
            if look != self._look:
                self._take(fixes[taken : row + 1])
                said += self._tell(float(fixes["arrival_s"][row]), ending=False)
                self._look, taken = look, row + 1
        self._take(fixes[taken:])
        return said

    def close(self) -> list[Announcement]:
        self._take(self._cleaner.close())
        at_s = self._cleaner.latest_s
        return self._tell(at_s, ending=True) + self._book.seal(at_s) if len(self._fixes) else []

    def _take(self, fixes: Records) -> None:
        if len(fixes):
            self._fixes = np.concatenate([self._fixes, fixes], dtype=FIX)

    def _tell(self, at_s: float, ending: bool) -> list[Announcement]:
        now_s = float(self._fixes["time_s"][-1])
        readings = dict(
            zip(MEASURED.values(), self._readings[:, self._fixes["sample"] - self._first_sample], strict=True)
        )
        spans = [
            span._replace(closed=ending or span.end_s < now_s - _SETTLING_S)
            for spell in spells_among(self._fixes, readings, self._kind)
            for span in self._reader.read(spell, self._known)
        ]
        return self._book.update(Belief("pattern", spans, self._forget(spans, now_s)), at_s)

    def _forget(self, spans: list[Span], now_s: float) -> float:
        """Drop what no new maneuver can reach back to, but never part of one that stands. Gives the time of the cut."""
        cut_s = (now_s - self._reader.longest_s - _SETTLING_S) // _FORGET_S * _FORGET_S
        cut_s = min([cut_s, *(span.start_s - _LOOK_S for span in spans if span.end_s > cut_s)])
        cut_s = max([cut_s, *(span.end_s for span in spans if span.start_s < cut_s)])
        self._fixes = self._fixes[self._fixes["time_s"] >= cut_s]
        first = int(self._fixes["sample"][0])
        self._readings, self._first_sample = self._readings[:, first - self._first_sample :], first
        self._known = {times_s: each for times_s, each in self._known.items() if times_s[0] >= cut_s}
        return cut_s
