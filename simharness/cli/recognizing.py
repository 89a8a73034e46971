"""The command that names the maneuvers in logs, and its table."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

import simharness
from simharness.cli import printing
from simharness.cli.answering import answer, working
from simharness.cli.options import Json, Recognizer, Workers
from simharness.cli.printing import inert
from simharness.errors import InputError

if TYPE_CHECKING:
    from recognizers.vocabulary import Segment
    from simharness.jobs.log_files import Reading
    from simharness.jobs.recognizing import Recognition
    from simharness.report.content import Measures

Row: TypeAlias = "tuple[Segment, Measures]"

Columns = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="THEIRS=OURS", help="What a column holds, as in alt=altitude_ft. Give it again."),
]
Vehicle = Annotated[str | None, typer.Option(help="A vehicle or a kind; by default a log's own, or inferred.")]

_FOOT_M = 0.3048
_QUIET = ("straight", "level")


def recognize(
    sources: Annotated[list[Path], typer.Argument(help="Flight logs, folders of them, videos or recordings.")],
    recognizer: Recognizer = None,
    live: Annotated[bool, typer.Option("--live", help="Without hindsight, as it would have been announced.")] = False,
    vehicle: Vehicle = None,
    column: Columns = None,
    limits: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Limits to check: a file, pilot-test or light-aircraft. Exit 1 on an alert."),
    ] = None,
    report: Annotated[
        Path | None,
        typer.Option(help="The HTML report's file; by default a new one in recordings/, but none for --json."),
    ] = None,
    no_report: Annotated[bool, typer.Option("--no-report", help="Write no report.")] = False,
    everything: Annotated[
        bool, typer.Option("--all", help="Also list straight and level flight, and the parts of each pattern.")
    ] = False,
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Name the maneuvers in logs, videos or recordings, and write a report."""
    with working(as_json), printing.progress_bar("Recognizing") as progress:
        if report and no_report:
            raise InputError("Give --report or --no-report, not both.")
        found = simharness.recognize(
            *sources,
            recognizer=recognizer,
            live=live,
            vehicle=vehicle,
            columns=column_mapping(column),
            limits=limits,
            report=report or not (as_json or no_report),
            workers=workers,
            progress=progress,
        )
    if as_json:
        told = {name: getattr(found, name) for name in ("flights", "scores", "problem", "ignored", "report")}
        files = [asdict(file) for file in found.files]
        if limits is not None:
            told |= {"within_limits": found.within_limits, "alerts": found.alert_rows(), "grades": found.grade_rows()}
        answer({"segments": found.rows(), "findings": found.finding_rows(), **told, "files": files})
    else:
        answer(_summary(found, everything))
    end_with_errors(found.files)
    if found.within_limits is False:
        raise typer.Exit(1)


def column_mapping(pairs: Sequence[str] | None) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for pair in pairs or ():
        theirs, _, ours = map(str.strip, pair.rpartition("="))
        if not (theirs and ours):
            raise InputError(f"--column takes THEIRS=OURS, such as altitude=altitude_ft, and not {pair!r}.")
        if mapping.setdefault(theirs, ours) != ours:
            raise InputError(f"--column gives {theirs!r} two meanings, {mapping[theirs]} and {ours}.")
    return mapping


def end_with_errors(files: "Sequence[Reading]") -> None:
    """After the results, where they are seen."""
    if failed := [file for file in files if file.error]:
        lines = [f"{len(failed)} of {len(files)} file(s) FAILED:", *(f"  {inert(file.error or '')}" for file in failed)]
        typer.echo("\n".join(lines), err=True)
        raise typer.Exit(max(file.exit_status for file in failed))


def _summary(found: "Recognition", everything: bool) -> str:
    rows: defaultdict[str, list[Row]] = defaultdict(list)
    for row in zip(found.segments, found.measures, strict=True):
        rows[row[0].flight].append(row)
    parts, indoors = [], set(found.indoors)
    for file in (file for file in found.files if not file.error):
        heading = file.no_flight or f"{file.path} ({file.format})"
        parts.append("\n".join(map(inert, [heading, *(f"  {sentence}" for sentence in file.sentences())])))
        for name in file.flights:
            parts += [_flight(found, name, rows[name], name in indoors, everything), _findings(found, name)]
            parts.append(_alerts(found, name, name in indoors))
    parts.append(_limits(found))
    if any(grade.estimated for each in found.limits.values() for grade in each.grades):
        parts.append("~ marks a value that is estimated from the path.")
    elif any(measures.bank_estimated for measures in found.measures):
        parts.append("~ marks a bank that is estimated from the path.")
    parts += ["\n".join(printing.listing("Not logs, and passed over", found.ignored))]
    parts += [found.problem or "", printing.scores_table(found.scores) if found.scores else ""]
    return "\n\n".join(filter(None, [*parts, inert(f"Report: {found.report}") if found.report else ""]))


