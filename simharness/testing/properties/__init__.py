"""What should hold of any recognizer of positions: its answers survive changes that leave the maneuvers alone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from recognizers.augmentation import mirrored_label
from recognizers.contract import Recognizer
from recognizers.guard import declared_labels
from recognizers.vocabulary import Segment, tier_of
from simharness.errors import InputError, RigError, needs_extra

with needs_extra("testing"):
    from hypothesis import HealthCheck, Phase, Verbosity, given, settings
    from hypothesis import seed as seeded
    from hypothesis import strategies as st

from simharness.jobs.preflight import RecognizerLike
from simharness.jobs.recognizing import recognized
from simharness.jobs.reporting import flight_view
from simharness.plugins import load_recognizer
from simharness.testing.properties import changes
from simharness.testing.properties.agreement import differences
from simharness.testing.properties.changes import Change
from simharness.testing.strategies import DrawnFlight, DrawnScenario, scenarios

__all__ = ["ALL", "Property", "PropertyError", "dropout", "heading", "mirror", "noise", "place", "sample_rate"]


class PropertyError(AssertionError):
    """The smallest case that was found. `changed` is `scenario` after the change."""

    def __init__(self, finding: str, scenario: DrawnScenario, changed: DrawnScenario) -> None:
        super().__init__(finding, scenario, changed)
        self.scenario, self.changed = scenario, changed

    def __str__(self) -> str:
        again = "" if self.changed == self.scenario else f"\nAfter the change:\n\n{self.changed}"
        return f"{self.args[0]}\n\n{self.scenario}{again}"


@dataclass(frozen=True)
class Property:
    """Call it with a recognizer. It raises PropertyError if it does not hold."""

    changes: Callable[[DrawnScenario], st.SearchStrategy[Change]]

    @property
    def __name__(self) -> str:  # pytest names a parameter by it
        return self.changes.__name__

    def __call__(
        self,
        recognizer: RecognizerLike,
        *,
        vehicles: str | Sequence[str] | None = None,
        labels: str | Sequence[str] | None = None,
        examples: int = 50,
        seed: int = 0,
        tolerance: float = 0.5,
        opposites: Mapping[str, str] | None = None,
    ) -> None:
        """`tolerance` is the share of a maneuver's time in which answers may differ, offline or live.

        `opposites` pairs the recognizer's own labels that a mirror exchanges, if they do not say left and right.
        """
        __tracebackhide__ = True
        if not 0 <= tolerance < 1 or examples < 1:
            raise InputError(
                f"tolerance must be from 0 to under 1 and examples 1 or more, not {tolerance}, {examples}."
            )
        trial = _Trial(load_recognizer(recognizer), tolerance, opposites)
        drawn = scenarios(trial.recognizer, vehicles=vehicles, labels=labels, max_maneuvers=2, clean=True)

        @seeded(seed)
        @settings(
            max_examples=examples,
            database=None,
            deadline=None,
            phases=(Phase.generate, Phase.shrink),
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
            verbosity=Verbosity.quiet,
        )
        @given(drawn.flatmap(lambda scenario: st.tuples(st.just(scenario), self.changes(scenario))))
        def holds(case: tuple[DrawnScenario, Change]) -> None:
            if finding := trial.finding(*case):
                raise PropertyError(finding, case[0], case[1].scenario)

        try:
            holds()
        except PropertyError as error:
            raise error.with_traceback(None) from None  # the case says it all
        if not trial.found_any:
            raise AssertionError(f"The recognizer found nothing in any flight, so {self.__name__} was not tested.")


@dataclass
class _Trial:
    recognizer: Recognizer
    tolerance: float
    opposites: Mapping[str, str] | None
    found_any: bool = False

    def finding(self, scenario: DrawnScenario, change: Change) -> str | None:
        flight, blind_s = DrawnFlight.of(scenario), None
        if change.dropout:
            blind_s = change.dropout.span_s(flight.observations)
            changed = replace(flight, observations=change.dropout(flight.observations))
        else:
            changed = DrawnFlight.of(change.scenario)
        tiers = list(dict.fromkeys(map(tier_of, declared_labels(self.recognizer))))
        for mode, live in (("With hindsight", False), ("Live", True)):
            when = "before any change"
            try:
                before = self._found(flight, live)
                when = f"when the flight {change.words}"
                after = self._found(changed, live)
            except RigError as error:
                return f"{mode}, {when}: {error}"
            if change.mirrors:
                before, after = self._mirrored_back(before, after)
                when += " and its answers are mirrored back"
            if unlike := list(differences(flight, (before, after), tiers, self.tolerance, blind_s)):
                return f"{mode}, {when}: {'; '.join(unlike)}."
        return None

    def _found(self, flight: DrawnFlight, live: bool) -> Sequence[Segment]:
        found = recognized(self.recognizer, flight_view(flight, Path()), live).found
        self.found_any |= bool(found)
        return found

    def _mirrored_back(self, before: Sequence[Segment], after: Sequence[Segment]) -> tuple[list[Segment], ...]:
        """A label whose mirror image the recognizer does not declare says nothing about the mirror."""
        declared = declared_labels(self.recognizer)
        images = {label: image for label in declared if (image := mirrored_label(label, self.opposites)) in declared}
        return (
            [each for each in before if each.label in images],
            [each._replace(label=images[each.label]) for each in after if each.label in images],
        )


mirror = Property(changes.mirror)
place = Property(changes.place)
heading = Property(changes.heading)
sample_rate = Property(changes.sample_rate)
dropout = Property(changes.dropout)
noise = Property(changes.noise)
ALL = (mirror, place, heading, sample_rate, dropout, noise)
