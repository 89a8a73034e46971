"""Announce the difference between what is believed now and what has been said."""

from collections.abc import Iterator
from typing import NamedTuple

from recognizers.contract import Announcement, Event


class Span(NamedTuple):
    label: str
    start_s: float
    end_s: float
    confidence: float
    closed: bool


class Ledger:
    """The open segments of one tier. Where `relabels` is set, a segment may keep its id under a new label.

    An open segment's end is brought up to date once it has grown by `worth_saying_s`.
    """

    def __init__(self, tier: str, ids: Iterator[int], relabels: bool = False, worth_saying_s: float = 10.0) -> None:
        self._tier, self._ids, self._relabels = tier, ids, relabels
        self._worth_saying_s = worth_saying_s
        self._open: dict[int, Span] = {}

    def update(self, spans: list[Span], at_s: float) -> list[Announcement]:
        """Take every span that was not closed before, in order."""
        before, self._open = self._open, {}
        claimed = [self._claim(before, span, same_label=True) for span in spans]
        if self._relabels:
            claimed = [old or self._claim(before, span, False) for old, span in zip(claimed, spans, strict=True)]
        said = [self._say("withdrawn", number, span, at_s) for number, span in before.items()]
        for old, span in zip(claimed, spans, strict=True):
            number, standing = old or (next(self._ids), span)
            if old is None:
                said.append(self._say("opened", number, span, at_s))
            if span.closed:
                said.append(self._say("closed", number, span, at_s))
                continue
            if _differs(standing, span, self._worth_saying_s if span is spans[-1] else 0.0):
                said.append(self._say("revised", number, span, at_s))
                standing = span
            self._open[number] = standing
        return said

    def _claim(self, before: dict[int, Span], span: Span, same_label: bool) -> tuple[int, Span] | None:
        for number, old in before.items():
            overlaps = old.start_s < span.end_s and span.start_s < old.end_s + self._worth_saying_s * same_label
            if overlaps and (old.label == span.label or not same_label):
                return number, before.pop(number)
        return None

    def _say(self, event: Event, number: int, span: Span, at_s: float) -> Announcement:
        return Announcement(event, number, self._tier, span.label, span.start_s, span.end_s, span.confidence, at_s)


def _differs(said: Span, span: Span, slack_s: float) -> bool:
    grown_s = span.end_s - said.end_s
    same_end = grown_s == 0.0 or 0.0 < grown_s < slack_s
    return said.label != span.label or said.start_s != span.start_s or not same_end
