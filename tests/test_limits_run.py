"""Alerts through `run` and `generate`: conditions and expectations."""

import pytest

import simharness
from simharness.errors import InputError
from simharness.recording.reading import open_recording
from simharness.scenario import Turn

SCENARIO = {
    "vehicle": "c172",
    "sensor": "ahrs",
    "limits": {"turn": {"bank": {"max": "30 deg"}}},
    "steps": [
        {"straight": {"duration": "20 s"}},
        Turn(direction="left", bank="45 deg").until(alert="turn.bank"),
        {"if": {"alert": "any"}, "then": [{"climb": {"by": "100 ft"}}]},
    ],
}


def checks(folder, **changes):
    result = simharness.run(SCENARIO | changes, backend="synthetic", out=folder / "out", overwrite=True)
    return result, {check.name: (check.value, check.met) for check in result.checks}


def test_a_run_branches_on_an_alert_and_counts_it(tmp_path):
    result, found = checks(tmp_path, expect={"alerts": {"max": 0}, "alerts.turn.bank": {"min": 1}})
    assert found == {"alerts": (1, False), "alerts.turn.bank": (1, True)}
    assert [step.outcome for step in result.flight.steps] == ["done", "alerted", "done"]


def test_no_alerts_is_not_met_by_a_limit_that_went_unchecked(tmp_path):
    blind = {"sensor": "gnss", "limits": {"always": {"pitch": {"max": "20 deg"}}}, "steps": SCENARIO["steps"][:1]}
    assert checks(tmp_path, **blind, expect={"alerts": {"max": 0}})[1] == {"alerts": (None, False)}
    assert checks(tmp_path, **blind, expect={"alerts": {"max": 0}, "unchecked_limits": {"max": 1}})[0].passed


def test_a_count_of_alerts_needs_limits(tmp_path):
    with pytest.raises(InputError, match="needs 'limits'"):
        checks(tmp_path, limits=None, steps=["orbit"], expect={"alerts": {"max": 0}})


def test_generated_flights_are_watched(tmp_path):
    steps = [{"turn": {"direction": "left", "bank": "45 deg", "angle": "180 deg"}}]
    simharness.generate(
        SCENARIO | {"steps": steps}, flights=1, out=tmp_path / "set", backend="synthetic", recognizer="rules", workers=1
    )
    (flight,) = open_recording(tmp_path / "set").flights()
    assert [event.kind for event in flight.events].count("alert") == 1
