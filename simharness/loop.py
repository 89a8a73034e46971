"""The closed loop: pilots fly, sensors measure, recognizers answer, and the answers steer."""

import math
import signal
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from recognizers.contract import Announcement, Recognizer, Track
from recognizers.guard import GuardedStream, declared_labels, guarded_hindsight
from recognizers.vocabulary import Segment
from simharness.backends.contract import Backend
from simharness.backends.live import LiveBackend
from simharness.backends.synthetic import Synthetic
from simharness.errors import RigError, blaming
from simharness.guidance.contract import Status
from simharness.guidance.hearing import DECISION_S
from simharness.guidance.pilot import ScriptedPilot
from simharness.guidance.scripted import scripted_pilot
from simharness.labels import label_flight
from simharness.labels.steps import judge_steps, without_rejected
from simharness.limits.results import SUMMARY, summary
from simharness.recording.tables import PROPOSED, Event, Flight, FlightOutcome, News, Setting, joined
from simharness.scenario.compiler import rehearse
from simharness.scenario.plan import Plan, draw
from simharness.scenario.schema import load_scenario
from simharness.sensors.cameras.film import Film
from simharness.sensors.measuring import Sensor
from simharness.vehicles.state import States, concatenated, telemetry

if TYPE_CHECKING:
    from simharness.limits.watch import Watch

_WARM_UP_S = 600.0

Subscriber = Callable[[News], None]


