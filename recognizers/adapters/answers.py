"""Read what a user's function returned: a label for each row, or segments."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from recognizers.adapters.looking import Adapter, Reading
from recognizers.contract import Floats
from recognizers.guard import ContractError, checked_segments
from recognizers.ledger import Span
from recognizers.vocabulary import Segment, tier_of

NO_LABEL = ("", "none")
_FIELDS = ("label", "start_s", "end_s", "confidence")
_FORMS = "Return a label or None for each row, or a list of (label, start_s, end_s)."


def reading_of(owner: Adapter, answer: object, time_s: Floats) -> Reading:
    segments = _segments(owner, answer, time_s)
    for each in segments:
        require_declared(owner, each.label)
    reading: dict[str, list[Span]] = {}
    for each in sorted(checked_segments(owner, segments, owner.__name__), key=lambda each: each.start_s):
        span = Span(each.label, float(each.start_s), float(each.end_s), float(each.confidence), True)
        reading.setdefault(each.tier, []).append(span)
    return reading


def require_declared(owner: Adapter, label: str) -> None:
    if label not in owner.labels:
        raise ContractError(
            f"{owner.__name__} answered {label!r:.80}, which is not among its labels ({', '.join(owner.labels)}). "
            "Declare it with recognizer(labels=[...])."
        )


def _segments(owner: Adapter, answer: Any, time_s: Floats) -> list[Segment]:
    if isinstance(answer, pd.DataFrame) and ("start_s" in answer or answer.empty):
        return [_segment(owner, each) for each in answer.to_dict("records")]
    if isinstance(answer, pd.DataFrame | Mapping):
        columns = dict(answer.items())
        confidence = columns.pop("confidence", None)
        return [each for column in columns.values() for each in _runs(owner, column, confidence, time_s)]
    if isinstance(answer, str | bytes | set) or not np.iterable(answer):
        raise ContractError(f"{owner.__name__} returned {answer!r:.80}. {_FORMS}")
    items = answer if hasattr(answer, "__array__") else list(answer)
    if isinstance(items, list) and all(isinstance(each, tuple | list | Mapping) for each in items):
        return [_segment(owner, each) for each in items]
    return _runs(owner, items, None, time_s)


def _segment(owner: Adapter, given: Any) -> Segment:
    if isinstance(given, Segment):
        return given
    fields = given if isinstance(given, Mapping) else dict(zip(_FIELDS, given, strict=False))
    too_long = fields is not given and len(given) > len(_FIELDS)
    if too_long or not (isinstance(label := fields.get("label"), str) and "start_s" in fields and "end_s" in fields):
        raise ContractError(f"{owner.__name__} returned the segment {given!r:.120}. {_FORMS}")
    return Segment("", tier_of(label), label, fields["start_s"], fields["end_s"], fields.get("confidence", 1.0))


def _runs(owner: Adapter, column: Any, confidence: Any, time_s: Floats) -> list[Segment]:
    """A row's label lasts until the next row."""
    labels = _by_row(owner, column, "labels", len(time_s))
    if labels.dtype.kind != "U":
        labels = np.where(pd.isna(labels), "", labels.astype(object))
    sure = None if confidence is None else _by_row(owner, confidence, "confidences", len(time_s))
    segments = []
    for first, end in pairwise([0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1).tolist(), len(labels)]):
        if not isinstance(label := labels[first], str):
            raise ContractError(f"{owner.__name__} gave a row the label {label!r:.80}, which is not a name. {_FORMS}")
        if label not in NO_LABEL:
            mean = 1.0 if sure is None else float(np.mean(sure[first:end]))
            end_s = float(time_s[min(end, len(time_s) - 1)])
            segments.append(Segment("", tier_of(label), str(label), float(time_s[first]), end_s, mean))
    return segments


def _by_row(owner: Adapter, column: Any, what: str, rows: int) -> Any:
    values = np.asarray(column, None if isinstance(column, np.ndarray) else object)
    if values.shape != (rows,):
        size = len(values) if values.ndim == 1 else f"{column!r:.60} as"
        raise ContractError(f"{owner.__name__} returned {size} {what} for a table of {rows} rows. {_FORMS}")
    return values
