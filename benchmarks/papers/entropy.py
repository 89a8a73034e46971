"""The tables of "A General Framework for Flight Maneuvers Automatic Recognition", on our flights or yours.

python benchmarks/papers/entropy.py [--dataset DIR] [--only TEXT]
"""

import statistics
import time
from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np
from study import Study, options

import simharness
from recognizers.entropy import Entropy, approximate_entropy
from recognizers.guard import guarded_hindsight
from recognizers.learning import Training
from simharness.jobs.training.flights import Stored
from simharness.plugins import load_recognizer
from simharness.scoring import score

CLASSES = ("figure_eight", "circuit", "spin")
ROWS = 5730
PAPER = Entropy.presets["paper"]
ABLATIONS = {
    "entropy and recurrence measures": {"evidence": "recurrence"},
    "entropy alone": {"evidence": "entropy"},
    "cut by load factor": {"keys": ("load",), "window_s": 15},
    "the paper's thresholds, no search": {"generations": 0},
    "clusters named by mean entropy": {"naming": "clusters", "evidence": "entropy"},
    "preset paper": PAPER,
}


def count_measure(scores):
    """The paper's accuracy for each class that was flown. A miss and a false alarm cancel out."""
    return {
        label: max(1.0 - abs(own["false_alarms"] - own["missed"]) / (own["hits"] + own["missed"]), 0.0)
        for label, own in scores["classes"].items()
        if own["hits"] + own["missed"]
    }


class Task:
    def __init__(self, asked):
        self.asked, folder = asked, asked.dataset or asked.out / "flights"
        if not asked.dataset:
            scenario = Path(__file__).with_name("scenarios") / "entropy.yaml"
            simharness.generate(
                scenario, flights=asked.flights, backend="synthetic", seed=0, out=folder, workers=asked.workers
            )
        self.dataset = simharness.open_dataset(folder)
        if "default" not in self.dataset.splits():
            self.dataset.split(shares=(50, 20, 30))
        self.train, self.test = (list(Stored.of(self.dataset.part(part))) for part in ("train", "test"))
        self.vehicles = dict(self.dataset.flights[["flight", "vehicle"]].fillna("").to_numpy())
        self.classes = [name for name in CLASSES if any(name == one.label for own in self.train for one in own.labels)]
        self.main = cache(self.fitted)

    def fitted(self, seed, flights=None, **settings):
        settings = {**Entropy.presets[self.asked.preset], **settings, "classes": tuple(self.classes)}
        return Entropy(**settings).fit(flights or self.train, Training(seed=seed))

    def found(self, recognizer, flights):
        return [
            each._replace(flight=flight.name)
            for flight in flights
            for each in guarded_hindsight(recognizer, flight.track, flight.kind)
            if each.label in self.classes
        ]

    def scores(self, found, flights):
        names = {flight.name for flight in flights}
        truth = [each for flight in flights for each in flight.labels]
        return score(truth, [each for each in found if each.flight in names], self.classes)

    def figures(self, found):
        """As in the paper, the count measure is the mean over classes and aircraft."""
        by_vehicle = [self.of(vehicle) for vehicle in sorted({self.vehicles[each.name] for each in self.test})]
        counts = {
            name: statistics.mean(each for own in groups for each in count_measure(self.scores(found, own)).values())
            for name, groups in (("count %", by_vehicle), ("count by flight %", [[each] for each in self.test]))
        }
        scores = self.scores(found, self.test)
        return (
            {name: 100 * value for name, value in counts.items()}
            | {"segment F1": scores["f1"]}
            | {f"F1 {label}": own["f1"] for label, own in scores["classes"].items() if own["f1"] is not None}
        )

    def of(self, vehicle, flights=None):
        return [each for each in flights or self.test if self.vehicles[each.name] == vehicle]

    def judged(self, recognizer):
        return self.figures(self.found(recognizer, self.test))

    def ablated(self, settings, seed):
        return self.judged(self.fitted(seed, **settings))

    def other_aircraft(self, seed):
        """Each aircraft is read with a library of the others."""
        found = []
        for vehicle in sorted(set(self.vehicles.values())):
            others = [each for each in self.train if self.vehicles[each.name] != vehicle]
            found += self.found(self.fitted(seed, others), self.of(vehicle))
        return self.figures(found)

    def counted(self, vehicle, seed):
        scores = self.scores(self.found(self.main(seed), self.of(vehicle)), self.of(vehicle))
        figures = {}
        for label, share in count_measure(scores).items():
            own = scores["classes"][label]
            figures[f"{label} found"] = own["hits"] + own["false_alarms"]
            figures[f"{label} true"] = own["hits"] + own["missed"]
            figures[f"{label} %"] = 100 * share
        return figures

    def templates(self, seed):
        from recognizers.dtw import Dtw

        return self.judged(Dtw(labels_wanted=tuple(self.classes)).fit(self.train, Training(seed=seed)))

    def live(self, seed):
        self.main(seed)  # so that compiling is not timed
        training_s, model = timed(partial(self.fitted, seed))
        model.save(folder := self.asked.out / f"model-{seed}")
        test = self.dataset.part("test").filter(lambda flights: flights.index < self.asked.live_flights)
        results = simharness.evaluate(test, model, workers=1).results
        scores = next(each.scores for each in results if each.mode == "live")
        some, flown_s = self.test[:5], sum(np.ptp(each.track["time_s"]) for each in self.test[:5])
        return {
            "live F1": scores["f1"],
            "median delay s": scores["median_delay_s"] or np.nan,
            "stored numbers": sum(each.size for each in model.model_.arrays.values()),
            "MB": sum(each.stat().st_size for each in folder.iterdir()) / 1e6,
            "training s": training_s,
            "x real time": flown_s / timed(partial(self.found, model, some))[0],
            "x real time, live": flown_s / timed(lambda: [model.open(one.kind).push(one.track) for one in some])[0],
        }

    def framework(self, seed):
        """Flights end to end, a gap apart. Naming, then clustering with its search, C-C and the plots."""
        tracks, start_s = [], 0.0
        for flight in np.random.default_rng(seed).permutation(len(self.test)):
            track = self.test[flight].track
            tracks.append({**track, "time_s": track["time_s"] - track["time_s"][0] + start_s})
            start_s = tracks[-1]["time_s"][-1] + 200.0
        names = {name for track in tracks for name in track} - {"received_s"}
        log = {
            name: np.concatenate([track.get(name, np.nan * track["time_s"]) for track in tracks])[:ROWS]
            for name in names
        }
        model = self.main(seed)
        model.findings(self.test[0].track)
        return {"rows": len(log["time_s"]), "seconds": timed(lambda: (model.hindsight(log), model.findings(log)))[0]}


