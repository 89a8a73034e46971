"""The recognizer `entropy`, its numerical parts, and the findings that `recognize` shows."""

import base64
import json
from pathlib import Path

import antropy
import cv2
import numpy as np
import pytest
from drawn import LEAD, PATTERNS, flown, rows, taxied
from drawn import in_metres as flown_in_metres
from log_rig import command, table, write
from paths import Leg, mirrored, turn
from report_pages import drawn_flights
from scipy.spatial.distance import pdist
from scipy.stats import truncnorm
from sklearn.metrics import calinski_harabasz_score

import simharness
from recognizers import Segment, check_recognizer, fold
from recognizers.contract import Finding
from recognizers.entropy import Entropy, approximate_entropy
from recognizers.entropy.complexity import RECURRENCE, recurrence_measures, recurrence_plots
from recognizers.entropy.isodata import Thresholds, clustered, evolved, isodata, nearest, separation
from recognizers.entropy.phase import Embedding, cc_embedding, cc_statistics, fused
from recognizers.entropy.trends import trends
from recognizers.learning import LabelledFlight, ModelError, NotFittedError, TrainingError
from recognizers.silent import Silent
from simharness.errors import RigError
from simharness.scoring import score

SHAPES = {
    "figure_eight": PATTERNS["figure_eight"],
    "circuit": [turn(90, 6), Leg(35), turn(90, 6), Leg(80), turn(90, 6), Leg(35), turn(90, 6)],
    "s_turns": PATTERNS["s_turns"],
}
QUICK = {"clusters": 3, "population": 4, "generations": 1}
EIGHT = [LEAD, *SHAPES["figure_eight"], LEAD]


def lesson(number):
    """One of the shapes, at a pace of its own, and then a turn that is none."""
    random, label = np.random.default_rng(number), list(SHAPES)[number % 3]
    pace = random.uniform(0.7, 1.1)
    legs = [leg._replace(seconds=pace * leg.seconds) for leg in SHAPES[label]]
    track = flown_in_metres([LEAD, *(mirrored(legs) if number % 2 else legs), LEAD, turn(70), LEAD])
    for name in ("east_m", "north_m", "altitude_m"):
        track[name] = track[name] + random.normal(0.0, 0.3, len(track[name]))
    end_s = LEAD.seconds + sum(leg.seconds for leg in legs)
    return LabelledFlight(str(number), track, [Segment(str(number), "pattern", label, LEAD.seconds, end_s)], "light")


def f1(recognizer, flights):
    found = [each._replace(flight=one.name) for one in flights for each in recognizer.hindsight(one.track)]
    return score([each for one in flights for each in one.labels], found, list(SHAPES))["f1"]


@pytest.fixture(scope="module")
def lessons():
    return [lesson(number) for number in range(36)]


@pytest.fixture(scope="module")
def model(lessons):
    return Entropy(**QUICK).fit(lessons[:18])


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("dimension", [2, 3, 5])
def test_approximate_entropy_agrees_with_antropy(dimension):
    noise = np.random.default_rng(0).normal(size=1200)
    for values in (noise, np.cumsum(noise), np.sin(np.arange(300) / 5), noise[:7]):
        assert approximate_entropy(values, dimension) == pytest.approx(
            antropy.app_entropy(values, dimension), abs=1e-10
        )
    whole = noise.round()  # many distances equal the tolerance
    assert approximate_entropy(whole, dimension, 1.0) == pytest.approx(antropy.app_entropy(whole, dimension, 1.0))


@pytest.mark.parametrize(("dimension", "delay"), [(1, 1), (2, 3), (4, 2)])
def test_approximate_entropy_with_a_delay_follows_its_definition(dimension, delay):
    values = np.random.default_rng(1).normal(size=80)

    def phi(size):
        vectors = np.lib.stride_tricks.sliding_window_view(values, (size - 1) * delay + 1)[:, ::delay]
        return np.log((np.abs(vectors[:, None] - vectors).max(2) <= 0.7).mean(1)).mean()

    assert approximate_entropy(values, dimension, 0.7, delay) == pytest.approx(phi(dimension) - phi(dimension + 1))


@pytest.mark.parametrize("arguments", [([1, 2],), ([1, 2, np.nan, 4],), ([1, 2, 3, 4], 0), ([1, 2, 3, 4], 2, -1)])
def test_approximate_entropy_refuses_what_has_none(arguments):
    with pytest.raises(ValueError, match=r"do not fit|finite"):
        approximate_entropy(*arguments)


def test_trends_are_steep_slopes_and_gentle_ones_that_go_far():
    slopes = np.repeat([0.0, 3.0, 0.5, -3.0, 0.1], [30, 30, 100, 30, 100])
    flags = trends(np.cumsum(slopes), 5, slope=1.0, height=20.0)
    assert flags[[15, 45, 110, 175, 240]].tolist() == [0, 1, 1, -1, 0]
    assert np.flatnonzero(np.diff(flags))[[0, -1]] == pytest.approx([29, 189], abs=1)
    assert trends(np.cumsum(slopes), 5, slope=1.0, height=60.0)[110] == 0


