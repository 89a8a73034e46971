"""The commands that bring data in from other programs, and take it out to them."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import simharness
from simharness.cli import printing
from simharness.cli.answering import answer, working
from simharness.cli.options import Json, Workers
from simharness.cli.recognizing import Columns, Vehicle, column_mapping, end_with_errors

if TYPE_CHECKING:
    from simharness.exports import Export
    from simharness.jobs.importing import Import, LogImport


def export(
    recording: Annotated[str, typer.Argument(help="A recording's folder or URL.")],
    to: Annotated[str, typer.Option(help="csv, mcap (Foxglove), acmi (Tacview), kml (Google Earth), clips or views.")],
    out: Annotated[str, typer.Option(help="A folder, or one file that ends in .csv, .mcap, .acmi or .kml.")],
    flight: Annotated[list[str] | None, typer.Option(help="Only this flight. Give it again for more.")] = None,
    label: Annotated[list[str] | None, typer.Option(help="Only clips of this label or tier. Give it again.")] = None,
    split: Annotated[str | None, typer.Option(help="The stored split that sorts the clips.")] = None,
    workers: Workers = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an earlier export.")] = False,
    as_json: Json = False,
) -> None:
    """Write a recording for spreadsheets, Foxglove, Tacview or Google Earth, or as clips or image pairs by class."""
    with working(as_json), printing.progress_bar("Exporting") as progress:
        made = simharness.export(
            recording,
            to=to,
            out=out,
            flights=flight or (),
            labels=label or (),
            split=split,
            workers=workers,
            overwrite=overwrite,
            progress=progress,
        )
    answer(vars(made) if as_json else _export_summary(made))


def import_(
    sources: Annotated[list[Path], typer.Argument(help="Flight logs or videos, or folders of them.")],
    out: Annotated[str, typer.Option(help="The recording's folder.")],
    labels: Annotated[
        Path | None, typer.Option(help="A CSV file with the columns flight (or file), label, start and end.")
    ] = None,
    column: Columns = None,
    vehicle: Vehicle = None,
    workers: Workers = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a recording in that folder.")] = False,
    as_json: Json = False,
) -> None:
    """Make a recording of existing logs or videos, with your own labels."""
    with working(as_json), printing.progress_bar("Importing") as progress:
        from simharness.jobs.importing import Import, are_videos

        options: dict[str, Any] = {"labels": labels, "workers": workers, "overwrite": overwrite, "progress": progress}
        made: Import | LogImport
        if column or vehicle or not are_videos(sources):
            made = simharness.import_logs(*sources, out=out, columns=column_mapping(column), vehicle=vehicle, **options)
        else:
            made = simharness.import_videos(*sources, out=out, **options)
    answer(asdict(made) if as_json else _video_summary(made) if isinstance(made, Import) else _log_summary(made))
    end_with_errors([] if isinstance(made, Import) else made.files)


def _counted(title: str, counts: Mapping[str, int]) -> list[str]:
    return [f"{title}: {', '.join(f'{name} {count}' for name, count in counts.items())}."] if counts else []


def _export_summary(made: "Export") -> str:
    reasons = {reason.replace("_", " "): count for reason, count in made.left_out.items()}
    lines = [
        f"{made.flights} flight(s) as {made.format}: {made.files} file(s) at {made.out}",
        *_counted("Clips", made.clips),
        *_counted("Segments left out" if made.clips else "Flights left out", reasons),
    ]
    return "\n".join(lines)


def _video_summary(made: "Import") -> str:
    listings = {
        "DAMAGED, and left out": made.damaged,
        "Labels past the end of their video": made.overruns,
        "In no part of the split": made.outside_the_split,
        "Not videos, and left out": made.ignored,
    }
    return _import_summary(made, "video", listings)


def _log_summary(made: "LogImport") -> str:
    from recognizers.vocabulary import LABELS

    listings = {
        "Not in the vocabulary, so patterns of your own": [label for label in made.labels if label not in LABELS],
        "Labels that do not fit their flight": made.overruns,
        "Cleaned": [f"{file.path}: {told}" for file in made.files if (told := " ".join(file.sentences()))],
        "Without a flight": [file.no_flight for file in made.files if file.no_flight],
        "Not logs, and left out": made.ignored,
    }
    return _import_summary(made, "flight", listings)


def _import_summary(made: "Import | LogImport", noun: str, listings: Mapping[str, list[str]]) -> str:
    lines = [
        f"{made.flights} {noun}(s), {made.duration_s / 60:.1f} minutes, in {made.recording}",
        *_counted("Labels", made.labels),
        *(f"  '{name}' was taken for {label}." for name, label in made.mapped.items()),
        *_counted("Split", made.split),
    ]
    listings = {
        "In the label file, but not found": made.missing,
        "Imported without a label": made.unlabelled,
        "LEAKS between the parts": made.leaks,
        **listings,
    }
    lines += [line for title, texts in listings.items() for line in printing.listing(title, texts)]
    return "\n".join(map(printing.inert, lines))
