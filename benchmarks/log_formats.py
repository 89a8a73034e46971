"""CPU time of reading each format that is not a table, beside its usual library where that is installed.

python benchmarks/log_formats.py [POINTS...]
"""

import importlib
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from simharness.logs import read_log

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import format_files as files


def logs(count):
    time_s = np.arange(float(count))
    latitude, longitude = (np.round(middle + np.sin(time_s / 99 + middle) / 9, 6) for middle in (47, -8))
    altitude_m = np.round(900 + 300 * np.sin(time_s / 300), 1)
    points = np.column_stack([time_s, latitude, longitude, altitude_m]).tolist()
    yield "KML", files.kml(files.kml_track(points)), fastkml
    yield "GPX", files.gpx(files.gpx_track(points)), gpxpy
    yield "IGC", files.igc([files.igc_fix(*point) for point in points]), aerofiles
    yield "readsb", files.readsb(points=points), standard_json
    yield "playback", files.playback(points), standard_json
    yield "traffic", json.dumps(files.traffic_records(points)).encode(), standard_json
    # Most of a real autopilot's log is messages that are not read.
    others = {f"sensor_{number}": {"float x": time_s, "float y": 0, "float z": 0} for number in range(10)}
    position = {"vehicle_global_position": {"double lat": latitude, "double lon": longitude, "float alt": altitude_m}}
    yield "ULog", files.ulog(others | position, time_s=time_s), pyulog
    yield "tlog", files.tlog(points, beside=6 * files.packet("raw_imu", zmag=1)), pymavlink
    inertial = {"IMU": ("Qfff", "TimeUS,X,Y,Z", [(10**5 * step, 0, 0, 9.8) for step in range(6 * count)])}
    yield "bin", files.dataflash(files.ardupilot_messages(points) | inertial), pymavlink


def fastkml(path):
    importlib.import_module("fastkml").KML.parse(path, validate=False)


def gpxpy(path):
    importlib.import_module("gpxpy").parse(path.read_text(encoding="utf-8"))


def aerofiles(path):
    with path.open(encoding="latin-1") as file:
        importlib.import_module("aerofiles.igc").Reader().read(file)


def standard_json(path):
    json.loads(path.read_bytes())


def pyulog(path):
    importlib.import_module("pyulog").ULog(str(path), ["vehicle_global_position"])


def pymavlink(path):
    log = importlib.import_module("pymavlink.mavutil").mavlink_connection(str(path))
    while log.recv_match(type=["POS", "GPS", "ATT", "GLOBAL_POSITION_INT", "ATTITUDE", "HEARTBEAT", "SYSTEM_TIME"]):
        pass
    log.close()


def cpu_s(read, path, runs):
    def once():
        start = time.process_time()
        read(path)
        return time.process_time() - start

    try:
        return min(once() for _ in range(runs))
    except ModuleNotFoundError:
        return float("nan")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for count in [int(text) for text in sys.argv[1:]] or [1000, 100_000]:
            for name, data, library in logs(count):
                path = Path(folder) / f"log.{name.lower()}"
                path.write_bytes(data)
                ours_s, theirs_s = cpu_s(read_log, path, 3), cpu_s(library, path, 3 if count < 10_000 else 1)
                print(f"{name:9}{count:8} points {len(data) / 1e6:5.1f} MB {ours_s:7.3f} s", end=" ")
                print(f"  {library.__name__} {theirs_s:.3f} s", flush=True)