def timed(work):
    began_s = time.process_time()
    result = work()
    return time.process_time() - began_s, result


def raced(signal, points, seed):
    import antropy

    values = np.random.default_rng(seed).normal(size=points)
    values = np.cumsum(values) if signal == "random walk" else values
    for each in (approximate_entropy, antropy.app_entropy):
        each(values[:100])
    (ours_s, ours), (theirs_s, theirs) = (
        min(timed(partial(each, values)) for _ in range(3 if points < 10_000 else 1))
        for each in (approximate_entropy, antropy.app_entropy)
    )
    times = {"ours ms": 1e3 * ours_s, "antropy ms": 1e3 * theirs_s, "times as fast": theirs_s / ours_s}
    return times | {"difference": abs(ours - theirs)}


def main():
    parser = options("entropy", __doc__)
    parser.add_argument("--flights", type=int, default=300, help="to generate; 30%% are the test")
    parser.add_argument("--live-flights", type=int, default=30, help="of the test flights, to read live")
    study = Study(parser.parse_args())
    task = Task(study.asked)
    ours = {"entropy, main": lambda seed: task.judged(task.main(seed))}
    vehicles = sorted({task.vehicles[each.name] for each in task.test})
    ablations = {name: partial(task.ablated, settings) for name, settings in ABLATIONS.items()}
    if len(vehicles) > 1:
        ablations["library of the other aircraft"] = task.other_aircraft
    study.table("Ablations, and the paper's way", ours | ablations, {"the framework": {"count %": 85.5}})
    study.table("Counts by aircraft (table 3)", {f"counts, {name}": partial(task.counted, name) for name in vehicles})
    study.table("Live, size and speed", {"entropy, live": task.live})
    races = product(("white noise", "random walk"), (5_000, 50_000))
    study.table("Approximate entropy", {f"speed, {name}, {size:,}": partial(raced, name, size) for name, size in races})
    study.table("The whole framework", {"speed, framework": task.framework}, {"it": {"rows": ROWS, "seconds": 285}})
    untrained = cache(lambda name: task.judged(load_recognizer(name)))
    others = {name: lambda seed, name=name: untrained(name) for name in ("rules", "sequence")}
    paper = {"the framework": 85.5, "DTW": 79.6, "RF-SVM": 61, "expert system": 89.6, "DBM": 77, "CNN-LSTM": 71}
    study.table(
        "Other methods (table 4)",
        ours | {"dtw": task.templates} | others,
        {name: {"count %": value} for name, value in paper.items()},
    )


if __name__ == "__main__":
    main()
