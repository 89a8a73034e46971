"""Runs a recognizer of whole clips over a flight: it looks at the latest windows every few seconds."""

import math
from abc import abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, groupby, pairwise, takewhile
from typing import Any, Self

import numpy as np

from recognizers.book import Belief, Book
from recognizers.cleaning import Records
from recognizers.clips.cutting import LEAST_SAMPLES, NONE, Clip, cleaner_for, track_of
from recognizers.contract import Announcement, Floats, Stream, Track, arrival_s
from recognizers.kinds import LIMITS
from recognizers.learning import Model, Trainable
from recognizers.ledger import Span
from recognizers.thresholds import FIXED_WING_KINDS, QUADROTOR
from recognizers.vocabulary import tier_of

_LEAST_CHANCE = 0.5
_LOOKS_IN_A_WINDOW = 5
_ALIKE = 1.5  # classes whose usual lengths differ by less share a window
_FRAME_GAP_S = 1.0


def spans_of(clips: Iterable[Clip]) -> dict[str, list[float]]:
    """For a model's facts: each class's shortest, usual and longest clip, in seconds."""
    ordered = sorted((clip for clip in clips if clip.label != NONE), key=lambda clip: clip.label)
    return {
        label: np.quantile([clip.end_s - clip.start_s for clip in own], [0.02, 0.5, 0.98]).round(2).tolist()
        for label, own in groupby(ordered, key=lambda clip: clip.label)
    }


class ClipRecognizer(Trainable):
    """Its model's facts have `classes`, which may include `none`, and `spans`, as `spans_of` gives them."""

    # Channels that it uses where a flight has them.
    wanted_channels: Sequence[str] = ()

    @abstractmethod
    def chances(self, clips: Sequence[Track]) -> Floats:
        """A row for each clip and a column for each class. Clips are as `cleaned` or `reduced` gives them."""

    def sightings(self, clips: Sequence[Track]) -> tuple[Floats, Floats]:
        """The chances, and where in each clip its maneuver starts and ends, as shares of the clip's time.

        The second has a start and an end for each clip, or for each clip and class.
        """
        return self.chances(clips), np.tile([0.0, 1.0], (len(clips), 1))

    def windows_s(self) -> dict[float, list[int]]:
        """Each length of window, with the places in `classes` of those that it looks for."""
        windows: dict[float, list[int]] = {}
        for name, (_, usual_s, _) in sorted(self.spans_s.items(), key=lambda each: each[1][1]):
            length_s = next((each for each in windows if usual_s < _ALIKE * each), usual_s)
            windows.setdefault(length_s, []).append(self.classes.index(name))
        return windows

    def reduced(self, image: Any) -> Any:
        """What to keep of a frame until its windows have passed."""
        return image

    def adopt(self, model: Model) -> Self:
        self.classes = [str(name) for name in model.facts["classes"]]
        self.labels = [name for name in self.classes if name != NONE]
        self.spans_s = {name: [float(each) for each in model.facts["spans"][name]] for name in self.labels}
        if not all(0.0 < low <= usual <= high < math.inf for low, usual, high in self.spans_s.values()):
            raise ValueError("the lengths of its clips are out of range")
        return super().adopt(model)

    def open(self, kind: str | None = None) -> Stream:
        self.require_fitted()
        return _Sliding(self, kind)


