"""Search a scenario for flights that a recognizer gets wrong; shrink, group, record and plot them."""

import math
import shlex
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from simharness.backends.contract import Backend
from simharness.errors import InputError, RigError
from simharness.jobs.generation.recipe import for_backend
from simharness.jobs.preflight import USUAL, RecognizerLike, ScenarioLike, scenario_with
from simharness.jobs.workers import Workers
from simharness.plugins import BACKENDS, RECOGNIZERS
from simharness.recording.writing import RecordingWriter
from simharness.scenario.plan import draw
from simharness.search import shrinking, storing
from simharness.search.flying import MOST_FLIGHTS, Steered
from simharness.search.grouping import grouped
from simharness.search.optimiser import MOST_IN_A_ROUND
from simharness.search.page import Ranges, page_of
from simharness.search.pinning import as_yaml
from simharness.search.results import PAGE, Failure, Falsification, Group
from simharness.search.searching import judge_for, search
from simharness.search.trials import Trial, common_names

_ALL_CRASHED = 8  # flights, after which the fault is taken to be the rig's


def falsify(
    scenario: ScenarioLike,
    *,
    recognizer: RecognizerLike | None = None,
    backend: str | type[Backend] | None = None,
    flights: int = 300,
    seed: int | None = None,
    vehicle: Any = None,
    sensor: Any = None,
    max_delay: float | None = None,
    strict: bool = False,
    random: bool = False,
    shrink: int = 20,
    out: str | Path | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Callable[[str, float, float], None] = lambda stage, done, total: None,
) -> Falsification:
    """Try this many `flights`, and `shrink` up to that many failures. `progress` hears each stage.

    When it is interrupted, what it has found is written before the interruption is raised.
    """
    _require_amounts(flights, shrink, max_delay)
    loaded, _ = for_backend(scenario_with(scenario, vehicle=vehicle, sensor=sensor), backend)
    recipe = Steered([loaded], draw(loaded, seed).seed, backend, recognizer or USUAL)
    judge, folder = judge_for(recipe, max_delay, strict), storing.folder_for(loaded.name, out, overwrite)
    facts = {
        "Recognizer": RECOGNIZERS.name_of(recognizer or USUAL),
        "Backend": BACKENDS.name_of(backend or ""),
        "Seed": str(recipe.seed),
    }
    trials: list[Trial] = []
    shrunk: dict[int, shrinking.Data] = {}
    spent, interruption = 0, None
    try:
        with Workers(workers, cluster, MOST_IN_A_ROUND) as pool, RecordingWriter(folder) as writer:
            try:
                for trial in search(recipe, judge, int(flights), pool, random):
                    trials.append(trial)
                    progress("Searching", len(trials), flights)
                    if len(trials) == min(flights, _ALL_CRASHED) and all(each.problem for each in trials):
                        raise RigError(trial.problem)
                trials.sort(key=lambda trial: trial.number)
                if all(trial.invalid for trial in trials):
                    raise InputError(f"None of the {len(trials)} flights was valid. {trials[0].invalid}")
                due = _in_turns(grouped(trials))[:shrink]
                for number, data, used in pool.each(partial(shrinking.shrink, recipe, judge), due):
                    shrunk[number], spent = data, spent + used
                    progress("Shrinking", len(shrunk), len(due))
            except KeyboardInterrupt as stop:
                if not any(trial.failed for trial in trials):
                    raise
                interruption = stop
            storing.folder_for(loaded.name, folder, overwrite)  # it may have been taken meanwhile
            about = {"scenario": loaded.to_dict(), "flights": len(trials), "recognizer": facts["Recognizer"]}
            storing.record(writer, recipe, [trial for trial in trials if trial.failed], pool, about)
            groups, failures = _write_cases(folder, recipe, trials, shrunk)
            invalid = sum(bool(trial.invalid) for trial in trials)
            found = Falsification(not failures, folder, folder / PAGE, len(trials), invalid, spent, groups, failures)
            found.report.write_bytes(page_of(found, loaded, trials, facts))
    except OSError as error:
        raise RigError(f"{folder} cannot be written: {error.strerror or error}.") from error
    if interruption:
        raise interruption
    return found


def _require_amounts(flights: object, shrink: object, max_delay: object) -> None:
    for flag, amount, least in (("--flights", flights, 1), ("--shrink", shrink, 0)):
        if not isinstance(amount, Integral) or not least <= int(amount) <= MOST_FLIGHTS:
            raise InputError(f"{flag} must be a whole number from {least} to {MOST_FLIGHTS:,}, not {amount!r}.")
    if max_delay is not None and not (isinstance(max_delay, Real) and 0 < float(max_delay) < math.inf):
        raise InputError(f"--max-delay must be a number of seconds above 0, not {max_delay!r}.")


def _in_turns(groups: Sequence[Sequence[Trial]]) -> list[Trial]:
    """The first of every group, then the second of every group, and so on."""
    return [group[turn] for turn in range(max(map(len, groups), default=0)) for group in groups if turn < len(group)]


def _write_cases(
    folder: Path, recipe: Steered, trials: Sequence[Trial], shrunk: Mapping[int, shrinking.Data]
) -> tuple[list[Group], list[Failure]]:
    ranges, names = Ranges(recipe.scenarios[0]), common_names(trials)
    groups, failures = [], []
    for number, members in enumerate(grouped(trials), 1):
        own = [_write_case(folder, recipe, number, trial, shrunk.get(trial.number)) for trial in members]
        least = min(own, key=lambda each: (not each.shrunk, each.scenario.stat().st_size))
        groups.append(Group(number, least.kind, len(own), ranges.where(members, names), least.scenario, least.command))
        failures += own
    return groups, sorted(failures, key=lambda failure: failure.number)


def _write_case(folder: Path, recipe: Steered, group: int, trial: Trial, shrunk: shrinking.Data | None) -> Failure:
    path, fault = storing.case_file(folder, group, trial), trial.faults[0]
    command = _command(path, recipe)
    path.parent.mkdir(exist_ok=True)
    data = {"description": fault.kind} | (shrunk or shrinking.as_found(recipe, trial))
    path.write_text(as_yaml(data, *filter(None, [command])), encoding="utf-8")
    flight, span_s = recipe.plan(trial.number).name, (fault.start_s, fault.end_s)
    return Failure(
        trial.number, flight, fault.kind, group, *span_s, dict(trial.draws), path, bool(shrunk), command, trial.problem
    )


def _command(path: Path, recipe: Steered) -> str | None:
    given = {"--recognizer": None if recipe.recognizer == USUAL else recipe.recognizer, "--backend": recipe.backend}
    words = [word for flag, value in given.items() if value is not None for word in (flag, value)]
    if not all(isinstance(word, str | Path) for word in words):
        return None
    return shlex.join(["simharness", "run", path.as_posix(), *map(str, words)])
