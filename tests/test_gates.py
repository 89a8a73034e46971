import json
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import paths
import pytest
from judged_sets import AfraidOfHeights, ByBrightness, Scripted, by_hand, generated, written
from typer.testing import CliRunner

import simharness
from recognizers.rules import Rules
from simharness import InputError
from simharness.cli import app

ORBIT = ("orbit", 0, 50)
SPANS = [(20 * n, 20 * n + 15) for n in range(5)]


class NoLeftTurns(Rules):
    def hindsight(self, track, kind=None):
        return [each for each in super().hindsight(track, kind) if each.label != "left_turn"]


class Chancy(Scripted):
    """Finds each of the five orbits by chance."""

    def __init__(self, share, seed):
        super().__init__()
        self._share, self._random = share, np.random.default_rng(seed)

    def open(self, kind=None):
        self._answers = [("orbit", *span) for span in SPANS if self._random.random() < self._share]
        return super().open(kind)


def evaluate(*arguments, **options):
    return simharness.evaluate(*arguments, workers=1, **options)


def command(*words):
    return CliRunner().invoke(app, ["evaluate", *map(str, words), "--workers", "1"])


def failed(found):
    return [each.title for each in found.gates if each.outcome != "passed"]


def orbits(folder, count, prefix="f"):
    return written(folder, [by_hand(f"{prefix}{n}", [("orbit", *span) for span in SPANS]) for n in range(count)])


@pytest.fixture(scope="module")
def laps(tmp_path_factory):
    return generated(tmp_path_factory.mktemp("laps"), 10)


@pytest.fixture
def baseline(tmp_path):
    return tmp_path / "baseline.json"


@pytest.fixture
def logs(tmp_path):
    (folder := tmp_path / "logs").mkdir()
    for name, degrees in (("left", -400), ("right", 400)):
        track = paths.positions(paths.telemetry([paths.turn(degrees)], rate_hz=1))
        pd.DataFrame(track).to_csv(folder / f"{name}.csv", index=False)
    return folder


def test_the_command_approves_passes_and_fails(laps, baseline, tmp_path):
    missing = command(laps, "--baseline", baseline)
    assert (missing.exit_code, "--approve" in missing.output, baseline.exists()) == (2, True, False)
    assert command(laps, "--baseline", baseline, "--approve").exit_code == 0
    approved, junit, page = baseline.read_bytes(), tmp_path / "gate.xml", tmp_path / "gate.html"
    assert json.loads(approved)["format_version"] == 1
    assert laps.parent.name.encode() not in approved
    assert json.loads(command(laps, "--baseline", baseline, "--json").stdout)["passed"]
    worse = command(
        laps, "--recognizer", "test_gates:NoLeftTurns", "--baseline", baseline, "--junit", junit, "--report", page
    )
    assert (worse.exit_code, baseline.read_bytes()) == (1, approved)
    assert "offline: left_turn.f1 is 0" in worse.stdout
    assert "left_turn.f1 is 0" in page.read_text(encoding="utf-8")
    names = [case.get("name") for case in ElementTree.parse(junit).iterfind(".//testcase[failure]")]
    assert "offline baseline left_turn.f1" in names
    assert not any(name.startswith("live") for name in names)
    assert evaluate(laps, baseline=baseline, approve=True).approved == baseline
    assert baseline.read_bytes() == approved


@pytest.mark.parametrize(
    ("text", "missed"),
    [
        ("f1: {min: 0.5}\norbit.recall: {min: 1}\nclip_accuracy: {min: 0.5}", []),
        ("expect:\n  hold.f1: {min: 0.5}", ["offline expect hold.f1", "live expect hold.f1"]),
        ("vehicle: c172\nexpect: {median_delay_s: {max: 10}}", ["live expect median_delay_s"]),
        ("offline.f1: {min: 0.9}", ["offline expect offline.f1"]),
    ],
)
def test_thresholds(tmp_path, text, missed):
    folder = written(tmp_path / "set", [by_hand("one", [ORBIT, ("hold", 60, 90)])])
    (expect := tmp_path / "expect.yaml").write_text(text, encoding="utf-8")
    found = evaluate(folder, Scripted(ORBIT), expect=expect)
    assert (failed(found), found.exit_status) == (missed, int(bool(missed)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("f1: {min: 0}\norbit.recal: {min: 1}", r"expect.yaml:2: .*Did you mean 'orbit.recall'"),
        ("expect:\n  f1: 0.9", "expect.yaml:2: .*min, max"),
        ("failed_steps: {max: 0}", "not a score"),
        ("offline.median_delay_s: {max: 1}", "Only a live"),
        ("{}", "Nothing is expected"),
        ("- f1", "dictionary"),
    ],
)
def test_mistakes_in_thresholds(laps, tmp_path, text, message):
    (expect := tmp_path / "expect.yaml").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        evaluate(laps, expect=expect)


def test_nothing_scored_fails(tmp_path, baseline):
    folder = written(tmp_path / "set", [by_hand("proposed", [ORBIT], origin="recognizer")])
    found = evaluate(folder, expect={"false_alarms": {"max": 0}}, report=tmp_path / "page.html")
    assert (found.exit_status, "Nothing was scored" in str(found)) == (1, True)
    assert command(folder, "--junit", tmp_path / "gate.xml").exit_code == 1
    assert not evaluate(simharness.open_dataset(folder).filter(flight="none"), junit=tmp_path / "gate.xml").passed
    assert not evaluate(folder, ByBrightness, baseline=baseline, approve=True).passed
    assert not baseline.exists()


