"""What a pilot knows of the recognizer's answers, and of alerts."""

import math
from collections.abc import Sequence

from recognizers.contract import Announcement
from recognizers.vocabulary import matches
from simharness.limits.results import Alert
from simharness.limits.rules import names_for

DECISION_S = 1.0
_CARRY_OVER_S = 10.0  # longer than a recognizer overruns the end of a maneuver


class Hearing:
    """What the recognizer had announced by a decision tick."""

    def __init__(self) -> None:
        self._unheard: list[Announcement] = []
        self._standing: dict[int, tuple[Announcement, float]] = {}
        self.alerts: list[Alert] = []  # each is given only once it has been raised

    def add(self, announcements: Sequence[Announcement]) -> None:
        self._unheard += announcements

    def alert(self, name: str | None, since_s: float) -> Alert | None:
        """The first of this name that was raised after `since_s`."""
        named = (each for each in self.alerts if name in names_for(each.limit))
        return next((each for each in named if (each.raised_s or 0.0) > since_s), None)

    def recognized(self, label: str | None, since_s: float, now_s: float) -> bool:
        """Whether the label was given after `since_s`, or to a segment that went on well past it, or is still open.

        Being open is not enough for a pattern, which may stay so long after it ended.
        """
        self._catch_up(now_s)
        return any(
            named_s > since_s
            or said.end_s > since_s + _CARRY_OVER_S
            or (said.event != "closed" and said.tier != "pattern")
            for said, named_s in self._standing.values()
            if label and matches(said.label, label)
        )

    def standing(self, now_s: float) -> list[Announcement]:
        """The last word on each segment, in order of start."""
        self._catch_up(now_s)
        return sorted((said for said, _ in self._standing.values()), key=lambda said: said.start_s)

    def _catch_up(self, now_s: float) -> None:
        tick_s = math.floor(now_s / DECISION_S) * DECISION_S
        for said in self._unheard:
            if said.at_s > tick_s:
                continue
            before, named_s = self._standing.pop(said.id, (said, said.at_s))
            if said.event != "withdrawn":
                self._standing[said.id] = (said, named_s if before.label == said.label else said.at_s)
        self._unheard = [said for said in self._unheard if said.at_s > tick_s]
