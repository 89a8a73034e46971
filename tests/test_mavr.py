import json
import math
import subprocess
import sys
from typing import NamedTuple

import cv2
import numpy as np
import pytest
import torch

import simharness
from recognizers import check_recognizer
from recognizers.learning import LabelledFlight, ModelError, Training, TrainingError
from recognizers.learning.networks import parameters_in
from recognizers.mavr import Mavr, networks
from recognizers.mavr.examples import clips_in, examples_of, windows_in
from recognizers.mavr.motion import median_of
from recognizers.mavr.varying import scaled, varied
from recognizers.mavr.views import NO_FLOW, rows_for
from recognizers.vocabulary import ACTIONS, UNSCORED, Segment
from simharness.jobs.training.flights import Stored

TINY = {"size": 16, "width": 2, "halvings": 3, "windows": 0, "epochs": 1, "steps": 1, "batch": 4}
CLASSES = [*ACTIONS, "none"]
# Corners, to the right and down.
PATHS = {
    "v_shape": [-1 - 0.5j, 0.5j, 1 - 0.5j, 0.5j, -1 - 0.5j],
    "inverted_v": [-1 + 0.5j, -0.5j, 1 + 0.5j, -0.5j, -1 + 0.5j],
    "left_right": [0, 1, 0, -1, 0],
    "up_down": [0.8j, -0.8j, 0.8j],
    "rightwards": [-1, 1],
}


class Film(NamedTuple):
    time_s: np.ndarray
    image: np.ndarray

    def chunks(self):
        yield self._asdict()


