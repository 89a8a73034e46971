import json
import shutil
import sys

import cv2
import numpy as np
import pandas as pd
import pytest
import torch
from learners import Brightness
from sklearn.base import clone
from typer.testing import CliRunner

import simharness
from recognizers.learning import Training
from recognizers.learning.trainer import Schedule, Task, train_network
from recognizers.sequence import SHIPPED, Sequence
from simharness import InputError
from simharness.cli import app
from simharness.plugins import load_recognizer

BRIEFLY = {"practice_flights": 0, "epochs": 3, "steps": 3}
SIDE = {"choice": ["left", "right"]}
CRUISE = {"straight": {"duration": {"uniform": ["20 s", "70 s"]}}}
# Out to one side and back onto the same course, which the vocabulary has no name for.
DOGLEG = {
    "vehicle": "c172",
    "start": {"heading": {"uniform": ["0 deg", "360 deg"]}},
    "weather": {"wind_speed": {"uniform": ["0 kt", "12 kt"]}, "turbulence": "light"},
    "pilot": {"skill": 0.6},
    "steps": [
        CRUISE,
        {"turn": {"direction": "right", "angle": {"uniform": ["50 deg", "70 deg"]}}},
        {"turn": {"direction": "left", "angle": {"uniform": ["105 deg", "135 deg"]}}},
        {"turn": {"direction": "right", "angle": {"uniform": ["50 deg", "70 deg"]}}},
        CRUISE,
        {"turn": {"direction": SIDE, "angle": {"uniform": ["30 deg", "150 deg"]}}},
        CRUISE,
    ],
}


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    out = tmp_path_factory.mktemp("fleet") / "set"
    simharness.generate(DOGLEG, flights=8, backend="synthetic", out=out, workers=1)
    return out


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    for part in ("train", "val", "test"):
        for label, level in (("dim", 40), ("bright <b>", 200)):
            (place := folder / "in" / part / label.replace(" <b>", "")).mkdir(parents=True)
            writer = cv2.VideoWriter(str(place / "1.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 10, (64, 48))
            for _ in range(12):
                writer.write(np.full((48, 64, 3), level + len(part), np.uint8))
            writer.release()
    return simharness.import_videos(folder / "in", out=folder / "set", workers=1).recording


def imported_doglegs(folder, numbers):
    folder.mkdir()
    flights = [simharness.fly(DOGLEG, backend="synthetic", recognizer=None, number=number) for number in numbers]
    pd.concat(pd.DataFrame(each.observations).assign(flight=each.name) for each in flights).to_csv(
        folder / "log.csv", index=False
    )
    spans = [
        (each.name, label, start_s, end_s)
        for each in flights
        for label, start_s, end_s in (
            ("none", 0, each.steps[1].start_s),
            ("dogleg", each.steps[1].start_s, each.steps[3].end_s),
            ("none", each.steps[3].end_s, each.observations["time_s"][-1]),
        )
    ]
    pd.DataFrame(spans, columns=["flight", "label", "start_s", "end_s"]).to_csv(folder / "labels.csv", index=False)
    return simharness.import_logs(
        folder / "log.csv", out=folder / "set", labels=folder / "labels.csv", workers=1
    ).recording


def test_sequence_learns_a_users_label_from_two_dozen_logs_and_keeps_what_it_knew(tmp_path):
    own, fresh = imported_doglegs(tmp_path / "own", range(24)), imported_doglegs(tmp_path / "fresh", range(100, 112))
    settings = {"practice_flights": 120, "epochs": 3, "steps": 30}
    trained = simharness.train("sequence", own, out=tmp_path / "model", settings=settings, workers=1)
    assert (trained.flights, trained.validation_flights, list(trained.history)) == (21, 3, ["outdoors.patterns"])
    assert simharness.evaluate(fresh, trained.model, workers=1).results[0].scores["classes"]["dogleg"]["f1"] >= 0.85
    assert simharness.run("demo", backend="synthetic", recognizer=str(trained.model), out=tmp_path / "run").passed
    assert "dogleg 21" in trained.card.read_text(encoding="utf-8")
    assert sorted(each.name for each in trained.model.iterdir()) == ["README.md", "model.json", "weights.safetensors"]


def test_a_stopped_training_goes_on_and_ends_with_the_same_weights(tmp_path, fleet):
    def train(out, stop_at=None, **changes):
        heard = []

        def progress(stage, done, total):
            heard.append((stage, done))
            if heard[-1] == stop_at:
                raise KeyboardInterrupt

        simharness.train("sequence", fleet, out=out, settings=BRIEFLY | changes, workers=1, progress=progress)
        return heard

    train(tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "stopped", ("Training outdoors.patterns", 5))
    with pytest.raises(InputError, match="not a finished model"):
        load_recognizer(tmp_path / "stopped")
    with pytest.raises(InputError, match="an unfinished training with other data or settings"):
        train(tmp_path / "stopped", steps=4)
    assert train(tmp_path / "stopped")[0] == ("Training outdoors.patterns", 4)
    weights = [
        (folder / "weights.safetensors").read_bytes() for folder in (tmp_path / "whole", tmp_path / "stopped", SHIPPED)
    ]
    assert weights[0] == weights[1] != weights[2]


def test_training_stops_early_and_keeps_the_best_epoch():
    ones = np.ones((4, 1), np.float32)
    task = Task(
        lambda _: (ones, 5 * ones), lambda: [(ones, ones)], lambda net, x, y: ((net(x).float() - y) ** 2).mean()
    )

    def make():
        network = torch.nn.Linear(1, 1, bias=False)
        torch.nn.init.zeros_(network.weight)
        return network

    training = Training()
    network = train_network("line", make, task, Schedule(50, 4, 0.05, patience=3), training)
    assert network.weight.item() == pytest.approx(1, abs=0.15)
    assert len(training.history["line"]) < 15


def test_a_users_own_recognizer_trains_on_imported_videos_and_never_on_the_test_part(tmp_path, videos):
    arguments = ["train", "learners:Brightness", str(videos), "--out", str(tmp_path / "m"), "--workers", "1", "--json"]
    done = CliRunner().invoke(app, [*arguments, "--preset", "red", "--set", "gain=2"])
    answer = json.loads(done.stdout)
    assert (done.exit_code, answer["settings"]) == (0, {"gain": 2.0, "channels_used": [0]})
    assert (answer["flights"], answer["validation_flights"], answer["unused_flights"], answer["scores"]["f1"]) == (
        2,
        2,
        2,
        1,
    )
    loaded = load_recognizer(f"learners:Brightness@{tmp_path / 'm'}")
    assert loaded.model_.facts["flights"] == ["train/bright/1", "train/dim/1"]
    assert simharness.evaluate(videos, loaded, part="test", workers=1).results[0].scores["f1"] == 1
    assert CliRunner().invoke(app, arguments).exit_code == 2
    assert CliRunner().invoke(app, [*arguments, "--overwrite", "--set", "channels_used=1,2"]).exit_code == 0
    assert Brightness.load(tmp_path / "m").channels_used == [1, 2]


@pytest.mark.parametrize(
    "typed",
    ["left_turn,right_turn", "[left_turn, right_turn]", '["left_turn", "right_turn"]', "['left_turn', 'right_turn']"],
)
def test_a_list_of_names_may_be_typed_in_any_usual_way(tmp_path, fleet, typed):
    trained = simharness.train("dtw", fleet, out=tmp_path, settings={"labels_wanted": typed}, workers=1)
    assert list(trained.settings["labels_wanted"]) == ["left_turn", "right_turn"]


def test_settings_follow_scikit_learn():
    assert clone(Sequence(epochs=3)).set_params(steps=7).get_params() == Sequence(epochs=3, steps=7).get_params()
    with pytest.raises(InputError, match="has not been trained"):
        load_recognizer(Brightness)


@pytest.mark.parametrize(
    ("recognizer", "options", "message"),
    [
        ("rules", {}, "rules does not learn. These do: .*sequence"),
        ("sequence", {"preset": "scrach"}, "Did you mean 'scratch'"),
        ("sequence", {"settings": {"epoch": "3"}}, "Did you mean 'epochs'"),
        ("sequence", {"settings": {"epochs": "many"}}, "epochs=many: Input should be a valid integer"),
        ("sequence", {"settings": {"epochs": 0}}, "must be above 0"),
        ("sequence", {"settings": BRIEFLY, "device": "abacus"}, "cannot use the device 'abacus'"),
        ("sequence", {"split": "other"}, "has no split 'other'"),
    ],
)
def test_a_mistake_is_named_and_does_not_block_the_folder(tmp_path, fleet, videos, recognizer, options, message):
    with pytest.raises(InputError, match=message):
        simharness.train(recognizer, fleet, out=tmp_path, workers=1, **options)
    assert simharness.train(Brightness, videos, out=tmp_path, workers=1).card.exists()


def test_what_cannot_be_learned_from_or_written_to_is_refused(tmp_path, videos, monkeypatch):
    with pytest.raises(InputError, match="Name a dataset"):
        simharness.train("sequence", out=tmp_path / "a")
    with pytest.raises(InputError, match="does not read video"):
        simharness.train("sequence", videos, out=tmp_path / "a", settings=BRIEFLY, workers=1)
    (tmp_path / "README.md").write_text("mine", encoding="utf-8")
    with pytest.raises(InputError, match="holds other files"):
        simharness.train(Brightness, videos, out=tmp_path, overwrite=True)
    for name in ("recognizers.sequence.fitting", "recognizers.learning.trainer"):
        monkeypatch.delitem(sys.modules, name, raising=False)
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r'pip install "\.\[train\]"'):
        simharness.train("sequence", videos, out=tmp_path / "b")


def described(**changes):
    def change(folder):
        description = json.loads((folder / "model.json").read_bytes())
        (folder / "model.json").write_text(json.dumps(description | changes), encoding="utf-8")

    return change


def with_a_narrow_layer(folder):
    model = Sequence()
    model.model_ = model.model_._replace(arrays={**model.model_.arrays, "outdoors.states.mix": np.zeros((7, 2, 2))})
    model.save(folder)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "weights.safetensors").write_bytes(b"cut"), "weights.safetensors is damaged"),
        (lambda folder: (folder / "weights.safetensors").unlink(), "weights.safetensors cannot be read"),
        (lambda folder: (folder / "model.json").write_bytes(b'{"format'), "model.json is damaged"),
        (lambda folder: (folder / "model.json").write_bytes(b"[]"), "not a model's description"),
        (described(format_version=2), "a later release"),
        (described(recognizer="this:s"), "If that is yours, say this:s@"),  # importing it would print
        (described(recognizer="rules"), "does not learn"),
        (described(settings={"size": 3}), "not a model that sequence can use"),
        (described(facts={"tiers": {}}), "not a model that sequence can use"),
        (with_a_narrow_layer, "do not fit together"),
    ],
)
def test_a_damaged_or_strange_model_is_refused(tmp_path, damage, message):
    damage(folder := shutil.copytree(SHIPPED, tmp_path / "model"))
    with pytest.raises(InputError, match=message):
        load_recognizer(str(folder))
    assert "this" not in sys.modules


def test_a_folder_with_a_recognizers_name_is_not_mistaken_for_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Sequence(epochs=99).save("sequence")
    with pytest.raises(InputError, match="both a recognizer and a model's folder"):
        load_recognizer("sequence")
    assert load_recognizer("./sequence").epochs == 99
