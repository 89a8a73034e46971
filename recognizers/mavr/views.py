"""A clip as the network takes it: 16 frames of colour, optical flow and motion mask, in bytes."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from recognizers.contract import Floats
from recognizers.mavr.motion import grey, motion_in, warped

FRAMES = 16
CHANNELS = {"rgb": slice(0, 3), "flow": slice(3, 5), "mask": slice(5, 6)}
NO_FLOW = 128

_FLOW_STEP = 1 / 48  # of the clip; between two of the 16 frames a vehicle moves too far for Farneback's method
_FLOW_LEVELS = 24.0  # for a speed of one picture's side in one clip
_LEAST_FLOW_PX = 64
_LEAST_WIDTHS = 3.5  # of the vehicle, across a crop, so that a hover's wobble stays small
_LEAST_SIDE = 0.15  # of the picture's width
_LEAST_SIGHTINGS = 4
_MARGIN = 1.15


def rows_for(time_s: Floats) -> NDArray[np.intp]:
    """The frames that a clip with these times needs: 16 from end to end, and a row of their partners for the flow."""
    wanted_s = np.linspace(time_s[0], time_s[-1], FRAMES)
    rows, later = (
        np.rint(np.interp(each, time_s, np.arange(len(time_s)))).astype(np.intp)
        for each in (wanted_s, wanted_s + _FLOW_STEP * (time_s[-1] - time_s[0]))
    )
    return np.stack([rows, np.where(rows + 1 < len(time_s), np.maximum(later, rows + 1), rows - 1)])


def views_of(time_s: Floats, pictures: Sequence[NDArray[np.uint8]], size: int, crop: bool) -> NDArray[np.uint8]:
    """By channel, frame, row and column. `pictures` are those that `rows_for` names, one row after the other."""
    shown, partners = pictures[:FRAMES], pictures[FRAMES:]
    motion = motion_in(shown)
    region, sides = _region(motion.trail if crop else motion.trail[:0], *shown[0].shape[1::-1])
    steps = np.diff(time_s[rows_for(time_s)], axis=0)[0] / (time_s[-1] - time_s[0])
    flow_px, frames = max(size, _LEAST_FLOW_PX), []
    for picture, partner, step, warp, mask in zip(shown, partners, steps, motion.warps, motion.masks, strict=True):
        colours = warped(picture, warp @ region, sides)
        pair = (_resized(grey(each), flow_px) for each in (colours, warped(partner, warp @ region, sides)))
        speeds = _resized(flow_between(*pair), size) / (flow_px * (step or np.inf))
        flow = np.clip(np.rint(NO_FLOW + _FLOW_LEVELS * speeds), 1, 255).astype(np.uint8)
        frames.append(np.dstack([_resized(colours, size), flow, _resized(warped(mask, region, sides), size)]))
    return np.ascontiguousarray(np.transpose(frames, (3, 0, 1, 2)))


def flow_between(before: NDArray[np.uint8], after: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Farneback's, in pixels to the right and down, less the camera's own motion."""
    flow = np.zeros((*before.shape, 2), np.float32)
    cv2.calcOpticalFlowFarneback(before, after, flow, 0.5, 2, 7, 2, 5, 1.1, 0)
    return np.asarray(flow - np.median(flow[::4, ::4], axis=(0, 1)), np.float32)


def _region(trail: Floats, width: int, height: int) -> tuple[Floats, tuple[int, int]]:
    """The shift to a square round the trail, and its sides. Without a trail it is the whole picture."""
    if len(trail) < _LEAST_SIGHTINGS:
        return np.eye(3), (width, height)
    low, high, vehicle = trail[:, :2].min(axis=0), trail[:, :2].max(axis=0), np.median(trail[:, 2])
    side = round(max(_MARGIN * ((high - low).max() + vehicle), _LEAST_WIDTHS * vehicle, _LEAST_SIDE * width))
    shift = np.eye(3)
    shift[:2, 2] = np.rint((low + high - side) / 2)
    return shift, (side, side)


def _resized(picture: NDArray[Any], size: int) -> NDArray[Any]:
    return np.asarray(cv2.resize(picture, (size, size), interpolation=cv2.INTER_AREA), picture.dtype)
