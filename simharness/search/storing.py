"""The folder that a search leaves: a recording of the failures, a scenario file for each, and the page."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from simharness.errors import InputError
from simharness.jobs.card.sheet import require_ours, signature
from simharness.jobs.generation.flying import fly_batch
from simharness.jobs.journalled import manifest_of
from simharness.jobs.workers import Workers
from simharness.recording.writing import RecordingWriter, holds_recording, require_free
from simharness.search.flying import Steered
from simharness.search.page import KIND
from simharness.search.pinning import MARK
from simharness.search.results import PAGE
from simharness.search.trials import Trial

_CASES = "failures"


def folder_for(name: str, out: str | Path | None, overwrite: bool) -> Path:
    """Refuses one in which anything would be replaced unasked."""
    if out is None:
        folders = (Path("recordings", f"{_slug(name)}-falsified" + f"_{n}" * (n > 1)) for n in itertools.count(1))
        return next(folder for folder in folders if not folder.exists())
    if "://" in str(out):
        raise InputError("--out must be a folder: on this computer, or one that all workers share.")
    require_free(folder := Path(out), overwrite)
    if (folder / _CASES).is_file():
        raise InputError(f"{folder / _CASES} is a file, and the failures need that name. Choose another folder.")
    require_ours(folder / PAGE, signature(KIND), "a page")
    for path in _earlier_cases(folder):
        require_ours(path, MARK, "a failure")
        if not holds_recording(folder) and not overwrite:
            raise InputError(f"{folder} holds the failures of another search. Choose another, or pass --overwrite.")
    return folder


def case_file(folder: Path, group: int, trial: Trial) -> Path:
    return folder / _CASES / f"{group:02}-{_slug(trial.faults[0].kind)}-{trial.number}.yaml"


def record(
    writer: RecordingWriter, recipe: Steered, failures: Sequence[Trial], pool: Workers, about: dict[str, Any]
) -> None:
    """Fly the failures again, into the recording. It names no scenario, since a seed alone does not give them."""
    recipe = replace(recipe, shares={trial.number: trial.shares for trial in failures})
    numbers = sorted(recipe.shares)
    batches = [
        each._replace(numbers=[numbers[at] for at in each.numbers]) for each in recipe.batches(range(len(numbers)))
    ]
    recipe.columns  # noqa: B018 (worked out once, before the recipe goes to the workers)
    manifest = manifest_of([], recipe.seed, len(batches)) | {"falsification": about}
    writer.begin(manifest, overwrite=True)
    for path in _earlier_cases(writer.folder):
        path.unlink()
    list(pool.each(partial(fly_batch, recipe, place=str(writer.folder.resolve())), batches))
    writer.write_manifest(manifest, complete=True)


def _earlier_cases(folder: Path) -> list[Path]:
    return [path for path in (folder / _CASES).glob("*.yaml") if re.fullmatch(r"\d+-[\w-]+-\d+", path.stem)]


def _slug(text: str) -> str:
    return re.sub(r"\W+", "-", text)[:60]
