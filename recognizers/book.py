"""Announce beliefs that may be revised for some time, even after a segment has ended."""

from collections.abc import Iterator
from typing import NamedTuple

from recognizers.contract import Announcement, Event
from recognizers.ledger import Span

_WORTH_SAYING = 0.05  # a change of confidence


class Belief(NamedTuple):
    """A tier's spans that end after `from_s`, in seconds. What lies before that will not change again."""

    tier: str
    spans: list[Span]
    from_s: float


class Book:
    """What has been said in one tier and may still change. A closed segment can be moved or opened again."""

    def __init__(self, tier: str, ids: Iterator[int]) -> None:
        self._tier, self._ids, self._sealed = tier, ids, False
        self._standing: dict[int, Span] = {}
        self.opened_s = float("nan")  # when a label was last given

    def update(self, belief: Belief, at_s: float) -> list[Announcement]:
        if self._sealed:
            return []
        before, self._standing, said = self._standing, {}, []
        claims = [_claim(before, span, span.label) for span in belief.spans]
        if self._tier == "pattern":  # an orbit may become an eight
            claims = [claim or _claim(before, span, None) for claim, span in zip(claims, belief.spans, strict=True)]
        said += [self._say("withdrawn", number, span, at_s) for number, span in before.items()]
        for claim, span in zip(claims, belief.spans, strict=True):
            number, old = claim or (next(self._ids), span._replace(closed=False))
            if not claim or old.label != span.label:
                self.opened_s = at_s
            if not claim:
                said.append(self._say("opened", number, span, at_s))
            moved = (*old[:3], old.closed) != (*span[:3], span.closed)
            if moved or abs(old.confidence - span.confidence) > _WORTH_SAYING:
                said.append(self._say("closed" if span.closed else "revised", number, span, at_s))
                old = span
            if span.end_s > belief.from_s or not span.closed:
                self._standing[number] = old
        return said

    def seal(self, at_s: float) -> list[Announcement]:
        standing, self._standing, self._sealed = self._standing, {}, True
        return [self._say("closed", number, span, at_s) for number, span in standing.items() if not span.closed]

    def _say(self, event: Event, number: int, span: Span, at_s: float) -> Announcement:
        return Announcement(event, number, self._tier, span.label, span.start_s, span.end_s, span.confidence, at_s)


def _claim(before: dict[int, Span], span: Span, label: str | None) -> tuple[int, Span] | None:
    for number, old in before.items():
        if label in (None, old.label) and old.start_s < span.end_s and span.start_s <= old.end_s:
            return number, before.pop(number)
    return None
