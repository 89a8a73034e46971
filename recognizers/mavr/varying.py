"""Views as numbers for the network, and the changes to them that keep a class or lead to a known one."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from recognizers.clips import NONE
from recognizers.mavr.views import CHANNELS, FRAMES, NO_FLOW
from recognizers.vocabulary import ACTIONS

Augmentation: TypeAlias = Literal["none", "mirror", "all"]
Singles: TypeAlias = NDArray[np.float32]

_UPSIDE_DOWN = {"v_shape": "inverted_v", "inverted_v": "v_shape"}
_RGB, _FLOW = CHANNELS["rgb"], CHANNELS["flow"]
_MOST_ZOOM, _MOST_STRETCH, _MOST_SHIFT = 0.2, 0.1, 0.08
_MOST_HURRY = 1.2  # frames by which the middle of a clip comes early or late


def scaled(views: NDArray[np.uint8]) -> Singles:
    """Colours and masks from 0 to 1, and flow from -1 to 1. It takes one clip or several."""
    numbers = views / np.float32(255.0)
    numbers[..., _FLOW, :, :, :] = (views[..., _FLOW, :, :, :] - np.float32(NO_FLOW)) / (255 - NO_FLOW)
    return np.asarray(numbers, np.float32)


def varied(
    views: Singles, allowed: NDArray[np.bool_], classes: Sequence[str], how: Augmentation, random: Generator
) -> tuple[Singles, NDArray[np.bool_]]:
    """Only the four actions are flipped or reversed: nothing is known of the symmetry of a user's own classes."""
    known, signs = set(classes) <= {NONE, *ACTIONS}, np.ones(2, np.float32)
    flipped = [_UPSIDE_DOWN.get(name, name) for name in classes]
    if known and how != "none" and random.random() < 0.5:
        views, signs = views[..., ::-1], signs * (-1, 1)
    if known and how == "all" and set(flipped) == set(classes) and random.random() < 0.5:
        views, signs = views[..., ::-1, :], signs * (1, -1)
        allowed = allowed[[classes.index(name) for name in flipped]]
    if known and how == "all" and random.random() < 0.5:
        views, signs = views[:, ::-1], -signs
    views = _reframed(views, random) if how == "all" else views.copy()
    views[_FLOW] *= signs[:, None, None, None]
    return views, allowed


def _reframed(views: Singles, random: Generator) -> Singles:
    """At another pace, place and size, and in other colours."""
    hurry = random.uniform(-_MOST_HURRY, _MOST_HURRY) * np.sin(np.linspace(0.0, np.pi, FRAMES))
    zoom = random.uniform(-_MOST_ZOOM / 2, _MOST_ZOOM)
    down, across = (_resampling(views.shape[-1], zoom, random) for _ in range(2))
    views = down @ views[:, np.rint(np.arange(FRAMES) + hurry).astype(int)] @ across.T
    views[_RGB] = views[random.permutation(3)] * random.uniform(0.7, 1.2, (3, 1, 1, 1))
    return views


def _resampling(size: int, zoom: float, random: Generator) -> Singles:
    """The matrix that interpolates one axis."""
    scale, middle = np.exp(zoom + random.uniform(-_MOST_STRETCH, _MOST_STRETCH)), (size - 1) / 2
    places = (np.arange(size) - middle) * scale + middle + size * random.uniform(-_MOST_SHIFT, _MOST_SHIFT)
    apart = np.abs(np.clip(places, 0, size - 1)[:, None] - np.arange(size))
    return np.asarray(np.maximum(1.0 - apart, 0.0), np.float32)
