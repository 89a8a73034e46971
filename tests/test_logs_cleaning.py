"""From a table's samples to clean flights."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_equal

from recognizers.rules import Rules
from simharness.errors import InputError
from simharness.logs import NoPosition, open_log

START_S, FIELD_M = 1.7e9, 300.0
# Each leg: its seconds, the speed at its end, and its rate of climb.
PARKED, TAXI = [(1, 0, 0), (399, 0, 0)], [(10, 6, 0), (40, 6, 0), (10, 0, 0)]
UP, DOWN = [(20, 35, 0), (100, 45, 4)], [(100, 35, -4)]
CRUISE, ROLL_OUT = [(5, 50, 0), (295, 50, 0)], [(30, 0, 0)]
FLIGHT = [*UP, *CRUISE, *DOWN, *ROLL_OUT]


def flown(legs, rate_hz=1.0, noise_m=0.3, first_mps=0.0):
    """Due north, as a receiver on board would log it."""
    ends = np.cumsum([0, *(leg[0] for leg in legs)])
    time_s = np.arange(0, ends[-1], 1 / rate_hz)
    north_m = np.cumsum(np.interp(time_s, ends, [first_mps, *(leg[1] for leg in legs)])) / rate_hz
    up_m = np.interp(time_s, ends, np.cumsum([FIELD_M, *(leg[0] * leg[2] for leg in legs)]))
    noise = np.random.default_rng(0).normal(0, noise_m, (3, len(time_s)))
    place = {"lat": 50.12345 + (north_m + noise[0]) / 111_200, "lon": 8 + noise[1] / 71_000, "alt_m": up_m + noise[2]}
    return pd.DataFrame({"utc": START_S + time_s} | place)


def cruise(seconds=600, speed_mps=50, **how):
    return flown([(seconds, speed_mps, 0)], first_mps=speed_mps, **how)


@pytest.fixture
def opened(tmp_path):
    def open_table(table, **how):
        table.to_csv(tmp_path / "log.csv", index=False)
        return open_log(tmp_path / "log.csv", **how)

    return open_table


def spans(log):
    return [tuple(flight.track["utc_s"][[0, -1]] - START_S) for flight in log.flights]


def test_a_flight_keeps_some_ground_on_both_sides_and_the_logs_clock(opened):
    table = flown([*PARKED, *TAXI, *FLIGHT, *PARKED])
    log = opened(table)
    (flight,), ((start_s, end_s),) = log.flights, spans(log)
    assert 400 < start_s < 460 and 1010 < end_s < 1070
    assert (flight.name, flight.start_utc_s, flight.track["time_s"][0]) == ("log", START_S, start_s)
    assert_equal(flight.raw, flight.track)
    assert log.dropped == {"on the ground": len(table) - len(flight.track["time_s"])}
    assert log.no_flight is None


@pytest.mark.parametrize(
    ("between", "names"),
    [
        ([*ROLL_OUT, *TAXI, *PARKED, *TAXI], ["log-1", "log-2"]),
        ([*ROLL_OUT, *TAXI, (30, 0, 0), *TAXI], ["log"]),
        ([], ["log"]),
    ],
    ids=["a long stop", "a taxi back", "a touch-and-go"],
)
def test_only_a_good_while_on_the_ground_parts_flights(opened, between, names):
    log = opened(flown([*TAXI, *UP, *CRUISE, *DOWN, *between, *FLIGHT]))
    assert [flight.name for flight in log.flights] == names
    assert all(abs(flight.track["altitude_m"][[0, -1]] - FIELD_M).max() < 2 for flight in log.flights)
    assert [tuple(flight.raw["time_s"][[0, -1]]) for flight in log.flights] == spans(log)


def test_a_long_hover_at_height_parts_nothing(opened):
    assert len(opened(flown([*UP, *CRUISE, (20, 0, 0), *PARKED, *CRUISE, *DOWN, *ROLL_OUT])).flights) == 1


@pytest.mark.parametrize(("lost_s", "count"), [(0, 1), (3600, 2)], ids=["flown through", "with time to land"])
def test_a_gap_parts_flights_if_the_distance_does_not_explain_it(opened, lost_s, count):
    table = cruise(8000, 230, rate_hz=0.1)
    table.loc[table["utc"] > START_S + 7600, "utc"] += lost_s
    log = opened(table[~table["utc"].between(START_S + 400, START_S + 7600)])
    assert len(log.flights) == count
    assert ("the longest of 7,220 s" in " ".join(log.notes)) == (count == 1)


@pytest.mark.parametrize("noise_m", [0.0, 0.3, 3.0])
@pytest.mark.parametrize("legs", [PARKED, [*TAXI * 4, *PARKED], [*TAXI, (15, 25, 0), *ROLL_OUT, *TAXI]])
def test_parking_taxiing_and_a_rejected_take_off_are_no_flight(opened, legs, noise_m):
    log = opened(flown(legs, noise_m=noise_m))
    assert log.flights == []
    assert log.no_flight.endswith("log.csv holds no flight: the aircraft stays on the ground.")


def test_an_aircraft_that_never_flies_is_named_beside_those_that_do(opened):
    log = opened(pd.concat([flown(TAXI).assign(callsign="TUG"), cruise().assign(callsign="N1")]))
    assert [flight.name for flight in log.flights] == ["N1"]
    assert "No flight in: TUG." in log.notes


def test_a_tables_own_flights_and_times_are_kept_uncut(opened):
    table = flown([*PARKED, *FLIGHT, *PARKED, *FLIGHT])
    table = table.assign(time_s=table.pop("utc") - START_S + 77, flight="two")
    log = opened(pd.concat([table, table[:100].assign(flight="parked")]))
    assert [flight.name for flight in log.flights] == ["two", "parked"]
    assert_equal(log.flights[0].track["time_s"], table["time_s"].to_numpy())


@pytest.mark.parametrize("rate_hz", [1, 10])
def test_each_fault_is_dropped_and_counted(opened, rate_hz):
    table = cruise(rate_hz=rate_hz)
    table.loc[[0, 100], "lon"] += 0.3
    table.loc[[150, 151], ["lat", "lon"]] = [[0, 0], [np.nan, np.nan]]
    table.loc[205, "alt_m"] = 9000
    table.loc[250, "utc"] = np.nan
    table.loc[401:420, ["lat", "lon"]] = table.loc[400, ["lat", "lon"]].to_numpy()
    log = opened(pd.concat([table, table[300:303]]).sample(frac=1, random_state=0))
    stale = log.dropped.pop("stale position")
    assert 12 <= stale <= 20 if rate_hz > 1 else stale == 20
    assert log.dropped == {"position spike": 2, "no position": 2, "altitude spike": 1, "repeated time": 3, "no time": 1}
    track = log.flights[0].track
    assert np.ptp(track["longitude"]) < 1e-4 and np.nanmax(track["altitude_m"]) < FIELD_M + 2
    assert (np.diff(track["time_s"]) > 0).all()
    assert np.nanmax(log.flights[0].raw["altitude_m"]) == 9000


@pytest.mark.parametrize("rows", [range(1), range(200, 290), range(500, 600)])
def test_an_altitude_that_drops_out_is_blanked_however_long_for(opened, rows):
    table = cruise()
    table.loc[rows, "alt_m"] = 0.0
    assert np.flatnonzero(np.isnan(opened(table).flights[0].track["altitude_m"])).tolist() == list(rows)


def test_a_wrong_first_altitude_costs_only_itself(opened):
    table = cruise()
    table.loc[0, "alt_m"] = 9000
    assert np.flatnonzero(np.isnan(opened(table).flights[0].track["altitude_m"])).tolist() == [0]


def test_a_receiver_that_freezes_in_flight_is_no_landing(opened):
    table = cruise(1200)
    table.loc[400:700, "lat"] = table["lat"][400] + 1e-6 * np.arange(301)
    log = opened(table)
    assert spans(log) == [(0, 1199)]
    assert log.dropped["frozen position"] == pytest.approx(300, abs=10)


@pytest.mark.parametrize("late", [slice(200, 230), slice(200, 600), slice(200, 400, 2), slice(200, 400, 7)])
@pytest.mark.parametrize(("step_s", "speed_mps"), [(1, 60), (5, 200)])
def test_a_second_feed_that_runs_late_gives_no_turns_or_climbs(opened, late, step_s, speed_mps):
    """https://github.com/TwinFan/LiveTraffic/issues/57"""
    table = flown([(600 * step_s, speed_mps, -2)], 1 / step_s, first_mps=speed_mps)
    table["alt_m"] += 7000
    table.iloc[late, 1:] = table.shift(40 // step_s).iloc[late, 1:].to_numpy()
    (flight,) = opened(table).flights
    assert {segment.label for segment in Rules().hindsight(flight.track)} == {"descent", "straight"}


def test_a_ground_flag_counts_only_where_the_speed_allows_it(opened):
    """https://github.com/wiedehopf/airspy-conf/issues/4"""
    table = flown([*TAXI, *UP, *CRUISE * 3, *DOWN, *ROLL_OUT])
    table["onground"] = truly = table["alt_m"] < FIELD_M + 1.5
    table.loc[[250, 252, *range(300, 700)], "onground"] = True
    log = opened(table)
    (flight,) = log.flights
    assert log.dropped["false ground flag"] == 402
    assert_equal(flight.track["on_ground"] == 1, truly[table["utc"] >= flight.track["utc_s"][0]].to_numpy())


@pytest.mark.parametrize("kind", [None, "quadrotor"])
def test_an_outdoor_multirotor_comes_through_whole(opened, kind):
    hop = [(100, 0, 0), (5, 0, 2), (300, 0, 0), (5, 4, 0), (20, 4, 0), (5, 0, 0), (10, 0, -1), (100, 0, 0)]
    table = flown(hop, rate_hz=5, noise_m=0.02).round({"lat": 6, "lon": 6})
    log = opened(table, kind=kind)
    assert (len(log.flights[0].track["time_s"]), log.dropped, log.flights[0].kind) == (len(table), {}, kind)


@pytest.mark.parametrize("kind", [None, "quadrotor"])
def test_a_multirotor_that_says_it_has_landed_is_not_hovering(opened, kind):
    table = flown([(30, 0, 0), (5, 0, 2), (20, 0, 0), (10, 0, -1), (30, 0, 0)], rate_hz=5, noise_m=0.02)
    table["onground"] = landed = table["alt_m"] < FIELD_M + 0.2
    log = opened(table, kind=kind)
    assert log.dropped == {"on the ground": landed.sum()}
    for track in (log.flights[0].track, log.flights[0].raw):
        (hover,) = [each for each in Rules().hindsight(track, "quadrotor") if each.label == "hover"]
        assert (hover.start_s, hover.end_s) == pytest.approx((35, 55), abs=2)
    assert opened(table[:100], kind="quadrotor").flights == []


def test_an_indoor_flight_comes_through_whole(opened):
    time_s = np.arange(0, 20, 0.01)
    angle = np.clip(time_s - 5, 0, 10)
    place = {"east_m": 0.3 * np.cos(angle), "north_m": 0.3 * np.sin(angle)}
    place["altitude_m"] = np.interp(time_s, [2, 4, 16, 18], [0, 1, 1, 0])
    (flight,) = opened(pd.DataFrame({"time_ms": 1000 * time_s} | place)).flights
    for name, values in place.items():
        assert_allclose(flight.track[name], values, atol=1e-12)


def test_a_receiver_with_no_fix_and_an_unknown_kind_are_refused(opened):
    with pytest.raises(NoPosition, match="no position"):
        opened(cruise().assign(lat=0.0, lon=0.0))
    with pytest.raises(InputError, match="Did you mean 'glider'"):
        opened(cruise(), kind="gilder")


LEG = st.tuples(st.integers(1, 400), st.sampled_from([0, 0, 5, 50, 250]), st.sampled_from([0, 0, -3, 3]))
FAULT = st.tuples(st.floats(0, 1), st.integers(0, 3), st.sampled_from([np.nan, -0.2, 0.01, 30.0, 5000.0]))


@given(st.lists(LEG, min_size=1, max_size=8), st.lists(FAULT, max_size=12), st.sampled_from([0.005, 0.2, 1, 3]))
def test_every_sample_is_in_one_flight_or_counted_as_dropped(tmp_path_factory, legs, faults, rate_hz):
    table, path = flown(legs, rate_hz).assign(onground=0), tmp_path_factory.getbasetemp() / "any.csv"
    for share, column, change in faults:
        row = int(share * (len(table) - 1))
        table.iloc[row, column] += change / (1000 if column in (1, 2) else 1)
        table.loc[row : row + 3 * column, "onground"] = 1
    table = table.dropna(subset="utc")
    table.to_csv(path, index=False)
    if len(table.dropna(subset=["lat", "lon"])):
        log = open_log(path)
        kept_s = np.concatenate([[], *(flight.track["utc_s"] for flight in log.flights)])
        blanked = sum(log.dropped.get(reason, 0) for reason in ("altitude spike", "false ground flag"))
        assert len(kept_s) + sum(log.dropped.values()) - blanked == len(table)
        assert (np.diff(kept_s) > 0).all()
