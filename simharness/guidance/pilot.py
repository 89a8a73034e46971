"""The scripted pilot: walks a plan, hands each step's legs to the law, and acts on what the recognizer says."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

from simharness.documents.units import shown
from simharness.errors import RigError
from simharness.guidance.contract import Guidance, Status
from simharness.guidance.hearing import Hearing
from simharness.limits.rules import ANY
from simharness.recording.tables import Event, FlownStep, StepOutcome
from simharness.scenario.plan import Branch, Plan, Task
from simharness.scenario.recovery import ends_the_flight, may_break_off, may_recover_after, recovery_of
from simharness.scenario.route import UnflyableError


def free_step(plan: Plan) -> Task | None:
    return next((step for step in plan.walk() if isinstance(step, Task) and step.maneuver.key == "free"), None)


class ScriptedPilot(ABC):
    name = "script"

    def __init__(self, plan: Plan, guidance: Guidance) -> None:
        self.plan = plan
        self.guidance = guidance
        self.hearing = Hearing()
        self.steps: list[FlownStep] = []
        self.done = False
        self.free = free_step(plan) is not None
        self._recovery, self._recovering, self._recovered_s = recovery_of(plan), False, 0.0
        self._tasks = self._with_recoveries(self._walk(plan.steps))
        self._branches = bool(self._recovery) or any(isinstance(step, Branch) for step in plan.walk())
        self._current: Task | None = None
        self._start_s = 0.0
        self._ending: tuple[StepOutcome, str] | None = None

    @property
    def time_s(self) -> float:
        return float(self.guidance.state["time_s"][0])

    @property
    def waiting(self) -> bool:
        """Whether the next decision tick may change the flight."""
        task = self._current
        return bool(task and (task.until or self._yields_to_recovery(task)) and not self._ending)

    @property
    def needs_news(self) -> bool:
        """Whether `decide` may ask what the recognizer has said."""
        return self.waiting or self._branches

    def decide(self) -> None:
        """Call whenever the law has stopped, and on every decision tick while waiting."""
        status = self.guidance.status
        self._require_flying()
        if status == Status.FLYING:
            self._check_until()
        elif status == Status.OVERDUE and not self._ending:
            self._cut_short("failed", "It took more than three times as long as it should.")
        else:
            self._finish_step()
            self._begin_step()

    def notice(self, events: Sequence[Event]) -> None:  # noqa: B027 (optional)
        """What has happened to a live flight."""

    def abandon(self, reason: str) -> None:
        self._ending = ("failed", reason)
        self._finish_step()
        self.done = True

    def ask_to_finish(self) -> None:  # noqa: B027 (optional)
        """End a free flight at the next decision. A signal handler may call it."""

    def close(self) -> None:  # noqa: B027 (optional)
        """The flight is over, however it ended."""

    @abstractmethod
    def _begin(self, task: Task) -> None:
        """Give the guidance this step's legs, or raise UnflyableError."""

    @abstractmethod
    def _break_off(self, task: Task) -> None:
        """Bring the step to an end as soon as is tidy."""

    @abstractmethod
    def _conclude(self, task: Task) -> tuple[StepOutcome, str]:
        """Note where the step has left the vehicle, and say how it went."""

    def _require_flying(self) -> None:
        if self.guidance.status == Status.DIVERGED:
            raise RigError(f"The simulator's state stopped being a number at {self.time_s:.1f} s.")
        if self.guidance.status == Status.CRASHED:
            raise RigError(f"The {self.plan.vehicle.name} hit the ground at {self.time_s:.1f} s.")

    def _walk(self, steps: Sequence[Task | Branch]) -> Iterator[Task]:
        for step in steps:
            if isinstance(step, Task):
                yield step
                continue
            since_s = self.time_s - step.condition.within if step.condition.within else self._start_s
            recognized = self.hearing.recognized(step.condition.recognized, since_s, self.time_s)
            met = recognized or self.hearing.alert(step.condition.alert, since_s)
            yield from self._walk(step.then if met else step.otherwise)

    def _with_recoveries(self, tasks: Iterator[Task]) -> Iterator[Task]:
        """Alerts during a recovery do not start another."""
        for task in tasks:
            yield task
            if self._recovery and may_recover_after(task) and self.hearing.alert(ANY, self._recovered_s):
                self._recovering, began_s = True, self._start_s
                yield from self._recovery
                if ends_the_flight(self._recovery):
                    return
                # An `if` that follows still asks about the step before it.
                self._recovering, self._recovered_s, self._start_s = False, self.time_s, began_s

    def _yields_to_recovery(self, task: Task) -> bool:
        return bool(self._recovery) and not self._recovering and may_break_off(self.plan, task)

    def _begin_step(self) -> None:
        for task in self._tasks:
            self._start_s, self._ending = self.time_s, None
            try:
                self._begin(task)
            except UnflyableError as refusal:  # an earlier step went otherwise than rehearsed
                self._log(task, "failed", str(refusal))
                continue
            self._current = task
            return
        self.done = True

    def _check_until(self) -> None:
        if self.waiting and self._current and (ending := self._until_ending(self._current)):
            self._cut_short(*ending)

    def _until_ending(self, task: Task) -> tuple[StepOutcome, str] | None:
        until = task.until
        if alerted := self._alerted(task):
            return alerted
        if until and self.hearing.recognized(until.recognized, self._start_s, self.time_s):
            return "recognized", ""
        if until and self.time_s - self._start_s >= until.timeout:
            awaited = f"{until.recognized} was recognized" if until.recognized else "alert was raised"
            return "timed_out", f"No {awaited} in {shown(until.timeout, 'duration')}."
        return None

    def _alerted(self, task: Task) -> tuple[StepOutcome, str] | None:
        alert = self.hearing.alert(task.until.alert, self._start_s) if task.until else None
        if not alert and self._yields_to_recovery(task):
            alert = self.hearing.alert(ANY, self._recovered_s)
        return ("alerted", f"{alert.limit} was {alert.flown}, allowed {alert.allowed}.") if alert else None

    def _cut_short(self, outcome: StepOutcome, reason: str) -> None:
        assert self._current
        self._ending = (outcome, reason)
        self._break_off(self._current)

    def _finish_step(self) -> None:
        task, self._current = self._current, None
        if task:
            self._log(task, *self._conclude(task))

    def _until_verdict(self, task: Task) -> tuple[StepOutcome, str]:
        """A step that only guards against an alert is done if none came."""
        label = task.until.recognized if task.until else None
        if label and not self.hearing.recognized(label, self._start_s, self.time_s):
            return "timed_out", f"No {label} was recognized before the step ran out."
        return ("recognized" if label else "done"), ""

    def _log(self, task: Task, outcome: StepOutcome, reason: str) -> None:
        step = FlownStep(
            self.plan.name,
            len(self.steps),
            task.maneuver.key,
            task.describe(),
            self._start_s,
            self.time_s,
            outcome,
            reason,
        )
        self.steps.append(step)
