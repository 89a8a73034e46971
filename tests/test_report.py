import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from numbered import numbered
from paths import Leg, positions, telemetry, turn
from report_pages import (
    HOSTILE,
    NUMBER_SHOWN,
    aircraft_place,
    drawn_flights,
    samples_of,
    served,
    settle,
    text_of,
    time_under,
)
from report_pages import browser as browser
from report_pages import opened as opened
from report_pages import written as written

from recognizers.vocabulary import Segment
from simharness.recording.tables import Event, FlownStep
from simharness.recording.video import VideoWriter, video_of
from simharness.report import Check, FlightView, Report
from simharness.scoring import score

# The orbit crosses the date line.
TRACK = telemetry([Leg(60, 0, 3.0), turn(360), Leg(60)], place=(-17.0, 179.99))
TRUTH = [
    Segment("f", "vertical", "climb", 0, 60),
    Segment("f", "vertical", "level", 60, 240),
    Segment("f", "lateral", "straight", 0, 60),
    Segment("f", "lateral", "right_turn", 60, 180),
    Segment("f", "lateral", "straight", 180, 240),
    Segment("f", "pattern", "orbit", 60, 180),
    Segment("f", "pattern", "unscored", 180, 190),
]
FOUND = [
    segment._replace(label=segment.label.replace("orbit", "hold"), detected_s=segment.start_s + 12)
    for segment in TRUTH[:-1]
]
STEPS = [
    FlownStep("f", 0, "climb", "by 600 ft", 0, 60, "done"),
    FlownStep("f", 1, "orbit", "direction right", 60, 180, "timed_out", "orbit was not recognized"),
]
RUN = Report(
    "lesson",
    [FlightView("f", TRACK, FOUND, TRUTH, STEPS, positions(TRACK))],
    facts={"vehicle": "c172"},
    passed=False,
    checks=[Check("f1", 0.89996, 0.9, None, False), Check("median_delay_s", 12.0, None, 20.0, True)],
    scores=score(TRUTH, FOUND),
    command="simharness run lesson --seed 4",
)


def log_report(track, found=()):
    return Report("log", [FlightView("f", track, found)])


def test_the_verdict_comes_first_with_what_was_missed(written):
    verdict = text_of(written(RUN), "header")
    assert verdict.startswith("Failed lesson Missed 1 of 2 expectations: f1.")
    assert "found 5 of 6 maneuvers. Not found: 1 orbit. False alarms: 1 hold." in verdict
    assert "Step 2 (orbit) timed out: orbit was not recognized." in verdict
    assert "f1 0.89996 expected at least 0.9" in verdict
    assert "simharness run lesson --seed 4" in verdict


@pytest.mark.parametrize(
    ("report", "opening"),
    [
        (replace(RUN, passed=True, checks=RUN.checks[1:]), "Passed lesson Every expectation was met."),
        (replace(RUN, passed=True, problem="The disk is full"), "Incomplete lesson The disk is full."),
        (log_report(TRACK, FOUND), "Flight log log 1 flight, 4 min. Found 1 hold, 1 climb and 1 right turn."),
        (log_report(TRACK), "Flight log log 1 flight, 4 min. No maneuvers were found."),
        (Report("none", [], scores=score([], [])), "Not judged none"),
    ],
)
def test_other_verdicts(written, report, opening):
    assert text_of(written(report), "header").startswith(opening)


def test_scores_show_what_was_taken_for_what(written):
    scores = text_of(written(RUN), 'section id="scores"')
    assert "Vertical 1.00 1.00 1.00 100.0%" in scores
    assert "Pattern orbit hold none orbit · 120 100% ·" in scores


@pytest.mark.parametrize("rate_hz", [0.2, 1, 50])
def test_position_alone_gives_speed_and_bank_in_pilots_units(written, rate_hz):
    track = telemetry([Leg(60), turn(-360), Leg(60)], rate_hz=rate_hz, place=(70.0, 180.0))
    (flight,) = drawn_flights(written(log_report(positions(track))))
    samples = samples_of(flight)
    turning = (samples["time"] > 75) & (samples["time"] < 165)
    assert samples["roll"][turning] == pytest.approx(track["roll_deg"].min(), abs=0.6)
    assert samples["speed"] == pytest.approx(50 * 3600 / 1852, rel=0.025)
    assert samples["altitude"] == pytest.approx(1500 / 0.3048, abs=0.1)
    across_m = 2 * 50 / np.radians(3)
    assert np.ptp(samples["east"]) * {"m": 1, "NM": 1852}[flight["unit"]] == pytest.approx(across_m, rel=0.01)
    assert "Speed and bank are estimated from position." in flight["notes"]


