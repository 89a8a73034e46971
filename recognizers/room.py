"""Tell a small vehicle in a room from an aircraft that is parked or taxiing, when nobody has given the kind."""

import math
from collections import deque
from statistics import median
from typing import Protocol

from recognizers.contract import Announcement, Stream, Track
from recognizers.room_fixes import Fix, Fixes

_REACH_M = 30.0  # from where it began
_ALTITUDE_M = (-1.0, 15.0)
_WINDOW = 30  # fixes, or about 3 s
_SLOWEST_STEP_S = 0.25
_ROUGHEST_M = 0.05  # the usual second difference of fixes; satellite positions are far rougher
_MOVE_M = 0.2
_ALOFT_M = 0.2


class Room:
    """`entered` once a track plainly shows flight in a room, and `left` once it shows that there is no room."""

    def __init__(self) -> None:
        self.entered = self.left = False
        self._window: deque[Fix] = deque(maxlen=_WINDOW)
        self._first: Fix | None = None
        self._furthest_m = 0.0

    def watch(self, fix: Fix) -> None:
        self._first = self._first or fix
        self._window.append(fix)
        away_m = math.dist(fix.place_m, self._first.place_m)
        self._furthest_m = max(self._furthest_m, away_m)
        self.left = self.left or away_m > _REACH_M or not _ALTITUDE_M[0] < fix.place_m[2] < _ALTITUDE_M[1]
        if not self.entered and fix.place_m[2] > _ALOFT_M and len(self._window) > _WINDOW // 3:
            oldest = self._window[0].place_m
            moved_m = math.dist(fix.place_m, oldest)
            # Nothing on wheels rises this steeply, or turns back within a few metres.
            rises = abs(fix.place_m[2] - oldest[2]) > max(_MOVE_M, 0.5 * moved_m)
            turns_back = moved_m > _MOVE_M and away_m < 0.8 * self._furthest_m < 5.0
            self.entered = (rises or turns_back) and self._is_precise()

    def _is_precise(self) -> bool:
        fixes = list(self._window)
        threes = list(zip(fixes, fixes[1:], fixes[2:], strict=False))
        step_s = median(after.time_s - before.time_s for before, _, after in threes) / 2
        rough_m = median(
            math.hypot(*(a - 2 * b + c for a, b, c in zip(*(fix.place_m for fix in three), strict=True)))
            for three in threes
        )
        return step_s < _SLOWEST_STEP_S and rough_m < _ROUGHEST_M


def is_in_room(track: Track) -> bool:
    room = Room()
    for fix in () if "latitude" in track else Fixes().push(track):
        room.watch(fix)
        if room.left:
            return False
    return room.entered


class IndoorStream(Protocol):
    @property
    def fixes(self) -> Fixes: ...

    def push_fix(self, fix: Fix) -> list[Announcement]: ...

    def close(self) -> list[Announcement]: ...


class AnyVehicleStream(Stream):
    """A fixed-wing stream, with a quadrotor's beside it for as long as the track could be in a room.

    The quadrotor's is heard from when that is plain. If the vehicle flies off after all, what it said is withdrawn.
    """

    def __init__(self, winged: Stream, indoor: IndoorStream) -> None:
        self._winged, self._indoor, self._room = winged, indoor, Room()
        self._standing: dict[int, Announcement] = {}

    def push(self, chunk: Track) -> list[Announcement]:
        winged, room, said = self._winged.push(chunk), self._room, []
        if room.left or "latitude" in chunk:
            return winged
        flown_off_s = winged[0].at_s if winged else math.inf
        for fix in self._indoor.fixes.push(chunk):
            if fix.arrival_s >= flown_off_s:
                break
            entered = room.entered
            room.watch(fix)
            if room.left:
                return said + self._withdrawn(fix.arrival_s, entered) + winged
            if room.entered and not entered:
                said += self._caught_up(fix.arrival_s)
            said += self._heard(self._indoor.push_fix(fix))
        return said + self._withdrawn(flown_off_s, room.entered) + winged if winged else said

    def close(self) -> list[Announcement]:
        winged = self._winged.close()
        if self._room.left:
            return winged
        return (
            self._withdrawn(winged[0].at_s, self._room.entered) + winged
            if winged
            else self._heard(self._indoor.close())
        )

    def _heard(self, announcements: list[Announcement]) -> list[Announcement]:
        announcements = [said._replace(id=-1 - said.id) for said in announcements]  # apart from the other stream's
        for said in announcements:
            self._standing[said.id] = said
            if said.event == "withdrawn":
                del self._standing[said.id]
        return announcements if self._room.entered else []

    def _caught_up(self, at_s: float) -> list[Announcement]:
        standing = [said._replace(at_s=at_s) for said in self._standing.values()]
        return [said._replace(event="opened") for said in standing] + [
            said for said in standing if said.event == "closed"
        ]

    def _withdrawn(self, at_s: float, was_heard: bool) -> list[Announcement]:
        self._room.left = True
        return [said._replace(event="withdrawn", at_s=at_s) for said in self._standing.values() if was_heard]
