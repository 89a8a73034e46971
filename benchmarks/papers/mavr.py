"""MAVR-Net's tables, on rendered clips of its four actions or on your own videos. See docs/mavr.md."""

import time
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
import torch
from ruamel.yaml import YAML
from sklearn.metrics import precision_recall_fscore_support
from study import Study, options

import simharness
from recognizers import fold
from recognizers.clips import NONE
from recognizers.learning import Model, Training
from recognizers.learning.networks import arrays_of, parameters_in
from recognizers.mavr import Mavr
from recognizers.mavr.examples import clips_in, examples_of
from recognizers.mavr.networks import network_for
from recognizers.tracker import Tracker
from recognizers.vocabulary import ACTIONS
from simharness.jobs.training.flights import Stored, parts_of
from simharness.jobs.workers import Workers

SCENARIO = Path(__file__).parent / "scenarios" / "mavr.yaml"
SHARES = (55, 10, 35)  # about the paper's 2 to 1, with a part to validate on
DISTANCE = "camera.distance"
MAIN = "MAVR-Net"
# Each row's settings, and the paper's accuracies at 1, 1.5 and 2 m.
ROWS = {
    MAIN: ({}, (97.8, 96.5, 92.8)),
    "C3D": ({"architecture": "c3d", "views": "rgb"}, (70.4, 64.5, 62.1)),
    "no pyramid or attention": ({"pyramid": False, "attention": False}, (87.36, 86.3, 84.3)),
    "no attention": ({"attention": False}, (91.8, 89.15, 86.8)),
    "no alignment loss": ({"alignment": 0.0}, (94.8, 92.84, 89.8)),
    "no entropy loss": ({"entropy": 0.0}, ()),
    "no crop": ({"crop": False}, ()),
    **{f"{view} alone": ({"views": view}, ()) for view in ("rgb", "flow", "mask")},
}
TABLES = {
    "Methods": [MAIN, "C3D"],
    "Ablations": [MAIN, *(name for name in ROWS if name.startswith("no "))],
    "Views": [MAIN, *(name for name in ROWS if name.endswith(" alone"))],
}


@dataclass
class Sharing(Training):
    """Rows and seeds that take the same views prepare them once."""

    shared: Path | None = None

    def prepared(self, stage, prepare, flights):
        self.shared.mkdir(parents=True, exist_ok=True)
        return Training.prepared(replace(self, checkpoints=self.shared), stage, prepare, flights)


