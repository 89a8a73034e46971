"""Whether a flight counts, what the recognizer got wrong in it, and how near it came to going wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from recognizers.vocabulary import Segment, tier_of
from simharness.jobs.expectations import check_expectations
from simharness.recording.tables import Flight
from simharness.report import Check
from simharness.scenario.schema import Scenario
from simharness.scoring import Scores, Tally, figure, figure_names
from simharness.scoring.tally import HIT_PERCENT, TierTally
from simharness.scoring.timeline import Piece, overlaps
from simharness.search.trials import Fault

USUAL_DELAY_S = 20.0  # from the start of a turn or a slope, and from the end of a pattern
_HIT = HIT_PERCENT / 100
_GAP_S, _GAP_STEPS = 30.0, 20  # a silence longer than either is a gap
_LEAST_SAMPLES = 4


class Verdict(NamedTuple):
    scores: Scores
    faults: list[Fault]
    strains: dict[str, float]


class _Match(NamedTuple):
    piece: Piece
    overlap: float  # with the best piece of the same label on the other side, as intersection over union
    partner: Piece | None
    instead: str  # the label that the other side has for most of it


class _KeptPieces(TierTally):
    """Keeps the pieces as they are scored: in the declared names, and with the unscored time cut out."""

    def _add_segments(self, true: list[Piece], found: list[Piece]) -> None:
        super()._add_segments(true, found)
        self.true, self.found = _matches(true, found), _matches(found, true)


@dataclass(frozen=True)
class Judge:
    labels: Sequence[str]
    max_delay_s: float | None = None
    strict: bool = False  # any fault fails a flight, whatever its scenario expects
    by_sight: bool = False  # the recognizer reads frames

    def verdict(self, scenario: Scenario, flight: Flight, truth: Sequence[Segment]) -> Verdict:
        tally = Tally(self.labels)
        tiers = {tier: _KeptPieces(list(each.classes)) for tier, each in tally.tiers.items()}
        tally.tiers = dict(tiers)
        scores = tally.add(truth, flight.detections).scores()
        if not scores["scored_s"]:
            return Verdict(scores, [], {})
        gaps = _gaps(flight)
        true = [each for tier in tiers.values() for each in tier.true if _was_seen(each.piece, flight, gaps)]
        found = [each for tier in tiers.values() for each in tier.found if _mostly_scored(each.piece)]
        wrong = [*_wrong("missed", "missed", true, gaps), *_wrong("false_alarm", "false_alarms", found, gaps)]
        wrong.sort(key=lambda fault: (fault.at_gap, tier_of(fault.label) != "pattern", fault.what != "missed"))
        hits = [each for each in true if each.overlap >= _HIT]
        late = list(self._late(hits, scores, gaps))
        faults = wrong + late
        if checks := [] if self.strict else self._checks(scenario, scores):
            faults = [fault for check in checks if not check.met for fault in _behind(check, wrong)]
            faults += late if self.max_delay_s is not None else []
        strains = {
            "doubt": max((1.0 - each.piece.segment.confidence for each in found), default=1.0),
            "delay": max((_delay_s(each) / self._limit_s(each) for each in hits), default=0.0),
            "overlap": max((1.0 - each.overlap for each in true + found), default=0.0),
        }
        return Verdict(scores, faults, strains)

    def _checks(self, scenario: Scenario, scores: Scores) -> list[Check]:
        """The other expectations are about the flying."""
        known = figure_names(self.labels) if scenario.expect else []
        own = {name: limits for name, limits in scenario.expect.items() if name in known and "compute" not in name}
        return check_expectations(scenario.model_copy(update={"expect": own}), scores, ())

    def _limit_s(self, hit: _Match) -> float:
        true = hit.piece.segment
        usual_s = USUAL_DELAY_S + (round(true.end_s - true.start_s) if true.tier == "pattern" else 0)
        return self.max_delay_s or usual_s

    def _late(self, hits: Sequence[_Match], scores: Scores, gaps: Sequence[tuple[float, float]]) -> Iterator[Fault]:
        for hit in hits:
            name, limit_s, true = f"{hit.piece.label}.p95_delay_s", self._limit_s(hit), hit.piece.segment
            if _delay_s(hit) > limit_s and (figure(scores, name) or 0.0) > limit_s:
                at_gap = _unseen(hit.piece, gaps) > 0
                yield Fault("late", hit.piece.label, "", at_gap, true.start_s, true.end_s, {name: {"max": limit_s}})


def why_invalid(flight: Flight) -> str:
    if flight.outcome != "completed":
        return flight.reason or flight.outcome
    return next(
        (f"The step '{step.name}' failed: {step.reason}" for step in flight.steps if step.outcome == "failed"), ""
    )


def _matches(ours: list[Piece], theirs: list[Piece]) -> list[_Match]:
    shared: list[list[tuple[float, Piece]]] = [[] for _ in ours]
    for our, their, seconds in overlaps(ours, theirs):
        shared[our].append((seconds, theirs[their]))
    matches = []
    for piece, others in zip(ours, shared, strict=True):
        alike = [
            (round(seconds / (piece.seconds + other.seconds - seconds), 8), other)
            for seconds, other in others
            if other.label == piece.label
        ]
        overlap, partner = max(alike, key=lambda each: each[0], default=(0.0, None))
        seconds, most = max(((seconds, other.label) for seconds, other in others), default=(0.0, ""))
        matches.append(_Match(piece, overlap, partner, most if seconds > 0.25 * piece.seconds else ""))
    return matches


def _wrong(what: str, count: str, matches: Sequence[_Match], gaps: Sequence[tuple[float, float]]) -> Iterator[Fault]:
    for piece, overlap, _, instead in sorted(matches, key=lambda each: -each.piece.seconds):
        if overlap < _HIT:
            start_s, end_s = piece.segment.start_s, piece.segment.end_s
            at_gap = any(first_s <= end_s + 1 and last_s >= start_s - 1 for first_s, last_s in gaps)
            yield Fault(what, piece.label, instead, at_gap, start_s, end_s, {f"{piece.label}.{count}": {"max": 0}})


def _behind(check: Check, wrong: Sequence[Fault]) -> list[Fault]:
    """The faults that explain a missed expectation. A score of what was never flown misses nothing."""
    scope, _, name = check.name.rpartition(".")
    within = [fault for fault in wrong if scope in ("", fault.label, tier_of(fault.label))]
    if check.value is None or (within and "delay" not in name):
        return within
    limits = {key: limit for key, limit in (("min", check.minimum), ("max", check.maximum)) if limit is not None}
    what, label = ("late", scope) if "delay" in name else ("expectation", check.name)
    return [Fault(what, label, expect={check.name: limits})]


def _delay_s(hit: _Match) -> float:
    detected_s = hit.partner.segment.detected_s if hit.partner else None
    return max(0.0, (detected_s or 0.0) - hit.piece.segment.start_s)


def _mostly_scored(piece: Piece) -> bool:
    return piece.seconds > 0 and piece.seconds >= 0.5 * (piece.segment.end_s - piece.segment.start_s)


def _gaps(flight: Flight) -> list[tuple[float, float]]:
    """Where the sensor gave nothing. A camera's gaps are unscored already."""
    if flight.frames:
        return []
    time_s = np.sort([*flight.span_s, *flight.observations.get("time_s", ())])
    steps_s = np.diff(time_s)
    long = np.flatnonzero(steps_s > min(_GAP_S, _GAP_STEPS * np.median(steps_s)))
    return [(float(time_s[at]), float(time_s[at + 1])) for at in long]


def _was_seen(piece: Piece, flight: Flight, gaps: Sequence[tuple[float, float]]) -> bool:
    """No recognizer is blamed for what it could hardly see."""
    time_s = flight.observations.get("time_s", np.empty(0))
    samples = np.count_nonzero((time_s >= piece.segment.start_s) & (time_s <= piece.segment.end_s))
    return bool(flight.frames or (samples >= _LEAST_SAMPLES and _unseen(piece, gaps) < 0.5))


def _unseen(piece: Piece, gaps: Sequence[tuple[float, float]]) -> float:
    """The share of it that lies in gaps."""
    start_s, end_s = piece.segment.start_s, piece.segment.end_s
    return sum(max(0.0, min(end_s, last_s) - max(start_s, first_s)) for first_s, last_s in gaps) / (end_s - start_s)
