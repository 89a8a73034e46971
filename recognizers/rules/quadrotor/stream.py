"""One quadrotor flight's way through the rules: samples, fixes, motion, spans, announcements."""

from itertools import count

from recognizers.contract import Announcement, Stream, Track
from recognizers.ledger import Ledger, Span
from recognizers.room_fixes import Fix, Fixes
from recognizers.rules.quadrotor.motion import Speedometer, Steadier
from recognizers.rules.quadrotor.patterns import Patterns
from recognizers.rules.quadrotor.states import Slopes, Turns
from recognizers.vocabulary import TIERS

_WORTH_SAYING_S = 2.0
_STANDING_M = 0.15  # a track that begins within this of altitude 0 begins on the floor
_TOUCHDOWN_M, _LIFT_OFF_M, _BELOW_FLOOR_M = 0.03, 0.05, 0.3


class QuadrotorStream(Stream):
    def __init__(self) -> None:
        self.fixes = Fixes()
        ids = count()
        self._ledgers = [Ledger(tier, ids, tier == "pattern", _WORTH_SAYING_S) for tier in TIERS]
        self._floor_m: float | None = None
        self._on_ground = False
        self._stretch: _Stretch | None = None

    def push(self, chunk: Track) -> list[Announcement]:
        return [said for fix in self.fixes.push(chunk) for said in self.push_fix(fix)]

    def push_fix(self, fix: Fix) -> list[Announcement]:
        was_on_ground, self._on_ground = self._on_ground, self._is_on_ground(fix.place_m[2])
        said = self._end(fix.arrival_s, not fix.after_gap) if fix.after_gap or self._on_ground else []
        if not self._on_ground:
            self._stretch = self._stretch or _Stretch(fix.time_s, was_on_ground and not fix.after_gap)
            said += self._announce(self._stretch.follow(fix), fix.arrival_s)
        return said

    def close(self) -> list[Announcement]:
        return self._end(self.fixes.latest_s, touches_down=False)

    def _is_on_ground(self, altitude_m: float) -> bool:
        if not self.fixes.has_altitude:
            return False
        if self._floor_m is None:
            self._floor_m = altitude_m if abs(altitude_m) < _STANDING_M else 0.0
        return -_BELOW_FLOOR_M < altitude_m - self._floor_m < (_LIFT_OFF_M if self._on_ground else _TOUCHDOWN_M)

    def _end(self, at_s: float, touches_down: bool) -> list[Announcement]:
        stretch, self._stretch = self._stretch, None
        return self._announce(stretch.end(touches_down), at_s) if stretch else []

    def _announce(self, tiers: list[list[Span]], at_s: float) -> list[Announcement]:
        if not self.fixes.has_altitude:
            tiers = [[], *tiers[1:]]
        return [said for ledger, spans in zip(self._ledgers, tiers, strict=True) for said in ledger.update(spans, at_s)]


class _Stretch:
    """An unbroken time in the air. It gives the vertical, lateral and pattern spans that have not been closed."""

    def __init__(self, start_s: float, lifts_off: bool) -> None:
        self._slopes, self._turns, self._patterns = Slopes(start_s), Turns(), Patterns(start_s, lifts_off)
        self._steadier, self._speedometers = Steadier(), (Speedometer(), Speedometer())
        self._states: list[list[Span]] = [[], []]
        self._end_s = start_s

    def follow(self, fix: Fix) -> list[list[Span]]:
        self._end_s = fix.time_s
        now = self._speedometers[0].follow(fix)
        steady_fix = self._steadier.follow(fix, now)
        steady = self._speedometers[1].follow(steady_fix)
        if not now or not steady:
            return [[], [], []]
        self._states = [self._slopes.follow(now), self._turns.follow(steady)]
        return [*self._states, self._patterns.follow(now, steady_fix, steady)]

    def end(self, touches_down: bool) -> list[list[Span]]:
        end_s = self._end_s
        states = [[span._replace(end_s=end_s) for span in spans if not span.closed] for spans in self._states]
        tiers = [*states, self._patterns.end(end_s, touches_down)]
        return [[span._replace(closed=True) for span in spans] for spans in tiers]
