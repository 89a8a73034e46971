"""Aeroplanes and quadrotors are read by the same code, each in its own units of time and length."""

from typing import NamedTuple

from recognizers.contract import Track
from recognizers.room import is_in_room
from recognizers.thresholds import QUADROTOR, QUADROTOR_THRESHOLDS
from recognizers.vocabulary import ACTIONS, TIERS


class Scale(NamedTuple):
    """Within `sequence`, `_s` and `_m` count these units. A climb then begins at 1 for either family."""

    name: str
    second_s: float
    metre_m: float
    patterns: tuple[str, ...]

    @property
    def indoors(self) -> bool:
        return self.name == "indoors"


_ROOM_ONLY = ("hover", *ACTIONS)
OUTDOORS = Scale("outdoors", 1.0, 1.0, tuple(label for label in TIERS["pattern"] if label not in _ROOM_ONLY))
INDOORS = Scale("indoors", 0.1, 0.1 * QUADROTOR_THRESHOLDS.climb_mps, ("orbit", "figure_eight", *_ROOM_ONLY))
SCALES = (OUTDOORS, INDOORS)


def scale_of(track: Track, kind: str | None) -> Scale:
    return INDOORS if kind == QUADROTOR or (kind is None and is_in_room(track)) else OUTDOORS
