"""A table that gives logged flights their labels, in log time or in UTC."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from recognizers.vocabulary import TIERS, tier_of
from simharness.errors import InputError, suggestion
from simharness.jobs.importing.label_file import COLUMNS, columns_among, path_parts, texts_of
from simharness.jobs.importing.moments import Moment, Timed, moment_of, within
from simharness.jobs.importing.names import NO_MANEUVER, PARTS, in_vocabulary
from simharness.jobs.logged import blank, uncovered
from simharness.logs.source import Source, load
from simharness.logs.table import Table, find_header, read_table
from simharness.recording.corrections import PERSON, Label, checked
from simharness.recording.tables import PROPOSED

_IN_UTC = ("{}_utc", "{}_time_utc", "{}_utc_s", "utc_{}", "{}_z", "{}_zulu")
_COLUMNS = {
    "flight": ("flight", "flight_name", "flight_id"),
    "file": (*COLUMNS["file"], "log"),
    "tier": ("tier",),
    "label": (*COLUMNS["label"], "pattern"),
    "start": (*COLUMNS["start"], *(form.format(name) for name in ("start", "begin", "from") for form in _IN_UTC)),
    "end": (*COLUMNS["end"], *(form.format(name) for name in ("end", "stop", "to") for form in _IN_UTC)),
    "part": COLUMNS["part"],
    "origin": ("origin",),
}
_FORMAT = "a CSV file in UTF-8 whose header names the columns flight, label, start and end"
_ROUNDING_S = 1.0  # people note times to the second


@dataclass
class Labelled:
    """One flight, and what the table has said of it so far."""

    name: str
    own_name: str  # in its file
    path: str
    timed: Timed
    labels: list[Label] = field(default_factory=list)
    empty: list[Label] = field(default_factory=list)  # where a tier has nothing but its labels
    part: str = ""

    def with_blanks(self) -> list[Label]:
        """Its labels, and a blank wherever a tier has been told nothing."""
        told = [*self.labels, *self.empty]
        blanks = [
            blank(tier, *span, PERSON if told else PROPOSED)
            for tier in TIERS
            for span in uncovered(*self.timed[:2], [each[2:4] for each in told if each.tier == tier])
        ]
        return checked([*self.labels, *blanks])


@dataclass
class Remarks:
    mapped: dict[str, str] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    overruns: list[str] = field(default_factory=list)


class _Row(NamedTuple):
    number: int
    flight: str
    file: str
    tier: str
    label: str
    start: Moment | None
    end: Moment | None
    part: str


class LogLabels:
    def __init__(self, path: Path) -> None:
        # A last line with no line end is whole here, whereas in a log it may have been cut off.
        source = Source(path, load(path).data + b"\n")
        if not (header := find_header(source, _likeness)):
            raise InputError(f"{path} is not a label file. That is {_FORMAT}.")
        self._names, self.remarks = columns_among(header.names, _COLUMNS), Remarks()
        if ("start" in self._names) != ("end" in self._names) or _has_unread_times(header.names):
            raise InputError(
                f"{path}, line {header.line}: call the columns of times start and end, or start_utc and end_utc. "
                "Give both, or neither where each label covers its whole flight."
            )
        self._table: Table = read_table(source, header, [], list(self._names.values()))
        cells = zip(*(texts_of(self._table, self._names.get(key)) for key in _COLUMNS), strict=True)
        rows = (self._row(number, dict(zip(_COLUMNS, own, strict=True))) for number, own in enumerate(cells))
        self._rows = [row for row in rows if row.label or row.part]

    def apply(self, flights: Sequence[Labelled]) -> None:
        by_name: defaultdict[str, list[Labelled]] = defaultdict(list)
        by_aircraft: defaultdict[str, list[Labelled]] = defaultdict(list)  # whose flights are numbered
        by_file: defaultdict[tuple[str, ...], list[Labelled]] = defaultdict(list)
        for flight in flights:
            for name in {flight.name, flight.own_name}:
                by_name[name].append(flight)
            by_aircraft[re.sub(r"-\d+$", "", flight.own_name)].append(flight)
            for ending in _endings(flight.path):
                by_file[ending].append(flight)
        for row in self._rows:
            named = by_name.get(row.flight) or by_file.get(path_parts(row.flight), []) if row.flight else flights
            if not named and (row.start or row.end):
                named = by_aircraft.get(row.flight, [])
            if row.file:
                of_file = {each.name for each in by_file.get(path_parts(row.file), [])}
                named = [each for each in named if each.name in of_file]
            if named:
                self._place(row, named)
            elif (name := row.flight or row.file) not in self.remarks.missing:
                self.remarks.missing.append(name)
        if not any(flight.labels or flight.empty or flight.part for flight in flights):
            hints = [f"It has '{name}', and one of them is '{flights[0].name}'." for name in self.remarks.missing[:1]]
            why = " ".join([*hints, *self.remarks.overruns[:1]])
            raise InputError(f"{self._table.path} gives none of these flights a label. {why}".strip())

    def _row(self, number: int, cells: dict[str, str]) -> _Row:
        # What a recognizer proposed is no truth, though an export lists it.
        name = "" if cells["origin"] == PROPOSED else cells["label"]
        label, tier = in_vocabulary(name) or name, cells["tier"].lower()
        if label != name:
            self.remarks.mapped[name] = label
        if tier and tier not in TIERS:
            raise self._fault("tier", number, f"which is not a tier. {suggestion(tier, TIERS)}")
        if cells["part"] and cells["part"].lower() not in PARTS:
            raise self._fault("part", number, "which is not train, validation or test.")
        if not cells["label"] and (cells["start"] or cells["end"]):
            raise self._fault("label", number, f"but the row has a time. For no pattern, write {NO_MANEUVER}.")
        moments = []
        for key in ("start", "end"):
            try:
                in_utc = self._names.get(key) not in COLUMNS[key]
                moments.append(moment_of(cells[key], in_utc) if cells[key] else None)
            except InputError as error:
                raise self._fault(key, number, str(error)) from None
        start, end, part = *moments, PARTS.get(cells["part"].lower(), "")
        return _Row(number, cells["flight"], cells["file"], tier or tier_of(label), label, start, end, part)

    def _place(self, row: _Row, flights: Sequence[Labelled]) -> None:
        """A row that names a file, an aircraft or nothing goes to the flight that its times fall in."""
        try:
            spans = [(flight, span) for flight in flights if (span := within(flight.timed, row.start, row.end))]
        except InputError as error:
            raise self._fault("start" if row.start else "end", row.number, str(error)) from None
        if not spans:
            self._miss(row, flights)
        spans.sort(key=lambda each: each[0].timed.first_s)
        for (one, _), (other, _) in pairwise(spans):
            if (row.start or row.end) and (one.path != other.path or other.timed.first_s < one.timed.last_s):
                both = f"which could be of '{one.name}' or of '{other.name}'. Name one of them in the column flight."
                raise self._fault("label", row.number, both)
        for flight, (start_s, end_s) in spans:
            flight.part = row.part or flight.part
            if row.label:
                self._label(row, flight, start_s, end_s)

    def _miss(self, row: _Row, flights: Sequence[Labelled]) -> None:
        if any(each and each.in_utc for each in (row.start, row.end)) and not any(
            flight.timed.start_utc_s is not None for flight in flights
        ):
            advice = f"which is in UTC, but '{flights[0].name}' has no date. Give the time in the log."
            raise self._fault("start" if row.start else "end", row.number, advice)
        where = f"'{flights[0].name}', which runs {flights[0].timed.told()}" if len(flights) == 1 else "every flight"
        hint = " If that is a time of day, call the columns start_utc and end_utc."
        hint *= bool(row.start and not row.start.in_utc and row.start.text.count(":") == 2)
        since = f" from {row.start.text}" if row.start else ""
        self.remarks.overruns.append(f"'{row.label}'{since} lies outside {where}, and is left out.{hint}")

    def _label(self, row: _Row, flight: Labelled, start_s: float, end_s: float) -> None:
        first_s, last_s, _ = flight.timed
        new = Label(row.tier, row.label, max(start_s, first_s), min(end_s, last_s), 1.0, PERSON)
        if row.label == NO_MANEUVER:
            flight.empty.append(new)
            return
        if any(_ROUNDING_S < beyond_s < math.inf for beyond_s in (first_s - start_s, end_s - last_s)):
            self.remarks.overruns.append(f"'{flight.name}' runs {flight.timed.told()}, so '{row.label}' is cut to fit.")
        try:
            flight.labels = flight.labels if new in flight.labels else checked([*flight.labels, new])
        except InputError as error:
            raise self._fault("label", row.number, f"which does not fit: {error}") from None

    def _fault(self, column: str, row: int, problem: str) -> InputError:
        return self._table.fault(self._names[column], row, problem)


def _likeness(names: Collection[str]) -> int:
    found = columns_among(names, _COLUMNS)
    return len(found) if "label" in found and len(found) > 1 else 0


def _has_unread_times(names: Collection[str]) -> bool:
    """They would stretch each label over its whole flight."""
    return "start" not in columns_among(names, _COLUMNS) and any(
        re.search(r"(^|_)(start|end|begin|time|utc)", name) for name in names
    )


def _endings(path: str) -> set[tuple[str, ...]]:
    """Each end of a path, with and without its extensions."""
    whole = Path(path).absolute()
    forms = [path_parts(str(each)) for each in (whole, whole.with_suffix(""), whole.with_name(Source(whole, b"").stem))]
    return {parts[start:] for parts in forms for start in range(len(parts))}
