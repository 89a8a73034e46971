import json
from functools import cache

import indoor_paths as room
import numpy as np
import pytest
from drawn import BASICS, LEAD, PATTERNS, flown, in_tier, labels
from paths import Leg, mirrored, turn

from recognizers import check_recognizer
from recognizers.clips import cleaned
from recognizers.dtw import Dtw, distance
from recognizers.learning import LabelledFlight, ModelError, NotFittedError, Training, TrainingError
from recognizers.vocabulary import Segment, tier_of

NAMES = ("orbit", "hold", "figure_eight", "s_turns", "survey")
DOGLEG = [turn(80), turn(-160), Leg(20), turn(-160), turn(80)]


def example(label, legs, **options):
    span = Segment("", tier_of(label), label, LEAD.seconds, LEAD.seconds + sum(leg.seconds for leg in legs))
    return LabelledFlight(label, flown([LEAD, *legs, LEAD], **options), [span], "light")


def indoor_example(label, *parts):
    track = room.track(room.rest(2), *parts, room.rest(2), noise_m=0.001)
    return LabelledFlight(label, track, [Segment("", "pattern", label, 2, track["time_s"][-1] - 2)])


def hurried(legs, factor):
    return [leg._replace(seconds=leg.seconds / factor) for leg in legs]


def varied(name, seed):
    """Elsewhere, at another size and heading, and with each leg a little longer or shorter."""
    random = np.random.default_rng(seed)
    legs = [leg._replace(seconds=leg.seconds * random.uniform(0.85, 1.15)) for leg in PATTERNS[name]]
    legs = hurried(mirrored(legs) if seed % 2 else legs, random.uniform(0.7, 2))
    return cleaned(flown(legs, speed_mps=random.uniform(20, 200), place=(-30, 10), heading_deg=random.uniform(0, 360)))


EXAMPLES = [example(name, PATTERNS[name]) for name in NAMES]


@pytest.fixture(scope="module")
def fitted():
    return Dtw().fit(EXAMPLES)


def test_the_distance_of_a_case_worked_by_hand():
    # Squared differences, and the least sums. The best path pairs 1-1, 3-2, 4-4 and 4-5.
    #        1  2  4   5          1  2  4   5
    #    1   0  1  9  16      1   0  1 10  26
    #    3   4  1  1   4      3   4  1  2   6
    #    4   9  4  0   1      4  13  5  1   2
    assert distance([1, 3, 4], [1, 2, 4, 5]) == distance([1, 2, 4, 5], [1, 3, 4], band=1) == 2
    assert distance([1, 3, 4], [1, 2, 4, 5], penalty=0.25) == 2.25
    assert distance([1, 3, 4], [1, 2, 4, 5], band=0) == np.inf
    assert [distance([0, 3, 0, 0, 0], [0, 0, 0, 3, 0], band) for band in (0, 1, 2)] == [18, 18, 0]
    with pytest.raises(ValueError, match="cannot be compared"):
        distance([[1, 2]], [[1, 2, 3]])


@pytest.mark.parametrize("band", [2, 3, 20])
def test_the_distance_agrees_with_the_recurrence(band):
    one, other = np.split(np.random.default_rng(band).normal(size=(24, 3)), [11])

    @cache
    def least(row, column):
        if min(row, column) < 0 or abs(row - column) > band:
            return 0.0 if row == column else np.inf
        steps = least(row - 1, column - 1), least(row - 1, column) + 0.5, least(row, column - 1) + 0.5
        return np.sum((one[row] - other[column]) ** 2) + min(steps)

    assert distance(one, other, band, 0.5) == pytest.approx(least(10, 12))


def test_one_example_serves_at_any_place_heading_size_and_side(fitted):
    assert [fitted.name_of(varied(name, seed)) for name in NAMES for seed in range(4)] == np.repeat(NAMES, 4).tolist()


def test_shuffled_labels_teach_nothing():
    clips, hits = {name: varied(name, 0) for name in NAMES}, []
    for seed in range(6):
        names = np.random.default_rng(seed).permutation(NAMES).tolist()
        flights = [
            each._replace(labels=[each.labels[0]._replace(label=n)]) for each, n in zip(EXAMPLES, names, strict=True)
        ]
        recognizer = Dtw(mirror=False).fit(flights)
        hits += [recognizer.name_of(clip) == name for name, clip in clips.items()]
    assert np.mean(hits) < 0.4  # chance is 0.2


