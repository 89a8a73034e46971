import colorsys
import json
import subprocess
import sys

import cv2
import numpy as np
import pandas as pd
import pytest
import torch
from drawn import flown, in_metres
from paths import Leg, turn
from pyproj import Transformer
from scipy.interpolate import CubicSpline

import simharness
from recognizers.checker import check_recognizer, drawn_flights
from recognizers.clips import cleaned
from recognizers.dualview import DualView
from recognizers.dualview.frames import earth_centred, east_north_up, in_degrees
from recognizers.dualview.kalman import best_noises, filtered
from recognizers.dualview.lessons import Teacher
from recognizers.dualview.library import PAPERS_CLASSES, drawable_clips
from recognizers.dualview.splines import splined
from recognizers.dualview.svm import features_of, texture
from recognizers.dualview.views import Lens
from recognizers.geodesy import local_m
from recognizers.learning import LabelledFlight, ModelError, Training, TrainingError
from recognizers.vocabulary import Segment, tier_of

TINY = {"size": 16, "widths": (4, 8), "hidden": (32,), "batch": 32, "rate": 0.01, "copies": 1, "windows": 1}
ONE_STEP = TINY | {"epochs": 1, "steps": 1, "copies": 0, "windows": 0, "kalman": "paper"}
PLACES = np.array([[39.51, 116.41, 30.0], [39.9, 116.0, 9000.0], [-33.9, -179.99, -20.0], [89.9, 10.0, 500.0]]).T


def flight_of(seed):
    """One of each class, with level legs between."""
    random = np.random.default_rng(seed)
    maneuvers = [
        ("climb", Leg(random.uniform(30, 60), climb_mps=random.uniform(3, 6))),
        ("descent", Leg(random.uniform(30, 60), climb_mps=-random.uniform(3, 6))),
        ("left_turn", turn(-random.uniform(90, 180))),
        ("right_turn", turn(random.uniform(90, 180))),
        ("orbit", turn(random.choice([-1, 1]) * random.uniform(350, 420), 6)),
    ]
    legs, labels = [Leg(25)], []
    for label, leg in (maneuvers[place] for place in random.permutation(5)):
        start_s = sum(each.seconds for each in legs)
        names = [label, *(["left_turn" if leg.turn_deg < 0 else "right_turn"] if label == "orbit" else [])]
        labels += [Segment(str(seed), tier_of(name), name, start_s, start_s + leg.seconds) for name in names]
        legs += [leg, Leg(25)]
    place = random.uniform(-60, 60), random.uniform(-180, 180)
    return LabelledFlight(str(seed), flown(legs, place=place, heading_deg=random.uniform(0, 360)), labels, "light")


def relabelled(flights, name_of):
    def renamed(each):
        return each._replace(label=(name := name_of(each.label)), tier=tier_of(name))

    return [flight._replace(labels=list(map(renamed, flight.labels))) for flight in flights]


def clips_in(flights):
    cut = (drawable_clips(flight._replace(track=cleaned(flight.track)), PAPERS_CLASSES) for flight in flights)
    return [each for own in cut for each in own]


def accuracy(model, clips):
    return np.mean(np.array(model.named([own for _, own in clips])) == [clip.label for clip, _ in clips])


def ink(picture):
    """The rows and the columns that a line covers."""
    return np.nonzero(picture.min(axis=-1) < 128)


@pytest.fixture(scope="module")
def flights():
    torch.set_num_threads(1)
    return [flight_of(seed) for seed in range(12)]


@pytest.fixture(scope="module")
def unseen():
    return clips_in(map(flight_of, range(100, 108)))


@pytest.fixture(scope="module")
def model(flights):
    return DualView(**TINY, epochs=2, steps=70).fit(flights)


def test_the_frames_agree_with_pyproj():
    latitude, longitude, altitude_m = PLACES
    cgcs2000 = Transformer.from_crs("EPSG:4480", "EPSG:4479").transform(latitude, longitude, altitude_m)
    np.testing.assert_allclose(earth_centred(*PLACES).T, cgcs2000, rtol=0, atol=1e-6)
    local = Transformer.from_pipeline("+proj=topocentric +ellps=GRS80 +lat_0=39.51 +lon_0=116.41 +h_0=30")
    np.testing.assert_allclose(east_north_up(*PLACES).T, local.transform(*cgcs2000), rtol=0, atol=1e-6)


