"""Measure `sequence` beside `rules`: on real flights, on JSBSim flights that neither was tuned on, and for speed.

    python benchmarks/sequence.py real REAL_FOLDER
    python benchmarks/sequence.py simulated --out DIR
    python benchmarks/sequence.py speed REAL_FOLDER --traffic PYTHON

PYTHON is that of an environment with `traffic`, which needs an older pandas than ours.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from speed import header, row

import simharness
from recognizers.vocabulary import UNSCORED
from simharness.plugins import load_recognizer
from simharness.scoring import score

NAMES = ("rules", "sequence")
SETS = ("attitude", "clips", "holds", "patterns", "indoor")
# The rates and the track that traffic needs are worked out before its clock starts.
TRAFFIC = """
import sys, time, warnings
import pandas as pd
from traffic.core import Flight

warnings.simplefilter("ignore")
flights = []
for name, own in pd.read_csv(sys.argv[1]).groupby("flight"):
    own = own.assign(timestamp=pd.to_datetime(own.time_s, unit="s", utc=True), altitude=own.altitude_m / 0.3048)
    own["vertical_rate"] = (60 * own.altitude.diff() / own.time_s.diff()).bfill()
    flight = Flight(own.assign(icao24=name, callsign=name)).cumulative_distance(compute_gs=True, compute_track=True)
    flights.append(flight.rename(columns={"compute_gs": "groundspeed", "compute_track": "track"}))

def work(flights):
    return sum(len(flight.phases().data) and len(list(flight.holding_pattern())) for flight in flights)

work(flights[:2])
began = time.process_time()
holds = work(flights)
print(time.process_time() - began, holds)
"""


def real(folder):
    header("set", "recognizer", "hindsight", "live")
    for name in SETS:
        for recognizer in NAMES:
            command = [sys.executable, folder / "score.py", folder / name, "--recognizer", recognizer]
            path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
            said = [
                subprocess.run([*command, *mode], check=True, capture_output=True, env={**os.environ, "PATH": path})
                for mode in ([], ["--live"])
            ]
            row(name, recognizer, *(each.stdout.decode().splitlines()[-1] for each in said))


def simulated(out, flights, seed):
    header("sensor", "recognizer", "mode", "F1", "vertical", "lateral", "pattern", "false patterns an hour", "delay")
    for sensor in ("gnss", "adsb"):
        simharness.generate("fleet", flights=flights, backend="jsbsim", sensor=sensor, seed=seed, out=out / sensor)
        for result in simharness.evaluate(out / sensor, NAMES).results:
            scores, tiers = result.scores, result.scores["tiers"]
            figures = [
                scores["f1"],
                *(tier["f1"] for tier in tiers.values()),
                tiers["pattern"]["false_alarms_per_hour"],
            ]
            delay = "" if scores["median_delay_s"] is None else f"{scores['median_delay_s']:.1f} s"
            row(sensor, result.recognizer, result.mode, *(f"{each:.3f}" for each in figures), delay)
    header("confidence of `sequence`", "segments", "mean confidence", "share that are hits")
    found = pd.DataFrame(
        [each for sensor in ("gnss", "adsb") for each in hits_in(out / sensor)], columns=["said", "hit"]
    )
    for band, own in found.groupby(pd.cut(found["said"], [0, 0.6, 0.8, 0.9, 0.97, 1]), observed=True):
        row(str(band), str(len(own)), f"{own['said'].mean():.3f}", f"{own['hit'].mean():.3f}")


def hits_in(folder):
    """Each segment's confidence and whether it is a hit, less those that a gap has cut or that are unscored."""
    recognizer = load_recognizer("sequence")
    for flight in simharness.open_dataset(folder):
        time_s = flight.observations.get("time_s", np.zeros(0))
        gaps = np.flatnonzero(np.diff(time_s) > 40)
        for found in recognizer.hindsight(flight.observations, flight.kind) if len(time_s) else ():
            if ((time_s[gaps] < found.end_s + 20) & (time_s[gaps + 1] > found.start_s - 20)).any():
                continue
            truth = [each for each in flight.labels if each.label in (found.label, UNSCORED)]
            scores = score(truth, [found._replace(flight=flight.name)], [found.label])
            if scores["hits"] or scores["false_alarms"]:
                yield found.confidence, scores["hits"]


def speed(folder, traffic):
    file = folder / "holds" / "tracks.csv.gz"
    tracks = [
        {key: own[key].to_numpy(float) for key in own if key != "flight"}
        for _, own in pd.read_csv(file).groupby("flight")
    ]
    quiet = {**os.environ, "ORT_DISABLE_TELEMETRY": "1"}
    said = subprocess.run([traffic, "-c", TRAFFIC, file], check=True, stdout=subprocess.PIPE, env=quiet).stdout
    theirs_s, holds = map(json.loads, said.split()[-2:])
    header("on the holds set", "CPU time", "against traffic")
    row(f"traffic's phases and holding_pattern ({holds} holds)", f"{theirs_s:.2f} s", "")
    for name in NAMES:
        recognizer = load_recognizer(name)
        recognizer.hindsight(tracks[0])
        began_s = time.process_time()
        for track in tracks:
            recognizer.hindsight(track)
        ours_s = time.process_time() - began_s
        row(name, f"{ours_s:.3f} s", f"{theirs_s / ours_s:.0f}x")
    live_day()


def live_day():
    steps = [{"climb": {"by": "400 ft"}}, "hold", "orbit", {"descend": {"by": "400 ft"}}, "s_turns", "circuit"]
    scenario = {
        "vehicle": "c172",
        "weather": {"turbulence": "light"},
        "steps": [{"repeat": {"times": 90, "steps": steps}}],
    }
    track = simharness.fly(scenario, backend="synthetic", recognizer=None).observations
    hours, process = len(track["time_s"]) // 3600, psutil.Process()
    header(
        f"live, {hours} hours at 1 Hz", "median", "99%", "99% in the last hour", "memory gained after the first hour"
    )
    for name in NAMES:
        stream, times_s, memory = load_recognizer(name).open("light"), np.ones(hours * 3600), []
        for sample in range(len(times_s)):
            chunk = {key: values[sample : sample + 1] for key, values in track.items()}
            began_s = time.perf_counter()
            stream.push(chunk)
            times_s[sample] = time.perf_counter() - began_s
            memory += [process.memory_info().rss] if (sample + 1) % 3600 == 0 else []
        figures = (*np.quantile(times_s, [0.5, 0.99]), np.quantile(times_s[-3600:], 0.99))
        row(name, *(f"{each * 1e3:.2f} ms" for each in figures), f"{(memory[-1] - memory[0]) / 1e6:.1f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["real", "simulated", "speed"])
    parser.add_argument("folder", type=Path, nargs="?", help="of the real sets, with their score.py")
    parser.add_argument("--out", type=Path, default=Path("recordings/fleet-jsbsim"))
    parser.add_argument("--flights", type=int, default=200)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--traffic", default=sys.executable)
    asked = parser.parse_args()
    if asked.what == "simulated":
        simulated(asked.out, asked.flights, asked.seed)
    elif asked.what == "real":
        real(asked.folder)
    else:
        speed(asked.folder, asked.traffic)
