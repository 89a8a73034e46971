"""What an evaluation comes to."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recognizers.contract import Floats
from simharness.errors import RigError
from simharness.jobs.evaluation.counts import Counts, Estimate, estimate
from simharness.jobs.evaluation.judging import Sheet
from simharness.jobs.evaluation.verdicts import Verdict
from simharness.scoring import ClipScores, Scores

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Figures:
    """Of one recognizer in one mode, on some flights."""

    recognizer: str
    mode: str
    flights: int
    figures: dict[str, Estimate]
    differences: dict[str, Estimate]  # from the first recognizer in the same mode, on the flights that both read


@dataclass(frozen=True)
class Result(Figures):
    labels: list[str]
    scores: Scores
    clips: ClipScores
    unread: dict[str, int]  # flights that lack what it reads, by reason


@dataclass(frozen=True)
class Group:
    value: str
    flights: int
    results: list[Figures]


@dataclass(frozen=True)
class Failure:
    recognizer: str
    mode: str
    flight: str
    error: str


@dataclass(frozen=True)
class BadFlight:
    recognizer: str
    mode: str
    flight: str
    hits: int
    missed: int
    false_alarms: int
    failed: bool
    command: str | None = None  # that flies it again
    replay: Path | None = None


@dataclass(frozen=True)
class Evaluation:
    recordings: list[str]
    used: str  # which flights, in a sentence
    flights: int  # less those that were skipped
    skipped: dict[str, int]  # by reason
    seed: int
    results: list[Result]
    breakdowns: dict[str, list[Group]]
    failures: list[Failure]
    worst: list[BadFlight]
    report: Path | None = None
    gates: list[Verdict] = field(default_factory=list)  # empty unless a gate was asked for
    gate_notes: list[str] = field(default_factory=list)
    approved: Path | None = None  # the baseline that was written

    @property
    def passed(self) -> bool:
        return not self.exit_status

    @property
    def exit_status(self) -> int:
        return RigError.exit_status if self.failures else int(any(each.outcome != "passed" for each in self.gates))

    def result(self, recognizer: str, mode: str = "offline") -> Result:
        return {(each.recognizer, each.mode): each for each in self.results}[recognizer, mode]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"passed": self.passed}

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each recognizer and mode, and a column for each figure."""
        import pandas as pd

        rows = [
            {"recognizer": each.recognizer, "mode": each.mode}
            | {name: figure["value"] for name, figure in each.figures.items()}
            for each in self.results
        ]
        return pd.DataFrame(rows).set_index(["recognizer", "mode"])

    def __str__(self) -> str:
        from simharness.jobs.evaluation.wording import summary

        return summary(self)


def figures_of(sheet: Sheet, among: Sequence[str], seed: int) -> list[Figures]:
    counts = {key: Counts(labels_of(sheet, key), marks.flights) for key, marks in sheet.marks.items()}
    first = next(iter(counts))[0]

    @cache
    def resampled(recognizer: str, mode: str, flights: tuple[str, ...]) -> Mapping[str, Floats]:
        return counts[recognizer, mode].figures(flights, seed)

    found = []
    for (recognizer, mode), own in counts.items():
        read = tuple(sorted(flight for flight in among if flight in own.flights))
        figures = {name: estimate(figure) for name, figure in resampled(recognizer, mode, read).items()}
        differences = {}
        if recognizer != first:
            both = tuple(flight for flight in read if flight in counts[first, mode].flights)
            ours, theirs = resampled(recognizer, mode, both), resampled(first, mode, both)
            differences = {name: estimate(ours[name] - theirs[name]) for name in ours if name in theirs}
        found.append(Figures(recognizer, mode, len(read), figures, differences))
    return found


def labels_of(sheet: Sheet, key: tuple[str, str]) -> list[str]:
    return [label for tier in sheet.marks[key].tally.tiers.values() for label in tier.classes]


def results_of(sheet: Sheet, flights: Sequence[str], seed: int) -> list[Result]:
    return [
        Result(
            **vars(figures),
            labels=labels_of(sheet, key),
            scores=marks.tally.scores(),
            clips=marks.tally.clip_scores(),
            unread=dict(marks.unread),
        )
        for (key, marks), figures in zip(sheet.marks.items(), figures_of(sheet, flights, seed), strict=True)
    ]
