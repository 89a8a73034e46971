"""The tables of the DualView-LiteNet paper, on flights of this harness.

    python benchmarks/papers/dualview.py [--real REAL_FOLDER/clips] [--dataset RECORDING]

The real clips are only ever tested on. Their folder has tracks.csv.gz and labels.csv, and score.py lies beside it.
"""

import json
import os
import subprocess
import sys
import time
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, precision_recall_fscore_support
from sklearn.model_selection import GroupShuffleSplit, StratifiedShuffleSplit
from study import Study, options

import simharness
from recognizers.clips import cleaned, clips_of
from recognizers.clips.cutting import class_of
from recognizers.dualview import DualView
from recognizers.dualview.drawing import FILL, HUES, line_width
from recognizers.dualview.lessons import varied
from recognizers.dualview.library import PAPERS_CLASSES, drawable_clips, usual_classes
from recognizers.dualview.ranking import ranked
from recognizers.dualview.views import Lens
from recognizers.learning import LabelledFlight, Training
from recognizers.learning.files import WEIGHTS
from recognizers.learning.networks import parameters_in
from recognizers.vocabulary import Segment, tier_of
from simharness.jobs.training.flights import Stored
from simharness.plugins import load_recognizer

SHARES = (50, 20, 30)
PAPERS_CLIPS = 632  # before augmentation; half are trained on
LIVE_FLIGHTS = 20
BRIEFLY = {"small": {"steps": 75}, "paper": {}}  # for the few clips of the paper's count
BASELINES = {
    "SVM": ({"classifier": "svm"}, 0.7087, 0.2),
    "cross-attention": ({"attention": "cross"}, 0.7241, 0.312),
    "self-attention": ({"attention": "self"}, 0.7787, 0.408),
    "unshared CNN": ({"shared": False}, 0.9384, 0.602),
}
# The paper's way to train: labelled clips alone, one softmax, and no copies but those that it is given.
PLAINLY = {"augmentation": "none", "windows": 0, "compound": False, "kalman": "paper"}
LEVEL = {"straight": {"duration": {"uniform": ["10 s", "30 s"]}}}
BANK, RATE = {"uniform": ["25 deg", "55 deg"]}, {"uniform": ["2000 ft/min", "6000 ft/min"]}
TURN = {"angle": {"uniform": ["40 deg", "200 deg"]}, "bank": BANK}
ROUND = [
    {"climb": {"to": {"uniform": ["13000 ft", "18000 ft"]}, "rate": RATE}},
    {"turn": {"direction": "left", **TURN}},
    {"descend": {"to": {"uniform": ["6000 ft", "11000 ft"]}, "rate": RATE}},
    {"turn": {"direction": "right", **TURN}},
    {"orbit": {"direction": {"choice": ["left", "right"]}, "bank": BANK, "turns": {"uniform": [1, 2]}}},
]
# Fourteen of these are the paper's own setting: one F-14 in calm air over one airport, and about 632 clips.
DAXING = {
    "name": "daxing",
    "vehicle": "f14",
    "start": {"latitude": 39.517, "longitude": 116.432, "altitude": "8000 ft", "heading": "110 deg"},
    "pilot": {"skill": 0.5},
    "steps": [{"repeat": {"times": 9, "steps": [step for each in ROUND for step in (LEVEL, each)]}}],
}


def ablations(widths):
    """The settings of each, and the paper's accuracy where it has one."""
    return {
        "kernel 5": ({"kernel": 5}, 0.235),
        "kernel 7": ({"kernel": 7}, 0.2342),
        "3 layers": ({"widths": (*widths, widths[-1])}, 0.4098),
        "4 layers": ({"widths": (*widths, widths[-1], widths[-1])}, 0.9426),
        "fused by adding": ({"fusion": "add"}, 0.9426),
        "fused by multiplying": ({"fusion": "multiply"}, 0.9099),
        "linear head": ({"hidden": ()}, 0.8023),
        "sigmoid": ({"activation": "sigmoid"}, 0.2442),
        "tanh": ({"activation": "tanh"}, 0.2123),
        "no augmentation": ({"augmentation": "none"}, 0.9251),
        "shifted and thinned only": ({"augmentation": "paper"}, 0.9764),
        "north at the top": ({"frame": "local"}, None),
        "no floors": ({"floors": False}, None),
        "one softmax": ({"compound": False}, None),
    }


