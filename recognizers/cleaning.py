"""Turn raw samples into fixes that can be trusted, as they arrive.

Samples without a time or a position, repeats, steps back in time and spikes are dropped. A fix that follows a gap
is marked, and every fix carries an estimate of the sensor's noise.
"""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from recognizers.compiled import Record, kernel
from recognizers.contract import Floats, Track
from recognizers.geodesy import offset_m
from recognizers.noise import LAST, MEMORY, is_drawn_corner, length, measure_noise

Records: TypeAlias = NDArray[np.void]

FIX = np.dtype(
    [
        ("sample", "i8"),  # the index of the sample that it came from, counted over the whole stream
        ("time_s", "f8"),
        ("arrival_s", "f8"),  # of the sample that released it, which for a doubtful fix is the next one
        ("east_m", "f8"),  # summed along the path, so any place on Earth is flat nearby
        ("north_m", "f8"),
        ("altitude_m", "f8"),  # NaN if missing or a spike
        ("given_east", "f8"),  # as in the sample: degrees or metres
        ("given_north", "f8"),
        ("step_s", "f8"),  # the usual time between fixes
        ("across_noise_m", "f8"),
        ("along_noise_m", "f8"),  # often far larger, because wrong time stamps move a fix along the path
        ("vertical_noise_m", "f8"),
        ("after_gap", "?"),
        ("filled_in", "?"),  # the source has lately drawn straight lines between sparser reports
    ],
    align=True,
)

_STATE = np.dtype(
    [
        ("least_step_s", "f8"),
        ("in_degrees", "?"),
        ("hovers", "?"),
        ("latest_s", "f8"),
        ("samples", "i8"),  # in all chunks so far
        ("released", "i8"),  # fixes written for this chunk
        ("since_gap", "i8"),
        ("holding", "?"),
        ("unreachable", "i8"),  # samples in a row
        ("steps", "i8"),
        ("step_s", "f8"),
        ("corner_s", "f8"),
        ("residuals", "i8"),
        ("across_noise_m", "f8"),
        ("along_noise_m", "f8"),
        ("vertical_noise_m", "f8"),
        ("altitudes", "i8"),  # accepted since the gap
        ("altitude_spikes", "i8"),  # in a row
        ("altitude_m", "f8"),
        ("altitude_s", "f8"),
        ("climb_mps", "f8"),
        ("doubted_mps", "f8"),  # the climb that the last spike would mean
        ("altitude_repeats", "?"),
        ("altitude_step_m", "f8"),
    ],
    align=True,
)

# What becomes of a sample.
KEPT, NO_POSITION, OUT_OF_ORDER, REPEATED, THINNED, STALE, SPIKE = range(7)

# Slots of the working array: the last four fixes, newest last, then a doubtful sample and the incoming one.
_HELD, _NEW = LAST + 1, LAST + 2

SHORTEST_GAP_S = 31.0  # ADS-B feeds pause for up to 30 s in ordinary service
_LONGEST_STEP_S = 100.0  # a whole standard-rate turn fits into anything longer
_STAMP_ERROR_S = 2.0  # whole-second stamps and receiver latency
_ORDINARY_ACCELERATION_MPS2 = 6.0  # a 30 degree bank; a harder turn waits for the next sample to confirm it
_FASTEST_MPS = 700.0
_FASTEST_FALL_MPS = 110.0
_COARSEST_ALTITUDE_STEP_M = 30.5  # a Mode C transponder's 100 ft


class Cleaner:
    """Cleans one flight, chunk by chunk. Samples closer in time than `least_step_s` are thinned out."""

    def __init__(self, least_step_s: float = 0.75, hovers: bool = False) -> None:
        self._state = np.zeros(1, _STATE)
        self._state["least_step_s"], self._state["hovers"] = least_step_s, hovers
        self._state["latest_s"] = math.nan
        self._state["altitude_step_m"], self._state["corner_s"] = math.inf, -math.inf
        self._in_degrees = self._state["in_degrees"]
        self._work = np.zeros(_NEW + 1, FIX)
        self._verdicts = np.empty(0, np.int8)  # on the last chunk, with SPIKE for all that was not dropped at sight

    @property
    def latest_s(self) -> float:
        """When the last sample arrived, whether or not it was kept."""
        return float(self._state["latest_s"][0])

    def push(self, chunk: Track) -> Records:
        """The fixes (`FIX`) that these samples release."""
        count = len(chunk["time_s"]) if chunk else 0
        fixes = np.empty(count + 1, FIX)
        if not count:
            return fixes[:0]
        self._in_degrees[0] = in_degrees = "latitude" in chunk
        samples = np.empty((5, count))
        samples[0] = chunk["time_s"]
        samples[1] = chunk["longitude" if in_degrees else "east_m"]
        samples[2] = chunk["latitude" if in_degrees else "north_m"]
        samples[3] = chunk.get("altitude_m", math.nan)
        samples[4] = chunk.get("received_s", math.nan)
        self._verdicts = np.empty(count, np.int8)
        return fixes[: _clean(self._state, self._work, samples, fixes, self._verdicts)]

    def close(self) -> Records:
        """The last fix, if it was waiting for a confirmation that will not come."""
        fixes = np.empty(1, FIX)
        return fixes[: _flush(self._state, self._work, fixes)]


