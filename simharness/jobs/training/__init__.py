"""Train a recognizer into a model's folder. The same command again goes on where it was stopped."""

import copy
import hashlib
import json
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from recognizers.learning import Trainable, Training, TrainingError, files
from recognizers.learning.contract import seed_of
from simharness.datasets import splits
from simharness.datasets.dataset import Dataset, open_dataset
from simharness.errors import InputError, RigError, blaming, needs_extra
from simharness.jobs.evaluation import hindsight_scores
from simharness.jobs.preflight import RecognizerLike
from simharness.jobs.training.card import card_of
from simharness.jobs.training.flights import Practice, Stored, parts_of
from simharness.jobs.training.settings import settings_for
from simharness.jobs.workers import Workers
from simharness.plugins import RECOGNIZERS, trainable_names

_UNFINISHED = ".training"
_RECIPE = "recipe.txt"
_MOST_SCORED = 300  # validation flights, for the card


@dataclass(frozen=True)
class Trained:
    model: Path
    recognizer: str
    settings: dict[str, Any]
    flights: int
    validation_flights: int
    unused_flights: int  # in the test part, or in none
    practice_flights: int
    history: dict[str, list[dict[str, float]]]  # each network's losses, by epoch
    scores: Mapping[str, Any] | None = None  # on the validation flights, with hindsight

    @property
    def card(self) -> Path:
        return self.model / files.CARD


def train(
    recognizer: RecognizerLike,
    *datasets: Dataset | str | Path,
    out: str | Path,
    preset: str | None = None,
    settings: Mapping[str, Any] | None = None,
    split: str = "default",
    seed: int = 0,
    device: str | None = None,
    workers: int | None = None,
    overwrite: bool = False,
    progress: Callable[[str, float, float], None] = lambda stage, done, total: None,
) -> Trained:
    """`recognizer` may be a model's folder, to go on from what that has learned. `progress` hears each stage."""
    if not isinstance(seed, int) or seed < 0:
        raise InputError(f"The seed must be a whole number from 0, not {seed!r}.")
    learner, folder = _learner(recognizer, preset, settings or {}), Path(out)
    dataset = sum((each if isinstance(each, Dataset) else open_dataset(each) for each in datasets), open_dataset())
    taught, validation, unused = parts_of(dataset, split, seed)
    _require_labels(learner, taught, bool(datasets))
    practice = Practice(range(learner.practice_flights), seed_of("practice", seed))
    with _working_in(folder, _recipe(learner, taught, validation, seed), overwrite) as checkpoints:
        with Workers(workers) as pool:
            flights, checks = (Stored.of(each, learner.frames) for each in (taught, validation))
            training = Training(checks, practice, seed, device, checkpoints, progress, pool.each)
            _fit(learner, flights, training)
        learner.save(folder)
        name, counts = learner.registered_name(), (len(taught), len(validation), unused, len(practice))
        trained = Trained(folder, name, learner.get_params(), *counts, training.history)
        trained = replace(trained, scores=_scores(learner, validation, workers, progress))
        began_as = Path(RECOGNIZERS.name_of(recognizer)).name if getattr(learner, "warm_start", False) else "scratch"
        files.put(trained.card, card_of(learner, trained, taught, began_as, seed).encode())
    return trained


def _learner(recognizer: RecognizerLike, preset: str | None, settings: Mapping[str, Any]) -> Trainable:
    loaded = RECOGNIZERS.load(recognizer)
    if not isinstance(loaded, Trainable):
        name = RECOGNIZERS.name_of(recognizer)
        raise InputError(f"{name} does not learn. These do: {', '.join(trainable_names())}.")
    return copy.copy(loaded).set_params(**settings_for(loaded, preset, settings))


def _require_labels(learner: Trainable, taught: Dataset, was_given: bool) -> None:
    if not was_given and (getattr(learner, "warm_start", False) or learner.practice_flights < 1):
        raise InputError("Name a dataset to train on: a folder made by `simharness generate` or `simharness import`.")
    if was_given and not len(taught):
        raise InputError("The dataset has no flights to train on.")
    if was_given and learner.needs_labels and splits.true_labels(taught.table("labels")).empty:
        raise InputError(
            "None of these flights has a label. Import them with --labels, or label them in `simharness review`; "
            "proposed labels count once accepted."
        )


def _recipe(learner: Trainable, taught: Dataset, validation: Dataset, seed: int) -> str:
    """Changes with all that would make a checkpoint wrong."""
    digest = hashlib.sha256(repr((learner.registered_name(), learner.get_params(), seed)).encode())
    digest.update(files.packed(learner.model_.arrays) if hasattr(learner, "model_") else b"")
    for each in (taught, validation):
        digest.update(each.flights.drop(columns="recording").to_csv().encode())
        digest.update(each.table("labels").to_csv().encode())
    return digest.hexdigest()


@contextmanager
def _working_in(folder: Path, recipe: str, overwrite: bool) -> Iterator[Path]:
    """Gives the folder for checkpoints. An earlier model stays whole until the new one is saved."""
    work = folder / _UNFINISHED
    try:
        begun = (work / _RECIPE).read_text(encoding="utf-8") if (work / _RECIPE).exists() else None
        _require_free(folder, begun, recipe, overwrite)
        work.mkdir(parents=True, exist_ok=True)
        with FileLock(work / "lock", blocking=False):
            for stale in work.glob("*.safetensors") if begun != recipe else ():
                stale.unlink()
            files.put(work / _RECIPE, recipe.encode())
            try:
                yield work
            except InputError:  # it would only fail again, so it must not stand in the way of a better try
                (work / _RECIPE).unlink()
                raise
        shutil.rmtree(work)
    except Timeout:
        raise InputError(f"Another process is training into {folder}.") from None
    except OSError as error:
        raise RigError(f"{folder} cannot be written: {error.strerror or error}.") from error


def _require_free(folder: Path, begun: str | None, recipe: str, overwrite: bool) -> None:
    if folder.is_file():
        raise InputError(f"{folder} is a file. A model is a folder.")
    is_model = (folder / files.DESCRIPTION).exists() and (folder / files.WEIGHTS).exists()
    if not is_model and not begun and folder.exists() and any(each.name != _UNFINISHED for each in folder.iterdir()):
        raise InputError(f"{folder} holds other files, and is not a model. Choose a new folder.")
    if begun != recipe and not overwrite and (begun or is_model):
        held = "an unfinished training with other data or settings" if begun else "a model"
        raise InputError(f"{folder} already holds {held}. Choose another folder, or pass --overwrite.")


def _fit(learner: Trainable, flights: Stored, training: Training) -> None:
    with blaming("Training"), needs_extra("train"):
        try:
            learner.fit(flights, training)
        except TrainingError as error:
            raise InputError(str(error)) from None
        json.dumps(learner.model_.facts)


def _scores(
    learner: Trainable, validation: Dataset, workers: int | None, progress: Callable[[str, float, float], None]
) -> Mapping[str, Any] | None:
    if not len(validation):
        return None
    some = validation.filter(lambda flights: flights.index < _MOST_SCORED)
    with Workers(workers) as pool:
        return hindsight_scores(some, learner, pool, lambda *done: progress("Scoring", *done))
