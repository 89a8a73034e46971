"""Notice when a spreadsheet has saved times or coordinates as it showed them, too coarse to show a maneuver."""

import numpy as np
from numpy.typing import NDArray

from recognizers.contract import Floats

_LEAST_ROWS = 20
_ROWS_JUDGED = 20_000
_COARSE_STEP_S = 8.0  # a ten-thousandth of a day, less its rounding
_METRES_PER_DEGREE = 111_200.0
_COARSE_MPS = 8.0  # what one step of the coordinates' grid does to the speed between two rows


def lost_from_times(time_s: Floats, north: Floats, east: Floats) -> str | None:
    """For one aircraft's rows: words that follow a time's value, if it moves on while the clock stands still."""
    time_s, north, east = (values[:_ROWS_JUDGED] for values in (time_s, north, east))
    steps_s = np.diff(np.unique(time_s))
    if len(steps_s) and steps_s.min() < _COARSE_STEP_S:
        return None
    places = len(np.unique((north + 1j * east)[np.isfinite(north + east)]))
    if places < 5 or places < 1.5 * (len(steps_s) + 1):
        return None
    if time_s[0] % 1000 == 0 and time_s[0] > 0 and not (steps_s % 1000).any():
        return "and so are rows at other places: the times were rounded, as a spreadsheet does with 1.5E+09. " + (
            "Use the original file, or format the column as a number before saving."
        )
    return "and so are rows at other places: the times have lost their seconds. " + (
        "Use the original file, or format the column as yyyy-mm-dd hh:mm:ss before saving."
    )


def rounded_to_seconds(time_s: Floats) -> str | None:
    """For times that ought to have fractions: words that follow their column's name, if they have none."""
    if len(time_s) < _LEAST_ROWS or np.nansum(time_s[:_ROWS_JUDGED] % 1):
        return None
    return (
        "has only whole seconds, as if a spreadsheet had rounded them, which changes the maneuvers. "
        "Use the original file, or format the column with 3 decimals before saving."
    )


def lost_from_degrees(time_s: Floats, latitude: Floats, longitude: Floats) -> str | None:
    """For one aircraft's rows in order: words that follow a latitude's value, if the places lie on a coarse grid."""
    places = np.stack([latitude[:_ROWS_JUDGED], longitude[:_ROWS_JUDGED]])
    places = places[:, np.isfinite(places).all(axis=0) & places.any(axis=0)]
    decimals = next((n for n in range(4) if np.allclose(places, places.round(n), rtol=0, atol=1e-9)), None)
    if decimals is None or places.shape[1] < _LEAST_ROWS:
        return None
    grid_m = _METRES_PER_DEGREE / 10**decimals
    steady = np.abs(np.diff(places, 2)).max() < 1e-8  # parked, or drawn with a ruler: nothing was lost
    if (steady and decimals > 1) or grid_m < _COARSE_MPS * np.median(np.diff(time_s[:_ROWS_JUDGED])):
        return None
    return (
        f"and all the coordinates have lost their decimals: {decimals} are left, which makes steps of {grid_m:,.0f} m. "
        "Use the original file, or format the columns with 6 decimals before saving."
    )


def thousands_taken_for_decimals(values: Floats) -> NDArray[np.bool_]:
    """The rows where a column that passes 1,000 seems to fall to 1, as 975 and 1.000 do."""
    fell = np.zeros(len(values), bool)
    if 500 <= np.fmax.reduce(values) < 1000:
        high, low = (values >= 500) & (values % 1 == 0), (values >= 1) & (values < 2)
        fell[1:] = high[:-1] & low[1:]
        fell[:-1] |= high[1:] & low[:-1]
    return fell