def test_uneven_stamps_and_a_jump_do_not_show_as_speed(written):
    track = positions(telemetry([Leg(600)], rate_hz=1))
    track["time_s"] += np.random.default_rng(1).uniform(-0.45, 0.45, 601)
    track["latitude"][300:] += 0.01
    samples = samples_of(drawn_flights(written(log_report(track)))[0])
    assert samples["speed"][20:-20] == pytest.approx(97.2, rel=0.05)


def test_spikes_gaps_and_disorder_do_not_spoil_the_charts(written):
    track = positions(telemetry([Leg(600, 90, 2.0)], rate_hz=1))
    track["altitude_m"][[50, 51, 80]] = 20_000, 20_000, np.nan
    track["latitude"][[0, 120, 130]] = 0.0, np.nan, 41.0
    rows = np.r_[:300, 10, 450:601][::-1]
    (flight,) = drawn_flights(written(log_report({name: values[rows] for name, values in track.items()})))
    samples = samples_of(flight)
    assert np.nanmax(samples["altitude"]) == pytest.approx(2700 / 0.3048, abs=1)
    assert samples["speed"] == pytest.approx(97.2, rel=0.01)
    assert samples["time"][flight["afterGap"]].tolist() == [450]
    assert "Not drawn: 4 spikes in position or altitude." in flight["notes"]


def test_a_day_of_flight_stays_light_and_keeps_its_one_small_circle(written):
    time_s = np.arange(0, 86_400, 0.25)
    heading = np.radians(np.clip(time_s - 50_000, 0, 30) * 12)
    east_m, north_m = np.cumsum(10 * np.sin(heading)), np.cumsum(10 * np.cos(heading))
    path = written(log_report({"time_s": time_s, "east_m": east_m, "north_m": north_m, "altitude_m": 0 * time_s}))
    kept_s = samples_of(drawn_flights(path)[0])["time"]
    assert path.stat().st_size < 7e6
    assert ((kept_s > 50_000) & (kept_s < 50_030)).sum() > 60
    assert np.diff(kept_s).max() < 30


def test_hundreds_of_flights_stay_light(written):
    path = written(Report("fleet", [FlightView(f"f{number}", TRACK, FOUND) for number in range(200)]))
    assert len(drawn_flights(path)) == 200
    assert path.stat().st_size < 11e6