def clips_in(flights, classes):
    """Each as a cleaned flight of its own, with one label."""
    return [
        LabelledFlight(flight.name, own, [Segment("", tier_of(clip.label), *clip[1:])], flight.kind)
        for flight in flights
        if flight.track
        for clip, own in drawable_clips(flight._replace(track=cleaned(flight.track, flight.kind)), classes)
    ]


def figures(name_them, clips):
    truth, answers = [clip.labels[0].label for clip in clips], name_them(clips)
    weighted = precision_recall_fscore_support(truth, answers, average="weighted", zero_division=0)
    return {"accuracy": accuracy_score(truth, answers)} | dict(
        zip(("precision", "recall", "F1"), weighted, strict=False)
    )


def named_by(model):
    return lambda clips: model.named([clip.track for clip in clips])


def named_by_segments(recognizer, classes, clips):
    """For a recognizer of whole flights: the class that covers most of each clip, after ranking."""
    shares = np.zeros((len(clips), len(classes)))
    for own, clip in zip(shares, clips, strict=True):
        track = {name: values for name, values in clip.track.items() if name not in ("after_gap", "east_m", "north_m")}
        for found in recognizer.hindsight(track if "latitude" in track else clip.track, clip.kind):
            if name := class_of(found.label, classes):
                own[classes.index(name)] += (found.end_s - found.start_s) / np.ptp(clip.track["time_s"])
    return [classes[row.argmax()] if row.any() else "none" for row in ranked(np.minimum(shares, 1.0), classes)]


class Remembering(Training):
    """Rows that differ only in their network share their examples."""

    made = {}  # noqa: RUF012

    def prepared(self, stage, prepare, flights):
        if (key := (stage, prepare, len(flights))) not in self.made:
            self.made[key] = super().prepared(stage, prepare, flights)
        return self.made[key]


