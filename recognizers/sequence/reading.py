"""What the networks make of one stretch of flight so far, as spans in each tier."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from recognizers.book import Belief
from recognizers.cleaning import Records
from recognizers.contract import Floats
from recognizers.decoding import CLASS, END_S, START_S, Decoding, decode, no_run
from recognizers.learning import Model
from recognizers.ledger import Span
from recognizers.scale import Scale
from recognizers.sequence.cells import CELL_FEATURES, NO_ALTITUDE
from recognizers.sequence.description import Steps, Stretch
from recognizers.sequence.network import Network, Weights
from recognizers.sequence.pieces import PIECE_FEATURES
from recognizers.thresholds import THRESHOLDS

# Each scale has a network of states, which reads cells, and one of patterns, which reads pieces.
TIERS_OF = {"states": ("vertical", "lateral"), "patterns": ("pattern",)}
FEATURES = {"states": CELL_FEATURES, "patterns": PIECE_FEATURES}

_SLACK = 48  # steps beyond the network's reach that may still be decoded otherwise, or turn out to be on the ground
_SHORTEST_S = 2.0  # of what a gap or the ground leaves of a run
_LEAST_PATTERN_CONFIDENCE = 0.45  # below about half of the F1, an answer costs more than it earns
_LAP_PIECES = 22
# A piece turns by 15 degrees at most, so fewer cannot hold three reversals, or most of a lap.
_LEAST_PIECES = {"survey": 30, "hold": 16, "circuit": 16}
_WORTH_SAYING_S = 10.0


class Part(NamedTuple):
    """A network and how its tiers are decoded."""

    weights: Weights
    decodings: tuple[Decoding, ...]

    @classmethod
    def of(cls, model: Model, scale: Scale, name: str) -> "Part":
        """Kernels do not check bounds, so a stranger's model is checked here."""
        weights = Weights.among(model.arrays, f"{scale.name}.{name}")
        decodings = tuple(_decoding(tier, model.facts["tiers"][scale.name][tier]) for tier in TIERS_OF[name])
        weights.check(FEATURES[name], sum(len(each.labels) + 1 for each in decodings))
        return cls(weights, decodings)


def _decoding(tier: str, facts: Mapping[str, Any]) -> Decoding:
    odds, length, base = map(float, facts["calibration"])
    least, cost = int(facts["least_steps"]), float(facts["change_cost"])
    if not (1 <= least <= 100 and cost >= 0.0 and math.isfinite(cost + odds + length + base)):
        raise ValueError(f"the decoding of the {tier} tier is out of range")
    return Decoding(tier, tuple(map(str, facts["labels"])), least, cost, (odds, length, base))


def _sustained(part: Part, kind: str | None) -> Part:
    """By definition a state lasts some seconds, and an airliner's longest. An aeroplane's step is one second."""
    if not (limits := THRESHOLDS.get(kind or "")):
        return part
    least = {"vertical": round(limits.vertical_sustain_s), "lateral": round(limits.lateral_sustain_s)}
    decodings = (each._replace(least_steps=max(each.least_steps, least.get(each.tier, 0))) for each in part.decodings)
    return part._replace(decodings=tuple(decodings))


class Reading:
    def __init__(self, parts: tuple[Part, Part], first: Records, kind: str | None, scale: Scale) -> None:
        self.stretch = Stretch(first, kind, scale)
        self._readers = [_Reader(_sustained(part, kind), self.stretch, scale) for part in parts]

    def extend(self, fixes: Records, instruments: Floats, eager: bool) -> list[Belief]:
        """The beliefs that have changed enough to tell."""
        return self._read(self.stretch.extend(fixes, instruments), eager, ending=False)

    def finish(self) -> list[Belief]:
        return self._read(self.stretch.finish(), eager=False, ending=True)

    def _read(self, steps: tuple[Steps, Steps], eager: bool, ending: bool) -> list[Belief]:
        beliefs = [
            each for reader, new in zip(self._readers, steps, strict=True) for each in reader.read(new, eager, ending)
        ]
        flying, needed_s = self.stretch.flying, min(reader.needed_s for reader in self._readers)
        while len(flying) > 1 and flying[0][1] < needed_s:
            del flying[0]
        return beliefs


