"""How well `dtw` does with one example of each class and with five, for aeroplanes and for a quadrotor.

Each seed picks other examples from the training flights. See docs/dtw.md.
"""

import time
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from study import Study, options

import simharness
from recognizers.clips import cleaned, clips_of
from recognizers.contract import fold
from recognizers.dtw import Dtw
from recognizers.dtw.rates import SHAPE, aspect_of
from recognizers.learning import Training
from recognizers.learning.files import packed
from recognizers.vocabulary import TIERS, UNSCORED, matches, tier_of
from simharness.jobs.training.flights import Stored, parts_of
from simharness.plugins import load_recognizer
from simharness.scenario.schema import SHIPPED
from simharness.scoring import score

SCENARIOS = {
    "aeroplanes": Path(__file__).with_name("scenarios") / "dtw.yaml",
    "quadrotor": SHIPPED / "indoor-airwork.yaml",
}
# Each real set's simulated examples, the classes that it needs, and how much of a clip an answer must cover.
REAL = {
    "clips": ("aeroplanes", ("climb", "descent", "level", "left_turn", "right_turn", "straight", "loiter"), 0.5),
    "indoor": ("quadrotor", ("orbit", "figure_eight"), 0.25),
}
SCORES = ("f1", "hits", "missed", "false_alarms", "false_alarms_per_hour", "median_delay_s")
NO_ANSWER = ("level", "straight")


class Task:
    def __init__(self, asked, name):
        folder = asked.dataset or asked.out / name
        if not asked.dataset:
            scenario = SCENARIOS[name]
            simharness.generate(scenario, flights=asked.flights, backend="synthetic", out=folder, workers=asked.workers)
        dataset = simharness.open_dataset(folder)
        if "default" not in dataset.splits():
            dataset.split(shares=(40, 10, 50))
        taught, test = parts_of(dataset, "default", 0)[0], dataset.part("test")
        self.taught, self.some = Stored.of(taught), test.filter(lambda flights: flights.index < asked.whole_flights)
        names = set(taught.table("labels")["label"]) - {UNSCORED}
        self.classes = tuple(sorted(name for name in names if aspect_of(name) == SHAPE))
        self.clips = [
            (clip.label, clip.of(track))
            for flight in Stored.of(test)
            if flight.track and (track := cleaned(flight.track, flight.kind))
            for clip in clips_of(flight, self.classes)
        ]

    def fitted(self, seed, **settings):
        return Dtw(**{"labels_wanted": self.classes} | settings).fit(self.taught, Training(seed=seed))

    def on_clips(self, seed, **settings):
        recognizer = self.fitted(seed, **settings)
        right = [recognizer.name_of(clip) == label for label, clip in self.clips]
        return {"clips": len(right), "accuracy %": 100 * np.mean(right)}

    def on_flights(self, seed, **settings):
        began_s = time.process_time()
        recognizer = self.fitted(seed, **settings)
        size = {
            "training s": time.process_time() - began_s,
            "parameters": sum(each.size for each in recognizer.model_.arrays.values()),
            "MB": len(packed(recognizer.model_.arrays)) / 1e6,
        }
        return self.live(recognizer) | size

    def sequence(self, seed):
        return self.live(load_recognizer("sequence"))

    def live(self, recognizer):
        """As `evaluate` scores a stream. Its second pass, with hindsight, would give `dtw` the same segments again."""
        truth, found, began_s = [], [], time.process_time()
        for flight in (each for each in Stored.of(self.some) if each.track):
            stream = recognizer.open(flight.kind)
            found += fold(stream.push(flight.track) + stream.close(), flight.name)
            truth += flight.labels
        speed = self.some.flights["duration_s"].sum() / (time.process_time() - began_s)
        scores = score(truth, [each for each in found if each.label in self.classes], labels=self.classes)
        return {name: scores[name] for name in SCORES if scores[name] is not None} | {"x real time": speed}


def on_real_set(task, folder, examples, seed):
    """Each labelled span's answer is the highest tier's label that covers enough of it, or none."""
    source, classes, least = REAL[folder.name]
    recognizer = task(source).fitted(seed, labels_wanted=classes, examples=examples)
    truth, tracks = pd.read_csv(folder / "labels.csv"), pd.read_csv(folder / "tracks.csv.gz").groupby("flight")
    answers = []
    for span in truth.itertuples():
        track = {
            name: own.to_numpy(float) for name, own in tracks.get_group(span.flight).drop(columns="flight").items()
        }
        shares = dict.fromkeys((name for name in classes if name not in NO_ANSWER), 0.0)
        for each in (each for each in recognizer.hindsight(track) if each.label in shares):
            shared_s = min(each.end_s, span.end_s) - max(each.start_s, span.start_s)
            shares[each.label] += max(shared_s, 0.0) / (span.end_s - span.start_s)
        ranked = [(list(TIERS).index(tier_of(name)), share, name) for name, share in shares.items() if share >= least]
        answers.append(matches(max(ranked)[2] if ranked else "none", span.label))
    return {"spans": len(truth), "balanced accuracy %": 100 * pd.Series(answers).groupby(truth["label"]).mean().mean()}


def main():
    parser = options("dtw", __doc__)
    parser.add_argument("--flights", type=int, default=80, help="of each kind")
    parser.add_argument("--whole-flights", type=int, default=10, help="how many test flights are also read whole")
    parser.add_argument("--real", type=Path, help="holds clips/ and indoor/, each with tracks.csv.gz and labels.csv")
    study = Study(asked := parser.parse_args())
    task, kinds = cache(partial(Task, asked)), ["yours"] if asked.dataset else list(SCENARIOS)

    def row(kind, measure, **settings):
        return lambda seed: measure(task(kind), seed, **settings)

    variants = {
        "1 example": {"examples": 1},
        "5 examples": {"examples": 5},
        "1 example, no warping": {"examples": 1, "band": 0},
        "1 example, not mirrored": {"examples": 1, "mirror": False},
    }
    study.table(
        "Cut-out patterns",
        {
            f"{kind}, cut out, {name}": row(kind, Task.on_clips, **own)
            for kind in kinds
            for name, own in variants.items()
        },
    )
    study.table(
        "Whole flights",
        {f"{kind}, whole, {n} of each": row(kind, Task.on_flights, examples=n) for kind in kinds for n in (1, 5)}
        | {f"{kind}, sequence": row(kind, Task.sequence) for kind in kinds},
    )
    if asked.real:
        study.table(
            "Real flights, from simulated examples",
            {
                f"real {name}, {n} of each": partial(on_real_set, task, asked.real / name, n)
                for name in REAL
                for n in (1, 5)
            },
        )


if __name__ == "__main__":
    main()
