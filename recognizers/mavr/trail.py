"""Chooses the vehicle among the blobs of a clip's 16 frames, by Viterbi's method.

The frames are too far apart for the trails of `tracker`, which go by speed. The weights were set on 160 rendered clips.
"""

from collections.abc import Sequence

import numpy as np

from recognizers.contract import Floats
from recognizers.tracker.background import Mask
from recognizers.tracker.blobs import HEIGHT, LIKENESS, WIDTH, X, Y

_SEEN_REWARD = 4.0
_HEAD_COST = 10.0
_RESIZE_COST = 2.0
_BLUR_PX = 6.0  # added to a width, which is unsure by about so much
_BODY_PX = 30


def likeliest_trail(blobs: Sequence[Floats], changed: Sequence[Mask]) -> dict[int, Floats]:
    """Its blob in each frame where it has one. `changed` are the frames' moving pixels."""
    frames, rows = [frame for frame, own in enumerate(blobs) for _ in own], np.concatenate(blobs)
    heads = np.array([_headness(blob, changed[frame]) for frame, blob in zip(frames, rows, strict=True)])
    scores, costs = rows[:, LIKENESS] + _SEEN_REWARD - _HEAD_COST * heads, _link_costs(frames, rows)
    links = np.full(len(rows), -1)
    for row, own in enumerate(costs):
        before = int(np.argmax(scores - own))
        if (gain := scores[before] - own[before]) > 0.0:
            scores[row], links[row] = scores[row] + gain, before
    trail, row = {}, int(np.argmax(scores)) if len(rows) else -1
    while row >= 0:
        trail[frames[row]], row = rows[row], links[row]
    return trail


def _link_costs(frames: list[int], blobs: Floats) -> Floats:
    """To each blob from each other."""
    gaps, widths = np.subtract.outer(frames, frames), blobs[:, WIDTH] + _BLUR_PX
    apart = np.hypot(*(np.subtract.outer(blobs[:, axis], blobs[:, axis]) for axis in (X, Y)))
    of_jump = (apart / np.maximum.outer(widths, widths)) ** 2 / np.maximum(gaps, 1)
    return np.where(gaps > 0, of_jump + _RESIZE_COST * np.abs(np.log(np.divide.outer(widths, widths))), np.inf)


def _headness(blob: Floats, changed: Mask) -> float:
    """By how much more moves below a blob than above it."""
    x, y, across, down = round(blob[X]), round(blob[Y]), int(blob[WIDTH] / 2) + 4, int(blob[HEIGHT] / 2) + 2
    column = changed[:, max(x - across, 0) : x + across + 1]
    parts = column[y + down : y + down + _BODY_PX], column[max(y - down - _BODY_PX, 0) : max(y - down, 0)]
    below, above = (float(part.sum() / max(part.size, 1)) for part in parts)
    return max(below - above, 0.0)
