"""Judge an agent's answer by the labels of what was flown."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from recognizers.vocabulary import UNSCORED, Segment, matches, tier_of


class Verdict(NamedTuple):
    outcome: Literal["right", "wrong", "false_alarm", "unscored", "missed", "nothing_flown"]
    reward: float
    truth: Segment | None  # the first maneuver of the flight that was asked for


def judge(answer: str | None, at_s: float, asked: Sequence[str], labels: Sequence[Segment]) -> Verdict:
    """A right answer is worth 1 as the maneuver begins and half as much as it ends. A guess is worth 0 or less."""
    truth = next((label for label in labels if any(matches(label.label, name) for name in asked)), None)
    if answer is None:
        return Verdict("missed" if truth else "nothing_flown", 0.0, truth)
    begun = truth if truth and truth.start_s <= at_s else None
    if begun and matches(answer, begun.label):
        return Verdict("right", 0.5 ** ((at_s - begun.start_s) / (begun.end_s - begun.start_s)), truth)
    borderline = (label for label in labels if label.label == UNSCORED and label.tier == tier_of(answer))
    if any(span.start_s <= (begun.start_s if begun else at_s) for span in borderline):  # it may have been the first
        return Verdict("unscored", 0.0, truth)
    return Verdict("wrong" if begun else "false_alarm", -1.0, truth)