def test_isodata_splits_merges_and_dissolves_its_way_to_the_true_clusters():
    random, truth = np.random.default_rng(0), np.array([[0, 0], [0, 5], [5, 0], [5, 5.0]])
    points = truth.repeat(30, 0) + random.normal(0.0, 0.2, (120, 2))
    for centres in (
        isodata(points, points[:1], 4, Thresholds(3, 0.5, 1.5)),
        isodata(points, np.vstack([points[::10], [99, 99]]), 4, Thresholds(3, 0.5, 1.5)),
        clustered(points, 4, 8, 4, seed=0)[0],
    ):
        assert sorted(centres.round().tolist()) == truth.tolist()
    assert separation(points, truth) == pytest.approx(calinski_harabasz_score(points, nearest(points, truth)))


def test_the_genetic_search_climbs_to_a_peak():
    peak = np.array([0.2, 0.9, 0.5])
    best = evolved(lambda genes: -np.sum((genes - peak) ** 2), 3, 20, 30, np.random.default_rng(0))
    assert best == pytest.approx(peak, abs=0.03)


def test_the_cc_statistic_follows_its_definition_and_a_slower_wave_gets_a_longer_delay():
    values = np.random.default_rng(0).normal(size=90)

    def integral(series, size):
        return np.mean(pdist(np.lib.stride_tricks.sliding_window_view(series, size), "chebyshev") <= values.std())

    expected = np.mean([integral(values[first::2], 3) - integral(values[first::2], 1) ** 3 for first in range(2)])
    assert cc_statistics(values[None], 2)[1, 1, 1] == pytest.approx(expected)
    fast, slow = (cc_embedding(np.sin(np.arange(300.0)[None] * 2 * np.pi / period)) for period in (11.3, 47.1))
    assert fast.delay < slow.delay < 47.1 / 2


def test_fusion_is_the_mean_of_the_truncated_posterior():
    series = np.array([[[2.0, 2.0, -2.0, -2.0], [1.0, -1.0, 1.0, -1.0]]])  # precisions of 4 and 1, and the prior's 1
    mean, deviation = (4 - 1) / 6, 6**-0.5
    expected = truncnorm.mean((-1 - mean) / deviation, (1 - mean) / deviation, mean, deviation)
    assert fused(series)[0] == pytest.approx([1.0, expected, -expected, -1.0])


def test_a_square_wave_recurs_as_a_chessboard():
    (plot,) = recurrence_plots(np.array([[0.0] * 4 + [1.0] * 4 + [0.0] * 4]), Embedding(1, 1))
    assert (plot == np.kron([[1, 0, 1], [0, 1, 0], [1, 0, 1]], np.ones((4, 4)))).all()
    found = dict(zip(RECURRENCE, recurrence_measures(plot[None])[0], strict=True))
    by_hand = {"rate": 34 / 66, "determinism": 4 / 34, "diagonal": 4 / 12, "laminarity": 1, "trapping": 4 / 12}
    assert found == pytest.approx(by_hand | {"returns": 8 / 12, "far rate": 15 / 21, "farthest": 11 / 12})


def test_it_learns_three_shapes_and_nothing_from_shuffled_labels(model, lessons):
    assert f1(model, lessons[18:]) > 0.9
    names = np.random.default_rng(0).permutation([one.labels[0].label for one in lessons[:18]]).tolist()
    shuffled = [
        one._replace(labels=[one.labels[0]._replace(label=name)]) for one, name in zip(lessons, names, strict=False)
    ]
    assert f1(Entropy(**QUICK).fit(shuffled), lessons[18:]) < 0.55


def test_it_keeps_the_contract(model):
    check_recognizer(model)


def test_a_long_flight_gets_the_same_answers_live(model):
    track = flown([*EIGHT, Leg(100), *SHAPES["circuit"], Leg(200), *EIGHT], rate_hz=0.5)
    stream = model.open()
    live, whole = fold([*stream.push(track), *stream.close()]), model.hindsight(track)
    assert [one.label for one in live] == [one.label for one in whole] == ["figure_eight", "circuit", "figure_eight"]
    np.testing.assert_allclose([one[3:5] for one in live], [one[3:5] for one in whole], atol=3.0)
    assert all(one.detected_s < one.end_s + 20.0 for one in live)


def test_it_survives_saving_and_refuses_a_folder_that_does_not_hold_together(model, lessons):
    model.save("model")
    assert Entropy.load("model").hindsight(lessons[20].track) == model.hindsight(lessons[20].track) != []
    whole = json.loads(Path("model/model.json").read_bytes())
    for part, key, value in (("facts", "embedding", [5, 99]), ("facts", "classes", ["a"]), ("settings", "keys", ["x"])):
        Path("model/model.json").write_text(json.dumps(whole | {part: whole[part] | {key: value}}), encoding="utf-8")
        with pytest.raises(ModelError):
            Entropy.load("model")


