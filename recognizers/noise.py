"""What the last four fixes say of the sensor: how noisy it is, and whether it draws lines between its reports."""

import math

from recognizers.compiled import Record, kernel
from recognizers.geodesy import wrap_degrees

LAST = 3  # the newest of the four
MEMORY = 30  # fixes over which the step and the noise are averaged


@kernel
def length(east: float, north: float) -> float:
    return math.sqrt(east * east + north * north)  # several times as fast as hypot


@kernel
def measure_noise(state: Record, work: Record) -> None:
    """Use the third divided difference of the last four fixes: a steady turn or climb leaves none across the path."""
    east_m = north_m = up_m = gain = 0.0
    for one in range(LAST + 1):
        product = 1.0
        for other in range(LAST + 1):
            if other != one:
                product *= work[one].time_s - work[other].time_s
        weight = 1.0 / product
        east_m += weight * (work[one].east_m - work[0].east_m)
        north_m += weight * (work[one].north_m - work[0].north_m)
        up_m += weight * work[one].altitude_m
        gain += weight * weight
    gain = math.sqrt(gain)
    eastward, northward = work[LAST].east_m - work[0].east_m, work[LAST].north_m - work[0].north_m
    if eastward == 0.0 and northward == 0.0:
        northward = 1.0
    scale = 1.0 / (gain * length(eastward, northward))
    across_m = (east_m * northward - north_m * eastward) * scale
    along_m = (east_m * eastward + north_m * northward) * scale
    state.residuals += 1
    state.across_noise_m = _blend(state.across_noise_m, across_m, state.residuals)
    state.along_noise_m = _blend(state.along_noise_m, along_m, state.residuals)
    if not math.isnan(up_m):
        state.vertical_noise_m = _blend(state.vertical_noise_m, up_m / gain, state.residuals)


@kernel
def is_drawn_corner(work: Record) -> bool:
    """A sharp corner beside a perfectly straight line is interpolation. No aircraft flies one."""
    if work[LAST].time_s - work[0].time_s <= 8.0:
        return False
    one, other = _bend_deg(work[0], work[1], work[2]), _bend_deg(work[1], work[2], work[3])
    return bool(min(one, other) < 0.05 and max(one, other) > 20.0)


@kernel
def _bend_deg(first: Record, middle: Record, last: Record) -> float:
    before = math.atan2(middle.east_m - first.east_m, middle.north_m - first.north_m)
    after = math.atan2(last.east_m - middle.east_m, last.north_m - middle.north_m)
    return abs(wrap_degrees(math.degrees(after - before)))


@kernel
def _blend(noise_m: float, residual_m: float, count: int) -> float:
    """A running standard deviation that one abrupt maneuver hardly moves."""
    size_m = abs(residual_m) * math.sqrt(math.pi / 2.0)
    if count > 4:
        size_m = min(size_m, 3.0 * noise_m + 0.2)
    return noise_m + (size_m - noise_m) / min(count, MEMORY)
