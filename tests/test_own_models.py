"""A scikit-learn estimator or an ONNX file is a recognizer."""

import os
import sys

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from skl2onnx import to_onnx
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import simharness
from recognizers import ContractError, check_recognizer, recognizer
from recognizers.checker import drawn_flights
from simharness.errors import InputError
from simharness.plugins import load_recognizer

STEPS = [{"straight": {"duration": "40 s"}}, {"climb": {"by": "500 ft"}}, {"straight": {"duration": "40 s"}}]
SCENARIO = {"vehicle": "c172", "sensor": "ahrs", "steps": [*STEPS, {"descend": {"by": "500 ft"}}]}
TRACK = drawn_flights()["airwork"]


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own") / "set"
    simharness.generate(SCENARIO, flights=2, backend="synthetic", out=folder, workers=1)
    return simharness.open_dataset(folder)


@pytest.fixture(scope="module")
def windows(dataset):
    return dataset.windows(10, 2, tier="vertical", count=6)


@pytest.fixture(scope="module")
def fitted(windows):
    return LogisticRegression().fit(*windows.to_numpy(["up_m"])[:2])


def found_by(own):
    return [each[2:5] for each in load_recognizer(own).hindsight(TRACK)]


def saved(model, path, **metadata):
    helper.set_model_props(model, metadata)
    path.write_bytes(model.SerializeToString())
    return path


def network(batch=None, external=None, as_constant=False):
    """By example, sample and channel, with raw scores for descent, level and climb from the last height."""
    weights = numpy_helper.from_array(np.float32([[0, 0, 0], [-1, 0, 1]]), "weights")
    raw = weights.raw_data
    if external:
        onnx.external_data_helper.set_external_data(weights, external)
        weights.ClearField("raw_data")
    nodes = [
        *([helper.make_node("Constant", [], ["weights"], value=weights)] if as_constant else []),
        helper.make_node("Flatten", ["x"], ["flat"]),
        helper.make_node("Gemm", ["flat", "weights", "bias"], ["y"]),
    ]
    graph = helper.make_graph(
        nodes,
        "slopes",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [batch, 2, 1])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, [batch, 3])],
        [numpy_helper.from_array(np.float32([0, 10, 0]), "bias"), *([] if as_constant else [weights])],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), raw


SLOPES = {"window_s": "10", "channels": "up_m", "labels": "descent, level, climb"}


@pytest.mark.parametrize("form", [{"count": 7}, {"rate_hz": 0.7}])
def test_a_model_gets_the_features_that_a_dataset_gives(dataset, form):
    class Spy:
        classes_ = ("level",)

        def predict(self, features):
            seen.extend(features)
            return ["level"] * len(features)

    seen, channels = [], ["east_m", "north_m", "up_m", "heading_deg"]
    length_s = 10 if "count" in form else 10.2  # so that the last point falls on a sample, where a look is taken
    trained_on = dataset.filter([True, False]).windows(length_s, 20, tier="vertical", **form).to_numpy(channels).X
    recognizer(Spy(), window_s=length_s, channels=channels, **form).hindsight(dataset.track(0))
    assert len(trained_on) > 3
    assert max(np.abs(np.array(seen) - row).max(axis=1).min() for row in trained_on) < 1e-3


def test_an_estimator_fitted_on_a_table_needs_no_declaring(windows, fitted, tmp_path):
    own = LogisticRegression().fit(*windows.to_table(["up_m"])[:2])
    assert found_by(own) == found_by(recognizer(fitted, window_s=10, channels=["up_m"]))
    check_recognizer(own)
    assert simharness.run(SCENARIO, backend="synthetic", recognizer=own, seed=9, out=tmp_path).scores["f1"] == 1


def test_an_estimator_of_single_rows_reads_its_columns(dataset):
    rows = dataset.table("observations")[["climb_mps"]]
    own = DecisionTreeClassifier().fit(rows, np.where(rows.climb_mps > 1, "climb", "none"))
    flight = simharness.fly(SCENARIO, backend="synthetic", recognizer=own)
    longest = max(flight.detections, key=lambda each: each.end_s - each.start_s)
    assert longest.label == "climb" and 40 < longest.start_s < 50


