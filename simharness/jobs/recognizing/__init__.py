"""Run a recognizer over logs, videos and recordings."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recognizers.contract import Finding, Recognizer
from recognizers.vocabulary import Segment
from simharness.errors import InputError
from simharness.jobs.log_files import Reading, find_logs, name_apart, stem_of
from simharness.jobs.recognizing.flights import kind_of, offline, recognized, truth_for, unreadable
from simharness.jobs.recognizing.sources import Job, Outcome
from simharness.limits.results import Inspection, within_limits
from simharness.limits.rules import Rules, load_rules
from simharness.plugins import load_recognizer
from simharness.recording.tables import PROPOSED
from simharness.report import Report, write_report
from simharness.report.content import Measures
from simharness.report.findings import plain
from simharness.report.markup import counted
from simharness.report.scale import ROOM, scale_of
from simharness.scoring import Scores, score

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Recognition", "offline", "recognize", "recognized", "truth_for", "unreadable"]

_REPORTS = Path("recordings")
_COLUMNS = (*Segment._fields, "start_utc", *Measures._fields)


@dataclass(frozen=True)
class Recognition:
    segments: list[Segment]
    flights: list[str]
    scores: Scores | None  # where the source has labels
    problem: str | None = None
    measures: list[Measures] = field(default_factory=list)  # of each segment
    start_utc_s: dict[str, float] = field(default_factory=dict)  # by flight, where it is known: UTC at time_s 0
    indoors: list[str] = field(default_factory=list)  # flights at the scale of a room
    files: list[Reading] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)  # files in a folder that are not logs
    report: Path | None = None
    findings: dict[str, Sequence[Finding]] = field(default_factory=dict)  # by flight, where the recognizer has any
    limits: dict[str, Inspection] = field(default_factory=dict)  # by flight, where limits were given

    @property
    def within_limits(self) -> bool | None:
        """False with any alert. None without limits, or where one of them could not be checked."""
        return within_limits(list(self.limits.values()))

    def alert_rows(self) -> list[dict[str, Any]]:
        return [{"flight": name, **each._asdict()} for name, own in self.limits.items() for each in own.alerts]

    def grade_rows(self) -> list[dict[str, Any]]:
        return [{"flight": name, **each._asdict()} for name, own in self.limits.items() for each in own.grades]

    def utc(self, flight: str, time_s: float) -> datetime | None:
        start_s = self.start_utc_s.get(flight)
        return None if start_s is None else datetime.fromtimestamp(round(start_s + time_s, 3), UTC)

    def rows(self) -> list[dict[str, Any]]:
        """Each segment with its measures, and its start in UTC as ISO 8601."""
        rows = []
        for segment, measures in zip(self.segments, self.measures, strict=True):
            start = self.utc(segment.flight, segment.start_s)
            written = start and start.isoformat(timespec="milliseconds").replace("+00:00", "Z")
            rows.append(dict(zip(_COLUMNS, (*segment, written, *measures), strict=True)))
        return rows

    def finding_rows(self) -> list[dict[str, Any]]:
        return [{"flight": flight, **plain(each)} for flight, own in self.findings.items() for each in own]

    def to_pandas(self) -> "pd.DataFrame":
        import pandas as pd

        table = pd.DataFrame(self.rows(), columns=_COLUMNS).astype(dict.fromkeys(Measures._fields[:3], float))
        return table.assign(start_utc=pd.to_datetime(table["start_utc"], utc=True))


def recognize(
    source: str | Path,
    *more: str | Path,
    recognizer: str | Recognizer | type[Recognizer] | None = None,
    live: bool = False,
    vehicle: str | None = None,
    columns: Mapping[str, str] | None = None,
    limits: str | Path | dict[str, Any] | Rules | None = None,
    report: str | Path | bool | None = None,
    workers: int | None = None,
    progress: Callable[[float, float], None] | None = None,
) -> Recognition:
    """The maneuvers in logs, folders of logs, videos or recordings.

    They are found with hindsight or, if `live`, as they would have been announced. `vehicle` is a vehicle or a kind of
    vehicle; without it a recording gives its own, and a log's is inferred. `report` is a file, or True for a new one in
    recordings/. What is wrong with a single source is raised; among several, it is told in `files`. `limits` is a file
    of limits, a shipped one's name, or the data that a file would hold.
    """
    sources, kind = [Path(each) for each in (source, *more)], kind_of(vehicle)
    rules = None if limits is None else load_rules(limits)
    loaded = dict.fromkeys((False, True), load_recognizer(recognizer)) if recognizer else {}
    path = Path(report) if report and report is not True else None
    if path and path.exists() and path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path} exists and is not a report. Choose a name that ends in .html.")
    files, ignored = find_logs(sources)
    job = Job(recognizer, live, kind, columns, len(files), drawn=bool(report), loaded=loaded, limits=rules)
    done = list(zip(files, job.do(files, workers, progress or (lambda done, total: None)), strict=True))
    ignored += [file.path.as_posix() for file, outcome in done if outcome is None]
    if not (outcomes := [outcome for _, outcome in done if outcome]):
        raise InputError(
            f"There are no flight logs in {', '.join(map(str, sources))}. "
            "A video or a recording is read only where it is named itself."
        )
    name_apart([(file, outcome.reading) for file, outcome in done if outcome])
    views = [view for outcome in outcomes for view in outcome.named_views()]
    problem = next((outcome.problem for outcome in outcomes if outcome.problem), None)
    inspections = {view.name: view.limits for view in views if view.limits}
    scores = None if problem else _scores(outcomes)
    if path or (report and views):
        title = sources[0].resolve().name + (f" and {counted(len(more), 'other')}" if more else "")
        names = ", ".join(dict.fromkeys(outcome.recognizer for outcome in outcomes if outcome.recognizer))
        facts = {"Recognizer": names or "none", "Mode": "live" if live else "with hindsight"}
        facts |= {"Limits": str(limits)} if isinstance(limits, str | Path) else {}
        passed = within_limits(list(inspections.values()))
        page = Report(title, views, facts, passed, scores=scores, problem=problem, notes=_notes(outcomes))
        try:
            write_report(path := path or _new_report(stem_of(sources[0])), page)
        except OSError as error:
            trouble = f"The report cannot be written to {path or _REPORTS}: {error.strerror}."
            if report is not True:
                raise InputError(trouble) from None
            problem, path = " ".join(filter(None, (problem, trouble))), None  # nobody asked for that place
    return Recognition(
        [segment for view in views for segment in view.found],
        [view.name for view in views],
        scores,
        problem,
        [measures for view in views for measures in view.measures],
        {view.name: view.start_utc_s for view in views if view.start_utc_s is not None},
        [view.name for view in views if scale_of(view) is ROOM],
        [outcome.reading for outcome in outcomes],
        sorted(ignored),
        path,
        {view.name: view.findings for view in views if view.findings},
        inspections,
    )


def _scores(outcomes: Sequence[Outcome]) -> Scores | None:
    """Of the flights that have truth, unless recognizers with different labels read them."""
    views = [
        (view, outcome.labels)
        for outcome in outcomes
        for view in outcome.named_views()
        if view.truth and view.label_origin != PROPOSED
    ]
    if len({labels for _, labels in views}) != 1:
        return None
    truth = [label for view, _ in views for label in view.truth or ()]
    return score(truth, [segment for view, _ in views for segment in view.found], views[0][1])


def _notes(outcomes: Sequence[Outcome]) -> list[str]:
    notes = []
    for reading in (outcome.reading for outcome in outcomes):
        told = " ".join(reading.sentences())
        notes += [reading.error, reading.no_flight, f"{reading.path}: {told}" if told and len(outcomes) > 1 else told]
    return list(filter(None, notes))


def _new_report(name: str) -> Path:
    """Made empty at once, so that two commands never take the same."""
    _REPORTS.mkdir(exist_ok=True)
    for number in count(1):
        path = _REPORTS / f"{name}{f'-{number}' if number > 1 else ''}.html"
        with suppress(FileExistsError):
            path.touch(exist_ok=False)
            break
    return path