class _Sliding(Stream):
    """A moment's chance of a class is the best of the windows of that class's length which cover it."""

    def __init__(self, owner: ClipRecognizer, kind: str | None) -> None:
        self._owner, self._cleaner, self._kind = owner, cleaner_for(kind), kind
        self._windows = owner.windows_s()
        self._step_s, self._kept_s = (
            min(self._windows) / _LOOKS_IN_A_WINDOW,
            2.0 * max(high for *_, high in owner.spans_s.values()),
        )
        ids = count()
        self._books = {tier: Book(tier, ids) for tier in dict.fromkeys(map(tier_of, owner.labels))}
        self._rows: deque[dict[str, Any]] = deque()
        self._readings: deque[dict[str, float]] = deque(maxlen=1024)
        self._samples, self._at_s, self._in_degrees = 0, math.nan, False
        self._begin(math.nan)

    def _begin(self, time_s: float) -> None:
        self._rows.clear()
        self._start_s, self._looks, self._first_slot = time_s, 0, 0
        self._chances = np.zeros((0, len(self._owner.classes)))  # a row for each step of time

    def push(self, chunk: Track) -> list[Announcement]:
        return [said for row in self._rows_of(chunk) for said in self._take(row)]

    def close(self) -> list[Announcement]:
        # What the last sample brought to light stands, so that a track cut there gives the same announcement.
        said = [each for book in self._books.values() if book.opened_s == self._at_s for each in book.seal(self._at_s)]
        said += [each for row in self._fixed(self._cleaner.close()) for each in self._take(row)]
        said += self._end()
        return said + [each for book in self._books.values() for each in book.seal(self._at_s)]

    def _rows_of(self, chunk: Track) -> Iterator[dict[str, Any]]:
        for row, at_s in enumerate(arrival_s(chunk).tolist() if chunk else ()):
            self._at_s, time_s = float(np.fmax(self._at_s, at_s)), chunk["time_s"][row]
            if not self._owner.frames:
                wanted = (*self._owner.channels, *self._owner.wanted_channels)
                self._readings.append({name: chunk[name][row] for name in wanted if name in chunk})
                self._samples, self._in_degrees = self._samples + 1, "latitude" in chunk
                yield from self._fixed(self._cleaner.push({name: each[row : row + 1] for name, each in chunk.items()}))
            elif not self._rows or time_s > self._rows[-1]["time_s"]:
                gap = not self._rows or time_s - self._rows[-1]["time_s"] > _FRAME_GAP_S
                yield {"time_s": time_s, "after_gap": gap, "image": self._owner.reduced(chunk["image"][row])}

    def _fixed(self, fixes: Records) -> Iterator[dict[str, Any]]:
        track = track_of(fixes, self._in_degrees)
        for row, sample in enumerate(fixes["sample"].tolist()):
            reading = self._readings[max(sample - self._samples, -len(self._readings))]
            yield {name: values[row] for name, values in track.items()} | reading

    def _take(self, row: dict[str, Any]) -> list[Announcement]:
        said, time_s = [], row["time_s"]
        if row["after_gap"]:
            said += self._end()
            self._begin(time_s)
        self._rows.append(row)
        while self._rows[0]["time_s"] < time_s - self._kept_s:
            self._rows.popleft()
        before, self._looks = self._looks, int((time_s - self._start_s) / self._step_s)
        every = {length_s: round(length_s / min(self._windows)) for length_s in self._windows}
        due = {
            length_s: classes
            for length_s, classes in self._windows.items()
            if self._looks // every[length_s] > before // every[length_s] and time_s - self._start_s >= length_s
        }
        return said + (self._look(due, ending=False) if due else [])

    def _end(self) -> list[Announcement]:
        """A flight that is about as long as a clip is also looked at whole."""
        if not self._rows:
            return []
        owner, whole_s = self._owner, self._rows[-1]["time_s"] - self._start_s
        due = {length_s: classes for length_s, classes in self._windows.items() if length_s < whole_s}
        fitting = [
            owner.classes.index(name)
            for name, (low, _, high) in owner.spans_s.items()
            if low / 2 <= whole_s <= 2 * high
        ]
        said = self._look(due | ({whole_s: fitting} if fitting else {}), ending=True)
        self._rows.clear()
        return said

    def _look(self, due: dict[float, list[int]], ending: bool) -> list[Announcement]:
        now_s = self._rows[-1]["time_s"]
        slots = math.ceil((now_s - self._start_s) / self._step_s) - self._first_slot
        self._chances = np.pad(self._chances, ((0, slots - len(self._chances)), (0, 0)))
        clips = {length_s: clip for length_s in due if (clip := self._clip(now_s - length_s - 1e-6))}
        seen = self._owner.sightings(list(clips.values())) if clips else ()
        for length_s, chances, extents in zip(clips, *seen, strict=True) if clips else ():
            extents = np.broadcast_to(extents, (len(chances), 2))
            for place, (start, end) in zip(due[length_s], extents[due[length_s]].tolist(), strict=True):
                first = round((now_s - (1.0 - start) * length_s - self._start_s) / self._step_s) - self._first_slot
                rows = slice(max(first, 0), max(slots - round((1.0 - end) * length_s / self._step_s), 0))
                self._chances[rows, place] = np.maximum(self._chances[rows, place], chances[place])
        return self._tell(now_s, ending)

    def _clip(self, from_s: float) -> Track | None:
        rows = list(takewhile(lambda row: row["time_s"] >= from_s, reversed(self._rows)))[::-1]
        if len(rows) < LEAST_SAMPLES:
            return None
        clip = {name: np.array([row[name] for row in rows]) for name in rows[-1]}
        if self._owner.frames or self._kind == QUADROTOR:
            return clip
        speeds_mps = np.hypot(np.diff(clip["east_m"]), np.diff(clip["north_m"])) / np.diff(clip["time_s"])
        taxi_mps = LIMITS["taxi_mps"][FIXED_WING_KINDS.index(self._kind or "light")]
        return clip if np.median(speeds_mps) > taxi_mps else None

    def _tell(self, now_s: float, ending: bool) -> list[Announcement]:
        names, said = self._owner.classes, []
        edges_s = np.minimum(
            self._start_s + self._step_s * (self._first_slot + np.arange(len(self._chances) + 1)), now_s
        )
        # Rows are forgotten up to the last that no window can reach any more and that is in no segment.
        old = self._chances[: max(len(self._chances) - math.ceil(self._kept_s / self._step_s) - 1, 0)]
        settled = int(np.flatnonzero((old < _LEAST_CHANCE).all(axis=1)).max(initial=0))
        for tier, book in self._books.items():
            own = self._chances * [name != NONE and tier_of(name) == tier for name in names]
            best = np.where(own.max(axis=1, initial=0.0) >= _LEAST_CHANCE, own.argmax(axis=1), -1)
            edges = np.flatnonzero(np.diff(best, prepend=-2, append=-2)).tolist()
            spans = [
                Span(
                    names[best[first]],
                    edges_s[first],
                    edges_s[last],
                    float(own[first:last, best[first]].mean()),
                    ending or last < len(best),
                )
                for first, last in pairwise(edges)
                if best[first] >= 0
            ]
            said += book.update(Belief(tier, spans, math.inf if ending else edges_s[settled]), self._at_s)
        self._chances, self._first_slot = self._chances[settled:], self._first_slot + settled
        return said
