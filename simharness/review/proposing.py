"""Labels that a recognizer proposes for a flight. They are kept in memory, and stored only once accepted."""

from collections.abc import Sequence
from threading import Lock

from recognizers.contract import Recognizer
from recognizers.vocabulary import Segment
from simharness.errors import InputError
from simharness.jobs.logged import is_blank
from simharness.jobs.recognizing import recognized, unreadable
from simharness.plugins import RECOGNIZERS, default_recognizer, load_recognizer
from simharness.recording.corrections import labels_of
from simharness.recording.tables import PROPOSED, Flight
from simharness.report import FlightView


class Proposer:
    def __init__(self, recognizer: str | Recognizer | type[Recognizer] | None) -> None:
        self._chosen = RECOGNIZERS.name_of(recognizer) if recognizer else None
        self._loaded = {RECOGNIZERS.name_of(recognizer): load_recognizer(recognizer)} if recognizer else {}
        self._lock = Lock()  # a recognizer need not be safe for threads

    def name_for(self, flight: Flight) -> str | None:
        """None where the flight's own labels are the proposals, or where there is nothing to go by."""
        tracked = bool(flight.observations or flight.telemetry)
        if self._chosen or not (tracked or flight.frames):
            return self._chosen
        if flight.setting.label_origin == PROPOSED and not all(map(is_blank, labels_of(flight))):
            return None
        return default_recognizer(frames=not tracked)

    def propose(self, flight: Flight, view: FlightView) -> Sequence[Segment]:
        if (name := self.name_for(flight)) is None:
            return []
        with self._lock:
            if name not in self._loaded:
                self._loaded[name] = load_recognizer(name)
            if reason := unreadable(self._loaded[name], view):
                raise InputError(f"The flight {reason}.")
            return recognized(self._loaded[name], view, live=False).found
