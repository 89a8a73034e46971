import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch
from drawn import flown, in_metres
from paths import Leg, mirrored, turn
from scipy.stats import zscore

from recognizers import check_recognizer
from recognizers.augmentation import mirrored as mirrored_track
from recognizers.augmentation import rotated
from recognizers.clips import cleaned
from recognizers.learning import LabelledFlight, ModelError, Training, TrainingError
from recognizers.mmts import Mmts, maps
from recognizers.mmts.encoders import Block
from recognizers.mmts.lessons import vary
from recognizers.mmts.networks import network_for, scales_of
from recognizers.mmts.series import CHANNELS, series_of
from recognizers.vocabulary import Segment

TINY = {
    **{"points": 64, "patch": 4, "width": 16, "layers": 1, "heads": 2, "image_size": 32, "image_width": 4},
    **{"fusion_width": 4, "hidden": 16, "clusters": 4, "examples": 200, "batch": 16, "steps": 12},
    **{"sequence_epochs": 6, "image_epochs": 0, "frozen_epochs": 1, "epochs": 1, "encoder_rate": 0.01},
    "learning_rate": 0.0008,
}
ONE_STEP = TINY | {"examples": 12, "steps": 1, "sequence_epochs": 1, "image_epochs": 1, "batch": 2}
NAMES = ("none", "survey", "hold")


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    torch.set_num_threads(1)


def flight(number):
    random, name = np.random.default_rng(number), NAMES[number % 3]
    line, before = Leg(random.uniform(25, 40)), Leg(random.uniform(20, 80))
    legs = {
        "none": [turn(random.uniform(20, 150), 6), line, line, turn(random.uniform(-150, 150), 6), line],
        "survey": [line, turn(180, 12), line, turn(-180, 12)] * 2 + [line],
        "hold": [turn(180, 9), line] * 4,
    }[name]
    track = flown(
        [before, *(mirrored(legs) if number % 2 else legs), Leg(random.uniform(20, 80))],
        rate_hz=0.5,
        place=(random.uniform(51.1, 51.9), random.uniform(1.1, 1.9)),
        heading_deg=random.uniform(0, 360),
    )
    pattern = Segment("", "pattern", name, before.seconds, before.seconds + sum(leg.seconds for leg in legs))
    return LabelledFlight(f"flight-{number}", track, [pattern] if name != "none" else [], "light")


@pytest.fixture(scope="module")
def flights():
    return [flight(number) for number in range(90)]


@pytest.fixture(scope="module")
def model(flights):
    return Mmts(**TINY).fit(flights[:45], Training(flights[45:46]))


def clips(flights):
    return [cleaned(each.track) for each in flights]


def accuracy(model, flights):
    answers = [model.classes[each] for each in model.chances(clips(flights)).argmax(axis=1)]
    return np.mean(
        [answer == (*(x.label for x in own.labels), "none")[0] for answer, own in zip(answers, flights, strict=True)]
    )


def briefly(flights, **settings):
    return Mmts(**ONE_STEP | settings).fit(flights[:6])


def test_it_learns_the_three_behaviours_but_not_from_shuffled_labels(model, flights):
    order = np.random.default_rng(0).permutation(45)
    shuffled = [own._replace(labels=flights[other].labels) for own, other in zip(flights[:45], order, strict=True)]
    assert accuracy(model, flights[48:]) >= 0.9
    assert accuracy(Mmts(**TINY).fit(shuffled, Training(shuffled[:1])), flights[48:]) <= 0.5


def test_it_finds_where_a_hold_lies_in_a_longer_flight_without_a_map(model):
    found = model.hindsight(in_metres([Leg(400), *[turn(180, 9), Leg(30)] * 4, Leg(300)], rate_hz=0.5))
    assert [each.label for each in found] == ["hold"]
    start_s, end_s = found[0].start_s, found[0].end_s
    assert min(end_s, 600) - max(start_s, 400) > 0.5 * (max(end_s, 600) - min(start_s, 400))


def test_it_keeps_the_contract(model):
    check_recognizer(model)


def test_a_saved_model_gives_the_same_answers(model, flights, tmp_path):
    model.save(tmp_path)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["model.json", "weights.safetensors"]
    np.testing.assert_array_equal(Mmts.load(tmp_path).chances(clips(flights[:3])), model.chances(clips(flights[:3])))