def test_writing_does_not_import_plotly(tmp_path):
    code = (
        "import pathlib, sys; from simharness.report import *; write_report(pathlib.Path('r.html'), Report('t', []));"
        "sys.exit('plotly' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_the_replay_moves_the_aircraft_along_the_path_in_step_with_the_charts(opened):
    page = opened(RUN)
    start, cursor_start = aircraft_place(page), page.locator("#cursor").bounding_box()["x"]
    page.select_option("#speed", "20")
    page.click("#play")
    page.wait_for_function("() => document.getElementById('scrub').value > 20")
    page.click("#play")
    assert np.hypot(*(aircraft_place(page) - start)) > 10
    assert page.locator("#cursor").bounding_box()["x"] > cursor_start + 30

    page.locator(".bar[title^=orbit]").last.click()
    assert float(page.input_value("#scrub")) == pytest.approx(120, abs=1)
    assert page.inner_text("#now").split() == ["level", "right", "turn", "hold"]
    assert time_under(page, aircraft_place(page)) == pytest.approx(120, abs=4)
    assert page.locator(".readout output").all_inner_texts() == ["5,512 ft", "97 kt", "15° right"]

    page.click("text=From above")
    page.wait_for_selector("#path .scatterlayer .trace", state="attached")
    assert time_under(page, aircraft_place(page)) == pytest.approx(120, abs=4)


def test_without_webgl_the_path_is_shown_from_above_and_the_controls_work(opened):
    page = opened(RUN, webgl=False)
    assert "no WebGL" in page.inner_text("#notes")
    assert "orbit: direction right" in page.inner_text("#steps")
    page.select_option("#tier", "pattern")
    assert "hold" in page.inner_text("#legend")
    row = page.locator("#segments tr", has_text="hold")
    assert row.inner_text().split("\t") == [
        *("hold", "1:00", "2:00", "360° right", "0 ft", "15° right", "12 s", "1.00", "orbit, 100% of it")
    ]
    row.click()
    assert page.inner_text("#clock") == "1:00 / 4:00"
    page.click("#source >> text=Truth")
    page.check("#observed")
    assert "orbit" in page.inner_text("#legend")

    page.click("#spans >> text=orbit")
    assert (
        page.locator(".bar[title^=orbit]").last.bounding_box()["width"]
        > 0.85 * page.locator("#overlay").bounding_box()["width"]
    )
    page.set_viewport_size({"width": 400, "height": 800})
    page.wait_for_function("() => document.querySelector('#charts svg').clientWidth < 400")
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_users_text_stays_text_and_odd_flights_open(opened):
    found = [Segment(HOSTILE, HOSTILE, HOSTILE, 0, 100, np.nan, np.nan), Segment("", "pattern", "__proto__", 0, 240)]
    steps = [FlownStep(HOSTILE, 0, HOSTILE, HOSTILE, 0, 240, "failed", HOSTILE)]
    odd_tracks = [
        {},
        {name: values[:1] for name, values in TRACK.items()},
        {**positions(TRACK), "latitude": TRACK["latitude"] * np.nan},
        {**positions(TRACK), "altitude_m": TRACK["latitude"] * np.nan},
        {"time_s": np.array([1.7e9, 1.7e9 + 5]), **dict.fromkeys(("east_m", "north_m", "altitude_m"), np.zeros(2))},
    ]
    flights = [FlightView(HOSTILE, TRACK, found, found, steps), *(FlightView("odd", track, []) for track in odd_tracks)]
    checks, scores = [Check(HOSTILE, None, 1, None, False)], score(found, found, [HOSTILE])
    page = opened(Report(HOSTILE, flights, {HOSTILE: HOSTILE}, False, checks, scores, HOSTILE, HOSTILE), webgl=False)
    for selector in ("h1", "#flights", "#legend", "#now", "#lanes", "#steps", "#segments", "#scores", "#command"):
        assert HOSTILE in page.text_content(selector), selector
    assert page.locator("img, a").count() == 0
    assert page.evaluate("window.ran") is None

    drawn = []
    for number in range(1, len(flights)):
        page.click("#next")
        page.wait_for_selector(f"body[data-shown='{number}']")
        settle(page)
        drawn.append(page.is_visible("#stage"))
    assert drawn == [False, False, False, True, True]
    assert page.inner_text("#clock") == "0:00.0 / 0:05.0"


@pytest.fixture
def filmed(tmp_path):
    """Ten frames a second for 30 s of flight, with a pause of 5 s at 10 s."""
    (tmp_path / "new folder").mkdir()
    with VideoWriter(tmp_path / "new folder", "video/0-0.mp4", "f") as video:
        for number in range(350):
            wall_s = number / 10
            video.note(video.encode(numbered(number), wall_s), min(wall_s, max(wall_s - 5, 10)), wall_s)
    return replace(RUN.flights[0], video=video_of(tmp_path / "new folder", video.frames))


def test_the_video_shows_the_frame_of_the_replays_time_across_a_pause(browser, written, filmed):
    page = served(browser, written(replace(RUN, flights=[filmed])))
    for time_s, number in [(3.35, 33), (25.05, 300), (9.95, 99), (10.15, 151), (0, 0), (29.95, 349)]:
        page.evaluate(f"scrubTo({time_s})")
        page.wait_for_function(f"() => ({NUMBER_SHOWN})() === {number}")
    page.close()


def test_the_video_beside_the_page_plays_with_the_replay(opened, filmed):
    page = opened(replace(RUN, flights=[filmed]), webgl=False)
    page.evaluate("scrubTo(9); byId('speed').value = 1; play(true)")
    page.wait_for_function("() => replay.time > 10.5 && byId('video').currentTime > 15")
    page.evaluate("play(false)")
    page.wait_for_function("() => Math.abs(byId('video').currentTime - 5 - Math.min(replay.time, 30)) < 0.11")
    page.evaluate("scrubTo(100)")
    page.wait_for_selector("text=No picture was taken at this time.")


def test_a_missing_video_events_takes_and_proposed_labels_are_said(opened, filmed):
    events = [Event("f", "pause", 10, 10, 5.0), Event("f", "note", 20, 20, detail=HOSTILE)]
    events += [Event("f", "lost_packets", 30 + n, 30 + n, count=2) for n in range(50)]
    steps = [STEPS[0]._replace(outcome="rejected"), STEPS[1]._replace(outcome="marked", reason="")]
    absent = replace(filmed.video, path=filmed.video.path.with_name("absent.mp4"))
    view = replace(filmed, video=absent, events=events, steps=steps, label_origin="recognizer")
    page = opened(replace(RUN, flights=[view]), webgl=False)
    page.wait_for_selector("text=The video video/absent.mp4 is missing")
    rows = [" ".join(row.split()) for row in page.locator("#events tbody tr").all_inner_texts()]
    assert rows[0] == "pause 0:10 5 s 1"
    assert rows[1].endswith(HOSTILE)
    assert rows[2].endswith("100 on 50 occasions, until 1:19")
    assert page.locator(".bar.event").count() == 52
    assert re.findall(r"(\w+) by the pilot", page.inner_text("#steps")) == ["rejected", "marked"]
    assert "proposed" in page.inner_text("#lanes")
    assert "truth" not in page.inner_text("#lanes")


def test_a_flight_on_the_third_day_of_a_log_is_shown_on_the_logs_clock(opened):
    late = positions(TRACK) | {"time_s": TRACK["time_s"] + 2 * 86_400}
    assert opened(Report("late", [FlightView("late", late, [])]), webgl=False).text_content("#clock")[:8] == "48:00:00"
