"""The work done on every fix: smooth it, follow the ground and the rates, and note where runs begin.

Rows of motion that later fixes can no longer change go through the settled follower, once. The newer rows go
through a copy of it after every fix, so the answer is always what it would be if the flight ended now.
"""

import math
from typing import NamedTuple

import numpy as np

from recognizers.cleaning import FIX, SHORTEST_GAP_S, Records
from recognizers.compiled import Record, kernel
from recognizers.ground import AIRBORNE, GROUND, GROUNDED, UNKNOWN, follow_ground
from recognizers.kinds import LIMITS, follow_kind
from recognizers.rules.legs import Mark
from recognizers.rules.runs import NOTHING, RUNS, guess, observe, restart
from recognizers.smoothing import MOTION, smooth
from recognizers.thresholds import FIXED_WING_KINDS, SPIN_PATH_DEG

VERTICAL, LATERAL, SPIN = 0, 1, 2
SETTLED, LIKELY, HINTED = 0, 1, 2

_FOLLOWER = np.dtype(
    [("ground", GROUND), ("vertical", RUNS), ("lateral", RUNS), ("spin", RUNS), ("certainty", "i8")], align=True
)
_STATE = np.dtype(
    [
        ("kind", "i8"),
        ("infers_kind", "?"),
        ("eager", "?"),
        ("speed_mps", "f8"),  # averaged over a minute of flight
        ("cruise_mps", "f8"),  # the highest that this has been
        ("first", "i8"),  # the fix after the last gap
        ("last", "i8"),
        ("settled", "i8"),  # the last step that is final
        ("changes", "i8"),
        ("guesses", "i8"),  # a digest of the changes that are not settled
        ("reported_s", "f8"),
        ("reported_deg", "f8"),
        ("followers", _FOLLOWER, (2,)),
    ],
    align=True,
)

_RING = 256  # fixes; several times the widest window at the shortest step
_WARM_UP = 8  # fixes before the noise is known well enough to settle anything
_REPORT_S, _REPORT_DEG = 5.0, 6.0  # patterns are looked for at least this often
_HINDSIGHT_REPORT_S = 120.0
_SPIN_SLOPE = math.tan(math.radians(SPIN_PATH_DEG))
_SPIN_SINK_MPS = (10.0, 110.0)  # a spin is stalled, so it falls far slower than a jet dives


class Change(NamedTuple):
    """The start of a run."""

    tier: int
    side: int
    certainty: int
    start: Mark
    landed: bool


class Report(NamedTuple):
    """The changes settled since the last report, then all that are not settled, and where the aircraft is."""

    changes: list[Change]
    now: Mark
    arrival_s: float
    kind: str


class Engine:
    """Follows one flight. An eager engine also guesses at runs that have only just begun."""

    def __init__(self, kind: str | None, eager: bool) -> None:
        self._state = np.zeros(1, _STATE)
        self._state["kind"] = FIXED_WING_KINDS.index(kind or "light")
        self._state["infers_kind"], self._state["eager"], self._state["last"] = kind is None, eager, -1
        for tier, name in ((VERTICAL, "vertical"), (LATERAL, "lateral"), (SPIN, "spin")):
            self._state["followers"][name]["tier"] = tier
        self._fixes, self._motion = np.zeros(_RING, FIX), np.zeros(_RING, MOTION)
        # A row per change: tier, side, certainty, mark, landed. Row 0 has their number, arrival, kind and newest mark.
        self._changes = np.zeros((4 * _RING, 10))

    def push(self, fixes: Records) -> list[Report]:
        """A report for each fix that changes something, and one every few seconds or degrees."""
        reports, done = [], 0
        while done < len(fixes):
            done, due = _advance(self._state, fixes, done, self._fixes, self._motion, self._changes)
            if due:
                reports.append(self._report())
        return reports

    def last_report(self) -> Report:
        """How things stand after the last fix, without the settled changes, which have all been reported."""
        report = self._report()
        return report._replace(changes=[change for change in report.changes if change.certainty != SETTLED])

    def _report(self) -> Report:
        head, *rows = self._changes[: int(self._changes[0, 0]) + 1].tolist()
        changes = [Change(int(row[0]), int(row[1]), int(row[2]), _mark(row), bool(row[9])) for row in rows]
        return Report(changes, _mark(head), head[1], FIXED_WING_KINDS[int(head[2])])


