"""The tables of "Aircraft Behavior Recognition on Trajectory Data with a Multimodal Approach", on our flights.

    python benchmarks/papers/mmts.py

A sample is a whole flight, and its class is its longest survey or hold, or else direct flight. The generated flights
take 4 GB, and are split by region. A dataset of your own is split by flight, unless it has a split named `default`.
"""

import json
import shutil
import time
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from study import Study, options

import simharness
from recognizers.clips import NONE, cleaned, clips_of
from recognizers.learning import Training, files
from recognizers.learning.networks import parameters_in
from recognizers.mmts import Mmts
from recognizers.sequence import Sequence
from recognizers.vocabulary import UNSCORED
from simharness.jobs.training.flights import Stored
from simharness.jobs.training.settings import settings_for
from simharness.jobs.workers import Workers

SCENARIO = Path(__file__).with_name("scenarios") / "mmts.yaml"
PATTERNS = ("survey", "hold")
SHARES = (0.7, 0.1, 0.2)
ENCODERS = ("transformer", "pvt")
BASELINES = {"transformer alone": "transformer", "vision transformer alone": "pvt", "clustering GRU": "cgru"}
ABLATIONS = {"image": 80.8, "sequence": 87.5, "scales": 85.7, "fusion": 83.2}  # with the paper's accuracy


@dataclass
class Sharing(Training):
    """Keeps the windows in a folder of their own, since every row and seed learns from the same ones."""

    windows: Path | None = None
    preparing_s: float = 0.0

    def prepared(self, stage, prepare, flights):
        began_s = time.process_time()
        with_images = replace(prepare, settings=replace(prepare.settings, network="mmts", without="nothing"))
        blocks = Training(checkpoints=self.windows, spread=self.spread).prepared(stage, with_images, flights)
        self.preparing_s += time.process_time() - began_s
        return blocks


class Bench:
    def __init__(self, asked):
        self.asked, self.out, self.samples = asked, asked.out, cache(self._samples)
        folder = asked.dataset or asked.out / "flights"
        if not asked.dataset and not (folder / "splits").exists():
            simharness.generate(
                SCENARIO, flights=asked.flights, backend="synthetic", seed=0, out=folder, workers=asked.workers
            )
        self.dataset, self.split = simharness.open_dataset(folder), "default" if asked.dataset else "regions"
        splits = {"default": "flight"} | ({} if asked.dataset else {"regions": "start.longitude"})
        for name in splits.keys() - self.dataset.splits().keys():
            self.dataset.split(splits[name], SHARES, name=name)

    def _samples(self, split):
        """The test flights and their classes, less those whose only pattern is borderline."""
        samples, test = [], self.dataset.part("test", split)
        for flight in Stored.of(test):
            label = longest(clips_of(flight, PATTERNS))
            doubted = any((each.label, each.tier) == (UNSCORED, "pattern") for each in flight.labels)
            if flight.track and (label != NONE or not doubted):
                samples.append((flight, label))
        print(f"Split {split}: {len(samples)} of the {len(test)} test flights can be scored.")
        return samples

    def folder(self, seed, split, changes):
        return made(self.out / "models" / "-".join([split, *(f"{key}={changes[key]}" for key in changes), str(seed)]))

    def model(self, seed, split, **changes):
        """Trained once, with the seconds that this took. Rows that have the same encoders train them only once."""
        folder = self.folder(seed, split, changes)
        if not (folder / files.DESCRIPTION).exists():
            common = {key: value for key, value in changes.items() if key not in ("network", "without")}
            kept, work = made(self.folder(seed, split, common) / "encoders"), made(folder / "work")
            copy_encoders(kept, work)
            given = dict(each.split("=", 1) for each in self.asked.set) | changes
            model, began_s = Mmts(**settings_for(Mmts(), self.asked.preset, given)), time.process_time()
            flights, validation = (Stored.of(self.dataset.part(part, split)) for part in ("train", "validation"))
            with Workers(self.asked.workers) as pool:
                windows = made(self.out / "windows" / split)
                training = Sharing(validation, seed=seed, checkpoints=work, spread=pool.each, windows=windows)
                model.fit(flights, training)
            files.put(folder / "seconds.json", b"%f" % (time.process_time() - began_s - training.preparing_s))
            copy_encoders(work, kept)
            model.save(folder)
            shutil.rmtree(work)
        return Mmts.load(folder), folder

    def accuracy(self, seed, split=None, **changes):
        model, _ = self.model(seed, split := split or self.split, **changes)
        chances = model.chances([cleaned(flight.track, flight.kind) for flight, _ in self.samples(split)])
        return self.figures([model.classes[each] for each in chances.argmax(axis=1)], split)

    def accuracy_of_sequence(self, seed):
        """The shipped weights, which have no seed and have not seen these flights."""
        model, flights = Sequence(), [flight for flight, _ in self.samples(self.split)]
        found = (model.hindsight(flight.track, flight.kind) for flight in flights)
        return self.figures([longest(own) for own in found], self.split)

    def figures(self, answers, split):
        truth = np.array([label for _, label in self.samples(split)])
        right = 100.0 * (truth == answers)
        recalls = {
            "direct" if name == NONE else name: right[truth == name].mean() for name in np.unique(truth).tolist()
        }
        return {"accuracy": right.mean(), **recalls}

    def live(self, seed):
        model, folder = self.model(seed, self.split)
        some = self.dataset.part("test", self.split).filter(lambda flights: flights.index < self.asked.live_flights)
        scores = simharness.evaluate(some, model, workers=self.asked.workers).results[-1].scores
        stream, flight, began_s = model.open(some[0].kind), some[0], time.process_time()
        stream.push(flight.observations)
        return {
            **{name: scores[name] for name in ("f1", "median_delay_s") if scores[name] is not None},
            "times real time": np.ptp(flight.observations["time_s"]) / (time.process_time() - began_s),
            "parameters": parameters_in(model.network_),
            "MB": (folder / files.WEIGHTS).stat().st_size / 1e6,
            "training (CPU s)": json.loads((folder / "seconds.json").read_bytes()),
        }