@pytest.mark.parametrize("prefix", ["f", "other"], ids=["same flights", "other flights"])
def test_chance_passes_and_a_real_loss_fails(tmp_path, baseline, prefix):
    evaluate(orbits(tmp_path / "old", 20), Chancy(0.8, 0), baseline=baseline, approve=True)
    folder = orbits(tmp_path / "new", 20, prefix)
    equals = [evaluate(folder, Chancy(0.8, seed), baseline=baseline) for seed in range(1, 5)]
    assert all(each.passed for each in equals)
    assert any("within the noise" in verdict.message for each in equals for verdict in each.gates)
    assert "offline baseline f1" in failed(evaluate(folder, Chancy(0.4, 1), baseline=baseline))
    assert evaluate(folder, Chancy(1, 1), baseline=baseline).passed


def test_one_flight_is_still_a_gate(tmp_path, baseline):
    folder = orbits(tmp_path / "set", 1)
    evaluate(folder, Chancy(1, 0), baseline=baseline, approve=True)
    assert "fewer than 10 flights" in str(evaluate(folder, Chancy(1, 0), baseline=baseline))
    assert "live baseline orbit.f1" in failed(evaluate(folder, Chancy(0, 0), baseline=baseline))


def test_a_recognizer_cannot_pass_by_taking_on_less(tmp_path, baseline):
    folder = written(tmp_path / "set", [by_hand("one", [ORBIT, ("hold", 60, 90)])])
    evaluate(folder, Scripted(ORBIT), baseline=baseline, approve=True)
    assert failed(evaluate(folder, Scripted(ORBIT, labels=("orbit",)), baseline=baseline)) == ["baseline labels"]
    (choosy := Scripted(ORBIT)).channels = ("roll_rad",)
    assert "baseline flights" in failed(evaluate(folder, choosy, baseline=baseline))


def test_several_recognizers_go_by_name(logs, baseline):
    evaluate(logs, [f"{__file__}:NoLeftTurns", "silent"], baseline=baseline, approve=True)
    assert list(json.loads(baseline.read_bytes())["recognizers"]) == ["test_gates.py:NoLeftTurns", "silent"]
    assert failed(evaluate(logs, ["silent", "rules"], baseline=baseline)) == ["baseline recognizer"]


def test_a_recognizer_that_raises_is_an_error_and_is_not_approved(tmp_path, baseline):
    flight = by_hand("high", [ORBIT])
    flight.observations["altitude_m"] += 1000
    found = evaluate(written(tmp_path / "set", [flight]), AfraidOfHeights, baseline=baseline, approve=True)
    assert (found.exit_status, found.gates[-1].outcome, baseline.exists()) == (3, "error", False)


def test_unlabelled_logs_are_held_to_their_approved_detections(logs, baseline, tmp_path):
    assert command(logs, "--baseline", baseline, "--approve").exit_code == 0
    imported = simharness.import_logs(logs, out=tmp_path / "imported").recording
    assert evaluate(imported, baseline=baseline).passed
    changed = evaluate(logs, NoLeftTurns, baseline=baseline)
    assert (failed(changed), "gone:  left_turn from" in str(changed)) == (["offline detections left"], True)
    (logs / "left.csv").rename(logs / "another.csv")
    assert {title.split()[-1] for title in failed(evaluate(logs, baseline=baseline))} == {"another", "left"}
    assert "Accepted for rules live: another" in str(evaluate(logs, baseline=baseline, approve=True))
    assert evaluate(logs, baseline=baseline).passed


@pytest.mark.parametrize(
    ("answers", "change"),
    [([("orbit", 2, 52)], ""), ([("orbit", 0, 60)], "moved"), ([], "gone"), ([ORBIT, ("hold", 60, 70)], "new")],
)
def test_a_detection_may_move_a_little(tmp_path, baseline, answers, change):
    folder = written(tmp_path / "set", [by_hand("log", origin="recognizer")])
    evaluate(folder, Scripted(ORBIT), baseline=baseline, approve=True)
    found = evaluate(folder, Scripted(*answers), baseline=baseline)
    assert (found.passed, found.gates[-1].details.partition(":")[0]) == (not change, change)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": "simharness baseline",\n<<<<<<< HEAD', "not valid JSON.*line 2"),
        ('{"format": "simharness baseline", "format_version": 2}', "format version 2"),
        ('{"format": "simharness baseline", "format_version": 1, "recognizers": {"rules": {}}}', "damaged"),
        ("[]", "not a baseline"),
    ],
)
def test_a_bad_baseline_is_refused(laps, baseline, text, message):
    baseline.write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        evaluate(laps, baseline=baseline)


@pytest.mark.parametrize("options", [("--approve", "--baseline"), ("--junit",)])
def test_other_files_are_left_alone(laps, baseline, options):
    baseline.write_text('{"mine": 1}', encoding="utf-8")
    assert (command(laps, *options, baseline).exit_code, baseline.read_text(encoding="utf-8")) == (2, '{"mine": 1}')
    assert command(laps, "--approve").exit_code == 2
