"""Segments what moves in a clip's frames, against their own median. It is built from the parts of `tracker`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from recognizers.contract import Floats
from recognizers.mavr.trail import likeliest_trail
from recognizers.tracker.background import Background, Mask
from recognizers.tracker.blobs import HEIGHT, LIKENESS, WIDTH, X, Y, blobs_in
from recognizers.tracker.steady import Steadier

_OWN_SHARE = 0.25  # of a clip, for which the vehicle itself may cover one pixel
_CLUTTER_LEVEL = 24  # out of 255, for a change that is nothing like a vehicle
_RIVAL_LEVEL = 110  # for one that is just like a vehicle, but off the trail


class Motion(NamedTuple):
    warps: list[Floats]  # from the first frame's pixels to those of each
    masks: list[Mask]  # in the first frame's pixels
    trail: Floats  # rows of x, y and width, for the frames in which the likeliest vehicle is seen


def grey(picture: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8)


def warped(picture: NDArray[np.uint8], warp: Floats, size: Sequence[int]) -> NDArray[np.uint8]:
    """`warp` leads from the result's pixels to the picture's."""
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpPerspective(picture, warp, size, None, flags, cv2.BORDER_REPLICATE), np.uint8)


def motion_in(pictures: Sequence[NDArray[np.uint8]]) -> Motion:
    warps = _shake_of(pictures)
    steady = [warped(each, warp, each.shape[1::-1]) for each, warp in zip(pictures, warps, strict=True)]
    scene, changed, blobs = _scene_of(steady), [], []
    for picture in steady:
        scene.compare(picture, np.eye(3))
        changed.append(scene.changed.copy())
        blobs.append(blobs_in(scene))
    trail = likeliest_trail(blobs, changed)
    masks = [each * _weights(blobs[number], trail.get(number), each) for number, each in enumerate(changed)]
    return Motion(warps, masks, np.reshape([blob[[X, Y, WIDTH]] for blob in trail.values()], (-1, 3)))


def _shake_of(pictures: Sequence[NDArray[np.uint8]]) -> list[Floats]:
    steadier, warps = Steadier(grey(pictures[0])), [np.eye(3)]
    for picture in pictures[1:]:
        if not steadier.follow(grey(picture)):
            steadier.warp = warps[-1]
        warps.append(steadier.warp)
    return warps


def _scene_of(pictures: Sequence[NDArray[np.uint8]]) -> Background:
    """It knows where fans and screens are from how often each pixel differs."""
    scene, changes = Background(median_of(pictures)), []
    for picture in pictures[::2]:
        scene.compare(picture, np.eye(3))
        changes.append(scene.change.copy())
        scene.busy += scene.changed
    scene.busy = np.maximum(scene.busy / len(changes) - _OWN_SHARE, 0.0) / (1.0 - _OWN_SHARE)
    scene.unrest = median_of(changes)
    return scene


def median_of(layers: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """The lower median of each pixel. Sorting whole layers by exchange is ten times as fast as numpy's."""
    ranked = list(layers)
    for turn in range(len(ranked)):
        for n in range(turn % 2, len(ranked) - 1, 2):
            ranked[n : n + 2] = np.minimum(ranked[n], ranked[n + 1]), np.maximum(ranked[n], ranked[n + 1])
    return ranked[(len(ranked) - 1) // 2]


def _weights(blobs: Floats, vehicle: Floats | None, like: Mask) -> Mask:
    """Brightest round the vehicle, and round any other blob by the chance that it is one."""
    weights = np.full_like(like, _CLUTTER_LEVEL)
    levels = [(blob, _RIVAL_LEVEL * (0.5 + 0.5 * np.tanh(blob[LIKENESS] / 4.0))) for blob in blobs[::-1]]
    for blob, level in levels + ([] if vehicle is None else [(vehicle, 255.0)]):
        reach = 0.6 * blob[[WIDTH, HEIGHT]] + 1.0
        corners = [np.rint(blob[[X, Y]] + side * reach).astype(int).tolist() for side in (-1, 1)]
        cv2.rectangle(weights, corners[0], corners[1], (max(level, _CLUTTER_LEVEL),), cv2.FILLED)
    return weights
