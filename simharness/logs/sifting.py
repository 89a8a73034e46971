"""Which of a track's samples to trust: the recognizers' `Cleaner`, and what hindsight adds to it."""

import math
from collections import Counter
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from recognizers.cleaning import KEPT, NO_POSITION, REPEATED, SPIKE, STALE, THINNED, Records, judged
from recognizers.compiled import Record, kernel
from recognizers.contract import Floats, Track
from recognizers.geodesy import offset_m

_Columns: TypeAlias = tuple[Floats, Floats, Floats, Floats]  # time, east, north and altitude

_REASONS = {NO_POSITION: "no position", REPEATED: "repeated time", STALE: "stale position", SPIKE: "position spike"}
_FALSE_START_S = 60.0
_MOST_PASSES = 3
_STANDING_M = 5.0  # a position that repeats between steps shorter than this is a stop or a hover
_NEAR_ZERO_M = 15.0
_JUMP_M, _JUMP_MPS = 60.0, 30.0


class Sifted(NamedTuple):
    track: dict[str, Floats]  # in order of time, with wrong altitudes blanked
    sound: NDArray[np.bool_]  # which of its samples to keep
    fixes: Records  # at most one in 0.75 s


def sifted(raw: Track, dropped: Counter[str]) -> Sifted:
    track = _in_order(raw, dropped)
    in_degrees = "latitude" in track
    east, north = ("longitude", "latitude") if in_degrees else ("east_m", "north_m")
    if in_degrees and (unfixed := (track[north] == 0) & (track[east] == 0)).any():  # a receiver with no fix
        track[north] = np.where(unfixed, np.nan, track[north])
    had_altitude = ~np.isnan(track["altitude_m"])
    track["altitude_m"] = _without_dropouts(track["time_s"], track["altitude_m"])
    seen = {name: track[name] for name in ("time_s", east, north, "altitude_m")}
    fixes, verdicts = judged(seen)
    false = np.zeros(len(verdicts), bool)
    for _ in range(_MOST_PASSES):
        if not _mark_false_starts(fixes, verdicts, track["altitude_m"], false):
            break
        fixes, verdicts = judged(seen | {north: np.where(false, np.nan, track[north])})
        verdicts[false] = SPIKE
    time_s, *place = (np.require(values, np.float64, ["C", "W"]) for values in seen.values())  # one type, compiled once
    _judge_between(fixes, verdicts, (time_s, place[0], place[1], track["altitude_m"]), in_degrees)
    sound = verdicts == KEPT
    dropped.update({reason: int(np.count_nonzero(verdicts == verdict)) for verdict, reason in _REASONS.items()})
    dropped["altitude spike"] += int(np.count_nonzero(sound & had_altitude & np.isnan(track["altitude_m"])))
    return Sifted(track, sound, fixes)


def _in_order(raw: Track, dropped: Counter[str]) -> dict[str, Floats]:
    time_s = raw["time_s"]
    if (time_s[1:] >= time_s[:-1]).all() and np.isfinite(time_s[[0, -1]]).all():
        return dict(raw)
    rows = np.argsort(time_s, kind="stable")
    rows = rows[np.isfinite(time_s[rows])]
    dropped["no time"] += len(time_s) - len(rows)
    return {name: values[rows] for name, values in raw.items()}


