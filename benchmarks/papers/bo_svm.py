"""The tables of the BO-SVM paper, on simulated fixed-wing drones or on your own labelled flights.

Accuracy is over every labelled sample of the test flights, in the paper's four classes. Each seed draws other samples
to learn from. See docs/bo_svm.md.
"""

import time
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support
from study import Study, options

import simharness
from recognizers.bo_svm import BoSvm
from recognizers.bo_svm.examples import CLASSES, NO_CLASS, classes_at
from recognizers.bo_svm.fitting import drawn, fitted_to, solved
from recognizers.bo_svm.machine import KERNELS, Machine, arrays_of
from recognizers.learning import Training
from recognizers.learning.files import packed
from simharness.jobs.training.flights import Stored, parts_of
from simharness.plugins import load_recognizer

SCENARIO = Path(__file__).with_name("scenarios") / "bo_svm.yaml"
POSITION = ("time_s", "latitude", "longitude", "east_m", "north_m", "altitude_m")
TAUGHT_SHARE = 0.7
AS_IN_THE_PAPER = {"absolute": True, "compress": False, "position_share": 0.0}
LIVE_FLIGHTS = 20
MAIN = "BO-SVM"


class Task:
    def __init__(self, asked):
        self.asked, folder = asked, asked.dataset or asked.out / "flights"
        if not asked.dataset:
            simharness.generate(SCENARIO, flights=asked.flights, backend="synthetic", out=folder, workers=asked.workers)
        dataset = simharness.open_dataset(folder)
        if "default" not in dataset.splits():
            dataset.split(shares=(60, 10, 30))
        self.taught, self.validation = map(Stored.of, parts_of(dataset, "default", 0)[:2])
        self.test = dataset.part("test")
        self.tested = list(Stored.of(self.test))
        self.fitted, self.answers = cache(self._fitted), cache(self._answers)

    def recognizer(self, **settings):
        return BoSvm(**{"samples": self.asked.samples} | BoSvm.presets[self.asked.preset] | settings)

    def _fitted(self, seed, **settings):
        began_s = time.process_time()
        recognizer = self.recognizer(**settings).fit(self.taught, Training(self.validation, seed=seed))
        return recognizer, time.process_time() - began_s

    def _answers(self, recognizer, bare=False):
        """The true and the given class of each labelled sample of the sensor."""
        pairs = []
        for flight in (each for each in self.tested if each.track):
            track = {name: values for name, values in flight.track.items() if name in POSITION or not bare}
            found = recognizer.hindsight(track, flight.kind)
            pairs.append([classes_at(np.sort(track["time_s"]), each) for each in (flight.labels, found)])
        right, given = np.concatenate(pairs, axis=1)
        return right[right != NO_CLASS], given[right != NO_CLASS]

    def trained(self, seed, **settings):
        recognizer, fit_s = self.fitted(seed, **settings)
        return figures(*self.answers(recognizer)) | {"training s": fit_s}

    def unsmoothed(self, seed, **settings):
        recognizer, _ = self.fitted(seed, **settings)
        return figures(*self.answers(self.recognizer(**settings, smoothing_s=0.0).adopt(recognizer.model_)))

    def without_instruments(self, seed):
        return figures(*self.answers(self.fitted(seed)[0], bare=True))

    def sample_split(self, seed, flights, at_random, **settings):
        """Learns from filtered samples of some flights, and is tested on others of theirs or of new flights."""
        recognizer, training = self.recognizer(**settings), Training(seed=seed)
        first = seed * (flights or 0) % len(self.taught)
        drawing, count = recognizer.drawing(seed), round(self.asked.samples / TAUGHT_SHARE)
        pool = drawn("pool", drawing, self.taught[first:][:flights], count, training)
        cut = round(TAUGHT_SHARE * len(pool["classes"]))
        taught = {name: values[:cut] for name, values in pool.items()}
        tested = {name: values[cut:] for name, values in pool.items()}
        if at_random:
            taught["flights"] = np.arange(cut)  # so the search's folds are random, too
        else:
            tested = drawn("test", drawing, self.tested, count, training)
        model = fitted_to(recognizer, taught, None, training)
        tiers = recognizer.adopt(model).tiers_
        places = np.array([CLASSES.index(name) for name in model.facts["classes"]])
        return figures(tested["classes"], places[tiers.classifier.predict(tiers.scaling(tested["runs"][:, -1]))])

    def prediction(self, seed, kernel=None):
        """Of the machine that the search found or, for a kernel, of the default one."""
        recognizer, _ = self.fitted(seed, **({"kernel": kernel, "trials": 0} if kernel else {}))
        facts, drawing, training = recognizer.model_.facts, recognizer.drawing(seed), Training(seed=seed)
        taught = drawn("samples", drawing, self.taught, recognizer.samples, training)
        tested = drawn("test", replace(drawing, sigmas=0.0), self.tested, 4667, training)
        known, new = (recognizer.tiers_.scaling(each["runs"][:, -1]) for each in (taught, tested))
        svc = solved(recognizer.kernel, facts["c"], facts["gamma"], known, taught["classes"])
        machine = Machine(arrays_of(svc), len(svc.classes_), recognizer.kernel, facts["gamma"])
        ours_s, theirs_s = np.min([[seconds(each.predict, new) for each in (machine, svc)] for _ in range(3)], axis=0)
        return {
            "support vectors": len(svc.support_),
            "ours ms": 1e3 * ours_s,
            "scikit-learn ms": 1e3 * theirs_s,
            "times as fast": theirs_s / ours_s,
            "labels that differ": (svc.classes_[machine.predict(new)] != svc.predict(new)).sum(),
        }

    def confusion(self, seed, name):
        right, given = self.answers(self.fitted(seed)[0])
        counts = confusion_matrix(right, given, labels=[*range(len(CLASSES)), NO_CLASS])[CLASSES.index(name)]
        return dict(zip((*CLASSES, "no answer"), 100 * counts / max(counts.sum(), 1), strict=True))

    def live(self, seed):
        recognizer, _ = self.fitted(seed)
        some = self.test.filter(lambda flights: flights.index < LIVE_FLIGHTS)
        scores = {each.mode: each.scores for each in simharness.evaluate(some, recognizer, workers=1).results}
        flights, flown_s = list(Stored.of(some)), some.flights["duration_s"].sum()
        return {
            "F1 live": scores["live"]["f1"],
            "F1 offline": scores["offline"]["f1"],
            "median delay s": scores["live"]["median_delay_s"],
            "parameters": sum(each.size for each in recognizer.model_.arrays.values()),
            "MB": len(packed(recognizer.model_.arrays)) / 1e6,
            "x real time, live": flown_s / sum(seconds(recognizer.open(f.kind).push, f.track) for f in flights),
            "x real time, offline": flown_s / sum(seconds(recognizer.hindsight, f.track, f.kind) for f in flights),
        }


