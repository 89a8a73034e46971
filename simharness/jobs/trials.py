"""A run as a test: passed, a failure, an error or skipped, and the words that say why."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from simharness.errors import AbsentError, RigError, SimharnessError
from simharness.jobs.junit import Case, Outcome
from simharness.jobs.text import alerts_table, checks_table, limits_of, number, steps_table
from simharness.jobs.timeline import timeline
from simharness.recording.tables import FlownStep
from simharness.report import Check
from simharness.scoring import Scores

if TYPE_CHECKING:
    from simharness.jobs.running import Run


class StoppedRunError(RigError):
    """The rig failed after the start. `run` is what was flown until then."""

    run: "Run"


@dataclass(frozen=True)
class Trial:
    """One scenario at one seed. It holds no samples, so that thousands of them fit in memory."""

    scenario: str
    seed: int
    outcome: Outcome
    exit_status: int
    seconds: float
    message: str = ""
    details: str = ""
    recording: Path | None = None
    report: Path | None = None
    scores: Scores | None = None
    checks: Sequence[Check] = ()
    steps: Sequence[FlownStep] = ()

    @property
    def passed(self) -> bool:
        return self.outcome == "passed"

    @property
    def name(self) -> str:
        return case_name(self.scenario, self.seed)

    def case(self) -> Case:
        return Case(self.name, self.scenario, self.seconds, self.outcome, self.message, self.details)


def case_name(scenario: str, seed: int) -> str:
    return f"{scenario}[seed{seed}]"


def trial_of(scenario: str, seed: int, seconds: float, ending: "Run | SimharnessError") -> Trial:
    outcome: Outcome
    if isinstance(ending, StoppedRunError):
        run, outcome, status, message = ending.run, "error", ending.exit_status, str(ending.__cause__)
    elif isinstance(ending, SimharnessError):
        outcome = "skipped" if isinstance(ending, AbsentError) else "error"
        return Trial(scenario, seed, outcome, ending.exit_status, seconds, str(ending), str(ending))
    elif ending.passed:
        run, outcome, status, message = ending, "passed", 0, ""
    else:
        run, outcome, status, message = ending, "failure", 1, _missed(ending)
    details = _account(run, message, outcome) if status else f"Report: {run.report}"
    evidence = (run.recording, run.report, run.scores, run.checks, run.flight.steps)
    return Trial(scenario, seed, outcome, status, seconds, message, details, *evidence)


def _missed(run: "Run") -> str:
    missed = [
        f"{check.name} is {'undefined' if check.value is None else number(check.value)}, expected {limits_of(check)}"
        for check in run.checks
        if not check.met
    ]
    return "; ".join(missed) or run.flight.reason or f"The flight was {run.flight.outcome}."


def _account(run: "Run", message: str, outcome: Outcome) -> str:
    parts = [message]
    if outcome == "failure":
        parts += [checks_table(run.checks), alerts_table(run.flight)]
        parts += [f"steps\n{steps_table(run.flight.steps)}", timeline(run.flight, run.scores)]
        parts += [f"the second vehicle\n{timeline(run.partner, run.scores)}"] if run.partner else []
    pointers = f"Report: {run.report}" + (f"\nReplay: {run.command}" if run.command else "")
    return "\n\n".join(filter(None, [*parts, pointers]))