def test_metres_go_back_to_degrees_across_the_date_line():
    track = flown([turn(300, 1)], place=(-60, 179.99))
    degrees = track["latitude"], track["longitude"]
    np.testing.assert_allclose(in_degrees(*local_m(*degrees), -60.0, 179.99), degrees, rtol=0, atol=1e-7)


@pytest.mark.parametrize("knots", [2, 3, 40])
def test_the_splines_agree_with_scipy(knots):
    random = np.random.default_rng(knots)
    time_s, points = 1000 + np.cumsum(random.uniform(0.1, 9, knots)), random.normal(size=(knots, 3))
    expected = CubicSpline(time_s, points, bc_type="natural")(np.linspace(time_s[0], time_s[-1], 97))
    np.testing.assert_allclose(splined(time_s, points, 97), expected, atol=1e-9)


def test_the_kalman_filter_agrees_with_the_matrix_equations():
    random = np.random.default_rng(0)
    time_s, points = np.cumsum(random.uniform(1, 9, 30)), random.normal(size=(30, 3))
    steps = np.diff(time_s) / np.diff(time_s).mean()
    state, covariance, expected = np.array([points[0], (points[1] - points[0]) / steps[0]]), np.eye(2), [points[0]]
    for step, point in zip(steps, points[1:], strict=True):
        move = np.array([[1, step], [0, 1]])
        state, covariance = move @ state, move @ covariance @ move.T + 0.02 * step * np.eye(2)
        gain = covariance[:, :1] / (covariance[0, 0] + 0.03)
        state, covariance = state + gain * (point - state[0]), (np.eye(2) - gain @ [[1, 0]]) @ covariance
        expected.append(state[0])
    np.testing.assert_allclose(filtered(time_s, points, 0.02, 0.03), expected, atol=1e-9)


def test_the_search_trades_faithfulness_against_smoothness():
    time_s = np.arange(80.0)
    noisy = np.random.default_rng(0).normal(0, 10, (80, 3)) + 50 * time_s[:, None]
    pairs = (0.05, 0.01), best_noises([(time_s, noisy)]), (0.01, 0.05)
    paths = [filtered(time_s, noisy, *pair) for pair in pairs]
    assert np.all(np.diff([np.mean((path - noisy) ** 2) for path in paths]) > 0)
    assert np.all(np.diff([np.diff(path, 2, axis=0).var() for path in paths]) < 0)


def test_hue_runs_with_time_along_the_track():
    top, side = Lens().pictures(cleaned(flown([Leg(60, climb_mps=5)], heading_deg=90)))
    hues = [colorsys.rgb_to_hsv(*top[112, column] / 255)[0] * 360 for column in (14, 63, 112, 161, 209)]
    np.testing.assert_allclose(hues, [0, 60, 120, 180, 240], atol=4)
    assert set(ink(top)[0]) <= {110, 111, 112, 113}
    assert np.corrcoef(*ink(side))[0, 1] < -0.99  # up to the right


def test_the_side_view_shows_latitude_only_in_the_papers_frame():
    level = cleaned(flown([Leg(200)], place=(39.51, 116.41)))
    heights = [np.ptp(ink(Lens(frame=frame).pictures(level)[1])[0]) for frame in ("local", "path", "earth")]
    assert max(heights[:2]) < 4 and heights[2] > 190


def test_the_floor_keeps_a_few_metres_of_drift_from_looking_like_a_climb():
    drifting = cleaned(flown([Leg(60, climb_mps=5 / 60)]))
    with_floor, without = (np.ptp(ink(Lens(floors=floors).pictures(drifting)[1])[0]) for floors in (True, False))
    assert with_floor < 10 and without > 190


def test_the_path_frame_is_the_same_at_any_heading_place_and_rate():
    legs, lens = [turn(-120, climb_mps=3)], Lens(32, "path")
    tracks = flown(legs), flown(legs, 10, place=(-50, 3), heading_deg=200), in_metres(legs, 0.5, heading_deg=77)
    first, *others = (lens.curves(cleaned(track)) for track in tracks)
    np.testing.assert_allclose(others, [first, first], atol=0.03)