class Bench:
    def __init__(self, asked):
        self.asked, self.preset = asked, dict(DualView.presets[asked.preset])
        scenario = Path(__file__).parent / "scenarios" / "dualview.yaml"
        self.dataset = simharness.open_dataset(asked.dataset or self.flown(scenario, asked.flights, "flights"))
        if "default" not in self.dataset.splits():
            self.dataset.split(shares=SHARES)
        self.train, self.validation, test = (
            list(Stored.of(self.dataset.part(part))) for part in ("train", "validation", "test")
        )
        self.classes = usual_classes(label.label for flight in self.train for label in flight.labels)
        self.test = clips_in(test, self.classes)
        self.real = self.real_clips() if asked.real else []
        self.brief = BRIEFLY[asked.preset] | ({"steps": asked.steps} if asked.steps else {})
        self.preset |= {"steps": asked.steps} if asked.steps else {}
        print(f"{len(self.test)} test clips of {len(test)} flights, and {len(self.real)} real ones.", file=sys.stderr)

    def flown(self, scenario, flights, name):
        out = self.asked.out / name
        simharness.generate(scenario, flights=flights, backend="synthetic", out=out, workers=self.asked.workers)
        return out

    def real_clips(self):
        tracks = dict(list(pd.read_csv(self.asked.real / "tracks.csv.gz").groupby("flight")))
        return [
            LabelledFlight(
                row.flight,
                cleaned(
                    {name: values.to_numpy(float) for name, values in tracks[row.flight].items() if name != "flight"}
                ),
                [Segment(row.flight, row.tier, row.label, row.start_s, row.end_s)],
            )
            for row in pd.read_csv(self.asked.real / "labels.csv").itertuples()
        ]

    def judged(self, name_them, clips=None):
        result = figures(name_them, clips or self.test)
        if self.real:
            truth = [clip.labels[0].label for clip in self.real]
            answers = pd.Series(name_them(self.real))
            result["real"] = (answers == truth).groupby(np.array(truth)).mean().mean()
        return result

    def folder(self, frame, seed):
        """Of a model that has learned from all the training flights."""
        folder = self.asked.out / "models" / f"{frame}-{seed}"
        if not (folder / "seconds.txt").exists():
            began_s = time.process_time()
            DualView(**self.preset, frame=frame).fit(self.train, Training(self.validation, seed=seed)).save(folder)
            (folder / "seconds.txt").write_text(str(time.process_time() - began_s), encoding="utf-8")
        return folder

    def main(self, frame, seed):
        return self.judged(named_by(DualView.load(self.folder(frame, seed))))

    def uncut(self, seed):
        """Also the clips that have a gap or under four samples. One with under two counts as wrong."""
        flights = [each for each in Stored.of(self.dataset.part("test")) if each.track]
        flights = [each._replace(track=cleaned(each.track, each.kind)) for each in flights]
        clips = [(clip.label, clip.of(flight.track)) for flight in flights for clip in clips_of(flight, self.classes)]
        truth, tracks = zip(*(each for each in clips if len(each[1]["time_s"]) >= 2), strict=True)
        right = accuracy_score(truth, DualView.load(self.folder("path", seed)).named(tracks), normalize=False)
        return {"accuracy": right / len(clips), "more clips": len(clips) - len(self.test)}

    def sequence(self, seed):
        return self.judged(partial(named_by_segments, load_recognizer("sequence"), self.classes))

    def recognized(self, frame, seed):
        """What the real set's own scorer makes of `simharness recognize`."""
        recognizer = self.folder(frame, seed) if frame else "sequence"
        command = [sys.executable, self.asked.real.parent / "score.py", self.asked.real, "--recognizer", recognizer]
        command += ["--workers", str(self.asked.workers)] if self.asked.workers else []
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        said = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=os.environ | {"PATH": path})
        print(said.stdout, file=sys.stderr)
        return {"real": json.loads(said.stdout.splitlines()[-1])["balanced_accuracy"]}

    def live(self, seed):
        folder, some = self.folder("path", seed), self.dataset.part("test")
        some, model = some.filter(flight=list(some.flights["flight"][:LIVE_FLIGHTS])), DualView.load(folder)
        scores = next(
            each for each in simharness.evaluate(some, model, workers=self.asked.workers).results if each.mode == "live"
        ).scores
        flight, began_s = Stored.of(some)[0], time.process_time()
        model.hindsight(flight.track, flight.kind)
        return {
            "segment F1": scores["f1"],
            "median delay, s": scores["median_delay_s"] or np.nan,
            "times real time": np.ptp(flight.track["time_s"]) / (time.process_time() - began_s),
            "parameters": parameters_in(model.reader),
            "MB": (folder / WEIGHTS).stat().st_size / 1e6,
            "training, CPU s": float((folder / "seconds.txt").read_text(encoding="utf-8")),
        }

    @cache  # noqa: B019
    def few(self):
        """How many training flights hold the paper's number of training clips."""
        counts = np.cumsum([len(clips_in([flight], self.classes)) for flight in self.train])
        return int(np.searchsorted(counts, PAPERS_CLIPS // 2)) + 1

    def brief_row(self, settings, seed):
        training = Remembering(self.validation[: self.few() * SHARES[1] // SHARES[0] + 1], seed=seed)
        return self.judged(
            named_by(DualView(**self.preset | self.brief | settings).fit(self.train[: self.few()], training))
        )

    @cache  # noqa: B019
    def library(self, place):
        """The paper's count of clips, each followed by a shifted and thinned copy."""
        flights = (
            self.train if place == "anywhere" else Stored.of(simharness.open_dataset(self.flown(DAXING, 14, place)))
        )
        clips, random = clips_in(flights, self.classes)[:PAPERS_CLIPS], np.random.default_rng(0)
        pairs = [(clip, varied(clip, PAPERS_CLASSES, "paper", random)) for clip in clips]
        return [each for pair in pairs if len(pair[1].track["time_s"]) >= 2 for each in pair]

    def split_row(self, place, frame, by_flight, seed):
        clips = self.library(place)
        splitter = partial(GroupShuffleSplit if by_flight else StratifiedShuffleSplit, 1, random_state=seed)

        def divided(some, share):
            groups = [[clip.name for clip in some]] if by_flight else []
            parts = next(splitter(test_size=share).split(some, [clip.labels[0].label for clip in some], *groups))
            return ([some[row] for row in rows] for rows in parts)

        rest, test = divided(clips, SHARES[2] / 100)
        train, validation = divided(rest, SHARES[1] / sum(SHARES[:2]))
        model = DualView(**self.preset | self.brief | PLAINLY, frame=frame).fit(train, Training(validation, seed=seed))
        return self.judged(named_by(model), test)

    def speed(self, seed):
        """Both start from the cleaned samples and share the geometry; only the drawing differs."""
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.collections import LineCollection
        from matplotlib.figure import Figure

        lens, edge = Lens(), 0.5 / FILL
        canvas = FigureCanvasAgg(Figure((1, 1), dpi=lens.size))
        axes = canvas.figure.add_axes((0, 0, 1, 1), xlim=(-edge, edge), ylim=(-edge, edge))
        axes.set_axis_off()
        pieces = lens.curves(self.test[0].track).shape[1] - 1
        colours = HUES[np.linspace(0, len(HUES) - 1, pieces).astype(int)]
        line = axes.add_collection(
            LineCollection([], colors=colours, linewidths=line_width(lens.size) * 72 / lens.size)
        )

        def by_matplotlib(clip):
            pictures = []
            for curve in lens.curves(clip):
                line.set_segments(np.stack([curve[:-1], curve[1:]], axis=1))
                canvas.draw()
                pictures.append(np.array(canvas.buffer_rgba())[..., :3])
            return np.array(pictures)

        clips, times_ms, pictures = [clip.track for clip in self.test[seed::10][:60]], {}, []
        for name, draw in {"ours, ms": lens.pictures, "matplotlib, ms": by_matplotlib}.items():
            draw(clips[0])
            began_s = time.process_time()
            pictures.append([draw(clip) for clip in clips])
            times_ms[name] = (time.process_time() - began_s) / (2 * len(clips)) * 1e3
        likeness = np.corrcoef(*(np.ravel(each[:10]) for each in pictures))[0, 1]
        return times_ms | {"ratio": times_ms["matplotlib, ms"] / times_ms["ours, ms"], "pixel correlation": likeness}


def main():
    parser = options("dualview", __doc__)
    parser.add_argument("--real", type=Path, help="the folder of real clips")
    parser.add_argument("--flights", type=int, default=400, help="to generate")
    parser.add_argument("--steps", type=int, help="in an epoch, for a quick trial")
    study = Study(asked := parser.parse_args())
    bench, frames = Bench(asked), {"dualview": "path", "Earth-centred": "earth"}
    paper = {"DualView-LiteNet": {"accuracy": 0.9764, "precision": 0.98, "recall": 0.98, "F1": 0.98, "real": 0.65}}
    rows = {f"main: {name}": partial(bench.main, frame) for name, frame in frames.items()}
    rows |= {"main: dualview, with gaps and sparse clips": bench.uncut, "main: sequence": bench.sequence}
    study.table("Whole clips, split by flight", rows, paper)
    if asked.real:
        rows = {
            f"recognize: {name}": partial(bench.recognized, frame)
            for name, frame in (frames | {"sequence": None}).items()
        }
        study.table("The real clips through `recognize`", rows)
    study.table("Over whole flights", {"live": bench.live})
    study.table("A view of 224 pixels", {"drawing": bench.speed})
    rows = {
        f"split: {place}, {frame}, {name}": partial(bench.split_row, place, frame, by_flight)
        for place, frame in (("Daxing", "earth"), ("Daxing", "local"), ("anywhere", "earth"), ("anywhere", "local"))
        for name, by_flight in (("by flight", True), ("at random", False))
    }
    study.table("Splitting 1,264 augmented clips", rows, paper)
    for title, variants in (("baseline", BASELINES), ("ablation", ablations(bench.preset["widths"]))):
        rows = {f"{title}: {name}": partial(bench.brief_row, settings) for name, (settings, *_) in variants.items()}
        given = {
            name: dict(zip(("accuracy", "real"), own, strict=False)) for name, (_, *own) in variants.items() if own[0]
        }
        study.table(f"Each {title}, on 316 training clips", {"few clips": partial(bench.brief_row, {})} | rows, given)


if __name__ == "__main__":
    main()