@pytest.mark.parametrize(
    "settings",
    [
        Entropy.presets["paper"],
        {"evidence": "entropy"},
        {"evidence": "recurrence"},
        {"naming": "clusters"},
        {"generations": 0},
        {"keys": ("load", "turn"), "classes": ("figure_eight",)},
    ],
)
def test_each_ablation_trains_and_answers(settings, lessons):
    fitted = Entropy(**QUICK | settings).fit(lessons[:6])
    assert fitted.hindsight(lessons[0].track)
    assert fitted.findings(lessons[0].track)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"keys": ("yaw",)}, "Choose from turn"),
        ({"clusters": 0}, "from 1 to 50"),
        ({"clusters": 50}, "too few changes of trend"),
        ({"least_chance": 2.0}, "from 0.001 to 1"),
        ({"classes": ("spin",)}, "No flight has the label 'spin'"),
        ({"classes": ("climb",)}, "names patterns"),
        ({"keys": ("plunge",), "clusters": 1, "classes": ("blink",)}, "No run of trends fits any label of blink"),
    ],
)
def test_what_cannot_teach_it_is_refused(settings, message, lessons):
    flights = [one._replace(labels=[*one.labels, Segment("", "pattern", "blink", 5, 6)]) for one in lessons[:3]]
    with pytest.raises(TrainingError, match=message):
        Entropy(**settings).fit(flights)


def test_the_shipped_library_is_only_for_the_settings_that_made_it():
    with pytest.raises(NotFittedError):
        Entropy(window_s=9).open()


def test_missing_values_taxiing_and_scraps_of_flight_do_no_harm(model):
    track = taxied(flown_in_metres(EIGHT))
    track["roll_deg"] = np.full(len(track["time_s"]), np.nan)
    track["altitude_m"][100:140] = track["east_m"][150:153] = np.nan
    assert [one.label for one in model.hindsight(track)] == ["figure_eight"]
    assert model.hindsight(track, "quadrotor") == model.findings(rows(track, slice(40))) == []
    (only,) = model.findings(flown([Leg(30)]))
    assert only.about == "straight, level"


def test_without_labels_it_answers_with_clusters_that_mean_the_same_in_every_flight(lessons):
    fitted = Entropy(**QUICK).fit([one._replace(labels=[]) for one in lessons[:9]])
    assert fitted.labels[:3] == ["cluster_1", "cluster_2", "cluster_3"]
    one, other = (fitted.hindsight(flown([LEAD, turn(side), LEAD, turn(-side), LEAD])) for side in (180, -180))
    assert len({each.label for each in one}) == 3
    assert [each.label for each in one] == [each.label for each in reversed(other)]
    answers, findings = fitted.hindsight(flown(EIGHT)), fitted.findings(flown(EIGHT))
    assert {each.name for each in findings} == {each.label.replace("_", " ") for each in answers}


def test_train_takes_a_log_without_labels():
    command("import", write(Path("a.csv"), table()), "--out", "mine")
    trained = simharness.train("entropy", "mine", out="model", settings={"clusters": 2}, workers=1)
    assert simharness.recognize("a.csv", recognizer=str(trained.model)).segments[0].label.startswith("cluster_")


def test_recognize_needs_no_model_and_shows_clusters_with_their_plots():
    log = write(Path("a.csv"), table([*EIGHT, Leg(60, climb_mps=4), LEAD, turn(90), LEAD]))
    answer = json.loads(command("recognize", log, "--recognizer", "entropy", "--json", "--report", "a.html").stdout)
    assert [each["label"] for each in answer["segments"]] == ["figure_eight"]
    (eight,) = [each for each in answer["findings"] if each["about"] == "figure_eight 1"]
    assert eight["spans_s"][0] == pytest.approx([40, 280], abs=4)
    plot = cv2.imdecode(np.frombuffer(base64.b64decode(eight["picture"].partition(",")[2]), np.uint8), 0)[::-1]
    assert (plot[10, 30], plot[10, 80], plot[60, 80]) == (0, 255, 0)  # each loop recurs within itself alone
    assert [{"flight": "a", **each} for each in drawn_flights(Path("a.html"))[0]["findings"]] == answer["findings"]
    lines = command("recognize", log, "--recognizer", "entropy", "--no-report").stdout.splitlines()
    assert any(eight["name"] in line and "figure_eight 1" in line for line in lines)


def test_any_recognizer_may_offer_findings_and_answers_for_bad_ones():
    class Offers(Silent):
        figure = np.nan

        def findings(self, track, kind=None):
            return [Finding("start", "", [(0, 1)], {"size": self.figure})]

    log = write(Path("a.csv"), table())
    assert simharness.recognize(log, recognizer=Offers).finding_rows()[0]["figures"] == {"size": None}
    Offers.figure = "large"
    with pytest.raises(RigError, match="The recognizer failed"):
        simharness.recognize(log, recognizer=Offers)


def test_it_flies_live_and_ends_a_step():
    eight = {"figure_eight": {"bank": "30 deg", "laps": 3}, "until": {"recognized": "figure_eight"}}
    scenario = {"vehicle": "c172", "steps": [{"straight": {"duration": "20 s"}}, eight]}
    assert simharness.fly(scenario, backend="synthetic", recognizer="entropy").steps[1].outcome == "recognized"
