import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from drawn import BASICS, LEAD, assert_alike, in_metres, in_tier, labels, rows, taxied
from paths import Leg, positions, telemetry, turn
from scipy.integrate import quad
from scipy.stats import norm
from sklearn.svm import SVC

from recognizers import check_recognizer, fold
from recognizers.bo_svm import BoSvm
from recognizers.bo_svm.channels import Sensing, stretches_of
from recognizers.bo_svm.examples import NO_CLASS, classes_at, within_bands
from recognizers.bo_svm.machine import KERNELS, Machine, arrays_of
from recognizers.bo_svm.search import expected_improvement, searched
from recognizers.guard import guarded_hindsight
from recognizers.learning import LabelledFlight, ModelError, NotFittedError, Training, TrainingError
from recognizers.vocabulary import Segment

QUICK = {"samples": 600, "trials": 0}
SLOPES = ["level", "climb", "level", "descent", "level"]
TURNS = ["straight", "left_turn", "straight", "right_turn", "straight"]


def flight(seed, count=12):
    random, segments, start_s = np.random.default_rng(seed), [], 0.0
    sides, slopes = (random.permutation(np.resize(each, count)) for each in ([0, 0, 1, -1], [0, 1, -1]))
    legs = [
        Leg(20, 20 * random.uniform(2, 5) * a, random.uniform(2, 5) * b) for a, b in zip(sides, slopes, strict=True)
    ]
    for side, slope in zip(sides, slopes, strict=True):
        for tier, label in (
            ("vertical", ["level", "climb", "descent"][slope]),
            ("lateral", ["straight", "right_turn", "left_turn"][side]),
        ):
            segments.append(Segment("", tier, label, start_s, start_s + 20))
        start_s += 20
    track = telemetry(legs, random.uniform(40, 60), rate_hz=2, heading_deg=random.uniform(0, 360))
    return LabelledFlight(f"flight-{seed}", track, segments, "light")


FLIGHTS, NEW = [flight(seed) for seed in range(6)], [flight(seed) for seed in range(6, 10)]


def accuracy(recognizer):
    def hits(own):
        time_s, found = own.track["time_s"][:-1], recognizer.hindsight(own.track, own.kind)
        return classes_at(time_s, found) == classes_at(time_s, own.labels)

    return np.mean([hits(each) for each in NEW])


@pytest.fixture(scope="module")
def fitted():
    return BoSvm(samples=600, trials=6, search_samples=300).fit(FLIGHTS)


def test_it_learns_and_keeps_the_best_trial(fitted):
    facts = fitted.model_.facts
    assert accuracy(fitted) > 0.95
    assert len(facts["trials"]) == 6
    assert [facts["c"], facts["gamma"]] == pytest.approx(max(facts["trials"], key=lambda each: each[2])[:2], rel=1e-3)


