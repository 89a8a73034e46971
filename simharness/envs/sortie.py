"""A sortie whose caller gives the guidance its legs."""

import math
from collections.abc import Sequence

from simharness.guidance.contract import Status
from simharness.guidance.quadrotor_pilot import BATTERY_EMPTY, BATTERY_LOW
from simharness.loop import Sortie, Subscriber
from simharness.recording.tables import Flight, FlightOutcome, FlownStep, News
from simharness.vehicles.state import States, concatenated

_BLOCK_S = 120
MOMENT_S = 0.001


def unheard(news: News) -> None:
    """A subscriber for when nobody listens."""


def fly_out(sortie: Sortie) -> None:
    """To the end of its pilot's steps."""
    while not sortie.pilot.done:
        sortie.advance(math.floor(sortie.pilot.time_s) + _BLOCK_S, unheard)


class AgentSortie(Sortie):
    """Its states pile up as the backend gives them. Sensing and labelling wait until someone asks for the flight."""

    commanded: Sequence[FlownStep] = ()

    @property
    def battery_is_low(self) -> bool:
        return any(event.kind in (BATTERY_LOW, BATTERY_EMPTY) for event in self._events)

    def states(self) -> States:
        return concatenated(self._unreported)

    def fly(self, until_s: float) -> None:
        self._unreported.append(self.backend.advance(until_s))

    def fly_live(self, until_s: float) -> None:
        """However late the caller is, this waits until the control thread has taken up the new legs."""
        guidance = self.pilot.guidance
        while guidance.status == Status.FLYING and (self.pilot.time_s < until_s or guidance.law["leg_s"][0] < 0):
            self.fly(max(until_s, self.pilot.time_s + MOMENT_S))
        self._events += self.backend.take_events()

    def flight(self, outcome: FlightOutcome = "completed", reason: str = "") -> Flight:
        end_s = self.pilot.time_s
        for step in self.commanded:
            if outcome == "completed" or step.end_s <= end_s:
                self.pilot.steps.append(step)
            elif step.start_s <= end_s:
                self.pilot.steps.append(step._replace(end_s=end_s, outcome="failed", reason=reason))
        super()._report(unheard)
        self.setting = self.setting._replace(pilot="agent")
        return super().flight(outcome, reason)

    def _report(self, publish: Subscriber) -> None:
        if self.backend.live:  # its pilot must hear of the battery
            super()._report(publish)
