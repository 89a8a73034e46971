"""Training: each encoder alone, then the fusion on frozen encoders, then all together. It needs torch."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch

from recognizers.clips import NONE, spans_of
from recognizers.learning import LabelledFlight, Model, Training, TrainingError
from recognizers.learning.contract import held_out
from recognizers.learning.networks import arrays_of
from recognizers.learning.trainer import Schedule, Task, device_of, train_network
from recognizers.mmts.lessons import IGNORED, Cutter, Lessons
from recognizers.mmts.maps import Raster
from recognizers.mmts.networks import network_for
from recognizers.mmts.settings import Settings

_WEIGHT_DECAY = 1e-4  # the paper's
_PYRAMID_RATE = 1 / 3  # of `encoder_rate`, at which it hardly learns
_FROZEN_RATE = 10  # times `learning_rate`, since the fusion starts from nothing
_MOST_WINDOWS = 400  # of one flight
_VALIDATION_WINDOWS = 1000
_CLUSTERED_WINDOWS = 1000


def fitted(
    settings: Settings, raster: Raster | None, earlier: Any, flights: Sequence[LabelledFlight], training: Training
) -> Model:
    """With an `earlier` network, only the last stage is run, from its weights."""
    device_of(training)
    flights, validation = held_out(flights, training.validation)
    lessons = _lessons("windows", settings, raster, flights, training)
    _require_classes(lessons, settings, flights)
    few = replace(settings, examples=min(settings.examples, _VALIDATION_WINDOWS))
    checks = _lessons("validation", few, raster, validation, training)
    starts = range(0, len(checks), settings.batch)
    task = Task(
        lessons.drawn, lambda: (checks.batch(range(len(checks))[at : at + settings.batch]) for at in starts), _loss
    )

    def stage(name: str, make: Callable[[], Any], epochs: int, rate: float) -> Any:
        schedule = Schedule(epochs, settings.steps, rate, _WEIGHT_DECAY, patience=epochs)
        return train_network(name, make, task, schedule, training)

    def alone(name: str) -> Any:
        if name == "pvt":
            rate = _PYRAMID_RATE * settings.encoder_rate
            return stage(name, partial(network_for, settings, name), settings.image_epochs, rate)
        make = partial(_clustered, settings, lessons) if name == "cgru" else partial(network_for, settings, name)
        return stage(name, make, settings.sequence_epochs, settings.encoder_rate)

    def frozen(encoders: dict[str, Any]) -> Any:
        network = network_for(settings)
        for part in ("sequence", "image"):
            setattr(network, part, encoders.get(part, getattr(network, part)).requires_grad_(False))
        return network

    if earlier is not None:
        network = copy.deepcopy(earlier)
    elif settings.network == "mmts":
        names = {"sequence": "transformer", "image": "pvt"}
        encoders = {part: alone(name) for part, name in names.items() if part != settings.without}
        network = stage(
            "fusion", partial(frozen, encoders), settings.frozen_epochs, _FROZEN_RATE * settings.learning_rate
        )
    else:
        network = alone(settings.network)
    if earlier is not None or settings.network == "mmts":
        network = stage("whole", partial(network.requires_grad_, True), settings.epochs, settings.learning_rate)
    arrays = {
        **arrays_of(network),
        **({f"raster.{key}": each for key, each in raster._asdict().items()} if raster else {}),
    }
    return Model(arrays, {"classes": [NONE, *settings.patterns], "spans": spans_of(lessons.clips())})


def _lessons(
    stage: str, settings: Settings, raster: Raster | None, flights: Sequence[LabelledFlight], training: Training
) -> Lessons:
    windows = min(math.ceil(settings.examples / max(len(flights), 1)), _MOST_WINDOWS)
    return Lessons(training.prepared(stage, Cutter(settings, raster, windows), flights), settings)


def _require_classes(lessons: Lessons, settings: Settings, flights: Sequence[LabelledFlight]) -> None:
    if not len(lessons):
        raise TrainingError("No flight has enough positions outside unscored spans. mmts does not read video.")
    counts = lessons.counts()
    if missing := [name for name, count in zip(settings.patterns, counts[1:], strict=True) if not count]:
        others = sorted({each.label for flight in flights[:50] for each in flight.labels})
        raise TrainingError(
            f"No flight to train on shows '{missing[0]}' by itself. Name the labels to learn with "
            f"`--set patterns=ONE,OTHER`. The first flights have: {', '.join(others) or 'no labels'}."
        )
    if np.count_nonzero(counts) < 2:
        raise TrainingError(f"The flights show only '{settings.patterns[0]}'. Add some that show something else.")


def _clustered(settings: Settings, lessons: Lessons) -> Any:
    from sklearn.cluster import KMeans

    network = network_for(settings)
    some = lessons.batch(range(0, len(lessons), math.ceil(len(lessons) / _CLUSTERED_WINDOWS)))
    pieces = np.unique(network.encoder.pieces(torch.from_numpy(some.series)).flatten(0, 1).numpy(), axis=0)
    if len(pieces) < settings.clusters:
        raise TrainingError(f"These flights have too few different pieces for {settings.clusters} clusters.")
    clusters = KMeans(settings.clusters, n_init=1, random_state=torch.initial_seed()).fit(pieces)
    network.encoder.centres.copy_(torch.from_numpy(clusters.cluster_centers_))
    return network


def _loss(network: Any, series: Any, images: Any, allowed: Any, marks: Any) -> Any:
    """Cross-entropy of the answers that are allowed, plus that of each token's class."""
    logits, marked = network(series, images)
    loss = -logits.float().log_softmax(1).masked_fill(~allowed, -math.inf).logsumexp(1).mean()
    if marked is None:
        return loss
    each = torch.nn.functional.cross_entropy(marked.float().mT, marks.long(), ignore_index=IGNORED, reduction="none")
    return loss + each.mean()
