"""From shares of time in independent tiers to the one class that names a clip."""

from collections.abc import Sequence

import numpy as np

from recognizers.contract import Floats
from recognizers.vocabulary import TIERS, tier_of


def tiers_of(classes: Sequence[str]) -> list[list[int]]:
    """The places of each tier's classes, from the highest tier down."""
    places = ([place for place, name in enumerate(classes) if tier_of(name) == tier] for tier in reversed(TIERS))
    return [own for own in places if own]


def ranked(shares: Floats, classes: Sequence[str]) -> Floats:
    """A class keeps what the higher tiers leave, so a row adds up to 1 at most."""
    result, left = np.array(shares), np.ones((len(shares), 1))
    for own in tiers_of(classes):
        result[:, own] *= left
        left -= result[:, own].sum(axis=1, keepdims=True)
    return result