def test_the_svms_features_by_hand():
    dot = np.zeros((9, 9), np.uint8)
    dot[4, 4] = 255  # none of its neighbours is as bright, and all of every other pixel's are
    np.testing.assert_allclose(texture(dot)[[0, 24]], [1 / 81, 80 / 81])
    assert features_of(np.zeros((2, 16, 16, 3), np.uint8)).shape == (1588,)


def test_a_part_of_an_orbit_is_taught_as_a_turn_and_a_mirrored_turn_as_the_other():
    labels = [Segment("", "pattern", "orbit", 0, 480), Segment("", "lateral", "left_turn", 0, 480)]
    flight = LabelledFlight("a", flown([turn(-1440)]), labels)
    lessons = Teacher(Lens(16, "local"), ("left_turn", "right_turn", "loiter"), "full", 6, 20, (20, 200), 0)([flight])
    steps = np.diff(lessons["curves"][:, 0] @ [1, 1j])
    turned_deg = np.degrees(np.angle(steps[:, 1:] / steps[:, :-1]).sum(axis=1))  # to the left
    left, right, loiter = lessons["shares"].T
    assert np.all(loiter[abs(turned_deg) < 200] == 0) and np.all(loiter[abs(turned_deg) > 400] > 0.99)
    assert np.mean(np.sign(turned_deg) == np.sign(left - right)) > 0.95
    assert min(left.sum(), right.sum(), loiter.sum(), (1 - loiter).sum()) > 5


def test_it_learns_and_does_no_better_than_chance_on_shuffled_labels(flights, model, unseen):
    random = np.random.default_rng(0)
    clips = [
        LabelledFlight(str(number), own, [Segment("", "pattern", clip.label, clip.start_s, clip.end_s)])
        for number, (clip, own) in enumerate(clips_in(flights))
    ]
    shuffled = DualView(**TINY, epochs=1, steps=70).fit(relabelled(clips, lambda _: str(random.choice(PAPERS_CLASSES))))
    assert accuracy(model, unseen) >= 0.95
    assert accuracy(shuffled, unseen) <= 0.45


def test_it_finds_the_maneuvers_of_a_whole_flight(model):
    flight = flight_of(200)
    found = model.hindsight(flight.track, "light")
    for true in flight.labels:
        name, middle_s = true.label.replace("orbit", "loiter"), (true.start_s + true.end_s) / 2
        assert any(each.label == name and each.start_s < middle_s < each.end_s for each in found), true
    assert model.hindsight(flown([Leg(200)]), "light") == []


def test_it_keeps_the_contract(model):
    # Long windows keep the looks few.
    facts = model.model_.facts | {"spans": dict.fromkeys(PAPERS_CLASSES, (140, 280, 290))}
    slow = DualView(**TINY).adopt(model.model_._replace(facts=facts))
    assert slow.hindsight(drawn_flights()["holding"])
    check_recognizer(slow)


@pytest.mark.parametrize(
    "settings",
    [
        {"classifier": "svm"},
        {"shared": False},
        {"attention": "self"},
        {"attention": "cross"},
        {"kernel": 7},
        {"widths": (4, 4, 4, 4)},
        {"fusion": "add"},
        {"fusion": "multiply"},
        {"hidden": ()},
        {"activation": "sigmoid"},
        {"activation": "tanh"},
        {"augmentation": "paper", "copies": 1},
        {"frame": "earth"},
        {"floors": False},
        {"kalman": "off"},
        {"compound": False},
    ],
    ids=str,
)
def test_each_variant_trains_differs_and_survives_saving(flights, unseen, tmp_path, settings):
    clips = [own for _, own in unseen[:5]]
    plain, variant = (DualView(**ONE_STEP | each).fit(flights[:2]) for each in ({}, settings))
    variant.save(tmp_path)
    np.testing.assert_array_equal(DualView.load(tmp_path).chances(clips), variant.chances(clips))
    assert not np.array_equal(variant.chances(clips), plain.chances(clips))


def test_the_svm_learns(flights, unseen):
    assert accuracy(DualView(**TINY, classifier="svm").fit(flights), unseen) > 0.8


