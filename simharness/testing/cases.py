"""A scenario file as pytest's tests, one for each seed."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest
from filelock import FileLock

from simharness.errors import InputError, SimharnessError
from simharness.jobs.running import Run, new_folder
from simharness.jobs.suite import attempt
from simharness.jobs.trials import StoppedRunError, Trial, case_name, trial_of
from simharness.plugins import BACKENDS
from simharness.recording.writing import holds_recording
from simharness.scenario.schema import load_scenario
from simharness.testing.locating import located
from simharness.testing.settings import Settings, read_settings


class ScenarioFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            settings = read_settings(self.config)
        except InputError as error:
            raise self.CollectError(str(error)) from None
        for seed in self._seeds(settings):
            case = ScenarioCase.from_parent(self, name=case_name(self.path.stem, seed), seed=seed, settings=settings)
            case.add_marker("simharness")
            yield case

    def _seeds(self, settings: Settings) -> list[int]:
        """A stated seed goes before the ini setting, since a failure that was kept as a test may need it to recur."""
        try:
            scenario = load_scenario(self.path)
        except InputError:  # its test reports the mistake, since an error here would stop all the others
            return [0]
        stated = "seed" in scenario.model_fields_set and not self.config.getoption("simharness_seeds")
        return settings.seeds if settings.seeds and not stated else [scenario.seed]


class ScenarioCase(pytest.Function):
    """It flies while it is set up, because pytest calls what goes wrong there an error, and only the rest a failure.

    Being a function, it has the autouse fixtures of conftest.py, such as one that starts a simulator.
    """

    def __init__(self, *, seed: int, settings: Settings, **arguments: Any) -> None:
        def fly(request: pytest.FixtureRequest) -> None:
            """Only its fixtures are used."""

        super().__init__(callobj=fly, **arguments)
        self._seed, self._settings = seed, settings

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

    def setup(self) -> None:
        super().setup()
        if self.config.getoption("setuponly", False):
            return
        try:
            self._trial = trial = self._fly()
        except (SimharnessError, OSError) as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        if trial.outcome == "skipped" and not self._settings.absent_is_error:
            raise pytest.skip.Exception(trial.message, _use_item_location=True)
        if trial.outcome in ("error", "skipped"):
            pytest.fail(trial.details, pytrace=False)

    def runtest(self) -> None:
        if not self._trial.passed:
            pytest.fail(self._trial.details, pytrace=False)

    def _fly(self) -> Trial:
        settings = self._settings
        with (
            self._rig_to_itself(),
            tempfile.TemporaryDirectory(prefix="simharness-", ignore_cleanup_errors=True) as scratch,
            located(settings.recognizer, [self.path.parent, *settings.folders]) as recognizer,
        ):
            started_s = time.perf_counter()
            try:
                ending = attempt(self.path, recognizer=recognizer, seed=self._seed, out=scratch, **settings.options)
            except BaseException:  # an interrupted flight on a real rig cannot be had again
                if holds_recording(Path(scratch)):
                    self._keep(Path(scratch))
                raise
            if isinstance(ending, StoppedRunError):
                ending.run = replace(ending.run, recording=self._keep(ending.run.recording))
            elif isinstance(ending, Run) and not ending.passed:
                ending = replace(ending, recording=self._keep(ending.recording))
        return trial_of(self.path.stem, self._seed, time.perf_counter() - started_s, ending)

    def _keep(self, recording: Path) -> Path:
        kept = new_folder(self._settings.out, self.path.stem, self._seed)
        for part in recording.iterdir():
            shutil.move(part, kept)
        self.user_properties.append(("recording", str(kept)))
        return kept

    def _rig_to_itself(self) -> AbstractContextManager[object]:
        """xdist's workers take turns on a live backend: there is one vehicle."""
        backend = self._settings.options["backend"]
        if not (hasattr(self.config, "workerinput") and backend and getattr(BACKENDS.find(backend), "live", False)):
            return nullcontext()
        request: Any = self.funcargs["request"]
        return FileLock(request.getfixturevalue("tmp_path_factory").getbasetemp().parent / "simharness-rig.lock")
