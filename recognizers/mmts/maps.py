"""A track drawn on a map, north up and as large as fits, with no network."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from recognizers.contract import Floats, Track
from recognizers.geodesy import metres_per_degree, wrap_degrees
from recognizers.learning import TrainingError
from recognizers.mmts.atlas import shapes_around

Image: TypeAlias = NDArray[np.uint8]  # row, column, and red, green, blue

LAND, WATER, BORDER = (205, 200, 190), (150, 200, 240), (0, 0, 0)
TRACE, START, END = (0, 0, 255), (0, 200, 0), (255, 0, 0)
_FILLED = {"land": LAND, "lakes": WATER, "islands": LAND}
_STROKED = {"rivers": WATER, "borders": BORDER}
_MARGIN = 1.12
_LEAST_MAP_M = 200.0  # a smaller track is drawn on plain land, since no map has such detail
_SHIFT = 4  # OpenCV's bits for parts of a pixel


class Raster(NamedTuple):
    """The user's map, on an even grid of degrees."""

    pixels: Image
    bounds: Floats  # west, south, east, north

    @classmethod
    def read(cls, path: str, bounds: Sequence[float]) -> Self:
        file = Path(path)
        try:
            data = file.read_bytes() if file.is_file() else b""
            pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR) if data else None
        except (OSError, cv2.error):
            pixels = None
        if pixels is None:
            raise TrainingError(f"The raster {path} is not an image that can be read, such as a PNG, JPEG or TIFF.")
        return cls(np.ascontiguousarray(pixels[:, :, ::-1], np.uint8), np.array(bounds, float)).checked()

    def checked(self) -> Self:
        west, south, east, north = self.bounds if self.bounds.shape == (4,) else np.zeros(4)
        if not (-360.0 <= west < east <= min(west, 0.0) + 360.0 and -90.0 <= south < north <= 90.0):
            raise TrainingError("raster_bounds must be the west, south, east and north edges, in degrees.")
        if self.pixels.dtype != np.uint8 or self.pixels.shape[2:] != (3,) or not self.pixels.size:
            raise TrainingError("The raster is not a colour image.")
        return self


class _View(NamedTuple):
    centre: Floats  # in the track's units
    extent: Floats  # of the image's width and height, likewise
    size: int

    def pixels(self, points: Floats) -> NDArray[np.int32]:
        places = ((points - self.centre) / self.extent * (1, -1) + 0.5) * self.size - 0.5
        return np.rint(places * (1 << _SHIFT)).astype(np.int32)


def picture_of(track: Track, size: int, raster: Raster | None = None) -> Image:
    """A blue trace from a green point to a red one. Without latitude and longitude it lies on plain land."""
    if on_earth := "latitude" in track:
        points = np.column_stack([np.unwrap(track["longitude"], period=360.0), track["latitude"]])
    else:
        points = np.column_stack([track["east_m"], track["north_m"]])
    low, high = points.min(axis=0), points.max(axis=0)
    centre = (low + high) / 2
    unit_m = np.array(metres_per_degree(min(abs(centre[1]), 89.0)) if on_earth else (1.0, 1.0))
    side_m = max(_MARGIN * float(np.max((high - low) * unit_m)), 1e-3)
    view = _View(centre, side_m / unit_m, size)
    if on_earth and side_m >= _LEAST_MAP_M:
        ground = view._replace(centre=np.array([wrap_degrees(centre[0]), centre[1]]))
        image = _from_raster(raster, ground) if raster else _from_atlas(ground)
    else:
        image = np.full((size, size, 3), LAND, np.uint8)
    trace = view.pixels(points)
    cv2.polylines(image, [trace], False, TRACE, max(size // 112, 1), cv2.LINE_AA, _SHIFT)
    for point, colour in ((trace[0], START), (trace[-1], END)):
        cv2.circle(image, point.tolist(), (size << _SHIFT) // 48, colour, cv2.FILLED, cv2.LINE_AA, _SHIFT)
    return image


def _from_atlas(view: _View) -> Image:
    image = np.tile(np.array(WATER, np.uint8), (view.size, view.size, 1))
    low, high = view.centre - view.extent / 2, view.centre + view.extent / 2
    for layer, (points, starts) in shapes_around(view.centre[0], view.centre[1], view.extent.max() / 2).items():
        if not len(points):
            continue
        seen = (np.minimum.reduceat(points, starts[:-1]) <= high) & (np.maximum.reduceat(points, starts[:-1]) >= low)
        shown = np.flatnonzero(seen.all(axis=1))
        for shape in (view.pixels(points[starts[each] : starts[each + 1]]) for each in shown):
            if layer in _FILLED:
                cv2.fillPoly(image, [shape], _FILLED[layer], cv2.LINE_8, _SHIFT)
            else:
                cv2.polylines(image, [shape], False, _STROKED[layer], 1, cv2.LINE_8, _SHIFT)
    return image


def _from_raster(raster: Raster, view: _View) -> Image:
    """The nearest pixels, and plain land beyond its edges."""
    (west, south, east, north), (height, width, _) = raster.bounds, raster.pixels.shape
    shares = (np.arange(view.size) + 0.5) / view.size - 0.5
    columns = np.floor((view.centre[0] + shares * view.extent[0] - west) % 360.0 / (east - west) * width)
    rows = np.floor((north - view.centre[1] + shares * view.extent[1]) / (north - south) * height)
    image: Image = raster.pixels[np.ix_(rows.clip(0, height - 1).astype(int), columns.clip(0, width - 1).astype(int))]
    image[(rows < 0) | (rows >= height)] = image[:, columns >= width] = LAND
    return image