def _flight(found: "Recognition", name: str, rows: list[Row], indoors: bool, everything: bool) -> str:
    if not rows:
        return f"{inert(name)}\n  No maneuvers were found. Time on the ground and gaps in the data have none."
    rows = sorted(rows, key=lambda row: (row[0].start_s, row[0].tier != "pattern"))
    first_s, last_s = rows[0][0].start_s, max(segment.end_s for segment, _ in rows)
    patterns = [segment for segment, _ in rows if segment.tier == "pattern"]
    counts = ", ".join(f"{label} {count}" for label, count in Counter(each.label for each in patterns).items())
    start = found.utc(name, first_s)
    when = f" from {start:%Y-%m-%d %H:%M} UTC" if start else ""
    heading = inert(f"{name}: {printing.clock(last_s - first_s)}{when}. Patterns: {counts or 'none'}.")
    if not everything:
        rows = [row for row in rows if row[0].label not in _QUIET and not _is_part(row[0], patterns)]
    if not rows:
        return f"{heading}\n  Straight and level throughout."
    zero_s = _zero_s(first_s)
    header = ["UTC", "time", "maneuver", "length", "turned", "height", "peak bank", "confidence", "announced"]
    cells = [
        [_utc(found, name, segment.start_s), *_cells(segment, measures, zero_s, indoors)] for segment, measures in rows
    ]
    return f"{heading}\n{_filled_table(header, cells)}"


def _filled_table(header: list[str], cells: list[list[str]]) -> str:
    filled = [place for place in range(len(header)) if any(row[place] for row in cells)]
    return printing.table([[row[place] for place in filled] for row in (header, *cells)])


def _alerts(found: "Recognition", name: str, indoors: bool) -> str:
    if name not in found.limits or not (alerts := found.limits[name].alerts):
        return ""
    first_s = min((each.start_s for each in found.segments if each.flight == name), default=alerts[0].start_s)
    zero_s = _zero_s(first_s)
    cells = [
        [
            *(_utc(found, name, each.start_s), _clock(each.start_s - zero_s, indoors), inert(each.limit)),
            *(inert(each.label), _clock(each.end_s - each.start_s, indoors)),
            *("~" * each.estimated + each.flown, each.allowed),
            "" if each.raised_s is None else _clock(each.raised_s - zero_s, indoors),
        ]
        for each in alerts
    ]
    return _filled_table(["UTC", "time", "alert", "during", "length", "worst", "allowed", "raised"], cells)


def _limits(found: "Recognition") -> str:
    if not (inspections := list(found.limits.values())):
        return ""
    from simharness.limits.results import summary, tallies

    rows = tallies(inspections)
    cells = [
        [
            *(inert(each.limit), each.allowed, each.verdict if each.verdict == "met" else each.verdict.upper()),
            *("~" * each.worst.estimated + each.worst.flown if each.worst else "", each.counts, inert(each.reason)),
        ]
        for each in rows
        if each.verdict != "not flown"
    ]
    flown = {each.limit.partition(".")[0] for each in rows if each.verdict != "not flown"}
    unflown = ", ".join(dict.fromkeys(rule for each in rows if (rule := each.limit.partition(".")[0]) not in flown))
    lines = [
        _filled_table(["limit", "allowed", "result", "worst", "maneuvers", "note"], cells) if cells else "",
        inert(f"Not flown, and so not checked: {unflown}.") if unflown else "",
        inert(summary(inspections)),
    ]
    return "\n".join(filter(None, lines))


def _zero_s(first_s: float) -> float:
    return first_s if abs(first_s) > 1e6 else 0.0  # a table may count from 1970


def _clock(seconds: float, indoors: bool) -> str:
    return f"{seconds:.1f} s" if indoors else printing.clock(seconds)


def _findings(found: "Recognition", name: str) -> str:
    findings = found.findings.get(name, ())
    figures = list(dict.fromkeys(figure for each in findings for figure in each.figures))
    rows = [
        [
            *(each.name, each.about, str(len(each.spans_s))),
            printing.clock(sum(end_s - start_s for start_s, end_s in each.spans_s)),
            *(f"{round(each.figures[key], 2):zg}" if key in each.figures else "" for key in figures),
        ]
        for each in findings
    ]
    header = ["finding", "what", "stretches", "length", *figures]
    return printing.table([list(map(inert, row)) for row in (header, *rows)]) if findings else ""


def _is_part(segment: "Segment", patterns: "Sequence[Segment]") -> bool:
    """Whether it lies almost wholly within patterns."""
    shared_s = sum(max(min(segment.end_s, each.end_s) - max(segment.start_s, each.start_s), 0.0) for each in patterns)
    return segment.tier != "pattern" and shared_s > 0.7 * (segment.end_s - segment.start_s)


def _utc(found: "Recognition", flight: str, time_s: float) -> str:
    start = found.utc(flight, time_s + 0.5)  # to the nearest second
    return f"{start:%H:%M:%S}" if start else ""


def _cells(segment: "Segment", measures: "Measures", zero_s: float, indoors: bool) -> list[str]:
    clock = partial(_clock, indoors=indoors)
    turned_deg, height_m, bank_deg, estimated = measures
    return [
        clock(segment.start_s - zero_s),
        inert(segment.label),
        clock(segment.end_s - segment.start_s),
        "" if turned_deg is None else _angle(5 * round(turned_deg / 5)),
        "" if height_m is None else f"{height_m:+z.2f} m" if indoors else f"{round(height_m / _FOOT_M, -1):+z,.0f} ft",
        "" if bank_deg is None else "~" * estimated + _angle(round(bank_deg)),
        f"{segment.confidence:.2f}",
        "" if segment.detected_s is None else clock(segment.detected_s - zero_s),
    ]


def _angle(degrees: int) -> str:
    return f"{abs(degrees)}\N{DEGREE SIGN}{' right' if degrees > 0 else ' left' if degrees else ''}"