def test_it_learns_a_users_own_labels_in_metres_with_holes_in_the_altitude():
    def own(number):
        label, sign = ("cw", 1) if number % 2 else ("ccw", -1)
        track = in_metres([turn(sign * (100 + 5 * number))], heading_deg=37 * number)
        track["altitude_m"][:: 1 + number % 3] = np.nan
        return LabelledFlight(str(number), track, [Segment("", "pattern", label, 0, track["time_s"][-1])])

    empty = LabelledFlight("video", {}, [])
    model = DualView(**TINY, epochs=1, steps=40).fit([empty, *map(own, range(8))], Training([own(8), empty]))
    assert model.named([cleaned(own(number).track) for number in (9, 10)]) == ["cw", "ccw"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"kernel": 4}, "must be odd"),
        ({"size": 8, "widths": (4,) * 4}, "cannot be halved"),
        ({"fusion": "mix"}, "fusion=mix"),
        ({"rate": float("nan")}, "rate=nan"),
        ({"maneuvers": ("climb", "spin")}, "no clip of 'spin'"),
        ({"maneuvers": ("climb", "straight")}, "would outrank"),
        ({"maneuvers": ("climb",)}, "only climb"),
    ],
)
def test_bad_settings_are_refused(flights, settings, words):
    with pytest.raises(TrainingError, match=words):
        DualView(**settings).fit(flights[:2])


def test_flights_that_cannot_teach_it_are_refused(flights):
    def changed(name):
        return [flight._replace(track=flight.track | {name: flight.track[name] * np.nan}) for flight in flights[:2]]

    for some, words in (([], "have none"), (changed("latitude"), "have none"), (changed("altitude_m"), "no altitude")):
        with pytest.raises(TrainingError, match=words):
            DualView().fit(some)


@pytest.mark.parametrize(
    ("part", "change"),
    [("settings", {"size": 1024}), ("settings", {"classifier": "svm"}), ("facts", {"noises": [0, 0]})],
)
def test_a_damaged_model_is_refused(model, tmp_path, part, change):
    model.save(tmp_path)
    description = json.loads((tmp_path / "model.json").read_bytes())
    description[part] |= change
    (tmp_path / "model.json").write_text(json.dumps(description), encoding="utf-8")
    with pytest.raises(ModelError, match="not a model that dualview can use"):
        DualView.load(tmp_path)


def test_it_can_be_made_without_the_extra():
    code = "import sys, recognizers.dualview as d; d.DualView(); sys.exit(bool({'torch', 'sklearn'} & {*sys.modules}))"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_views_are_exported_in_pairs_by_part_and_class(tmp_path):
    level = {"straight": {"duration": "20 s"}}
    steps = [
        {"climb": {"by": {"uniform": ["400 ft", "500 ft"]}}},
        level,
        {"turn": {"direction": "left", "angle": "90 deg"}},
        level,
    ]
    scenario = {"vehicle": "c172", "steps": [*steps, {"orbit": {"direction": "right", "bank": "40 deg"}}]}
    simharness.generate(scenario, flights=2, backend="synthetic", out=tmp_path / "set", workers=1)
    simharness.open_dataset(tmp_path / "set").split(shares=(50, 50))
    made = simharness.export(tmp_path / "set", to="views", out=tmp_path / "all", workers=1)
    assert (made.clips, made.left_out) == ({"climb": 2, "left_turn": 2, "loiter": 2}, {"within_another_maneuver": 2})
    table = pd.read_csv(tmp_path / "all" / "metadata.csv")
    for row in table.itertuples():
        assert row.file_name.startswith(f"{row.split}/{row.label}/")
        top, side = (cv2.imread(str(tmp_path / "all" / name)) for name in (row.file_name, row.side_file_name))
        assert top.shape == (224, 224, 3)
        assert (np.ptp(ink(side)[0]) > 100) == (row.label == "climb")
        assert side[..., 2][:, :20].min() > 240  # it starts in red
    some = simharness.export(tmp_path / "set", to="views", out=tmp_path / "some", labels=["lateral"], workers=1)
    assert some.clips == {"left_turn": 2, "straight": 4}