class Sortie:
    """One vehicle in the loop, with its pilot, its sensor and, optionally, a recognizer."""

    def __init__(
        self,
        plan: Plan,
        backend: Backend,
        recognizer: Recognizer | None = None,
        recognizer_name: str = "",
        new_pilot: Callable[[Plan], ScriptedPilot] = scripted_pilot,
    ) -> None:
        self.plan, self.backend, self.recognizer = plan, backend, recognizer
        self.stream: GuardedStream | None = None
        self.film: Film | None = None
        self.listener = self  # whose pilot hears what the recognizer says of this vehicle
        self._recognizer_name, self._new_pilot = recognizer_name, new_pilot
        self._unreported: list[States] = []
        self._steps_reported = 0
        self._telemetry: list[Track] = []
        self._observations: list[Track] = []
        self._announcements: list[Announcement] = []
        self._events: list[Event] = []
        self._watch = _watch_over(plan, recognizer)

    @property
    def reads_frames(self) -> bool:
        return bool(self.recognizer and self.recognizer.frames)

    def start(self) -> None:
        with blaming("The backend"):
            planned, self.plan = self.plan, self.backend.prepare(self.plan)
        plan = self.plan
        if plan is not planned:
            rehearse(plan)
        self.pilot, self._sensor = self._new_pilot(plan), Sensor(plan)
        self.setting = Setting(
            flight=plan.name,
            scenario=plan.scenario.name,
            seed=plan.seed,
            vehicle=plan.vehicle.name,
            kind=plan.vehicle.kind,
            backend=self.backend.name,
            sensor=plan.sensor.type,
            recognizer=self._recognizer_name,
            draws=plan.draws,
            pilot=self.pilot.name,
            label_origin=PROPOSED if self.pilot.free and self.recognizer else "flown",
            number=plan.index,
        )
        if self.recognizer:
            with blaming("The recognizer"):
                self.stream = GuardedStream(self.recognizer, plan.vehicle.kind)
                if self.backend.live:
                    warm_up(self.recognizer, plan)
        if self._watch and self.backend.live:
            _warm_up_limits()
        with blaming("The backend"):
            self._unreported.append(self.backend.start(plan, self.pilot.guidance))

    def advance(self, until_s: float, publish: Subscriber) -> None:
        pilot = self.pilot
        try:
            while not pilot.done and pilot.time_s < until_s:
                if pilot.guidance.status == Status.FLYING:
                    next_tick_s = (math.floor(pilot.time_s / DECISION_S) + 1) * DECISION_S
                    with blaming("The backend"):
                        states = self.backend.advance(min(until_s, next_tick_s) if pilot.waiting else until_s)
                    self._unreported.append(states)
                if pilot.needs_news or self.backend.live:
                    self._report(publish)
                pilot.decide()
        finally:
            self._report(publish)
        if pilot.done and self.stream:
            with blaming("The recognizer"):
                last_words = self.stream.close()
            self._announce(last_words, publish)

    def flight(self, outcome: FlightOutcome = "completed", reason: str = "") -> Flight:
        """Let go of the rig, and give what has been flown, with its labels."""
        self.backend.close()
        if (
            isinstance(self.backend, LiveBackend)
            and outcome != "completed"
            and len(rest := self.backend.relay.leftovers())
        ):
            self._telemetry.append(telemetry(rest))  # such as the landing that closing it flew
        if outcome != "completed":
            self.pilot.abandon(reason)
        flown, seen, steps = joined(self._telemetry), joined(self._observations), self.pilot.steps
        events = self._events + self.backend.take_events()
        flight = Flight(self.setting, flown, seen, self._announcements, steps, [], outcome, reason, events)
        if self._watch:
            flight.limits, end_s = self._watch.close(), flight.span_s[1]
            events += [alert.event(flight.name) for alert in flight.limits.alerts]
            events.append(Event(flight.name, "note", end_s, end_s, detail=SUMMARY + summary([flight.limits])))
        events.sort(key=lambda event: event.start_s)
        return labelled(flight, self.recognizer)

    def _report(self, publish: Subscriber) -> None:
        """Samples go out before the recognizer sees them, so that it cannot lose them."""
        chunks, self._unreported = self._unreported, []
        states = chunks[0] if len(chunks) == 1 else concatenated([self.pilot.guidance.state[:0], *chunks])
        steps, self._steps_reported = self.pilot.steps[self._steps_reported :], len(self.pilot.steps)
        if events := self.backend.take_events():
            self._events += events
            self.pilot.notice(events)
        if not len(states):
            publish(News(self.setting.flight, steps=steps, events=events))
            return
        flown, seen = telemetry(states), self._sensor.observe(states)
        self._telemetry.append(flown)
        self._observations.append(seen)
        publish(News(self.setting.flight, flown, seen, steps=steps, events=events))
        if self._watch:
            self._watch.push(seen)
        if not self.reads_frames and len(seen["time_s"]):
            self._recognize({name: column.copy() for name, column in seen.items()}, publish)
        for frames in self.film.roll(states) if self.film else ():
            self._recognize(frames, publish)
        if self._watch and (alerts := self._watch.advance(float(states["time_s"][-1]))):
            self.pilot.hearing.alerts += alerts
            publish(News(self.setting.flight, events=[alert.event(self.setting.flight) for alert in alerts]))

    def _recognize(self, chunk: Track, publish: Subscriber) -> None:
        if self.stream:
            with blaming("The recognizer"):
                announcements = self.stream.push(chunk)
            self._announce(announcements, publish)

    def _announce(self, announcements: list[Announcement], publish: Subscriber) -> None:
        if announcements:
            self._announcements += announcements
            self.listener.pilot.hearing.add(announcements)
            if self._watch:
                self._watch.hear(announcements)
            publish(News(self.setting.flight, announcements=announcements))


