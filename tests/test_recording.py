import json
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from flying import command, same_track, straight

import simharness
from simharness import InputError, open_recording

SAMPLE = Path(__file__).parents[1] / "recordings" / "sample"
SHORT = {"vehicle": "c172", "steps": [straight()]}

# Notes the wall clock and the flight's clock at every chunk, and is slow enough to be caught in flight.
WITNESS = """
import time
from recognizers.silent import Silent, SilentStream

class Witness(Silent):
    def open(self, kind=None):
        return Notes()

class Notes(SilentStream):
    def push(self, chunk):
        with open("witness.txt", "a") as notes:
            print(time.time(), chunk["time_s"][-1], file=notes)
        time.sleep(0.05)
        return []
"""


def stored_files(folder):
    return {
        path.relative_to(folder): path.read_bytes()
        for path in folder.rglob("*")
        if path.suffix in (".parquet", ".json")
    }


@pytest.mark.parametrize("backend", ["jsbsim", "synthetic"])
def test_the_same_seed_gives_the_same_recording(tmp_path, backend):
    first, again, other = (
        stored_files(simharness.run("demo", backend=backend, seed=seed, out=tmp_path / str(n)).recording)
        for n, seed in enumerate((4, 4, 5))
    )
    assert len(first) > 9
    assert first == again
    assert first[Path("telemetry/000000.parquet")] != other[Path("telemetry/000000.parquet")]


@pytest.mark.parametrize("sensor", ["gnss", "adsb", "radar", "ahrs", "perfect"])
def test_a_replay_gives_the_live_detections_exactly(tmp_path, sensor):
    result = simharness.run("demo", sensor=sensor, out=tmp_path)
    replay = simharness.recognize(tmp_path, live=True)
    assert len(replay.segments) > 8
    assert replay.segments == result.flight.detections
    assert replay.scores["f1"] == result.scores["f1"]
    detections = pd.read_parquet(tmp_path / "detections")
    assert replay.to_pandas()[detections.columns].equals(detections)


def test_a_recording_opens_as_it_was_flown_and_in_plain_pandas(tmp_path):
    flown = simharness.run("demo", backend="synthetic", out=tmp_path).flight
    recording = open_recording(tmp_path)
    (stored,) = recording.flights()
    assert recording.complete
    assert same_track(stored.observations, flown.observations)
    assert stored.telemetry.keys() == flown.telemetry.keys()
    for name, column in flown.telemetry.items():
        kind = np.float64 if name in ("time_s", "latitude", "longitude") else np.float32
        assert np.array_equal(stored.telemetry[name], column.astype(kind))
    assert (stored.setting, stored.labels, stored.steps) == (flown.setting, flown.labels, flown.steps)
    assert stored.announcements == flown.announcements
    assert pd.read_parquet(tmp_path / "telemetry").equals(recording.table("telemetry"))
    assert set(pd.read_parquet(tmp_path / "labels").origin) == {"flown"}
    assert not (tmp_path / "journal").exists()


def test_the_sample_of_format_1_opens_whole():
    recording = open_recording(SAMPLE)
    (flight,) = recording.flights()
    assert recording.manifest["format_version"] == 1
    assert simharness.check(SAMPLE).complete
    assert len(flight.telemetry["time_s"]) == round(flight.duration_s * 10) + 1
    assert {"climb", "left_turn", "orbit"} <= {each.label for each in flight.labels} & {
        each.label for each in flight.detections
    }
    assert simharness.check(recording.manifest["scenarios"][0]).draws >= 1


def test_nothing_is_overwritten_unasked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, second = (simharness.run(SHORT, recognizer="silent").recording for _ in range(2))
    assert first != second
    before = stored_files(first)
    with pytest.raises(InputError, match="--overwrite"):
        simharness.run(SHORT, out=first)
    with pytest.raises(InputError, match="below the ground"):
        simharness.run({"vehicle": "c172", "steps": [{"descend": {"by": "9000 ft"}}]}, out=first, overwrite=True)
    assert stored_files(first) == before
    (first / "notes.txt").write_text("mine", encoding="utf-8")
    simharness.run(SHORT, recognizer="silent", seed=9, out=first, overwrite=True)
    assert open_recording(first).manifest["seed"] == 9
    assert (first / "notes.txt").exists()


