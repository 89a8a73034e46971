"""Names a clip by pictures of it from above and from the side, which one small network reads.

After "A Standardized Maneuver Pattern Library and Dual-View Framework for Multi-View Maneuver Classification".
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any, ClassVar, Self

import numpy as np

from recognizers.clips import Clip, ClipRecognizer, cleaned, spans_of
from recognizers.contract import Floats, Track
from recognizers.dualview.drawing import pictures_of
from recognizers.dualview.kalman import PAPERS_NOISES, best_noises
from recognizers.dualview.lessons import Teacher
from recognizers.dualview.library import drawable_clips, usual_classes
from recognizers.dualview.ranking import ranked, tiers_of
from recognizers.dualview.settings import Settings
from recognizers.dualview.views import Lens, path_of
from recognizers.learning import LabelledFlight, Model, Training, TrainingError
from recognizers.learning.contract import held_out
from recognizers.learning.files import Arrays
from recognizers.vocabulary import tier_of

_CLIPS_FOR_NOISES = 60
_PIXELS_AT_ONCE = 2**20
_RUNG = math.sqrt(2.0)  # from one length of window to the next
_HALF_A_LOOK = 0.1  # of a window: how far the adapter moves it between two looks, halved
_FEW_SAMPLES, _NEARLY_FULL = 10, 0.85  # chosen on simulated validation flights
_PAPER = {"size": 224, "widths": (8, 11), "hidden": (512, 128), "epochs": 20, "steps": 0, "batch": 4, "rate": 2e-4}


@dataclass
class DualView(Settings, ClipRecognizer):
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = MappingProxyType(
        {"small": {name: getattr(Settings, name) for name in _PAPER}, "paper": _PAPER}
    )

    def fit(self, flights: Sequence[LabelledFlight], training: Training | None = None) -> Self:
        self.check()
        training = training or Training()
        flights, validation = held_out(flights, training.validation)
        facts = self._survey(flights)
        classes, lengths_s = facts["classes"], np.array(list(facts["spans"].values()))
        window_range_s = float(lengths_s[:, 1].min() / 2), float(lengths_s.max() * _RUNG)
        teacher = Teacher(
            self._lens(facts),
            tuple(classes),
            self.augmentation,
            self.copies,
            self.windows,
            window_range_s,
            training.seed,
        )
        taught = self._joined(training.prepared("clips", teacher, flights), classes)
        if self.classifier == "svm":
            from recognizers.dualview import svm

            return self.adopt(Model(svm.fit(self.size, taught, training.seed), facts))
        from recognizers.dualview import network

        checks = self._joined(training.prepared("validation", replace(teacher, copies=0), validation), classes)
        return self.adopt(Model(network.fit(self, self._groups(classes), taught, checks, training), facts))

    def adopt(self, model: Model) -> Self:
        self.check()
        super().adopt(model)
        self.lens = self._lens(model.facts)
        if self.classifier == "svm":
            from recognizers.dualview.svm import Machines

            self.reader: Any = Machines(model.arrays)
        else:
            from recognizers.dualview.network import adopted

            self.reader = adopted(self, self._groups(self.classes), model.arrays)
        trial = self.reader.shares(np.zeros((1, 2, self.size, self.size, 3), np.uint8))
        if trial.shape != (1, len(self.classes)) or not np.isfinite(trial).all():
            raise ValueError("its weights give no answer for each of its classes")
        return self

    def chances(self, clips: Sequence[Track]) -> Floats:
        """The share of each clip's time that each class takes up. With `compound`, the tiers are independent."""
        self.require_fitted()
        at_once, rows = max(_PIXELS_AT_ONCE // self.size**2, 1), [np.zeros((0, len(self.classes)))]
        for start in range(0, len(clips), at_once):
            curves = np.array([self.lens.curves(clip) for clip in clips[start : start + at_once]])
            rows.append(self.reader.shares(pictures_of(curves, self.size)))
        return np.concatenate(rows)

    def named(self, clips: Sequence[Track]) -> list[str]:
        """The paper's task: one class for each clip, and never `none`."""
        shares = self.chances(clips)
        return [
            self.classes[best] for best in (ranked(shares, self.classes) if self._tiered else shares).argmax(axis=1)
        ]

    def sightings(self, clips: Sequence[Track]) -> tuple[Floats, Floats]:
        """Wherever it lies, a maneuver that takes up 70% of a window covers the middle 40%.

        A long window may hold two with a pause between. So a pattern must nearly fill it, and a turn or a slope counts
        there only if the samples are too sparse for a shorter one.
        """
        shares, shortest_s = self.chances(clips), self._shortest_window_s()
        is_brief = [len(clip["time_s"]) < _FEW_SAMPLES or np.ptp(clip["time_s"]) < _RUNG * shortest_s for clip in clips]
        is_pattern = [tier_of(name) == "pattern" for name in self.classes]
        shares = shares * np.where(is_pattern, shares >= _NEARLY_FULL, np.array(is_brief)[:, None])
        reach = np.clip(shares - 0.5 + _HALF_A_LOOK, _HALF_A_LOOK, 0.5)
        return shares, np.stack([0.5 - reach, 0.5 + reach], axis=-1)

    def windows_s(self) -> dict[float, list[int]]:
        """A pattern needs a window of about its own length. Any part of a turn or a slope shows what it is."""
        shortest_s = self._shortest_window_s()
        windows: dict[float, list[int]] = {}
        for name, (low_s, usual_s, high_s) in self.spans_s.items():
            first, usual, last = (math.log(each / shortest_s, _RUNG) for each in (low_s, usual_s, high_s))
            if tier_of(name) == "pattern":
                rungs = range(max(round(first), 0), round(last) + 1)
            else:
                rungs = range(0, round(usual) + 3, 2)
            for rung in rungs:
                windows.setdefault(shortest_s * _RUNG**rung, []).append(self.classes.index(name))
        return windows

    def _shortest_window_s(self) -> float:
        return min(usual_s for _, usual_s, _ in self.spans_s.values()) / 2

    @property
    def _tiered(self) -> bool:
        return self.compound and self.classifier == "network"

    def _groups(self, classes: Sequence[str]) -> list[list[int]]:
        return tiers_of(classes) if self._tiered else [list(range(len(classes)))]

    def _lens(self, facts: Mapping[str, Any]) -> Lens:
        if facts["noises"] is None:
            return Lens(self.size, self.frame, self.floors, None)
        process_noise, measurement_noise = map(float, facts["noises"])
        if not (0 < process_noise < math.inf and 0 < measurement_noise < math.inf):
            raise ValueError("its Kalman filter's noises are out of range")
        return Lens(self.size, self.frame, self.floors, (process_noise, measurement_noise))

    def _survey(self, flights: Sequence[LabelledFlight]) -> dict[str, Any]:
        """The model's facts: the classes, the lengths of their clips, and the Kalman filter's noises."""
        labels = (segment.label for flight in flights for segment in flight.labels)
        wanted = list(dict.fromkeys(self.maneuvers)) or usual_classes(labels)
        clips: list[Clip] = []
        paths: list[tuple[Floats, Floats]] = []
        has_altitude = False
        for flight in filter(lambda flight: flight.track, flights):
            own = list(drawable_clips(flight._replace(track=cleaned(flight.track, flight.kind)), wanted))
            clips += [clip for clip, _ in own]
            has_altitude = has_altitude or any(np.isfinite(samples["altitude_m"]).any() for _, samples in own)
            if len(paths) < _CLIPS_FOR_NOISES:
                paths += [path_of(samples, self.frame) for _, samples in own[:2]]
        spans = spans_of(clips)
        classes = [name for name in wanted if name in spans]
        if missing := [name for name in self.maneuvers if name not in spans]:
            raise TrainingError(f"maneuvers: These flights have no clip of '{missing[0]}' with four or more positions.")
        if len(classes) < 2:
            raise TrainingError(
                "dualview needs clips of two or more classes, each with four or more positions, and these flights have "
                f"{f'only {classes[0]}' if classes else 'none'}. Add flights, or choose with --set maneuvers=NAME,NAME."
            )
        if not has_altitude and (slopes := [name for name in classes if tier_of(name) == "vertical"]):
            raise TrainingError(f"These flights have no altitude_m to show a {slopes[0]}. Leave it out of `maneuvers`.")
        noises = best_noises(paths) if self.kalman == "search" else PAPERS_NOISES if self.kalman == "paper" else None
        return {"classes": classes, "spans": spans, "noises": noises}

    def _joined(self, blocks: Sequence[Arrays], classes: Sequence[str]) -> Arrays:
        blocks = [block for block in blocks if block]
        examples = {name: np.concatenate([block[name] for block in blocks]) for name in (blocks[0] if blocks else ())}
        if examples and not self._tiered:
            examples["shares"] = ranked(examples["shares"], classes)
        return examples
