"""The CSV of the NanoBench flights: a Crazyflie under motion capture."""

from collections.abc import Collection

import numpy as np

from recognizers.contract import Track
from simharness.errors import InputError
from simharness.logs.cells import check_seconds, numbers
from simharness.logs.crazyflie import FACTS, Block, track_of
from simharness.logs.rounding import rounded_to_seconds
from simharness.logs.source import NoPosition, Source
from simharness.logs.table import find_header, read_table

FORMAT = "NanoBench's CSV with the columns t, px, py and pz"

_REQUIRED = ("t", "px", "py", "pz")
# Motion capture has the firmware's frame and units, so it stands in for the estimate. The columns roll, pitch and yaw
# are not read: they are documented as degrees and hold radians.
_VARIABLES = {
    **{f"p{axis}": f"stateEstimate.{axis}" for axis in "xyz"},
    **{name: f"stateEstimate.{name}" for name in ("vx", "vy", "vz", "qx", "qy", "qz", "qw")},
    **{f"sp_ctrltarget_{axis}": f"ctrltarget.{axis}" for axis in "xyz"},
    "pwr_pm_vbat": "pm.vbat",
}


def recognizes(source: Source) -> bool:
    return find_header(source, _likeness) is not None


def read(source: Source) -> dict[str, Track]:
    header = find_header(source, _likeness)
    assert header is not None
    if missing := [name for name in _REQUIRED if name not in header.names]:
        raise InputError(f"{source.path}, line {header.line}: there is no column {missing[0]}. The format is {FORMAT}.")
    names = [name for name in _VARIABLES if name in header.names]
    table = read_table(source, header, ["t", *names], [])
    columns = numbers(table, ["t", *names])
    check_seconds(table, "t", columns["t"])
    timed = ~np.isnan(columns["t"])
    if lost := rounded_to_seconds(columns["t"][timed]):
        raise InputError(f"{source.path}: t {lost}")
    if track := track_of([Block(columns["t"][timed], {_VARIABLES[name]: columns[name][timed] for name in names})]):
        return {source.stem: track}
    raise NoPosition(f"{source.path} has no row with a time in t and a position in px, py and pz. Export it again.")


def describe(source: Source) -> dict[str, str | bool]:
    return FACTS


def _likeness(names: Collection[str]) -> int:
    points = sum(name in names for name in _REQUIRED)
    return points if points >= len(_REQUIRED) - 1 and "time_s" not in names else 0
