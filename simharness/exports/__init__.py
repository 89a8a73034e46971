"""Write a recording in the formats that other programs read."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from simharness.datasets.dataset import Dataset, open_dataset
from simharness.errors import InputError, suggestion
from simharness.exports import acmi, clips, kml, mcap, placing, tables, views
from simharness.exports.flights import Exported, path_of, read
from simharness.jobs.workers import Workers
from simharness.recording.reading import Recording

FORMATS = ("csv", "mcap", "acmi", "kml", "clips", "views")

_BY_CLASS = ("clips", "views")
_WRITERS = {"mcap": mcap.write, "acmi": acmi.write, "kml": kml.write}
_MOST_IN_ONE_FILE = 1000  # of those; an MCAP file also runs out of channels
# Fewer flights than this do not repay starting a worker.
_FLIGHTS_IN_A_PIECE = {"mcap": 20, "acmi": 50, "kml": 100, "clips": 4, "views": 20}

Progress = Callable[[float, float], None]


@dataclass(frozen=True)
class Export:
    out: Path
    format: str
    flights: int  # those of which something was written
    files: int
    clips: dict[str, int]  # by label
    left_out: dict[str, int]  # by reason: flights, or for clips and views segments


def export(
    source: str | Path | Recording | Dataset,
    to: str,
    out: str | Path,
    *,
    flights: Sequence[str] = (),
    labels: Sequence[str] = (),
    split: str | None = None,
    workers: int | None = None,
    overwrite: bool = False,
    progress: Progress = lambda done, total: None,
) -> Export:
    """`out` is one file if it ends as the format does, and else a folder.

    For clips and views, `labels` chooses labels or tiers, and `split` one of the stored splits.
    """
    if to not in FORMATS:
        raise InputError(f"'{to}' is not a format. {suggestion(to, FORMATS)}")
    if to not in _BY_CLASS and (labels or split):
        raise InputError("--label and --split are for clips and views.")
    if "://" in str(out):
        raise InputError(f"{out} is a URL. Export to a file or a folder on this computer.")
    out, dataset = Path(out), _chosen(source, flights)
    one_file = _is_one_file(out, to)
    if one_file and to in _WRITERS and len(dataset) > _MOST_IN_ONE_FILE:
        raise InputError(f"{len(dataset)} flights are too many for one file. Give a folder, or choose with --flight.")
    placing.require_free(out, one_file, overwrite, (each.folder for each in dataset.recordings.values()))
    with placing.staged(out, one_file) as draft, Workers(workers) as pool:
        classes: Counter[str] = Counter()
        if to in _BY_CLASS:
            rows, left_out = _clips(dataset, draft, to, _names(labels), split, pool, progress)
            classes.update(row["label"] for row in rows)
            written = len({row["flight"] for row in rows})
        else:
            left_out = _flights(dataset, draft, to, one_file, pool, progress)
            written = len(dataset) - left_out.total()
        if not written:
            reasons = ", ".join(f"{reason.replace('_', ' ')} {count}" for reason, count in left_out.items())
            raise InputError(f"There is nothing to export as {to}. Left out: {reasons or 'nothing; it has no labels'}.")
        files = 1 if one_file else sum(path.is_file() for path in draft.rglob("*"))
    if not flights and not isinstance(source, Dataset):
        left_out += Counter(flights_in_a_journal=sum(len(each.journals()) for each in dataset.recordings.values()))
    return Export(out, to, written, files, dict(classes.most_common()), dict(left_out.most_common()))


def _names(given: Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _chosen(source: str | Path | Recording | Dataset, flights: Sequence[str]) -> Dataset:
    if not isinstance(source, Dataset):
        source = open_dataset(source.folder if isinstance(source, Recording) else source)
    if not len(source):
        raise InputError("There is no finished flight to export. After a kill, first run: simharness check --recover")
    for name in _names(flights):
        source.locate(name)
    return source.filter(flight=_names(flights)) if flights else source


def _is_one_file(out: Path, to: str) -> bool:
    ending = out.suffix.lower().lstrip(".")
    if ending != to and ending in (*FORMATS, "kmz", "zip", "mp4"):
        wanted = "a folder" if to in _BY_CLASS else f"a folder, or a file that ends in .{to}"
        raise InputError(f"{out} does not suit {to}. Name {wanted}.")
    return ending == to and to not in _BY_CLASS


def _pieces(dataset: Dataset, size: int) -> list[Dataset]:
    """Their rows are copies, since a slice may take its whole table along to a worker."""
    rows = list(range(len(dataset)))
    return [Dataset(dataset.flights.take(rows[row : row + size]), dataset.recordings) for row in rows[::size]]


def _usable(
    dataset: Dataset, to: str, one_file: bool, left_out: Counter[str], progress: Progress
) -> Iterator[Exported]:
    for done, each in enumerate(read(dataset, videos=to == "mcap"), 1):
        if to in ("acmi", "kml") and not path_of(each.flight):
            left_out["without_positions"] += 1
        elif to == "csv" and one_file and not each.flight.telemetry:
            left_out["without_telemetry"] += 1
        elif to == "mcap" and not (each.flight.telemetry or each.flight.observations or each.video):
            left_out["without_samples"] += 1
        else:
            yield each
        progress(done, len(dataset))


def _flights(dataset: Dataset, draft: Path, to: str, one_file: bool, pool: Workers, progress: Progress) -> Counter[str]:
    """Write every flight that the format can hold, and count the others."""
    left_out: Counter[str] = Counter()
    usable = _usable(dataset, to, one_file, left_out, progress)
    if to == "csv":
        (tables.write_samples if one_file else tables.write_tables)(draft, usable, tables.columns_of(dataset))
    elif one_file:
        _WRITERS[to](draft, usable, len(dataset) > 1)
    else:
        pieces = _named_pieces(dataset, to)
        for done, some in enumerate(pool.each(partial(_file_for_each, draft.absolute(), to), pieces), 1):
            left_out += some
            progress(done, len(pieces))
    return left_out


def _named_pieces(dataset: Dataset, to: str) -> list[tuple[Dataset, dict[str, str]]]:
    """Each with the names of its flights' files."""
    stems = placing.safe_names(dataset.flights["flight"])
    pieces = _pieces(dataset, _FLIGHTS_IN_A_PIECE[to])
    return [(piece, {name: stems[name] for name in piece.flights["flight"]}) for piece in pieces]


def _file_for_each(folder: Path, to: str, piece: tuple[Dataset, Mapping[str, str]]) -> Counter[str]:
    left_out: Counter[str] = Counter()
    for each in _usable(piece[0], to, False, left_out, lambda done, total: None):
        _WRITERS[to](folder / f"{piece[1][each.flight.name]}.{to}", [each], False)
    return left_out


def _clips(
    dataset: Dataset, draft: Path, to: str, labels: Sequence[str], split: str | None, pool: Workers, progress: Progress
) -> tuple[list[dict[str, Any]], Counter[str]]:
    if to == "views":
        cut = views.Painter(draft.absolute(), views.class_folders(dataset, labels)).cut
    else:
        cut = clips.Cutter(draft.absolute(), clips.class_folders(dataset, labels)).cut
    parts = clips.parts_of(dataset, split)
    pieces = [(*piece, {name: parts.get(name) for name in piece[1]}) for piece in _named_pieces(dataset, to)]
    rows: list[dict[str, Any]] = []
    left_out: Counter[str] = Counter()
    for done, (some, uncut) in enumerate(pool.each(cut, pieces), 1):
        rows += some
        left_out += uncut
        progress(done, len(pieces))
    if rows:
        clips.write_metadata(draft, rows)
    return rows, left_out
