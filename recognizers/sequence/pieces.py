"""What the network of patterns sees: each piece of the outline, and where the earlier path lies as seen from it.

Lengths are given against other lengths and directions against the piece's own, so place, heading and size drop out.
"""

import math

import numpy as np

from recognizers.cleaning import Records
from recognizers.compiled import Record, kernel
from recognizers.contract import Singles
from recognizers.sequence.outline import CORNER_DEG

LOOK_BACK = 128  # corners
_LAGS = (2, 4, 7, 11, 16, 23, 32, 46, 64)
# The nearest earlier point is sought among those since which the path has turned so much, and then among the lines
# that run against this one and with it.
_TURNED_DEG = (120.0, 270.0, 450.0, 630.0, 900.0)
_BANDS = len(_TURNED_DEG) - 1
_AGAINST, _WITH = _BANDS, _BANDS + 1
_OWN, _PER_LAG, _PER_NEIGHBOUR = 18, 7, 8
PIECE_FEATURES = _OWN + _PER_LAG * len(_LAGS) + _PER_NEIGHBOUR * (_BANDS + 2)


def describe_pieces(corners: Records, first: int, indoors: bool) -> Singles:
    """A row for the piece that ends at each corner from `first` on, which is 1 or more."""
    features = np.zeros((len(corners) - first, PIECE_FEATURES), np.float32)
    _describe(corners, first, indoors, features)
    return features


@kernel
def _describe(corners: Record, first: int, indoors: bool, features: Singles) -> None:
    ways = np.empty((len(corners), 3))  # each corner's direction of travel
    for index in range(len(corners)):
        corner = corners[index]
        size = math.hypot(corner.speed_mps, corner.climb_mps) + 1e-9
        track_rad = math.radians(corner.track_deg)
        ways[index, 0], ways[index, 1] = math.sin(track_rad), math.cos(track_rad)
        ways[index, :2] *= corner.speed_mps / size
        ways[index, 2] = corner.climb_mps / size
    up_gain = 2.0 if indoors else 15.0
    nearest = np.empty((_BANDS + 2, 3))  # squared distance, corner, and share of the piece that ends there
    for index in range(first, len(corners)):
        out = features[index - first]
        _write_own(corners[index - 1], corners[index], _dot(ways, index - 1, index), indoors, out)
        for number in range(len(_LAGS)):
            _write_lag(corners, ways, index, max(index - _LAGS[number], 0), up_gain, out[_OWN + _PER_LAG * number :])
        _find_nearest(corners, ways, index, indoors, nearest)
        for number in range(len(nearest)):
            if nearest[number, 0] < math.inf:
                place = _OWN + _PER_LAG * len(_LAGS) + _PER_NEIGHBOUR * number
                _write_neighbour(corners, ways, index, nearest[number], out[place:])


@kernel
def _dot(ways: Record, one: int, other: int) -> float:
    return float(ways[one, 0] * ways[other, 0] + ways[one, 1] * ways[other, 1] + ways[one, 2] * ways[other, 2])


@kernel
def _write_own(last: Record, now: Record, alike: float, indoors: bool, out: Singles) -> None:
    seconds, length_m = max(now.time_s - last.time_s, 0.1), now.distance_m - last.distance_m + 1e-3
    turn_deg = now.track_deg - last.track_deg
    level = min(now.speed_mps, last.speed_mps) / (math.hypot(now.speed_mps, now.climb_mps) + 1.0) if indoors else 1.0
    out[0] = min(max(level * turn_deg / CORNER_DEG, -4.0), 4.0)
    out[1], out[2] = abs(out[0]), min((now.turned_deg - last.turned_deg) / CORNER_DEG, 6.0)
    out[3], out[4] = 0.7 * math.log(seconds) - 1.0, math.log(length_m / seconds + 0.3) - (1.5 if indoors else 4.0)
    out[5] = math.asinh(length_m / now.radius_m)
    out[6] = math.asinh(now.speed_mps * math.radians(turn_deg) / seconds)
    out[7], out[8] = math.asinh(0.5 * now.climb_mps), math.asinh(0.5 * (now.up_m - last.up_m) / seconds)
    out[9], out[10] = 2.0 * (now.up_m - last.up_m) / length_m, 2.0 * math.sqrt(max(1.0 - alike, 0.0))
    out[11], out[12] = now.aloft == 0, now.aloft < 0
    out[13], out[14] = 0.5 * math.log(now.step_s + 0.5), math.asinh(30.0 * now.noise_m / now.radius_m)
    if not math.isnan(now.height_m):
        out[15], out[16] = 1.0, 0.5 * math.asinh(now.height_m / 10.0)
    out[17] = math.log(math.hypot(now.speed_mps, now.climb_mps) + 0.3) - (1.5 if indoors else 4.0)


