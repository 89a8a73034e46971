"""Results as text for a terminal."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Any

from simharness.jobs.text import alerts_table, checks_table, number, steps_table
from simharness.jobs.text import clock as clock
from simharness.jobs.text import inert as inert
from simharness.jobs.text import table as table

if TYPE_CHECKING:
    from simharness.jobs.checking import RecordingCheck, ScenarioCheck
    from simharness.jobs.running import Run
    from simharness.jobs.suite import Suite
    from simharness.jobs.trials import Trial
    from simharness.scoring import Scores

_QUIET_S = 1.5  # quicker work shows no progress
_LOG_EVERY_S = 10.0
_MOST_LISTED = 20
_OUTCOMES = {"passed": "passed", "failure": "failed", "error": "broken", "skipped": "skipped"}


@contextmanager
def stage_bars() -> Iterator[Callable[[str, float, float], None]]:
    """A `progress_bar` for each stage in turn."""
    bars: dict[str, Callable[[float, float], None]] = {}
    with ExitStack() as shown:

        def update(stage: str, done: float, total: float) -> None:
            if stage not in bars:
                shown.close()
                bars[stage] = shown.enter_context(progress_bar(stage))
            bars[stage](done, total)

        yield update


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float, float], None]]:
    """A bar on a terminal, and a line now and then in a log."""
    due_s = time.monotonic() + _QUIET_S
    bar: Any = None

    def update(done: float, total: float) -> None:
        nonlocal due_s, bar
        if time.monotonic() < due_s:
            return
        if not sys.stderr.isatty():
            due_s = time.monotonic() + _LOG_EVERY_S
            with suppress(OSError):  # a terminal that was closed must not stop the work
                print(f"{title}: {min(1.0, done / max(total, 1)):.0%}", file=sys.stderr)
            return
        if bar is None:
            from rich.console import Console
            from rich.progress import Progress

            bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
            bar.add_task(title)
        bar.update(bar.task_ids[0], completed=done, total=max(total, done))

    stack = ExitStack()
    try:
        yield update
    finally:
        with suppress(OSError):
            stack.close()


def run_summary(result: "Run") -> str:
    flight, setting = result.flight, result.flight.setting
    heading = (
        f"{setting.scenario}: {setting.vehicle} on {setting.backend}, {setting.sensor} to {setting.recognizer}, "
        f"seed {setting.seed}, {clock(flight.duration_s)} flown"
    )
    failed = sum(step.outcome == "failed" for step in flight.steps)
    verdict = f"{'PASSED' if result.passed else 'FAILED'}{f', with {failed} failed step(s)' if failed else ''}."
    verdict += f" Report: {result.report}"
    proposed = f"{len(flight.labels)} labels were proposed by the recognizer, so it is not scored."
    scores = proposed if flight.truth is None else scores_table(result.scores)
    notes = "\n".join(event.detail for event in flight.events if event.kind == "note")
    parts = [heading, notes, steps_table(flight.steps), alerts_table(flight), _signal(result), scores]
    parts += [checks_table(result.checks), verdict]
    return "\n\n".join(filter(None, parts))


def suite_summary(suite: "Suite") -> str:
    """What went wrong comes first, so that the table and the verdict are the last things in a log."""
    trials = suite.trials
    troubles = [f"{inert(each.name)}: {each.details}" for each in trials if each.outcome in ("failure", "error")]
    troubles += dict.fromkeys(each.message for each in trials if each.outcome == "skipped")
    rows = [("", "scenario", "seed", "f1", "median_delay_s", "recording"), *map(_trial_row, trials)]
    counts = Counter[str](each.outcome for each in trials)
    totals = ", ".join(f"{counts[outcome]} {word}" for outcome, word in _OUTCOMES.items() if counts[outcome])
    return "\n\n".join([*troubles[:_MOST_LISTED], table(rows), f"{'PASSED' if suite.passed else 'FAILED'}: {totals}."])


def _trial_row(trial: "Trial") -> tuple[str, ...]:
    figures = (trial.scores["f1"], trial.scores["median_delay_s"]) if trial.scores else (None, None)
    word = _OUTCOMES[trial.outcome]
    names = (word if trial.passed else word.upper(), inert(trial.scenario), str(trial.seed))
    return *names, *map(number, figures), inert(str(trial.recording or "-"))


def _signal(result: "Run") -> str:
    if not result.partner:
        return ""
    scores: Any = result.scores
    return table(
        [
            (
                "message",
                f"{scores['message']!r} was read as {scores['received']!r}",
                f"{scores['symbol_errors']} error(s) in {scores['symbols']} symbols",
            ),
            (
                "reply",
                f"{scores['reply']!r} was read as {scores['reply_received']!r}",
                f"{scores['reply_errors']} error(s)",
            ),
            ("round trip", "-" if scores["round_trip_s"] is None else clock(scores["round_trip_s"]), ""),
        ]
    )


def check_summary(checked: "ScenarioCheck | RecordingCheck") -> str:
    from simharness.jobs.checking import ScenarioCheck

    if isinstance(checked, ScenarioCheck):
        draws = f" at each of {checked.draws} seeds" if checked.draws > 1 else ""
        return f"{checked.scenario} can be flown{draws}, in up to {clock(checked.longest_s)}."
    state = "complete" if checked.complete else "INCOMPLETE"
    advice = "\nPass --recover to label its journal and move it into the tables." if checked.unrecovered else ""
    contents = f"{checked.flights} flight(s), {clock(checked.duration_s)}"
    return f"{checked.recording} is {state} and undamaged: {contents}.{advice}"


def catalogue_summary(catalogue: Mapping[str, Mapping[str, str]]) -> str:
    return "\n\n".join(f"{heading}\n{table(list(entries.items()))}" for heading, entries in catalogue.items())


def listing(title: str, texts: Sequence[str]) -> list[str]:
    lines = [f"{title} ({len(texts)}):", *(f"  {inert(text)}" for text in texts[:_MOST_LISTED])] if texts else []
    return lines + ([f"  and {len(texts) - _MOST_LISTED} more, which --json lists."] if texts[_MOST_LISTED:] else [])


def scores_table(scores: "Scores") -> str:
    keys = ("f1", "accuracy", "median_delay_s", "false_alarms_per_hour")
    parts: dict[str, Any] = {**scores["tiers"], "all": scores}
    return table([("", *keys), *((name, *(number(part[key]) for key in keys)) for name, part in parts.items())])