class Bench:
    def __init__(self, asked, pool):
        self.asked, self.pool = asked, pool
        self.dataset = (
            simharness.open_dataset(asked.dataset) if asked.dataset else self.filmed("flights", asked.flights)
        )
        if "default" not in self.dataset.splits():
            self.dataset.split("scene", SHARES)
        self.taught, self.checks = (Stored.of(each, True) for each in parts_of(self.dataset, "default", 0)[:2])
        self.test = self.dataset.part("test")

    def filmed(self, name, flights, seed=0, **camera):
        scenario, out = YAML(typ="safe").load(SCENARIO), self.asked.out / name
        scenario["camera"] |= camera
        if not (out / "card.html").exists():
            how = {"backend": "synthetic", "video": True, "workers": self.asked.workers}
            simharness.generate(scenario if camera else SCENARIO, flights=flights, seed=seed, out=out, **how)
        return simharness.open_dataset(out)

    def training(self, mavr, **more):
        shared = self.asked.out / f"views-{mavr.size}-{'cropped' if mavr.crop else 'whole'}"
        return Sharing(spread=self.pool.each, shared=shared, **more)

    def model(self, name, seed):
        folder = self.asked.out / "models" / f"{name.replace(' ', '-')}-{seed}"
        if not (folder / "model.json").exists():
            mavr = Mavr(**Mavr.presets[self.asked.preset] | ROWS[name][0])
            mavr.epochs = self.asked.epochs or mavr.epochs
            folder.mkdir(parents=True, exist_ok=True)
            began_s = time.process_time()
            mavr.fit(self.taught, self.training(mavr, validation=self.checks, seed=seed, checkpoints=folder))
            mavr.adopt(Model(mavr.model_.arrays, {**mavr.model_.facts, "cpu_s": time.process_time() - began_s}))
            mavr.save(folder)
            (folder / "mavr.safetensors").unlink()
        return Mavr.load(folder), folder

    def row(self, name, seed):
        """The paper's task: each test clip is cut at its label, and is given the likeliest class but `none`."""
        mavr, folder = self.model(name, seed)
        prepare = partial(labelled_clips, classes=mavr.classes, size=mavr.size, crop=mavr.crop)
        true, given, flights = [], [], []
        for block in self.training(mavr).prepared("test", prepare, Stored.of(self.test, True)):
            true += block["class"].tolist()
            given += mavr.chances_of(block["views"])[:, :-1].argmax(axis=1).tolist()
            flights += block["counts"].tolist()
        right, figures = np.equal(true, given), {}
        if not self.asked.dataset:
            at_m = np.repeat(self.test.parameter(DISTANCE).to_numpy(float), flights)
            figures = {f"{each:g} m": 100 * right[at_m == each].mean() for each in np.unique(at_m)}
        macro = precision_recall_fscore_support(true, given, average="macro", zero_division=0)
        return {
            **figures,
            "all": 100 * right.mean(),
            **dict(zip(("precision", "recall", "F1"), macro[:3], strict=True)),
            "clips": len(right),
            "parameters": parameters_in(mavr.network_),
            "MB": (folder / "weights.safetensors").stat().st_size / 1e6,
            "training, CPU s": mavr.model_.facts["cpu_s"],
        }

    def streamed(self, name, seed):
        """Whole flights, in which the recognizer must find the action itself. Ours are new ones, at 30 Hz."""
        flights = self.test if self.asked.dataset else self.filmed("streams", self.asked.streams, 1, frame_rate="30 Hz")
        recognizer = Tracker() if name == "tracker" else self.model(name, seed)[0]
        by, began_s = [] if self.asked.dataset else [DISTANCE], time.process_time()
        judged = simharness.evaluate(flights, recognizer, by=by, workers=1)
        spent_s, live = time.process_time() - began_s, judged.results[-1]
        groups = {group.value: group.results[-1] for group in judged.breakdowns.get(DISTANCE, ())}
        figures = {
            **{at: 100 * each.figures["clip_accuracy"]["value"] for at, each in groups.items()},
            "all": 100 * live.clips["accuracy"],
            "clips": live.clips["clips"],
            "segment F1": live.scores["f1"],
            "false alarms": live.scores["false_alarms"],
            "median delay, s": live.scores["median_delay_s"],
            "x real time": flights.flights["duration_s"].sum() / spent_s,
        }
        return {key: value for key, value in figures.items() if value is not None}

    def speed(self, _):
        """CPU seconds for one clip, decoding included. Weights do not change the time, so these are untrained."""
        flights = (
            self.test if self.asked.dataset else self.filmed("timed", 4, 2, frame_rate="30 Hz", width=640, height=480)
        )
        cut = [(each.video, clip) for each in Stored.of(flights, True)[:4] for clip in clips_in(each, ACTIONS)]
        videos = [video.between(clip.start_s, clip.end_s) for video, clip in cut[:4]]
        sizes = {
            "small": {},
            "paper": Mavr.presets["paper"],
            "paper, 3 halvings": Mavr.presets["paper"] | {"halvings": 3},
        }
        for warm_up in (track, partial(classify, untrained())):
            warm_up(videos[0])
        figures = {"tracker": seconds(track, videos), "frames": np.mean([len(each) for each in videos])}
        for name, settings in sizes.items():
            # The network's time is the same for every clip, and at the paper's size it is nearly all of it.
            figures[name] = seconds(partial(classify, untrained(**settings)), videos[:1] if settings else videos)
        return figures | {"paper / tracker": figures["paper"] / figures["tracker"]}


def labelled_clips(flights, classes, size, crop):
    found = [examples_of([flight], classes[:-1], 0, size, crop) for flight in flights]
    return {
        "views": np.concatenate([each["views"] for each in found]),
        "class": np.concatenate([each["allowed"] for each in found]).argmax(axis=1),
        "counts": np.array([len(each["views"]) for each in found]),
    }


def untrained(**settings):
    mavr, facts = Mavr(**settings), {"classes": [*ACTIONS, NONE], "spans": dict.fromkeys(ACTIONS, (6.0, 6.0, 6.0))}
    return mavr.adopt(Model(arrays_of(network_for(mavr, len(facts["classes"]))), facts))


def track(video):
    stream = Tracker().open("quadrotor")
    return fold([said for chunk in video.chunks() for said in stream.push(chunk)] + stream.close())


def classify(mavr, video):
    return mavr.chances([{"time_s": video.time_s, "image": np.array([mavr.reduced(each) for each in video])}])


def seconds(work, videos):
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    began_s = time.process_time()
    for video in videos:
        work(video)
    torch.set_num_threads(threads)
    return (time.process_time() - began_s) / len(videos)


def main():
    parser = options("mavr", __doc__)
    parser.add_argument("--flights", type=int, default=4500, help="of one action each; the paper has about as many")
    parser.add_argument("--streams", type=int, default=60, help="further flights at 30 Hz, for the live rows")
    parser.add_argument("--epochs", type=int, help="in place of the preset's")
    asked = parser.parse_args()
    cv2.setNumThreads(1)
    study = Study(asked)
    with Workers(asked.workers) as pool:
        bench = Bench(asked, pool)
        for title, names in TABLES.items():
            paper = {
                name: dict(zip(("1 m", "1.5 m", "2 m"), ROWS[name][1], strict=True)) for name in names if ROWS[name][1]
            }
            study.table(f"{title}: % of clips right", {name: partial(bench.row, name) for name in names}, paper)
        unseeded = cache(partial(bench.streamed, "tracker", 0))
        study.table("Live", {"mavr, live": partial(bench.streamed, MAIN), "tracker, live": lambda _: unseeded()})
        study.table("CPU seconds for a clip", {"speed": bench.speed})


if __name__ == "__main__":
    main()