@kernel
def _write_lag(corners: Record, ways: Record, index: int, earlier: int, up_gain: float, out: Singles) -> None:
    now, then = corners[index], corners[earlier]
    arc_m = now.distance_m - then.distance_m + 1.0
    east, north = (now.east_m - then.east_m) / arc_m, (now.north_m - then.north_m) / arc_m
    out[0], out[1] = east * ways[index, 0] + north * ways[index, 1], east * ways[index, 1] - north * ways[index, 0]
    out[2], out[3] = math.hypot(east, north), math.asinh(up_gain * (now.up_m - then.up_m) / arc_m)
    out[4], out[5] = min(max((now.track_deg - then.track_deg) / 180.0, -5.0), 5.0), _dot(ways, index, earlier)
    out[6] = 0.7 * math.log(arc_m / (now.radius_m * (index - earlier))) + 0.5


@kernel
def _find_nearest(corners: Record, ways: Record, index: int, indoors: bool, nearest: Record) -> None:
    now, band, up = corners[index], 0, 1.0 if indoors else 0.0
    nearest[:, 0] = math.inf
    for earlier in range(index - 1, max(index - LOOK_BACK, 0), -1):
        start, end = corners[earlier - 1], corners[earlier]
        turned_deg = now.turned_deg - end.turned_deg
        if turned_deg < _TURNED_DEG[0]:
            continue
        while band < _BANDS and turned_deg >= _TURNED_DEG[band + 1]:
            band += 1
        if band == _BANDS:
            break
        east_m, north_m, up_m = end.east_m - start.east_m, end.north_m - start.north_m, up * (end.up_m - start.up_m)
        to_east_m, to_north_m = now.east_m - start.east_m, now.north_m - start.north_m
        to_up_m = up * (now.up_m - start.up_m)
        share = (to_east_m * east_m + to_north_m * north_m + to_up_m * up_m) / (east_m**2 + north_m**2 + up_m**2 + 1e-9)
        share = min(max(share, 0.0), 1.0)
        apart = (to_east_m - share * east_m) ** 2 + (to_north_m - share * north_m) ** 2 + (to_up_m - share * up_m) ** 2
        alike, is_line = _dot(ways, index, earlier), end.turned_deg == start.turned_deg
        line = _AGAINST if alike < -0.85 else _WITH if alike > 0.85 and band > 0 else band
        for slot in (band, line if is_line else band):
            if apart < nearest[slot, 0]:
                nearest[slot, 0], nearest[slot, 1], nearest[slot, 2] = apart, earlier, share


@kernel
def _write_neighbour(corners: Record, ways: Record, index: int, found: Record, out: Singles) -> None:
    earlier, share, apart_m = int(found[1]), found[2], math.sqrt(found[0])
    now, start, end = corners[index], corners[earlier - 1], corners[earlier]
    east_m = start.east_m + share * (end.east_m - start.east_m) - now.east_m
    north_m = start.north_m + share * (end.north_m - start.north_m) - now.north_m
    arc_m = now.distance_m - start.distance_m - share * (end.distance_m - start.distance_m) + 1.0
    out[0], out[1] = 1.0, math.asinh(20.0 * apart_m / arc_m) - 1.5
    out[2] = math.asinh((east_m * ways[index, 1] - north_m * ways[index, 0]) / now.radius_m)
    out[3] = math.asinh((east_m * ways[index, 0] + north_m * ways[index, 1]) / now.radius_m)
    out[4], out[5] = min(max((now.track_deg - end.track_deg) / 180.0, -5.0), 5.0), _dot(ways, index, earlier)
    out[6], out[7] = math.log(arc_m / now.radius_m) - 2.0, math.asinh(10.0 * (now.up_m - end.up_m) / arc_m)
