"""Read one source and recognize its flights, here or in a worker."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeAlias

from recognizers.contract import Recognizer
from recognizers.guard import declared_labels
from recognizers.thresholds import QUADROTOR
from simharness.errors import InputError, SimharnessError
from simharness.jobs.log_files import LogFile, Reading, as_text, opened, worth_workers
from simharness.jobs.logged import start_utc_s
from simharness.jobs.recognizing.flights import findings_in, recognized, unreadable
from simharness.jobs.workers import Workers
from simharness.limits.rules import Rules
from simharness.logs.video import is_video
from simharness.plugins import RECOGNIZERS, default_recognizer, load_recognizer
from simharness.recording import layout
from simharness.report import FlightView
from simharness.report.measures import Gauge
from simharness.report.scale import ROOM, scale_of

Progress: TypeAlias = Callable[[float, float], None]

_WORTH_WORKERS_SAMPLES = 1_000_000  # about four seconds of `rules`
_BATCH_SAMPLES = 50_000
# So that a folder of any size fits in memory. The report draws fewer still.
_SAMPLES_KEPT, _LEAST_SAMPLES_KEPT = 2_000_000, 2_500


@dataclass
class Outcome:
    reading: Reading
    views: list[FlightView] = field(default_factory=list)
    recognizer: str = ""
    labels: tuple[str, ...] = ()  # that it can answer
    problem: str | None = None

    def named_views(self) -> list[FlightView]:
        """Under the names that `reading` now has for them."""
        return [_renamed(view, name) for view, name in zip(self.views, self.reading.flights, strict=True)]


@dataclass
class Job:
    recognizer: str | Recognizer | type[Recognizer] | None  # as the user gave it
    live: bool
    kind: str | None
    columns: Mapping[str, str] | None
    files: int
    drawn: bool  # whether a report will need the samples
    loaded: dict[bool, Recognizer]  # by whether the source goes by sight
    limits: Rules | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"loaded": {}}  # each worker loads its own

    def do(self, files: Sequence[LogFile], workers: int | None, progress: Progress) -> list[Outcome | None]:
        """None for a file that is not a log. Workers share out the files or, of a single one, the flights."""
        if len(files) == 1:
            return [self._outcome(files[0], workers, progress)]
        outcomes: dict[int, Outcome | None] = {}
        longest_first = sorted(enumerate(files), key=lambda each: -each[1].work_bytes)
        done_bytes, total_bytes = 0, sum(file.work_bytes for file in files)
        with Workers(1 if workers is None and not worth_workers(files) else workers) as pool:
            for place, outcome in pool.each(self._placed_outcome, longest_first):
                outcomes[place] = outcome
                progress(done_bytes := done_bytes + files[place].work_bytes, total_bytes)
        return [outcomes[place] for place in range(len(files))]

    def _placed_outcome(self, piece: tuple[int, LogFile]) -> tuple[int, Outcome | None]:
        return piece[0], self._outcome(piece[1], 1, lambda done, total: None)

    def _outcome(self, file: LogFile, workers: int | None, progress: Progress) -> Outcome | None:
        alone, outcome = self.files == 1 and file.named, Outcome(Reading(as_text(file.path)))
        views: list[FlightView] | None
        try:
            if (file.path / layout.MANIFEST).exists():
                views, by_sight = _read_recording(file, outcome)
            elif by_sight := is_video(file.path):
                views, outcome.reading.format = [FlightView(as_text(file.path.stem), {}, [])], "video"
            elif (views := self._read_log(file, outcome, alone)) is None:
                return None
            outcome.reading.flights = [view.name for view in views]
            if views:
                outcome.recognizer = RECOGNIZERS.name_of(self.recognizer or default_recognizer(by_sight))
                outcome.labels = declared_labels(self._recognizer(by_sight))
                outcome.views = self._shared_out(file, views, by_sight, workers, progress)
        except SimharnessError as error:
            if alone:
                raise
            outcome.reading.fail(error)
        return outcome

    def _read_log(self, file: LogFile, outcome: Outcome, alone: bool) -> list[FlightView] | None:
        reading, flights = opened(file, self.columns, self.kind, alone)
        if reading is None:
            return None
        outcome.reading = reading
        return [
            FlightView(
                name,
                each.track,
                [],
                observations=each.raw if self.live else None,
                kind=each.kind,
                start_utc_s=each.start_utc_s,
            )
            for name, each in zip(reading.flights, flights, strict=True)
        ]

    def _recognizer(self, by_sight: bool) -> Recognizer:
        if by_sight not in self.loaded:
            self.loaded[by_sight] = load_recognizer(self.recognizer or default_recognizer(by_sight))
        return self.loaded[by_sight]

    def _shared_out(
        self, file: LogFile, views: list[FlightView], by_sight: bool, workers: int | None, progress: Progress
    ) -> list[FlightView]:
        batches: dict[int, list[FlightView]] = {}
        samples = 0
        for view in views:
            batches.setdefault(samples // _BATCH_SAMPLES, []).append(view)
            samples += _BATCH_SAMPLES if by_sight else len((view.observations or view.track).get("time_s", ()))
        done: dict[int, list[FlightView]] = {}
        with Workers(1 if workers is None and samples < _WORTH_WORKERS_SAMPLES else workers) as pool:
            for number, batch in pool.each(partial(self._batch, file, by_sight), list(batches.items())):
                done[number] = batch
                progress(len(done), len(batches))
        return [view for number in batches for view in done[number]]

    def _batch(
        self, file: LogFile, by_sight: bool, batch: tuple[int, list[FlightView]]
    ) -> tuple[int, list[FlightView]]:
        recognizer, done = self._recognizer(by_sight), []
        for view in batch[1]:
            if reason := unreadable(recognizer, view):
                raise InputError(f"{file.path}: {view.name} {reason}.")
            view = recognized(recognizer, replace(view, kind=self.kind or view.kind), self.live, file.path, self.limits)
            measures = list(map(Gauge(view).measure, view.found))
            done.append(self._lightened(replace(view, measures=measures, findings=findings_in(recognizer, view))))
        return batch[0], done

    def _lightened(self, view: FlightView) -> FlightView:
        """With no more samples than the report needs, and so with the kind that they suggested."""
        view = replace(view, kind=QUADROTOR if scale_of(view) is ROOM else view.kind or "light")
        if not self.drawn:
            return replace(view, track={}, observations=None)
        if self.files == 1:
            return view
        stride = len(view.track.get("time_s", ())) // max(_SAMPLES_KEPT // self.files, _LEAST_SAMPLES_KEPT) + 1
        track = {name: values[::stride].copy() for name, values in view.track.items()}
        return replace(view, track=track, observations=None)


def _read_recording(file: LogFile, outcome: Outcome) -> tuple[list[FlightView], bool]:
    """Its flights, and whether to go by sight."""
    from simharness.jobs.reporting import flight_view
    from simharness.recording.reading import open_recording

    recording = open_recording(file.path)
    flights = [flight for flight in recording.flights() if flight.observations or flight.frames]
    by_sight = bool(flights) and all(
        flight.frames and (flight.setting.recognizer == default_recognizer(frames=True) or not flight.observations)
        for flight in flights
    )
    outcome.reading.format = "recording"
    outcome.problem = None if recording.complete else "The recording is incomplete, so it is not scored."
    return [replace(flight_view(each, file.path), start_utc_s=start_utc_s(each)) for each in flights], by_sight


def _renamed(view: FlightView, name: str) -> FlightView:
    if name == view.name:
        return view
    found, truth = ([each._replace(flight=name) for each in own or ()] for own in (view.found, view.truth))
    return replace(view, name=name, found=found, truth=view.truth and truth)
