"""Hold the scores of a dataset against limits, which are written as a scenario's `expect` is."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from pydantic import BaseModel, RootModel

from simharness.documents.reading import Document, Place, read_document
from simharness.errors import suggestion
from simharness.jobs.evaluation.counts import Counts
from simharness.jobs.evaluation.judging import MODES
from simharness.jobs.evaluation.results import Result
from simharness.jobs.evaluation.verdicts import Verdict, outcome_of
from simharness.jobs.expectations import check_expectations
from simharness.scenario.schema import Limits, Scenario
from simharness.scoring import Scores, figure_names


class _UnderExpect(BaseModel):
    """Other keys are passed over, so a scenario's file will do."""

    expect: dict[str, Limits]


class Thresholds:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._place: Place = ("expect",) if isinstance(document.data, dict) and "expect" in document.data else ()
        limits = document.parse(_UnderExpect).expect if self._place else None
        self._limits = document.parse(RootModel[dict[str, Limits]]).root if limits is None else limits
        if not self._limits:
            raise document.mistake(self._place, "Nothing is expected. Give limits such as 'f1: {min: 0.9}'.")

    @classmethod
    def read(cls, source: str | Path | Mapping[str, Any]) -> "Thresholds":
        return cls(Document(dict(source)) if isinstance(source, Mapping) else read_document(Path(source)))

    def require_known(self, recognizer: str, labels: Sequence[str]) -> None:
        known = dict.fromkeys([*figure_names(labels), *Counts(labels, {}).figures([], 0)])
        del known["compute_us_per_sample"]  # an evaluation is not timed
        for written in self._limits:
            modes, name = _modes_and_figure(written)
            if name not in known:
                advice = suggestion(name, known if "." in name else [each for each in known if "." not in each])
                problem = f"'{name}' is not a score of {recognizer} on a dataset. {advice}"
                raise self._document.mistake((*self._place, written), problem)
            if not modes:
                raise self._document.mistake((*self._place, written), "Only a live recognizer has a delay.")

    def verdicts(self, result: Result) -> Iterator[Verdict]:
        clips = {name: each["value"] for name, each in result.figures.items() if name.endswith("clip_accuracy")}
        scores = cast(Scores, {**result.scores, **clips})
        for written, limits in self._limits.items():
            modes, name = _modes_and_figure(written)
            if result.mode in modes:
                (check,) = check_expectations(Scenario.model_construct(expect={name: limits}), scores, ())
                ends = (("least", check.minimum), ("most", check.maximum))
                wanted = " and ".join(f"at {word} {limit:g}" for word, limit in ends if limit is not None)
                value = "undefined on these flights" if check.value is None else f"{check.value:.6g}"
                message = f"{name} is {value}; expected {wanted}."
                yield Verdict(result.recognizer, result.mode, "expect", written, outcome_of(check.met), message)


def _modes_and_figure(written: str) -> tuple[list[str], str]:
    first, _, rest = written.partition(".")
    modes, name = ([first], rest) if first in MODES and rest else (list(MODES), written)
    return [mode for mode in modes if mode == "live" or not name.endswith("_delay_s")], name