class Loop:
    """Moves its sorties on one clock. Enter it to start them, then call `step` until it is `done`."""

    def __init__(self, sorties: Sequence[Sortie], block_s: int = 120) -> None:
        self.sorties = sorties
        self.block_s = block_s
        self.subscribers: list[Subscriber] = []
        self.time_s = 0.0
        self._exits = ExitStack()

    def __enter__(self) -> Self:
        try:
            for sortie in self.sorties:
                sortie.start()
                self._exits.callback(sortie.pilot.close)
            if all(sortie.pilot.free for sortie in self.sorties):
                self._finish_on_interrupt()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        with self._exits:
            for sortie in self.sorties:
                sortie.backend.close()

    @property
    def done(self) -> bool:
        return all(sortie.pilot.done for sortie in self.sorties)

    def step(self) -> None:
        """Advance by one block. Its length changes how often subscribers hear, and nothing about the flights."""
        self.time_s += self.block_s
        for sortie in self.sorties:
            if not sortie.pilot.done:
                sortie.advance(self.time_s, self._publish)

    def _finish_on_interrupt(self) -> None:
        """Ctrl-C is how a free flight ends, so it waits for a tidy moment. A second one interrupts as usual."""

        def finish(*_: object) -> None:
            signal.signal(signal.SIGINT, usual)
            for sortie in self.sorties:
                sortie.pilot.ask_to_finish()

        if threading.current_thread() is threading.main_thread():
            usual = signal.signal(signal.SIGINT, finish)
            self._exits.callback(signal.signal, signal.SIGINT, usual)

    def _publish(self, news: News) -> None:
        for subscriber in self.subscribers:
            subscriber(news)


def _watch_over(plan: Plan, recognizer: Recognizer | None) -> "Watch | None":
    if not (rules := plan.scenario.limits):
        return None
    from simharness.limits.inspector import require_known_maneuvers  # these load kernels
    from simharness.limits.watch import Watch

    labels = declared_labels(recognizer) if recognizer else ()
    if recognizer:
        require_known_maneuvers(rules, labels, plan.scenario.document)
    return Watch(rules, labels, plan.vehicle.kind)


def _warm_up_limits() -> None:
    """As `warm_up` does for the recognizer."""
    made_up = {"limits": {"always": {"airspeed": {"max": "0 kt"}}}, "steps": [{"straight": {"duration": "20 s"}}]}
    sortie = Sortie(draw(load_scenario({"vehicle": "c172", **made_up})), Synthetic())
    sortie.start()
    sortie.advance(_WARM_UP_S, lambda _: None)


def warm_up(recognizer: Recognizer, plan: Plan) -> None:
    """First calls compile and load. They happen now, on a made-up flight, so that the real one does not wait."""
    if recognizer.frames:
        blank: dict[str, Any] = {"time_s": np.arange(10) / 30, "image": np.zeros((10, 480, 640, 3), np.uint8)}
        stream = recognizer.open(plan.vehicle.kind)
        stream.push(blank)
        stream.close()
        return
    steps = (
        ["takeoff", "v_shape", "hover", "figure_eight"] if plan.is_quadrotor else [{"straight": {"duration": "1 min"}}]
    )
    made_up = draw(load_scenario({"vehicle": plan.vehicle, "steps": steps}))
    sortie = Sortie(replace(made_up, sensor=plan.sensor), Synthetic(), recognizer)
    sortie.start()
    sortie.advance(_WARM_UP_S, lambda _: None)


def labelled(flight: Flight, recognizer: Recognizer | None = None) -> Flight:
    """Measure the flight's labels, and mark the steps that they show did not come off."""
    if flight.setting.label_origin == PROPOSED:
        flight.labels = _proposals(flight, recognizer)
    elif flight.telemetry:
        flight.labels = label_flight(flight.telemetry, flight.kind, flight.name)
        flight.steps = judge_steps(flight.steps, flight.labels)
        flight.labels = without_rejected(flight.labels, flight.steps)
    return flight


def _proposals(flight: Flight, recognizer: Recognizer | None) -> list[Segment]:
    """What it said live must do where the recognizer is gone or fails, since a person's flight cannot be had again."""
    found = flight.detections
    if recognizer and not recognizer.frames and len(flight.observations.get("time_s", ())):
        with suppress(RigError), blaming("The recognizer"):
            found = guarded_hindsight(recognizer, flight.observations, flight.kind)
    return [segment._replace(flight=flight.name, detected_s=None) for segment in found]