def judged(track: Track) -> tuple[Records, NDArray[np.int8]]:
    """A whole track's fixes, and what became of each sample: `KEPT`, or why it was dropped."""
    cleaner = Cleaner()
    fixes, last = cleaner.push(track), cleaner.close()
    fixes = np.concatenate([fixes, last], dtype=FIX) if len(last) else fixes
    cleaner._verdicts[fixes["sample"]] = KEPT
    return fixes, cleaner._verdicts


@kernel
def _flush(states: Record, work: Record, fixes: Records) -> int:
    state = states[0]
    state.released = 0
    # A sample that has released one fix has had its say: a track cut there must keep what it announced.
    if state.holding and work[LAST].arrival_s < state.latest_s and _surprise(state, work, work[_HELD])[0] < 3.0:
        _release(state, work, work[_HELD], fixes)
    state.holding = False
    return int(state.released)


@kernel
def _clean(states: Records, work: Records, samples: Floats, fixes: Records, verdicts: NDArray[np.int8]) -> int:
    state: Record = states[0]
    new: Record = work[_NEW]
    state.released = 0
    for index in range(samples.shape[1]):
        new.sample = state.samples
        state.samples += 1
        new.time_s, new.altitude_m = samples[0, index], samples[3, index]
        new.given_east, new.given_north = samples[1, index], samples[2, index]
        if not math.isnan(samples[4, index]):
            state.latest_s = samples[4, index]
        elif math.isnan(state.latest_s) or new.time_s > state.latest_s:
            state.latest_s = new.time_s
        verdicts[index] = _at_sight(state, work)
        if verdicts[index] == SPIKE:
            if state.holding:
                _settle_held(state, work, fixes)
            _admit(state, work, fixes)
    return int(state.released)


@kernel
def _at_sight(state: Record, work: Record) -> int:
    """Why the incoming sample is no news. One that is counts as a spike until it is released."""
    new = work[_NEW]
    if not math.isfinite(new.time_s + new.given_east + new.given_north):
        return NO_POSITION
    if state.in_degrees and abs(new.given_north) > 90.0:
        return NO_POSITION
    if state.since_gap == 0:
        return SPIKE
    held_is_latest = state.holding and work[_HELD].time_s <= new.time_s
    last = work[_HELD if held_is_latest else LAST]
    if new.time_s <= last.time_s:
        return REPEATED if new.time_s == last.time_s else OUT_OF_ORDER
    if new.given_east == last.given_east and new.given_north == last.given_north and not state.hovers:
        return STALE
    return THINNED if new.time_s - last.time_s < state.least_step_s else SPIKE


@kernel
def _settle_held(state: Record, work: Record, fixes: Records) -> None:
    """After a real maneuver the path goes on leaving its old line. After a spike it comes back."""
    held, new = work[_HELD], work[_NEW]
    state.holding = False
    if new.time_s < held.time_s:
        return
    if not held.after_gap:
        _place(state, work[LAST], new)
        if _surprise(state, work, new)[1] < 0.6 * _surprise(state, work, held)[1]:
            return
    _release(state, work, held, fixes)


@kernel
def _admit(state: Record, work: Record, fixes: Records) -> None:
    last, new = work[LAST], work[_NEW]
    if state.since_gap == 0:
        new.east_m, new.north_m, new.after_gap = 0.0, 0.0, True
        _release(state, work, new, fixes)
        return
    _place(state, last, new)
    elapsed_s = new.time_s - last.time_s
    gap_s = min(SHORTEST_GAP_S + 4.0 * state.step_s, _LONGEST_STEP_S) if state.steps >= 3 else _LONGEST_STEP_S
    distance_m = length(new.east_m - last.east_m, new.north_m - last.north_m)
    speed_mps = _FASTEST_MPS if state.since_gap < 3 else 60.0 + 2.0 * _speed_mps(work[LAST - 2], last)
    reachable = distance_m < speed_mps * (elapsed_s + _STAMP_ERROR_S) + 10.0 * state.along_noise_m
    if reachable and state.unreachable >= 2 and state.since_gap >= 3:
        reachable = _surprise(state, work, new)[0] < 2.0  # time alone brings a feed that runs late within reach
    state.unreachable = 0 if reachable else state.unreachable + 1
    new.after_gap = elapsed_s > gap_s or state.unreachable > 4  # so many agree that the error was ours
    if new.after_gap or (reachable and state.since_gap >= 2 and _surprise(state, work, new)[0] > 1.0):
        work[_HELD] = new
        state.holding = True
    elif reachable:
        _release(state, work, new, fixes)


