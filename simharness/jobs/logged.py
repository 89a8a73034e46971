"""How a recording keeps a flight that came from a log."""

from collections.abc import Sequence

from recognizers.vocabulary import UNSCORED
from simharness.recording.corrections import Label
from simharness.recording.tables import Flight

BACKEND = "log"
START_UTC = "start_utc_s"  # among the flight's draws, since a channel of single precision would lose the seconds
_SHORTEST_S = 0.01


def start_utc_s(flight: Flight) -> float | None:
    start: float | None = flight.setting.draws.get(START_UTC)
    return start


def blank(tier: str, start_s: float, end_s: float, origin: str) -> Label:
    """Time that nobody has labelled yet. Its confidence tells it from a span that was found to be borderline."""
    return Label(tier, UNSCORED, start_s, end_s, 0.0, origin)


def is_blank(label: Label) -> bool:
    return label.label == UNSCORED and label.confidence == 0.0


def uncovered(start_s: float, end_s: float, spans: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    """What the spans leave of the time between two moments."""
    left = []
    for from_s, to_s in sorted(spans):
        left.append((start_s, min(from_s, end_s)))
        start_s = max(start_s, to_s)
    return [(from_s, to_s) for from_s, to_s in (*left, (start_s, end_s)) if to_s - from_s >= _SHORTEST_S]
