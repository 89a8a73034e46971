"""Hold a flight's scores against its scenario's `expect`."""

from collections.abc import Sequence

from simharness.errors import suggestion
from simharness.limits.rules import ANY, names_for
from simharness.recording.tables import Flight, FlownStep
from simharness.report import Check
from simharness.scenario.schema import Scenario
from simharness.scoring import Scores, figure, figure_names

_STEP_COUNTS = {"failed_steps": "failed", "timeouts": "timed_out"}
_ALERTS, _UNCHECKED = "alerts", "unchecked_limits"


def require_known_figures(scenario: Scenario, labels: Sequence[str], further: Sequence[str] = ()) -> None:
    known = [*figure_names(labels), *_STEP_COUNTS, *further]
    if scenario.limits:
        known += [
            _ALERTS,
            _UNCHECKED,
            *(f"{_ALERTS}.{name}" for each in scenario.limits.limits() for name in names_for(each)),
        ]
    for name in scenario.expect:
        if name.partition(".")[0] in (_ALERTS, _UNCHECKED) and not scenario.limits:
            raise scenario.document.mistake(("expect", name), f"'{name}' needs 'limits' in the scenario.")
        if name not in known:
            advice = suggestion(name, known if "." in name else [each for each in known if "." not in each])
            raise scenario.document.mistake(("expect", name), f"'{name}' is not a score of this recognizer. {advice}")


def check_expectations(
    scenario: Scenario, scores: Scores, steps: Sequence[FlownStep], flights: Sequence[Flight] = ()
) -> list[Check]:
    """A score that could not be measured, such as the delay when nothing was found, misses its limits."""
    checks = []
    for name, limits in scenario.expect.items():
        value: float | None
        if name in _STEP_COUNTS:
            value = sum(step.outcome == _STEP_COUNTS[name] for step in steps)
        elif name.partition(".")[0] in (_ALERTS, _UNCHECKED):
            value = _about_limits(name, scenario, flights)
        else:
            value = figure(scores, name)
        met = (
            value is not None
            and (limits.min is None or value >= limits.min)
            and (limits.max is None or value <= limits.max)
        )
        checks.append(Check(name, value, limits.min, limits.max, met))
    return checks


def _about_limits(name: str, scenario: Scenario, flights: Sequence[Flight]) -> int | None:
    """An unchecked limit may hide alerts, so a count does not pass for a most unless `expect` allows for that."""
    if not (inspections := [flight.limits for flight in flights if flight.limits]):
        return None
    unchecked = {limit for each in inspections for limit in each.unchecked}
    if name == _UNCHECKED:
        return len(unchecked)
    asked, most = name.partition(".")[2] or ANY, scenario.expect[name].max
    count = sum(asked in names_for(alert.limit) for each in inspections for alert in each.alerts)
    hidden = _UNCHECKED not in scenario.expect and any(asked in names_for(limit) for limit in unchecked)
    return None if hidden and most is not None and count <= most else count