def test_a_folder_with_tables_of_its_own_is_left_alone(tmp_path):
    (tmp_path / "labels").mkdir()
    with pytest.raises(InputError, match="not a recording"):
        simharness.run(SHORT, out=tmp_path, overwrite=True)
    assert [path.name for path in tmp_path.iterdir()] == ["labels"]


@pytest.mark.parametrize(
    "name", ["telemetry/000000.parquet", "labels/000000.parquet", "commits/000000.json", "manifest.json"]
)
@pytest.mark.parametrize("harm", ["cut", "delete"])
def test_damage_is_named(tmp_path, name, harm):
    path = shutil.copytree(SAMPLE, tmp_path / "copy") / name
    if harm == "cut":
        path.write_bytes(path.read_bytes()[:-9])
    else:
        path.unlink()
    with pytest.raises(InputError, match=path.name):
        simharness.check(tmp_path / "copy")


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps({"format_version": 99}), encoding="utf-8")
    with pytest.raises(InputError, match="Upgrade"):
        open_recording(tmp_path)


def long_run(folder):
    """A run in another process, once it is in the air."""
    (folder / "witness.py").write_text(WITNESS, encoding="utf-8")
    (folder / "long.yaml").write_text("vehicle: c172\nsteps: [{repeat: {times: 200, steps: [hold]}}]", encoding="utf-8")
    arguments = command("run", "long.yaml", "--recognizer", "witness:Witness", "--out", "out")
    process = subprocess.Popen(arguments, cwd=folder, stderr=subprocess.DEVNULL)
    while not (folder / "witness.txt").exists():
        assert process.poll() is None
        time.sleep(0.02)
    return process


@pytest.mark.parametrize("seed", range(3))
def test_a_killed_run_keeps_all_that_was_flown(tmp_path, seed):
    with long_run(tmp_path) as process:
        time.sleep(random.Random(seed).uniform(0.2, 1.5))
        process.kill()
    last_seen_s = np.loadtxt(tmp_path / "witness.txt", ndmin=2)[-1, 1]
    recording = open_recording(tmp_path / "out")
    (flight,) = recording.flights()
    assert not recording.complete
    assert flight.duration_s >= last_seen_s
    assert np.diff(flight.telemetry["time_s"]) == pytest.approx(0.1)
    assert simharness.recognize(tmp_path / "out").scores is None

    checked = simharness.recover(tmp_path / "out")
    assert (checked.complete, checked.flights, checked.unrecovered) == (False, 1, 0)
    assert np.array_equal(pd.read_parquet(tmp_path / "out/telemetry").latitude, flight.telemetry["latitude"])
    assert "right_turn" in set(pd.read_parquet(tmp_path / "out/labels").label)


def test_a_journal_cut_or_spoilt_anywhere_gives_its_beginning(tmp_path):
    with long_run(tmp_path) as process:
        time.sleep(0.5)
        process.kill()
    (journal,) = (tmp_path / "out/journal").glob("*.journal")
    data, whole = journal.read_bytes(), open_recording(tmp_path / "out").table("telemetry")
    for place in [0, 5, 40, *random.Random(0).sample(range(len(data)), 15)]:
        for harmed in (data[:place], data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]):
            journal.write_bytes(harmed)
            kept = open_recording(tmp_path / "out").table("telemetry")
            assert place / len(data) * len(whole) - 1500 <= len(kept) <= len(whole)
            assert kept.equals(whole.loc[: len(kept) - 1, kept.columns]) or kept.empty


@pytest.mark.skipif(sys.platform == "win32", reason="there, terminate is a kill")
def test_a_running_recording_is_protected_and_sigterm_finishes_it_tidily(tmp_path):
    with long_run(tmp_path) as process:
        try:
            with pytest.raises(InputError, match="another run"):
                simharness.recover(tmp_path / "out")
            with pytest.raises(InputError, match="another run"):
                simharness.run(SHORT, out=tmp_path / "out", overwrite=True)
        finally:
            process.terminate()
    assert process.returncode == 130
    assert list(pd.read_parquet(tmp_path / "out/flights").outcome) == ["interrupted"]
    assert not open_recording(tmp_path / "out").complete
    assert (tmp_path / "out/report.html").exists()
