"""Run several scenarios at several seeds."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from simharness.backends.contract import Backend
from simharness.errors import InputError, SimharnessError
from simharness.jobs.junit import require_junit_path, write_junit
from simharness.jobs.preflight import ScenarioLike
from simharness.jobs.running import SUITE_NAME, Run, clear, folder_names, run
from simharness.jobs.seeds import Seeds, parse_seeds
from simharness.jobs.trials import Trial, trial_of
from simharness.recording.writing import holds_recording, require_free
from simharness.scenario.schema import load_scenario


@dataclass(frozen=True)
class Suite:
    trials: list[Trial]

    @property
    def exit_status(self) -> int:
        """The worst that any of the runs would have had alone."""
        return max(trial.exit_status for trial in self.trials)

    @property
    def passed(self) -> bool:
        return self.exit_status == 0


class _Entry(NamedTuple):
    source: ScenarioLike
    name: str
    seed: int


def run_suite(
    *scenarios: ScenarioLike,
    seeds: Seeds | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    junit: str | Path | None = None,
    progress: Callable[[float, float], None] | None = None,
    **options: Any,
) -> Suite:
    """Run each scenario at each seed, or at its own, each into a folder within `out`. Options are those of `run`.

    Bad input raises InputError before anything flies. After that, a run that fails does not stop the others.
    """
    if "seed" in options:
        raise InputError("A suite takes 'seeds', as in seeds=range(10), in place of 'seed'.")
    if junit is not None:
        require_junit_path(junit)
    entries = _cleared(scenarios, None if seeds is None else parse_seeds(seeds), options)
    folders = [None] * len(entries) if out is None else _free_folders(entries, out, overwrite)
    trials: list[Trial] = []
    try:
        for entry, folder in zip(entries, folders, strict=True):
            heard = partial(_pass_on, progress, len(trials), len(entries)) if progress else None
            started_s = time.perf_counter()
            ending = attempt(entry.source, seed=entry.seed, out=folder, overwrite=overwrite, progress=heard, **options)
            trials.append(trial_of(entry.name, entry.seed, time.perf_counter() - started_s, ending))
    finally:
        if junit is not None:  # after an interruption, the file must not read as a whole suite that passed
            stop = "The suite was stopped before this run ended."
            left = [Trial(each.name, each.seed, "error", 130, 0.0, stop, stop) for each in entries[len(trials) :]]
            write_junit(junit, SUITE_NAME, [trial.case() for trial in trials + left])
    return Suite(trials)


def attempt(scenario: ScenarioLike, **options: Any) -> Run | SimharnessError:
    try:
        return run(scenario, **options)
    except SimharnessError as error:
        return error


def _cleared(scenarios: Sequence[ScenarioLike], seeds: list[int] | None, options: dict[str, Any]) -> list[_Entry]:
    """Raises the first mistake of every scenario together, so that one round of corrections will do."""
    if not scenarios:
        raise InputError("Give at least one scenario.")
    if isinstance(options.get("backend"), Backend):
        raise InputError("A backend flies one flight, so a suite takes its name or its class.")
    entries, mistakes, names = [], [], set()
    for source in scenarios:
        at_seed = ""
        try:
            scenario = load_scenario(source)
            name = next(each for each in folder_names(scenario.name) if each.casefold() not in names)
            names.add(name.casefold())
            for place, seed in enumerate(seeds or [scenario.seed]):
                at_seed = f" This is {name} at seed {seed}." if place else ""
                clear(scenario, seed=seed, **options)
                entries.append(_Entry(source, name, seed))
        except InputError as error:
            mistakes.append(f"{error}{at_seed}")
    if mistakes:
        raise InputError("\n".join(dict.fromkeys(mistakes)))
    return entries


def _free_folders(entries: Sequence[_Entry], out: str | Path, overwrite: bool) -> Sequence[Path | None]:
    if "://" in str(out) or Path(out).is_file() or holds_recording(Path(out)):
        raise InputError(f"Each run gets a folder within --out, so {out} must be a plain folder on this computer.")
    folders = [Path(out, f"{entry.name}-{entry.seed}") for entry in entries]
    for folder in folders:
        require_free(folder, overwrite)
    return folders


def _pass_on(progress: Callable[[float, float], None], done: int, total: int, flown_s: float, most_s: float) -> None:
    progress(done + min(1.0, flown_s / max(most_s, 1.0)), total)