@kernel
def _place(state: Record, last: Record, fix: Record) -> None:
    east_m, north_m = fix.given_east - last.given_east, fix.given_north - last.given_north
    if state.in_degrees:
        east_m, north_m = offset_m(fix.given_north, fix.given_east, last.given_north, last.given_east)
    fix.east_m, fix.north_m = last.east_m + east_m, last.north_m + north_m


@kernel
def _speed_mps(first: Record, last: Record) -> float:
    return length(last.east_m - first.east_m, last.north_m - first.north_m) / float(last.time_s - first.time_s)


@kernel
def _surprise(state: Record, work: Record, fix: Record) -> tuple[float, float]:
    """How far a fix is from where straight flight leads: in multiples of what is ordinary, and in metres."""
    last = work[LAST]
    first = work[LAST - 2 if state.since_gap >= 3 and last.time_s - work[LAST - 1].time_s < 3.0 else LAST - 1]
    base_s, ahead_s = last.time_s - first.time_s, fix.time_s - last.time_s
    east_mps, north_mps = (last.east_m - first.east_m) / base_s, (last.north_m - first.north_m) / base_s
    east_m = fix.east_m - last.east_m - east_mps * ahead_s
    north_m = fix.north_m - last.north_m - north_mps * ahead_s
    speed_mps = length(east_mps, north_mps) + 1e-9
    across_m = abs(east_m * north_mps - north_m * east_mps) / speed_mps
    along_m = abs(east_m * east_mps + north_m * north_mps) / speed_mps
    ordinary_m = 10.0 + 0.5 * _ORDINARY_ACCELERATION_MPS2 * ahead_s * (ahead_s + base_s)
    gain = 5.0 * (1.0 + ahead_s / base_s)
    across = across_m / (ordinary_m + gain * state.across_noise_m)
    along = along_m / (ordinary_m + gain * state.along_noise_m + speed_mps * _STAMP_ERROR_S)
    return max(across, along), length(east_m, north_m)


@kernel
def _release(state: Record, work: Record, fix: Record, fixes: Record) -> None:
    _check_altitude(state, work, fix)
    if fix.after_gap:
        state.since_gap = state.unreachable = 0
    else:
        state.steps += 1
        state.step_s += (fix.time_s - work[LAST].time_s - state.step_s) / min(state.steps, MEMORY)
    for slot in range(LAST):
        work[slot] = work[slot + 1]
    fix.arrival_s = state.latest_s
    work[LAST] = fix
    state.since_gap += 1
    if state.since_gap > LAST:
        measure_noise(state, work)
        if is_drawn_corner(work):
            state.corner_s = fix.time_s
    fix.step_s, fix.filled_in = state.step_s, fix.time_s - state.corner_s < _LONGEST_STEP_S
    fix.across_noise_m, fix.along_noise_m = state.across_noise_m, state.along_noise_m
    # A steady altitude shows no scatter, yet each step of a coarse altimeter is noise.
    stepped = state.altitude_repeats and state.altitude_step_m <= _COARSEST_ALTITUDE_STEP_M
    fix.vertical_noise_m = max(state.vertical_noise_m, state.altitude_step_m / math.sqrt(12.0) if stepped else 0.0)
    fixes[state.released] = fix
    state.released += 1


@kernel
def _check_altitude(state: Record, work: Record, fix: Record) -> None:
    """Blank a spike. If the altitude has jumped for good, start afresh, as after a gap."""
    if fix.after_gap:
        state.altitudes = 0
    if not math.isfinite(fix.altitude_m):
        fix.altitude_m = math.nan
        return
    elapsed_s, change_m = fix.time_s - state.altitude_s, fix.altitude_m - state.altitude_m
    if state.altitudes > 0:
        steepest_mps = 12.0 + 0.3 * _speed_mps(work[LAST], fix)
        ordinary_m = 20.0 + 6.0 * state.vertical_noise_m + elapsed_s * min(4.0 * elapsed_s, steepest_mps)
        if state.altitudes == 1:  # no rate to go by yet
            ordinary_m += 2.0 * steepest_mps * elapsed_s
        miss_m = min(abs(change_m), abs(change_m - state.climb_mps * elapsed_s))
        if (
            state.altitude_spikes == 1 and abs(state.doubted_mps) < _FASTEST_FALL_MPS
        ):  # it went on: a plunge, not a spike
            miss_m = min(miss_m, 2.0 * abs(change_m - state.doubted_mps * elapsed_s))
        if miss_m > ordinary_m:
            state.altitude_spikes, state.doubted_mps = state.altitude_spikes + 1, change_m / elapsed_s
            if state.altitude_spikes < 3 or (state.altitude_spikes <= state.altitudes and elapsed_s < 60.0):
                fix.altitude_m = math.nan
                return
            fix.after_gap, state.altitudes = True, 0
        elif change_m == 0.0:
            state.altitude_repeats = True
        else:
            state.altitude_step_m = min(state.altitude_step_m, abs(change_m))
    state.climb_mps = change_m / elapsed_s if state.altitudes > 0 else 0.0
    state.altitude_m, state.altitude_s = fix.altitude_m, fix.time_s
    state.altitudes += 1
    state.altitude_spikes = 0
