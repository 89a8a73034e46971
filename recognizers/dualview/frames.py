"""The frames that a track is drawn in: Earth-centred CGCS2000, and east-north-up at a point."""

import math

import numpy as np

from recognizers.compiled import kernel
from recognizers.contract import Floats
from recognizers.geodesy import moved

_EQUATOR_RADIUS_M, _FLATTENING = 6378137.0, 1 / 298.257222101  # of CGCS2000
_ECCENTRICITY_SQUARED = _FLATTENING * (2 - _FLATTENING)


def earth_centred(latitude: Floats, longitude: Floats, altitude_m: Floats) -> Floats:
    """Rows of X, Y and Z, by the paper's equation 1."""
    north, east = np.radians(latitude), np.radians(longitude)
    normal_m = _EQUATOR_RADIUS_M / np.sqrt(1 - _ECCENTRICITY_SQUARED * np.sin(north) ** 2)
    from_axis_m = (normal_m + altitude_m) * np.cos(north)
    z_m = ((1 - _ECCENTRICITY_SQUARED) * normal_m + altitude_m) * np.sin(north)
    return np.array([from_axis_m * np.cos(east), from_axis_m * np.sin(east), z_m]).T


def east_north_up(latitude: Floats, longitude: Floats, altitude_m: Floats) -> Floats:
    """Rows of metres from the first point, in the plane that is level there."""
    north, east = math.radians(latitude[0]), math.radians(longitude[0])
    axes = [
        [-math.sin(east), math.cos(east), 0.0],
        [-math.sin(north) * math.cos(east), -math.sin(north) * math.sin(east), math.cos(north)],
        [math.cos(north) * math.cos(east), math.cos(north) * math.sin(east), math.sin(north)],
    ]
    points = earth_centred(latitude, longitude, altitude_m)
    return np.asarray((points - points[0]) @ np.transpose(axes))


@kernel
def in_degrees(east_m: Floats, north_m: Floats, latitude: float, longitude: float) -> tuple[Floats, Floats]:
    """The inverse of `geodesy.local_m`, for a track whose origin is at this place."""
    latitudes, longitudes = np.empty(len(east_m)), np.empty(len(east_m))
    east = north = 0.0
    for row in range(len(east_m)):
        latitude, longitude = moved(latitude, longitude, east_m[row] - east, north_m[row] - north)
        latitudes[row], longitudes[row], east, north = latitude, longitude, east_m[row], north_m[row]
    return latitudes, longitudes
