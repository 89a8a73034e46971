"""Pairs found segments with true ones, a flight at a time, and keeps the counts that figures are made from."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from recognizers.vocabulary import UNSCORED, Segment, matches
from simharness.scoring.edit import edit_score
from simharness.scoring.timeline import ROUNDING_S, Piece, ScoredClock, overlaps, union

NOTHING = "none"
OVERLAPS_PERCENT = (10, 25, 50)
HIT_PERCENT = 50


@dataclass
class ClassTally:
    """The counters are keyed by the overlap that a hit needs."""

    flown: int = 0
    hits: Counter[int] = field(default_factory=Counter)
    false_alarms: Counter[int] = field(default_factory=Counter)
    delays_s: list[float] = field(default_factory=list)


class TierTally:
    def __init__(self, labels: Sequence[str]) -> None:
        self.classes = {label: ClassTally() for label in labels}
        self.confusion_s = {true: dict.fromkeys((*labels, NOTHING), 0.0) for true in (*labels, NOTHING)}
        self.clips: Counter[tuple[str, str]] = Counter()  # by true label and answer
        self.edit_scores: list[float] = []
        self.flown_s = 0.0
        self.scored_s = 0.0

    def add_flight(self, truth: list[Segment], answers: list[Segment], flown: list[tuple[float, float]]) -> None:
        """Count one flight's segments of this tier. `flown` is the time that its truth covers in any tier."""
        clock = ScoredClock(segment for segment in truth if segment.label == UNSCORED)
        found = clock.pieces(segment for segment in answers if segment.label in self.classes)
        true = clock.pieces(segment for segment in truth if segment.label != UNSCORED)
        true = _in_declared_names(true, found, list(self.classes))
        self.clips.update(_clips(true, found))
        true = _rejoined(true, found)
        self.flown_s += sum(end_s - start_s for start_s, end_s in flown)
        self.scored_s += clock.seconds(flown)
        answered = [(piece.segment.start_s, piece.segment.end_s) for piece in found]
        self._add_time(true, found, clock.seconds(union(flown + answered)))
        self._add_segments(true, found)

    def merge(self, other: "TierTally") -> None:
        for label, theirs in other.classes.items():
            ours = self.classes[label]
            ours.flown += theirs.flown
            ours.hits.update(theirs.hits)
            ours.false_alarms.update(theirs.false_alarms)
            ours.delays_s += theirs.delays_s
        for true_label, row in other.confusion_s.items():
            for found_label, seconds in row.items():
                self.confusion_s[true_label][found_label] += seconds
        self.clips.update(other.clips)
        self.edit_scores += other.edit_scores
        self.flown_s += other.flown_s
        self.scored_s += other.scored_s

    def _add_time(self, true: list[Piece], found: list[Piece], total_s: float) -> None:
        true_alone_s = [piece.seconds for piece in true]
        found_alone_s = [piece.seconds for piece in found]
        cells = []
        for true_index, found_index, shared_s in overlaps(true, found):
            cells.append((true[true_index].label, found[found_index].label, shared_s))
            true_alone_s[true_index] -= shared_s
            found_alone_s[found_index] -= shared_s
        cells += [(piece.label, NOTHING, seconds) for piece, seconds in zip(true, true_alone_s, strict=True)]
        cells += [(NOTHING, piece.label, seconds) for piece, seconds in zip(found, found_alone_s, strict=True)]
        cells.append((NOTHING, NOTHING, total_s - sum(seconds for _, _, seconds in cells)))
        for true_label, found_label, seconds in cells:
            if seconds > ROUNDING_S:
                self.confusion_s[true_label][found_label] += seconds

    def _add_segments(self, true: list[Piece], found: list[Piece]) -> None:
        for piece in true:
            self.classes[piece.label].flown += 1
        partners = _partners(true, found)
        judged_labels = []
        for index, piece in enumerate(found):
            tally = self.classes[piece.label]
            partner, percent = partners.get(index, (None, 0.0))
            excused = piece.seconds < 0.5 * (piece.segment.end_s - piece.segment.start_s) - ROUNDING_S
            for needed in OVERLAPS_PERCENT:
                if percent >= needed:
                    tally.hits[needed] += 1
                elif not excused:
                    tally.false_alarms[needed] += 1
            if percent >= HIT_PERCENT or not excused:
                judged_labels.append(piece.label)
            if partner and percent >= HIT_PERCENT and piece.segment.detected_s is not None:
                tally.delays_s.append(max(0.0, piece.segment.detected_s - partner.segment.start_s))
        if true or judged_labels:
            self.edit_scores.append(edit_score([piece.label for piece in true], judged_labels))


