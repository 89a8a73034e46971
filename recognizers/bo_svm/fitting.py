"""From labelled flights to a model."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from recognizers.bo_svm.channels import INSTRUMENTS
from recognizers.bo_svm.examples import CLASSES, Drawing
from recognizers.bo_svm.machine import Machine, arrays_of
from recognizers.bo_svm.scaling import Scaling
from recognizers.contract import Floats
from recognizers.learning import LabelledFlight, Model, Training, TrainingError
from recognizers.learning.contract import held_out
from recognizers.learning.files import Arrays

if TYPE_CHECKING:
    from recognizers.bo_svm import BoSvm

_LEAST_SAMPLES = 8  # of a class
_MOST_CHECKS = 4000
_MOST_ITERATIONS = 300_000  # a steep polynomial or sigmoid may never converge


def fitted(settings: "BoSvm", flights: Sequence[LabelledFlight], training: Training) -> Model:
    drawing = settings.drawing(training.seed)
    if settings.method == "svm":
        return fitted_to(settings, drawn("samples", drawing, flights, settings.samples, training), None, training)
    flights, validation = held_out(flights, training.validation)
    checks = drawn("validation", replace(drawing, sigmas=0.0), validation, _MOST_CHECKS, training)
    return fitted_to(settings, drawn("samples", drawing, flights, settings.samples, training), checks, training)


def drawn(stage: str, drawing: Drawing, flights: Sequence[LabelledFlight], count: int, training: Training) -> Arrays:
    """Up to `count` examples, in random order."""
    drawing = replace(drawing, quota=math.ceil(4 * count / max(len(flights), 1)))  # long flights make up for short ones
    blocks = training.prepared(stage, drawing, flights) or [drawing([])]
    joined = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}
    rows = np.random.default_rng(training.seed).permutation(len(joined["classes"]))[:count]
    return {name: values if name == "instruments" else values[rows] for name, values in joined.items()}


def fitted_to(settings: "BoSvm", examples: Arrays, checks: Arrays | None, training: Training) -> Model:
    """`examples` are as `drawn` gives them. A network stops by `checks`."""
    names = [*CLASSES, *settings.own_labels]
    present = np.flatnonzero(np.bincount(examples["classes"], minlength=len(names)) >= _LEAST_SAMPLES)
    classes = [names[place] for place in present]
    _require_classes(classes, settings.own_labels)
    scaling = Scaling(settings.compress, settings.absolute).fitted(examples["runs"][:, -1])

    def scaled(some: Arrays) -> tuple[Floats, NDArray[Any]]:
        rows = np.isin(some["classes"], present)
        return scaling(some["runs"][rows]), np.searchsorted(present, some["classes"][rows])

    runs, right = scaled(examples)
    instruments = [name for place, name in enumerate(INSTRUMENTS) if examples["instruments"][:, place].any()]
    facts: dict[str, Any] = {"classes": classes, "instruments": instruments, "samples": len(runs)}
    arrays = {"mean": scaling.mean, "deviation": scaling.deviation}
    if settings.method != "svm":
        from recognizers.bo_svm.networks import trained

        shape = settings.method, settings.hidden, len(classes)
        weights = trained(shape, settings.epochs, (runs, right), scaled(checks or examples), training)
        return Model({**arrays, **weights}, facts)
    folds = _folds(examples, settings.folds)[np.isin(examples["classes"], present)]
    tried = _trials(settings, runs[:, -1], right, folds, training)
    c, gamma = map(float, tried[tried[:, 2].argmax(), :2]) if len(tried) else (settings.c, settings.gamma)
    facts |= {"c": c, "gamma": gamma, "trials": tried.round(5).tolist()}
    return Model(arrays | arrays_of(solved(settings.kernel, c, gamma, runs[:, -1], right)), facts)


def solved(kernel: str, c: float, gamma: float, samples: Floats, classes: NDArray[Any]) -> Any:
    """A fitted `sklearn.svm.SVC`."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import SVC

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        try:
            return SVC(C=c, kernel=kernel, gamma=gamma, max_iter=_MOST_ITERATIONS).fit(samples, classes)
        except ValueError as error:
            raise TrainingError(f"No {kernel} machine with c={c:g} and gamma={gamma:g} fits: {error}") from None


def _require_classes(classes: Sequence[str], own_labels: Sequence[str]) -> None:
    if len(classes) < 2:
        raise TrainingError(
            f"bo_svm needs {_LEAST_SAMPLES} samples each of two or more of climb, level, left_turn or right_turn, and "
            f"descent, from an aeroplane's log with altitude. These flights have {', '.join(classes) or 'none'}."
        )
    if missing := [name for name in own_labels if name not in classes]:
        raise TrainingError(f"Fewer than {_LEAST_SAMPLES} samples have the label {missing[0]}. Check own_labels.")


def _folds(examples: Arrays, count: int) -> NDArray[Any]:
    """Whole flights. Where there are too few, whole minutes of them, since neighbouring samples are near copies."""
    flights = examples["flights"]
    enough = len(np.unique(flights)) >= count
    groups = flights if enough else flights + (examples["time_s"] // 60.0).astype(np.int64)
    return np.asarray(np.unique(groups, return_inverse=True)[1] % count)


def _trials(
    settings: "BoSvm", samples: Floats, classes: NDArray[Any], folds: NDArray[Any], training: Training
) -> Floats:
    from recognizers.bo_svm.search import searched

    some = slice(settings.search_samples)
    samples, classes, folds = samples[some], classes[some], folds[some]
    usable = [fold for fold in np.unique(folds).tolist() if len(np.unique(classes[folds != fold])) > 1]

    def accuracy(point: Floats) -> float:
        hits = training.spread(partial(_hits, settings.kernel, point, samples, classes, folds), usable)
        return float(sum(hits) / np.isin(folds, usable).sum())

    return searched(
        accuracy, np.array([settings.c_range, settings.gamma_range]), settings.trials * bool(usable), training
    )


def _hits(kernel: str, point: Floats, samples: Floats, classes: NDArray[Any], folds: NDArray[Any], fold: int) -> int:
    held, (c, gamma) = folds == fold, point
    svc = solved(kernel, c, gamma, samples[~held], classes[~held])
    answers = Machine(arrays_of(svc), len(svc.classes_), kernel, gamma).predict(samples[held])
    return int((svc.classes_[answers] == classes[held]).sum())
