"""Small logs of known flights, and the command line in this process."""

import json

import pandas as pd
from paths import Leg, positions, telemetry, turn
from typer.testing import CliRunner

from simharness.cli import app

# A left turn from 60 to 90 s, and a right orbit from 150 to 270 s in which it climbs 240 m.
LESSON = [Leg(60), turn(-90), Leg(60), turn(360, climb_mps=2), Leg(60)]
TAKE_OFF = pd.Timestamp("2024-02-01 23:57:00", tz="UTC")


def table(legs=LESSON, **options):
    return pd.DataFrame(positions(telemetry(legs, rate_hz=1, **options)))


def dated(samples, start=TAKE_OFF):
    stamps = (start + pd.to_timedelta(samples["time_s"], "s")).dt.strftime("%Y-%m-%dT%H:%M:%SZ")
    return samples.drop(columns="time_s").assign(timestamp=stamps)


def write(path, samples=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    (table() if samples is None else samples).to_csv(path, index=False)
    return path


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def answered(*arguments):
    done = command(*arguments, "--json")
    return done.exit_code, json.loads(done.stdout)