def _mark(row: list[float]) -> Mark:
    return Mark(row[3], complex(row[4], row[5]), row[6], row[7], row[8])


@kernel
def _advance(
    states: Record, incoming: Record, done: int, fixes: Record, motion: Record, changes: Record
) -> tuple[int, bool]:
    """Take fixes until a report is due. Returns how many have been taken, and whether one is."""
    state = states[0]
    for index in range(done, len(incoming)):
        fix = incoming[index]
        state.changes = 0
        ends_stretch = fix.after_gap
        if ends_stretch:
            _settle(state, fixes, motion, changes, ends_stretch)
            _break_off(state, fixes, motion, changes)
        state.last += 1
        fixes[state.last % _RING] = fix
        if not ends_stretch and state.last - state.first >= _WARM_UP:
            _settle(state, fixes, motion, changes, ends_stretch)
        settled_changes = state.changes
        if not (state.eager or settled_changes or index == len(incoming) - 1 or _is_overdue(state, fix)):
            continue
        _look_ahead(state, fixes, motion, changes)
        changes[0, 0], changes[0, 1], changes[0, 2] = state.changes, fix.arrival_s, state.kind
        if state.last > state.first:
            _write_mark(state, motion, state.last, fix.time_s, changes[0])
        if _is_due(state, changes, settled_changes):
            state.reported_s, state.reported_deg = changes[0, 3], changes[0, 7]
            return index + 1, True
    return len(incoming), False


@kernel
def _is_overdue(state: Record, fix: Record) -> bool:
    """Where nobody waits for an answer, it is enough to look now and then whether a pattern is over."""
    return bool(fix.time_s - state.reported_s >= _HINDSIGHT_REPORT_S)


@kernel
def _is_due(state: Record, changes: Record, settled_changes: int) -> bool:
    guesses = 0
    for index in range(settled_changes + 1, state.changes + 1):
        guesses = (guesses * 13 + int(1 + 4 * changes[index, 0] + changes[index, 1])) % 1_000_000_007
    changed = settled_changes > 0 or guesses != state.guesses
    state.guesses = guesses
    moved = changes[0, 3] - state.reported_s >= _REPORT_S or abs(changes[0, 7] - state.reported_deg) >= _REPORT_DEG
    return bool(changed or (moved and state.followers[1].ground.phase == AIRBORNE))


@kernel
def _break_off(state: Record, fixes: Record, motion: Record, changes: Record) -> None:
    """End every run at the last fix before a gap."""
    follower = state.followers[0]
    if follower.ground.phase == AIRBORNE:
        _guess(state, follower, motion, changes)
        _end_runs(state, follower, fixes[state.last % _RING].time_s, motion, changes)
    follower.ground.phase = UNKNOWN
    state.first = state.settled = state.last + 1


@kernel
def _settle(state: Record, fixes: Record, motion: Record, changes: Record, everything: bool) -> None:
    while state.settled < state.last:
        if not smooth(fixes, state.first, state.last, state.settled + 1, motion) and not everything:
            return
        state.settled += 1
        row = motion[state.settled % _RING]
        _follow(state, state.followers[0], state.settled, motion, changes)
        if state.followers[0].ground.phase == AIRBORNE and state.infers_kind:
            follow_kind(state, row)


@kernel
def _look_ahead(state: Record, fixes: Record, motion: Record, changes: Record) -> None:
    state.followers[1] = state.followers[0]
    follower = state.followers[1]
    follower.certainty = LIKELY
    for step in range(state.settled + 1, state.last + 1):
        smooth(fixes, state.first, state.last, step, motion)
    for step in range(state.settled + 1, state.last + 1):
        _follow(state, follower, step, motion, changes)
    if follower.ground.phase == AIRBORNE:
        _guess(state, follower, motion, changes)


@kernel
def _guess(state: Record, follower: Record, motion: Record, changes: Record) -> None:
    eager = state.eager and follower.certainty != SETTLED
    for runs in (follower.vertical, follower.lateral):
        certainty = follower.certainty if runs.side == NOTHING else HINTED
        if guess(runs, eager):
            _note(state, runs, certainty, motion, changes)


