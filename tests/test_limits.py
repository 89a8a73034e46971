"""Limits and tolerances: their files, logs, and live flights."""

import json
import re

import jsonschema
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import simharness
from recognizers.rules import Rules as RuleRecognizer
from simharness.backends.synthetic import Synthetic
from simharness.cli import app
from simharness.errors import InputError
from simharness.limits.rules import load_rules, shipped_names
from simharness.loop import Loop, Sortie
from simharness.recording.reading import open_recording
from simharness.report import FlightView
from simharness.report.drawable import drawable, origin_of
from simharness.report.scale import scale_of
from simharness.scenario.compiler import rehearse
from simharness.scenario.plan import draw
from simharness.scenario.schema import json_schema, load_scenario

BANK = {"turn": {"bank": {"max": "30 deg"}}}
LEVEL = {"straight": {"duration": "30 s"}}
STEEP = {"turn": {"direction": "left", "bank": "45 deg", "angle": "180 deg"}}
GENTLE = {"turn": {"direction": "right", "bank": "20 deg", "angle": "90 deg"}}
ORBIT = {"orbit": {"direction": "right", "bank": "45 deg"}}


def fly(steps, limits=BANK, block_s=120, **keys):
    plan = draw(load_scenario({"vehicle": "c172", "limits": limits, "steps": steps} | keys))
    rehearse(plan)
    sortie = Sortie(plan, Synthetic(), RuleRecognizer())
    with Loop([sortie], block_s) as loop:
        while not loop.done:
            loop.step()
    return sortie.flight()


def verdicts(inspection):
    return {grade.limit: grade.verdict for grade in inspection.grades}


def log_of(folder, track):
    pd.DataFrame(track).drop(columns="received_s").to_csv(folder / "log.csv", index=False)
    return folder / "log.csv"


def inspect_log(folder, track, limits, **options):
    (inspection,) = simharness.recognize(log_of(folder, track), limits=limits, workers=1, **options).limits.values()
    return inspection


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("turn:\n  bank: {max: 30}", [":2: turn.bank.max", "needs a unit"]),
        ("turn:\n  bank: {max: 30 kt}", [":2:", "not a unit of angle"]),
        ("turn:\n  bnak: {max: 30 deg}", [":2:", "'bank'"]),
        ("turn: {bank: {max: 9 deg}}\norbitt:\n  bank: {max: 30 deg}", [":2:", "'orbit'"]),
        ("bank: {max: 30 deg}", [":1:", "under a maneuver"]),
        ("turn:\n  bank: {within: 5 deg}", [":2:", "'of'"]),
        ("turn:\n  bank: {min: 40 deg, max: 30 deg}", [":2:", "above"]),
        ("turn:\n  roll_out: {max: 30 deg}", [":2:", "'within'"]),
        ("turn:\n  bank:", [":1:", "at least one"]),
        ("- turn", [":1:", "by maneuver"]),
    ],
)
def test_a_mistake_is_told_with_its_line(tmp_path, text, words):
    (tmp_path / "limits.yaml").write_text(text, encoding="utf-8")
    with pytest.raises(InputError) as raised:
        load_rules(tmp_path / "limits.yaml")
    assert all(word in str(raised.value) for word in ["limits.yaml", *words]), raised.value


@pytest.mark.parametrize("name", shipped_names())
def test_shipped_limits_are_stored_in_place_and_fit_the_schema(name):
    scenario = load_scenario({"vehicle": "c172", "limits": name, "steps": ["orbit"]})
    stored = json.loads(json.dumps(scenario.to_dict()))
    assert isinstance(stored["limits"], dict)
    assert load_scenario(stored).limits == scenario.limits
    for limits in (name, stored["limits"]):
        jsonschema.validate(stored | {"limits": limits}, json_schema())


@pytest.mark.parametrize(("sensor", "estimated"), [("ahrs", False), ("gnss", True)])
def test_only_the_steep_turn_raises_an_alert(sensor, estimated):
    flight = fly([LEVEL, GENTLE, LEVEL, STEEP, LEVEL], sensor=sensor)
    (alert,), step = flight.limits.alerts, flight.steps[3]
    assert (alert.limit, alert.label, alert.estimated) == ("turn.bank", "left_turn", estimated)
    assert alert.value == pytest.approx(45, abs=3)
    assert step.start_s < alert.start_s < alert.raised_s < step.start_s + 12
    assert [grade.verdict for grade in flight.limits.grades] == ["met", "exceeded"]