def runs(mask: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """The start and the end, exclusive, of each run of True."""
    padded = np.concatenate(((False,), mask, (False,)))
    edges = (padded[1:] != padded[:-1]).nonzero()[0].tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _without_dropouts(time_s: Floats, altitude_m: Floats) -> Floats:
    """A copy, blanked where the altitude jumps to about 0 and back. `Cleaner` would believe that after a minute."""
    altitude_m = altitude_m.copy()
    if not (np.abs(altitude_m) < _NEAR_ZERO_M).any():
        return altitude_m
    rows = np.flatnonzero(~np.isnan(altitude_m))
    time_s, known_m = time_s[rows], np.abs(altitude_m[rows])
    for start, end in runs(known_m < _NEAR_ZERO_M):
        sides = ((known_m[max(start - 2, 0) : start], start), (known_m[end : end + 2], end))
        jumps = [(side_m.min() - _JUMP_M, time_s[at] - time_s[at - 1]) for side_m, at in sides if len(side_m)]
        if all(jump_m > 0 for jump_m, _ in jumps) and any(jump_m > _JUMP_MPS * step_s for jump_m, step_s in jumps):
            altitude_m[rows[start:end]] = np.nan
    return altitude_m


def _mark_false_starts(
    fixes: Records, verdicts: NDArray[np.int8], altitude_m: Floats, false: NDArray[np.bool_]
) -> bool:
    """`Cleaner` has to believe whatever follows a gap, until enough samples contradict it. Returns whether any did."""
    starts = np.flatnonzero(fixes["after_gap"])
    if len(starts) < 2:
        return False
    ends = np.append(starts[1:], len(fixes)) - 1
    sample, time_s, found = fixes["sample"], fixes["time_s"], False
    lasted_s = time_s[ends] - time_s[starts]
    blanked = np.isnan(fixes["altitude_m"][ends]) & ~np.isnan(altitude_m[sample[ends]])
    for stretch in np.flatnonzero((lasted_s[:-1] < _FALSE_START_S) & (lasted_s[:-1] < lasted_s[1:])):
        first, last, following = sample[starts[stretch]], sample[ends[stretch]], sample[ends[stretch] + 1]
        if np.count_nonzero(verdicts[last:following] == SPIKE) >= 3:
            false[first : last + 1] = found = True
        elif ends[stretch] - starts[stretch] in (2, 3) and blanked[stretch]:
            altitude_m[first : sample[ends[stretch] - 1]], found = np.nan, True
    return found


@kernel
def _judge_between(fixes: Record, verdicts: Record, samples: _Columns, in_degrees: bool) -> None:
    """Keep the samples that `Cleaner` passed over between two fixes, where they agree with one of those."""
    time_s, _, _, altitude_m = samples
    last = len(fixes) - 1
    for index in range(len(fixes)):
        fix = fixes[index]
        altitude_m[fix.sample] = fix.altitude_m
        end = fixes[index + 1].sample if index < last else len(verdicts)
        if end == fix.sample + 1:
            continue
        after = fixes[min(index + 1, last)]
        step_m = max(_step_m(fixes, index), _step_m(fixes, index + 1))
        if step_m == 0.0:  # alone between gaps
            step_m = math.hypot(after.east_m - fix.east_m, after.north_m - fix.north_m)
        restart_m = _step_m(fixes, index + 2) if index < last and after.after_gap and end > fix.sample + 4 else -1.0
        latest_s = fix.time_s
        for sample in range(fix.sample + 1, end):
            if verdicts[sample] == THINNED:
                reach_m = 15.0 + 5.0 * fix.along_noise_m + 2.0 * step_m
                verdicts[sample] = KEPT if _distance_m(samples, sample, fix, in_degrees) < reach_m else SPIKE
            elif verdicts[sample] == STALE and step_m < _STANDING_M:
                verdicts[sample] = KEPT
            elif verdicts[sample] == SPIKE and _distance_m(samples, sample, after, in_degrees) < 6.0 * restart_m:
                verdicts[sample] = KEPT  # it had jumped for good, which took `Cleaner` five samples to believe
            if verdicts[sample] != KEPT:
                continue
            if time_s[sample] in (latest_s, after.time_s):
                verdicts[sample] = REPEATED
            latest_s = time_s[sample]
            rise_m = 20.0 + 6.0 * fix.vertical_noise_m + step_m
            if not (
                abs(altitude_m[sample] - fix.altitude_m) < rise_m or abs(altitude_m[sample] - after.altitude_m) < rise_m
            ):
                altitude_m[sample] = math.nan


@kernel
def _step_m(fixes: Record, index: int) -> float:
    """The length of the step to a fix, or 0 if there is none."""
    if index >= len(fixes) or fixes[index].after_gap:
        return 0.0
    return math.hypot(fixes[index].east_m - fixes[index - 1].east_m, fixes[index].north_m - fixes[index - 1].north_m)


@kernel
def _distance_m(samples: _Columns, sample: int, fix: Record, in_degrees: bool) -> float:
    east, north = samples[1][sample], samples[2][sample]
    east_m, north_m = east - fix.given_east, north - fix.given_north
    if in_degrees:
        east_m, north_m = offset_m(north, east, fix.given_north, fix.given_east)
    return math.hypot(east_m, north_m)
