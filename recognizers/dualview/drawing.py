"""Curves as pictures: a smooth line on white, whose hue runs with time from red through green to blue."""

import colorsys
import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from recognizers.compiled import kernel

Curves: TypeAlias = NDArray[np.float32]  # ..., point, then x and y from -0.5 to 0.5; points are evenly spaced in time
Pictures: TypeAlias = NDArray[np.uint8]  # ..., row, column, then red, green and blue

FILL = 0.88  # of the picture's side; the rest is margin
HUES = np.array([colorsys.hsv_to_rgb(share * 240 / 360, 1.0, 1.0) for share in np.linspace(0.0, 1.0, 256)])


def line_width(size: int) -> float:
    return max(size / 75, 1.5)


def pictures_of(curves: Curves, size: int) -> Pictures:
    flat = np.ascontiguousarray(curves, np.float32).reshape(-1, *curves.shape[-2:])
    pictures = np.full((len(flat), size, size, 3), 255, np.uint8)
    _draw(flat, line_width(size) / 2 + 0.5, HUES, pictures)
    return pictures.reshape(*curves.shape[:-2], size, size, 3)


@kernel
def _draw(curves: Curves, reach: float, hues: NDArray[np.float64], pictures: Pictures) -> None:
    """A pixel's cover falls to 0 at `reach` from the line. Where the line crosses itself, the later part is on top."""
    size, pieces = pictures.shape[1], curves.shape[1] - 1
    middle, scale = (size - 1) / 2, FILL * size
    for number in range(len(curves)):
        curve, covers, times = curves[number], np.zeros((size, size), np.float32), np.zeros((size, size), np.float32)
        for piece in range(pieces):
            x, y = middle + scale * curve[piece, 0], middle - scale * curve[piece, 1]
            right, down = middle + scale * curve[piece + 1, 0] - x, middle - scale * curve[piece + 1, 1] - y
            per_square = 1.0 / (right * right + down * down + 1e-9)
            top, bottom = _pixels(y, y + down, reach, size)
            left, end = _pixels(x, x + right, reach, size)
            for row in range(top, bottom):
                for column in range(left, end):
                    along = min(max(((column - x) * right + (row - y) * down) * per_square, 0.0), 1.0)
                    off_x, off_y = column - x - along * right, row - y - along * down
                    cover = min(reach - math.sqrt(off_x * off_x + off_y * off_y), 1.0)
                    if cover > 0.0:
                        covers[row, column] = max(covers[row, column], cover)
                        later = (piece + along) / pieces - times[row, column]
                        times[row, column] += later * min(cover / covers[row, column], 1.0)
        for row in range(size):
            for column in range(size):
                if covers[row, column] > 0.0:
                    hue = int(times[row, column] * (len(hues) - 1) + 0.5)
                    for colour in range(3):
                        ink = covers[row, column] * (1.0 - hues[hue, colour])
                        pictures[number, row, column, colour] = int(255.5 - 255.0 * ink)


@kernel
def _pixels(one: float, other: float, reach: float, size: int) -> tuple[int, int]:
    """The range of pixels within reach of these two."""
    return max(math.ceil(min(one, other) - reach), 0), min(math.floor(max(one, other) + reach) + 1, size)