class _Reader:
    def __init__(self, part: Part, stretch: Stretch, scale: Scale) -> None:
        self._window, self._stretch = part.weights.reach + _SLACK, stretch
        self._network = Network(part.weights, self._window)
        self._tiers = [_Tier(decoding, stretch, scale) for decoding in part.decodings]
        self._ends_s, self._blind = np.zeros(0), np.zeros(0, np.bool_)  # of the steps that are not settled
        self._reads_states, self._told = len(part.decodings) > 1, [0, 0.0]
        self.needed_s = stretch.start_s

    def read(self, new: Steps, eager: bool, ending: bool) -> list[Belief]:
        network, flying = self._network, self._stretch.flying
        told, self._told = self._told, [len(flying), flying[-1][1] if flying else 0.0]
        must_tell = ending or not eager or told != self._told
        if not len(new.ends_s) and not must_tell:
            return []
        if len(new.ends_s):
            network.extend(new.features)
        ends_s, held = np.concatenate([self._ends_s, new.ends_s]), network.count - network.first
        settle, scores, beliefs = max(len(ends_s) - self._window, 0), network.scores[held - len(ends_s) : held], []
        if self._reads_states:
            self._blind = np.concatenate([self._blind, new.features[:, NO_ALTITUDE] > 0])
        for tier in self._tiers:
            classes = len(tier.decoding.labels) + 1
            own, scores = scores[:, :classes].copy(), scores[:, classes:]
            if tier.decoding.tier == "vertical" and self._blind.any():
                own[self._blind, 0] = 1e3
            beliefs += tier.read(own, ends_s, settle, (eager, ending, must_tell))
        self._ends_s, self._blind = ends_s[settle:], self._blind[settle:]
        self.needed_s = min(tier.from_s for tier in self._tiers)
        return beliefs


class _Tier:
    def __init__(self, decoding: Decoding, stretch: Stretch, scale: Scale) -> None:
        self.decoding, self._stretch, self._second_s = decoding, stretch, scale.second_s
        self._settled, self._last_runs = no_run(stretch.start_s), b""
        self._told_s = self.from_s = stretch.start_s
        # The decoder lets a first run be of any length. A state that is over before this belongs to the next one.
        self._opening_s = stretch.start_s + (0 if decoding.tier == "pattern" or scale.indoors else decoding.least_steps)

    def read(self, scores: Any, ends_s: Floats, settle: int, mode: tuple[bool, bool, bool]) -> list[Belief]:
        (eager, ending, must_tell), decoding, settled = mode, self.decoding, self._settled
        if not len(ends_s):
            return []
        first = settled[CLASS]
        runs = decode(scores, ends_s, settled, settle, decoding.least_steps, decoding.change_cost, eager)
        last_runs, self._last_runs = self._last_runs, runs[:, :END_S].tobytes()
        now_s = self._stretch.end_s
        if not must_tell and last_runs == self._last_runs and first == settled[CLASS]:
            is_quiet = decoding.tier != "pattern" and now_s - self._told_s < _WORTH_SAYING_S
            if is_quiet:
                return []
        if ending or decoding.tier != "pattern":
            runs[-1, END_S] = now_s
        if len(runs) > 1 and runs[0, CLASS] > 0 and runs[0, END_S] < self._opening_s:
            runs = runs[1:]
        runs[0, START_S] = self.from_s if runs[0, START_S] < self._opening_s else max(runs[0, START_S], self.from_s)
        spans = self._spans(runs.tolist(), ending)
        # Where the settled run has no label or was cut, what lies before need not be looked at again.
        cuts_s = [start_s for start_s, _ in self._stretch.flying if start_s <= settled[END_S]]
        settled_s = settled[START_S if settled[CLASS] > 0 else END_S]
        is_opening = settled[CLASS] > 0 and settled_s < self._opening_s
        self.from_s = max(self.from_s, -math.inf if is_opening else settled_s, *cuts_s)
        self._told_s = now_s
        return [Belief(decoding.tier, spans, math.inf if ending else self.from_s * self._second_s)]

    def _spans(self, runs: list[list[float]], ending: bool) -> list[Span]:
        spans, decoding = [], self.decoding
        for run in runs:
            label, start_s, end_s, shares, steps = run
            name = decoding.labels[int(label) - 1]
            is_found = label > 0 and steps >= _LEAST_PIECES.get(name, 0)
            for lift_off_s, touchdown_s in self._stretch.flying if is_found else ():
                from_s, to_s = max(start_s, lift_off_s), min(end_s, touchdown_s)
                closed = ending or run is not runs[-1] or touchdown_s < math.inf
                if to_s - from_s < (_SHORTEST_S if closed else 1e-3):
                    continue
                part = (to_s - from_s) / (end_s - start_s)
                confidence = decoding.confidence(shares * part, steps * part)
                is_scrap = part < 0.5 and steps * part < _LAP_PIECES  # what a gap cut off, and no pattern by itself
                if decoding.tier != "pattern" or (confidence >= _LEAST_PATTERN_CONFIDENCE and not is_scrap):
                    times_s = from_s * self._second_s, to_s * self._second_s
                    spans.append(Span(name, *times_s, confidence, closed))
        return spans
