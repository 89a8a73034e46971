"""Records that arrive a few at a time."""

from bisect import bisect_left, bisect_right
from typing import Any

import numpy as np

from recognizers.cleaning import Records


class Growing:
    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.room = np.zeros(64, dtype)
        self.count = 0

    @property
    def rows(self) -> Records:
        return self.room[: self.count]

    def reserve(self, count: int) -> None:
        if count > len(self.room):
            self.room, before = np.zeros(2 * count, self.room.dtype), self.room
            self.room[: len(before)] = before

    def extend(self, count: int) -> Records:
        """The new rows, to be filled in."""
        self.reserve(self.count + count)
        self.count += count
        return self.room[self.count - count : self.count]

    def between(self, from_s: float, to_s: float, known_s: float) -> Records:
        """Of rows in order of both `time_s` and `known_s`."""
        rows = self.rows
        # numpy's own search would first copy each column whole.
        first, last = bisect_left(rows["time_s"], from_s), bisect_right(rows["time_s"], to_s)
        return rows[first : min(last, bisect_right(rows["known_s"], known_s))]
