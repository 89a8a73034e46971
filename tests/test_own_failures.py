"""A recognizer that raises, hangs or is slow."""

import subprocess
import sys
import threading
import time

import crazyflie_rig
import numpy as np
import pytest
import xplane_rig
from crazyflie_rig import no_thread_is_left  # noqa: F401

import simharness
from recognizers import Announcement, Recognizer, Stream, arrival_s, calling, guard, recognizer
from recognizers.checker import drawn_flights
from recognizers.guard import GuardedStream, Timed
from simharness.errors import InputError, RigError

STRAIGHT = {"vehicle": "c172", "steps": [{"straight": {"duration": "30 s"}}]}


class Doing(Recognizer, Stream):
    """Does something with each chunk, and announces a climb at 10 s."""

    labels = ("climb",)

    def __init__(self, action=lambda chunk: None):
        self.action = action

    def open(self, kind=None):
        return Doing(self.action)

    def push(self, chunk):
        self.action(chunk)
        at = arrival_s(chunk)[np.isclose(chunk["time_s"], 10, atol=0.2)]
        return [Announcement("opened", 0, "vertical", "climb", 1, 28, 1.0, at_s) for at_s in at]

    def close(self):
        return []


@pytest.fixture
def stuck():
    """Blocks until the test is over, where nothing can interrupt it."""
    over = threading.Event()
    yield lambda *_: over.wait()
    over.set()


@pytest.fixture
def clock(monkeypatch):
    """The guard's, which moves only when it is told to."""
    spent_s = []
    monkeypatch.setattr(guard, "perf_counter", lambda: sum(spent_s))
    return spent_s.append


def spin(_):
    while True:
        pass


def flown(folder):
    (flight,) = simharness.open_recording(folder).flights()
    return flight


def test_a_hang_fails_the_run_and_keeps_the_recording(tmp_path, stuck):
    for name, action in {"blocked": stuck, "spinning": spin}.items():
        with pytest.raises(RigError, match=r"push gave no answer within 0.5 s, and was at .*test_own_failures.py:\d+"):
            simharness.run(STRAIGHT, recognizer=Doing(action), answer_timeout=0.5, out=tmp_path / name)
        flight = flown(tmp_path / name)
        assert flight.outcome == "failed" and flight.duration_s > 29


def test_a_hang_is_caught_by_default_in_recognize_and_evaluate(tmp_path, monkeypatch, stuck):
    folder = simharness.run(STRAIGHT, recognizer="silent", out=tmp_path / "out").recording
    for name in ("_PATIENCE_S", "_PATIENCE_AFTER_HANG_S", "_PER_SAMPLE_S"):
        monkeypatch.setattr(calling, name, 0.01)
    for live in (False, True):
        with pytest.raises(RigError, match="gave no answer"):
            simharness.recognize(folder, recognizer=stuck, live=live)
    failures = simharness.evaluate(folder, stuck, workers=1).failures
    assert len(failures) == 2 and "gave no answer" in str(failures)


def test_the_process_ends_while_its_recognizer_still_hangs(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import time\nfrom recognizers import recognizer\n"
        "@recognizer(answer_timeout=0.5)\ndef asleep(table):\n    time.sleep(9999)\n",
        encoding="utf-8",
    )
    rows = "".join(f"{second},{40 + second / 2000},116,1000\n" for second in range(60))
    (tmp_path / "log.csv").write_text("time_s,latitude,longitude,altitude_m\n" + rows, encoding="utf-8")
    command = [sys.executable, "-m", "simharness", "recognize", "log.csv", "--recognizer=mine:asleep"]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=300)
    assert ended.returncode == 3 and "mine.py:5" in ended.stderr.replace("\n", "") and "Traceback" not in ended.stderr


def test_the_limit_is_for_each_call_of_a_function():
    slow = recognizer(lambda table: time.sleep(0.05) or [], step_s=10, answer_timeout=1)
    stream = GuardedStream(slow)
    assert stream.push(drawn_flights()["airwork"]) == stream.close() == []


