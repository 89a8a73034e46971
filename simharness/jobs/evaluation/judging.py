"""Run the recognizers on a batch of flights, one flight at a time, and keep only counts. A worker does this."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from recognizers.contract import Recognizer
from recognizers.guard import declared_labels
from recognizers.vocabulary import Segment
from simharness.errors import RigError
from simharness.jobs.evaluation.counts import FlightCounts
from simharness.jobs.preflight import RecognizerLike
from simharness.jobs.recognizing import offline, recognized, truth_for, unreadable
from simharness.jobs.reporting import flight_view
from simharness.plugins import load_recognizer
from simharness.recording.reading import Recording
from simharness.report import FlightView
from simharness.scoring import Tally

MODES = ("offline", "live")


class Batch(NamedTuple):
    number: int
    recording: Recording
    shard: str
    flights: Sequence[str]


@dataclass
class Marks:
    """What one recognizer has earned in one mode."""

    tally: Tally
    flights: dict[str, FlightCounts] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)  # by flight
    unread: Counter[str] = field(default_factory=Counter)  # flights, by reason
    detections: dict[str, Sequence[Segment]] = field(default_factory=dict)  # in each unlabelled flight


@dataclass
class Sheet:
    marks: dict[tuple[str, str], Marks]  # by recognizer and mode
    skipped: Counter[str] = field(default_factory=Counter)  # flights that no recognizer is given, by reason

    def merge(self, other: "Sheet") -> None:
        self.skipped.update(other.skipped)
        for key, ours in self.marks.items():
            theirs = other.marks[key]
            ours.tally.merge(theirs.tally)
            ours.flights |= theirs.flights
            ours.detections |= theirs.detections
            ours.failures |= theirs.failures
            ours.unread.update(theirs.unread)


@dataclass(frozen=True)
class Entrants:
    given: Mapping[str, RecognizerLike]  # by name
    modes: Sequence[str] = MODES
    unlabelled_too: bool = False

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "loaded"}  # each worker loads its own

    @cached_property
    def loaded(self) -> dict[str, Recognizer]:
        return {name: load_recognizer(each) for name, each in self.given.items()}

    def blank_sheet(self) -> Sheet:
        labels = {name: declared_labels(each) for name, each in self.loaded.items()}
        return Sheet({(name, mode): Marks(Tally(labels[name])) for name in labels for mode in self.modes})

    def judge(self, batch: Batch) -> tuple[int, Sheet]:
        sheet = self.blank_sheet()
        for name in batch.flights:
            flight = batch.recording.flight(name, batch.shard)
            view = flight_view(flight, batch.recording.folder)
            if not (view.video or view.observations or view.track):
                sheet.skipped["no samples"] += 1
            elif not flight.truth and not (self.unlabelled_too and flight.truth is None):
                sheet.skipped["no truth"] += 1
            else:
                view = view if flight.truth else replace(view, truth=None)  # proposals are no truth
                for entrant, recognizer in self.loaded.items():
                    _mark(recognizer, view, {mode: sheet.marks[entrant, mode] for mode in self.modes})
        return batch.number, sheet


def attempt(recognizer: Recognizer, view: FlightView, mode: str) -> tuple[FlightView, str | None]:
    """The flight with the recognizer's answers, or with none and what it raised."""
    try:
        return recognized(recognizer, view, live=mode == "live"), None
    except RigError as error:
        return replace(view, found=[], truth=truth_for(recognizer, view)), str(error)


def _mark(recognizer: Recognizer, view: FlightView, marks: Mapping[str, Marks]) -> None:
    if reason := unreadable(recognizer, view):
        for each in marks.values():
            each.unread[reason] += 1
        return
    filmed = attempt(recognizer, view, "live") if recognizer.frames else None  # one pass serves both modes
    for mode, own in marks.items():
        answered, failure = filmed or attempt(recognizer, view, mode)
        answered = offline(answered) if filmed and mode == "offline" else answered
        if view.truth:
            tally = Tally(declared_labels(recognizer)).add(answered.truth or (), answered.found)
            own.tally.merge(tally)
            own.flights[view.name] = FlightCounts.of(tally)
        else:
            own.detections[view.name] = answered.found
        if failure:
            own.failures[view.name] = failure
