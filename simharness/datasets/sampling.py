"""A stretch of a flight's samples or frames, in the form that a model takes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recognizers.contract import Floats, Track
from recognizers.windows import grid_s, nearest, placed
from simharness.recording.video import Video


class Form(NamedTuple):
    """What examples are made of, and how they are resampled."""

    source: str
    rate_hz: float | None
    count: int | None  # type: ignore[assignment]
    frame_size: tuple[int, int] | None

    def grid_s(self, start_s: float, end_s: float) -> Floats | None:
        return grid_s(start_s, end_s, self.count, self.rate_hz)


def in_order(track: Track) -> Track:
    """The samples that have a time and a place, by time and without repeats. A sensor's come as they arrived."""
    if "time_s" not in track:
        return {}
    time_s, usable = track["time_s"], placed(track)
    if usable.all() and (np.diff(time_s) > 0).all():
        return track
    rows = np.flatnonzero(usable)[np.unique(time_s[usable], return_index=True)[1]]
    return {name: values[rows] for name, values in track.items()} if len(rows) else {}


def pictures(
    video: Video, kept: NDArray[np.intp], grid_s: Floats | None, size: tuple[int, int] | None
) -> NDArray[np.uint8]:
    """Of the kept frames, the nearest to each time. Only those are held in memory."""
    import cv2

    chosen = kept if grid_s is None else kept[nearest(grid_s, video.time_s[kept])]
    wanted = set(chosen.tolist())
    found = {
        number: cv2.resize(picture, size, interpolation=cv2.INTER_AREA) if size else picture
        for number, picture in enumerate(video)
        if number in wanted
    }
    return np.array([found[number] for number in chosen], np.uint8)
