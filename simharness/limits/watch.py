"""Check limits as a flight goes. Each whole second is judged by what had arrived by then, however it was delivered."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from recognizers.cleaning import SHORTEST_GAP_S
from recognizers.contract import Announcement, Track, arrival_s, fold
from simharness.limits.inspector import BoundRule, Inspector
from simharness.limits.judging import AROUND_S, Span
from simharness.limits.results import Alert, Inspection
from simharness.limits.rules import ALWAYS, Rules

_LOOK_BACK_S = 2 * SHORTEST_GAP_S  # takes in the samples that an alert needs, however sparse


class Watch:
    def __init__(self, rules: Rules, labels: Sequence[str], kind: str | None) -> None:
        self._inspector = Inspector(rules, labels, kind)
        self._readings = self._inspector.readings
        self._due: defaultdict[int, list[Announcement]] = defaultdict(list)  # by the seconds in which there is news
        self._said: dict[bool, list[Announcement]] = {False: [], True: []}  # by whether it is of being in the air
        self._watched: dict[tuple[bool, int], Announcement] = {}
        self._judged_s = -math.inf

    def push(self, chunk: Track) -> None:
        if len(chunk.get("time_s", ())):
            arrivals_s = arrival_s(chunk)
            for second in np.unique(np.ceil(arrivals_s[np.isfinite(arrivals_s)])).tolist():
                self._due.setdefault(int(second), [])
            self.hear(self._readings.push(chunk))

    def hear(self, announcements: Sequence[Announcement]) -> None:
        for said in announcements:
            self._due[int(max(math.ceil(said.at_s), self._judged_s + 1))].append(said)
            self._said[said.tier == ALWAYS].append(said)

    def advance(self, now_s: float) -> list[Alert]:
        """The alerts raised by now, as they first stood. All that arrived by then must have been given."""
        raised = []
        for second in sorted(second for second in self._due if second <= now_s):
            self._judged_s = second
            for alert in self._judge(second, self._due.pop(second)):
                if self._inspector.note(alert := alert._replace(raised_s=float(second))):
                    raised.append(alert)
        return raised

    def close(self) -> Inspection:
        """The flight is over. Its grades go by the recognizer's last word on each maneuver."""
        self.hear(self._readings.close())
        self.advance(math.inf)
        last_s = self._readings.latest_s
        last_words = {said.id: said for said in self._said[False]}.values()
        unfinished = [said._replace(end_s=last_s) for said in last_words if said.event in ("opened", "revised")]
        segments = fold(self._said[False] + [said for said in unfinished if said.start_s < last_s])
        return self._inspector.conclude(segments + fold(self._said[True]), float(max(self._judged_s, 0.0)))

    def _judge(self, now_s: float, news: list[Announcement]) -> list[Alert]:
        changed = {(said.tier == ALWAYS, said.id): said for said in news}
        self._watched |= changed
        alerts = []
        for key, said in list(self._watched.items()):
            rules = [rule for rule in self._inspector.rules if said.event != "withdrawn" and rule.covers(said.label)]
            span = Span(said.label, said.start_s, said.end_s if said.event == "closed" else now_s)
            is_over = said.event == "closed" and self._readings.reach(said.end_s + AROUND_S, now_s)
            for rule in rules:
                alerts += _alerts(rule, span, now_s, whole=key in changed, is_over=is_over)
            if is_over or not rules:
                del self._watched[key]
        return alerts


def _alerts(rule: BoundRule, span: Span, now_s: float, whole: bool, is_over: bool) -> list[Alert]:
    """A tolerance waits for the end, since an open segment runs on into the roll-out and beyond."""
    alerts = []
    for limit in (limit for limit in rule.limits if is_over or not limit.is_tolerance):
        from_s = span.start_s if whole or is_over else max(span.start_s, now_s - limit.held_s - _LOOK_BACK_S)
        alerts += limit.alerts(span._replace(start_s=from_s), now_s)
    return alerts if alerts and rule.applies(span, now_s) else []


def replay(
    rules: Rules, track: Track, announcements: Sequence[Announcement], labels: Sequence[str], kind: str | None
) -> Inspection:
    """What watching this flight would have given."""
    watch = Watch(rules, labels, kind)
    watch.push(track)
    watch.hear(announcements)
    return watch.close()