def film(name, seed=0, frames=24, shake_px=0):
    """A dark bar flies for 8 s in front of a wall of its own."""
    random, shares = np.random.default_rng(seed), np.linspace(0, 1, frames)
    wall = random.integers(130, 220, (10, 12, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    places = 48 + 40j + random.uniform(15, 22) * np.interp(shares, np.linspace(0, 1, len(PATHS[name])), PATHS[name])
    images = []
    for x, y in zip(places.real.astype(int), places.imag.astype(int), strict=True):
        image, (top, left) = wall.copy(), 8 + random.integers(-shake_px, shake_px + 1, 2)
        image[y - 2 : y + 2, x - 6 : x + 6] = random.integers(0, 60, (4, 12, 1))
        images.append(image[top : top + 64, left : left + 80])
    return Film(8.0 * shares, np.array(images))


def flight(name, seed=0, label=None):
    return LabelledFlight(
        f"{name}-{seed}", {}, [Segment("", "pattern", label or name, 0.0, 8.0)], None, film(name, seed)
    )


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    torch.set_num_threads(1)
    cv2.setNumThreads(1)


@pytest.fixture(scope="module")
def pair():
    return [flight("left_right"), flight("up_down")]


def taught(labels):
    names = ["left_right", "up_down"] * (len(labels) // 2)
    flights = [flight(name, seed, label) for seed, (name, label) in enumerate(zip(names, labels, strict=True))]
    settings = TINY | {"views": "mask", "width": 4, "steps": 30, "batch": 8, "rate": 0.01}
    return Mavr(**settings).fit(flights)


@pytest.fixture(scope="module")
def learned():
    return taught(["left_right", "up_down"] * 4)


def test_it_learns_two_actions_but_not_from_shuffled_labels(learned):
    names = ["left_right", "up_down"] * 8
    views = [learned.views_of(film(name, 100 + seed)._asdict()) for seed, name in enumerate(names)]
    shuffled = taught(["left_right", "left_right", "up_down", "up_down"] * 2)
    right, by_luck = (
        np.mean(np.take(each.classes, each.chances_of(views).argmax(axis=1)) == names) for each in (learned, shuffled)
    )
    assert right == 1
    assert by_luck <= 0.75


def test_it_keeps_the_contract(learned):
    check_recognizer(learned)


def test_it_is_the_same_after_saving_and_refuses_weights_of_other_settings(learned, tmp_path):
    learned.save(tmp_path)
    clip = film("up_down", 50)._asdict()
    loaded = Mavr.load(tmp_path)
    np.testing.assert_array_equal(loaded.chances([clip]), learned.chances([clip]))
    assert [each.label for each in loaded.hindsight(clip)] == ["up_down"]
    description = json.loads((tmp_path / "model.json").read_bytes())
    for change in ({"width": 8}, {"size": 10**6}, {"views": "depth"}):
        changed = description | {"settings": description["settings"] | change}
        (tmp_path / "model.json").write_text(json.dumps(changed), encoding="utf-8")
        with pytest.raises(ModelError):
            Mavr.load(tmp_path)


def write_video(name, folder):
    folder.mkdir(parents=True)
    writer = cv2.VideoWriter(str(folder / "1.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 6, (80, 64))
    for image in film(name).image:
        writer.write(image)
    writer.release()


@pytest.mark.parametrize(("folder", "taught"), [("none", ["none"]), (".", [])])
def test_a_video_of_no_action_teaches_that_and_an_unlabelled_one_nothing(tmp_path, folder, taught):
    write_video("up_down", tmp_path / "in" / folder)
    mine = simharness.import_videos(tmp_path / "in", out=tmp_path / "mine", workers=1).recording
    (flight,) = Stored.of(simharness.open_dataset(mine), by_sight=True)
    assert [clip.label for clip in clips_in(flight, CLASSES)] == taught


def test_it_trains_on_imported_videos_with_labels_of_the_users_own(tmp_path):
    for name, folder in (("up_down", "nod"), ("left_right", "Left Right")):
        write_video(name, tmp_path / "in" / folder)
    mine = simharness.import_videos(tmp_path / "in", out=tmp_path / "mine", workers=1).recording
    simharness.train("mavr", mine, out=tmp_path / "model", settings=TINY | {"views": "flow"}, workers=1)
    assert Mavr.load(tmp_path / "model").labels == ["left_right", "nod"]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"architecture": "c3d", "views": "rgb"},
        {"pyramid": False, "attention": False},
        {"attention": False, "alignment": 0.0, "entropy": 0.0},
        {"views": "rgb"},
        {"views": "flow, mask", "crop": False, "halvings": 0, "augmentation": "mirror", "size": 21},
    ],
    ids=str,
)
def test_each_variant_takes_a_step(pair, settings):
    training = Training()
    mavr = Mavr(**TINY | settings).fit(pair, training)
    assert 0 < training.history["mavr"][0]["loss"] < 20
    assert mavr.chances([pair[0].video._asdict()]).sum() == pytest.approx(1)


def test_the_papers_size_has_its_shapes():
    with torch.device("meta"):
        network = networks.network_for(Mavr(**Mavr.presets["paper"]), 4)
    assert (network.attention.embed_dim, network.attention.num_heads) == (3072, 12)
    assert parameters_in(network.branches["rgb"]) == 33_371_472 - (512 * 400 + 400)  # R3D-18, less its classifier


def test_the_losses_agree_with_cases_worked_by_hand():
    same = torch.eye(2)[:, None]  # two clips, one time, and features at right angles
    assert networks.alignment_loss([same, 3 * same]).item() == pytest.approx(0, abs=1e-5)
    assert networks.alignment_loss([same, same, same.flip(0)]).item() == pytest.approx(2 / 3 / 0.07, rel=1e-4)
    weights = torch.tensor([[0.5, 0.5], [1.0, 0.0]])
    assert networks.attention_loss(weights).item() == pytest.approx(-math.log(2) / 2)
    logits, allowed = torch.tensor([[0.5, 0.3, 0.2]]).log() + 7, torch.tensor([[True, False, True]])
    assert networks.class_loss(logits, allowed).item() == pytest.approx(-math.log(0.7), rel=1e-5)


def test_the_median_is_numpys():
    layers = np.random.default_rng(0).integers(0, 256, (16, 5, 7), np.uint8)
    np.testing.assert_array_equal(median_of(list(layers)), np.quantile(layers, 0.5, axis=0, method="lower"))


def test_frames_are_taken_from_end_to_end_by_their_times():
    time_s = np.concatenate([np.arange(0, 5, 0.01), np.arange(5, 15.1, 0.5)])
    shown, partners = rows_for(time_s)
    np.testing.assert_allclose(time_s[shown], np.arange(16), atol=1e-6)
    assert (partners[:-1] > shown[:-1]).all() and partners[-1] == shown[-1] - 1


def test_the_mask_and_the_flow_follow_the_vehicle_through_shake():
    views = Mavr(size=48).views_of(film("rightwards", frames=49, shake_px=2)._asdict()).astype(float)
    mask = views[5] > 128
    columns = [np.nonzero(each)[1].mean() for each in mask]
    assert np.corrcoef(columns, np.arange(16))[0, 1] > 0.99
    assert columns[0] < 12 and columns[-1] > 36 and mask.mean() < 0.03
    across, down = (views[channel][mask].mean() - NO_FLOW for channel in (3, 4))
    assert across > 8 and abs(down) < across / 3


def test_augmentation_keeps_the_label_and_the_flow_true_to_the_path():
    views, allowed = scaled(Mavr().views_of(film("v_shape", frames=49)._asdict())), np.equal(CLASSES, "v_shape")
    random, seen = np.random.default_rng(0), set()
    for _ in range(24):
        changed, label = varied(views, allowed, CLASSES, "all", random)
        weights = changed[5] / changed[5].sum(axis=(1, 2), keepdims=True)
        x, y = (weights.sum(axis=axis) @ np.arange(32) for axis in (1, 2))
        seen.add(name := CLASSES[label.argmax()])
        assert name == ("v_shape" if y[4] > y[0] else "inverted_v")
        for channel, place in ((3, x), (4, y)):
            assert (weights * changed[channel]).sum(axis=(1, 2)) @ np.gradient(place) > 0
    assert seen == {"v_shape", "inverted_v"}


def test_a_users_own_classes_are_never_mirrored_or_reversed():
    views, random = scaled(Mavr().views_of(film("rightwards")._asdict())), np.random.default_rng(0)
    for _ in range(12):
        changed, _ = varied(views, np.array([True, False]), ["rightwards", "none"], "all", random)
        first, last = (changed[5, frame].sum(axis=0).argmax() for frame in (1, -2))
        assert first < last


def test_windows_are_labelled_by_their_overlap_and_keep_out_of_unscored_time():
    labels = [Segment("", "pattern", "v_shape", 10.0, 16.0), Segment("", "pattern", UNSCORED, 16.0, 30.0)]
    filmed = LabelledFlight("a", {}, labels, None, Film(np.arange(0.0, 30.0, 0.1), None))
    windows = list(windows_in(filmed, CLASSES, 100))
    assert {each.allowed for each in windows} == {*map(frozenset, (["none"], ["v_shape"], ["none", "v_shape"]))}
    for start_s, end_s, allowed in windows:
        overlap = (min(end_s, 16) - max(start_s, 10)) / (max(end_s, 16) - min(start_s, 10))
        assert ("none" in allowed) == (overlap < 0.7)
        assert end_s - 16 < (end_s - start_s) / 2
    assert {each.allowed for each in windows_in(filmed._replace(labels=[]), CLASSES, 5)} == {frozenset(["none"])}


def test_training_sees_the_views_that_a_stream_does(pair):
    examples = examples_of(pair[:1], CLASSES, 3, 32, True)
    whole = Mavr().views_of(pair[0].video._asdict())
    assert len(examples["views"]) > 1 and any(np.array_equal(each, whole) for each in examples["views"])


def test_a_blank_video_has_an_answer(learned):
    chances = learned.chances([{"time_s": np.arange(5.0), "image": np.zeros((5, 9, 300, 3), np.uint8)}])
    assert chances.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("settings", "change", "message"),
    [
        ({"views": "rgb,depth"}, {}, "views must be some of"),
        ({"size": 4}, {}, "size must be from 16"),
        ({"alignment": math.nan}, {}, "alignment must be"),
        ({"actions": "left_right,orbit"}, {}, "shows 'orbit'"),
        ({}, {"video": None}, "learns from video"),
        ({}, {"labels": [Segment("", "pattern", "up_down", 0.0, 8.0)]}, "only up_down"),
        ({}, {"labels": [Segment("", "pattern", "up_down", 0.0, 0.2)]}, "have none"),
    ],
)
def test_what_it_cannot_learn_from_is_named(pair, settings, change, message):
    with pytest.raises(TrainingError, match=message):
        Mavr(**TINY | settings).fit([each._replace(**change) for each in pair])


def test_constructing_it_needs_no_torch():
    code = "import sys; from recognizers.mavr import Mavr; Mavr(); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
