"""Train or adapt the four networks of `sequence`."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.random import Generator

from recognizers.learning import LabelledFlight, Model, Training, TrainingError
from recognizers.learning.contract import held_out, seed_of
from recognizers.learning.files import Arrays
from recognizers.learning.trainer import Batch, Schedule, Task, train_network
from recognizers.scale import SCALES, Scale
from recognizers.sequence.calibration import calibrated
from recognizers.sequence.lessons import IGNORED, NONE, VARIETIES, Lesson, cut_short, labels_in, lessons_in, unpacked
from recognizers.sequence.network import Network, Weights
from recognizers.sequence.reading import FEATURES, TIERS_OF
from recognizers.sequence.twin import Twin, fresh_weights
from recognizers.vocabulary import TIERS

if TYPE_CHECKING:
    from recognizers import sequence

_WIDTHS = {"states": 48, "patterns": 64}
_DILATIONS = {"states": (1, 2, 4, 8, 16, 32, 1), "patterns": (1, 2, 4, 8, 16, 32, 1, 4)}
_LONGEST = {"states": 192, "patterns": 384}  # steps of one sequence in a batch
_BATCH_STEPS, _MOST_IN_A_BATCH = 3072, 96
_WANTED_LESSONS = 2000  # a user's few flights are each varied this much more
_MOST_COPIES = 60
_MOST_CHECKS = 1500  # practice flights that are held out
_FEW = 10  # held-out flights that are too few to stop by


def fitted(recognizer: "sequence.Sequence", flights: Sequence[LabelledFlight], training: Training) -> Model:
    if recognizer.epochs < 1 or recognizer.steps < 1 or not recognizer.learning_rate > 0:
        raise TrainingError("epochs, steps and learning_rate must be above 0.")
    own, taught, checks = _prepare(flights, training)
    before = recognizer.model_
    arrays, tiers, trained = dict(before.arrays), {**before.facts["tiers"]}, []
    for scale in SCALES:
        tiers[scale.name] = dict(tiers.get(scale.name, {}))
        for part in TIERS_OF:
            name = f"{scale.name}.{part}"
            # Adapting leaves alone each network that the user's flights have nothing to teach.
            if not any(f"{name}.ends" in block for block in (own if recognizer.warm_start else taught)):
                continue
            known = tiers[scale.name] if recognizer.warm_start else {}
            classes = [_classes(scale, tier, known, taught) for tier in TIERS_OF[part]]
            start = (
                Weights.among(arrays, name)
                if recognizer.warm_start
                else fresh_weights(FEATURES[part], _WIDTHS[part], _DILATIONS[part], seed_of(training.seed, name))
            )
            lessons, tests = (
                [each for block in blocks for each in unpacked(block, name, classes)] for blocks in (taught, checks)
            )
            steps = math.ceil(recognizer.steps / (3 if scale.indoors else 1) / (1.5 if part == "states" else 1))
            schedule = Schedule(recognizer.epochs, steps, recognizer.learning_rate, decay=0.05)
            task = Task(_Batches(part, lessons, classes).draw, _Batches(part, tests, classes).fixed, Twin.loss)
            make = partial(Twin, start, [len(each) + 1 for each in classes])
            weights = train_network(name, make, task, schedule, training).weights()
            arrays |= {f"{name}.{key}": values for key, values in weights._asdict().items()}
            tiers[scale.name] |= _decodings(Weights.among(arrays, name), TIERS_OF[part], classes, tests or lessons)
            trained.append(name)
    if not trained:
        raise TrainingError("No flight has both positions and labels. `sequence` does not read video.")
    return Model(arrays, {"tiers": tiers})


def _prepare(flights: Sequence[LabelledFlight], training: Training) -> tuple[list[Arrays], list[Arrays], list[Arrays]]:
    """Blocks of lessons: from the user's flights, from all that are taught, and for validation."""
    flights, validation = held_out(flights, training.validation)
    kept = len(training.practice) - min(len(training.practice) // 5, _MOST_CHECKS)
    copies = min(max(_WANTED_LESSONS // max(len(flights), 1), len(VARIETIES)), _MOST_COPIES)

    def blocks(stage: str, some: Sequence[LabelledFlight], copies: int) -> list[Arrays]:
        return training.prepared(stage, partial(lessons_in, seed_of(training.seed, stage), copies), some)

    own = blocks("flights", flights, copies)
    # Stopping by practice flights alone would favour the weights that have learned least of the user's.
    checks = blocks("validation", validation if len(validation) >= _FEW else flights, max(copies // 5, 3))
    taught = own + blocks("practice", training.practice[:kept], len(VARIETIES))
    return own, taught, checks + blocks("practice checks", training.practice[kept:], 3)


def _classes(scale: Scale, tier: str, known: dict[str, Any], taught: list[Arrays]) -> list[str]:
    if tier != "pattern":
        return list(TIERS[tier])
    met = set().union(*(labels_in(block, f"{scale.name}.patterns") for block in taught))
    return list(dict.fromkeys([*known.get(tier, {}).get("labels", scale.patterns), *sorted(met)]))


def _decodings(weights: Weights, tiers: Sequence[str], classes: list[list[str]], tests: list[Lesson]) -> dict[str, Any]:
    scores = []
    for lesson in tests:
        network = Network(weights, 0)
        network.extend(lesson.features.astype(np.float32))
        scores.append(network.scores[: network.count])
    facts, first = {}, 0
    for column, (tier, labels) in enumerate(zip(tiers, classes, strict=True)):
        last = first + len(labels) + 1
        pairs = zip(scores, tests, strict=True)
        trials = [(own[:, first:last].copy(), lesson.targets[:, column], lesson.seconds) for own, lesson in pairs]
        decoding, f1 = calibrated(tier, labels, trials)
        facts[tier] = {key: value for key, value in decoding._asdict().items() if key != "tier"}
        facts[tier]["validation_f1"] = round(float(f1), 4)
        first = last
    return facts


class _Batches:
    """Sequences of about one length go together, so that little of a batch is padding."""

    def __init__(self, part: str, lessons: list[Lesson], classes: list[list[str]]) -> None:
        self._lessons, self._longest = sorted(lessons, key=lambda each: len(each.seconds)), _LONGEST[part]
        self._patterns = classes[0] if part == "patterns" else None
        self._ends = np.cumsum([math.isqrt(100 * len(each.seconds)) for each in self._lessons])  # short clips count too

    def fixed(self) -> Iterator[Batch]:
        random = np.random.default_rng(0)
        return (self.draw(random) for _ in range(min(math.ceil(len(self._lessons) / 16), 120)))

    def draw(self, random: Generator) -> Batch:
        middle = random.integers(self._ends[-1])
        length = min(len(self._lessons[np.searchsorted(self._ends, middle, "right")].seconds), self._longest)
        begins = False
        if self._patterns and random.random() < 0.3:  # as they are seen live, before they are over
            length = int(random.integers(length // 4, length)) + 1
        elif (
            begins := not self._patterns and random.random() < 0.08
        ):  # a live flight's first seconds, which are not a clip's
            length = int(random.integers(2, 40))
        reach = self._ends[-1] // 10
        count = min(_BATCH_STEPS // length, _MOST_IN_A_BATCH)
        places = random.integers(max(middle - reach, 0), middle + 1, count)  # none is cut only to fit
        chosen = [self._lessons[each] for each in np.searchsorted(self._ends, places, "right")]
        features = np.zeros((length, len(chosen), chosen[0].features.shape[1]), np.float16)
        present = np.zeros((length, len(chosen)), np.bool_)
        targets = np.full((length, len(chosen), chosen[0].targets.shape[1]), IGNORED, np.int16)
        for column, lesson in enumerate(chosen):
            start, end = (0, min(length, len(lesson.seconds))) if begins else self._window(lesson, length, random)
            features[: end - start, column], present[: end - start, column] = lesson.features[start:end], True
            targets[: end - start, column] = self._targets(lesson, start, end)
        return features, present, targets

    def _window(self, lesson: Lesson, length: int, random: Generator) -> tuple[int, int]:
        steps = len(lesson.seconds)
        if steps <= length or (self._patterns and steps <= self._longest):
            return 0, min(steps, length)
        start = min(max(int(random.integers(-length // 4, steps - 3 * length // 4)), 0), steps - length)
        return start, start + length

    def _targets(self, lesson: Lesson, start: int, end: int) -> Any:
        """A pattern that the window cuts short may not be one yet."""
        targets = lesson.targets[start:end].copy()
        if not self._patterns:
            return targets
        whole = lesson.targets[:, 0]
        if end < len(whole) and whole[end] == (label := whole[end - 1]) > 0:
            others = np.flatnonzero(whole != label)
            first, last = others[others < end].max(initial=-1) + 1, others[others > end].min(initial=len(whole))
            share = lesson.seconds[first:end].sum() / lesson.seconds[first:last].sum()
            turned_deg = lesson.turned_deg[end - 1] - (lesson.turned_deg[first - 1] if first else 0.0)
            if not (stands := cut_short(self._patterns[label - 1], share, turned_deg)):
                targets[max(first - start, 0) :] = IGNORED if stands is None else NONE
        return targets
