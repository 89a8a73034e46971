"""Turn an evaluation into a pass or a failure: by thresholds, by a baseline, and by whether anything was scored."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from simharness.errors import InputError
from simharness.jobs.evaluation.gates import baseline as stored
from simharness.jobs.evaluation.gates.detections import compare_detections
from simharness.jobs.evaluation.gates.regression import Regression
from simharness.jobs.evaluation.gates.thresholds import Thresholds
from simharness.jobs.evaluation.judging import MODES, Sheet
from simharness.jobs.evaluation.results import Evaluation, labels_of
from simharness.jobs.evaluation.verdicts import Verdict, outcome_of
from simharness.jobs.junit import Case, require_junit_path, write_junit
from simharness.jobs.log_files import unused
from simharness.report.markup import counted

_MOST_LISTED = 20


@dataclass(frozen=True)
class Gates:
    thresholds: Thresholds | None
    baseline: Path | None
    approved: Mapping[str, stored.Entry] | None  # None where a first baseline is to be made
    approve: bool
    junit: Path | None

    @classmethod
    def read(
        cls,
        expect: str | Path | Mapping[str, Any] | None,
        baseline: str | Path | None,
        approve: bool,
        junit: str | Path | None,
    ) -> "Gates | None":
        """None if no gate is asked for. What is wrong with the files is raised now, before the long work."""
        if approve and baseline is None:
            raise InputError("--approve needs --baseline FILE, which it writes.")
        if expect is None and baseline is None and junit is None:
            return None
        path, results = (None if each is None else Path(each) for each in (baseline, junit))
        approved = None
        if path and results and path.resolve() == results.resolve():
            raise InputError("--baseline and --junit need a file each.")
        if results:
            require_junit_path(results)
        if path and approve:
            stored.require_replaceable(path)
            with suppress(InputError):
                approved = stored.read_baseline(path).recognizers
        elif path:
            approved = stored.read_baseline(path).recognizers
        return cls(None if expect is None else Thresholds.read(expect), path, approved, approve, results)

    def require_known_figures(self, sheet: Sheet) -> None:
        if self.thresholds:
            for key in sheet.marks:
                self.thresholds.require_known(key[0], labels_of(sheet, key))

    def apply(self, found: Evaluation, sheet: Sheet, flights: Collection[str], unread: Mapping[str, str]) -> Evaluation:
        """`flights` are all that the dataset holds, and `unread` has the error of each log that could not be opened."""
        entries = {
            name: stored.Entry(
                **{mode: stored.record_of(found.result(name, mode), sheet.marks[name, mode]) for mode in MODES}
            )
            for name, _ in sheet.marks
        }
        verdicts = [Verdict("logs", "", "scored", name, "failure", error) for name, error in unread.items()]
        verdicts += [each for name, entry in entries.items() for each in _scored(found, name, entry)]
        if self.thresholds:
            verdicts += [each for result in found.results for each in self.thresholds.verdicts(result)]
        names, present = _portable_names(entries), set(map(stored.portable_flight, flights))
        compared: list[Verdict] = []
        notes: list[str] = []
        for name, entry in entries.items() if self.approved is not None else ():
            compared += self._against_baseline(name, names[name], entry, present, found.seed, notes)
        written = None
        if not self.approve:
            verdicts += compared
        elif any(each.outcome != "passed" for each in verdicts):
            notes = [f"Nothing is approved while a check fails, so {self.baseline} was not written."]
        elif written := self.baseline:
            stored.write_baseline(written, {names[name]: entry for name, entry in entries.items()})
            notes = [f"Accepted for {each.recognizer} {each.mode}: {each.message}" for each in _failed(compared)]
        found = replace(found, gates=verdicts, gate_notes=notes, approved=written)
        if self.junit:
            cases = [
                Case(each.title, each.recognizer, 0, each.outcome, each.message, each.details) for each in verdicts
            ]
            write_junit(self.junit, "simharness evaluate", cases)
        return found

    def _against_baseline(
        self, name: str, key: str, new: stored.Entry, present: set[str], seed: int, notes: list[str]
    ) -> Iterator[Verdict]:
        def failure(what: str, message: str, listed: Sequence[str] = ()) -> Verdict:
            return Verdict(name, "", "baseline", what, "failure", message, "\n".join(listed[:_MOST_LISTED]))

        approved = self.approved or {}
        if key not in approved and len(approved) != 1:
            yield failure("recognizer", f"The baseline has nothing for {key}, only for: {', '.join(approved)}.")
            return
        if key not in approved:
            notes.append(f"{name} is compared with the baseline of {(key := next(iter(approved)))}.")
        old = approved[key]
        if dropped := [label for label in old.live.labels if label not in new.live.labels]:
            yield failure("labels", f"It no longer declares {', '.join(dropped)}.")
        if unscored := sorted((old.live.flights.keys() & present) - new.live.flights.keys()):
            yield failure("flights", f"{counted(len(unscored), 'flight')} can no longer be scored.", unscored)
        if (regression := Regression(name, old, new, seed)).is_possible:
            yield from regression.verdicts()
            notes += regression.notes()
        elif old.live.flights or new.live.flights:
            sizes = f"{len(old.live.flights):,} scored flights, and this run has {len(new.live.flights):,}"
            yield failure("scores", f"No score can be compared: the baseline has {sizes}.")
        for mode in MODES:
            yield from compare_detections(name, mode, old.modes[mode], new.modes[mode], new.live.flights)


def _scored(found: Evaluation, name: str, entry: stored.Entry) -> Iterator[Verdict]:
    result, logs = found.result(name), len(entry.offline.detections)
    segments = result.scores["hits"] + result.scores["missed"]
    # Flights in which none of its labels is flown still test it for false alarms.
    passed = result.scores["scored_s"] > 0 or logs > 0
    if passed:
        told = [f"{counted(result.flights, 'flight')} scored, with {counted(segments, 'true segment')}"]
        message = "; ".join(told + [f"{counted(logs, 'unlabelled flight')} read"] * bool(logs)) + "."
    else:
        reasons = [f"{count:,} with {reason}" for reason, count in found.skipped.items()]
        reasons += [f"{count:,} of which each {reason}" for reason, count in result.unread.items()]
        reasons += [f"{result.flights:,} with only unscored time"] * bool(result.flights)
        message = f"Nothing was scored. Of flights there are {' and '.join(reasons) or 'none'}."
    yield Verdict(name, "", "scored", "", outcome_of(passed), message)
    for each in found.failures:
        if each.recognizer == name:
            yield Verdict(name, each.mode, "scored", each.flight, "error", f"On {each.flight}: {each.error}")


def _failed(verdicts: Sequence[Verdict]) -> list[Verdict]:
    return [each for each in verdicts if each.outcome != "passed"]


def _portable_names(names: Collection[str]) -> dict[str, str]:
    taken: set[str] = set()
    return {name: unused(stored.portable_recognizer(name), taken) for name in names}
