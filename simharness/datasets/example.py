"""One labelled stretch of a flight, which is read when it is asked for."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from threading import Lock
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from recognizers.augmentation import Variation
from recognizers.contract import Track
from recognizers.windows import POSITION, local, resampled, rows_of
from simharness.datasets.sampling import Form, in_order, pictures
from simharness.errors import InputError, suggestion
from simharness.recording.video import Video

if TYPE_CHECKING:
    from simharness.datasets.dataset import Dataset

_SHELF_BYTES = 64 << 20
_ENTRY_BYTES = 4096


class Shelf:
    """What was last read of flights, up to a fixed size. It goes to another process empty."""

    def __init__(self) -> None:
        self._held: OrderedDict[tuple[str, str], tuple[Any, int]] = OrderedDict()
        self._bytes, self._lock = 0, Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Shelf, ()

    def track(self, dataset: "Dataset", flight: str, table: str) -> Track:
        def read() -> tuple[Track, int]:
            track = in_order(dataset.track(flight, table))
            return track, sum(values.nbytes for values in track.values())

        track: Track = self._fetch((flight, table), read)
        return track

    def video(self, dataset: "Dataset", flight: str) -> Video | None:
        def read() -> tuple[Video | None, int]:
            video = dataset.video(flight)
            return (Video(video.path, video.time_s, video.position_s), 2 * video.time_s.nbytes) if video else (None, 0)

        video: Video | None = self._fetch((flight, "video"), read)
        return video

    def _fetch(self, key: tuple[str, str], read: Callable[[], tuple[Any, int]]) -> Any:
        with self._lock:
            if key not in self._held:
                self._held[key] = read()
                self._bytes += self._held[key][1] + _ENTRY_BYTES
            self._held.move_to_end(key)
            while self._bytes > _SHELF_BYTES and len(self._held) > 1:
                self._bytes -= self._held.popitem(last=False)[1][1] + _ENTRY_BYTES
            return self._held[key][0]


@dataclass(frozen=True)
class Example:
    flight: str
    label: str
    start_s: float
    end_s: float
    variation: Variation = field(repr=False)
    _form: Form = field(repr=False)
    _dataset: "Dataset" = field(repr=False, compare=False)
    _shelf: Shelf = field(repr=False, compare=False)

    @cached_property
    def samples(self) -> Track:
        """Positions are metres from its start, and angles are unwrapped. Empty where it was cut from a video."""
        source = self._form.source
        if source == "video" or not (track := self._shelf.track(self._dataset, self.flight, source)):
            return {}
        grid_s = self._form.grid_s(self.start_s, self.end_s)
        own = local(track, rows_of(track["time_s"], self.start_s, self.end_s, grid_s is not None), self.start_s)
        return resampled(own if self.variation == Variation(self.label) else self.variation.of_track(own), grid_s)

    @cached_property
    def frames(self) -> NDArray[np.uint8] | None:
        """Frame, row, column and red, green, blue; or None where this stretch was not filmed."""
        video = self._shelf.video(self._dataset, self.flight)
        if not (video := video and video.between(self.start_s, self.end_s)):
            return None
        grid_s = self._form.grid_s(self.start_s, self.end_s)
        return self.variation.of_frames(pictures(video, self.variation.kept(len(video)), grid_s, self._form.frame_size))

    def array(self, channels: Sequence[str] = POSITION) -> NDArray[Any]:
        """Sample by channel, in single precision; or the frames, where all examples were cut from video."""
        if self._form.source == "video":
            return np.asarray(self.frames)
        if not self.samples:
            raise InputError(f"'{self.flight}' has only a video. Filter it out, or cut with source=\"video\".")
        channels = [channels] if isinstance(channels, str) else channels
        for name in channels:
            if name not in self.samples:
                lack = f"The {self._form.source} of '{self.flight}' have no '{name}'."
                raise InputError(f"{lack} {suggestion(name, self.samples)}")
        return np.stack([self.samples[name] for name in channels], axis=1, dtype=np.float32)
