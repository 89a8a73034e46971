"""Stands between a recognizer and its caller: waits for each answer, checks it, translates and times it."""

import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from functools import partial
from itertools import pairwise
from numbers import Integral, Real
from time import perf_counter
from typing import TypeVar, get_args

import numpy as np

from recognizers.calling import Caller
from recognizers.contract import Announcement, Event, Finding, Floats, Recognizer, Stream, Track, arrival_s
from recognizers.vocabulary import UNSCORED, Segment, tier_of

_Answer = TypeVar("_Answer", Announcement, Segment)

_EVENTS = get_args(Event)
_ROUNDING_S = 1e-6


class ContractError(AssertionError):
    """A recognizer broke the contract in `recognizers.contract`."""


def name_of(recognizer: object) -> str:
    """An adapter goes by the name of what it adapts."""
    return str(getattr(recognizer, "__name__", type(recognizer).__name__))


def declared_labels(recognizer: Recognizer) -> tuple[str, ...]:
    """The labels that a recognizer can answer, in the vocabulary's names."""
    return tuple(dict.fromkeys(_translations(recognizer).values()))


def answer_timeout_of(recognizer: Recognizer) -> float | None:
    given = getattr(recognizer, "answer_timeout", None)
    if given is not None and not (isinstance(given, Real) and float(given) > 0):
        raise ContractError(f"answer_timeout must be a number of seconds above 0, not {given!r}.")
    return None if given is None else float(given)


class Timed(Recognizer):
    """A recognizer under a time limit other than its own, or whose compute time, times a factor, makes it late."""

    def __init__(self, own: Recognizer, answer_timeout: float | None = None, charge_compute: float | None = None):
        if charge_compute is not None and not (_is_finite(charge_compute) and charge_compute >= 0):
            raise ContractError(f"charge_compute must be a factor of 0 or more, not {charge_compute!r}.")
        self.own: Recognizer = own.own if isinstance(own, Timed) else own
        self.answer_timeout = answer_timeout_of(own) if answer_timeout is None else answer_timeout
        self.charge_compute: float = _charge_of(own) if charge_compute is None else float(charge_compute)
        self.__name__, self.labels = name_of(own), declared_labels(own)
        self.channels, self.frames = own.channels, own.frames
        answer_timeout_of(self)

    def open(self, kind: str | None = None) -> Stream:
        return GuardedStream(self, kind)

    def hindsight(self, track: Track, kind: str | None = None) -> list[Segment]:
        return guarded_hindsight(self, track, kind)

    def findings(self, track: Track, kind: str | None = None) -> list[Finding]:
        return guarded_findings(self, track, kind)


def _charge_of(recognizer: Recognizer) -> float:
    return recognizer.charge_compute if isinstance(recognizer, Timed) else 0.0


def _caller_of(recognizer: Recognizer) -> Caller:
    own = recognizer.own if isinstance(recognizer, Timed) else recognizer
    return Caller(own, name_of(own), answer_timeout_of(recognizer))


def guarded_hindsight(recognizer: Recognizer, track: Track, kind: str | None = None) -> list[Segment]:
    """The recognizer's segments of a whole flight, checked and in the vocabulary's names."""
    source = f"{name_of(recognizer)}.hindsight"
    with closing(_caller_of(recognizer)) as caller:
        answer = caller.call(partial(caller.own.hindsight, track, kind), len(track.get("time_s", ())), source)
    return checked_segments(caller.own, answer, source)


def guarded_findings(recognizer: Recognizer, track: Track, kind: str | None = None) -> list[Finding]:
    source = f"{name_of(recognizer)}.findings"
    with closing(_caller_of(recognizer)) as caller:
        if not hasattr(caller.own, "findings"):  # one need not derive from Recognizer
            return []
        return caller.call(lambda: list(caller.own.findings(track, kind)), len(track.get("time_s", ())), source)


def checked_segments(recognizer: Recognizer, answer: object, source: str) -> list[Segment]:
    segments = _checked(answer, Segment, _translations(recognizer), source)
    _check_no_overlap(segments, source)
    return segments


