"""What was flown against what the recognizer answered, as text."""

from collections.abc import Iterator, Sequence

from recognizers.vocabulary import UNSCORED, Segment, matches
from simharness.jobs.text import clock, inert, table
from simharness.recording.tables import Flight
from simharness.scoring import Scores

_WIDTH = 68
_MOST_ROWS = 30


def timeline(flight: Flight, scores: Scores) -> str:
    """For each tier that was scored: truth and answers as two strips, then with their times."""
    parts = []
    for tier, figures in scores["tiers"].items():
        known = [UNSCORED, *scores["classes"]]
        truth = [each for each in _in_tier(flight.labels, tier) if any(matches(each.label, name) for name in known)]
        answers = _in_tier(flight.detections, tier)
        if not truth and not answers:
            continue
        first_s, last_s = flight.span_s
        strips = [
            ("", clock(first_s) + clock(last_s).rjust(_WIDTH - len(clock(first_s)))),
            ("truth", _strip(truth, first_s, last_s)),
            ("answers", _strip(answers, first_s, last_s)),
        ]
        rows = list(_rows(truth, answers))
        parts += [
            f"{tier}: {figures['hits']} found, {figures['missed']} missed, {figures['false_alarms']} false alarm(s)",
            table(strips),
            table([("truth", "answer", "announced"), *rows[:_MOST_ROWS]]),
            *([f"  and {len(rows) - _MOST_ROWS} more, in the report"] if rows[_MOST_ROWS:] else []),
        ]
    return "\n".join(parts) or "Nothing that the recognizer knows was flown, and it answered nothing."


def _in_tier(segments: Sequence[Segment], tier: str) -> list[Segment]:
    return sorted((each for each in segments if each.tier == tier), key=lambda each: each.start_s)


def _strip(segments: Sequence[Segment], first_s: float, last_s: float) -> str:
    cells, per_s = ["."] * _WIDTH, _WIDTH / max(last_s - first_s, 1.0)
    for segment in segments:
        left = min(max(0, round((segment.start_s - first_s) * per_s)), _WIDTH - 1)
        right = min(max(left + 1, round((segment.end_s - first_s) * per_s)), _WIDTH)
        cells[left:right] = f"|{inert(segment.label)}".ljust(right - left, "=")[: right - left]
    return "".join(cells)


def _rows(truth: Sequence[Segment], answers: Sequence[Segment]) -> Iterator[tuple[str, str, str]]:
    """Each answer goes beside the true segment that it shares most time with, whatever their labels."""
    beside: dict[Segment, list[Segment]] = {true: [] for true in truth}
    alone: list[Segment] = []
    for answer in answers:
        nearest = max(truth, key=lambda true: _shared_s(true, answer), default=None)
        (beside[nearest] if nearest and _shared_s(nearest, answer) > 0 else alone).append(answer)
    groups: list[tuple[float, Segment | None, Sequence[Segment | None]]]
    groups = [(true.start_s, true, said or [None]) for true, said in beside.items()]
    groups += [(answer.start_s, None, [answer]) for answer in alone]
    for _, true, said in sorted(groups, key=lambda group: group[0]):
        yield _span(true), _span(said[0]), _announced(true, said[0])
        yield from (("", _span(later), _announced(None, later)) for later in said[1:])


def _shared_s(one: Segment, other: Segment) -> float:
    return min(one.end_s, other.end_s) - max(one.start_s, other.start_s)


def _span(segment: Segment | None) -> str:
    return f"{clock(segment.start_s)}-{clock(segment.end_s)} {inert(segment.label)}" if segment else "-"


def _announced(true: Segment | None, answer: Segment | None) -> str:
    if answer is None or answer.detected_s is None:
        return ""
    if true is None or not matches(true.label, answer.label):
        return clock(answer.detected_s)
    return f"{clock(answer.detected_s)}, {max(0.0, answer.detected_s - true.start_s):.1f} s after its start"