def test_in_a_long_flight_it_finds_the_patterns_and_nothing_else(fitted):
    aimless = [LEAD, turn(90), Leg(70), turn(-170), Leg(200), turn(45), LEAD, turn(120), Leg(100)]
    eight, before_s = hurried(PATTERNS["figure_eight"], 2), sum(leg.seconds for leg in aimless)
    found = fitted.hindsight(flown([*aimless, *eight, *aimless, turn(-400), Leg(60)], rate_hz=0.5, speed_mps=80))
    assert labels(found, "pattern") == ["figure_eight", "orbit"]  # one lap, where the example has two
    assert found[0][3:5] == pytest.approx((before_s, before_s + 120), abs=15)


def test_a_users_own_label_has_a_side():
    recognizer = Dtw().fit([example("left_key", DOGLEG)])
    assert labels(recognizer.hindsight(flown([LEAD, *DOGLEG, LEAD], heading_deg=99)), "pattern") == ["left_key"]
    assert recognizer.hindsight(flown([LEAD, *mirrored(DOGLEG), LEAD])) == []


def test_slopes_and_turns_are_told_apart_in_their_own_tiers():
    legs = {"climb": Leg(30, 0, 9), "descent": Leg(30, 0, -2), "left_turn": turn(-60, 2), "right_turn": turn(170, 6)}
    recognizer = Dtw().fit([example(name, [leg]) for name, leg in legs.items()])
    for rate_hz in (5, 0.25):
        found = recognizer.hindsight(flown(BASICS, rate_hz))
        assert labels(found, "vertical") == ["climb", "descent"]
        assert labels(found, "lateral") == ["left_turn", "right_turn"]
        assert in_tier(found, "lateral")[0][3:5] == pytest.approx((120, 150), abs=10)


def test_a_quadrotors_shapes_are_found_without_its_kind():
    names = ["v_shape", "inverted_v", "up_down", "orbit"]
    recognizer = Dtw().fit([indoor_example(name, room.shape(name)) for name in names])
    level_orbit = room.circle(0.7, speed=0.6)  # the example's is upright
    shapes = [*(room.shape(name, 0.25, 0.3, room.NORTH) for name in names[:3]), level_orbit, room.moves(room.EAST)]
    track = room.track(*(part for shape in shapes for part in (room.rest(2), shape)), rate_hz=20, noise_m=0.002)
    assert room.names(recognizer.hindsight(track)) == names
    assert recognizer.hindsight(track, "light") == []


def test_it_keeps_the_contract():
    flights = [example("orbit", [turn(360, 6)]), example("climb", [Leg(20, 0, 4)])]
    check_recognizer(Dtw(pace=1.5).fit(flights))


def test_it_is_the_same_when_loaded_and_refuses_a_changed_model(tmp_path, fitted):
    fitted.save(tmp_path)
    track = EXAMPLES[0].track
    assert Dtw.load(tmp_path).hindsight(track) == fitted.hindsight(track) != []
    description = json.loads((tmp_path / "model.json").read_bytes())
    description["facts"]["classes"].pop()
    (tmp_path / "model.json").write_text(json.dumps(description), encoding="utf-8")
    with pytest.raises(ModelError, match="do not fit its classes"):
        Dtw.load(tmp_path)
    with pytest.raises(NotFittedError):
        Dtw().open()


def test_the_seed_picks_among_more_examples_than_it_keeps():
    flights = [EXAMPLES[0]._replace(name=f"flight-{number}") for number in range(9)]
    picks = [Dtw(examples=2).fit(flights, Training(seed=seed)).model_.facts["examples"] for seed in (0, 0, 1)]
    assert len(picks[0]) == 2
    assert picks[0] == picks[1] != picks[2]


@pytest.mark.parametrize(
    ("settings", "flights", "message"),
    [
        ({"examples": 0}, EXAMPLES, "examples must be from 1"),
        ({"tolerance": float("nan")}, EXAMPLES, "tolerance must be"),
        ({"labels_wanted": ("orbit", "spin")}, EXAMPLES, "no usable example of spin"),
        ({}, [], "no usable example"),
        ({}, [example("orbit", [turn(360)], rate_hz=0.05)], "needs 12 positions"),
        ({}, [EXAMPLES[0], indoor_example("up_down", room.shape("up_down"))], "both aeroplanes and quadrotors"),
    ],
)
def test_what_cannot_be_learned_is_explained(settings, flights, message):
    with pytest.raises(TrainingError, match=message):
        Dtw(**settings).fit(flights)