def test_shuffled_labels_teach_nothing():
    def shuffled(own, random):
        order = random.permutation(len(own.labels) // 2).repeat(2)
        moved = [s._replace(start_s=20.0 * n, end_s=20.0 * n + 20) for s, n in zip(own.labels, order, strict=True)]
        return own._replace(labels=moved)

    random = np.random.default_rng(0)
    # Half of the time is turns, so always saying so would score 0.5.
    assert accuracy(BoSvm(**QUICK).fit([shuffled(each, random) for each in FLIGHTS * 3])) < 0.56


def test_it_keeps_the_contract(fitted):
    check_recognizer(fitted, [telemetry([Leg(10), turn(30), Leg(10, climb_mps=3)], rate_hz=5)])


@pytest.mark.parametrize(("rate_hz", "bare"), [(50, False), (1, False), (1, True), (0.2, True)])
def test_both_tiers_are_named_at_any_rate_live_and_in_hindsight(fitted, rate_hz, bare):
    track = telemetry(BASICS, rate_hz=rate_hz, heading_deg=45)  # the left turn crosses north
    track = positions(track) if bare else track
    found, stream = guarded_hindsight(fitted, track), fitted.open()
    assert (labels(found, "vertical"), labels(found, "lateral")) == (SLOPES, TURNS)
    assert in_tier(found, "lateral")[1][3:5] == pytest.approx((120, 150), abs=3.5)
    assert_alike(fold(stream.push(track) + stream.close()), fitted.hindsight(track), within_s=1.0)


def test_it_says_nothing_on_the_ground_in_a_gap_or_of_a_quadrotor(fitted):
    track = in_metres([Leg(30, climb_mps=4), Leg(200), Leg(30, climb_mps=-4)])
    found = fitted.hindsight(taxied(rows(track, abs(track["time_s"] - 130) > 40)), "light")
    bounds_s = [each[3:5] for each in in_tier(found, "lateral")]
    np.testing.assert_allclose(bounds_s, [(0, 89), (171, 260)], atol=4)
    assert fitted.hindsight(track, "quadrotor") == fitted.open("quadrotor").push(track) == []


def test_faulty_instruments_give_way_to_positions(fitted):
    track = telemetry(BASICS, rate_hz=2)
    track["roll_deg"][::3], track["climb_mps"][100:], track["airspeed_mps"][:] = np.nan, np.inf, 0.0
    found = guarded_hindsight(fitted, track)
    assert (labels(found, "vertical"), labels(found, "lateral")) == (SLOPES, TURNS)
    flat = guarded_hindsight(fitted, positions(track) | {"altitude_m": np.nan * track["time_s"]})
    assert (labels(flat, "vertical"), labels(flat, "lateral")) == ([], TURNS)


def test_smoothing_removes_a_jolt(fitted):
    track = telemetry([LEAD], rate_hz=10)
    track["roll_deg"][200:210], track["heading_deg"][200:] = 25.0, np.minimum(np.arange(201) / 2, 5)
    unsmoothed = replace(fitted, smoothing_s=0.0).adopt(fitted.model_)
    assert labels(unsmoothed.hindsight(track), "lateral") == ["straight", "right_turn", "straight"]
    assert labels(fitted.hindsight(track), "lateral") == ["straight"]


def test_channels_from_positions_are_those_that_instruments_give():
    track = telemetry([turn(200, climb_mps=3)], rate_hz=2, heading_deg=300)
    for seen in (track, positions(track)):
        ((_, samples),) = stretches_of(seen, "light", Sensing())
        expected = [50, 3.43, 14.95, 14.95, 3, 3]  # atan(3 / 50), and atan(50 m/s x 3 deg/s / g)
        np.testing.assert_allclose(samples.values[30:-30] / expected, 1, rtol=0.02)


def test_a_label_of_the_users_becomes_a_pattern():
    def slowed(own):
        airspeed_mps = np.where(abs(own.track["time_s"] - 100) < 20, 20.0, own.track["airspeed_mps"])
        slow = Segment("", "pattern", "slow_flight", 80, 120)
        return own._replace(track=own.track | {"airspeed_mps": airspeed_mps}, labels=[*own.labels, slow])

    recognizer = BoSvm(**QUICK, own_labels=("slow_flight",), position_share=0).fit([slowed(each) for each in FLIGHTS])
    (found,) = in_tier(guarded_hindsight(recognizer, slowed(NEW[0]).track), "pattern")
    assert found[2:5] == ("slow_flight", pytest.approx(80, abs=2), pytest.approx(120, abs=2))


def test_a_turn_outranks_a_slope_and_unscored_time_has_no_class():
    truth = [("vertical", "climb", 0, 4), ("lateral", "left_turn", 1, 2), ("lateral", "unscored", 2, 3)]
    assert classes_at(np.arange(5.0), [Segment("", *each) for each in truth]).tolist() == [0, 2, NO_CLASS, 0, NO_CLASS]


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("kernel", KERNELS)
def test_the_machine_agrees_with_scikit_learn(kernel, classes):
    random = np.random.default_rng(0)
    known, new = random.normal(size=(200, 6)), 3 * random.normal(size=(700, 6))
    svc = SVC(C=5, kernel=kernel, gamma=0.3, decision_function_shape="ovo").fit(known, known[:, :classes].argmax(1))
    machine = Machine(arrays_of(svc), classes, kernel, 0.3)
    theirs = svc.decision_function(new).reshape(len(new), -1) * (-1 if classes == 2 else 1)
    np.testing.assert_allclose(machine.decisions(new), theirs, atol=1e-9)
    np.testing.assert_array_equal(machine.predict(new), svc.predict(new))


def test_the_bands_agree_with_pandas():
    table = pd.DataFrame(np.random.default_rng(0).normal(1000, 1, (300, 3)))
    rolling = table.rolling(21, center=True)
    expected = ((table - rolling.mean()).abs() <= 2 * rolling.std(ddof=0)).all(axis=1)[10:-10]
    np.testing.assert_array_equal(within_bands(table.to_numpy(), 2.0)[10:-10], expected)
    assert 10 < (~expected).sum() < 60


def test_expected_improvement_is_its_integral():
    integral, _ = quad(lambda value: (value - 0.9) * norm.pdf(value, 0.8, 0.2), 0.9, np.inf)
    assert expected_improvement(np.array([0.8, 1.0]), np.array([0.2, 0.0]), 0.9) == pytest.approx([integral, 0.1])


def test_the_search_finds_a_peak_and_goes_on_where_it_stopped(tmp_path):
    asked = []

    def height(point):
        asked.append(point)
        return -np.sum(np.log10(point / [30, 2]) ** 2)

    for trials in (7, 16):
        tried = searched(height, np.array([[1, 100], [0.1, 1000]]), trials, Training(checkpoints=tmp_path))
    assert len(asked) == 16
    assert tried[:, 2].max() > -0.01  # 16 random points come so near one time in 16


@pytest.mark.parametrize(
    ("settings", "least"),
    [
        ({"kernel": "linear"}, 0.4),  # no plane parts straight flight from the turns on both sides of it
        ({"kernel": "sigmoid"}, 0.2),
        ({"kernel": "poly"}, 0.6),
        ({"absolute": True, "compress": False, "bollinger_sigmas": 0}, 0.6),
        *(({"method": method, "hidden": 16, "window": 4, "epochs": 15}, 0.8) for method in ("lstm", "cnn_bilstm")),
    ],
    ids=str,
)
def test_baselines_and_ablations_learn_and_are_the_same_when_loaded(tmp_path, settings, least):
    recognizer = BoSvm(**QUICK, **settings).fit(FLIGHTS)
    recognizer.save(tmp_path)
    assert accuracy(recognizer) > least
    assert BoSvm.load(tmp_path).hindsight(NEW[0].track) == recognizer.hindsight(NEW[0].track)


def test_a_saved_machine_needs_neither_scikit_learn_nor_torch(tmp_path, fitted):
    fitted.save(tmp_path)
    code = """
import json, sys
sys.modules.update(sklearn=None, torch=None)
from recognizers.bo_svm import BoSvm
from recognizers.checker import drawn_flights
print(json.dumps([each.label for each in BoSvm.load(sys.argv[1]).hindsight(drawn_flights()["airwork"])]))
"""
    output = subprocess.run([sys.executable, "-c", code, tmp_path], capture_output=True, check=True).stdout
    assert set(json.loads(output)) == set(fitted.labels)


def test_a_model_whose_facts_were_changed_is_refused(tmp_path, fitted):
    fitted.save(tmp_path)
    description = json.loads((tmp_path / "model.json").read_bytes())
    description["facts"]["classes"].pop()
    (tmp_path / "model.json").write_text(json.dumps(description), encoding="utf-8")
    with pytest.raises(ModelError, match="do not fit its classes"):
        BoSvm.load(tmp_path)
    with pytest.raises(NotFittedError):
        BoSvm().open()


@pytest.mark.parametrize(
    ("settings", "flights", "message"),
    [
        ({"folds": 1}, FLIGHTS, "folds must be from 2"),
        ({"gamma_range": (5, 1)}, FLIGHTS, "gamma_range must be"),
        ({"c": float("nan")}, FLIGHTS, "c must be"),
        ({"kernel": "cubic"}, FLIGHTS, "should be 'linear'"),
        ({"own_labels": ("climb",)}, FLIGHTS, "further classes"),
        ({"own_labels": ("stall",)}, FLIGHTS, "the label stall"),
        ({}, [], "have none"),
        ({}, [LabelledFlight("video", {}, [])], "have none"),
        ({}, [FLIGHTS[0]._replace(labels=[Segment("", "vertical", "climb", 0, 99)])], "have climb"),
    ],
)
def test_what_cannot_be_learned_is_explained(settings, flights, message):
    with pytest.raises(TrainingError, match=message):
        BoSvm(**settings).fit(flights)
