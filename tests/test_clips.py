import numpy as np
import pytest
from drawn import LEAD, flown, in_metres, rows
from paths import Leg

from recognizers import check_recognizer, fold
from recognizers.clips import NONE, Clip, ClipRecognizer, cleaned, clips_of, spans_of
from recognizers.learning import LabelledFlight, Model, NotFittedError
from recognizers.vocabulary import Segment, tier_of

FIVE = ("climb", "descent", "left_turn", "right_turn", "loiter")
UP_AND_DOWN = [Leg(60), Leg(60, climb_mps=4), Leg(60), Leg(80, climb_mps=-4), Leg(60)]


class Slopes(ClipRecognizer):
    """Sure of a clip that climbs or sinks at over 3 m/s."""

    wanted_channels = ("tag",)

    def fit(self, flights=(), training=None, usual_s=20):
        spans = dict.fromkeys(["climb", "descent"], (usual_s / 2, usual_s, 2 * usual_s))
        return self.adopt(Model({}, {"classes": ["climb", NONE, "descent"], "spans": spans}))

    def chances(self, clips):
        for clip in clips:
            assert "tag" not in clip or np.array_equal(clip["tag"], 2 * clip["time_s"])
        rates = np.array([(clip["altitude_m"][-1] - clip["altitude_m"][0]) / np.ptp(clip["time_s"]) for clip in clips])
        return np.column_stack([rates > 3, abs(rates) <= 3, rates < -3]).astype(float)


def cut(labels, classes):
    segments = [each if isinstance(each, Segment) else Segment("a", tier_of(each[0]), *each) for each in labels]
    flight = LabelledFlight("a", {"time_s": np.arange(401.0)}, segments)
    return [clip[1:] for clip in clips_of(flight, classes)]


def spans(segments):
    return [(each.label, each.start_s, each.end_s) for each in segments]


def test_a_pattern_outranks_a_turn_and_a_turn_a_slope():
    labels = [("hold", 0, 200), ("left_turn", 0, 60), ("right_turn", 220, 260), ("climb", 210, 270)]
    labels += [("descent", 255, 400), ("straight", 260, 400)]
    assert cut(labels, FIVE) == [("loiter", 0, 200), ("right_turn", 220, 260), ("descent", 255, 400)]
    assert cut(labels, ["climb", "left_turn"]) == [("left_turn", 0, 60), ("climb", 210, 270)]
    assert cut(labels, ["descent", "straight"]) == [("descent", 255, 400), ("straight", 260, 400)]


@pytest.mark.parametrize(("confidence", "kept"), [(1.0, []), (0.0, [("left_turn", 10, 100)])])
def test_a_borderline_pattern_outranks_a_turn_and_unlabelled_time_does_not(confidence, kept):
    assert cut([("left_turn", 10, 100), Segment("a", "pattern", "unscored", 0, 100, confidence)], FIVE) == kept


def test_none_is_what_is_neither_a_class_nor_unscored_in_its_tiers():
    doubts = [Segment("a", "pattern", "unscored", 200, 250), Segment("a", "vertical", "unscored", 300, 350)]
    found = cut([("orbit", 50, 100), ("survey", 110, 190), *doubts], ["orbit", NONE])
    assert found == [("orbit", 50, 100), (NONE, 0, 50), (NONE, 100, 200), (NONE, 250, 400)]


def test_spans_are_the_shortest_usual_and_longest_clips():
    clips = [Clip("a", "orbit", 5, 5 + length) for length in range(101)] + [Clip("a", NONE, 0, 9)]
    assert spans_of(clips) == {"orbit": [2, 50, 98]}


def test_a_cleaned_track_keeps_each_channel_with_its_sample():
    track = flown([LEAD])
    track["latitude"][20] += 0.1
    clip = Clip("a", "level", 18, 22).of(cleaned(track | {"tag": 2 * track["time_s"]}, channels=["tag", "absent"]))
    assert (clip["time_s"].tolist(), clip["tag"].tolist()) == ([18, 19, 21, 22], [36, 38, 42, 44])
    np.testing.assert_allclose(clip["north_m"], 50 * clip["time_s"], atol=0.5)


def test_the_adapter_keeps_the_contract():
    check_recognizer(Slopes().fit(usual_s=35))


@pytest.mark.parametrize("rate_hz", [0.25, 1, 5])
def test_windows_join_into_segments_that_are_announced_within_a_window(rate_hz):
    track, stream = flown(UP_AND_DOWN, rate_hz), Slopes().fit().open("light")
    found = fold(stream.push(track | {"tag": 2 * track["time_s"]}) + stream.close())
    assert [each.label for each in found] == ["climb", "descent"]
    np.testing.assert_allclose([each[1:] for each in spans(found)], [(60, 120), (180, 260)], atol=6)
    assert all(10 < each.detected_s - start_s <= 21 for each, start_s in zip(found, (60, 180), strict=True))


def test_a_flight_shorter_than_any_window_is_looked_at_whole():
    assert spans(Slopes().fit().hindsight(flown([Leg(12, climb_mps=4)]))) == [("climb", 0, 12)]


def test_no_segment_crosses_a_gap():
    track = flown([Leg(300, climb_mps=4)])
    found = Slopes().fit().hindsight(rows(track, abs(track["time_s"] - 150) >= 50))
    assert spans(found) == [("climb", 0, 100), ("climb", 200, 300)]


def test_nothing_is_found_at_a_taxiing_speed():
    track = in_metres([Leg(60, climb_mps=4)], speed_mps=6)
    assert [len(Slopes().fit().hindsight(track, kind)) for kind in ("light", "drone")] == [0, 1]


@pytest.mark.parametrize("extent", [[0.5, 1.0], [[0.5, 1.0], [0.0, 0.0], [0.0, 0.0]]])
def test_a_recognizer_may_say_where_in_a_window_its_maneuver_lies(extent):
    class Late(Slopes):
        def sightings(self, clips):
            return self.chances(clips), np.array([extent] * len(clips))

    (found,) = Late().fit().hindsight(flown([Leg(200, climb_mps=4)]))
    assert (found.start_s, found.end_s) == (pytest.approx(10, abs=2), 200)


def test_a_model_is_needed_and_its_lengths_are_checked():
    with pytest.raises(NotFittedError):
        Slopes().open()
    with pytest.raises(ValueError, match="out of range"):
        Slopes().adopt(Model({}, {"classes": ["climb"], "spans": {"climb": [0, 0, 0]}}))


def test_a_quadrotor_that_goes_straight_up_keeps_its_samples():
    time_s = np.arange(0.0, 5.0, 0.1)
    track = {"time_s": time_s, "east_m": 0 * time_s, "north_m": 0 * time_s, "altitude_m": 1 + 0.2 * time_s}
    assert cleaned(track, "quadrotor")["altitude_m"] == pytest.approx(track["altitude_m"])