@pytest.mark.parametrize("sensor", ["gnss", "adsb", "ahrs"])
def test_the_size_of_a_block_changes_nothing(sensor):
    limits = BANK | {"orbit": {"airspeed": {"max": "80 kt"}, "roll_out": {"within": "1 deg", "of": "90 deg"}}}
    for keys in ({}, {"recovery": [{"climb": {"by": "100 ft"}}]}):
        one, other = (fly([LEVEL, ORBIT, LEVEL, STEEP, LEVEL], limits, s, sensor=sensor, **keys) for s in (7, 500))
        assert one.limits.alerts
        assert (one.limits, one.steps, one.events) == (other.limits, other.steps, other.events)


def test_later_samples_change_no_alert(tmp_path):
    flight = fly([LEVEL, STEEP, LEVEL])
    raised_s, seen = flight.limits.alerts[0].raised_s, flight.observations
    cut = {name: values[seen["time_s"] <= raised_s + 3] for name, values in seen.items()}
    whole, part = (inspect_log(tmp_path, track, BANK, live=True).alerts[0] for track in (seen, cut))
    assert (whole.start_s, whole.raised_s) == (part.start_s, part.raised_s)


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize(("channel", "jump"), [("roll_deg", 80), *(("longitude", m / 86_000) for m in (4, 9, 30, 900))])
def test_one_noisy_sample_is_no_alert(tmp_path, channel, jump, live):
    track = dict(fly([LEVEL, LEVEL], sensor="ahrs" if channel == "roll_deg" else "gnss").observations)
    track[channel] = track[channel] + jump * (np.arange(len(track[channel])) == 40)
    limits = {"always": {"bank": {"max": "10 deg"}, "ground_speed": {"max": "115 kt"}}}
    assert not inspect_log(tmp_path, track, limits, live=live).alerts


def test_what_cannot_be_checked_does_not_pass(tmp_path):
    limits = {"always": {"pitch": {"max": "20 deg"}, "airspeed": {"max": "110 kt"}, "bank": {"max": "20 deg"}}}
    found = simharness.recognize(log_of(tmp_path, fly([LEVEL]).observations), limits=limits)
    (inspection,) = found.limits.values()
    assert verdicts(inspection) == {"always.pitch": "unchecked", "always.airspeed": "unchecked", "always.bank": "met"}
    assert found.within_limits is None
    scenario = {"vehicle": "c172", "limits": BANK, "steps": [STEEP]}
    assert simharness.fly(scenario, backend="synthetic", recognizer=None).limits.unchecked == ["turn.bank"]


@pytest.mark.parametrize("sensor", ["ahrs", "gnss"])
def test_a_steep_turn_is_graded_in_a_wind(sensor):
    windy = {"sensor": sensor, "weather": {"wind_speed": "15 kt"}}
    good = fly([LEVEL, ORBIT, LEVEL], "pilot-test", **windy).limits
    assert list(verdicts(good).values()) == ["met"] * 4
    sloppy = {"turn": {"direction": "left", "bank": "38 deg", "angle": "380 deg", "descend": "300 ft/min"}}
    alerts = {alert.limit: alert for alert in fly([LEVEL, sloppy, LEVEL, LEVEL], "pilot-test", **windy).limits.alerts}
    assert set(alerts) == {"steep_turn.bank", "steep_turn.altitude", "steep_turn.roll_out"}
    assert alerts["steep_turn.roll_out"].value == pytest.approx(20, abs=4)


def test_always_leaves_out_the_ground():
    limits = {"always": {"airspeed": {"min": "40 kt"}}}
    flight = fly(["takeoff", "land"], limits, sensor="ahrs", start={"runway": True})
    assert (verdicts(flight.limits), flight.limits.alerts) == ({"always.airspeed": "met"}, [])


def test_steps_end_and_branch_on_alerts():
    guard = {"until": {"alert": "bank"}}
    ask = {"if": {"alert": "turn"}, "then": [{"climb": {"by": "100 ft"}}], "else": [LEVEL]}
    flight = fly([LEVEL, GENTLE | guard, ask, STEEP | guard, ask])
    assert [(step.name, step.outcome) for step in flight.steps[1:]] == [
        *(("turn", "done"), ("straight", "done"), ("turn", "alerted"), ("climb", "done"))
    ]


