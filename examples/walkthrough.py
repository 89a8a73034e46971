# %% [markdown]
# # From a first recognizer to a regression gate
#
# Run this file with Python, or cell by cell in VS Code, Spyder or Jupytext. It works in a new temporary folder.

# %%
import tempfile
from pathlib import Path

import numpy as np

import simharness
from recognizers import check_recognizer, recognizer
from simharness.jobs.suite import run_suite

folder = Path(tempfile.mkdtemp(prefix="walkthrough-"))

# %% [markdown]
# ## A recognizer
#
# A function takes the samples so far, and gives a label for each. This one compares each altitude with the last.


# %%
def by_slope(table, rows):
    climb_mps = table.altitude_m.diff(rows) / table.time_s.diff(rows)
    return np.select([climb_mps > 1, climb_mps < -1], ["climb", "descent"], "level")


@recognizer(labels=["climb", "descent", "level"], window_s=30)
def hasty(table):
    return by_slope(table, rows=1)


check_recognizer(hasty)

# %% [markdown]
# ## A scenario
#
# Any quantity may be a distribution, and a seed draws one flight from it. The truth is measured from what was flown.

# %%
scenario = {
    "name": "climb",
    "vehicle": "c172",
    "sensor": {"type": "gnss", "noise": {"uniform": [0, 4]}},
    "steps": [
        {"straight": {"duration": "40 s"}},
        {"climb": {"by": "400 ft", "rate": {"uniform": ["400 ft/min", "700 ft/min"]}}},
        {"straight": {"duration": "40 s"}},
    ],
    "expect": {"f1": {"min": 0.9}},
}
before = run_suite(scenario, seeds=range(4), recognizer=hasty, backend="synthetic", out=folder / "hasty")
for trial in before.trials:
    print(trial.name, trial.outcome, trial.message)

# %% [markdown]
# ## Why it fails
#
# The timeline shows one climb broken into many: from one sample to the next, the noise is as large as the climb.
# The report that it names replays the flight in a browser.

# %%
worst = min(before.trials, key=lambda trial: trial.scores["f1"])
print(worst.details)

# %% [markdown]
# ## The fix
#
# Take the slope over more samples, and accept a later answer.


# %%
@recognizer(labels=["climb", "descent", "level"], window_s=30)
def patient(table):
    return by_slope(table, rows=10)


after = run_suite(scenario, seeds=range(4), recognizer=patient, backend="synthetic", out=folder / "patient")
print("before:", before.passed, "after:", after.passed)

# %% [markdown]
# ## Keep it fixed
#
# Approve its results on fresh flights as the baseline. A change that is worse by more than chance then fails the gate.

# %%
flights = simharness.generate(scenario, flights=10, seed=100, backend="synthetic", out=folder / "set", workers=1)
gate = {"baseline": folder / "baseline.json", "workers": 1}
simharness.evaluate(flights.recording, patient, approve=True, **gate)

relapse = simharness.evaluate(flights.recording, hasty, **gate)
print(*(check.message for check in relapse.gates if check.outcome != "passed"), sep="\n")
print("Everything is in", folder)