def test_making_one_imports_no_extra():
    extras = {"torch", "sklearn", "mpl_toolkits.basemap_data"}
    code = f"import sys, recognizers.mmts as m; m.Mmts(); assert not {extras} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("settings", "reads", "stages"),
    [
        ({}, {"sequence", "image"}, "transformer pvt fusion whole"),
        ({"without": "image"}, {"sequence"}, "transformer fusion whole"),
        ({"without": "sequence"}, {"image"}, "pvt fusion whole"),
        ({"without": "scales"}, {"sequence", "image"}, "transformer pvt fusion whole"),
        ({"without": "fusion"}, {"sequence", "image"}, "transformer pvt fusion whole"),
        ({"network": "transformer", "shape": False}, {"sequence"}, "transformer"),
        ({"network": "pvt"}, {"image"}, "pvt"),
        ({"network": "cgru"}, {"sequence"}, "cgru"),
    ],
)
def test_each_variant_trains_and_reads_only_its_inputs(flights, settings, reads, stages):
    network = Mmts(**ONE_STEP | settings).fit(flights[:6], training := Training()).network_
    series, images = torch.randn(2, 1, len(CHANNELS), 64), torch.randint(256, (2, 1, 32, 32, 3), dtype=torch.uint8)
    usual, *others = (network(series[one], images[other])[0] for one, other in ((0, 0), (1, 0), (0, 1)))
    assert {name for name, each in zip(("sequence", "image"), others, strict=True) if not each.equal(usual)} == reads
    assert list(training.history) == stages.split()


def test_the_encoders_change_in_the_last_stage_and_not_in_the_frozen_one(flights):
    alone = briefly(flights, network="transformer").network_.encoder.stack.places
    for rate, is_same in ((1e-9, True), (1e-3, False)):
        fused = briefly(flights, frozen_epochs=1, learning_rate=rate).network_
        assert torch.allclose(fused.sequence.encoder.stack.places, alone, atol=1e-7) == is_same


def test_the_papers_size_gives_the_head_78347_inputs():
    with torch.device("meta"):
        full, *ablated = (
            network_for(Mmts(**Mmts.presets["paper"], without=part)) for part in ("nothing", "scales", "fusion")
        )
    assert (full.head[0].weight.shape, len(full.fusions)) == ((100, 78_347), 20)
    assert [each.joined for each in ablated] == [4 * 512 + 12_495, 3_968 + 12_495]
    assert Mmts(**Mmts.presets["small"]).get_params() == Mmts().get_params()


def test_the_five_scales_by_hand():
    scales = [each[0].tolist() for each in scales_of(torch.tensor([[0.0, 8.0, 8.0, 0.0]]))]
    assert scales[0][:6] == [0, 0, 1, 3, 5, 7]
    assert scales[1:] == [[0, 2, 6, 8, 8, 6, 2, 0], [0, 8, 8, 0], [4, 4], [4]]


def test_a_block_agrees_with_torchs_own():
    ours = Block(8, 2)
    theirs = torch.nn.TransformerEncoderLayer(8, 2, 16, dropout=0.0, batch_first=True, norm_first=True)
    theirs.self_attn.out_proj, theirs.linear1, theirs.linear2 = ours.out, ours.feed[1], ours.feed[3]
    theirs.self_attn.in_proj_weight.data = torch.cat([ours.query.weight, ours.key_value.weight]).detach()
    theirs.self_attn.in_proj_bias.data = torch.cat([ours.query.bias, ours.key_value.bias]).detach()
    tokens = torch.randn(3, 5, 8)
    torch.testing.assert_close(ours(tokens), theirs(tokens))


def test_the_sequence_is_z_scored_and_tells_a_lap_from_a_survey():
    hold, survey = (
        in_metres([Leg(60), turn(180), Leg(60), turn(back), Leg(60)], heading_deg=20) for back in (180, -180)
    )
    series = dict(zip(CHANNELS, series_of(hold, 512), strict=True))
    even_s = (np.arange(512) + 0.5) / 512 * 300
    np.testing.assert_allclose(series["east"], zscore(np.interp(even_s, hold["time_s"], hold["east_m"])), atol=0.01)
    assert 0.1 * np.sinh(series["turn"]).sum() == pytest.approx(-2 * np.pi, abs=0.01)
    assert (series["lap_after"][50], series["lap_before"][50]) == pytest.approx((0.5 * np.log(50), 0))
    other = dict(zip(CHANNELS, series_of(survey, 512), strict=True))
    # Between the first line's start and the third's lie 12 km of path, and four radii of 955 m.
    assert other["parallel_after"][0] == pytest.approx(0.5 * np.log(12_000 / 3_820), abs=0.03)
    assert not other["lap_after"].any()


def test_varying_the_inputs_is_the_same_as_varying_the_track():
    track = in_metres([Leg(60), turn(120), Leg(90), turn(-40), Leg(30)])
    series, image = series_of(track, 64), maps.picture_of(track, 64)
    vary(series, image, 1, True)
    varied = mirrored_track(rotated(track, -90))
    np.testing.assert_allclose(series, series_of(varied, 64), atol=1e-3)
    for colour in (maps.START, maps.END):
        ours, drawn = (np.argwhere((each == colour).all(2)).mean(0) for each in (image, maps.picture_of(varied, 64)))
        assert ours == pytest.approx(drawn, abs=1)


def diagonal(latitude, longitude, degrees):
    """From the south-west to the north-east of that place."""
    ends = np.array([-degrees, degrees])
    return {"latitude": latitude + ends, "longitude": (longitude + ends + 180) % 360 - 180}