def seconds(work, *arguments):
    began_s = time.process_time()
    work(*arguments)
    return max(time.process_time() - began_s, 1e-6)


def figures(right, given):
    macro = precision_recall_fscore_support(right, given, labels=np.unique(right), average="macro", zero_division=0)
    shares = np.mean(right == given), *macro[:3]
    return dict(zip(("accuracy %", "precision %", "recall %", "F1 %"), 100 * np.array(shares), strict=True))


def main():
    parser = options("bo_svm", __doc__)
    parser.add_argument("--flights", type=int, default=300)
    parser.add_argument("--samples", type=int, default=BoSvm.samples)
    study = Study(asked := parser.parse_args())
    task = Task(asked)
    study.table(
        "Models",
        {
            MAIN: task.trained,
            f"{MAIN}, not smoothed": task.unsmoothed,
            f"{MAIN}, from positions alone": task.without_instruments,
            "SVM, no search": partial(task.trained, kernel="rbf", trials=0),
            "CNN-BiLSTM": partial(task.trained, method="cnn_bilstm"),
            "LSTM": partial(task.trained, method="lstm"),
            "sequence": lambda seed: figures(*task.answers(load_recognizer("sequence"))),
        },
        {
            MAIN: {"accuracy %": 98.29, "precision %": 98.2, "recall %": 98.5, "F1 %": 98.4, "training s": 32},
            "SVM, no search": {"accuracy %": 86.59, "precision %": 89.0, "recall %": 83.1, "F1 %": 84.7},
            "CNN-BiLSTM": {"accuracy %": 93.91, "training s": 312},
            "LSTM": {"accuracy %": 76.62, "training s": 228},
        },
    )
    study.table("Live", {f"{MAIN}, live": task.live})
    study.table(
        "Confusion, in % of each true class", {f"true {name}": partial(task.confusion, name=name) for name in CLASSES}
    )
    study.table(
        "Predicting 4,667 samples",
        {f"{MAIN}, prediction": task.prediction}
        | {f"{kernel}, prediction": partial(task.prediction, kernel=kernel) for kernel in KERNELS},
    )
    study.table(
        "Splits, on filtered samples with no smoothing",
        {
            f"{channels} channels, {flights or 'all'} flights, {split}": partial(
                task.sample_split, flights=flights, at_random=at_random, **settings
            )
            for flights in (12, None)
            for channels, settings in (("the paper's", AS_IN_THE_PAPER), ("our", {}))
            for split, at_random in (("split at random", True), ("split by flight", False))
        },
    )
    study.table(
        "Kernels, with c = 1 and gamma = 0.25 and no smoothing",
        {f"{kernel} kernel": partial(task.unsmoothed, kernel=kernel, trials=0) for kernel in KERNELS},
        {
            f"{name} kernel": {"accuracy %": each}
            for name, each in zip(KERNELS, (71.8, 72.51, 86.59, 72.85), strict=True)
        },
    )
    study.table(
        "Ablations",
        {
            MAIN: task.trained,
            "no Bollinger filter": partial(task.trained, bollinger_sigmas=0.0),
            "z-score alone": partial(task.trained, compress=False),
            "absolute yaw and altitude": partial(task.trained, absolute=True),
            "3,000 samples": partial(task.trained, samples=3000),
        },
    )


if __name__ == "__main__":
    main()
