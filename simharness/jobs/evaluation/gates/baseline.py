"""The file that holds approved results: each labelled flight's counts, and each unlabelled one's detections."""

import json
import os
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat

from simharness.documents.reading import Document
from simharness.errors import InputError
from simharness.jobs.card.sheet import require_ours
from simharness.jobs.evaluation.counts import FlightCounts
from simharness.jobs.evaluation.judging import Marks
from simharness.jobs.evaluation.results import Result

FORMAT = "simharness baseline"
FORMAT_VERSION = 1

_DIGITS = 3
_HEADLINES = ("f1", "accuracy", "false_alarms_per_hour", "median_delay_s")
_Count = Annotated[int, Field(ge=0, le=10**9)]


class ClassCounts(NamedTuple):
    hits: _Count = 0
    flown: _Count = 0
    false_alarms: _Count = 0
    delays_s: tuple[float, ...] = ()


class Detection(NamedTuple):
    label: str
    start_s: float
    end_s: float
    detected_s: float | None


class _Stored(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Scored(_Stored):
    seconds: tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat]  # right, judged and scored
    classes: dict[str, ClassCounts]


class Record(_Stored):
    """Of one recognizer in one mode."""

    labels: list[str]
    figures: dict[str, float | None]  # for whoever reads a diff; comparisons go by the flights
    flights: dict[str, Scored]
    detections: dict[str, list[Detection]]


class Entry(_Stored):
    offline: Record
    live: Record

    @property
    def modes(self) -> dict[str, Record]:
        return {"offline": self.offline, "live": self.live}


class Baseline(_Stored):
    format: Literal["simharness baseline"]
    format_version: int
    recognizers: dict[str, Entry]


def record_of(result: Result, marks: Marks) -> Record:
    """Rounded as the file is, so that an unchanged recognizer equals its baseline exactly."""
    shown = [*_HEADLINES, *(name for name in result.figures if name.endswith(".f1"))]
    values = {name: result.figures[name]["value"] for name in shown}
    return Record(
        labels=result.labels,
        figures={name: _rounded(value) for name, value in values.items() if value is not None},
        flights={portable_flight(name): _scored(own, result.labels) for name, own in sorted(marks.flights.items())},
        detections={
            portable_flight(name): [
                Detection(each.label, _rounded(each.start_s), _rounded(each.end_s), at_s and _rounded(at_s))
                for each in sorted(found, key=lambda each: (each.start_s, each.label))
                for at_s in [each.detected_s]
            ]
            for name, found in sorted(marks.detections.items())
        },
    )


def portable_recognizer(name: str) -> str:
    """Without the folders that lead to a module or a model."""
    return "@".join(PurePosixPath(part).name or part for part in name.replace("\\", "/").split("@"))


def portable_flight(name: str) -> str:
    """Logs of the same name are told apart by their paths."""
    return Path(os.path.relpath(name)).as_posix() if Path(name).is_absolute() else name


def read_baseline(path: Path) -> Baseline:
    try:
        data = json.loads(path.read_bytes())
    except FileNotFoundError:
        raise InputError(f"There is no baseline at {path}. To make it from this run, add --approve.") from None
    except OSError as error:
        raise InputError(f"The baseline {path} cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"The baseline {path} is not valid JSON: {error}.") from None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise InputError(f"{path} is not a baseline. One is made by --baseline NEW_FILE --approve.")
    if (version := data.get("format_version")) != FORMAT_VERSION:
        raise InputError(f"{path} has format version {version!r}, and this simharness reads {FORMAT_VERSION}.")
    try:
        return Document(data).parse(Baseline)
    except InputError as error:
        raise InputError(f"The baseline {path} is damaged:\n{error}") from None


def require_replaceable(path: Path) -> None:
    """A baseline that a merge has damaged may still be replaced."""
    require_ours(path, f'"{FORMAT}"', "a baseline")


def write_baseline(path: Path, recognizers: dict[str, Entry]) -> None:
    data = {"format": FORMAT, "format_version": FORMAT_VERSION}
    data["recognizers"] = {name: entry.model_dump() for name, entry in recognizers.items()}
    target = path.resolve()
    unfinished = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        unfinished.write_text(_in_lines(data) + "\n", encoding="utf-8", newline="\n")
        unfinished.replace(target)
    except OSError as error:
        raise InputError(f"The baseline cannot be written to {path}: {error.strerror}.") from None


def _in_lines(value: Any, indent: str = "") -> str:
    """JSON with a line for each flight and each detection, which makes a short diff."""
    inner = indent + " "
    if value and isinstance(value, dict) and not isinstance(value.get("seconds"), tuple):
        lines = (f"{inner}{_in_lines(key)}: {_in_lines(part, inner)}" for key, part in value.items())
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if value and isinstance(value, list) and isinstance(value[0], tuple):
        return "[\n" + ",\n".join(inner + _in_lines(part) for part in value) + f"\n{indent}]"
    return json.dumps(value, ensure_ascii=False)


def _scored(counts: FlightCounts, labels: Sequence[str]) -> Scored:
    rows = counts.by_label[:3].T.astype(int).tolist()
    delays_s = [counts.delays_s[counts.delayed == column] for column in range(len(labels))]
    right_s, judged_s, scored_s = map(_rounded, counts.seconds)
    classes = {
        label: ClassCounts(hits, flown, false_alarms, tuple(map(_rounded, own_s)))
        for label, (hits, flown, false_alarms), own_s in zip(labels, rows, delays_s, strict=True)
        if flown or false_alarms
    }
    return Scored(seconds=(right_s, judged_s, scored_s), classes=classes)


def counts_of(scored: Scored, labels: Sequence[str]) -> FlightCounts:
    own = [scored.classes.get(label, ClassCounts()) for label in labels]
    return FlightCounts(
        np.array([(*each[:3], 0, 0) for each in own], np.float64).T,
        np.array(scored.seconds),
        np.array([delay_s for each in own for delay_s in each.delays_s]),
        np.repeat(np.arange(len(own)), [len(each.delays_s) for each in own]),
    )


def _rounded(value: float) -> float:
    return round(float(value), _DIGITS) + 0.0  # no negative zero
