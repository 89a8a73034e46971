import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from paths import Leg, positions, telemetry, turn

from recognizers.cleaning import Cleaner


def cruise(seconds=120, step_s=1.0):
    time_s = np.arange(0.0, seconds, step_s)
    return {"time_s": time_s, "east_m": 50.0 * time_s, "north_m": 0.0 * time_s, "altitude_m": 1000.0 + 2.0 * time_s}


def cleaned(track):
    cleaner = Cleaner()
    return np.concatenate([cleaner.push(track), cleaner.close()])


def dropped(track):
    return sorted(set(cruise()["time_s"]) - set(cleaned(track)["time_s"]))


def test_a_clean_track_passes_unchanged():
    track = cruise()
    fixes = cleaned(track)
    for name, column in track.items():
        assert fixes[name] == pytest.approx(column)
    assert fixes["after_gap"].nonzero()[0].tolist() == [0]


@pytest.mark.parametrize(
    ("channel", "value"),
    [
        ("time_s", np.nan),
        ("time_s", 49.0),
        ("time_s", 3.0),
        ("time_s", 1e9),
        ("east_m", np.nan),
        ("east_m", np.inf),
        ("east_m", 49 * 50.0),
        ("north_m", 80.0),
        ("north_m", 1e5),
    ],
)
def test_one_bad_sample_costs_only_itself(channel, value):
    track = cruise()
    track[channel][50] = value
    assert dropped(track) == [50.0]
    assert cleaned(track)["after_gap"].sum() == 1


def test_an_altitude_spike_is_blanked_and_its_position_kept():
    track = cruise()
    track["altitude_m"][[30, 60, 61, 62]] = [9000.0, 0.0, 0.0, 0.0]
    fixes = cleaned(track)
    assert len(fixes) == 120
    assert np.isnan(fixes["altitude_m"]).nonzero()[0].tolist() == [30, 60, 61, 62]


@pytest.mark.parametrize("channel", ["north_m", "altitude_m"])
def test_a_wrong_first_sample_is_soon_given_up(channel):
    track = cruise()
    track[channel][0] += 20_000.0
    fixes = cleaned(track)
    restart = fixes["after_gap"].nonzero()[0][-1]
    assert 0 < fixes["time_s"][restart] < 8
    assert fixes["altitude_m"][restart:] == pytest.approx(1000.0 + 2.0 * fixes["time_s"][restart:])


@pytest.mark.parametrize(("step_s", "is_gap"), [(1.0, True), (10.0, False)])
def test_a_gap_is_long_compared_with_the_usual_step(step_s, is_gap):
    track = cruise(600, step_s)
    kept = (track["time_s"] <= 300) | (track["time_s"] >= 350)
    fixes = cleaned({name: column[kept] for name, column in track.items()})
    assert fixes["time_s"][fixes["after_gap"]].tolist() == ([0.0, 350.0] if is_gap else [0.0])


def test_a_hard_turn_is_not_taken_for_spikes():
    track = positions(telemetry([Leg(20), turn(360, 15.0), Leg(20)], speed_mps=250.0, rate_hz=0.5))
    assert cleaned(track)["time_s"].tolist() == track["time_s"].tolist()


def test_noise_is_measured_across_along_and_up():
    track, random = cruise(600), np.random.default_rng(0)
    for channel, noise_m in (("north_m", 2.0), ("east_m", 8.0), ("altitude_m", 0.5)):
        track[channel] += random.normal(0.0, noise_m, 600)
    fixes = cleaned(track)[100:]
    measured = [fixes[name].mean() for name in ("across_noise_m", "along_noise_m", "vertical_noise_m")]
    assert measured == pytest.approx([2.0, 8.0, 0.5], rel=0.25)


def test_a_steady_turn_is_not_noise():
    assert cleaned(positions(telemetry([turn(720, 10.0)], rate_hz=1.0)))["across_noise_m"].max() < 0.1


@given(st.lists(st.tuples(*[st.floats() | st.floats(0.0, 80.0)] * 4), max_size=40), st.integers(0, 40))
def test_any_numbers_give_ordered_fixes_in_any_chunks(rows, cut):
    columns = np.array(rows, dtype=float).reshape(-1, 4).T
    track = dict(zip(("time_s", "latitude", "longitude", "altitude_m"), columns, strict=True))
    whole, cleaner = Cleaner().push(track), Cleaner()
    parts = [cleaner.push({name: column[part] for name, column in track.items()}) for part in np.s_[:cut, cut:]]
    assert (whole["time_s"][1:] > whole["time_s"][:-1]).all()
    assert np.isfinite(whole["east_m"]).all()
    for name in whole.dtype.names:
        np.testing.assert_array_equal(np.concatenate([part[name] for part in parts]), whole[name])


def test_a_fix_knows_its_sample_across_chunks():
    track, cleaner = cruise(step_s=0.5), Cleaner()
    track["north_m"][100] = 500.0
    parts = [cleaner.push({name: column[part] for name, column in track.items()}) for part in np.s_[:101, 101:]]
    fixes = np.concatenate(parts)
    assert 100 not in fixes["sample"]
    assert track["time_s"][fixes["sample"]].tolist() == fixes["time_s"].tolist()