class GuardedStream(Stream):
    """A recognizer's stream whose announcements are well-formed and in the vocabulary's names.

    `strict` also demands that each segment is opened first, and is closed or withdrawn by the end.
    """

    def __init__(self, recognizer: Recognizer, kind: str | None = None, *, strict: bool = False) -> None:
        self.compute_s = 0.0
        self.samples = 0
        self._name = name_of(recognizer)
        self._caller, self._charge = _caller_of(recognizer), _charge_of(recognizer)
        self._translations = _translations(self._caller.own)
        self._strict = strict
        self._standing: dict[int, Announcement] = {}
        self._arrived_s = -math.inf
        self._said_s = -math.inf
        self._free_s = -math.inf  # when a processor that is charged for would have done all that it was given
        self._stream = self._caller.call(partial(self._caller.own.open, kind), 0, f"{self._name}.open")
        if not all(callable(getattr(self._stream, method, None)) for method in ("push", "close")):
            raise ContractError(f"{self._name}.open returned {self._stream!r}. Return a Stream, with push and close.")

    def push(self, chunk: Track) -> list[Announcement]:
        if not self._charge:
            return self._push(chunk)
        rows = range(len(chunk["time_s"]))  # one at a time, since each has its own cost
        return [said for row in rows for said in self._push({name: chunk[name][row : row + 1] for name in chunk})]

    def close(self) -> list[Announcement]:
        source = f"{self._name}'s close"
        with closing(self._caller):  # it may work through the whole flight now
            answer, took_s = self._caller.call(partial(_timed, self._stream.close), self.samples, source)
        announcements = self._charged(self._accept(answer, np.array([self._arrived_s]), source), took_s)
        left_open = [said for said in self._standing.values() if said.event != "closed"]
        if self._strict and left_open:
            raise ContractError(f"{source} left {left_open[0]} open. Close or withdraw every segment.")
        _check_no_overlap(self._standing.values(), f"{self._name}'s stream")
        return announcements

    def _push(self, chunk: Track) -> list[Announcement]:
        source = f"{self._name}'s push"
        answer, took_s = self._caller.call(partial(_timed, self._stream.push, chunk), len(chunk["time_s"]), source)
        arrivals = arrival_s(chunk)
        if "received_s" not in chunk:  # a late sample may open the chunk
            arrivals = np.fmax(arrivals, self._arrived_s)
        self.samples += len(arrivals)
        if len(arrivals):
            self._arrived_s = float(arrivals[-1])
        return self._charged(self._accept(answer, arrivals, source), took_s)

    def _charged(self, announcements: list[Announcement], took_s: float) -> list[Announcement]:
        """Work on a sample begins once it has arrived and the work before it is done."""
        self.compute_s += took_s
        if not self._charge:
            return announcements
        self._free_s = max(self._free_s, self._arrived_s) + self._charge * took_s
        return [said._replace(at_s=self._free_s) for said in announcements]

    def _accept(self, answer: object, arrivals: Floats, source: str) -> list[Announcement]:
        announcements = _checked(answer, Announcement, self._translations, source)
        for said in announcements:
            fault = self._event_fault(said) or self._timing_fault(said, arrivals)
            if fault:
                raise ContractError(f"{source} returned {said}: {fault}.")
            self._said_s = said.at_s
            if said.event == "withdrawn":
                self._standing.pop(said.id, None)
            else:
                self._standing[said.id] = said
        return announcements

    def _event_fault(self, said: Announcement) -> str | None:
        if said.event not in _EVENTS:
            return f"event must be one of {', '.join(_EVENTS)}"
        if not isinstance(said.id, Integral):
            return "id must be an integer"
        if self._strict and said.event == "opened" and said.id in self._standing:
            return "that id is already in use; revise the segment, or give the new one an id of its own"
        if self._strict and said.event != "opened" and said.id not in self._standing:
            return "a segment must be opened before it is revised, closed or withdrawn"
        return None

    def _timing_fault(self, said: Announcement, arrivals: Floats) -> str | None:
        if not _is_finite(said.at_s):
            return "at_s must be a finite number"
        if said.at_s < self._said_s:
            return f"at_s runs backwards, after an announcement at {self._said_s} s"
        nearest = np.searchsorted(arrivals, said.at_s - _ROUNDING_S)
        if nearest == len(arrivals) or abs(arrivals[nearest] - said.at_s) > _ROUNDING_S:
            return "at_s must be one of arrival_s(chunk), and in close that of the flight's last sample"
        return None


def _timed(method: Callable[..., object], *arguments: object) -> tuple[object, float]:
    began_s = perf_counter()
    return method(*arguments), perf_counter() - began_s


def _translations(recognizer: Recognizer) -> dict[str, str]:
    name, labels = name_of(recognizer), recognizer.labels
    if isinstance(labels, str) or len(labels) == 0 or not all(isinstance(label, str) and label for label in labels):
        raise ContractError(f"{name}.labels is {labels!r}. It must be a sequence of names, such as ('orbit',).")
    translations = {label: recognizer.label_map.get(label, label) for label in labels}
    for reserved in {UNSCORED, "none"} & set(translations.values()):
        raise ContractError(f"{name} declares the label '{reserved}', which scores reserve. Announce nothing instead.")
    return translations


def _checked(answer: object, expected: type[_Answer], translations: Mapping[str, str], source: str) -> list[_Answer]:
    if not isinstance(answer, list | tuple) or not all(isinstance(item, expected) for item in answer):
        raise ContractError(f"{source} returned {answer!r:.200}. Return a list of {expected.__name__}, or [].")
    for item in answer:
        if fault := _segment_fault(item, translations):
            raise ContractError(f"{source} returned {item}: {fault}.")
    return [item._replace(label=translations[item.label]) for item in answer]


def _segment_fault(item: Announcement | Segment, translations: Mapping[str, str]) -> str | None:
    if not isinstance(item.label, str) or item.label not in translations:
        return f"the label is not among those declared ({', '.join(translations)})"
    if item.tier != (tier := tier_of(translations[item.label])):
        return f"that label belongs to the tier '{tier}'"
    if not (_is_finite(item.start_s) and _is_finite(item.end_s)):
        return "start_s and end_s must be finite numbers"
    if item.end_s < item.start_s:
        return "it ends before it starts"
    if not (_is_finite(item.confidence) and 0.0 <= item.confidence <= 1.0):
        return "confidence must be between 0 and 1"
    return None


def _is_finite(value: object) -> bool:
    return isinstance(value, float | Real) and math.isfinite(value)


def _check_no_overlap(items: Iterable[Announcement | Segment], source: str) -> None:
    lasting = [item for item in items if item.end_s > item.start_s]
    for one, other in pairwise(sorted(lasting, key=lambda item: (item.tier, item.start_s))):
        if one.tier == other.tier and other.start_s < one.end_s - _ROUNDING_S:
            raise ContractError(f"{source} gave segments that overlap within a tier: {one} and {other}.")
