import json
import re
import socket
from pathlib import Path
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

import simharness
from recognizers.silent import Silent, SilentStream
from simharness.backends.synthetic import Synthetic
from simharness.cli import app
from simharness.jobs.junit import Case, write_junit
from simharness.jobs.seeds import parse_seeds
from simharness.jobs.suite import run_suite

CLIMB = {"vehicle": "c172", "steps": [{"straight": {"duration": "30 s"}}, {"climb": {"by": "300 ft"}}]}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, expect in (("easy", {"f1": {"min": 0.5}}), ("hard", {"median_delay_s": {"max": 0.001}})):
        Path(f"{name}.yaml").write_text(json.dumps(CLIMB | {"expect": expect}), encoding="utf-8")


def run(*arguments):
    return CliRunner().invoke(app, ["run", "--backend", "synthetic", *arguments], catch_exceptions=False)


def outcomes(path="results.xml"):
    cases = ElementTree.parse(path).iter("testcase")
    return {case.get("name"): case[0].tag.replace("system-out", "passed") for case in cases}


def test_a_failure_does_not_stop_the_rest():
    done = run("hard.yaml", "easy.yaml", "--seed", "1-2", "--out", "out", "--junit", "results.xml", "--json")
    answer = json.loads(done.stdout)
    assert (done.exit_code, answer["passed"]) == (1, False)
    assert list(outcomes().items()) == [
        ("hard[seed1]", "failure"),
        ("hard[seed2]", "failure"),
        ("easy[seed1]", "passed"),
        ("easy[seed2]", "passed"),
    ]
    assert answer["runs"][3]["recording"] == str(Path("out/easy-2"))
    assert "Replay: simharness run hard.yaml" in ElementTree.parse("results.xml").find(".//failure").text
    alone = json.loads(run("easy.yaml", "--seed", "2", "--json").stdout)
    assert list(alone) == ["passed", "recording", "report", "scores", "checks", "steps"]
    assert (alone["checks"], alone["steps"]) == (answer["runs"][3]["checks"], answer["runs"][3]["steps"])


def test_the_text_ends_with_a_table_and_namesakes_are_told_apart():
    lines = run("easy.yaml", "hard.yaml", "easy.yaml", "--out", "out").stdout.splitlines()
    assert lines[0].startswith("hard[seed0]: median_delay_s is ")
    assert lines[-1] == "FAILED: 2 passed, 1 failed."
    assert {path.name for path in Path("out").iterdir()} == {"easy-0", "hard-0", "easy_2-0"}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["easy.yaml", "dmeo", "nowhere.yaml"], "'demo'?\n'nowhere.yaml'"),
        (["easy.yaml", "--seed", "1", "--seed", "-1"], "out of range"),
        (["easy.yaml", "--seed", "9-2"], "backwards"),
        (["easy.yaml", "--seed", "many"], "not a seed"),
        (["easy.yaml", "--seed", "0-999999999999"], "generate"),
        (["easy.yaml", "--junit", "hard.yaml"], "not JUnit"),
        (["easy.yaml", "demo", "--junit", "hard.yaml/results.xml"], "not a folder"),
        (["easy.yaml", "demo", "--junit", "."], "is a folder"),
        (["easy.yaml", "demo", "--out", "hard.yaml"], "plain folder"),
    ],
)
def test_all_is_checked_before_anything_flies(arguments, expected):
    done = run(*arguments)
    assert done.exit_code == 2
    assert expected in done.stderr
    assert {path.name for path in Path().iterdir()} == {"easy.yaml", "hard.yaml"}


class Breaks(Silent):
    def open(self, kind=None):
        stream = SilentStream()
        stream.push = lambda chunk: 1 / 0
        return stream


def test_a_single_run_writes_junit_even_when_it_raises():
    with pytest.raises(simharness.RigError, match="What was flown"):
        simharness.run("easy.yaml", backend="synthetic", recognizer=Breaks, junit="ci/results.xml")
    assert outcomes("ci/results.xml") == {"easy[seed0]": "error"}


def stopping_at_seed_1(error):
    class Rig(Synthetic):
        def prepare(self, plan):
            if plan.seed == 1:
                raise error
            return plan

    return Rig


@pytest.mark.parametrize(("error", "outcome"), [(OSError("fuse"), "error"), (simharness.AbsentError("off"), "skipped")])
def test_the_exit_status_is_the_worst(error, outcome):
    suite = run_suite("hard.yaml", seeds=[1, 2], backend=stopping_at_seed_1(error), junit="results.xml")
    assert (suite.exit_status, list(outcomes().values())) == (3, [outcome, "failure"])


def test_an_interrupted_suite_does_not_read_as_passed():
    with pytest.raises(KeyboardInterrupt):
        run_suite("easy.yaml", seeds=range(3), backend=stopping_at_seed_1(KeyboardInterrupt()), junit="results.xml")
    assert list(outcomes().values()) == ["passed", "error", "error"]


def test_a_crazyflie_that_does_not_answer_is_absent():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as mute:
        mute.bind(("127.0.0.1", 0))
        address = f"udp://127.0.0.1:{mute.getsockname()[1]}"
        suite = run_suite({"vehicle": "crazyflie", "steps": ["takeoff", "hover"]}, backend="crazyflie", address=address)
    assert [trial.outcome for trial in suite.trials] == ["skipped"]


def test_a_failure_on_limits_lists_the_alerts():
    steps = [{"straight": {"duration": "20 s"}}, {"turn": {"direction": "left", "angle": "180 deg", "bank": "40 deg"}}]
    steep = {"vehicle": "c172", "steps": steps, "limits": {"always": {"bank": {"max": "25 deg"}}}}
    (trial,) = run_suite(steep | {"expect": {"alerts": {"max": 0}}}, backend="synthetic").trials
    assert trial.message == "alerts is 1, expected at most 0"
    assert re.search(r"\d:\d\d  alert  .*bank", trial.details)


def test_seeds():
    assert parse_seeds(["7", "1, 3 - 4", "3..5\n9", 0]) == [7, 1, 3, 4, 5, 9, 0]


def test_junit_keeps_text_as_text():
    write_junit("results.xml", "s", [Case("<a>&\x00", "c", 1.0, "failure", 'é"', "]]>\x1b")])
    case = ElementTree.parse("results.xml").find(".//testcase")
    assert (case.get("name"), case[0].get("message"), case[0].text) == ("<a>&\\x00", 'é"', "]]>\\x1b")
