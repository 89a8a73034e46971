"""Where two sets of answers about one flight differ, leaving out what is borderline."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from recognizers.contract import Floats
from recognizers.thresholds import QUADROTOR
from recognizers.vocabulary import UNSCORED, Segment
from simharness.recording.tables import Flight

_NOTHING = "nothing"
# Answers may differ this near to a change of the true label. A stretch of less than twice as much is not judged.
_EDGE_S, _ROOM_EDGE_S = 3.0, 0.5
_POINTS_IN_AN_EDGE = 5


def differences(
    flight: Flight,
    answers: tuple[Sequence[Segment], Sequence[Segment]],
    tiers: Sequence[str],
    tolerance: float,
    blind_s: tuple[float, float] | None = None,
) -> Iterator[str]:
    """A clause for each stretch of one true label in which the answers differ for more than a share of the time."""
    edge_s = _ROOM_EDGE_S if flight.kind == QUADROTOR else _EDGE_S
    times_s = np.arange(*flight.span_s, edge_s / _POINTS_IN_AN_EDGE)
    for tier in tiers:
        true, one, other = (_labels_at(times_s, each, tier) for each in (flight.labels, *answers))
        if tier == "pattern":
            one, other = _without_overhang(one, true), _without_overhang(other, true)
        for label, points in _runs(true):
            core = points[_POINTS_IN_AN_EDGE:-_POINTS_IN_AN_EDGE]
            if blind_s:
                core = [at for at in core if not blind_s[0] - edge_s <= times_s[at] <= blind_s[1] + edge_s]
            if not _is_clear(label, tier) or len(core) < 2 * _POINTS_IN_AN_EDGE:
                continue
            unlike = Counter((one[at], other[at]) for at in core if one[at] != other[at])
            if (share := unlike.total() / len(core)) > tolerance:
                ((was, now), _), *_ = unlike.most_common()
                where = f"from {times_s[points[0]]:.0f} to {times_s[points[-1]]:.0f} s"
                flown = "no pattern" if label == _NOTHING else label
                yield f"{where}, where {flown} is flown, {was} becomes {now} ({share:.0%} of the time differs)"


def _runs(labels: Sequence[str]) -> list[tuple[str, list[int]]]:
    return [(label, list(run)) for label, run in groupby(range(len(labels)), labels.__getitem__)]


def _without_overhang(answers: Sequence[str], true: Sequence[str]) -> list[str]:
    """Where a pattern's first and last legs end in straight flight is anyone's guess."""
    trimmed = list(answers)
    for _, points in _runs(answers):
        outside = [at for at in points if true[at] == _NOTHING]
        for at in outside if len(outside) < len(points) / 2 else ():
            trimmed[at] = _NOTHING
    return trimmed


def _is_clear(label: str, tier: str) -> bool:
    """Only patterns are ever clearly absent. Another tier is empty on the ground, or where a quadrotor has no track."""
    return label != UNSCORED and (label != _NOTHING or tier == "pattern")


def _labels_at(times_s: Floats, segments: Sequence[Segment], tier: str) -> list[str]:
    labels = [_NOTHING] * len(times_s)
    for each in segments:
        if each.tier == tier:
            first, last = np.searchsorted(times_s, (each.start_s, each.end_s)).tolist()
            labels[first:last] = [each.label] * (last - first)
    return labels
