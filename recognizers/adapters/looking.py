"""The stream of every adapter: it looks at the latest samples on a fixed grid of the flight's time."""

import math
from abc import abstractmethod
from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import count
from numbers import Real
from pathlib import Path
from statistics import median
from typing import NamedTuple, TypeAlias

import numpy as np

from recognizers.book import Belief, Book
from recognizers.cleaning import SHORTEST_GAP_S
from recognizers.contract import Announcement, Floats, Recognizer, Stream, Track, arrival_s
from recognizers.guard import ContractError, declared_labels
from recognizers.ledger import Span
from recognizers.vocabulary import tier_of
from recognizers.windows import placed

# By tier and in order. Whether a span is closed is for the stream to say.
Reading: TypeAlias = Mapping[str, Sequence[Span]]

_GAP_STEPS = 3.5
_STEPS_REMEMBERED = 15
_FIRST_GAP_S = 10 * SHORTEST_GAP_S  # before the usual step is known


class Pace(NamedTuple):
    step_s: float  # between looks
    reach_s: float  # how far back a look sees
    revised_s: float  # how far back it may change what was said
    least_rows: int = 2
    least_s: float = 0.0  # of samples, before the first look


class Look(NamedTuple):
    rows: Track  # in order, with no gap, and not to be changed
    from_s: float  # what lies before this stays as it was said
    at_s: float
    last: bool  # before a gap, or of the flight


class Adapter(Recognizer):
    __name__: str
    pace: Pace
    source_file: str | Path | None = None  # that holds what it adapts

    @abstractmethod
    def read(self, looks: Sequence[Look], kind: str | None) -> Iterator[Reading]:
        """What each look shows."""

    def open(self, kind: str | None = None) -> Stream:
        return Looking(self, self.pace, kind)

    def declare(
        self, labels: Sequence[str], channels: Sequence[str], answer_timeout: float | None, **numbers: float | None
    ) -> None:
        require_names(self.__name__, labels=labels, channels=channels)
        require_positive(self.__name__, **numbers)
        self.labels, self.channels, self.answer_timeout = tuple(labels), tuple(channels), answer_timeout
        declared_labels(self)


def require_names(owner: str, **lists: object) -> None:
    for name, names in lists.items():
        if isinstance(names, str) or not (isinstance(names, Collection) and all(isinstance(n, str) for n in names)):
            raise ContractError(f"The {name} of {owner} must be a list of names, not {names!r}.")


def require_positive(owner: str, **numbers: object) -> None:
    for name, value in numbers.items():
        if value is not None and not (isinstance(value, Real) and 0 < float(value) < math.inf):
            raise ContractError(f"The {name} of {owner} must be a number above 0, not {value!r}.")


class Looking(Stream):
    def __init__(self, owner: Adapter, pace: Pace, kind: str | None) -> None:
        self._owner, self._pace, self._kind = owner, pace, kind
        ids = count()
        self._books = {tier: Book(tier, ids) for tier in dict.fromkeys(map(tier_of, owner.labels))}
        self._unsettled: dict[str, list[Span]] = {tier: [] for tier in self._books}
        self._rows: dict[str, Floats] = {"time_s": np.empty(0)}
        self._steps_s: deque[float] = deque(maxlen=_STEPS_REMEMBERED)
        self._first = 0  # the earliest row that a look may still need
        self._began_s = self._latest_s = self._looked_s = self._at_s = -math.inf

    def push(self, chunk: Track) -> list[Announcement]:
        if not len(chunk.get("time_s", ())):
            return []
        arrivals = np.fmax(arrival_s(chunk), self._at_s)
        time_s = np.where(placed(chunk), chunk["time_s"], -math.inf)
        usable = time_s > np.maximum.accumulate(np.append(self._latest_s, time_s))[:-1]
        kept, self._first = {name: values[self._first :] for name, values in self._rows.items()}, 0
        self._rows = {name: np.append(kept.get(name, ()), values[usable]) for name, values in chunk.items()}
        arrived = enumerate(zip(time_s[usable].tolist(), arrivals[usable].tolist(), strict=True), len(kept["time_s"]))
        looks = [look for row, times_s in arrived for look in self._take(row, *times_s)]
        self._at_s = float(arrivals[-1])
        return self._tell(looks)

    def close(self) -> list[Announcement]:
        return self._tell(self._look(len(self._rows["time_s"]), self._at_s, last=True))

    def _take(self, row: int, time_s: float, at_s: float) -> list[Look]:
        before_s, looks = self._latest_s, []
        if self._is_gap(time_s - before_s):
            looks = self._look(row, at_s, last=True)
            self._first, self._began_s, self._looked_s = row, time_s, -math.inf
        self._latest_s, step_s = time_s, self._pace.step_s
        if time_s > self._began_s and step_s < math.inf and time_s // step_s > before_s // step_s:
            return self._look(row + 1, at_s, last=False)
        return looks

    def _is_gap(self, step_s: float) -> bool:
        steps_s = self._steps_s
        gap = step_s > SHORTEST_GAP_S and step_s > (_GAP_STEPS * median(steps_s) if steps_s else _FIRST_GAP_S)
        if step_s < math.inf:
            steps_s.append(step_s)
        return gap

    def _look(self, end: int, at_s: float, last: bool) -> list[Look]:
        pace, now_s = self._pace, self._latest_s
        if end - self._first < pace.least_rows or now_s - self._began_s < pace.least_s:
            return []
        from_s, self._looked_s = min(now_s - pace.revised_s, self._looked_s), now_s
        earliest_s = min(now_s - pace.reach_s, from_s)
        reached = int(np.searchsorted(self._rows["time_s"], earliest_s, "right")) - 1
        self._first = max(self._first, min(reached, end - pace.least_rows))
        rows = {name: values[self._first : end] for name, values in self._rows.items()}
        return [Look(rows, max(from_s, self._began_s), at_s, last)]

    def _tell(self, looks: Sequence[Look]) -> list[Announcement]:
        said = []
        for look, reading in zip(looks, self._owner.read(looks, self._kind), strict=True) if looks else ():
            settled_s = math.inf if look.last else look.from_s
            for tier, book in self._books.items():
                spans = _spliced(self._unsettled[tier], reading.get(tier, ()), look)
                said += book.update(Belief(tier, spans, settled_s), look.at_s)
                self._unsettled[tier] = [span for span in spans if span.end_s > settled_s or not span.closed]
        return said


def _spliced(old: Sequence[Span], new: Sequence[Span], look: Look) -> list[Span]:
    """The old spans up to the look's `from_s`, and the new ones from there on."""
    from_s, now_s = look.from_s, float(look.rows["time_s"][-1])
    spans = [span._replace(end_s=min(span.end_s, from_s), closed=True) for span in old if span.start_s < from_s]
    for label, start_s, end_s, confidence, _ in new:
        start_s, end_s = max(start_s, from_s), min(end_s, now_s)
        closed = look.last or end_s < now_s
        if end_s < start_s or (end_s == start_s and closed):
            continue
        if spans and spans[-1].label == label and spans[-1].end_s == start_s == from_s:
            before = spans.pop()
            share = (end_s - start_s) / (end_s - before.start_s)
            start_s, confidence = before.start_s, before.confidence + share * (confidence - before.confidence)
        spans.append(Span(label, start_s, end_s, confidence, closed))
    return spans
