"""The actions along one trail."""

import math
from collections import deque
from statistics import median

from recognizers.cycles import CycleFinder, Span
from recognizers.tracker.trails import Sighting

_LEAST_WIDTHS = 1.2  # the shortest stroke that counts, in widths of the vehicle
_LEAST_SHARE = 0.04  # and of the picture's width
_FOCAL_SHARE = 0.87  # of the picture's width, for a usual lens
_CLEAR = 3.0  # the likeness from which a blob's width is the vehicle's
_LEAST_LIKENESS = 1.0  # for a third of a span, or it is someone's head or foot
_PLAIN = 1.5  # the likeness from which a blob of any width counts, since speed smears a vehicle and thins it
MEMORY_S = 45.0


class Reading:
    def __init__(self, from_s: float, picture_width: int) -> None:
        self._from_s, self._picture_width = from_s, picture_width
        self._finder = CycleFinder(_LEAST_SHARE * picture_width, flat=True)
        self._read: deque[Sighting] = deque()
        self._widths: deque[float] = deque(maxlen=7)

    def follow(self, newest: Sighting | None, until_s: float) -> list[Span] | None:
        """Read on to this sighting. None if its trail does not lead on from what has been read."""
        fresh, last = [], self._read[-1] if self._read else None
        while newest and newest.time_s > (last.time_s if last else self._from_s):
            fresh.append(newest)
            newest = newest.before
        if last and newest is not last and (fresh or newest):
            return None
        spans = [span for sighting in reversed(fresh) for span in self._take(sighting)]
        return spans + self._finder.push(until_s, math.nan, math.nan, math.nan)

    def is_of_vehicle(self, span: Span) -> bool:
        alike = [each.likeness > _LEAST_LIKENESS for each in self._read if span.start_s <= each.time_s <= span.end_s]
        return sum(alike) > len(alike) / 3

    def close(self) -> list[Span]:
        return self._finder.close()

    def _take(self, sighting: Sighting) -> list[Span]:
        self._read.append(sighting)
        while self._read[0].time_s < sighting.time_s - MEMORY_S:
            self._read.popleft().before = None  # or an hour's trail would stay in memory
        if sighting.score < 1.0 and sighting.likeness < _LEAST_LIKENESS:  # what a trail picked up before the vehicle
            return []
        is_whole = 0.6 < sighting.blob_width / sighting.width < 1.45  # not a part of it, nor merged with something else
        if not is_whole and sighting.likeness < _PLAIN:
            return []
        if sighting.likeness > _CLEAR:
            self._widths.append(sighting.blob_width)
        depth = -_FOCAL_SHARE * self._picture_width * math.log(median(self._widths or [sighting.width]))
        self._finder.least_size = max(_LEAST_WIDTHS * sighting.width, _LEAST_SHARE * self._picture_width)
        return self._finder.push(sighting.time_s, sighting.x, depth, -sighting.y)
