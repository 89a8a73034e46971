"""How soon `falsify` finds planted weaknesses, and what training on found failures is worth.

python benchmarks/falsify.py planted|training
"""

import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
import planted

import simharness
from simharness.jobs.workers import Workers
from simharness.search import falsify
from simharness.search.flying import Steered, try_point
from simharness.search.searching import judge_for, search

SEEDS = range(10)
VOLUMES = (0.001, 0.005)  # of each weakness, as a share of the space
MOST_FLIGHTS = 200

SIDE, BANK = {"choice": ["left", "right"]}, {"uniform": ["50 %", "130 %"]}
ROUGH = {  # beyond what `sequence` has practised
    "name": "rough",
    "vehicle": "c172",
    "weather": {"wind_from": {"uniform": ["0 deg", "360 deg"]}, "wind_speed": {"uniform": ["1 %", "40 %"]}},
    "pilot": {"skill": {"uniform": [0, 1]}},
    "sensor": {"type": "gnss", "noise": {"log_uniform": [1, 20]}, "rate": {"log_uniform": ["0.2 Hz", "1 Hz"]}},
    "steps": [
        {"straight": {"duration": "40 s"}},
        {"climb": {"by": {"uniform": ["200 ft", "500 ft"]}, "rate": {"uniform": ["60 %", "110 %"]}}},
        {"choice": [{name: {"direction": SIDE, "bank": BANK}} for name in ("orbit", "figure_eight", "s_turns")]},
        {"straight": {"duration": "40 s"}},
    ],
}
SEARCHED, FRESH = 400, 400
SETTINGS = {"practice_flights": 100, "epochs": 3, "steps": 50}


def recipe_of(seed, recognizer):
    recipe = Steered([simharness.load_scenario(planted.SCENARIO)], seed, "synthetic", recognizer)
    return recipe, judge_for(recipe, planted.MAX_DELAY_S)


def searched(seed, recognizer):
    """For each weakness, the flights until it was found."""
    firsts = {}
    with Workers(1) as pool:
        for trial in search(*recipe_of(seed, recognizer), MOST_FLIGHTS, pool):
            if trial.failed:
                firsts.setdefault(trial.faults[0].kind, trial.number + 1)
            if firsts.keys() >= recognizer.centres.keys():
                break
    return {kind: firsts.get(kind, np.inf) for kind in recognizer.centres}


def shrunk_files_fail(seed, recognizer, flights, folder):
    """The whole command, and then `run` on the smallest file of each group."""
    options = {"recognizer": recognizer, "backend": "synthetic", "overwrite": True}
    asked = {"seed": seed, "flights": flights, "max_delay": planted.MAX_DELAY_S, "shrink": 4, "workers": 1}
    groups = falsify(planted.SCENARIO, out=folder / "found", **asked, **options).groups
    return [not simharness.run(group.scenario, out=folder / "run", **options).passed for group in groups]


def at_random(seed, recognizer):
    """The same count for `--random`. A draw that is nowhere near a weakness is counted without being flown."""
    (recipe, judge), firsts, number = recipe_of(seed, recognizer), {}, 0
    while not firsts.keys() >= recognizer.centres.keys():
        point = np.array([*map(recipe.plan(number).shares.get, planted.NAMES)])
        if any(recognizer.nearness(kind, point) > 0.8 for kind in recognizer.centres):
            for fault in try_point(recipe, judge, (number, {})).faults[:1]:
                firsts.setdefault(fault.kind, number + 1)
        number += 1
    return firsts


def planted_weaknesses(folder):
    print("| volume | weakness | random | alone | beside the other two |")
    for volume in VOLUMES:
        random = [at_random(seed, planted.Planted(seed, volume)) for seed in SEEDS]
        together = [searched(seed, planted.Planted(seed, volume)) for seed in SEEDS]
        for kind in planted.KINDS:
            alone = [searched(seed, planted.Planted(seed, volume, [kind])) for seed in SEEDS]
            usual, *medians = (statistics.median(each[kind] for each in runs) for runs in (random, alone, together))
            cells = " | ".join(f"{each:g} (1/{usual / each:.1f})" for each in medians)
            lost = sum(each[kind] == np.inf for each in alone + together)
            print(f"| {volume:.1%} | {kind} | {usual:g} | {cells} | {lost} not found in {MOST_FLIGHTS}", flush=True)
    needed = [int(min(max(each.values()), MOST_FLIGHTS)) for each in together]
    failed = [
        each for seed in SEEDS for each in shrunk_files_fail(seed, planted.Planted(seed, volume), needed[seed], folder)
    ]
    print(f"{sum(failed)} of {len(failed)} groups' files fail under run.")


def fresh_failures(recognizer):
    recipe = Steered([simharness.load_scenario(ROUGH)], 2, "synthetic", recognizer)
    with Workers(1) as pool:
        return np.array(
            [each.failed for each in search(recipe, judge_for(recipe), FRESH, pool, True) if not each.invalid]
        )


def training(folder):
    options = {"backend": "synthetic", "workers": 1, "seed": 1}
    found = falsify(ROUGH, recognizer="sequence", flights=SEARCHED, shrink=0, out=folder / "failures", **options)
    simharness.generate(ROUGH, flights=len(found.failures), out=folder / "random", **options)
    before = fresh_failures("sequence")
    print(f"{len(found.failures)} failures in {SEARCHED} flights. Of {len(before)} valid fresh draws,")
    print(f"before training {before.mean():.1%} fail;", flush=True)
    for name in ("failures", "random"):
        model = folder / f"{name}-model"
        simharness.train("sequence", folder / name, out=model, preset="adapt", settings=SETTINGS, workers=1)
        after = fresh_failures(str(model))
        changes = f"{(before & ~after).sum()} mended, {(after & ~before).sum()} newly failing"
        print(f"after training on {name} {after.mean():.1%} ({changes});", flush=True)


if __name__ == "__main__":
    parts = {"planted": planted_weaknesses, "training": training}
    for part in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[part](Path(scratch))
