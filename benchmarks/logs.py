"""Reading and cleaning a CSV log, against pandas.read_csv alone.

python benchmarks/logs.py [--rows N ...] [--table NAME ...]
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from simharness.logs import open_log, read_log

ROWS_OF_A_FLIGHT = 5000


def flights(rows):
    """Aircraft that stand, take off, weave and land, at 1 Hz with a receiver's noise."""
    noise = np.random.default_rng(0).normal(0, 0.5, (3, rows))
    number, time_s = np.divmod(np.arange(rows), ROWS_OF_A_FLIGHT)
    flown_s = np.clip(time_s - 300, 0, ROWS_OF_A_FLIGHT - 600)
    up_m = np.minimum(1500, 4 * np.minimum(flown_s, ROWS_OF_A_FLIGHT - 600 - flown_s))
    return {
        "name": pc.binary_join_element_wise("a", pc.cast(number, pa.string()), ""),
        "time_s": time_s,
        "utc_s": 1_700_000_000 + ROWS_OF_A_FLIGHT // 10 * number + time_s,
        "latitude": (48 + (60 * flown_s + noise[0]) / 111_200).round(6),
        "longitude": (11 + (2000 * np.sin(flown_s / 60) + noise[1]) / 74_000).round(6),
        "altitude_m": (400 + up_m + noise[2]).round(1),
    }


def shared(flown):
    return {"flight": flown["name"]} | {name: flown[name] for name in ("time_s", "latitude", "longitude", "altitude_m")}


def common(flown):
    stamps = pc.strftime(pc.cast(flown["utc_s"], pa.timestamp("s")), "%Y-%m-%dT%H:%M:%SZ")
    columns = (flown["name"], stamps, flown["latitude"], flown["longitude"], (flown["altitude_m"] / 0.3048).round())
    return dict(zip(("callsign", "timestamp", "lat", "lng", "alt_ft"), columns, strict=True))


def opensky(flown):
    """In order of time, so that the aircraft are mixed."""
    time_s, noise = flown["utc_s"], np.random.default_rng(1).random(len(flown["utc_s"]))
    columns = {"time": time_s + 1, "icao24": flown["name"], "lat": flown["latitude"], "lon": flown["longitude"]}
    columns |= {"velocity": 60 + noise, "heading": 360 * noise, "vertrate": noise.round(2), "callsign": flown["name"]}
    columns |= dict.fromkeys(("onground", "alert", "spi"), noise < 0) | {"squawk": 7000 + 0 * time_s}
    columns |= dict.fromkeys(("baroaltitude", "geoaltitude"), flown["altitude_m"])
    columns |= dict.fromkeys(("lastposupdate", "lastcontact"), time_s + 0.125)
    return pa.table(columns).take(np.argsort(time_s, kind="stable"))


def resaved(flown):
    """As a German spreadsheet saves `common`."""
    columns = {
        name: pc.replace_substring(pc.cast(cells, pa.string()), ".", ",") for name, cells in common(flown).items()
    }
    return columns | {"timestamp": pc.strftime(pc.cast(flown["utc_s"], pa.timestamp("s")), "%d.%m.%Y %H:%M:%S")}


TABLES = {"shared": shared, "common": common, "opensky": opensky, "resaved": resaved}


def cpu_s(read, path, repeats):
    times = []
    for _ in range(repeats):
        started = time.process_time()
        read(path)
        times.append(time.process_time() - started)
    return min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--table", nargs="+", choices=TABLES, default=list(TABLES))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log.csv")
        for name in arguments.table:
            for rows in arguments.rows:
                table = pa.table(TABLES[name](flights(rows)))
                sep, decimal = ";," if name == "resaved" else ",."
                csv.write_csv(table, path, csv.WriteOptions(delimiter=sep, quoting_style="none"))
                readers = (partial(pd.read_csv, sep=sep, decimal=decimal), read_log, open_log)
                repeats = 3 if rows <= 1_000_000 else 1
                base_s, read_s, open_s = (cpu_s(read, path, repeats) for read in readers)
                print(
                    f"{name:8} {rows:>10,} rows: pandas {base_s:.3f} s, read_log {read_s:.3f} s, "
                    f"open_log {open_s:.3f} s, {base_s / open_s:.2f} of pandas's rate"
                )


if __name__ == "__main__":
    main()
