"""A fitted scikit-learn classifier, as a recognizer."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from recognizers.adapters.classifying import (
    LAYOUT,
    Classifier,
    ClassNames,
    WindowRecognizer,
    layout_declared,
    layout_named,
)
from recognizers.adapters.function import FunctionRecognizer
from recognizers.adapters.looking import Adapter
from recognizers.contract import Singles
from recognizers.guard import ContractError, name_of


def estimator_recognizer(estimator: Any, **declared: Any) -> Adapter:
    name, columns = name_of(estimator), list(getattr(estimator, "feature_names_in_", ()))
    if not hasattr(estimator, "classes_"):
        raise ContractError(f"{name} has no classes_. It must be a classifier that has been fitted.")
    features = getattr(estimator, "n_features_in_", None)
    classifier = Classifier(name, features, list(estimator.classes_), partial(_classify, estimator, columns))
    if "window_s" in declared:
        layout = layout_declared(classifier, **{key: declared.pop(key) for key in LAYOUT if key in declared})
        return WindowRecognizer(classifier, layout, **declared)
    if named := layout_named(columns):
        return WindowRecognizer(classifier, named, **declared)
    if columns:
        return _by_row(classifier, columns, **declared)
    raise ContractError(
        f"{name} does not know the windows that it was trained on. Fit it on windows.to_table(), "
        "or declare them: recognizers.recognizer(model, window_s=20, channels=['up_m'])."
    )


def _classify(estimator: Any, columns: Sequence[str], features: Singles) -> tuple[Any, Any]:
    given = pd.DataFrame(features, columns=list(columns)) if columns else features
    classes = np.ravel(estimator.predict(given))
    if not hasattr(estimator, "predict_proba"):
        return classes, 1.0
    return classes, np.sum(estimator.predict_proba(given) * (classes[:, None] == estimator.classes_), axis=1)


def _by_row(
    classifier: Classifier, columns: Sequence[str], labels: Sequence[str] | None = None, **declared: Any
) -> Adapter:
    """It was fitted on a sensor's columns, and needs no earlier rows."""
    names = ClassNames(classifier, labels)

    def classify_rows(table: pd.DataFrame) -> dict[str, Any]:
        return dict(zip(("label", "confidence"), names.classified(table[list(columns)].to_numpy()), strict=True))

    classify_rows.__name__ = classifier.name
    return FunctionRecognizer(
        classify_rows, labels=names.labels, channels=columns, window_s=1, least_rows=2, **declared
    )
