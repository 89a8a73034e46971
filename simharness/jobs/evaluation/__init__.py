"""Compare recognizers on a dataset, offline and live."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from simharness.datasets.dataset import Dataset
from simharness.errors import InputError
from simharness.jobs.evaluation import page
from simharness.jobs.evaluation.gates import Gates
from simharness.jobs.evaluation.grouping import groups_by
from simharness.jobs.evaluation.judging import Batch, Entrants, Sheet
from simharness.jobs.evaluation.results import Evaluation, Failure, Group, figures_of, results_of
from simharness.jobs.evaluation.sources import opened
from simharness.jobs.evaluation.worst import earlier_replays, replay_folder, worst_flights
from simharness.jobs.preflight import RecognizerLike
from simharness.jobs.workers import Workers
from simharness.plugins import RECOGNIZERS, default_recognizer
from simharness.recording import layout
from simharness.recording.reading import Recording
from simharness.report.markup import counted
from simharness.scoring import Scores

__all__ = ["Evaluation", "evaluate", "hindsight_scores"]

_LEAST_BATCHES = 16  # so that a small set still spreads over several cores


def evaluate(
    dataset: Dataset | str | Path | Sequence[str | Path],
    recognizers: RecognizerLike | Sequence[RecognizerLike] = (),
    *,
    by: str | Sequence[str] = (),
    part: str | None = None,
    split: str = "default",
    seed: int = 0,
    workers: int | None = None,
    cluster: str | None = None,
    report: str | Path | None = None,
    expect: str | Path | Mapping[str, Any] | None = None,
    baseline: str | Path | None = None,
    approve: bool = False,
    junit: str | Path | None = None,
    progress: Callable[[float, float], None] = lambda done, total: None,
) -> Evaluation:
    """Judge each recognizer on the labels that it declares. Differences are from the first one.

    A recognizer that raises on a flight is scored as having found nothing there, and is listed in `failures`.
    `expect`, `baseline` and `junit` make it a gate, whose outcome is `passed`. Only `approve` writes the baseline.
    """
    if not isinstance(seed, int) or seed < 0:
        raise InputError(f"The seed must be a whole number from 0, not {seed!r}.")
    path = Path(report) if report else None
    if path:
        page.require_free(path)
        earlier_replays(replay_folder(path))
    gates = Gates.read(expect, baseline, approve, junit)
    with opened(dataset, baseline is not None, workers) as (whole, shown, unread):
        chosen = _chosen(whole, part, split)
        if not len(chosen) and not gates:
            raise InputError(f"There are no flights to evaluate{f' in the {part} part' if part else ''}.")
        groups = {name: groups_by(chosen, name) for name in ([by] if isinstance(by, str) else by)}
        entrants = replace(_entrants(chosen, recognizers), unlabelled_too=baseline is not None)
        if gates:
            gates.require_known_figures(entrants.blank_sheet())
        with Workers(workers, cluster) as pool:
            sheet = _judged(chosen, entrants, pool, progress)
        if not gates:
            _require_flights(sheet)
        judged = {flight for marks in sheet.marks.values() for flight in marks.flights}
        with _writing(path):
            worst = worst_flights(chosen, entrants, sheet, path)
        evaluation = Evaluation(
            [shown.get(key, key) for key in chosen.flights["recording"].unique().tolist()],
            _which_flights(chosen, part, split),
            len(judged),
            dict(sheet.skipped),
            seed,
            results_of(sheet, list(judged), seed),
            {name: _breakdown(sheet, each, judged, seed) for name, each in groups.items()},
            [Failure(*key, *each) for key, marks in sheet.marks.items() for each in marks.failures.items()],
            worst,
            path,
        )
    if gates:
        evaluation = gates.apply(evaluation, sheet, chosen.flights["flight"].tolist(), unread)
    if path:
        with _writing(path):
            page.write(path, evaluation)
    return evaluation


def hindsight_scores(
    dataset: Dataset, recognizer: RecognizerLike, pool: Workers, progress: Callable[[float, float], None]
) -> Scores | None:
    """None where no flight can be scored."""
    (marks,) = _judged(dataset, Entrants({"": recognizer}, ["offline"]), pool, progress).marks.values()
    return marks.tally.scores() if marks.flights else None


def _chosen(dataset: Dataset, part: str | None, split: str) -> Dataset:
    if not part and split != "default":
        raise InputError(f"Say which part of the split '{split}' to use, with --part.")
    return dataset.part(part, split) if part else dataset


def _breakdown(sheet: Sheet, groups: Mapping[str, list[str]], judged: set[str], seed: int) -> list[Group]:
    return [
        Group(value, len(own), figures_of(sheet, own, seed))
        for value, flights in groups.items()
        if (own := [flight for flight in flights if flight in judged])
    ]


@contextmanager
def _writing(report: Path | None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"The report cannot be written to {report}: {error.strerror or error}.") from None


def _which_flights(dataset: Dataset, part: str | None, split: str) -> str:
    flights = counted(len(dataset), "flight")
    sentences = [f"{flights}: the {part} part of the split '{split}'." if part else f"{flights}."]
    for name, parts in ({} if part else dataset.splits()).items():
        sizes = ", ".join(f"{len(own):,} in {each}" for each, own in parts.items() if own)
        caution = " A trained recognizer may have seen some: pass --part test." if parts["train"] else ""
        sentences.append(f"The split '{name}' has {sizes or 'none of them'}.{caution}")
    incomplete = (key for key in dataset.flights["recording"].unique() if not dataset.recordings[key].complete)
    return " ".join([*sentences, *(f"{key} is incomplete, and only its finished flights count." for key in incomplete)])


def _entrants(dataset: Dataset, recognizers: RecognizerLike | Sequence[RecognizerLike]) -> Entrants:
    listed = (
        list(recognizers) if isinstance(recognizers, Sequence) and not isinstance(recognizers, str) else [recognizers]
    )
    if not listed:
        listed = [default_recognizer(frames=not any(dataset.track(row) for row in range(len(dataset))))]
    named: dict[str, RecognizerLike] = {}
    for number, each in enumerate(listed, 1):
        name = RECOGNIZERS.name_of(each)
        named[f"{name} ({number})" if name in named else name] = each
    return Entrants(named)


def _judged(dataset: Dataset, entrants: Entrants, pool: Workers, progress: Callable[[float, float], None]) -> Sheet:
    """Sheets are added in the batches' order, so that the number of workers does not change a sum's last digit."""
    sheet, batches = entrants.blank_sheet(), list(_batches(dataset))
    early: dict[int, Sheet] = {}
    due = done = 0
    for number, own in pool.each(entrants.judge, batches):
        early[number] = own
        while due in early:
            sheet.merge(early.pop(due))
            due += 1
        done += len(batches[number].flights)
        progress(done, len(dataset))
    return sheet


def _batches(dataset: Dataset) -> Iterator[Batch]:
    size, numbers = math.ceil(len(dataset) / _LEAST_BATCHES), count()
    # A cluster's workers may have started in another folder.
    recordings = {
        key: each if layout.is_remote(each.folder) else Recording(each.folder.resolve(), each.manifest)
        for key, each in dataset.recordings.items()
    }
    for (key, shard), flights in dataset.flights.groupby(["recording", "shard"])["flight"]:
        for start in range(0, len(flights), size):
            yield Batch(next(numbers), recordings[str(key)], str(shard), flights.iloc[start : start + size].tolist())


def _require_flights(sheet: Sheet) -> None:
    for (name, _), marks in sheet.marks.items():
        if not marks.flights and marks.unread:
            raise InputError(f"{name} can read none of these flights: each {next(iter(marks.unread))}.")
        if not marks.flights:
            reasons = " and ".join(f"{number:,} with {reason}" for reason, number in sheet.skipped.items())
            raise InputError(f"No flight can be scored: there are {reasons}. Proposed labels count once accepted.")
