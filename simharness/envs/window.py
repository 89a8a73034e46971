"""The sensor's latest samples, as an array of fixed size."""

from collections.abc import Sequence

import numpy as np

from recognizers.contract import Singles, Track
from recognizers.geodesy import offset_m
from simharness.recording.tables import News

FLAGS = ("present", "new")
PLACE = ("time_s", "east_m", "north_m", "altitude_m")
MOST_VALUE = 1e8  # beyond any distance on Earth


class Window:
    """A subscriber to the loop that reads nothing but the observations."""

    def __init__(self, rows: int, columns: Sequence[str]) -> None:
        self._rows, self._channels = np.zeros((rows, len(columns)), np.float32), columns[len(FLAGS) :]
        self._origin: tuple[float, float] | None = None

    def __call__(self, news: News) -> None:
        if not (news.observations and (count := min(len(news.observations["time_s"]), len(self._rows)))):
            return
        seen, rows = self._in_metres(news.observations), self._rows
        rows[:-count] = rows[count:]
        rows[-count:, : len(FLAGS)] = 1.0
        for column, name in enumerate(self._channels, len(FLAGS)):
            rows[-count:, column] = seen[name][-count:]

    def take(self) -> Singles:
        """The oldest sample is first. Those that have not been taken before are marked `new`."""
        rows = self._rows.copy()
        self._rows[:, FLAGS.index("new")] = 0.0
        return rows

    def _in_metres(self, seen: Track) -> Track:
        """From the first fix, since single precision cannot hold a latitude to the metre."""
        if "latitude" not in seen:
            return seen
        fixes = list(zip(seen["latitude"].tolist(), seen["longitude"].tolist(), strict=True))
        self._origin = origin = self._origin or fixes[0]
        east_m, north_m = np.array([offset_m(*fix, *origin) for fix in fixes]).T
        return {**seen, "east_m": east_m, "north_m": north_m}
