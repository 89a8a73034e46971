"""A clip's top and side views."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from recognizers.contract import Floats, Track
from recognizers.dualview.drawing import Curves, Pictures, pictures_of
from recognizers.dualview.frames import earth_centred, east_north_up, in_degrees
from recognizers.dualview.kalman import PAPERS_NOISES, filtered
from recognizers.dualview.splines import splined

Frame: TypeAlias = Literal["path", "local", "earth"]

_POINTS_PER_PIXEL = 3
_LEAST_SIDE_M = 0.2  # so that a hover's jitter stays a dot
# The least that a picture spans: a few times a sensor's noise, and three times the slightest climb or turn.
_LEAST_HEIGHT_M, _LEAST_HEIGHT_MPS = 20.0, 3.0
_LEAST_WIDTH_M, _LEAST_WIDTH_MPS2 = 40.0, 0.3  # an arc at 5 degrees of bank bulges by 0.1 m/s2 times its time squared


@dataclass(frozen=True)
class Lens:
    """`local` has north at the top, `path` the way that the clip goes, and `earth` is the paper's X-Y and X-Z."""

    size: int = 224
    frame: Frame = "local"
    floors: bool = True
    noises: tuple[float, float] | None = PAPERS_NOISES  # the Kalman filter's Q and R

    def pictures(self, clip: Track) -> Pictures:
        """Top and side, of a clip with two or more samples as `cleaned` gives them."""
        return pictures_of(self.curves(clip), self.size)

    def curves(self, clip: Track) -> Curves:
        time_s, points = path_of(clip, self.frame)
        points = filtered(time_s, points, *self.noises) if self.noises else points
        x, y, z = splined(time_s, points, _POINTS_PER_PIXEL * self.size).T
        if self.frame == "earth":
            views = [_framed(x, y), _framed(x, z)]
        else:
            views = [self._top(x + 1j * y, time_s[-1] - time_s[0]), self._side(x + 1j * y, z, time_s[-1] - time_s[0])]
        return np.array(views, np.float32).transpose(0, 2, 1)

    def _top(self, places: np.ndarray, length_s: float) -> list[Floats]:
        if self.frame == "local":
            return _framed(places.real, places.imag)
        half = len(places) // 2
        places = places * 1j * np.exp(-1j * np.angle(places[-half:].sum() - places[:half].sum()))
        least_m = self.floors * (_LEAST_WIDTH_M + _LEAST_WIDTH_MPS2 * length_s**2)
        along_m = max(np.ptp(places.imag), _LEAST_SIDE_M)
        return [_scaled(places.real, min(least_m, along_m)), _scaled(places.imag, max(np.ptp(places.real), along_m))]

    def _side(self, places: np.ndarray, altitude_m: Floats, length_s: float) -> list[Floats]:
        flown_m = np.abs(places - np.append(places[0], places[:-1])).cumsum()
        # Heights are never shrunk more than distances, which suits the floor to a room too.
        least_m = min(_LEAST_HEIGHT_M + _LEAST_HEIGHT_MPS * length_s, max(flown_m[-1], _LEAST_SIDE_M))
        return [_scaled(flown_m, _LEAST_SIDE_M), _scaled(altitude_m, self.floors * least_m)]


def path_of(clip: Track, frame: Frame) -> tuple[Floats, Floats]:
    """Times, and rows of metres. A local frame's third column is altitude: its own `up` sinks as the Earth curves."""
    time_s, known = np.ascontiguousarray(clip["time_s"], float), np.isfinite(clip["altitude_m"])
    altitude_m = np.interp(time_s, time_s[known], clip["altitude_m"][known]) if known.any() else np.zeros(len(time_s))
    if frame == "earth":
        if "latitude" not in clip:
            clip = {**clip, **placed(clip, 0.0, 0.0)}
        points = earth_centred(clip["latitude"], clip["longitude"], altitude_m)
    elif "latitude" in clip:
        points = east_north_up(clip["latitude"], clip["longitude"], altitude_m)
        points[:, 2] = altitude_m
    else:
        points = np.column_stack([clip["east_m"], clip["north_m"], altitude_m])
    return time_s, np.ascontiguousarray(points, float)


def placed(track: Track, latitude: float, longitude: float) -> Track:
    """The latitudes and longitudes of a track in metres from this place."""
    degrees = in_degrees(
        np.ascontiguousarray(track["east_m"]), np.ascontiguousarray(track["north_m"]), latitude, longitude
    )
    return dict(zip(("latitude", "longitude"), degrees, strict=True))


def _framed(x: Floats, y: Floats) -> list[Floats]:
    """In true proportion."""
    side_m = max(np.ptp(x), np.ptp(y), _LEAST_SIDE_M)
    return [_scaled(x, side_m), _scaled(y, side_m)]


def _scaled(values: Floats, least_span: float) -> Floats:
    low, high = float(values.min()), float(values.max())
    return (values - (low + high) / 2) / max(high - low, least_span, 1e-6)