def test_a_recovery_breaks_in_and_the_plan_goes_on():
    flight = fly([LEVEL, ORBIT, GENTLE], recovery=[{"climb": {"by": "100 ft"}}], sensor="ahrs")
    assert [(step.name, step.outcome) for step in flight.steps[1:]] == [
        *(("orbit", "alerted"), ("climb", "done"), ("turn", "done"))
    ]


def test_a_quadrotor_lands_on_an_alert():
    steps = ["takeoff", "hover", {"move": {"east": "1.5 m", "speed": "0.5 m/s"}}, "v_shape", "land"]
    flight = fly(steps, {"always": {"ground_speed": {"max": "0.3 m/s"}}}, vehicle="crazyflie", recovery=["land"])
    assert [(step.name, step.outcome) for step in flight.steps[2:]] == [("move", "alerted"), ("land", "done")]
    assert flight.limits.alerts[0].flown.endswith("m/s")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"recovery": [{"descend": {"by": "2000 ft"}}]}, r"recovery\[0\].descend"),
        ({"recovery": ["hover"]}, "for quadrotors"),
        ({"recovery": ["spin"]}, "plain maneuvers"),
        ({"recovery": [LEVEL], "limits": None}, "needs 'limits'"),
        ({"steps": [LEVEL | {"until": {"alert": "bnak"}}]}, r"until.alert.*'bank'"),
        ({"steps": [{"if": {"alert": "any"}, "then": [{"descend": {"by": "9000 ft"}}]}]}, r"then\[0\]"),
        ({"limits": {"mine": {"during": "orbti", "bank": {"max": "9 deg"}}}}, r"limits.mine.during.*'orbit'"),
    ],
)
def test_refused_before_take_off(keys, words):
    with pytest.raises(InputError, match=words):
        fly(**{"steps": [LEVEL, LEVEL]} | keys)


def test_a_recording_keeps_its_limits_and_alerts_and_replays_them(tmp_path):
    (tmp_path / "mine.yaml").write_text('"<b>x": {during: turn, bank: {max: 30 deg}}', encoding="utf-8")
    scenario = {"vehicle": "c172", "limits": "mine.yaml", "steps": [LEVEL, STEEP, LEVEL]}
    (tmp_path / "scenario.yaml").write_text(json.dumps(scenario), encoding="utf-8")
    result = simharness.run(tmp_path / "scenario.yaml", backend="synthetic", out=tmp_path / "out")
    (tmp_path / "mine.yaml").unlink()
    (stored,) = json.loads((result.recording / "manifest.json").read_text(encoding="utf-8"))["scenarios"]
    (flight,) = open_recording(result.recording).flights()
    assert [event.detail[:10] for event in flight.events if event.kind == "alert"] == ["<b>x.bank:"]
    again = simharness.recognize(result.recording, live=True, limits=load_scenario(stored).limits)
    assert again.limits[flight.name].alerts == result.flight.limits.alerts
    page = result.report.read_text(encoding="utf-8")
    assert "&lt;b&gt;x" in re.search(r'<section id="limits">.*?</section>', page)[0]
    assert "<b>x" not in page


def test_the_command_exits_1_on_an_alert(tmp_path):
    log = str(log_of(tmp_path, fly([LEVEL, STEEP, LEVEL]).observations))
    (tmp_path / "mine.yaml").write_text(json.dumps(BANK), encoding="utf-8")

    def recognize(limits, *flags):
        return CliRunner().invoke(app, ["recognize", log, "--limits", str(limits), *flags])

    table, data = recognize(tmp_path / "mine.yaml", "--no-report"), recognize(tmp_path / "mine.yaml", "--json")
    assert (table.exit_code, data.exit_code) == (1, 1)
    assert re.search(r"turn.bank +at most 30° +EXCEEDED +~4", table.stdout)
    answer = json.loads(data.stdout)
    assert (answer["within_limits"], len(answer["alerts"]), answer["grades"][0]["unit"]) == (False, 1, "deg")
    assert [recognize(name, "--json").exit_code for name in ("light-aircraft", "absent.yaml")] == [0, 2]


def test_frozen_channels_are_estimated_instead(tmp_path):
    track = dict(fly([LEVEL, GENTLE, LEVEL, LEVEL]).observations)
    track |= {"roll_deg": np.full_like(track["time_s"], -48), "ground_speed_mps": np.full_like(track["time_s"], 140)}
    (grade,) = inspect_log(tmp_path, track, BANK).grades
    assert (grade.verdict, grade.estimated) == ("met", True)
    assert drawable(track, origin_of(track), scale_of(FlightView("", track, [])), 1000).estimated == ["speed", "bank"]
