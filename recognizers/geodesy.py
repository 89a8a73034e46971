"""Short distances on the WGS 84 ellipsoid, in a form that kernels can call."""

import math

import numpy as np

from recognizers.compiled import kernel
from recognizers.contract import Floats

_EQUATOR_RADIUS_M = 6378137.0
_ECCENTRICITY_SQUARED = 6.69437999014e-3


@kernel
def metres_per_degree(latitude: float) -> tuple[float, float]:
    """The length of a degree of longitude and of latitude."""
    cosine = math.cos(math.radians(latitude))
    flattening = 1.0 - _ECCENTRICITY_SQUARED * (1.0 - cosine * cosine)
    across = math.radians(_EQUATOR_RADIUS_M) / math.sqrt(flattening)
    return across * cosine, across * (1.0 - _ECCENTRICITY_SQUARED) / flattening


@kernel
def wrap_degrees(angle: float) -> float:
    return angle - 360.0 * math.floor(angle / 360.0 + 0.5)


@kernel
def wrap_radians(angle: float) -> float:
    return angle - math.tau * math.floor(angle / math.tau + 0.5)


@kernel
def offset_m(latitude: float, longitude: float, from_latitude: float, from_longitude: float) -> tuple[float, float]:
    """How far east and north a point lies of another one nearby."""
    east_scale, north_scale = metres_per_degree(0.5 * (latitude + from_latitude))
    return wrap_degrees(longitude - from_longitude) * east_scale, (latitude - from_latitude) * north_scale


@kernel
def moved(latitude: float, longitude: float, east_m: float, north_m: float) -> tuple[float, float]:
    """The latitude and longitude at an offset from a point: the inverse of `offset_m`."""
    east_scale, north_scale = metres_per_degree(latitude + 0.5 * north_m / 111_132.0)
    return latitude + north_m / north_scale, wrap_degrees(longitude + east_m / east_scale)


@kernel
def local_m(latitude: Floats, longitude: Floats) -> tuple[Floats, Floats]:
    """East and north of a track's first point, summed along it, so that it is flat wherever it goes."""
    east_m, north_m = np.zeros(len(latitude)), np.zeros(len(latitude))
    for row in range(1, len(latitude)):
        east, north = offset_m(latitude[row], longitude[row], latitude[row - 1], longitude[row - 1])
        east_m[row], north_m[row] = east_m[row - 1] + east, north_m[row - 1] + north
    return east_m, north_m