def test_without_a_limit_it_runs_on_the_callers_thread():
    threads = set()
    simharness.fly(STRAIGHT, recognizer=Doing(lambda _: threads.add(threading.get_ident())), answer_timeout=np.inf)
    assert threads == {threading.get_ident()}


@pytest.mark.parametrize("option", [{"answer_timeout": 0}, {"answer_timeout": "1"}, {"charge_compute": np.nan}])
def test_bad_terms_are_refused(option):
    with pytest.raises(InputError, match=next(iter(option))):
        simharness.fly(STRAIGHT, **option)


@pytest.mark.parametrize("size", [1, 4, 100])
@pytest.mark.parametrize(("cost_s", "expected_s"), [(0.25, 10.5), (1.0, 22.0)])
def test_charged_work_queues_up(clock, size, cost_s, expected_s):
    stream = GuardedStream(Timed(Doing(lambda chunk: clock(cost_s * len(chunk["time_s"]))), charge_compute=2))
    said = [each for at in range(0, 20, size) for each in stream.push({"time_s": np.arange(20.0)[at : at + size]})]
    assert [each.at_s for each in said + stream.close()] == [expected_s]


def test_a_slow_recognizer_steers_late_and_is_scored_late(tmp_path, clock):
    climb = {"climb": {"by": "3000 ft"}, "until": {"recognized": "climb", "timeout": "2 min"}}
    own, sensor = Doing(lambda chunk: clock(len(chunk["time_s"]))), {"type": "gnss", "rate": "1 Hz"}
    quick, slow = (
        simharness.run(
            {"vehicle": "c172", "sensor": sensor, "steps": [climb]},
            recognizer=own,
            charge_compute=factor,
            out=tmp_path / str(factor),
        )
        for factor in (0, 3)
    )
    assert slow.flight.duration_s == pytest.approx(quick.flight.duration_s + 23, abs=2)
    assert 33 < flown(slow.recording).detections[0].detected_s < 34
    assert slow.scores["median_delay_s"] == pytest.approx(quick.scores["median_delay_s"] + 23)


def in_flight(action, when):
    """The loop warms a recognizer up before take-off, and that must go well."""
    return Doing(lambda chunk: when() and action(chunk))


@pytest.mark.parametrize("hangs", [False, True])
def test_the_aircraft_keeps_flying(tmp_path, stuck, hangs):
    with xplane_rig.stand_in(time_scale=20) as rig:
        own = in_flight(stuck if hangs else lambda _: 1 / 0, lambda: rig.get("sim/flightmodel/position/true_phi") < -17)
        with pytest.raises(RigError, match="gave no answer" if hangs else "ZeroDivisionError"):
            simharness.run(xplane_rig.SHORT, recognizer=own, answer_timeout=2, out=tmp_path, **xplane_rig.reach(rig))
        assert not rig.overrides
    telemetry = flown(tmp_path).telemetry
    assert np.ptp(telemetry["altitude_m"]) < 30 and np.abs(telemetry["roll_deg"]).max() < 35
    assert not hangs or (telemetry["time_s"][-1] > 15 and abs(telemetry["roll_deg"][-1]) < 5)


@pytest.mark.parametrize("hangs", [False, True])
def test_the_crazyflie_lands(tmp_path, stuck, hangs):
    with crazyflie_rig.stand_in(time_scale=10) as rig:
        own = in_flight(stuck if hangs else lambda _: 1 / 0, lambda: rig.body.position[2] > 0.4)
        options = {"backend": "crazyflie", "address": rig.address, "answer_timeout": 1, "out": tmp_path}
        with pytest.raises(RigError, match="gave no answer" if hangs else "ZeroDivisionError"):
            simharness.run(crazyflie_rig.scenario(crazyflie_rig.LONG_HOVER), recognizer=own, **options)
        crazyflie_rig.assert_landed_softly(rig)
    altitude_m = flown(tmp_path).telemetry["altitude_m"]
    assert 0.4 < altitude_m.max() < 0.7 and altitude_m[-1] < 0.1
