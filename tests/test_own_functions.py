"""A plain function over a table is a recognizer."""

import numpy as np
import pandas as pd
import pytest

import simharness
from recognizers import Segment, check_recognizer, fold, recognizer
from recognizers.checker import drawn_flights
from recognizers.guard import GuardedStream, guarded_hindsight
from simharness.errors import InputError, RigError

CLIMB = {"vehicle": "c172", "steps": [{"straight": {"duration": "30 s"}}, {"climb": {"by": "300 ft"}}]}
VERTICAL = ["climb", "descent", "level"]


def slopes(table):
    climb_mps = table.altitude_m.diff(5) / table.time_s.diff(5)
    return np.select([climb_mps > 1, climb_mps < -1], ["climb", "descent"], "level")


def track_at(time_s):
    time_s = np.asarray(time_s, float)
    return {"time_s": time_s, "east_m": 50 * time_s, "north_m": 0 * time_s, "altitude_m": 1000 + 0 * time_s}


def live(own, track):
    stream = GuardedStream(own, strict=True)
    return fold([*stream.push(track), *stream.close()])


def spans(segments):
    return [(each.label, each.start_s, each.end_s) for each in segments]


def between(table, label="orbit"):
    return np.where(table.time_s.between(10, 39.5), label, None)


@pytest.mark.parametrize("own", [slopes, recognizer(slopes, labels=VERTICAL, window_s=20, step_s=7)])
def test_a_function_keeps_the_contract(own):
    check_recognizer(own)


def test_a_function_steers_a_flight_and_is_scored_on_its_labels(tmp_path):
    steps = [CLIMB["steps"][0], {"climb": {"by": "3000 ft"}, "until": {"recognized": "climb", "timeout": "1 min"}}]
    assert simharness.fly({**CLIMB, "steps": steps}, recognizer=slopes).duration_s < 45
    result = simharness.run(CLIMB, recognizer=recognizer(labels=VERTICAL)(slopes), out=tmp_path / "out")
    assert result.scores["f1"] == 1 and result.flight.setting.recognizer == "slopes"


@pytest.mark.parametrize(
    "own",
    [
        between,
        lambda table: list(between(table)),
        lambda table: pd.Series(between(table), dtype="string"),
        lambda table: pd.Series(between(table), dtype="category"),
        lambda table: {"pattern": between(table), "lateral": ["none"] * len(table)},
        lambda table: pd.DataFrame({"label": between(table)}),
        lambda table: [("orbit", 10, 40)],
        lambda table: ({"label": "orbit", "start_s": 10, "end_s": 40} for _ in "x"),
        lambda table: [Segment("", "pattern", "orbit", 10, 40)],
        lambda table: pd.DataFrame([("orbit", 10, 40)], columns=["label", "start_s", "end_s"]),
    ],
)
def test_every_form_of_answer_gives_the_same_segment(own):
    own, track = recognizer(own, window_s=5), track_at(range(60))
    assert spans(live(own, track)) == spans(guarded_hindsight(own, track)) == [("orbit", 10, 40)]


def test_confidence_and_kind_are_passed_on():
    def doubtful(table, kind):
        return {"label": between(table, kind), "confidence": np.full(len(table), 0.25)}

    (found,) = recognizer(doubtful, labels=["glider"]).hindsight(track_at(range(60)), "glider")
    assert (found.label, found.confidence) == ("glider", 0.25)


def test_a_short_window_gives_live_what_hindsight_gives():
    own, track = recognizer(slopes, window_s=3), drawn_flights()["airwork"]
    assert spans(live(own, track)) == spans(own.hindsight(track))


def test_a_label_can_be_backdated():
    own = recognizer(lambda table: [("orbit", 10, 99)] if table.time_s.iloc[-1] >= 50 else [])
    assert [(each.start_s, each.detected_s) for each in live(own, track_at(range(60)))] == [(10, 50)]


def test_the_table_stops_growing():
    sizes = []
    live(recognizer(lambda table: sizes.append(len(table)) or []), track_at(range(2000)))
    assert max(sizes) == 601 and len(sizes) < 2000


def test_no_segment_crosses_a_gap_and_late_samples_are_left_out():
    def level(table):
        assert table.time_s.is_monotonic_increasing
        return ["level"] * len(table)

    own, track = recognizer(level), track_at([*range(20), 5, np.nan, *range(100, 120)])
    assert spans(live(own, track)) == spans(own.hindsight(track)) == [("level", 0, 19), ("level", 100, 119)]
    assert spans(live(own, track_at(range(0, 601, 60)))) == [("level", 0, 600)]


@pytest.mark.parametrize(
    ("own", "message"),
    [
        (lambda table: None, "returned None. Return a label"),
        (lambda table: "climb", "returned 'climb'. Return a label"),
        (lambda table: ["climb"], "1 labels for a table of 4 rows"),
        (lambda table: table, "which is not a name"),
        (lambda table: table.altitude_m > 0, "the label True"),
        (lambda table: ["clmb"] * len(table), "'clmb', which is not among its labels"),
        (lambda table: [(0, 1, "climb")], r"the segment \(0, 1, 'climb'\)"),
        (lambda table: [("climb", 0, np.nan)], "finite"),
        (lambda table: [("climb", 0, 2, 7)], "between 0 and 1"),
        (lambda table: [("climb", 0, 2), ("level", 1, 3)], "overlap"),
        (lambda table: table["height"], r"KeyError: 'height'.*test_own_functions.py:\d+"),
    ],
)
def test_nonsense_fails_the_flight(own, message):
    with pytest.raises(RigError, match=message):
        simharness.fly(CLIMB, backend="synthetic", recognizer=own)


def test_what_cannot_work_is_refused_before_take_off():
    with pytest.raises(InputError, match="must take one argument"):
        simharness.check(CLIMB, recognizer=lambda: [])
    with pytest.raises(InputError, match="needs roll_deg"):
        simharness.check(CLIMB, recognizer=recognizer(slopes, channels=["roll_deg"]))
