"""Searching for failures, with weaknesses that were planted."""

import json
import shlex
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import simharness
from recognizers.silent import Silent
from simharness.cli import app
from simharness.scenario.plan import draw
from simharness.search import falsify
from simharness.search.pinning import pinned

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
import planted

QUICK = {"backend": "synthetic", "workers": 1}
TURN = {
    "name": "<b>turn</b>",
    "vehicle": "c172",
    "weather": {"wind_speed": {"uniform": ["0 kt", "10 kt"]}},
    "steps": [
        {"straight": {"duration": "30 s"}},
        {"turn": {"direction": "left", "angle": "90 deg", "bank": {"uniform": ["15 deg", "30 deg"]}}},
    ],
}


class Broken(Silent):
    def open(self, kind=None):
        stream = super().open(kind)
        stream.push = lambda chunk: 1 / 0
        return stream


def search_planted(out, **options):
    asked = {"flights": 140, "max_delay": planted.MAX_DELAY_S, "shrink": 3} | QUICK | options
    return falsify(planted.SCENARIO, recognizer=planted.Planted(volume=0.002), out=out, **asked)


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    return search_planted(tmp_path_factory.mktemp("found"))


def test_three_small_weaknesses_are_found_and_their_shrunk_files_fail_under_run(found, tmp_path):
    assert sorted(group.kind for group in found.groups) == sorted(planted.KINDS)
    for group in found.groups:
        result = simharness.run(
            group.scenario, recognizer=planted.Planted(volume=0.002), backend="synthetic", out=tmp_path, overwrite=True
        )
        assert not result.passed
        assert [check.met for check in result.checks] == [False, True]


def test_the_failures_are_a_sound_dataset(found):
    simharness.check(found.recording)
    flights = simharness.open_dataset(found.recording).flights
    assert list(flights["flight"]) == [failure.flight for failure in found.failures]


def test_the_order_in_which_workers_finish_changes_nothing(found, tmp_path, monkeypatch):
    monkeypatch.setattr("simharness.jobs.workers.Workers.each", lambda _, work, pieces: map(work, pieces[::-1]))
    again = search_planted(tmp_path, shrink=0)
    assert [each.draws for each in again.failures] == [each.draws for each in found.failures]


@pytest.mark.parametrize("name", ["fleet", "demo", "mav-actions"])
def test_a_pinned_flight_is_the_same_flight(name):
    plan = draw(simharness.load_scenario(name), 5)
    one, other = (simharness.fly(each, backend="synthetic", seed=5) for each in (plan.scenario, pinned(plan)))
    assert not other.setting.draws
    assert other.observations["altitude_m"] == pytest.approx(one.observations["altitude_m"], nan_ok=True)


def test_the_command_shrinks_exits_1_and_overwrites_only_when_asked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("turn.yaml").write_text(json.dumps(TURN | {"expect": {"left_turn.f1": {"min": 1}}}), encoding="utf-8")
    words = shlex.split("falsify turn.yaml --backend synthetic --workers 1 --flights 3 --json --out")
    result = CliRunner().invoke(app, [*words, "my out", "--recognizer", "silent"])
    (group,) = json.loads(result.stdout)["groups"]
    assert (result.exit_code, group["kind"], group["failures"]) == (1, "left_turn missed", 3)
    small = simharness.load_scenario(group["scenario"]).to_dict()
    assert "weather" not in small
    assert small["steps"] == [{"turn": {"direction": "left", "angle": "90 deg"}}]
    assert CliRunner().invoke(app, shlex.split(group["command"])[1:]).exit_code == 1
    assert "<b>turn" not in Path("my out/falsify.html").read_text(encoding="utf-8")
    assert CliRunner().invoke(app, [*words, "my out"]).exit_code == 2
    assert CliRunner().invoke(app, [*words, "my out", "--overwrite"]).exit_code == 0
    assert not list(Path("my out/failures").iterdir())


def test_what_the_scenario_allows_is_no_failure_unless_strict(tmp_path):
    lenient, options = TURN | {"expect": {"missed": {"max": 9}}}, {"recognizer": "silent", "flights": 2, "shrink": 0}
    assert falsify(lenient, out=tmp_path / "a", **options, **QUICK).passed
    assert not falsify(lenient, out=tmp_path / "b", strict=True, **options, **QUICK).passed


def test_a_missed_limit_on_the_delay_is_a_late_flight(tmp_path):
    found = falsify(TURN | {"expect": {"p95_delay_s": {"max": 0.01}}}, flights=1, out=tmp_path / "a", **QUICK)
    assert [group.kind for group in found.groups] == ["late"]
    assert not simharness.run(found.groups[0].scenario, backend="synthetic", out=tmp_path / "b").passed


def test_a_draw_that_cannot_be_flown_is_no_failure(tmp_path):
    slow = TURN | {"start": {"airspeed": {"choice": ["20 kt", "100 kt"]}}}
    found = falsify(slow, recognizer="silent", flights=8, shrink=0, out=tmp_path, **QUICK)
    assert 0 < found.invalid_flights == 8 - len(found.failures)


def test_a_recognizer_that_always_fails_is_a_broken_rig(tmp_path):
    with pytest.raises(simharness.RigError, match="ZeroDivisionError"):
        falsify(TURN, recognizer=Broken, out=tmp_path, **QUICK)


@pytest.mark.parametrize(
    ("options", "words"),
    [({"flights": 0}, "--flights"), ({"shrink": -1}, "--shrink"), ({"max_delay": float("nan")}, "--max-delay")],
)
def test_bad_amounts_are_refused(options, words):
    with pytest.raises(simharness.InputError, match=words):
        falsify(TURN, **options)


def test_a_page_of_the_users_own_is_left_alone(tmp_path):
    (tmp_path / "falsify.html").write_text("mine", encoding="utf-8")
    with pytest.raises(simharness.InputError, match="left alone"):
        falsify(TURN, out=tmp_path, overwrite=True, **QUICK)