@pytest.mark.parametrize(
    ("place", "north_west", "south_east"),
    [
        ((51.0, 1.5, 0.5), maps.LAND, maps.LAND),  # Kent and France, with the strait between
        ((-32.0, 29.15, 0.5), maps.LAND, maps.WATER),  # South Africa
        ((-1.0, 33.0, 0.05), maps.WATER, maps.WATER),  # Lake Victoria
        ((66.8, 180.0, 0.05), maps.LAND, maps.LAND),  # Chukotka, on both sides of the date line
        ((0.0, 180.0, 0.5), maps.WATER, maps.WATER),
    ],
)
def test_the_map_has_land_and_water_where_the_world_does(place, north_west, south_east):
    image = maps.picture_of(diagonal(*place), 64)
    assert (tuple(image[16, 16]), tuple(image[56, 48])) == (north_west, south_east)


def test_the_map_shows_borders_rivers_and_the_trace():
    border, nile = (maps.picture_of(diagonal(*place, 0.2), 224) for place in ((49.0, -108.0), (25.7, 32.6)))
    assert np.argwhere((border == maps.BORDER).all(2))[:, 0] == pytest.approx(111.5, abs=2)
    assert 200 < (nile == maps.WATER).all(2).sum() < 1000
    start, end = (np.argwhere((border == colour).all(2)).mean(0) for colour in (maps.START, maps.END))
    assert (start[0], end[0]) == pytest.approx((211.5, 11.5), abs=1)
    assert start[1] < 112 < end[1]


def edited(folder, **changes):
    description = json.loads((folder / "model.json").read_bytes())
    for key, values in changes.items():
        description[key] |= values
    (folder / "model.json").write_text(json.dumps(description), encoding="utf-8")
    return folder


def test_a_raster_travels_in_the_model_and_no_path_in_a_models_settings_is_read(flights, tmp_path):
    ours, private = tmp_path / "ours.png", tmp_path / "private.png"
    cv2.imwrite(str(ours), np.array([[[1, 2, 3], [4, 5, 6]], [[7, 8, 9], [10, 11, 12]]], np.uint8))
    cv2.imwrite(str(private), np.zeros((2, 2, 3), np.uint8))
    briefly(flights, raster=str(ours), raster_bounds=(0, 51, 2, 53)).save(tmp_path / "model")
    ours.unlink()
    assert "ours.png" not in (tmp_path / "model" / "model.json").read_text(encoding="utf-8")
    loaded = Mmts.load(edited(tmp_path / "model", settings={"raster": str(private)}))
    for each in (loaded, Mmts.load(tmp_path / "model").fit(flights[:6])):
        image = each.picture(diagonal(52, 1, 1.5))
        assert [tuple(image[at]) for at in ((10, 13), (21, 18), (1, 1))] == [(3, 2, 1), (12, 11, 10), maps.LAND]


def test_a_warm_start_keeps_what_was_learned(model, flights, tmp_path):
    model.save(tmp_path)
    again = Mmts.load(tmp_path).set_params(warm_start=True, steps=1, examples=6).fit(flights[:6])
    assert accuracy(again, flights[48:]) >= 0.9
    assert not again.network_.head[0].weight.equal(model.network_.head[0].weight)
    with pytest.raises(TrainingError, match="must stay as they are"):
        again.set_params(hidden=5).fit(flights[:6])


@pytest.mark.parametrize(
    "changes",
    [
        {"settings": {"layers": 10**9}},
        {"settings": {"hidden": 4096, "image_size": 1024}},
        {"settings": {"points": "many"}},
        {"facts": {"spans": {"hold": [1e-12] * 3, "survey": [1e-12] * 3}}},
        {"facts": {"classes": ["none", "hold"]}},
        {"facts": {"spans": {"hold": [0, 1, 2], "survey": [1, 2, 3]}}},
    ],
)
def test_a_strange_model_is_refused(model, tmp_path, changes):
    model.save(tmp_path)
    with pytest.raises(ModelError, match="not a model that mmts can use"):
        Mmts.load(edited(tmp_path, **changes))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"image_size": 100}, "multiple of 32"),
        ({"learning_rate": float("nan")}, "learning_rate must be from"),
        ({"network": "pvt", "without": "image"}, "is an ablation of network=mmts"),
        ({"patterns": ("hold", "hold")}, "once each"),
        ({"patterns": ("hold", "dogleg")}, "shows 'dogleg'.*have: hold, survey"),
        ({"raster": __file__}, "not an image"),
        ({"warm_start": True}, "needs a model's folder"),
    ],
)
def test_a_bad_setting_is_named(flights, settings, message):
    with pytest.raises(TrainingError, match=message):
        briefly(flights, **settings)


def test_flights_that_teach_nothing_are_refused(flights):
    lost = [each._replace(track={**each.track, "latitude": np.nan * each.track["latitude"]}) for each in flights[:2]]
    for useless in ([], lost, [flights[0]._replace(track={})]):
        with pytest.raises(TrainingError, match="No flight has enough positions"):
            briefly(useless)
    whole = [
        each._replace(labels=[Segment("", "pattern", "hold", 0, each.track["time_s"][-1])]) for each in flights[2:9:3]
    ]
    with pytest.raises(TrainingError, match="show only 'hold'"):
        briefly(whole, patterns=["hold"])
