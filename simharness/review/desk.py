"""A recording under review: what the page may ask of it, and the answers."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

import pyarrow.compute as pc

from recognizers.vocabulary import Segment
from simharness.errors import InputError, suggestion
from simharness.jobs.logged import start_utc_s
from simharness.jobs.reporting import flight_view
from simharness.recording import corrections, layout
from simharness.recording.corrections import Label, Revision
from simharness.recording.reading import Recording
from simharness.recording.tables import PROPOSED, Flight
from simharness.report import FlightView
from simharness.report.markup import duration
from simharness.report.measures import Gauge
from simharness.report.palette import colour_of
from simharness.report.payload import flight_payloads
from simharness.report.scale import times_s
from simharness.review.edits import Edit
from simharness.review.history import History
from simharness.review.proposing import Proposer

PAGE_ROWS = 50
_FLIGHTS_KEPT = 4


class _Opened(NamedTuple):
    flight: Flight
    view: FlightView
    history: History
    gauge: Gauge


class Desk:
    """Holds the flights' names. Whatever a person can change is read from the disk each time."""

    def __init__(self, recording: Recording, proposer: Proposer) -> None:
        self.recording, self.folder, self._proposer = recording, recording.folder, proposer
        self.problems: list[str] = []
        self._shards: dict[str, str] = {}
        for shard in recording.shards():
            try:
                self._shards |= dict.fromkeys(recording.shard(shard).marker["flights"], shard)
            except InputError as error:
                self.problems.append(str(error))
        if any((self.folder / layout.JOURNALS).glob("*.journal")):
            self.problems.append("An unfinished flight is not listed. 'simharness check --recover' adds it.")
        if not self._shards:
            raise InputError(" ".join([f"{self.folder} has no flight to review.", *self.problems]))
        self.names = list(self._shards)
        self._open = lru_cache(_FLIGHTS_KEPT)(self._read)
        self._proposed = lru_cache(256)(self._propose)

    def require(self, name: str) -> None:
        if name not in self._shards:
            raise InputError(f"{self.folder} has no flight '{name}'. {suggestion(name, self.names[:20])}")

    def listing(self, search: str = "", show: str = "all", offset: int = 0, around: str = "") -> dict[str, Any]:
        """A page of the flights that match: the one with `around` in it, else the one at `offset`."""
        names = [name for name in self.names if search.casefold() in name.casefold()]
        if show != "all":
            paths = corrections.newest_files(self.folder)
            corrected = {name for name, changed in map(_corrected, paths) if changed}
            names = [name for name in names if (name in corrected) == (show == "corrected")]
        place = names.index(around) if around in names else max(min(offset, len(names) - 1), 0)
        first = place - place % PAGE_ROWS
        shown = names[first : first + PAGE_ROWS]
        notes: dict[str, str] = {}
        for shard in {self._shards[name] for name in shown}:
            with suppress(InputError):  # opening the flight tells what is wrong
                rows = self.recording.shard(shard).table("flights").to_pylist()
                notes |= {row["flight"]: _note(row) for row in rows}
        rows = [{"name": name, "note": notes.get(name, "damaged"), "corrected": self._changed(name)} for name in shown]
        return {"rows": rows, "offset": first, "total": len(names), "pageRows": PAGE_ROWS}

    def replay(self, name: str) -> dict[str, Any]:
        flight, view, *_ = self._open(name)
        (payload,) = flight_payloads([replace(view, found=[], truth=[], origins=())], self.folder)
        if video := payload["video"]:
            video["url"] = "video?" + urlencode({"flight": name})
        payload |= {"truthName": "Labels", "foundName": "Proposed"}
        return {"replay": payload, "recognizer": self._proposer.name_for(flight), "state": self.state(name)}

    def state(self, name: str) -> dict[str, Any]:
        return _state(self._open(name).history.newest(), self._open(name).gauge)

    def edit(self, name: str, edit: Edit) -> dict[str, Any]:
        revision, selected = self._open(name).history.make(edit)
        gauge = self._open(name).gauge
        return _state(revision, gauge) | {"selected": selected and _shown([selected], gauge)[0]}

    def proposals(self, name: str) -> dict[str, Any]:
        proposals = [Label(*each[1:6], PROPOSED) for each in self._proposed(name)]
        return {"proposals": _shown(proposals, self._open(name).gauge)}

    def video(self, name: str) -> Path:
        """The tables name the file, and a recording may come from anyone."""
        video = self._open(name).view.video
        path = video.path.resolve() if video else None
        own = path and path.parent == (self.folder / layout.VIDEOS).resolve() and path.suffix == ".mp4"
        if not (path and own and path.is_file()):
            raise FileNotFoundError(f"The recording holds no video of '{name}'.")
        return path

    def _changed(self, name: str) -> bool:
        return any(_corrected(path)[1] for path in corrections.revisions(self.folder, name)[-1:])

    def _propose(self, name: str) -> list[Segment]:
        flight, view, history, _ = self._open(name)
        found, (low_s, high_s) = self._proposer.propose(flight, view), history.bounds_s
        within = (each._replace(start_s=max(each.start_s, low_s), end_s=min(each.end_s, high_s)) for each in found)
        return sorted((each for each in within if each.end_s > each.start_s), key=lambda each: each.start_s)

    def _read(self, name: str) -> _Opened:
        self.require(name)
        flight = self.recording.flight(name, self._shards[name])
        table = self.recording.shard(self._shards[name]).table("labels")
        recorded = [
            Label(*(row[field] for field in Label._fields))
            for row in table.filter(pc.equal(table["flight"], name)).to_pylist()
        ]
        flight.labels, flight.origins = [Segment(name, *each[:5]) for each in recorded], None
        view = flight_view(flight, self.folder)
        view = replace(view, track=view.track or flight.observations, start_utc_s=start_utc_s(flight))
        moments_s = [*times_s(view).tolist(), *(moment for each in recorded for moment in each[2:4])]
        bounds_s = min(moments_s, default=0.0), max(moments_s, default=0.0)
        return _Opened(flight, view, History(self.folder, name, recorded, bounds_s), Gauge(view))


def _corrected(path: Path) -> tuple[str | None, bool]:
    try:
        flight, revision = corrections.read_revision(path)
    except InputError:  # opening the flight tells what is wrong
        return None, True
    return flight, not revision.as_recorded


def _note(row: dict[str, Any]) -> str:
    ending = "" if row["outcome"] == "completed" else row["outcome"]
    return " · ".join(filter(None, (row["vehicle"], duration(row["duration_s"]), ending)))


def _state(revision: Revision, gauge: Gauge) -> dict[str, Any]:
    return {
        "revision": revision.number,
        "labels": _shown(revision.labels, gauge),
        "rejected": _shown(revision.rejected, gauge),
        "edit": revision.edit,
        "canUndo": revision.undo is not None,
        "canRedo": revision.redo is not None,
        "asRecorded": revision.as_recorded,
    }


def _shown(labels: Sequence[Label], gauge: Gauge) -> list[dict[str, Any]]:
    """Not rounded, since an edit names its label by these values."""
    return [
        {"tier": each.tier, "label": each.label, "start": each.start_s, "end": each.end_s, "origin": each.origin}
        | {"confidence": each.confidence, "announced": None, "colour": colour_of(each.label)}
        | {"measures": gauge.measure(each)._asdict()}
        for each in sorted(labels, key=lambda each: each.start_s)
    ]
