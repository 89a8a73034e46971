"""Trains the network on prepared examples. It needs torch."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.random import Generator

from recognizers.learning import Training
from recognizers.learning.files import Arrays
from recognizers.learning.trainer import Batch, Schedule, Task, train_network
from recognizers.mavr.networks import alignment_loss, attention_loss, class_loss, network_for
from recognizers.mavr.varying import scaled, varied

if TYPE_CHECKING:
    from recognizers.mavr.recognizer import Mavr

_LEAST_EPOCH = 256  # examples; a small set needs about as many steps as a larger one
_DOUBTFUL_WEIGHT = 0.5


def fitted(
    settings: "Mavr", classes: Sequence[str], taught: Sequence[Arrays], checks: Sequence[Arrays], training: Training
) -> Any:
    """`taught` and `checks` are blocks of examples."""
    views, allowed = _joined(taught)
    chances = _balanced(allowed)

    def batch(random: Generator) -> Batch:
        # No example twice, since the alignment loss takes each for a stranger to the others.
        rows = random.choice(len(views), min(settings.batch, len(views)), replace=False, p=chances)
        drawn = [varied(scaled(views[row]), allowed[row], classes, settings.augmentation, random) for row in rows]
        return tuple(np.stack(each) for each in zip(*drawn, strict=True))

    def validation() -> Iterator[Batch]:
        held, right = _joined(checks)
        for rows in np.array_split(np.arange(len(held)), math.ceil(len(held) / settings.batch)) if held else ():
            yield scaled(np.stack([held[row] for row in rows])), right[rows]

    def loss(network: Any, given: Any, right: Any) -> Any:
        answer = network(given)
        of_classes = class_loss(answer.logits, right)
        if not network.training:  # the best epoch is the one that names best
            return of_classes
        of_alignment, of_attention = alignment_loss(answer.features), attention_loss(answer.attention)
        return of_classes + settings.alignment * of_alignment + settings.entropy * of_attention

    steps = settings.steps or math.ceil(max(len(views), _LEAST_EPOCH) / settings.batch)
    schedule, task = Schedule(settings.epochs, steps, settings.rate), Task(batch, validation, loss)
    return train_network("mavr", lambda: network_for(settings, len(classes)), task, schedule, training)


def _joined(blocks: Sequence[Arrays]) -> tuple[list[Any], Any]:
    """The views stay where they are: at the paper's size a second copy may not fit in memory."""
    return [each for block in blocks for each in block["views"]], np.array(
        [each for block in blocks for each in block["allowed"]]
    )


def _balanced(allowed: Any) -> Any:
    """Each class is drawn equally often. Windows with several right answers count as one more."""
    groups = np.where(allowed.sum(axis=1) > 1, allowed.shape[1], allowed.argmax(axis=1))
    weights = np.where(groups == allowed.shape[1], _DOUBTFUL_WEIGHT, 1.0) / np.bincount(groups)[groups]
    return weights / weights.sum()
