import numpy as np
import pytest
from hypothesis import Phase, given, settings
from judged_sets import ByBrightness

import simharness
from recognizers.augmentation import mirrored_label
from recognizers.geodesy import local_m
from recognizers.rules import Rules
from recognizers.silent import Silent
from simharness import InputError
from simharness.testing import properties, strategies
from simharness.testing.properties import PropertyError


def flawed(change_track=lambda track: track, change_answers=lambda track, found: found):
    """`rules`, with one flaw in its pass with hindsight."""

    class Flawed(Rules):
        def hindsight(self, track, kind=None):
            outdoors = "latitude" in track
            found = super().hindsight(change_track(track) if outdoors else track, kind)
            return change_answers(track, found) if outdoors else found

    return Flawed()


def steps_m(track):
    return [np.diff(each) for each in local_m(track["latitude"], track["longitude"])]


def only_left_turns(track, found):
    return [each._replace(label="left_turn") if each.label == "right_turn" else each for each in found]


def always_north_of_the_equator(track):
    return track | {"latitude": np.abs(track["latitude"])}


def backwards_to_the_south(track, found):
    south = steps_m(track)[1][0] < -1
    return [each._replace(label=mirrored_label(each.label)) for each in found] if south else found


def always_at_one_hertz(track):
    return track | {"time_s": np.arange(float(len(track["time_s"])))}


def deaf_after_a_gap(track):
    steps_s = np.diff(track["time_s"])
    gaps = np.flatnonzero(steps_s > 2.5 * np.median(steps_s))
    return {name: values[: gaps[0]] for name, values in track.items()} if len(gaps) else track


def level_only_when_exactly_so(track, found):
    steady = np.median(np.abs(np.diff(track["altitude_m"], 2))) < 0.1
    return found if steady else [each for each in found if each.label != "level"]


FLAWS = {
    properties.mirror: flawed(change_answers=only_left_turns),
    properties.place: flawed(always_north_of_the_equator),
    properties.heading: flawed(change_answers=backwards_to_the_south),
    properties.sample_rate: flawed(always_at_one_hertz),
    properties.dropout: flawed(deaf_after_a_gap),
    properties.noise: flawed(change_answers=level_only_when_exactly_so),
}


@pytest.mark.parametrize("holds", properties.ALL)
@pytest.mark.parametrize(("recognizer", "examples"), [("rules", 5), ("sequence", 2)])
def test_our_recognizers_have_the_properties(holds, recognizer, examples):
    holds(recognizer, examples=examples)
    holds(recognizer, vehicles="crazyflie", examples=2)


@pytest.mark.parametrize("holds", properties.ALL)
def test_each_flaw_is_caught_in_a_short_case(holds):
    with pytest.raises(PropertyError) as caught:
        holds(FLAWS[holds], vehicles=["c172", "drone"], labels=["left_turn", "climb", "orbit"])
    assert len(caught.value.scenario.steps) == 3
    assert caught.value.scenario.vehicle.name == "c172"
    assert str(caught.value.scenario) in str(caught.value)


def test_a_recognizer_that_raises_fails_with_the_case():
    with pytest.raises(PropertyError, match=r"(?s)before any change.*KeyError.*vehicle: c172"):
        properties.noise(flawed(lambda track: track["speed"]))


def test_finding_nothing_proves_nothing():
    with pytest.raises(AssertionError, match="found nothing"):
        properties.mirror("silent", examples=2)


def test_a_label_without_its_mirror_image_is_not_mirrored():
    class LeftOnly(Silent):
        labels = ("left_turn",)

        def hindsight(self, track, kind=None):
            return [each for each in Rules().hindsight(track, kind) if each.label in self.labels]

    properties.mirror(LeftOnly(), examples=4)


@given(strategies.flights(max_maneuvers=5))
def test_every_drawn_flight_comes_off(flight):
    assert (flight.outcome, {step.outcome for step in flight.steps}) == ("completed", {"done"})


def test_a_case_prints_as_the_file_that_flies_it(tmp_path):
    tried = []

    @settings(phases=[Phase.generate, Phase.shrink])
    @given(strategies.flights(labels="left_turn", vehicles="c172"))
    def never_in_wind(flight):
        tried.append(flight)
        assert not flight.scenario.weather.wind_speed

    with pytest.raises(AssertionError) as caught:
        never_in_wind()
    flight = tried[-1]
    assert repr(flight) in "\n".join(caught.value.__notes__)
    again = simharness.fly(flight.scenario.save(tmp_path / "case.yaml"), backend="synthetic", recognizer=None)
    np.testing.assert_array_equal(again.observations["latitude"], flight.observations["latitude"])
    with pytest.raises(InputError, match="exists"):
        flight.scenario.save(tmp_path / "case.yaml")


class NeedsRoll(Silent):
    labels, channels = ("loiter",), ("roll_deg",)


@settings(max_examples=10)
@given(strategies.scenarios(NeedsRoll()))
def test_scenarios_suit_the_recognizer(scenario):
    assert scenario.sensor.type == "ahrs"
    assert {step.maneuver.key for step in scenario.steps} <= {"straight", "orbit", "hold"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vehicles": "c127"}, "Did you mean 'c172'"),
        ({"labels": "barrel_roll"}, "None of these vehicles flies barrel_roll"),
        ({"recognizer": NeedsRoll(), "vehicles": "crazyflie"}, "gives roll_deg"),
        ({"recognizer": ByBrightness}, "no video"),
        ({"max_maneuvers": 0}, "1 or more"),
    ],
)
def test_what_cannot_be_drawn_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        strategies.scenarios(**options)


@pytest.mark.parametrize("vehicle", ["c172", "crazyflie"])
def test_a_fault_changes_a_copy_that_rules_can_read(vehicle):
    steps = [{"straight": {"duration": "60 s"}}] if vehicle == "c172" else ["takeoff", "orbit"]
    flight = simharness.fly({"vehicle": vehicle, "steps": steps}, backend="synthetic", recognizer=None)
    track, whole = flight.observations, {name: values.copy() for name, values in flight.observations.items()}

    @given(strategies.sensor_faults(indoors=vehicle == "crazyflie"))
    def check(fault):
        faulty = fault(track)
        assert not np.array_equal(faulty["altitude_m"], track["altitude_m"])
        np.testing.assert_equal(track, whole)
        assert Rules().hindsight(faulty, flight.kind)

    check()
