"""The paper's baseline: one-against-rest RBF machines on colour, texture and edge features. It needs scikit-learn."""

import math

import cv2
import numpy as np
from scipy.special import softmax
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from recognizers.contract import Floats
from recognizers.dualview.drawing import Pictures, pictures_of
from recognizers.learning import TrainingError
from recognizers.learning.files import Arrays

_PENALTY, _GAMMA = 1.4, 0.003  # the paper's
_COLOUR_BINS, _NEIGHBOURS, _RADIUS, _EDGE_CELLS = 8, 24, 3, 16  # 512 + 26 + 256 for each view make the paper's 1,588
_MOST_EXAMPLES = 4000  # the kernel's matrix grows with their square
_SHARPNESS = 3.0  # a vote at the margin, against others at theirs, is all but certain
_RING = [
    (round(_RADIUS * math.sin(angle)), round(_RADIUS * math.cos(angle)))
    for angle in np.arange(_NEIGHBOURS) * math.tau / _NEIGHBOURS
]


def texture(grey: Pictures) -> Floats:
    """The share of each uniform, rotation-invariant local binary pattern: 0 to 24 bright neighbours, then the rest."""
    padded, (rows, columns) = np.pad(grey, _RADIUS, "edge"), grey.shape
    bright = np.array([padded[_RADIUS + y :, _RADIUS + x :][:rows, :columns] for y, x in _RING]) >= grey
    changes = (bright != np.roll(bright, 1, axis=0)).sum(axis=0, dtype=np.uint8)
    patterns = np.where(changes <= 2, bright.sum(axis=0, dtype=np.uint8), _NEIGHBOURS + 1)
    return np.bincount(patterns.ravel(), minlength=_NEIGHBOURS + 2) / grey.size


def features_of(pair: Pictures) -> Floats:
    parts = []
    for picture in pair:
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        colours = cv2.calcHist([picture], [0, 1, 2], None, [_COLOUR_BINS] * 3, [0, 256] * 3) / grey.size
        edges = cv2.resize(cv2.Canny(grey, 100, 200), (_EDGE_CELLS,) * 2, interpolation=cv2.INTER_AREA) / 255
        parts += [colours.ravel(), texture(np.asarray(grey, np.uint8)), edges.ravel()]
    return np.concatenate(parts)


def fit(size: int, taught: Arrays, seed: int) -> Arrays:
    """A machine for each class and, last, one for `none`. The examples' shares have been ranked."""
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(taught["known"].all(axis=1)))[:_MOST_EXAMPLES]
    shares = taught["shares"][rows]
    answers = np.column_stack([shares, 1.0 - shares.sum(axis=1)]).argmax(axis=1)
    if len(set(answers)) < 2:
        raise TrainingError("The SVM needs clips of two classes that have no unscored time in any tier.")
    features = np.array([features_of(pictures_of(taught["curves"][row], size)) for row in rows], np.float32)
    mean, deviation = features.mean(axis=0), features.std(axis=0) + 1e-3
    features = (features - mean) / deviation
    likeness = rbf_kernel(features, gamma=_GAMMA).astype(float)
    weights, offsets = np.zeros((len(rows), shares.shape[1] + 1)), np.full(shares.shape[1] + 1, -10.0)
    for answer in set(answers):
        machine = SVC(C=_PENALTY, kernel="precomputed").fit(likeness, answers == answer)
        weights[machine.support_, answer], offsets[answer] = machine.dual_coef_[0], machine.intercept_[0]
    used = weights.any(axis=1)
    return {
        "mean": mean,
        "deviation": deviation,
        "vectors": features[used],
        "weights": weights[used],
        "offsets": offsets,
    }


class Machines:
    def __init__(self, arrays: Arrays) -> None:
        self._arrays = arrays

    def shares(self, pictures: Pictures) -> Floats:
        own = self._arrays
        features = ((np.array([features_of(pair) for pair in pictures]) - own["mean"]) / own["deviation"]).astype("f4")
        votes = rbf_kernel(features, own["vectors"], _GAMMA) @ own["weights"] + own["offsets"]
        return np.asarray(softmax(_SHARPNESS * votes, axis=1)[:, :-1])
