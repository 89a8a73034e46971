"""From one class for each sample to scores in each of our tiers."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from recognizers.bo_svm.channels import CLIMB, ROLL, YAW
from recognizers.bo_svm.examples import CLASSES, SLOPES, TURN
from recognizers.bo_svm.scaling import Scaling
from recognizers.contract import Floats

SURE = 1.0  # a margin; beyond it a sample counts for no more
NEVER = -100.0


class Classifier(Protocol):
    width: int

    def margins(self, runs: Floats) -> Floats: ...


class Tiers:
    """Each tier's scores have a column for no label, and then one for each of its `labels`."""

    def __init__(self, classifier: Classifier, classes: Sequence[str], scaling: Scaling) -> None:
        self.classifier, self.scaling, self._classes = classifier, scaling, list(classes)
        self._slopes = [name for name in classes if name in SLOPES]
        self._own = [name for name in classes if name not in CLASSES]
        labels = {
            "vertical": self._slopes,
            "lateral": ["straight", "left_turn", "right_turn"] if TURN in classes else [],
            "pattern": self._own,
        }
        self.labels = {tier: own for tier, own in labels.items() if own}

    def scores(self, runs: Floats) -> dict[str, Floats]:
        blind, runs = np.isnan(runs[:, -1, CLIMB]), np.nan_to_num(runs)
        margins, never = self.classifier.margins(self.scaling(runs)), np.full(len(runs), NEVER)
        scores = {}
        if self._own:
            leads = np.column_stack([self._lead(margins, name, self._classes) for name in self._own])
            scores["pattern"] = np.column_stack([-leads.max(axis=1), leads])
        if TURN in self._classes:
            lead = self._lead(margins, TURN, self._slopes or self._own)
            sideways = [ROLL] if self.scaling.absolute else [ROLL, YAW]
            right = runs[:, -1, sideways].sum(axis=1) > 0.0
            scores["lateral"] = np.column_stack(
                [never, -lead, np.where(right, -SURE, lead), np.where(right, lead, -SURE)]
            )
            if (turning := lead > 0.0).any():  # the paper's turn hides the slope, so ask again with the wings level
                levelled = runs[turning]
                levelled[:, :, sideways] = 0.0
                margins[turning] = self.classifier.margins(self.scaling(levelled))
        if self._slopes:
            leads = np.column_stack([never, *(self._lead(margins, name, self._slopes) for name in self._slopes)])
            leads[blind, 0] = -NEVER
            scores["vertical"] = leads
        return scores

    def _lead(self, margins: Floats, name: str, rivals: Sequence[str]) -> Floats:
        """Over the closest rival, so it is positive only for a class that beats them all."""
        columns = [self._classes.index(rival) for rival in rivals if rival != name]
        return np.asarray(margins[:, self._classes.index(name), columns].min(axis=1, initial=SURE).clip(-SURE))