def _in_declared_names(true: list[Piece], found: list[Piece], labels: list[str]) -> list[Piece]:
    """The true pieces that the recognizer has a name for. Where it has several, the one that it used most."""
    answered_s: defaultdict[tuple[int, str], float] = defaultdict(float)
    for true_index, found_index, shared_s in overlaps(true, found):
        answered_s[true_index, found[found_index].label] += shared_s
    names = {name: [label for label in labels if matches(name, label)] for name in {piece.label for piece in true}}
    named = []
    for index, piece in enumerate(true):
        choices = [(answered_s[index, label], label == piece.label, label) for label in names[piece.label]]
        if choices and piece.seconds > ROUNDING_S:
            named.append(Piece(piece.start_s, piece.end_s, max(choices)[2], piece.segment))
    return named


def _clips(true: list[Piece], found: list[Piece]) -> list[tuple[str, str]]:
    """Each true piece's label, with the label that was given for the longest part of it. The earlier wins a tie."""
    answered_s: list[defaultdict[str, float]] = [defaultdict(float) for _ in true]
    for true_index, found_index, shared_s in overlaps(true, found):
        answered_s[true_index][found[found_index].label] += shared_s
    pairs = zip(true, answered_s, strict=True)
    return [(piece.label, max(seconds, key=seconds.__getitem__, default=NOTHING)) for piece, seconds in pairs]


def _rejoined(true: list[Piece], found: list[Piece]) -> list[Piece]:
    """Like pieces that only an unscored span divides may be one maneuver or two: follow the recognizer's reading."""
    main_answers: dict[int, tuple[float, int]] = {}
    for true_index, found_index, shared_s in overlaps(true, found):
        if true[true_index].label == found[found_index].label:
            main_answers[true_index] = max(main_answers.get(true_index, (0.0, 0)), (shared_s, found_index))
    joined: list[Piece] = []
    for index, piece in enumerate(true):
        if (
            index in main_answers
            and index - 1 in main_answers
            and main_answers[index][1] == main_answers[index - 1][1]
            and piece.start_s - true[index - 1].end_s <= ROUNDING_S
            and piece.segment.start_s - true[index - 1].segment.end_s > ROUNDING_S
        ):
            joined[-1] = joined[-1]._replace(end_s=piece.end_s)
        else:
            joined.append(piece)
    return joined


def _partners(true: list[Piece], found: list[Piece]) -> dict[int, tuple[Piece, float]]:
    """By index of found piece, its true piece and their overlap in percent. The closest pairs are made first."""
    pairs = []
    for true_index, found_index, shared_s in overlaps(true, found):
        one, other = true[true_index], found[found_index]
        if one.label == other.label:
            percent = round(100.0 * shared_s / (one.seconds + other.seconds - shared_s), 6)
            pairs.append((-percent, true_index, found_index))
    partners: dict[int, tuple[Piece, float]] = {}
    claimed: set[int] = set()
    for negative_percent, true_index, found_index in sorted(pairs):
        if true_index not in claimed and found_index not in partners:
            claimed.add(true_index)
            partners[found_index] = (true[true_index], -negative_percent)
    return partners