@pytest.mark.parametrize("zipmap", [True, False])
def test_an_onnx_file_answers_as_its_estimator(fitted, tmp_path, zipmap):
    model = to_onnx(fitted, np.zeros((1, 6), np.float32), options={"zipmap": zipmap})
    path = saved(model, tmp_path / "a.onnx", window_s="10", channels="up_m")
    assert found_by(str(path)) == found_by(recognizer(fitted, window_s=10, channels=["up_m"]))
    assert not zipmap or load_recognizer(path).labels == ("climb", "descent", "level")
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


@pytest.mark.parametrize("batch", [None, 1])
def test_a_network_of_raw_scores_keeps_the_contract(tmp_path, batch):
    path = saved(network(batch)[0], tmp_path / "net.onnx", **SLOPES)
    check_recognizer(path)
    assert [label for label, *_ in found_by(path)] == ["level", "climb", "level", "descent", "level"]


def test_every_kind_goes_to_spawned_workers(dataset, fitted, tmp_path):
    path = saved(network()[0], tmp_path / "net.onnx", **SLOPES)
    (tmp_path / "own_level.py").write_text("def level(table):\n    return ['level'] * len(table)\n", encoding="utf-8")
    own = [
        str(path),
        recognizer(path, step_s=2),
        recognizer(fitted, window_s=10, channels=["up_m"]),
        recognizer(lambda table: ["climb"] * len(table), labels=["climb"]),
        f"{tmp_path / 'own_level.py'}:level",
    ]
    alone, shared = (simharness.evaluate(dataset, own, workers=workers) for workers in (1, 2))
    assert not shared.failures and repr(shared.results) == repr(alone.results)


@pytest.mark.parametrize("as_constant", [False, True])
@pytest.mark.parametrize("place", ["weights.bin", "../outside.bin", "absolute", "link.bin"])
def test_external_data_is_read_only_from_the_models_folder(tmp_path, place, as_constant):
    if place == "link.bin" and sys.platform == "win32":
        pytest.skip("symbolic links")
    folder, outside = tmp_path / "model", tmp_path / "outside.bin"
    model, raw = network(external=str(outside) if place == "absolute" else place, as_constant=as_constant)
    folder.mkdir()
    for file in (outside, folder / "weights.bin"):
        file.write_bytes(raw)
    if place == "link.bin":
        (folder / place).symlink_to(outside)
    path = saved(model, folder / "net.onnx", **SLOPES)
    if place == "weights.bin":
        assert len(found_by(path)) == 5
    else:
        with pytest.raises(InputError, match=r"cannot be opened.*(escapes|Absolute)"):
            load_recognizer(path)


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        ({}, "does not say what windows"),
        (SLOPES | {"window_s": "long"}, "window_s is 'long', not a number"),
        (SLOPES | {"window_s": "-1"}, "above 0"),
        (SLOPES | {"channels": "east_m,north_m,up_m"}, "takes 2 features"),
        (SLOPES | {"labels": "descent,level"}, "the class 2, which is not a name"),
    ],
)
def test_an_onnx_file_that_does_not_line_up_is_refused(tmp_path, metadata, message):
    with pytest.raises(InputError, match=message):
        load_recognizer(saved(network()[0], tmp_path / "net.onnx", **metadata))


def test_what_is_no_model_is_refused(fitted, tmp_path):
    for name in ("text.onnx", "model.pkl"):
        (tmp_path / name).write_text("not a model", encoding="utf-8")
    for own, message in [
        (tmp_path / "text.onnx", "cannot be opened as an ONNX model"),
        (tmp_path / "absent.onnx", "There is no file"),
        (str(tmp_path / "model.pkl"), "is a pickle"),
        (LogisticRegression(), "has been fitted"),
        (fitted, "does not know the windows"),
    ]:
        with pytest.raises(InputError, match=message):
            load_recognizer(own)
    with pytest.raises(ContractError, match="takes 6 features, which is not 5 points of up_m"):
        recognizer(fitted, window_s=10, channels=["up_m"], count=5)
