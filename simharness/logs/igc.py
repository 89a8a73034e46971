"""IGC, the format of gliders' flight recorders."""

import re
from datetime import UTC, datetime
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from recognizers.contract import Floats, Track
from simharness.logs.samples import Description, checked, track_of
from simharness.logs.source import Source

FORMAT = "IGC"

_DAY_S = 86_400
_FIX = rb"B(?:[01]\d|2[0-3])[0-5]\d[0-5]\d\d{7}[NS]\d{8}[EW]%b[-\d]\d{4}[-\d]\d{4}"
_ANY_FIX = re.compile(rb"[\r\n]" + _FIX % b"[AV]")
_VALID_FIX = re.compile(rb"[\r\n](" + _FIX % b"A" + rb"[^\r\n]{0,64})")
_DATE = re.compile(rb"[\r\n]H[FOP]DTE(?:DATE)?[: ]{0,3}(\d\d)(\d\d)(\d\d)")
_EXTENSIONS = re.compile(rb"[\r\n]I\d\d((?:\d{4}[A-Z0-9]{3})+)")
_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:A[A-Z0-9]{3}|H[FOP][A-Z]{3})")
# Three digits of whole km/h or degrees, and then any decimals.
_CHANNELS = {
    b"IAS": ("airspeed_mps", 1 / 3.6),
    b"TAS": ("true_airspeed_mps", 1 / 3.6),
    b"GSP": ("ground_speed_mps", 1 / 3.6),
    b"HDT": ("heading_deg", 1.0),
    b"TRT": ("track_deg", 1.0),
}
_WIDEST = 99  # the I record counts columns in two digits
_MOST_PAUSE_AT_DATE_S = 600
_HEAD_BYTES = 2**17


def recognizes(source: Source) -> bool:
    head = b"\n" + source.data[:_HEAD_BYTES].removeprefix(b"\xef\xbb\xbf")
    return bool(_ANY_FIX.search(head) or (_OPENING.match(head) and _DATE.search(head)))


def describe(source: Source) -> Description:
    return {"kind": "glider"}


def read(source: Source) -> dict[str, Track]:
    data = b"\n" + source.data.removeprefix(b"\xef\xbb\xbf")
    dates = list(_DATE.finditer(data))
    edges = [0, *(date.start() for date in dates[1:]), len(data)]
    sections = [_VALID_FIX.findall(data, start, end) for start, end in pairwise(edges)]
    lines = [line for section in sections for line in section]
    if not lines:
        return checked(source, {}, "IGC headers, and no fix that is marked valid")
    if left_out := data.count(b"\nB") + data.count(b"\rB") - len(lines):
        source.notes.append(f"{left_out} of the recorder's fixes are not valid or not whole, and were left out.")
    text = np.array(lines, dtype=f"S{max(map(len, lines))}").view(np.uint8).reshape(len(lines), -1)
    fields = _extensions(data)

    def decimals(code: bytes) -> Floats | float:
        """The further digits of a field of the fix."""
        return np.nan_to_num(_number(text, *fields[code], whole=0)) if code in fields else 0.0

    def degrees(start: int, end: int, negative: bytes, code: bytes) -> Floats:
        size = _number(text, start, end - 5) + (_number(text, end - 5, end) + decimals(code)) / 60_000
        return np.where(text[:, end] == ord(negative), -size, size)

    channels = {
        "latitude": degrees(7, 14, b"S", b"LAD"),
        "longitude": degrees(15, 23, b"W", b"LOD"),
        "altitude_m": _altitude_m(text),
    }
    for code, (channel, factor) in _CHANNELS.items():
        if code in fields and np.nan_to_num(values := _number(text, *fields[code], whole=3)).any():
            channels[channel] = values * factor
    of_day_s = _number(text, 1, 3) * 3600 + _number(text, 3, 5) * 60 + _number(text, 5, 7) + decimals(b"TDS")
    midnights_s = [_midnight_s(date) for date in dates] or [None]
    clock_s, dated = _clock_s(
        np.split(of_day_s, np.cumsum([len(each) for each in sections[:-1]], dtype=int)), midnights_s
    )
    track = track_of(source, clock_s, channels, 0.0 if dated else None)
    return checked(source, {source.stem: track} if track else {}, "only fixes at 0, 0")


def _extensions(data: bytes) -> dict[bytes, tuple[int, int]]:
    """Where each extra field of a fix starts and ends."""
    record = _EXTENSIONS.search(data)
    fields = re.findall(rb"(\d\d)(\d\d)(...)", record[1]) if record else []
    return {code: (int(first) - 1, int(last)) for first, last, code in fields if 35 < int(first) <= int(last)}


def _number(text: NDArray[np.uint8], start: int, end: int, whole: int | None = None) -> Floats:
    """The digits in these columns, of which `whole` come before the point. NaN where they are not all digits."""
    if end > text.shape[1]:
        return np.full(len(text), np.nan)
    digits = text[:, start:end] - np.uint8(ord("0"))
    powers = min(end - start, _WIDEST if whole is None else whole) - 1 - np.arange(end - start)
    return np.where((digits <= 9).all(axis=1), digits @ 10.0**powers, np.nan)


def _altitude_m(text: NDArray[np.uint8]) -> Floats:
    """Pressure altitude is the smoother. A recorder that lacks one of the two writes a constant."""
    pressure, gnss = (
        np.where(text[:, start] == ord("-"), -_number(text, start + 1, start + 5), _number(text, start, start + 5))
        for start in (25, 30)
    )
    if np.ptp(pressure) or (pressure.any() and not np.ptp(gnss)):
        return pressure
    return gnss if gnss.any() else np.full(len(text), np.nan)


def _midnight_s(date: re.Match[bytes]) -> float | None:
    """None for the dates of a clock that was never set, such as 000000, 1970 and GPS's own 1980."""
    day, month, year = map(int, date.groups())
    try:
        midnight = datetime(year + (2000 if year < 70 else 1900), month, day, tzinfo=UTC)
    except ValueError:
        return None
    return midnight.timestamp() if midnight.year >= 1990 else None


def _clock_s(sections_s: list[Floats], midnights_s: list[float | None]) -> tuple[Floats, bool]:
    """Times that run on over midnight, and whether they are UTC. Each section follows a date record."""
    parts: list[Floats] = []
    dated = False
    for of_day_s, midnight_s in zip(sections_s, midnights_s, strict=True):
        if not len(of_day_s):
            continue
        running_s = np.unwrap(of_day_s, period=_DAY_S)
        if not parts:
            dated = midnight_s is not None
            parts.append(running_s + (midnight_s or 0.0))
            continue
        pause_s = (running_s[0] - parts[-1][-1] + _MOST_PAUSE_AT_DATE_S) % _DAY_S - _MOST_PAUSE_AT_DATE_S
        at_midnight = min(running_s[0], _DAY_S - running_s[0]) < _MOST_PAUSE_AT_DATE_S
        if dated and midnight_s is not None and not (at_midnight and pause_s < _MOST_PAUSE_AT_DATE_S):
            parts.append(running_s + midnight_s)
        else:  # the same flight goes on, whichever side of midnight its new date was written on
            parts.append(running_s - running_s[0] + parts[-1][-1] + pause_s)
    return np.concatenate(parts), dated
