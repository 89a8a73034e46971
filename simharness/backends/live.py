"""What backends that run against a clock have in common: a control thread that nothing else can stall."""

import bisect
import math
import threading
from abc import abstractmethod
from array import array

import numpy as np

from simharness.backends.contract import Backend
from simharness.errors import RigError
from simharness.guidance.contract import Guidance, Status
from simharness.recording.tables import Event
from simharness.scenario.plan import Plan
from simharness.vehicles.state import States

_REPORT_EVERY_S = 0.2  # of the wall clock: how much a kill can take
_FIRST_SAMPLE_S = 30.0
_THREAD_ENDS_S = 30.0


class LiveBackend(Backend):
    """`prepare` sets `self.relay` and calls `launch`. The thread then calls `tick` until `close`."""

    live = True
    deterministic = False
    relay: "Relay"
    _thread: threading.Thread | None = None

    @abstractmethod
    def tick(self) -> None:
        """Wait a moment for the next state. Give it to `relay.steer`, act on the setpoints, and `relay.record` it."""

    def release(self) -> None:
        """Give the rig back. Called once the thread has stopped, and safe to call twice or without `prepare`."""

    def show(self, text: str) -> None:
        """Put a cue in front of the person who flies, if the rig can."""

    def launch(self) -> None:
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name=self.name, daemon=True)
        self._thread.start()

    def start(self, plan: Plan, guidance: Guidance) -> States:
        return self.relay.begin(plan.name, guidance)

    def advance(self, until_s: float) -> States:
        return self.relay.advance(until_s)

    def take_events(self) -> list[Event]:
        return self.relay.take_events() if hasattr(self, "relay") else []

    def close(self) -> None:
        try:
            if self._thread:
                self._stopping.set()
                self._thread.join(_THREAD_ENDS_S)
        finally:
            self.release()

    def _run(self) -> None:
        try:
            while not self._stopping.is_set():
                self.tick()
        except (Exception, KeyboardInterrupt) as error:  # a backend may hold Ctrl-C back until it has landed
            self.relay.fail(error)


class Relay:
    """Passes legs from the loop to the control thread, and samples back.

    The thread has a guidance of its own, on the rig's clock, and holds the vehicle steady whenever it has no legs.
    """

    def __init__(self, guidance: Guidance) -> None:
        self.guidance = guidance
        self._changed = threading.Condition()
        self._pilots: Guidance | None = None
        self._flight = ""
        self._legs_given: object = None
        self._stopped: Status | None = Status.FINISHED
        self._until_s = math.inf
        self._origin_s: float | None = None
        self._samples: list[States] = []
        self._events: list[Event] = []
        self._error: BaseException | None = None
        self._wall_s, self._rig_s = array("d"), array("d")
        guidance.steer(1.0)  # compiled before it is in a hurry

    @property
    def begun(self) -> bool:
        """Whether samples are wanted yet."""
        return self._pilots is not None

    def steer(self, state: States, tick_s: float) -> None:
        """Bring `guidance.law`'s setpoints up to date."""
        own = self.guidance
        with self._changed:
            own.state[:] = state
            if not own.steer(tick_s):
                self._stopped = self._stopped or own.status
                own.hold()
                own.steer(tick_s)
                self._changed.notify()
            elif state["time_s"][0] >= self._until_s:
                self._changed.notify()

    def watch(self, state: States) -> None:
        """In place of `steer`, while the backend flies the vehicle by itself."""
        with self._changed:
            self.guidance.state[:] = state

    def record(self, sample: States) -> None:
        """The first sample after `begin` is time 0."""
        with self._changed:
            if self._pilots:
                self._samples.append(sample.copy())
                if self._origin_s is None:
                    self._origin_s = float(sample["time_s"][0])
                    self._changed.notify()

    def clock(self, wall_s: float, rig_s: float) -> None:
        """The rig's clock read this at that `time.monotonic()`."""
        with self._changed:
            if not self._wall_s or wall_s >= self._wall_s[-1]:
                self._wall_s.append(wall_s)
                self._rig_s.append(rig_s)

    def note(self, event: Event) -> None:
        """Its times are on the rig's clock. What happened before the flight is dropped, except notes."""
        with self._changed:
            if self._origin_s is not None or event.kind == "note":
                self._events.append(event)

    def fail(self, error: BaseException) -> None:
        with self._changed:
            self._error = error
            self._changed.notify()

    def begin(self, flight: str, pilots: Guidance) -> States:
        with self._changed:
            self._flight, self._pilots, self._legs_given = flight, pilots, pilots.legs
            if not self._changed.wait_for(lambda: self._samples or self._error, _FIRST_SAMPLE_S):
                raise RigError(f"No sample came in {_FIRST_SAMPLE_S:.0f} s. Is the simulator paused?")
            return self._hand_over()

    def advance(self, until_s: float) -> States:
        assert self._pilots and self._origin_s is not None
        with self._changed:
            if self._pilots.legs is not self._legs_given and self._stopped not in (Status.CRASHED, Status.DIVERGED):
                self._legs_given, self._stopped = self._pilots.legs, None
                self.guidance.take_orders(self._pilots)
            self._until_s = self._origin_s + until_s
            self._changed.wait_for(
                lambda: self._stopped or self._error or self.guidance.state["time_s"][0] >= self._until_s,
                _REPORT_EVERY_S,
            )
            return self._hand_over()

    def take_events(self) -> list[Event]:
        with self._changed:
            events, self._events = self._events, []
        origin_s = math.inf if self._origin_s is None else self._origin_s
        return [
            each._replace(
                flight=self._flight, start_s=max(0.0, each.start_s - origin_s), end_s=max(0.0, each.end_s - origin_s)
            )
            for each in events
        ]

    def leftovers(self) -> States:
        """The samples that `advance` has not given, such as those of a landing that `close` flew."""
        with self._changed:
            return self._hand_over() if self._samples else self.guidance.state[:0].copy()

    def flight_time_s(self, wall_s: float) -> float | None:
        """The flight's clock at a `time.monotonic()`; None until the rig has got that far."""
        with self._changed:
            after = bisect.bisect_left(self._wall_s, wall_s)
            if self._origin_s is None or after == len(self._wall_s):
                return None
            around = slice(max(0, after - 1), after + 1)
            return float(np.interp(wall_s, self._wall_s[around], self._rig_s[around], left=-math.inf)) - self._origin_s

    def _hand_over(self) -> States:
        """An error waits until the samples before it have been taken."""
        if self._error and not self._samples:
            raise self._error
        assert self._pilots
        samples, self._samples = np.concatenate([self.guidance.state[:0], *self._samples]), []
        samples["time_s"] -= self._origin_s
        self._pilots.state[:], self._pilots.law[:] = self.guidance.state, self.guidance.law
        self._pilots.state["time_s"] -= self._origin_s
        self._pilots.law["status"] = self._stopped or Status.FLYING
        return samples
