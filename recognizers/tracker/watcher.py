"""Frames in, the trail that is most like a vehicle's out."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from recognizers.contract import Floats
from recognizers.tracker.background import Background, Mask
from recognizers.tracker.blobs import blobs_in
from recognizers.tracker.steady import Steadier
from recognizers.tracker.trails import Sighting, Trails

_MOST_PIXELS = 320 * 240
_LEAST_SIDE_PX = 16
_REFRESH_S = 1.0
_LEAST_STEP_S = 0.001
_SURE_SCORE = 20.0


class Watcher:
    def __init__(self) -> None:
        self.leader: Sighting | None = None  # the end of the best trail
        self.size = (0, 0)  # of the pictures that it works on
        self.time_s = self._refreshed_s = -math.inf
        self._given_shape: tuple[int, ...] = ()

    def watch(self, time_s: float, image: NDArray[np.uint8]) -> bool:
        """False if it passes the frame over, as out of order or too soon after the last."""
        if not self.time_s + _LEAST_STEP_S < time_s < math.inf:
            return False
        step_s, self.time_s = time_s - self.time_s, time_s
        picture = shrunk(image)
        grey = np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8)
        if image.shape != self._given_shape or not self._steadier.follow(grey):
            self._given_shape, self.size, self._refreshed_s = image.shape, (grey.shape[1], grey.shape[0]), time_s
            self._scene, self._trails, self.leader = Background(picture), Trails(), None
            self._steadier: Steadier = Steadier(grey)
            return True
        scene = self._scene
        scene.compare(picture, self._steadier.warp)
        self.leader = self._trails.extend(blobs_in(scene), time_s, step_s)
        scene.learn(step_s, self._spared())
        if time_s - self._refreshed_s > _REFRESH_S:
            self._refreshed_s = time_s
            scene.measure_edges()
            self._steadier.refer_to(scene.grey())
        return True

    def to_image(self) -> Floats:
        """The homography from a sighting's pixels to those of the latest image, as that was given."""
        across, down = self._given_shape[1] / self.size[0], self._given_shape[0] / self.size[1]
        scaling: Floats = np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])
        return np.asarray(scaling @ self._steadier.warp)

    def _spared(self) -> Mask:
        """Where the vehicle is, so that it stays in sight while it hovers."""
        mask, at = np.zeros_like(self._scene.changed), self.leader
        if at and at.score > _SURE_SCORE and at.likeness > 1.0 and self.time_s - at.time_s < 0.3:
            corners = [
                (round(at.x + side * (0.6 * at.width + 2)), round(at.y + side * (0.7 * at.height + 2)))
                for side in (-1, 1)
            ]
            cv2.rectangle(mask, corners[0], corners[1], (1,), cv2.FILLED)
        return mask


def shrunk(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    height, width = image.shape[:2]
    scale = min(1.0, math.sqrt(_MOST_PIXELS / (width * height)))
    size = max(round(width * scale), _LEAST_SIDE_PX), max(round(height * scale), _LEAST_SIDE_PX)
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:  # halving is far quicker than other ratios
        image = np.asarray(cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)
    return np.asarray(cv2.resize(image, size), np.uint8)