@kernel
def _follow(state: Record, follower: Record, step: int, motion: Record, changes: Record) -> None:
    row, vertical, lateral, spin = motion[step % _RING], follower.vertical, follower.lateral, follower.spin
    limits = LIMITS[state.kind]
    _set_limits(follower, limits, row)
    was_airborne = follower.ground.phase == AIRBORNE
    if follow_ground(follower.ground, row):
        if was_airborne:
            _end_runs(state, follower, follower.ground.since_s, motion, changes)
        for runs in (vertical, lateral, spin):
            restart(runs, follower.ground.since_s)
    if follower.ground.phase != AIRBORNE:
        return
    if math.isnan(row.climb_mps) and row.end_s - vertical.read_s > SHORTEST_GAP_S + 2.0 * (row.end_s - row.start_s):
        if vertical.side != NOTHING:
            restart(vertical, vertical.read_s)
            _note(state, vertical, follower.certainty, motion, changes)
        vertical.start_s = row.end_s
    if observe(vertical, row.start_s, row.end_s, row.climb_mps, row.climb_noise_mps, row.climb_blur_s):
        _note(state, vertical, follower.certainty, motion, changes)
    if observe(lateral, row.turn_start_s, row.time_s, row.turn_mps2, row.turn_noise_mps2, row.turn_blur_s):
        _note(state, lateral, follower.certainty, motion, changes)
    if observe(spin, row.start_s, row.end_s, _spin_slope(row, limits), 0.0, 0.0):
        _note(state, spin, follower.certainty, motion, changes)


@kernel
def _set_limits(follower: Record, limits: Record, row: Record) -> None:
    vertical, lateral, spin = follower.vertical, follower.lateral, follower.spin
    follower.ground.taxi_mps, follower.ground.powered = limits.taxi_mps, limits.powered
    vertical.threshold, vertical.sustain_s = limits.climb_mps, limits.vertical_sustain_s
    vertical.hint_amount = 3.0 * limits.climb_mps
    lateral.threshold, lateral.sustain_s = limits.turn_mps2, limits.lateral_sustain_s
    lateral.least_amount = limits.least_turn_rad * row.speed_mps
    lateral.smear_s = row.turn_smear_s
    lateral.hint_amount = 0.5 * limits.turn_mps2
    spin.threshold, spin.sustain_s = _SPIN_SLOPE, 3.0


@kernel
def _spin_slope(row: Record, limits: Record) -> float:
    """How steeply the aircraft falls, if it may be rotating. A spin's own circle is often too small to see."""
    if not _SPIN_SINK_MPS[0] < -row.climb_mps < _SPIN_SINK_MPS[1]:
        return 0.0
    slope = float(-row.climb_mps / max(row.speed_mps, 0.1))
    rotating = abs(row.turn_mps2) > 0.5 * limits.spin_radps * row.speed_mps
    return slope if rotating or row.speed_mps < 1.5 * limits.taxi_mps or slope > 3.0 else 0.0


@kernel
def _end_runs(state: Record, follower: Record, end_s: float, motion: Record, changes: Record) -> None:
    for runs in (follower.vertical, follower.lateral, follower.spin):
        restart(runs, end_s)
        _note(state, runs, follower.certainty, motion, changes)
        changes[state.changes, 9] = follower.ground.phase == GROUNDED


@kernel
def _note(state: Record, runs: Record, certainty: int, motion: Record, changes: Record) -> None:
    state.changes += 1
    change = changes[state.changes]
    change[0], change[1], change[2], change[9] = runs.tier, runs.side, certainty, 0.0
    _write_mark(state, motion, state.settled if certainty == SETTLED else state.last, runs.start_s, change)


@kernel
def _write_mark(state: Record, motion: Record, step: int, time_s: float, change: Record) -> None:
    """Look back from `step` for where the aircraft was at `time_s`."""
    while step > max(state.first + 1, state.last - _RING + 1) and motion[step % _RING].start_s >= time_s:
        step -= 1
    row = motion[step % _RING]
    ahead_m, course = row.speed_mps * (time_s - row.time_s), math.radians(row.track_deg)
    change[3] = time_s
    change[4], change[5] = row.north_m + ahead_m * math.cos(course), row.east_m + ahead_m * math.sin(course)
    change[6], change[7], change[8] = row.altitude_m, row.track_deg, row.distance_m + ahead_m