def longest(spans):
    own = [each for each in spans if each.label in PATTERNS]
    return max(own, key=lambda each: each.end_s - each.start_s).label if own else NONE


def made(folder):
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def copy_encoders(source, target):
    for file in (source / f"{name}.safetensors" for name in ENCODERS):
        if file.exists():
            files.put(target / file.name, file.read_bytes())


def main():
    parser = options("mmts", __doc__)
    parser.add_argument("--flights", type=int, default=2880, help="to generate; the paper has 2,880 samples")
    parser.add_argument("--live-flights", type=int, default=30, help="test flights to run live")
    parser.add_argument("--set", action="append", default=[], help="KEY=VALUE for every row, as in `train`")
    asked = parser.parse_args()
    study, bench = Study(asked), Bench(asked)
    main_row = {"MMTS": bench.accuracy}
    baselines = {name: partial(bench.accuracy, network=network) for name, network in BASELINES.items()}
    paper = {"MMTS": 95.1, "transformer": 67.2, "vision transformer": 84.8, "clustering GRU": 87.2}
    study.table(
        "Whole flights named rightly (%)",
        main_row | baselines | {"shipped `sequence`": bench.accuracy_of_sequence},
        {name: {"accuracy": figure} for name, figure in (paper | {"spectral clustering": 82.3}).items()},
    )
    study.table(
        "Ablations (%)",
        main_row | {f"without {part}": partial(bench.accuracy, without=part) for part in ABLATIONS},
        {f"without {part}": {"accuracy": figure} for part, figure in ABLATIONS.items()},
    )
    ways = {"positions alone, as in the paper": partial(bench.accuracy, shape=False)}
    if not asked.dataset:
        ways["random split, as in the paper"] = partial(bench.accuracy, split="default")
    study.table("Our way and the paper's (%)", main_row | ways)
    study.table(f"Live, on up to {asked.live_flights} test flights", {"live": bench.live})


if __name__ == "__main__":
    main()
